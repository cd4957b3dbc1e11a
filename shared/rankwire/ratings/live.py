"""A sequential method's ranking, kept in order as games arrive.

Sorting a million players takes a second. Moving the few who have just played takes a millisecond.
"""

from typing import Any

import numpy as np

from rankwire.columns.arrays import Bools, Growing, Ints, Numbers, Rows, inlined, kernel
from rankwire.columns.texts import SORT_KEY, Packed, text_precedes
from rankwire.league.history import History
from rankwire.methods.kinds import SEQUENTIAL
from rankwire.ratings.league import League
from rankwire.ratings.moment import Moment
from rankwire.ratings.order import Order
from rankwire.ratings.ranking import (
    RANKED,
    UNLISTED,
    Cutoffs,
    Ranking,
    columns_of,
    descending,
    unsorted,
)

LARGE_TEAMS = 50_000
"""Below this, sorting all of a league's teams takes only a few milliseconds."""
_TEAMS_A_MOVE = 100
"""Moving one player costs about as much as a pass over this many teams."""
_RANKED_SECTION, _UNRANKED_SECTION, _NO_GAME, _HIDDEN = 0, 1, -1, -2
"""A key's `major`: the section of the ranking that lists the team, or why none does."""
_FIRST = -1
"""In place of a team, as the `text` of a key that comes before all with its rating."""


def live_ranking(league: League, method: str, before: int | None = None) -> "LiveRanking":
    """What `rank` gives, for use while the league stands still.

    It costs little as long as `before` moves little from one call to the next.
    """
    moment = league.now
    if before is not None:
        if _Trailing not in moment.followers:
            moment.followers[_Trailing] = _Trailing(moment)
        moment = moment.followers[_Trailing].move_to(league.history, before)
    ranking = _kept(league, moment, method)
    ranking.catch_up()
    return ranking


def leaders(league: League, method: str, count: int) -> Ranking:
    """The top of a ranking, by the cheaper way for a caller that asks again as games arrive.

    Raises as `rank` does.
    """
    if method in SEQUENTIAL:
        kept = _kept(league, league.now, method)
        seats = int(league.history.first_seats(len(league.history)))
        new_seats, kept.seats_when_asked = abs(seats - kept.seats_when_asked), seats
        if len(league.ledger.teams) > LARGE_TEAMS + _TEAMS_A_MOVE * new_seats:
            return live_ranking(league, method).part(slice(count))
    return unsorted(league, method).sorted(count)


def _kept(league: League, moment: Moment, method: str) -> "LiveRanking":
    if (key := (LiveRanking, method)) not in moment.followers:
        moment.followers[key] = LiveRanking(league, moment, method)
    return moment.followers[key]  # type: ignore[no-any-return]


class _Trailing:
    """An earlier moment, which corrections rewind instead of discarding."""

    def __init__(self, now: Moment) -> None:
        self._moment = Moment(now.history.until(0), now.settings)

    def rewind(self, history: History, place: int) -> None:
        if place < len(self._moment.history):
            self._moment.rewind(place)
            self._moment.history = history.until(place)

    def move_to(self, history: History, time: int) -> Moment:
        self.rewind(history, place := history.place_at(time))
        self._moment.history = history.until(place)
        return self._moment


