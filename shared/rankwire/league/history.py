"""All that a method rates from: the plays in order, with their sides, seats and seasons."""

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rankwire.columns.arrays import Bools, Floats, Ints, Numbers, Rows, inlined, kernel, ranges
from rankwire.columns.texts import Texts
from rankwire.league.contests import NO_CONTESTS, Contests
from rankwire.league.fields import NO_SEASON
from rankwire.league.ledger import Ledger
from rankwire.league.roster import NO_ASSIGNMENTS

SEASON = np.dtype([("place", "i8"), ("season", "i8")])
"""The first play whose season is higher than any before it."""
NO_SEASONS = np.empty(0, SEASON)


class Lineups(NamedTuple):
    """Some sides, each as its players."""

    teams: Numbers
    at_home: Bools
    """By side."""
    first_seats: Ints | None = None
    """As in Contests. None if each side is one team."""

    @classmethod
    def facing(cls, home: Any, away: Any, neutral: Any) -> "Lineups":
        """The sides of some games between single teams, in turn."""
        teams, at_home = np.empty(2 * len(home), np.int32), np.zeros(2 * len(home), np.bool_)
        teams[::2], teams[1::2], at_home[::2] = home, away, np.logical_not(neutral)
        return cls(teams, at_home)

    @property
    def players(self) -> Ints | int:
        return 1 if self.first_seats is None else np.diff(self.first_seats)

    def combine(self, by_seat: Floats, operation: np.ufunc = np.add) -> Floats:
        """Reduce a value for each seat to one for each side."""
        if self.first_seats is None or not len(by_seat):
            return by_seat
        return operation.reduceat(by_seat, self.first_seats[:-1])

    def mean(self, by_seat: Floats) -> Floats:
        return by_seat if self.first_seats is None else self.combine(by_seat) / self.players


@dataclass(frozen=True, slots=True)
class History:
    """A place is a play's number in the order of play. The next batch may change it all."""

    plays: Rows
    teams: Texts
    """Every team's id, by number, whether or not it has played."""
    contests: Contests = NO_CONTESTS
    """One for each play or, while every play is between two single sides, none at all."""
    seasons: Rows = field(default_factory=lambda: NO_SEASONS)
    assignments: Rows = field(default_factory=lambda: NO_ASSIGNMENTS)
    ledger: Ledger = field(default_factory=Ledger)
    """For what a play leaves out of its game. Reading it may build it, which takes time."""

    def __len__(self) -> int:
        return len(self.plays)

    @property
    def season(self) -> int:
        """The running season, or NO_SEASON."""
        return int(self.seasons["season"][-1]) if len(self.seasons) else NO_SEASON

    @property
    def season_starts(self) -> list[int]:
        """The place at which each season starts. Games before the first named one count in it."""
        return [0, *self.seasons["place"][1:].tolist()]

    @property
    def season_start(self) -> int:
        """The place at which the running season started."""
        return int(self.seasons["place"][-1]) if len(self.seasons) > 1 else 0

    def running_seasons(self, places: Ints) -> Ints:
        """The season that the play at each of these places counts in."""
        if not len(self.seasons):
            return np.full(len(places), NO_SEASON)
        started = np.searchsorted(self.seasons["place"], places, side="right")
        return self.seasons["season"][np.maximum(started - 1, 0)]

    def place_at(self, time: int | None) -> int:
        """How many plays come before `time`. With None, all do."""
        return len(self) if time is None else bisect_left(self.plays["played_at"], time)

    def until(self, place: int) -> "History":
        if place >= len(self):
            return self
        contests = self.contests.until(place) if self.contests.size else NO_CONTESTS
        seasons = self.seasons[: bisect_left(self.seasons["place"], place)]
        plays = self.plays[:place]
        return History(plays, self.teams, contests, seasons, self.assignments, self.ledger)

    def first_sides(self, places: Any) -> Any:
        """The number of the first side of the play at each place. One past the end is allowed."""
        return self.contests.first_sides[places] if self.contests.size else 2 * places

    def first_seats(self, places: Any) -> Any:
        sides = self.first_sides(places)
        return self.contests.first_seats[sides] if self.contests.size else sides

    def seats(self, places: Ints) -> Ints:
        """The seats of the plays at these places, in turn."""
        return ranges(self.first_seats(places), self.first_seats(places + 1))

    def lineups(self, places: Ints | slice) -> Lineups:
        """The sides of the plays at these places, in turn."""
        plays = self.plays[places]
        if not self.contests.size:
            return lineups_of(plays, NO_CONTESTS)
        numbers = np.arange(*places.indices(len(self))) if isinstance(places, slice) else places
        return lineups_of(plays, self.contests.take(numbers))

    def debuts(self) -> Ints:
        """The place of each team's first play, in ascending order."""
        return _debuts(self.plays, self.contests, len(self.teams))


def lineups_of(plays: Rows, contests: Contests) -> Lineups:
    """The sides of some plays, which have either a contest each or none at all."""
    if not contests.size:
        return Lineups.facing(plays["home"], plays["away"], plays["neutral"])
    at_home = np.zeros(len(contests.places), np.bool_)
    at_home[contests.first_sides[:-1]] = ~plays["neutral"]
    return Lineups(contests.teams, at_home, contests.first_seats)


# Compiled code reaches sides and seats through these, and so is written once for every league.


@inlined
def first_side(contests: Contests, place: int) -> int:
    return contests.first_sides[place] if len(contests.teams) else 2 * place


@inlined
def first_seat(contests: Contests, side: int) -> int:
    return contests.first_seats[side] if len(contests.teams) else side


@inlined
def seats_before(contests: Contests, place: int) -> int:
    return first_seat(contests, first_side(contests, place))


@inlined
def team_in(plays: Rows, contests: Contests, seat: int) -> int:
    if len(contests.teams):
        return contests.teams[seat]  # type: ignore[no-any-return]
    return plays[seat >> 1].away if seat & 1 else plays[seat >> 1].home  # type: ignore[no-any-return]


@kernel
def _debuts(plays: Rows, contests: Contests, teams: int) -> Ints:
    seen, places, count = np.zeros(teams, np.bool_), np.empty(teams, np.int64), 0
    for place in range(len(plays)):
        for seat in range(seats_before(contests, place), seats_before(contests, place + 1)):
            team = team_in(plays, contests, seat)
            if not seen[team]:
                seen[team], places[count] = True, place
                count += 1
    return places[:count]
