"""Game events as columns, whatever they came from, and the rules that make one valid."""

from dataclasses import dataclass, field, replace
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from rankwire.events import Directive, Result, Stamp, Status, team_id
from rankwire.limits import MAX_FUTURE_HOURS, MAX_NAME_BYTES, MAX_SCORE
from rankwire.ratings.arrays import Bytes, Ints, Rows, inlined, kernel
from rankwire.ratings.names import ABSENT
from rankwire.ratings.texts import SORT_KEY, Texts, same_text
from rankwire.times import EARLIEST, HOUR, LATEST, NO_TIME

STATUSES: tuple[Status, ...] = get_args(Status)
SCHEDULED, IN_PROGRESS, FINAL, FORFEIT, VOID = range(5)
"""A `status` from FINAL up is settled."""
RESULTS: tuple[Result | None, ...] = (None, *get_args(Result))
NO_RESULT, HOME_WIN, AWAY_WIN, DRAW = range(4)
NO_SEASON = -(2**31)

# Stored as it stands: a change here is a new format version.
GAME = np.dtype(
    [
        ("played_at", "<i8"),
        ("sequence", "<i8"),
        ("revision", "<i8"),
        ("appended", "<i8"),  # With `position`, the Stamp.
        ("position", "<i8"),
        ("home_score", "<f8"),  # NaN if absent.
        ("away_score", "<f8"),
        ("game", "<i4"),
        ("home", "<i4"),
        ("away", "<i4"),
        ("season", "<i4"),
        ("stage", "<i4"),
        ("status", "u1"),
        ("result", "u1"),
        ("neutral", "?"),
        ("moved", "?"),  # The ledger's own: its place in the order of play is out of date.
    ]
)

_BLANK = np.zeros(1, GAME)
_BLANK[["played_at", "season", "status"]] = (NO_TIME, NO_SEASON, FINAL)
_BLANK[["home_score", "away_score", "stage"]] = (np.nan, np.nan, ABSENT)
NO_TEXTS = Texts(np.empty(0, np.uint8), np.zeros(1, np.int64))

_REASONS = (
    "",
    f"game_id must be 1 to {MAX_NAME_BYTES} bytes long",
    "played_at is missing",
    "played_at is not RFC 3339 or a date, such as 2024-09-05T20:20:00Z or 2024-09-05",
    "home is missing or empty",
    "away is missing or empty",
    f"home, away and stage must be at most {MAX_NAME_BYTES} bytes long",
    "home and away are the same team",
    f"home_score must be a number from 0 to {MAX_SCORE:,}",
    f"away_score must be a number from 0 to {MAX_SCORE:,}",
    "a final game needs home_score and away_score, or a result and neither score",
    f"a final game is dated over {MAX_FUTURE_HOURS} hours in the future; check played_at",
)


@dataclass(frozen=True, slots=True)
class Games:
    """GAME rows, with the strings that their `game`, `home`, `away` and `stage` point to."""

    rows: Rows = field(default_factory=lambda: np.empty(0, GAME))
    ids: Texts = NO_TEXTS
    teams: Texts = NO_TEXTS
    stages: Texts = NO_TEXTS

    @classmethod
    def of(cls, ids: Texts, teams: Texts, stages: Texts = NO_TEXTS, **columns: ArrayLike) -> Self:
        """Build one row for each id from GAME's columns. Call `checked` before rating them.

        `home` and `away` index `teams`, which may repeat a team. `stage` indexes `stages`.
        """
        rows = np.repeat(_BLANK, len(ids))
        rows["game"] = rows["position"] = np.arange(len(ids))
        for name, column in columns.items():
            rows[name] = column
        if _needs_tidying(teams.data):
            teams = Texts.of(list(map(team_id, teams.tolist())))
        return cls(rows, ids, teams, stages)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, indices: Ints) -> Self:
        return replace(self, rows=self.rows.take(indices))

    def in_order_of_play(self, indices: Ints) -> Ints:
        """The game numbers of these rows, earliest first."""
        keys = np.empty(len(indices), SORT_KEY)
        for key, column in (("major", "played_at"), ("minor", "sequence"), ("text", "game")):
            keys[key] = self.rows[column][indices]
        return self.ids.sort(keys, shorter_first=True)["text"]

    def checked(self, now: int | Ints) -> tuple[Self, dict[int, str]]:
        """Return the valid games, and by row why each other is not. `now` is when each was sent."""
        horizons = np.full(len(self), MAX_FUTURE_HOURS * HOUR) + now
        faults = _faults(
            self.rows, horizons, self.ids.starts, self.teams.data, self.teams.starts,
            self.stages.starts,
        )  # fmt: skip
        reasons = {row: _REASONS[faults[row]] for row in np.flatnonzero(faults).tolist()}
        return (self.take(np.flatnonzero(faults == 0)) if reasons else self), reasons


