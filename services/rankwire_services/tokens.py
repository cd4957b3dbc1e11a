"""League tokens: JSON Web Tokens that the gateway's own token signs, so that none is stored."""

import hashlib
import time
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, lru_cache

import jwt

from rankwire.errors import RankwireError
from rankwire.ids import check_league

DEFAULT_DAYS, MAX_DAYS = 365, 36_500
_ALGORITHM = "HS256"


class TokenError(RankwireError):
    """A token that is malformed, altered, revoked or expired."""


@dataclass(frozen=True, slots=True)
class Grant:
    """What a caller may do."""

    leagues: str
    """Those that it may read and send games to: an id, in which `*` stands for any text."""
    teams: bool = False
    """Whether it may send them team events too."""
    expires: int | None = None
    """In epoch seconds."""
    owner: bool = False
    """The owner may do anything."""

    def covers(self, league: str) -> bool:
        return bool(self.leagues) and fnmatchcase(league, self.leagues)

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and time.time() >= self.expires


OWNER = Grant("*", teams=True, owner=True)
NOBODY = Grant("")


def grant_for(leagues: str, days: float, *, teams: bool = False) -> Grant:
    """Raises RankwireError if no league's id could match, or `days` is out of range."""
    try:
        check_league(leagues.replace("*", "a"))
    except RankwireError:
        raise RankwireError(
            f"{leagues[:80]!r} is neither a league's id nor a pattern such as title-*."
        ) from None
    if not 0 <= days <= MAX_DAYS:
        raise RankwireError(f"A token lasts from 0 to {MAX_DAYS:,} days.")
    return Grant(leagues, teams, int(time.time() + days * 86_400))


def sign(grant: Grant, secret: str) -> str:
    claims = {"sub": grant.leagues, "exp": grant.expires} | ({"teams": True} if grant.teams else {})
    return jwt.encode(claims, _key(secret), _ALGORITHM, headers={"typ": None})


def read(token: str, secret: str) -> Grant:
    """Raises TokenError unless `secret` signed the token and it is still in force."""
    grant = _signed_grant(token, secret)
    if grant.has_expired:
        raise TokenError("The token has expired. Ask the gateway's owner for a new one.")
    return grant


@lru_cache(maxsize=1024)
def _signed_grant(token: str, secret: str) -> Grant:
    """A game server sends the same token with every request, so its signature is checked once."""
    try:
        claims = jwt.decode(
            token, _key(secret), [_ALGORITHM], {"require": ["sub", "exp"], "verify_exp": False}
        )
    except jwt.InvalidTokenError:
        raise TokenError(
            "The token is neither the gateway's RANKWIRE_TOKEN nor a league token signed with it."
        ) from None
    return Grant(claims["sub"], claims.get("teams") is True, claims["exp"])


@cache
def _key(secret: str) -> bytes:
    """Whoever holds a league token can test guesses at the secret. scrypt makes each one slow."""
    return hashlib.scrypt(secret.encode(), salt=b"rankwire league token", n=2**14, r=8, p=1)
