"""What to ask ESPN for, so that no game is missed. ESPN documents none of this.

Its users report that a college basketball board shows only featured games unless `groups` names a
division (sportsdataverse-py, pull request 359), that a `limit` over 500 gives 25 games (teamarr,
pull request 630), and that a range of `dates` is refused (LEDMatrix, pull request 591).
"""

import re
from datetime import date
from urllib.parse import parse_qsl, urlencode, urlsplit

_SCOREBOARD = re.compile(r".*/sports/[^/]+/([^/]+)/scoreboard/?")
_MOST_GAMES = 500
_TOP_DIVISIONS = {
    "mens-college-basketball": "50",
    "womens-college-basketball": "50",
    "college-football": "80",
}
_FIXED_PERIODS = {"dates", "week"}


def completed(url: str, day: date | None = None) -> str:
    """A scoreboard's URL with what it needs to list every game, of `day` if one is given.

    Any other URL comes back as it is.
    """
    parts = urlsplit(url)
    if not (board := _SCOREBOARD.fullmatch(parts.path)):
        return url
    query = dict(parse_qsl(parts.query, keep_blank_values=True))
    if board[1] in _TOP_DIVISIONS:
        query.setdefault("groups", _TOP_DIVISIONS[board[1]])
    limit = query.get("limit", "")
    query["limit"] = str(min(int(limit[:9]), _MOST_GAMES) if limit.isdecimal() else _MOST_GAMES)
    if day:
        query["dates"] = f"{day:%Y%m%d}"
    return parts._replace(query=urlencode(query)).geturl()


def moves_on(url: str) -> bool:
    """Whether the URL is a scoreboard that shows the latest games, and drops earlier ones."""
    parts = urlsplit(url)
    fixed = _FIXED_PERIODS.intersection(dict(parse_qsl(parts.query)))
    return bool(_SCOREBOARD.fullmatch(parts.path)) and not fixed
