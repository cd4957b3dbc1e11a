"""The rules for the ids of leagues and teams."""

import re
from unicodedata import normalize

from rankwire.errors import RankwireError
from rankwire.limits import MAX_NAME_BYTES

LEAGUE_PATTERN = "[a-z0-9][a-z0-9._-]{0,63}"
UNNAMED_LEAGUE = "league"
"""Stands in events from files that name none. A batch gets its league when applied or sent."""
_is_league = re.compile(LEAGUE_PATTERN).fullmatch


def check_league(league: str) -> str:
    """Return `league`, or raise RankwireError if it is not a valid id."""
    if not _is_league(league):
        raise RankwireError(
            f"league is {league[:80]!r:.80}; it must be 1 to 64 of a-z 0-9 . _ -, "
            "starting with a letter or digit"
        )
    return league


def team_id(team: str | int) -> str:
    """Return the form in which team ids are compared."""
    name = str(team).strip()
    # Normalising can take quadratic time. It joins at most four characters into one, so a longer
    # name is too long in any form.
    return name if len(name) > 4 * MAX_NAME_BYTES else normalize("NFC", name)
