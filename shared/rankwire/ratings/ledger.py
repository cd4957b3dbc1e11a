"""The winning revision of each game."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rankwire.limits import MAX_GAMES, MAX_TEAMS
from rankwire.ratings.arrays import Bools, Bytes, Numbers, Rows, inlined, kernel, with_room
from rankwire.ratings.games import FINAL, GAME, Games
from rankwire.ratings.names import ABSENT, Names
from rankwire.ratings.texts import SORT_KEY

OUTCOMES = ("applied", "corrected", "repeat", "stale", "rejected")
APPLIED, CORRECTED, REPEAT, STALE, REJECTED = range(5)


@dataclass(frozen=True, slots=True)
class Moves:
    """How the final games have changed since the order of play was last brought up to date."""

    games: Numbers
    """Those to place, or to take out, whose rows are marked `moved`."""
    vacated: Rows
    """SORT_KEYs of the places that they had."""


class Ledger:
    """Merging is commutative and idempotent: any order of the same events gives the same rows."""

    def __init__(self) -> None:
        self.ids = Names(MAX_GAMES)
        self.teams = Names(MAX_TEAMS)
        self.stages = Names(MAX_GAMES)
        self._rows = np.empty(0, GAME)
        self._count = 0
        self._moves: list[Moves] = []
        # Events that lost to an earlier one. A delete that was forwarded, and so comes late, can
        # fall between the two, and then the loser is the game.
        self._shadowed: list[Rows] = []
        self._shadowed_room = 1024

    def __len__(self) -> int:
        return self._count

    @property
    def rows(self) -> Rows:
        """GAME rows by game number. The next merge may change them."""
        return self._rows[: self._count]

    @property
    def games(self) -> Games:
        return Games(self.rows, self.ids.texts, self.teams.texts, self.stages.texts)

    def shadowed(self) -> Rows:
        """The losing events that a late delete could still bring back."""
        rows = np.concatenate([self.rows[:0], *self._shadowed])
        winners = self.rows.take(rows["game"])
        rows = rows[later(rows, winners["appended"], winners["position"])]
        rivals = np.stack([rows["game"], rows["revision"], rows["status"] >= FINAL])
        order = np.lexsort((rows["position"], rows["appended"], *rivals))
        latest = np.ones(len(rows), np.bool_)
        latest[:-1] = np.diff(rivals[:, order]).any(axis=0)
        self._shadowed = [rows.take(order[latest])]
        return self._shadowed[0]

    def number(self, games: Games) -> Rows:
        """Return the rows in this ledger's numbering. Past a limit, `game` is ABSENT."""
        rows = games.rows.view(np.uint8).copy().view(GAME)
        for side in ("home", "away"):
            numbers = self.teams.add(games.teams, rows[side])
            rows["game"][(numbers == ABSENT) & (rows[side] != ABSENT)] = ABSENT
            rows[side] = numbers
        if len(games.stages):
            rows["stage"] = self.stages.add(games.stages, rows["stage"])
        rows["game"] = self.ids.add(games.ids, rows["game"])
        return rows

    def merge(self, rows: Rows) -> Bytes:
        """Keep each row that beats its game's current one, and return what became of each."""
        self._rows = with_room(self._rows, self._count, len(self.ids))
        self._count, outcomes, moved, vacated, shadowed = _merge(self._rows, self._count, rows)
        if len(moved):
            self._moves.append(Moves(moved, vacated))
        if len(shadowed):
            self._shadowed.append(shadowed)
            self._shadowed_room -= len(shadowed)
            if self._shadowed_room < 0:
                self._shadowed_room = 1024 + len(self.shadowed())
        return outcomes

    def take_moves(self) -> Moves | None:
        moves, self._moves = self._moves, []
        if len(moves) < 2:
            return moves[0] if moves else None
        return Moves(
            np.concatenate([move.games for move in moves]),
            np.concatenate([move.vacated for move in moves]),
        )


def later(rows: Rows, appended: Any, position: Any) -> Bools:
    """Which rows are stamped after the given stamp, or stamps."""
    tied = rows["appended"] == appended
    return np.asarray(np.where(tied, rows["position"] > position, rows["appended"] > appended))


@inlined
def _same_score(a: float, b: float) -> bool:
    return bool(a == b or (np.isnan(a) and np.isnan(b)))


@inlined
def _same_game(a: Any, b: Any) -> bool:
    return bool(
        (a.played_at, a.sequence, a.home, a.away) == (b.played_at, b.sequence, b.home, b.away)
        and (a.status, a.result, a.neutral) == (b.status, b.result, b.neutral)
        and (a.season, a.stage) == (b.season, b.stage)
        and _same_score(a.home_score, b.home_score)
        and _same_score(a.away_score, b.away_score)
    )


@kernel
def _merge(rows: Rows, count: int, events: Rows) -> tuple[int, Bytes, Numbers, Rows, Rows]:
    outcomes = np.empty(len(events), np.uint8)
    moved, n_moved = np.empty(len(events), np.int32), 0
    vacated, n_vacated = np.empty(len(events), SORT_KEY), 0
    shadowed, n_shadowed = np.empty(len(events), GAME), 0
    for i in range(len(events)):
        new = events[i]
        if new.game == ABSENT:
            outcomes[i] = REJECTED
            continue
        marked, moves = False, new.status == FINAL
        if new.game == count:
            count += 1
            outcomes[i] = APPLIED
        else:
            old = rows[new.game]
            is_later = (new.appended, new.position) >= (old.appended, old.position)
            claim, held = (new.revision, new.status >= FINAL), (old.revision, old.status >= FINAL)
            wins = is_later if claim == held else claim > held
            same = _same_game(new, old)
            if same and claim == held:
                outcomes[i] = REPEAT
            elif not wins:
                outcomes[i] = STALE
            else:
                outcomes[i] = CORRECTED if old.status >= FINAL else APPLIED
            if wins != is_later:
                shadowed[n_shadowed] = old if wins else new
                n_shadowed += 1
            if not wins:
                continue
            marked, moves = old.moved, not same and (moves or old.status == FINAL)
            if moves and not marked and old.status == FINAL:
                key = vacated[n_vacated]
                key.major, key.minor, key.text = old.played_at, old.sequence, old.game
                n_vacated += 1
        rows[new.game] = new
        rows[new.game].moved = marked or moves
        if moves and not marked:
            moved[n_moved] = new.game
            n_moved += 1
    return (
        count, outcomes, moved[:n_moved], vacated[:n_vacated].copy(), shadowed[:n_shadowed].copy()
    )  # fmt: skip
