"""Stored games that come from the files' own rows, read in another way.

An id that a reader makes holds the day and the teams. It changes once a table's dates are found,
or its cells are split into partners, and the game would then count twice.
"""

from collections import Counter, defaultdict
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rankwire.columns.arrays import Bools
from rankwire.columns.names import ABSENT
from rankwire.columns.times import DAY
from rankwire.league.fields import AWAY_WIN, FINAL, HOME_WIN, NO_RESULT
from rankwire.league.games import Games
from rankwire.readers.tables.meetings import UNDATED
from rankwire.readers.tables.spelling import folded, split_partners

_NEARLY_ALL = 0.9
"""Some rows may have been edited since they were fed."""


class _Game(NamedTuple):
    day: int
    players: frozenset[str]
    winners: frozenset[str]
    """Empty unless one of two sides won."""


def read_otherwise(stored: Games, new: Games) -> Bools:
    """Which of the `stored` games, which the files lack, stand among the `new` ones."""
    found = np.zeros(len(stored), np.bool_)
    is_undated = stored.rows["played_at"] == UNDATED
    gains_dates = is_undated.any() and (new.rows["played_at"] != UNDATED).any()
    is_contest = new.rows["contest"] != ABSENT
    if not len(stored) or not (gains_dates or is_contest.any()):
        return found
    ours, theirs = _games(stored), _games(new)

    # Two teams that are now some of the players of a larger game.
    larger: dict[tuple[int | None, str], list[frozenset[str]]] = defaultdict(list)
    for row in np.flatnonzero(is_contest).tolist():
        for player in theirs[row].players:
            larger[theirs[row].day, player].append(theirs[row].players)
            larger[None, player].append(theirs[row].players)
    for row in np.flatnonzero(stored.rows["contest"] == ABSENT).tolist():
        day, players, _ = ours[row]
        others = larger.get((None if is_undated[row] else day, min(players)), ())
        found[row] = any(players <= each for each in others)

    if gains_dates:  # Without a day to go by, only a whole table's worth is evidence.
        undated = Counter(ours[row][1:] for row in np.flatnonzero(is_undated).tolist())
        repeated = (undated & Counter(game[1:] for game in theirs)).total()
        found[is_undated] = max(repeated, found[is_undated].sum()) >= _NEARLY_ALL * undated.total()
    return found


def _games(games: Games) -> list[_Game]:
    names = split_partners(pl.Series(games.teams.tolist(), dtype=pl.String))
    each = iter(folded(names.explode(empty_as_null=True).fill_null("")))
    members = [list(islice(each, count)) for count in names.list.len()]
    rows, contests, found = games.rows, games.contests, []
    lead = np.nan_to_num(rows["home_score"] - rows["away_score"])
    for row, margin in zip(rows, lead.tolist(), strict=True):
        seats: list[Any] = [[row["home"]], [row["away"]]]
        if row["contest"] != ABSENT:
            own = contests.take(row["contest"][None])
            seats = np.split(own.teams, own.first_seats[1:-1])
        sides = [frozenset(name for team in side for name in members[team]) for side in seats]
        if row["result"] != NO_RESULT:
            margin = {HOME_WIN: 1, AWAY_WIN: -1}.get(row["result"], 0)
        is_won = margin != 0 and row["status"] == FINAL
        winners = sides[margin < 0] if is_won else frozenset()
        found.append(_Game(int(row["played_at"] // DAY), frozenset().union(*sides), winners))
    return found
