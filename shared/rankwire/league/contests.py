"""Games that are more than one team against another: their sides, and each side's players.

A seat is one player's part in one game. Sides and seats are numbered on through all the contests.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rankwire.columns.arrays import Floats, Ints, Numbers, inlined, kernel, starts_of, with_room


class Contests(NamedTuple):
    first_sides: Ints
    """For each contest its first side, and then the end of the last contest's sides."""
    first_seats: Ints
    """For each side its first seat, and then the end of the last side's seats."""
    teams: Numbers
    """By seat."""
    places: Floats
    """By side. NaN where there is none, as in a game of two sides, whose row has its result."""
    scores: Floats

    @classmethod
    def of(
        cls,
        sides: Sequence[int] | Ints,
        players: Sequence[int] | Ints,
        teams: Numbers | Ints,
        places: Floats | None = None,
        scores: Floats | None = None,
    ) -> "Contests":
        """From the number of sides in each contest, and of players on each side."""
        places, scores = (
            np.full(len(players), np.nan) if c is None else c for c in (places, scores)
        )
        floats = (np.require(column, np.float64, ["C", "W"]) for column in (places, scores))
        return cls(
            starts_of(sides), starts_of(players), np.require(teams, np.int32, ["C", "W"]), *floats
        )

    @classmethod
    def joined(cls, parts: Sequence["Contests"]) -> "Contests":
        table = ContestTable()
        for part in parts:
            table.append(part)
        return table.contests

    @property
    def arrays(self) -> list[Any]:
        return list(self)

    @property
    def size(self) -> int:
        """How many contests there are."""
        return len(self.first_sides) - 1

    @property
    def sides(self) -> Ints:
        """How many sides each contest has."""
        return np.diff(self.first_sides)

    @property
    def players(self) -> Ints:
        """How many players each side has."""
        return np.diff(self.first_seats)

    def take(self, numbers: Numbers | Ints) -> "Contests":
        return Contests(*_take(self, np.ascontiguousarray(numbers, np.int64)))

    def copy(self) -> "Contests":
        return Contests(*map(np.copy, self.arrays))

    def swapped(self, numbers: Ints) -> "Contests":
        """With the two sides of each of these contests the other way round."""
        order, homes = np.arange(len(self.places)), self.first_sides[numbers]
        order[homes], order[homes + 1] = homes + 1, homes
        each_side_alone = self._replace(first_sides=np.arange(len(order) + 1))
        return each_side_alone.take(order)._replace(first_sides=self.first_sides)

    def until(self, count: int) -> "Contests":
        """The first `count` contests."""
        sides = self.first_sides[count]
        return Contests(
            self.first_sides[: count + 1],
            self.first_seats[: sides + 1],
            self.teams[: self.first_seats[sides]],
            self.places[:sides],
            self.scores[:sides],
        )


NO_CONTESTS = Contests.of([], [], np.empty(0, np.int32))


class ContestTable:
    """Contests that grow at the end."""

    def __init__(self) -> None:
        self.contests = self._room = NO_CONTESTS

    def append(self, more: Contests) -> int:
        """Return the number that the first of them gets."""
        held = self.contests
        shifted = more._replace(
            first_sides=more.first_sides[1:] + held.first_sides[-1],
            first_seats=more.first_seats[1:] + held.first_seats[-1],
        )
        columns = []
        for room, old, new in zip(self._room.arrays, held.arrays, shifted.arrays, strict=True):
            columns.append(with_room(room, len(old), len(old) + len(new)))
            columns[-1][len(old) : len(old) + len(new)] = new
        self._room = Contests(*columns)
        self.contests = self._room.until(held.size + more.size)
        return held.size

    def truncate(self, count: int) -> None:
        """Drop all but the first `count`. Later appends overwrite the others in place."""
        self.contests = self._room.until(count)


@inlined
def seats_in(contests: Contests, number: int) -> tuple[int, int]:
    """The first seat of a contest, and the end of its seats."""
    first_sides, first_seats = contests.first_sides, contests.first_seats
    return first_seats[first_sides[number]], first_seats[first_sides[number + 1]]


@inlined
def _same_number(a: float, b: float) -> bool:
    return bool(a == b or (np.isnan(a) and np.isnan(b)))


@inlined
def same_contest(contests: Contests, a: int, b: int) -> bool:
    """Whether two contests have the same sides, players and results. A negative one is none."""
    if a < 0 or b < 0:
        return a == b
    first_sides, first_seats, teams, places, scores = contests
    count = first_sides[a + 1] - first_sides[a]
    if count != first_sides[b + 1] - first_sides[b]:
        return False
    for i in range(count):
        one, other = first_sides[a] + i, first_sides[b] + i
        players = first_seats[one + 1] - first_seats[one]
        if players != first_seats[other + 1] - first_seats[other]:
            return False
        if not (
            _same_number(places[one], places[other]) and _same_number(scores[one], scores[other])
        ):
            return False
        for j in range(players):
            if teams[first_seats[one] + j] != teams[first_seats[other] + j]:
                return False
    return True


@kernel
def _take(contests: Contests, numbers: Ints) -> tuple[Ints, Ints, Numbers, Floats, Floats]:
    sides = seats = 0
    for number in numbers:
        first, end = seats_in(contests, number)
        sides += contests.first_sides[number + 1] - contests.first_sides[number]
        seats += end - first
    first_sides, first_seats = np.zeros(len(numbers) + 1, np.int64), np.zeros(sides + 1, np.int64)
    teams, places, scores = np.empty(seats, np.int32), np.empty(sides), np.empty(sides)
    sides = seats = 0
    for i, number in enumerate(numbers):
        for side in range(contests.first_sides[number], contests.first_sides[number + 1]):
            for seat in range(contests.first_seats[side], contests.first_seats[side + 1]):
                teams[seats] = contests.teams[seat]
                seats += 1
            places[sides], scores[sides] = contests.places[side], contests.scores[side]
            sides += 1
            first_seats[sides] = seats
        first_sides[i + 1] = sides
    return first_sides, first_seats, teams, places, scores
