"""The commands' connection to the gateway at RANKWIRE_URL."""

import os
from functools import cache
from typing import Any

import orjson

from rankwire.client.connection import DEFAULT_URL, Connection, league_path

__all__ = ["gateway", "league_path", "post_events"]

_RETRY_SECONDS = 1.5
"""Enough for one more try after a 503. Somebody at a terminal would rather be told than wait."""


def gateway() -> Connection:
    return _client(os.environ.get("RANKWIRE_URL", DEFAULT_URL), os.environ.get("RANKWIRE_TOKEN"))


def post_events(lines: bytes, *, wait: bool) -> Any:
    """Send up to 16 MB of JSON Lines. Return the gateway's receipt."""
    return orjson.loads(gateway().post_events(lines, wait=wait))


@cache
def _client(url: str, token: str | None) -> Connection:
    return Connection(url, token, _RETRY_SECONDS)