@dataclass(frozen=True, slots=True)
class Batch:
    """Valid events of one league. Their stamps, not their order here, say which is later."""

    games: Games = field(default_factory=Games)
    directives: list[tuple[Stamp, Directive]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.games) + len(self.directives)

    def stamps(self) -> Ints:
        """A row of `appended` and `position` for each game, then for each directive."""
        stamps, games = np.empty((len(self), 2), np.int64), len(self.games)
        stamps[:games, 0] = self.games.rows["appended"]
        stamps[:games, 1] = self.games.rows["position"]
        if self.directives:
            stamps[games:] = [stamp for stamp, _ in self.directives]
        return stamps


@kernel
def _needs_tidying(data: Bytes) -> bool:
    """Whether any string may change under trimming or NFC. Plain ASCII seldom can."""
    found = len(data) > 0 and (data[0] >= 128 or 0 < data[0] <= 32)
    for i in range(1, len(data)):
        before, byte = data[i - 1], data[i]
        at_edge = ((before == 0) | (byte == 0)) & (before != byte)
        found |= (byte >= 128) | (at_edge & ((before | byte) <= 32))
    return bool(found)


@inlined
def _size(starts: Ints, index: int) -> int:
    return 0 if index == ABSENT else starts[index + 1] - starts[index] - 1


@inlined
def _fault(game: Any, horizon: int, ids: Ints, names: Bytes, teams: Ints, stages: Ints) -> int:
    """Return the index in _REASONS of the first rule that the game breaks."""
    home, away = _size(teams, game.home), _size(teams, game.away)
    void = game.status == VOID
    if not 0 < _size(ids, game.game) <= MAX_NAME_BYTES:
        return 1
    if game.played_at == NO_TIME:
        if not void:
            return 2
    elif not EARLIEST <= game.played_at <= LATEST:
        return 3
    if max(home, away, _size(stages, game.stage)) > MAX_NAME_BYTES:
        return 6
    if game.home_score < 0 or game.home_score > MAX_SCORE:
        return 8
    if game.away_score < 0 or game.away_score > MAX_SCORE:
        return 9
    if void:
        return 0
    if home == 0 or away == 0:
        return 4 if home == 0 else 5
    if (
        same_text(names, teams[game.home], names, teams[game.away], min(home, away))
        and home == away
    ):
        return 7
    if game.status == FINAL:
        scores = int(not np.isnan(game.home_score)) + int(not np.isnan(game.away_score))
        if scores == 1 or (scores == 0 and game.result == NO_RESULT):
            return 10
        if game.played_at > horizon:
            return 11
    return 0


@kernel
def _faults(
    rows: Rows, horizons: Ints, ids: Ints, names: Bytes, teams: Ints, stages: Ints
) -> Bytes:
    faults = np.empty(len(rows), np.uint8)
    for i in range(len(rows)):
        faults[i] = _fault(rows[i], horizons[i], ids, names, teams, stages)
    return faults
