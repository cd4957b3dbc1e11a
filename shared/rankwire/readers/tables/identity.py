"""Whether two rows with one id are the same game."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, takewhile
from typing import Any

import numpy as np

from rankwire.columns.arrays import Bools, Ints
from rankwire.columns.names import ABSENT
from rankwire.columns.texts import Texts
from rankwire.columns.times import DAY, NO_TIME
from rankwire.league.fields import FINAL
from rankwire.league.games import Games
from rankwire.league.ledger import Ledger

Columns = Any
"""GAME's columns by name, with both sets' teams numbered alike."""

_MADE_ID = re.compile(r"([0-9]{4}-..-..:[^:]+:[^:]+:)[0-9]+")
_ANOTHER_SEASON = 60 * DAY


def has_made_id(game_id: str) -> bool:
    """Whether a reader made the id, from a row's day and teams."""
    return bool(_MADE_ID.fullmatch(game_id))


def pairs(games: Columns) -> Ints:
    """A number for each pair of teams, whichever is at home."""
    home, away = games["home"].astype(np.int64), games["away"].astype(np.int64)
    return np.asarray(np.minimum(home, away) << 32 | np.maximum(home, away))


def alike(games: Columns, others: Columns, *names: str) -> Bools:
    """Which rows agree in these columns. Two absent scores do."""
    same = np.ones(len(games["home"]), np.bool_)
    for name in names:
        ours, theirs = games[name], others[name]
        same &= (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
    return same


def differ_plainly(games: Columns, others: Columns) -> Bools:
    """Which rows are too unlike the others to be corrections: each file may number from 1."""
    sides = ("home", "away")
    strangers = np.logical_and.reduce([games[a] != others[b] for a in sides for b in sides])
    other_day = games["played_at"] // DAY != others["played_at"] // DAY
    far_apart = np.abs(games["played_at"] - others["played_at"]) > _ANOTHER_SEASON
    rematch = far_apart & ~alike(games, others, "home_score", "away_score", "result")
    return np.asarray(strangers | rematch | (other_day & (pairs(games) != pairs(others))))


def follow_on(games: Games, ledger: Ledger, tabled: Bools | bool = True) -> Games:
    """Renumber a table's meetings, where its times of day show that it has only part of a day.

    A row takes the id of the stored meeting at its time, and never that of a final game from
    before or after the table. Only `tabled` rows with the readers' own ids change.
    """
    times = games.rows["played_at"]
    if not len(ledger) or not (timed := _has_time(times) & tabled).any():
        return games
    numbers, stored = ledger.ids.find(games.ids, games.rows["game"]), ledger.rows["played_at"]
    moved = timed & (numbers != ABSENT) & (stored[numbers] != times) & _has_time(stored[numbers])
    if not moved.any():
        return games

    ids, own = games.ids.tolist(), games.rows["game"].tolist()
    stems = {
        made[1] for row in np.flatnonzero(moved) if (made := _MADE_ID.fullmatch(ids[own[row]]))
    }
    rows_by_stem = defaultdict(list)
    for row in np.argsort(times, kind="stable").tolist():
        if (stem := ids[own[row]].rstrip("0123456789")) in stems:
            rows_by_stem[stem].append(row)
    span = range(times[timed].min(), times[timed].max() + 1)
    for stem, rows in rows_by_stem.items():
        for row, meeting in zip(rows, _meetings(stem, times[rows], ledger, span), strict=True):
            ids[own[row]] = f"{stem}{meeting}"
    return replace(games, ids=Texts.of(ids))


def _meetings(stem: str, times: Ints, ledger: Ledger, span: range) -> Iterator[int]:
    """Which meeting of one pair's day each of these ascending times is."""
    numbers = (ledger.ids.number(f"{stem}{meeting}") for meeting in count(1))
    stored = ledger.rows[list(takewhile(lambda number: number != ABSENT, numbers))]
    at_time, free = defaultdict(list), []
    for meeting, game in enumerate(stored, 1):
        time = int(game["played_at"])
        if time in times:
            at_time[time].append(meeting)
        elif time in span or game["status"] != FINAL or not _has_time(time):
            free.append(meeting)
    new = count(len(stored) + 1)
    for time in times.tolist():
        yield (at_time[time] or free or [next(new)]).pop(0)


def _has_time(times: Any) -> Any:
    return (times != NO_TIME) & (times % DAY != 0)
