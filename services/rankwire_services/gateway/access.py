"""Who may ask for what, and what a browser may do with the answer."""

import hmac
import re
from typing import Any
from urllib.parse import unquote

from litestar.connection import ASGIConnection
from litestar.datastructures import Headers
from litestar.exceptions import NotAuthorizedException, PermissionDeniedException
from litestar.handlers import BaseRouteHandler

from rankwire.columns.times import SECOND, format_time
from rankwire_services import tokens
from rankwire_services.config import Config
from rankwire_services.tokens import NOBODY, OWNER, Grant, TokenError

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
FOR_ANY_TOKEN = {"for_any_token": True}
"""The `opt` of a route that tells a league token nothing of other leagues."""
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


def grant_of(connection: Connection) -> Grant:
    """What the request's token allows. Raises a 401 for one that is wrong or has expired."""
    secret, header = connection.app.state.config.token, connection.headers.get("authorization")
    if not secret or connection.scope.get("method") == "OPTIONS":
        return OWNER
    if header is None:
        return NOBODY
    scheme, _space, given = header.partition(" ")
    given = given.strip() if scheme.lower() == "bearer" else ""
    if hmac.compare_digest(given.encode("latin-1"), secret.encode()):
        return OWNER
    try:
        return tokens.read(given, secret)
    except TokenError as error:
        raise NotAuthorizedException(str(error)) from None


def reading_grant(connection: Connection) -> Grant:
    """What the request may read. Unless reads are private, that is every league."""
    return grant_of(connection) if connection.app.state.config.private_reads else Grant("*")


def may_see_hidden(connection: Connection, league: str) -> bool:
    """Whoever may send team events could unhide a team anyway."""
    grant = grant_of(connection)
    return grant.teams and grant.covers(league)


def expiry_of(grant: Grant) -> str | None:
    return None if grant.expires is None else format_time(grant.expires * SECOND)


# The rest are guards. None looks at a league, so none gives away whether it exists.


async def needs_token(connection: Connection, _: BaseRouteHandler) -> None:
    """The request must bear a token, and one that covers the league if the path has one."""
    grant, league = _given(connection), connection.path_params.get("league")
    if league is not None and not grant.owner and not grant.covers(unquote(league)):
        raise PermissionDeniedException(f"This token is only for {grant.leagues}.")


async def needs_team_rights(connection: Connection, route: BaseRouteHandler) -> None:
    await needs_token(connection, route)
    if not _given(connection).teams:
        raise PermissionDeniedException("This needs RANKWIRE_TOKEN, or a token made with --teams.")


async def needs_owner(connection: Connection, _: BaseRouteHandler) -> None:
    if not _given(connection).owner:
        raise PermissionDeniedException("This needs RANKWIRE_TOKEN itself, not a league token.")


async def private_reads(connection: Connection, route: BaseRouteHandler) -> None:
    """A route that is not about one league is the owner's alone, unless it says otherwise."""
    is_scoped = "league" in connection.path_params or FOR_ANY_TOKEN.keys() <= route.opt.keys()
    await (needs_token if is_scoped else needs_owner)(connection, route)


def _given(connection: Connection) -> Grant:
    if (grant := grant_of(connection)) is NOBODY:
        raise NotAuthorizedException(
            "This needs the gateway's RANKWIRE_TOKEN, or a league token where that will do, as "
            "`Authorization: Bearer TOKEN`."
        )
    return grant
