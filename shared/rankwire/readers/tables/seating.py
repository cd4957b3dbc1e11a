"""Who played in a table's games, where that is more than one name against another."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import polars as pl

from rankwire.columns.arrays import Bools, Ints, ranges, starts_of
from rankwire.league.contests import Contests
from rankwire.league.fields import SideEvent
from rankwire.readers.tables.cells import LINEUPS, Array, Cells, series_of


@dataclass(frozen=True, slots=True)
class Seating:
    names: pl.Series
    contests: Contests
    """One for each row of the table. A seat holds the number of a name."""
    is_listed: Bools
    """By row, whether the sides have their own places or scores, as an event's `sides` do.

    Otherwise there are two, and the row has their outcome as it would for single teams.
    """

    @classmethod
    def of_lineups(cls, home: pl.Series, away: pl.Series) -> "Seating":
        """Each column holds names, or lists of names."""
        (home_sizes, homes), (away_sizes, aways) = _members(home), _members(away)
        players = Cells.joined([Cells.of(homes), Cells.of(aways)])
        starts = starts_of(np.concatenate([home_sizes, away_sizes]))
        in_turn = np.arange(2 * len(home)).reshape(2, -1).T.reshape(-1)
        seats = players.codes[ranges(starts[in_turn], starts[in_turn + 1])]
        contests = Contests.of(np.full(len(home), 2), np.diff(starts)[in_turn], seats)
        return cls(players.values, contests, np.zeros(len(home), np.bool_))

    @classmethod
    def of_columns(
        cls,
        home: pl.Series | None = None,
        away: pl.Series | None = None,
        sides: pl.Series | None = None,
    ) -> tuple["Seating", dict[int, str]]:
        """From columns like the fields of events. Also say, by row, why any `sides` are bad."""
        if sides is None:
            assert home is not None and away is not None
            return cls.of_lineups(home, away), {}
        homes, aways = (
            [None] * len(sides) if each is None else each.to_list() for each in (home, away)
        )
        games, faults, given = [], {}, sides.to_list()
        for row, (one, other, listed) in enumerate(zip(homes, aways, given, strict=True)):
            games.append([SideEvent("" if each is None else each) for each in (one, other)])
            if listed is not None and (one, other) != (None, None):
                faults[row] = "a game with sides may not also have home or away"
            elif listed is not None:
                try:
                    games[-1] = msgspec.convert(listed, list[SideEvent]) or games[-1]
                except msgspec.ValidationError as error:
                    faults[row] = (
                        f"sides is not a list of objects with a team and a place or score: {error}"
                    )
        flat = list(chain.from_iterable(games))
        sizes, names = _members(pl.Series([side.team for side in flat], dtype=pl.Object))
        places, scores = (
            np.array([getattr(side, n) for side in flat], np.float64) for n in ("place", "score")
        )
        players = Cells.of(names)
        contests = Contests.of(list(map(len, games)), sizes, players.codes, places, scores)
        return cls(players.values, contests, np.array([each is not None for each in given])), faults

    @property
    def players(self) -> Cells:
        """A row for each seat."""
        return Cells(self.names, self.contests.teams)

    @property
    def has_outcome(self) -> Array:
        """By row, whether any side has a place or a score."""
        given = starts_of(~(np.isnan(self.contests.places) & np.isnan(self.contests.scores)))
        return np.diff(given[self.contests.first_sides]) > 0

    def labels(self) -> dict[str, Cells]:
        """A player of the first side as `home`, and one of the last as `away`."""
        seats = self.contests.first_seats[self.contests.first_sides]
        return {"home": self.players.take(seats[:-1]), "away": self.players.take(seats[1:] - 1)}

    def take(self, rows: Array) -> "Seating":
        contests = self.contests.take(rows)
        players = Cells(self.names, contests.teams).take(slice(None))
        return Seating(players.values, contests._replace(teams=players.codes), self.is_listed[rows])


def holds_lineups(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.List | pl.Array | pl.Object)


def _members(column: pl.Series) -> tuple[Ints, pl.Series]:
    """How many players each cell has, and all of them in turn. An empty cell has a nameless one."""
    if isinstance(column.dtype, pl.Object):
        lineups: Sequence[Any] = column.to_list()
        if set(map(type, lineups)) - {list, tuple} or not all(lineups):
            lineups = [
                list(each) or [None] if isinstance(each, LINEUPS) else [each] for each in lineups
            ]
        sizes = np.fromiter(map(len, lineups), np.int64, len(lineups))
        return sizes, series_of(list(chain.from_iterable(lineups)))
    if not holds_lineups(column):
        return np.ones(len(column), np.int64), column
    lists = column.arr.to_list() if isinstance(column.dtype, pl.Array) else column
    sizes = lists.list.len().fill_null(0).to_numpy().astype(np.int64)
    return np.maximum(sizes, 1), lists.explode(empty_as_null=True, keep_nulls=True)
