"""Keeps the rated games in the order of play: by time, then sequence, then id."""

from typing import Any, NamedTuple

import numpy as np

from rankwire.columns.arrays import (
    Ints,
    Numbers,
    Rows,
    copy_rows,
    inlined,
    join_rows,
    kernel,
    with_room,
)
from rankwire.columns.blocks import in_blocks
from rankwire.columns.names import ABSENT
from rankwire.columns.narrow_rows import load
from rankwire.columns.texts import SORT_KEY, Packed, Texts, text_precedes
from rankwire.league.contests import NO_CONTESTS, Contests, ContestTable
from rankwire.league.fields import NO_SEASON
from rankwire.league.games import DistinctGames
from rankwire.league.history import NO_SEASONS, SEASON
from rankwire.league.ledger import Books, Ledger, Moves
from rankwire.league.plays import (
    PLAY,
    PlayRules,
    contests_of,
    fill,
    is_rated,
    rated_plays,
    scratch_for,
)


class Plan(NamedTuple):
    """How to bring the order up to date."""

    first: int
    """The first place that changes."""
    keys: Rows
    """The SORT_KEYs of the games to insert, in order."""
    moved: Numbers


class OrderOfPlay:
    def __init__(self) -> None:
        self.seasons = NO_SEASONS
        self._plays = np.empty(0, PLAY)
        self._count = 0
        self._contests = ContestTable()

    @property
    def plays(self) -> Rows:
        return self._plays[: self._count]

    @property
    def contests(self) -> Contests:
        """As in History."""
        return self._contests.contests

    def plan(self, ledger: Ledger, moves: Moves, rules: PlayRules) -> Plan:
        """Work out where the moved games go. It changes nothing, so folds can first be rewound."""
        ids, seen = ledger.ids.texts, scratch_for(ledger.contests, rules)
        keys = ids.sort(_keys(ledger.books, moves.games, rules, seen), shorter_first=True)
        return Plan(_first_change(self.plays, keys, moves.vacated, ids.packed), keys, moves.games)

    def carry_out(self, plan: Plan, ledger: Ledger, rules: PlayRules) -> None:
        self._plays = with_room(self._plays, self._count, self._count + len(plan.keys))
        ids = ledger.ids.texts.packed
        self._count = _splice(self._plays, self._count, plan, ledger.books, rules, ids)
        if ledger.contests.size or self.contests.size:
            self._follow_contests(plan.first, ledger.rows["contest"], ledger.contests, rules)
        self._follow_seasons(plan.first)

    def start_with(self, games: DistinctGames, rules: PlayRules) -> int:
        """Take a league's first games, without its ledger. Return how many of them are valid."""
        self._plays = np.empty(games.rows, PLAY)

        def write(block: slice) -> tuple[int, int, Rows, Contests]:
            """Write a block's plays from its own place on, with its games numbered from there."""
            valid, room = games.block(block), self._plays[block]
            valid.rows["game"] = np.arange(block.start, block.start + len(valid))
            seen = scratch_for(valid.contests, rules)
            plays = room[: rated_plays(valid.rows, valid.contests, rules, seen, room)]
            contests = NO_CONTESTS
            if games.has_contests:
                numbers = valid.rows["contest"][plays["game"] - block.start]
                contests = contests_of(plays, numbers, valid.contests, rules)
            return block.start, len(valid), plays, contests

        count = 0
        for start, valid, plays, contests in in_blocks(games.rows, write):
            if count < start:  # Some earlier rows were not valid.
                plays["game"] -= start - count
            if self._count < start:  # Some were not rated.
                self._plays[self._count : self._count + len(plays)] = copy_rows(plays)
            self._contests.append(contests)
            count, self._count = count + valid, self._count + len(plays)
        self._follow_seasons(0)
        return count

    def places_of(self, keys: Rows, ids: Texts) -> Ints:
        """The place of each game with these SORT_KEYs, or -1 for one that is not rated."""
        return _places_of(self.plays, keys, ids.packed)

    def _follow_contests(
        self, first: int, numbers: Numbers, contests: Contests, rules: PlayRules
    ) -> None:
        if not self.contests.size:
            if not (self.plays["home"][first:] == ABSENT).any():
                return
            first = 0
        self._contests.truncate(first)
        plays = self.plays[first:]
        self._contests.append(contests_of(plays, numbers[plays["game"]], contests, rules))

    def _follow_seasons(self, first: int) -> None:
        if len(self.seasons) and self.seasons["place"][-1] >= first:
            self.seasons = self.seasons[: np.searchsorted(self.seasons["place"], first)]
        running = int(self.seasons["season"][-1]) if len(self.seasons) else NO_SEASON
        if len(new := _new_seasons(self.plays, first, running)):
            self.seasons = join_rows([self.seasons, new])


