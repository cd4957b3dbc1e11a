"""A league's ratings put in order, and the ranking document that shows them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from rankwire.columns.arrays import Bools, Bytes, Floats, Ints, Rows, copy_rows
from rankwire.columns.texts import SORT_KEY, Texts
from rankwire.columns.times import DAY
from rankwire.errors import UnsupportedError
from rankwire.league.records import tally
from rankwire.league.roster import Roster
from rankwire.methods.protocols import Effort, Rated
from rankwire.ratings.league import League
from rankwire.ratings.moment import Moment

UNLISTED = -1
"""The place of a team that a ranking does not list."""
_STATUSES = np.array(["ranked", "provisional", "inactive"])
RANKED, _PROVISIONAL, _INACTIVE = range(3)
_MOST_MIN_GAMES = 10
"""Unless `min_games` is set, a team with this many games is never provisional."""


@dataclass(frozen=True)
class Ranking:
    """One method's table at one version. Later events leave it as it is, display names aside."""

    league: str
    method: str
    version: int
    teams: Ints
    """Team numbers in the table's order. Each array here is in that order."""
    ranks: Ints
    """0 for a team that is not ranked."""
    columns: dict[str, Any]
    """Arrays, from `rating` on."""
    ids: Texts
    roster: Roster
    facts: dict[str, Any] = field(default_factory=dict)
    """What the document says of the whole league, such as a fitted home advantage."""
    effort: Effort | None = None
    total: int = 0
    """How many teams the whole ranking lists. This one may hold only a part."""
    index: Ints | None = None
    """By team number, its place. The last item stands for every team that came later."""

    def __len__(self) -> int:
        return len(self.teams)

    def part(self, places: slice | Ints) -> Self:
        """The same ranking with only the entries at `places`."""
        columns = {name: column[places] for name, column in self.columns.items()}
        teams, ranks = self.teams[places], self.ranks[places]
        return replace(self, teams=teams, ranks=ranks, columns=columns, index=None)

    def indexed(self) -> Self:
        """The same ranking, ready for many calls of `places_of`."""
        index = np.full(len(self.ids) + 1, UNLISTED)
        index[self.teams] = np.arange(len(self))
        return replace(self, index=index)

    def places_of(self, teams: Ints) -> Ints:
        """Where each of the teams with these numbers stands, from 0, or UNLISTED."""
        if self.index is None:
            return self.indexed().places_of(teams)
        return self.index.take(teams, mode="clip")

    def within(self, low: float, high: float) -> Bools:
        """By place, whether the rating is in this range, to the 6 decimals that ranks go by."""
        keys, (first, last) = descending(self.columns["rating"]), descending(np.array([high, low]))
        return (first <= keys) & (keys <= last)  # type: ignore[no-any-return]

    def between(self, low: float, high: float, offset: int, limit: int) -> tuple[int, Ints]:
        """Count the entries with a rating in this range, and give the places of a page of them."""
        places = np.flatnonzero(self.within(low, high))
        return len(places), places[offset : offset + limit]

    def table(self, places: slice | Ints = slice(None)) -> dict[str, list[Any]]:
        """The entries at `places`, a list for each field. What is not known is None."""
        ids = self.ids.take(self.teams[places]).tolist()
        table: dict[str, list[Any]] = {
            "rank": [rank or None for rank in self.ranks[places].tolist()],
            "team": ids,
            "name": list(map(self.roster.name, ids)),
        }
        for name, column in self.columns.items():
            values = _STATUSES[column[places]] if name == "status" else column[places]
            if values.dtype.kind == "f" and np.isnan(values).any():
                values = np.where(np.isnan(values), None, values.astype(object))
            table[name] = values.tolist()
        return table

    def ratings(self) -> dict[str, float]:
        """Each team's rating by its id, in the ranking's order."""
        return dict(
            zip(self.ids.take(self.teams).tolist(), self.columns["rating"].tolist(), strict=True)
        )

    def entries(self, places: slice | Ints = slice(None)) -> list[dict[str, Any]]:
        table = self.table(places)
        return [dict(zip(table, row, strict=False)) for row in zip(*table.values(), strict=True)]

    def heading(self) -> dict[str, Any]:
        """The ranking document without its entries."""
        head = {"league": self.league, "method": self.method, "version": self.version}
        return head | {"total": self.total, **self.facts}

    def document(self, offset: int = 0, limit: int | None = None) -> dict[str, Any]:
        entries = self.entries(slice(offset, None if limit is None else offset + limit))
        return self.heading() | {"rankings": entries}

    def place(self, team: int) -> int | None:
        """Where the team with this number stands in the table, from 0, if it is listed."""
        (place,) = self.places_of(np.array([team])).tolist()
        return None if place == UNLISTED else int(place)

    def offset_around(self, place: int, limit: int) -> int:
        """Where the full page of `limit` entries starts that has `place` nearest its middle."""
        return max(0, min(place - limit // 2, len(self) - limit))


@dataclass(frozen=True)
class Unsorted:
    """All that a ranking needs from its league. The league may change while it is put in order."""

    league: str
    method: str
    version: int
    rating: Floats
    records: Rows
    statuses: Bytes
    """By team number. Only those of the `listed` teams mean anything."""
    listed: Ints
    details: Mapping[str, Any]
    rated: Rated
    ids: Texts
    roster: Roster

    def sorted(self, top: int | None = None) -> Ranking:
        """The ranking or, at less cost, only its `top` entries."""
        teams, groups = self.listed, self.rated.groups
        section = (0 if groups is None else groups[teams]) + (self.statuses[teams] != RANKED) * (
            len(self.rating) + 1
        )
        keys = np.empty(len(teams), SORT_KEY)
        keys["major"], keys["minor"], keys["text"] = section, descending(self.rating[teams]), teams
        keys = self.ids.sort(_leading(keys, top), shorter_first=False)[:top]
        order = np.ascontiguousarray(keys["text"])
        columns = columns_of(self.rating[order], self.records.take(order), self.statuses[order])
        columns |= {name: column[order] for name, column in self.details.items()}
        ranks = _ranks(keys) * (columns["status"] == RANKED)
        table = order, ranks, columns, self.ids, self.roster
        whole = dict(self.rated.facts), self.rated.effort, len(teams)
        return Ranking(self.league, self.method, self.version, *table, *whole)


def rank(league: League, method: str | None = None, before: int | None = None) -> Ranking:
    """Rank the league on the games before `before`, by default with its first method.

    Raises NotFoundError for an unknown method, UnsupportedError or ConvergenceError.
    """
    return unsorted(league, method, before).sorted()


def unsorted(
    league: League, method: str | None = None, before: int | None = None, *, details: bool = True
) -> Unsorted:
    """The first half of `rank`. Without `details`, the method's further columns are left out."""
    method, moment = league.settings.methods[0] if method is None else method, league.before(before)
    history = moment.history
    rated: Rated = moment.method(method).rate(history)
    records = tally(history, rated.start) if rated.start else copy_rows(moment.teams)
    is_listed = records["games"] > 0
    seats = history.first_seats(len(history)) - history.first_seats(rated.start)
    statuses = Cutoffs.of(moment, seats, int(np.count_nonzero(is_listed))).statuses(records)
    is_listed[: len(league.hidden)] &= ~league.hidden[: len(is_listed)]
    columns = rated.details(is_listed & (statuses == RANKED)) if details else {}
    return Unsorted(
        league.id,
        method,
        league.version,
        rated.rating,
        records,
        statuses,
        np.flatnonzero(is_listed),
        columns,
        rated,
        history.teams,
        league.roster,
    )


def refusal(league: League, method: str, error: UnsupportedError) -> dict[str, Any]:
    """The document for subscribers to a method that does not take the league's games."""
    head = {"league": league.id, "method": method, "version": league.version}
    return head | {"total": 0, "problem": str(error), "rankings": []}


def columns_of(rating: Floats, records: Rows, statuses: Bytes) -> dict[str, Any]:
    """The columns that every method has, for some teams."""
    games, wins, draws = (records[name] for name in ("games", "wins", "draws"))
    return {
        "rating": rating + 0.0,  # Never -0.0.
        "games": games,
        "wins": wins,
        "draws": draws,
        "losses": games - wins - draws,
        "status": statuses,
    }


class Cutoffs(NamedTuple):
    """What it takes to be ranked."""

    least_games: int
    active_from: int
    """A team whose last play comes before this place is inactive."""

    @classmethod
    def of(cls, moment: Moment, seats: int, players: int) -> Self:
        """`players` teams have a game that counts, and `seats` is the sum of their games."""
        history, settings = moment.history, moment.settings
        least = settings.min_games
        if least is None:
            least = min(_MOST_MIN_GAMES, seats / max(players, 1) / 4)
        if settings.inactive_days is None or not len(history):
            active_from = [0, *history.season_starts][-2]  # The start of the season before this.
        else:
            last_time = int(history.plays["played_at"][-1])
            active_from = history.place_at(last_time - round(settings.inactive_days * DAY))
        return cls(math.ceil(least), active_from)

    def statuses(self, records: Rows) -> Bytes:
        """For each RECORD row, an index in _STATUSES."""
        is_new = records["games"] < self.least_games
        statuses: Bytes = is_new.view(np.uint8) * np.uint8(_PROVISIONAL)
        statuses[records["last"] < self.active_from] = _INACTIVE
        return statuses


def _leading(keys: Rows, top: int | None) -> Rows:
    """Some of the keys, among which are the first `top`."""
    if (
        top is not None
        and np.count_nonzero(first := keys["major"] == keys["major"].min(initial=2**62)) > top
    ):
        minors = keys["minor"][first]
        keys = keys.take(np.flatnonzero(first & (keys["minor"] <= np.partition(minors, top)[top])))
    return keys


def descending(ratings: Floats) -> Ints:
    """A key that puts higher ratings first, and is equal for those equal to 6 decimals."""
    return np.rint(np.clip(ratings * -1e6, -9e18, 9e18)).astype(np.int64)


def _ranks(keys: Rows) -> Ints:
    """1, 2, 2, 4 within each section."""
    places = np.arange(len(keys))
    new_section = np.diff(keys["major"], prepend=-1) != 0
    new_rank = new_section | (np.diff(keys["minor"], prepend=0) != 0)
    ranks: Ints = np.maximum.accumulate(places * new_rank) + 1
    return ranks - np.maximum.accumulate(places * new_section)
