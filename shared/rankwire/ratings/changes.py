"""Which teams' sequential ratings have changed since they were last announced."""

from typing import NamedTuple

import numpy as np

from rankwire.columns.arrays import Bools, Floats, Growing, Numbers, Rows, kernel
from rankwire.columns.texts import Texts
from rankwire.league.contests import Contests
from rankwire.league.history import History, seats_before, team_in
from rankwire.methods.protocols import Sequential


class Changes(NamedTuple):
    teams: Texts
    figures: dict[str, Floats]
    """By method, a row for each team as `Sequential.figures` gives it. NaN takes the team off."""


class Announcer:
    """Only teams that have a seat among the changed plays are looked at, where that is enough."""

    def __init__(self) -> None:
        self.count = 0
        """How many teams have a rating, as last announced."""
        self._place = 0
        self._everyone = False
        self._is_touched, self._touched = Growing(np.bool_, False), Growing(np.int32)
        self._touched_count = 0
        self._announced: dict[str, Growing] = {}
        self._gone: list[str] = []
        """The teams that had a rating when the league was deleted."""

    def rewind(self, history: History, place: int) -> None:
        """Call this before the plays from `place` on are changed."""
        if place < self._place:
            self._touch(history, place, self._place)
            self._place = place

    def doubt_everyone(self) -> None:
        self._everyone = True

    def after_delete(self, teams: Texts) -> "Announcer":
        """The announcer for what is left of the league, in which teams are numbered anew."""
        successor = Announcer()
        successor._gone = self._gone
        for announced in list(self._announced.values())[:1]:
            rated = np.flatnonzero(~np.isnan(announced.items["figures"][:, 0]))
            successor._gone += teams.take(rated).tolist()
        return successor

    def changes(self, history: History, methods: list[Sequential], hidden: Bools) -> Changes:
        """`hidden` is by team number, and may stop short."""
        self._touch(history, self._place, len(history))
        teams = self._touched.items[: self._touched_count]
        self._is_touched.items[teams] = False
        names = [method.name for method in methods]
        if self._everyone or names != list(self._announced):
            teams = np.arange(len(history.teams), dtype=np.int32)
            self._announced = {
                m.name: self._announced.get(m.name) or _nothing_of(m) for m in methods
            }
        self._place, self._touched_count, self._everyone = len(history), 0, False

        changed, figures = np.zeros(len(teams), np.bool_), {}
        for method in methods:
            figures[method.name] = now = method.figures(history, teams)
            announced = self._announced[method.name].resize(len(history.teams))["figures"]
            gained = _compare(teams, now, hidden, announced, changed)
            self.count += gained if method is methods[0] else 0
        places = changed.nonzero()[0]
        found = Changes(
            history.teams.take(teams[places]), {n: f[places] for n, f in figures.items()}
        )
        return self._with_gone(found) if self._gone else found

    def _touch(self, history: History, start: int, stop: int) -> None:
        is_touched, touched = (
            each.resize(len(history.teams)) for each in (self._is_touched, self._touched)
        )
        if len(history.seasons) and history.seasons["place"][-1] >= start:
            self._everyone = (
                True  # A season's start moves the ratings of teams that are not playing.
            )
        self._touched_count = _touch(
            history.plays[:stop], history.contests, start, is_touched, touched, self._touched_count
        )

    def _with_gone(self, found: Changes) -> Changes:
        present = found.teams.tolist()
        gone, self._gone = sorted(set(self._gone).difference(present)), []
        padding = (0, len(gone)), (0, 0)
        figures = {n: np.pad(f, padding, constant_values=np.nan) for n, f in found.figures.items()}
        return Changes(Texts.of(present + gone), figures)


def _nothing_of(method: Sequential) -> Growing:
    kind = np.dtype([("figures", "f8", (len(method.update_fields),))])
    return Growing(kind, np.array((np.nan,), kind))


@kernel
def _touch(
    plays: Rows, contests: Contests, start: int, is_touched: Bools, touched: Numbers, count: int
) -> int:
    for seat in range(seats_before(contests, start), seats_before(contests, len(plays))):
        team = team_in(plays, contests, seat)
        if not is_touched[team]:
            is_touched[team], touched[count] = True, team
            count += 1
    return count


@kernel
def _compare(teams: Numbers, now: Floats, hidden: Bools, announced: Floats, changed: Bools) -> int:
    """Mark the teams whose figures are new, and note those. Return how many more have a rating."""
    gained = 0
    for i, team in enumerate(teams):
        gained -= not np.isnan(announced[team, 0])
        for column in range(now.shape[1]):
            if team < len(hidden) and hidden[team]:
                now[i, column] = np.nan
            new, old = now[i, column], announced[team, column]
            changed[i] |= new != old and not (np.isnan(new) and np.isnan(old))
            announced[team, column] = new
        gained += not np.isnan(announced[team, 0])
    return gained