@inlined
def _precedes(play: Any, key: Any, ids: Packed) -> bool:
    if (play.played_at, play.sequence) != (key.major, key.minor):
        return (play.played_at, play.sequence) < (key.major, key.minor)
    return text_precedes(ids, play.game, key.text, True)


@inlined
def _place(plays: Rows, end: int, key: Any, ids: Packed) -> int:
    """How many of the first `end` plays come before `key`."""
    start = 0
    while start < end:
        middle = (start + end) // 2
        if _precedes(plays[middle], key, ids):
            start = middle + 1
        else:
            end = middle
    return start


@kernel
def _keys(books: Books, games: Numbers, rules: PlayRules, seen: Numbers) -> Rows:
    keys, count, row = np.empty(len(games), SORT_KEY), 0, books.row[0]
    for game in games:
        load(books.kept, game, books.words)
        if is_rated(row, books.contests, rules, seen):
            key = keys[count]
            key.major, key.minor, key.text = row.played_at, row.sequence, game
            count += 1
    return keys[:count]


@kernel
def _first_change(plays: Rows, keys: Rows, vacated: Rows, ids: Packed) -> int:
    first = _place(plays, len(plays), keys[0], ids) if len(keys) else len(plays)
    for i in range(len(vacated)):
        if first > 0 and not _precedes(plays[first - 1], vacated[i], ids):
            first = _place(plays, first, vacated[i], ids)
    return first


@kernel
def _splice(
    plays: Rows, count: int, plan: Plan, books: Books, rules: PlayRules, ids: Packed
) -> int:
    """From the plan's first place on, drop the moved games and merge in its keys. Count all."""
    kept = plan.first
    for i in range(plan.first, count):
        if not books.moved[plays[i].game]:
            if kept != i:
                plays[kept] = plays[i]
            kept += 1
    for game in plan.moved:
        books.moved[game] = False
    count = kept + len(plan.keys)
    for i in range(len(plan.keys) - 1, -1, -1):  # From the end, so that nothing is overwritten.
        while kept > plan.first and not _precedes(plays[kept - 1], plan.keys[i], ids):
            plays[kept + i] = plays[kept - 1]
            kept -= 1
        load(books.kept, plan.keys[i].text, books.words)
        fill(plays[kept + i], books.row[0], rules)
    return count


@kernel
def _places_of(plays: Rows, keys: Rows, ids: Packed) -> Ints:
    places = np.empty(len(keys), np.int64)
    for i in range(len(keys)):
        place = _place(plays, len(plays), keys[i], ids)
        places[i] = place if place < len(plays) and plays[place].game == keys[i].text else -1
    return places


@kernel
def _new_seasons(plays: Rows, first: int, running: int) -> Rows:
    """The season rule: one ends at the first play with a higher season than any before it."""
    seasons, count = np.empty(len(plays) - first, SEASON), 0
    for place in range(first, len(plays)):
        if plays[place].season > running:
            running = plays[place].season
            seasons[count].place, seasons[count].season = place, running
            count += 1
    return seasons[:count].copy()
