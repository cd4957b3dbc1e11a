"""Who may ask for what, and what a browser may do with the answer."""

import hmac
import re
from typing import Any

from litestar.connection import ASGIConnection
from litestar.datastructures import Headers
from litestar.exceptions import NotAuthorizedException
from litestar.handlers import BaseRouteHandler

from rankwire_services.config import Config

Connection = ASGIConnection[Any, Any, Any, Any]

SAFETY_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        b"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"no-referrer"),
]
_LOOPBACK = re.compile(r"(([a-z0-9-]+\.)*localhost\.?|127(\.\d{1,3}){3}|\[::1\])(:\d+)?")
_READS = ("GET", "HEAD", "OPTIONS")


def origins(config: Config) -> list[str]:
    """Those whose pages may read."""
    listed = (origin.strip().rstrip("/").lower() for origin in config.cors_origins.split(","))
    return list(filter(None, listed))


def refusal(config: Config, method: str, headers: Headers) -> str | None:
    """Why the request looks like the work of another site's page, if it does."""
    host, origin = headers.get("host", "localhost").lower(), headers.get("origin")
    # Another site can point its own name at this machine, and then has no Origin to give it away.
    if not config.token and not _LOOPBACK.fullmatch(host):
        return "Without RANKWIRE_TOKEN, the Host header must be localhost or a loopback address."
    # Only a browser sets Sec-Fetch-Site, and it holds behind a proxy that rewrites Host.
    if origin is None or headers.get("sec-fetch-site") == "same-origin":
        return None
    if origin.lower().partition("://")[2] == host:
        return None
    if not {origin.lower(), "*"}.intersection(origins(config)):
        return "The request's Origin is another site, which is not in RANKWIRE_CORS_ORIGINS."
    if method not in _READS and not config.token:
        return "Without RANKWIRE_TOKEN, a page from another Origin may only read."
    return None


async def needs_token(connection: Connection, _: BaseRouteHandler) -> None:
    """A guard: if the gateway has a token, the request must bear it."""
    token = connection.app.state.config.token
    scheme, _space, given = connection.headers.get("authorization", "").partition(" ")
    if not token or connection.scope.get("method") == "OPTIONS":
        return
    same = hmac.compare_digest(given.strip().encode("latin-1"), token.encode())
    if not same or scheme.lower() != "bearer":
        raise NotAuthorizedException(
            "This needs the gateway's RANKWIRE_TOKEN, as `Authorization: Bearer TOKEN`."
        )