class LiveRanking:
    """It answers as a whole Ranking does, but works out only the entries that are asked for."""

    def __init__(self, league: League, moment: Moment, method: str) -> None:
        self.method = method
        self.seats_when_asked = 0
        """The sum of all teams' games at the last call of `leaders`."""
        self._league, self._moment = league, moment
        self._keys = Growing(SORT_KEY, np.array((_NO_GAME, 0, 0), SORT_KEY))
        """By team: its section, its rating and its number, as they stand in the order."""
        self._order = Order()
        self._place = 0
        self._doubted: list[Any] | None = None
        """The teams whose keys may have changed. None stands for all."""
        self._players = 0
        """How many teams have a game, hidden ones too."""
        self._cutoffs = Cutoffs(0, 0)
        self._hidden: Bools = league.hidden

    def __len__(self) -> int:
        return len(self._order)

    def part(self, places: slice | Ints) -> Ranking:
        league, history, teams = self._league, self._moment.history, self._order[places]
        method, keys = self._moment.method(self.method), self._keys.items[teams]
        rating, *others = method.figures(history, teams).T
        records = self._moment.teams[teams]
        columns = columns_of(rating, records, self._cutoffs.statuses(records))
        columns |= dict(zip(method.columns, others, strict=True))
        keys["text"] = _FIRST
        ranks = (self._places(keys) + 1) * (keys["major"] == _RANKED_SECTION)
        table = teams.astype(np.int64), ranks, columns, history.teams, league.roster
        return Ranking(league.id, self.method, league.version, *table, total=len(self))

    def places_of(self, teams: Ints) -> Ints:
        keys = self._keys.items[teams]
        return np.where(keys["major"] >= 0, self._places(keys), UNLISTED)

    def between(self, low: float, high: float, offset: int, limit: int) -> tuple[int, Ints]:
        first, last = descending(np.array([high, low])).tolist()
        sections = _RANKED_SECTION, _UNRANKED_SECTION
        bounds = [(section, minor, _FIRST) for section in sections for minor in (first, last + 1)]
        count, parts = 0, []
        for start, stop in self._places(np.array(bounds, SORT_KEY)).reshape(-1, 2).tolist():
            wanted = range(start, stop)[max(offset - count, 0) : max(offset + limit - count, 0)]
            parts.append(np.arange(wanted.start, wanted.stop))
            count += max(stop - start, 0)
        return count, np.concatenate(parts)

    def rewind(self, history: History, place: int) -> None:
        """Call this before the plays from `place` on are changed."""
        if place < self._place:
            self._doubt_plays(history, place, self._place)
            self._place = place

    def catch_up(self) -> None:
        history, hidden = self._moment.history, self._league.hidden
        # Otherwise the first late result would count every game again, while requests wait.
        self._moment.records.catch_up(history, remember=True)
        self._keys.resize(len(history.teams))
        self._doubt_plays(history, self._place, len(history))
        self._place = len(history)
        if hidden is not self._hidden and self._doubted is not None:
            self._doubted.append(np.setxor1d(np.flatnonzero(hidden), np.flatnonzero(self._hidden)))
        self._hidden = hidden

        teams = self._doubted_teams()
        had_played = self._keys.items["major"][teams] != _NO_GAME
        self._players += np.count_nonzero(self._moment.teams["games"][teams]) - had_played.sum()
        seats = int(history.first_seats(len(history)))
        old, self._cutoffs = self._cutoffs, Cutoffs.of(self._moment, seats, self._players)
        if old.least_games != self._cutoffs.least_games:
            self._doubted = None
        elif old.active_from != self._cutoffs.active_from and self._doubted is not None:
            passed = slice(*sorted((old.active_from, self._cutoffs.active_from)))
            self._doubted.append(history.lineups(passed).teams)
        if old != self._cutoffs:
            teams = self._doubted_teams()
        if len(teams):
            self._move(teams)
        self._doubted = []

    def _doubt_plays(self, history: History, start: int, stop: int) -> None:
        if len(history.seasons) and history.seasons["place"][-1] >= start:
            self._doubted = None  # A season's start moves the ratings of those who are not playing.
        elif self._doubted is not None and start < stop:
            self._doubted.append(history.lineups(slice(start, stop)).teams.copy())

    def _doubted_teams(self) -> Numbers:
        if self._doubted is None:
            return np.arange(len(self._keys.items), dtype=np.int32)
        return np.unique(np.concatenate([np.empty(0, np.int32), *self._doubted])).astype(np.int32)

    def _move(self, teams: Numbers) -> None:
        """Give these teams their present keys, and their places by those."""
        history, records = self._moment.history, self._moment.teams[teams]
        ratings = self._moment.method(self.method).figures(history, teams)[:, 0]
        old, new = self._keys.items[teams], np.empty(len(teams), SORT_KEY)
        is_ranked = self._cutoffs.statuses(records) == RANKED
        new["major"] = np.where(is_ranked, _RANKED_SECTION, _UNRANKED_SECTION)
        new["minor"], new["text"] = descending(np.nan_to_num(ratings)), teams
        new["major"][self._league.is_hidden(teams)] = _HIDDEN
        new["major"][records["games"] == 0] = _NO_GAME
        moved = (old["major"] != new["major"]) | (old["minor"] != new["minor"])
        self._order.remove(np.sort(self._places(old[moved & (old["major"] >= 0)])))
        coming = history.teams.sort(new[moved & (new["major"] >= 0)], shorter_first=False)
        self._order.insert(self._places(coming), coming["text"].astype(np.int32))
        self._keys.items[teams] = new

    def _places(self, keys: Rows) -> Ints:
        """For each key, how many listed teams come before it."""
        order, ids = self._order, self._moment.history.teams.packed
        return _places(order.blocks, order.starts, self._keys.items, keys, ids)


@inlined
def _precedes(held: Any, key: Any, ids: Packed) -> bool:
    if (held.major, held.minor) != (key.major, key.minor):
        return (held.major, held.minor) < (key.major, key.minor)
    return bool(key.text != _FIRST and text_precedes(ids, held.text, key.text, False))


@inlined
def _count_before(teams: Numbers, held: Rows, key: Any, ids: Packed) -> int:
    start, end = 0, len(teams)
    while start < end:
        middle = (start + end) // 2
        if _precedes(held[teams[middle]], key, ids):
            start = middle + 1
        else:
            end = middle
    return start


@kernel
def _places(blocks: Numbers, starts: Ints, held: Rows, keys: Rows, ids: Packed) -> Ints:
    places = np.empty(len(keys), np.int64)
    for i in range(len(keys)):
        block = _count_before(blocks[1:, 0], held, keys[i], ids)
        teams = blocks[block, : starts[block + 1] - starts[block]]
        places[i] = starts[block] + _count_before(teams, held, keys[i], ids)
    return places
