"""The winning revision of each game."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rankwire.columns.arrays import (
    Bools,
    Bytes,
    Ints,
    Numbers,
    Rows,
    Words,
    as_words,
    copy_rows,
    inlined,
    join_rows,
    kernel,
    with_room,
)
from rankwire.columns.names import ABSENT, Names
from rankwire.columns.narrow_rows import Kept, NarrowRows, load, store
from rankwire.columns.texts import SORT_KEY
from rankwire.league.contests import Contests, ContestTable, same_contest, seats_in
from rankwire.league.fields import BLANK, CONTENT_BITS, FINAL, GAME, REFOLDING_BITS
from rankwire.league.games import Games, order_keys
from rankwire.limits import MAX_GAMES, MAX_TEAMS

OUTCOMES = ("applied", "corrected", "repeat", "stale", "rejected")
APPLIED, CORRECTED, REPEAT, STALE, REJECTED = range(5)
_SLACK = 1024
"""This many runners-up, or seats of replaced contests, are not worth clearing out."""


@dataclass(frozen=True, slots=True)
class Moves:
    """How the final games have changed since the order of play was last brought up to date."""

    games: Numbers
    """Those to place, or to take out. The ledger has marked each as `moved`."""
    vacated: Rows
    """SORT_KEYs of the places that they had."""


class Books(NamedTuple):
    """A ledger as compiled code takes it."""

    kept: Kept
    contests: Contests
    moved: Bools
    """By game, whether its place in the order of play is out of date."""
    row: Rows
    """One GAME row to load a game into."""
    words: Words
    """The same row's memory."""


class Ledger:
    """Merging is commutative and idempotent: any order of the same events gives the same rows."""

    def __init__(self) -> None:
        self.teams = Names(MAX_TEAMS)
        self.stages = Names(MAX_GAMES)
        self._ids = Names(MAX_GAMES)
        self._rows = NarrowRows(BLANK)
        self._contests = ContestTable()
        self._unused_seats = 0
        self._moved = np.empty(0, np.bool_)
        self._moves: list[Moves] = []
        self._row = copy_rows(BLANK)
        self._words = as_words(self._row)[0]
        # Events that lost to an earlier one. A delete that was forwarded, and so comes late, can
        # fall between the two, and then the runner-up is the game.
        self._runners_up: list[Rows] = []
        self._runners_up_room = _SLACK
        self._postponed: tuple[int, Callable[[], Games]] | None = None

    def __len__(self) -> int:
        return self._postponed[0] if self._postponed else len(self._rows)

    @property
    def ids(self) -> Names:
        self._catch_up()
        return self._ids

    @property
    def rows(self) -> NarrowRows:
        """GAME rows by game number. The next merge may change them."""
        self._catch_up()
        return self._rows

    @property
    def contests(self) -> Contests:
        self._catch_up()
        return self._contests.contests

    @property
    def books(self) -> Books:
        return Books(self.rows.kept, self.contests, self._moved, self._row, self._words)

    def games(self, which: Any = slice(None)) -> Games:
        """A copy of some games, by default all, with the ledger's strings."""
        return self.as_games(self.rows[which])

    def as_games(self, rows: Rows) -> Games:
        """Give rows that are in this ledger's numbering their strings and contests."""
        return Games(rows, self.ids.texts, self.teams.texts, self.stages.texts, self.contests)

    def in_order_of_play(self, games: Ints) -> Ints:
        keys = order_keys(games, self.rows["played_at"][games], self.rows["sequence"][games])
        return self.ids.texts.sort(keys, shorter_first=True)["text"]

    def postpone(self, count: int, games: Callable[[], Games]) -> None:
        """Take a first `count` games, but fetch them only when something needs a row or an id.

        Their ids must all differ. The caller puts them in the order of play by itself.
        """
        self._postponed = count, games

    def runners_up(self) -> Rows:
        """The losing events that a late delete could still bring back."""
        rows = join_rows([BLANK[:0], *self._runners_up])
        winners = self.rows[rows["game"]]
        rows = rows.take(np.flatnonzero(later(rows, winners["appended"], winners["position"])))
        # Of those that would tie on revision and status, only the latest can ever win.
        rivals = np.stack([rows["game"], rows["revision"], rows["status"] >= FINAL])
        order = np.lexsort((rows["position"], rows["appended"], *rivals))
        latest = np.ones(len(rows), np.bool_)
        latest[:-1] = np.diff(rivals[:, order]).any(axis=0)
        self._runners_up = [rows.take(order[latest])]
        return self._runners_up[0]

    def number(self, games: Games) -> Rows:
        """Return the rows in this ledger's numbering. Past a limit, `game` is ABSENT."""
        ids, rows = self.ids, copy_rows(games.rows)
        for side in ("home", "away"):
            numbers = self.teams.add(games.teams, rows[side])
            if len(self.teams) >= MAX_TEAMS:
                rows["game"][(numbers == ABSENT) & (rows[side] != ABSENT)] = ABSENT
            rows[side] = numbers
        if games.contests.size:
            numbers, contests = games.own_contests()
            contests = contests._replace(teams=self.teams.add(games.teams, contests.teams))
            seats = np.flatnonzero(contests.teams == ABSENT)
            lacking = (
                np.searchsorted(contests.first_seats[contests.first_sides], seats, "right") - 1
            )
            rows["game"][np.isin(numbers, lacking)] = ABSENT
            self.adopt(rows, numbers, contests)
        if len(games.stages):
            rows["stage"] = self.stages.add(games.stages, rows["stage"])
        rows["game"] = ids.add(games.ids, rows["game"])
        return rows

    def adopt(self, rows: Rows, numbers: Numbers, contests: Contests) -> None:
        """Keep contests whose teams have this ledger's numbers, and point the rows to them."""
        first = self._contests.append(contests)
        rows["contest"] = np.where(numbers == ABSENT, ABSENT, numbers + first)

    def merge(self, rows: Rows) -> Bytes:
        """Keep each row that beats its game's current one, and return what became of each."""
        count = len(self.rows)
        self._rows.make_room(len(self._ids), rows)
        self._moved = with_room(self._moved, count, len(self._ids))
        merged = _merge(self.books, count, rows, as_words(rows))
        self._rows.count, outcomes, moved, vacated, runners_up, unused_seats = merged
        self._unused_seats += unused_seats
        if len(moved):
            self._moves.append(Moves(moved, vacated))
        if len(runners_up):
            self._runners_up.append(runners_up)
            self._runners_up_room -= len(runners_up)
            if self._runners_up_room < 0:
                self._runners_up_room = _SLACK + len(self.runners_up())
        return outcomes

    def differing(self, rows: Rows, others: Rows) -> Bools:
        """Which rows tell another story than the others. Both are in this ledger's numbering."""
        differs = ((as_words(rows) ^ as_words(others)) & CONTENT_BITS).any(axis=1)
        if self.contests.size:
            differs |= _other_contests(self.contests, rows, others)
        return np.asarray(differs)

    def take_moves(self) -> Moves | None:
        moves, self._moves = self._moves, []
        if len(moves) < 2:
            return moves[0] if moves else None
        games = np.concatenate([move.games for move in moves])
        return Moves(games, join_rows([move.vacated for move in moves]))

    def drop_unused_contests(self) -> None:
        """Free the contests that no row points to, once they are half of all. It renumbers them."""
        if 2 * self._unused_seats <= len(self._contests.contests.teams) + _SLACK:
            return
        contests, self._contests, self._unused_seats = self.contests, ContestTable(), 0
        games = np.flatnonzero(self.rows["contest"] != ABSENT)
        self._contests.append(contests.take(self.rows["contest"][games]))
        if len(games):
            self._rows.rewrite("contest", games, np.arange(len(games)))
        runners_up = self.runners_up()
        self.adopt(runners_up, *replace(Games(runners_up), contests=contests).own_contests())

    def _catch_up(self) -> None:
        if self._postponed:
            (_, games), self._postponed = self._postponed, None
            self.merge(self.number(games()))
            self._moves, self._moved[:] = [], False


