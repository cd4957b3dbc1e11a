"""Events in; Elo in Redis, updates and rebuild requests out.

To follow an event, read `app`, `processor`, `shard` and `owned`, then the worker.
"""
