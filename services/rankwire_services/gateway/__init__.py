"""The HTTP API, its subscriptions, and the web page."""