def later(rows: Rows | NarrowRows, appended: Any, position: Any) -> Bools:
    """Which rows are stamped after the given stamp, or stamps."""
    tied = rows["appended"] == appended
    return np.asarray(np.where(tied, rows["position"] > position, rows["appended"] > appended))


def revision_to_beat(revision: Any, held_status: Any, new_status: Any) -> Any:
    """The least revision with which a later event beats the one held. Reopening takes one more."""
    return revision + ((held_status >= FINAL) & (new_status < FINAL))


@inlined
def _differ(a: Words, b: Words, bits: Words) -> bool:
    difference = np.uint64(0)
    for i in range(len(bits)):
        difference |= (a[i] ^ b[i]) & bits[i]
    return bool(difference)


@kernel
def _other_contests(contests: Contests, rows: Rows, others: Rows) -> Bools:
    differs = np.empty(len(rows), np.bool_)
    for i in range(len(rows)):
        differs[i] = not same_contest(contests, rows[i].contest, others[i].contest)
    return differs


@kernel
def _merge(
    books: Books, count: int, events: Rows, event_words: Words
) -> tuple[int, Bytes, Numbers, Rows, Rows, int]:
    outcomes = np.empty(len(events), np.uint8)
    moved, n_moved = np.empty(len(events), np.int32), 0
    vacated, n_vacated = np.empty(len(events), SORT_KEY), 0
    runners_up, n_runners_up = np.empty(len(events), GAME), 0
    old, unused_seats = books.row[0], 0
    for i in range(len(events)):
        new, words = events[i], event_words[i]
        if new.game == ABSENT:
            outcomes[i] = REJECTED
            continue
        moves = new.status == FINAL
        if new.game == count:
            count += 1
            outcomes[i], books.moved[new.game] = APPLIED, False
        else:
            load(books.kept, new.game, books.words)
            # Only a resent event can have the stamp of another, and it then counts as the later.
            is_later = (new.appended, new.position) >= (old.appended, old.position)
            claim, held = (new.revision, new.status >= FINAL), (old.revision, old.status >= FINAL)
            wins = is_later if claim == held else claim > held
            refolds = _differ(words, books.words, REFOLDING_BITS)
            refolds |= not same_contest(books.contests, new.contest, old.contest)
            if claim == held and not (refolds or _differ(words, books.words, CONTENT_BITS)):
                outcomes[i] = REPEAT
            elif not wins:
                outcomes[i] = STALE
            else:
                outcomes[i] = CORRECTED if old.status >= FINAL else APPLIED
            loser = old if wins else new
            if loser.contest != ABSENT:
                first_seat, end_seat = seats_in(books.contests, loser.contest)
                unused_seats += end_seat - first_seat
            if wins != is_later:
                runners_up[n_runners_up] = loser
                n_runners_up += 1
            if not wins:
                continue
            moves = refolds and (moves or old.status == FINAL)
            if moves and not books.moved[new.game] and old.status == FINAL:
                key = vacated[n_vacated]
                key.major, key.minor, key.text = old.played_at, old.sequence, old.game
                n_vacated += 1
        store(books.kept, new.game, words)
        if moves and not books.moved[new.game]:
            books.moved[new.game], moved[n_moved] = True, new.game
            n_moved += 1
    kept = vacated[:n_vacated].copy(), runners_up[:n_runners_up].copy()
    return count, outcomes, moved[:n_moved], kept[0], kept[1], unused_seats
