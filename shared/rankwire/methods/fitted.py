"""What the methods share that solve for a whole window of games at once."""

from abc import abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from rankwire.columns.arrays import Floats, Ints, Numbers, Rows
from rankwire.columns.texts import SORT_KEY
from rankwire.columns.times import DAY
from rankwire.league.fields import NO_SEASON
from rankwire.league.history import History, Lineups
from rankwire.methods.protocols import Days, Effort, Forecasting, Outlook

Window = Literal["season", "all"] | Days

_LEAST_WEIGHT = 2.0**-200
"""Games over 200 half-lives old all weigh the same, so that no weight rounds to zero."""
_ROUGH_HALVINGS = 10
"""A rough fit leaves out games that are more half-lives old than this."""
_DOUBT = 2.0
"""A fit is half trusted when each team has played twice this many games."""
_CROWD = 500
"""Among more teams than this, a few games touch so few of them that a refit changes little."""
_REFIT_COST = 2000
"""What a refit costs beside its games, counted in games."""


@dataclass(frozen=True)
class Fit:
    """One window, solved. Arrays are by node, and `teams` gives each node's team."""

    start: int
    teams: Numbers
    strength: Floats
    """In the units of the method's `compare`."""
    evidence: Floats
    """The weight of each team's games."""
    component: Numbers
    """A label from 0 up, shared by the teams that a chain of games connects."""
    ridge: float
    """As it was applied. Without one, components cannot be compared."""
    home_advantage: float | None
    effort: Effort
    workings: Any
    """Whatever else the method needs for its details."""
    details: dict[str, Any] = field(default_factory=dict)
    """The details, once they have been worked out."""

    def by_team(self, values: Any, count: int, missing: float = np.nan) -> Any:
        spread = np.full(count, missing, values.dtype)
        spread[self.teams] = values
        return spread

    def component_numbers(self, history: History) -> Ints:
        """By team, its component from 1: the largest first, then by smallest team id."""
        sizes = np.bincount(self.component)
        numbers = np.ones(len(sizes), np.int64)
        if len(sizes) > 1:
            keys = np.zeros(len(self.teams), SORT_KEY)
            keys["major"], keys["text"] = -sizes[self.component], self.teams
            in_order = history.teams.sort(keys, shorter_first=False)["text"]
            labels = self.by_team(self.component, len(history.teams), 0)[in_order]
            numbers[np.argsort(np.unique(labels, return_index=True)[1])] = np.arange(len(sizes)) + 1
        return self.by_team(numbers[self.component], len(history.teams), 1)  # type: ignore[no-any-return]


@dataclass(frozen=True, slots=True)
class FittedOutlook:
    """See Outlook. Arrays are by team, and their last item stands for every other team."""

    method: "Fitted"
    strength: Floats
    evidence: Floats
    """The weight of games behind the strength, last season's included. At 0 it means nothing."""
    component: Floats
    home_advantage: float

    def ratings(self, teams: Numbers) -> Floats:
        return self.method.shown(self.strength[self._places(teams)])

    def sides(self, lineups: Lineups) -> Floats:
        teams = self._places(lineups.teams)
        sides = np.empty((len(lineups.at_home), 3))
        sides[:, 0] = lineups.mean(self.strength[teams]) + self.home_advantage * lineups.at_home
        sides[:, 1] = lineups.mean(self.evidence[teams])
        # Players of different components make a side that compares with no other.
        low, high = (
            lineups.combine(self.component[teams], each) for each in (np.minimum, np.maximum)
        )
        sides[:, 2] = low if lineups.first_seats is None else np.where(low == high, low, np.nan)
        return sides

    def _places(self, teams: Numbers) -> Numbers:
        return np.minimum(teams, len(self.strength) - 1)


