"""Which earlier days a scoreboard must be asked for, going by the games that a league has."""

from collections.abc import Collection
from datetime import date, timedelta

import numpy as np

from rankwire.columns.arrays import Ints, Rows
from rankwire.columns.times import DAY, HOUR, SECOND
from rankwire.league.fields import IN_PROGRESS, SCHEDULED
from rankwire.league.games import Games
from rankwire.readers.formats.espn import FINAL_REVISION

_EASTERN_HOURS_BEHIND = (4, 5)
"""ESPN's days are New York's, in summer and in winter."""
_LONGEST_ABSENCE_DAYS = 400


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
