"""Game events as columns, whatever they came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from rankwire.columns.arrays import Bytes, Ints, Numbers, Rows, as_words, join_rows, kernel
from rankwire.columns.names import ABSENT, Names
from rankwire.columns.texts import NO_TEXTS, SORT_KEY, Texts
from rankwire.columns.times import HOUR
from rankwire.ids import team_id
from rankwire.league import checks
from rankwire.league.contests import NO_CONTESTS, Contests
from rankwire.league.events import Directive, Stamp
from rankwire.league.fields import BLANK, FIELDS, GAME, Kind
from rankwire.limits import MAX_FUTURE_HOURS

_LATIN = 0xCB
"""No character whose UTF-8 starts with at most this byte is a combining mark or changes in NFC."""
_SYMBOLS = 0xC2
"""The first byte of the only two such characters, beyond ASCII, that are white space."""


@dataclass(frozen=True, slots=True)
class Games:
    """GAME rows, with the strings and the contests that their numbers point to."""

    rows: Rows = field(default_factory=lambda: np.empty(0, GAME))
    ids: Texts = NO_TEXTS
    teams: Texts = NO_TEXTS
    stages: Texts = NO_TEXTS
    contests: Contests = NO_CONTESTS

    @classmethod
    def of(
        cls,
        ids: Texts,
        teams: Texts,
        stages: Texts = NO_TEXTS,
        contests: Contests = NO_CONTESTS,
        **columns: ArrayLike,
    ) -> Self:
        """Build one row for each id from GAME's columns. Call `checked` before rating them.

        `home`, `away` and the contests' seats index `teams`, which may repeat a team.
        """
        return cls(cls.rows_of(len(ids), columns), ids, tidy_ids(teams), stages, contests)

    @staticmethod
    def rows_of(count: int, columns: Mapping[str, ArrayLike]) -> Rows:
        """GAME rows with these columns. `game` and `position` count up, unless they are given."""
        rows = np.repeat(BLANK, count)
        rows["game"] = rows["position"] = np.arange(count)
        for name, column in columns.items():
            rows[name] = column
        return rows

    @classmethod
    def joined(cls, parts: Sequence["Games"]) -> Self:
        """The games of each part in turn."""
        rows, start = join_rows([part.rows for part in parts]), 0
        passed = dict.fromkeys(("ids", "teams", "stages", "contests"), 0)
        contests = []
        for part in parts:
            for each in (each for each in FIELDS if each.kind in (Kind.TEXT, Kind.SIDES)):
                column = rows[each.column][start : start + len(part)]
                column += (column != ABSENT) * np.int32(passed[each.texts or "contests"])
            contests.append(part.contests._replace(teams=part.contests.teams + passed["teams"]))
            start += len(part)
            for name in passed:
                passed[name] += (
                    part.contests.size if name == "contests" else len(getattr(part, name))
                )
        ids, teams, stages = (
            Texts.joined([getattr(part, name) for part in parts]) for name in list(passed)[:3]
        )
        return cls(rows, ids, teams, stages, Contests.joined(contests))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, indices: Ints) -> Self:
        return type(self)(self.rows.take(indices), self.ids, self.teams, self.stages, self.contests)

    def own_contests(self) -> tuple[Numbers, Contests]:
        """Return only these games' contests, and by row each game's number among them."""
        numbers = self.rows["contest"]
        present = numbers != ABSENT
        renumbered = np.where(present, present.cumsum(dtype=np.int32) - 1, ABSENT)
        return renumbered, self.contests.take(numbers[present])

    def checked(self, now: int | Ints) -> tuple[Self, dict[int, str]]:
        """Return the games in the form in which they are kept, and by row why any is not valid.

        `now` is when each was sent. It changes these games' rows, so use only those returned.
        """
        horizons = np.atleast_1d(now) + MAX_FUTURE_HOURS * HOUR
        strings = checks.Strings(self.ids.packed, self.teams.packed, self.stages.packed)
        numbers = as_words(self.rows).view(np.float64)
        faults = checks.row_faults(self.rows, numbers, horizons, strings)
        games, repeated = self, None
        if self.contests.size:
            games = replace(self, contests=self.contests.copy())
            repeated = checks.arrange_contests(
                self.rows, self.contests, games.contests, strings.teams, faults
            )
        reasons = {}
        for row in faults.nonzero()[0].tolist():
            reasons[row] = checks.REASONS[faults[row]]
            if repeated is not None and repeated[row] != ABSENT:
                reasons[row] += f': "{self.teams[repeated[row]]}"'
        return games, reasons


class DistinctGames(NamedTuple):
    """Games that are known to have different ids, and whose order of play is known.

    Giving each an id and looking it up would take longer than all the rest of rating them.
    """

    rows: int
    teams: Texts
    """Each only once, as are the stages."""
    stages: Texts
    has_contests: bool
    block: Callable[[slice], Games]
    """The valid games among some of the rows, in the order of play. Their ids mean nothing.

    Any thread may call it.
    """
    whole: Callable[[], Games]
    """All the valid games, with their ids, in the order of play."""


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


def order_keys(games: Numbers | Ints, times: Ints, sequences: Ints) -> Rows:
    """SORT_KEY rows that, with the games' ids, give the order of play."""
    keys = np.empty(len(games), SORT_KEY)
    keys["major"], keys["minor"], keys["text"] = times, sequences, games
    return keys


def tidy_ids(teams: Texts) -> Texts:
    """The teams' ids in the form in which they are compared."""
    if not _needs_tidying(teams.data[teams.starts[0] : teams.starts[-1]]):
        return teams
    distinct = Names(len(teams))
    numbers = distinct.add(teams)
    given = distinct.texts.tolist()
    tidy = list(map(team_id, given))
    return teams if tidy == given else Texts.of(tidy).take(numbers)


@kernel
def _needs_tidying(data: Bytes) -> bool:
    """Whether any string may change under trimming or NFC. Most Latin text cannot."""
    found = len(data) > 0 and (data[0] > _LATIN or data[0] == _SYMBOLS or 0 < data[0] <= 32)
    for i in range(1, len(data)):
        before, byte = data[i - 1], data[i]
        at_edge = ((before == 0) | (byte == 0)) & (before != byte)
        found |= (byte > _LATIN) | (byte == _SYMBOLS) | (at_edge & ((before | byte) <= 32))
    return bool(found)
