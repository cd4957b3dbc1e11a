"""What to ask ESPN for, so that no game is missed. ESPN documents none of this.

Its users report that a college basketball board shows only featured games unless `groups` names a
division (sportsdataverse-py, pull request 359), that a `limit` over 500 gives 25 games (teamarr,
pull request 630), and that a range of `dates` is refused (LEDMatrix, pull request 591).
"""

import re
from collections.abc import Collection
from datetime import date, timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

import numpy as np

from rankwire.ratings.arrays import Ints, Rows
from rankwire.ratings.games import IN_PROGRESS, SCHEDULED, Games
from rankwire.readers.espn import FINAL_REVISION
from rankwire.times import DAY, HOUR, SECOND

_SCOREBOARD = re.compile(r".*/sports/[^/]+/([^/]+)/scoreboard/?")
_MOST_GAMES = 500
_TOP_DIVISIONS = {
    "mens-college-basketball": "50",
    "womens-college-basketball": "50",
    "college-football": "80",
}
_FIXED_PERIODS = {"dates", "week"}
_EASTERN_HOURS_BEHIND = (4, 5)
"""ESPN's days are New York's, in summer and in winter."""
_LONGEST_ABSENCE_DAYS = 400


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


def missed_days(stored: Games, now: float) -> list[date]:
    """The days since a league's last result from ESPN, and those of its games that never ended."""
    rows, moment = _from_espn(stored), int(now * SECOND)
    rows = rows[rows["played_at"] <= moment]
    if not len(rows):
        return []
    finals = rows["played_at"][rows["revision"] == FINAL_REVISION]
    last = int(finals.max() if len(finals) else rows["played_at"].min())
    since = np.arange(max(last, moment - _LONGEST_ABSENCE_DAYS * DAY), moment, DAY)
    unfinished = rows["played_at"][np.isin(rows["status"], (SCHEDULED, IN_PROGRESS))]
    return _days(np.concatenate([since, [moment], unfinished]))


def days_of_lost_games(stored: Games, shown: Collection[str]) -> list[date]:
    """The days of the games that were last seen under way, and that the board no longer shows."""
    rows = _from_espn(stored.take(np.flatnonzero(stored.rows["status"] == IN_PROGRESS)))
    lost = [game not in shown for game in stored.ids.take(rows["game"]).tolist()]
    return _days(rows["played_at"][lost])


def _from_espn(stored: Games) -> Rows:
    """ESPN's ids are numbers."""
    rows: Rows = stored.rows[
        [each.isdecimal() for each in stored.ids.take(stored.rows["game"]).tolist()]
    ]
    return rows[rows["played_at"] > 0]


def _days(times: Ints) -> list[date]:
    days = np.unique([(times - hours * HOUR) // DAY for hours in _EASTERN_HOURS_BEHIND])
    return [date(1970, 1, 1) + timedelta(day) for day in days.tolist()]
