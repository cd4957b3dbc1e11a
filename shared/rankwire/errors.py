"""The errors that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches

_LONGEST_NAME = 300
"""No real name is longer, and matching a huge one would take gigabytes."""


class RankwireError(Exception):
    """A fault in the input or the set-up. The message names the cause and what to do."""


class NotFoundError(RankwireError, LookupError):
    """A league, team, preset or setting that does not exist."""


class UnavailableError(RankwireError):
    """A gateway, or a server behind it, cannot answer now. The same call may work later."""


class ConvergenceError(RankwireError):
    """A solve did not reach its tolerance, so it has no ratings to give."""


class UnsupportedError(RankwireError):
    """A method was asked to rate a kind of game that it does not take."""


def unknown(kind: str, name: str, known: Iterable[str]) -> NotFoundError:
    """Return the error for a name that is not among `known`, suggesting the nearest."""
    spellings = {candidate.casefold(): candidate for candidate in known}
    name = name[:_LONGEST_NAME]
    near = get_close_matches(name.casefold(), spellings, n=1)
    hint = f' Did you mean "{spellings[near[0]]}"?' if near else ""
    return NotFoundError(f'Unknown {kind} "{name}".{hint}')