class Fitted(Forecasting):
    """Its settings have `window`, `half_life_days`, `home_advantage` and `ridge`."""

    def __init__(self, settings: Any, *, rough: bool = False) -> None:
        """A `rough` fit, as for a backtest, stops early and leaves out the faintest games."""
        super().__init__(settings)
        self.rough = rough
        self._days = np.inf if isinstance(settings.window, str) else settings.window
        if rough and settings.half_life_days:
            self._days = min(self._days, _ROUGH_HALVINGS * settings.half_life_days)
        self._last: tuple[int, Fit] | None = None
        """The last fit in the running season, and how many plays it followed."""

    @abstractmethod
    def solve(self, history: History, start: int, *, new_season: bool) -> Fit:
        """Fit the plays from `start` on. With `new_season`, as if a season began after them."""

    def shown(self, strength: Floats) -> Floats:
        """The ratings that stand for these strengths."""
        return strength

    def priors(self, fit: Fit, count: int) -> tuple[Floats, Floats]:
        """By team, the strength and the evidence that it has apart from the last fit's games."""
        return np.zeros(count), np.zeros(count)

    @property
    def follows_seasons(self) -> bool:
        """Whether the start of a season changes the fit."""
        return bool(self.settings.window == "season")

    def fit(self, history: History, *, new_season: bool = False) -> Fit:
        """Solve for the window that ends with the history, unless that was the last thing done."""
        if not new_season and self._last and self._last[0] == len(history):
            return self._last[1]
        fit = self.solve(history, self._window(history, new_season), new_season=new_season)
        self._last = self._last if new_season else (len(history), fit)
        return fit

    def weights(self, plays: Rows) -> Floats:
        """Each play's own weight, faded by its age."""
        weights: Floats = plays["weight"]
        if self.settings.half_life_days and len(plays):
            times = plays["played_at"]
            weights = weights * np.exp2((times - times[-1]) / (self.settings.half_life_days * DAY))
        return np.maximum(weights, _LEAST_WEIGHT)

    def rewind(self, history: History, place: int) -> None:
        if self._last and place < self._last[0]:
            self._last = None

    def outlook(self, history: History, season: int = NO_SEASON) -> FittedOutlook:
        running = self._outlook(history, False, 0.0)
        if self.follows_seasons and season > history.season != NO_SEASON:
            return self._outlook(history, True, running.home_advantage)
        return running

    def outlooks(self, history: History, places: Iterable[int]) -> Iterator[Outlook]:
        follower, advantage = type(self)(self.settings, rough=True), 0.0
        starts = set(self._season_starts(history))
        for place in places:
            outlook = follower._outlook(history.until(place), place in starts, advantage)
            advantage = outlook.home_advantage
            yield outlook

    def compare(self, sides: Floats, rivals: Floats) -> tuple[Floats, Floats]:
        both, either = sides[:, 1] * rivals[:, 1], sides[:, 1] + rivals[:, 1]
        known = (both > 0) & (sides[:, 2] == rivals[:, 2])
        trust = known * both / np.where(known, both + _DOUBT * either, 1.0)
        return known * (sides[:, 0] - rivals[:, 0]), trust

    def before_each(self, history: History, first: int, budget: float = np.inf) -> Floats:
        """Without a budget, when the refits fall depends on no later game."""
        places, cost = type(self)(self.settings, rough=True)._refits(history, first)
        if cost > budget:
            starts = set(self._season_starts(history)).intersection(places)
            places = sorted(starts.union(places[:: int(np.ceil(cost / budget))]))
        spans = pairwise([*places, len(history)])
        sides = [
            outlook.sides(history.lineups(slice(start, end)))
            for (start, end), outlook in zip(spans, self.outlooks(history, places), strict=True)
        ]
        return np.concatenate([np.empty((0, 3)), *sides])

    def _outlook(self, history: History, new_season: bool, last_advantage: float) -> FittedOutlook:
        """Until the window can tell a home advantage, the last one holds."""
        fit = self.fit(history, new_season=new_season)
        strength, evidence = self.priors(fit, len(history.teams) + 1)
        strength[fit.teams] = fit.strength
        evidence[fit.teams] += fit.evidence
        component = np.zeros(len(strength))
        component[fit.teams] = 0 if fit.ridge else fit.component
        advantage = last_advantage if fit.home_advantage is None else fit.home_advantage
        return FittedOutlook(self, strength, evidence, component, advantage)

    def _season_starts(self, history: History) -> list[int]:
        """The places after the first at which a season starts, if that matters."""
        return history.season_starts[1:] if self.follows_seasons else []

    def _window(self, history: History, new_season: bool) -> int:
        """Where the window starts that ends with the history."""
        start, end = 0, len(history)
        if self.settings.window == "season":
            start = end if new_season else history.season_start
        if self._days == np.inf or start == end:
            return start
        times = history.plays["played_at"]
        return bisect_left(times, int(times[-1]) - round(self._days * DAY), start)

    def _refits(self, history: History, place: int) -> tuple[list[int], int]:
        """Return where to refit from `place` on, and what that costs.

        It is at each new season and each new time of play, but less often as the league grows.
        """
        times, debuts, stop = history.plays["played_at"], history.debuts(), len(history)
        starts, places, cost = self._season_starts(history), [], 0
        while place < stop:
            later = bisect_right(starts, place)
            size = place - self._window(
                history.until(place), bool(later) and starts[later - 1] == place
            )
            places.append(place)
            cost += size + _REFIT_COST
            step = max(size // 1000, min(size**2 // 50_000_000, size // 4), place // 5000, 1)
            step = max(step, (int(debuts.searchsorted(place)) - _CROWD) // 20)
            end = min(starts[later] if later < len(starts) else stop, stop)
            # Undated games all share one time, which must not make them one step.
            end = min(end, place + max(step, place // 20))
            place = bisect_right(times, times[min(place + step, end) - 1], place, end)
        return places, cost
