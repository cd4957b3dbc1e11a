"""The rating methods. Nothing outside this package knows one by name, but for the contract's Elo.

To add one, subclass a class of `protocols` in a new module, and list it in `registry`.
"""
