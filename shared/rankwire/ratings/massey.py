"""Massey ratings: least squares on `r_home - r_away = margin`.

Massey, "Statistical Models Applied to the Rating of Sports Teams" (1997).
"""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np

from rankwire.ratings import massey_details
from rankwire.ratings.arrays import Floats, Ints, Numbers, Rows, kernel
from rankwire.ratings.games import NO_SEASON
from rankwire.ratings.graph import EQUAL_WEIGHTS, Graph, Nodes
from rankwire.ratings.solver import TOLERANCE, Solver
from rankwire.settings import MasseySettings
from rankwire.times import DAY

_MOST_HALVINGS = 200
"""Older games all weigh the same, so that no weight rounds to zero."""
_LEAST_RIDGE = 1e-100
"""Far below the weight of any game. A smaller ridge gives the same ratings, but can overflow."""
_ROUGH_TOLERANCE, _ROUGH_HALVINGS = 1e-5, 10


@dataclass(frozen=True)
class Fit:
    """Arrays are by team number."""

    start: int
    """The place in the order of play at which the window starts."""
    rating: Floats
    """NaN for a team with no game in the window."""
    component: Numbers
    """A label from 0 up, shared by the teams that a chain of games connects; else -1."""
    home_advantage: float | None
    details: dict[str, Floats]
    """Further columns of the ranking; NaN where the games cannot determine one."""
    iterations: int
    residual: float


@dataclass(frozen=True, slots=True)
class Solution:
    """One window, solved. Arrays are by node of the graph."""

    start: int
    teams: Numbers
    graph: Graph
    rating: Floats
    home_advantage: float | None
    margins: Floats
    """By game, after the cap."""
    solver: Solver

    def by_team(self, values: Any, teams: int, missing: float = np.nan) -> Any:
        spread = np.full(teams, missing, values.dtype)
        spread[self.teams] = values
        return spread


def fit(plays: Rows, teams: int, settings: MasseySettings, rows: Rows | None = None) -> Fit:
    """Solve for the plays in the window. Given the ledger's `rows`, fill in the details too.

    Raises ConvergenceError if the solve fails.
    """
    solved = Massey(plays, teams, settings).solve(len(plays))
    details = {}
    if rows is not None:
        details = massey_details.describe(solved, plays[solved.start :], rows, settings.ridge)
    return Fit(
        solved.start,
        solved.by_team(solved.rating, teams),
        solved.by_team(solved.graph.component, teams, -1),
        solved.home_advantage,
        {name: solved.by_team(column, teams) for name, column in details.items()},
        solved.solver.iterations,
        solved.solver.residual,
    )


class Massey:
    """Solves a league as it stood at any place. Going forward, each past season is solved once.

    A `rough` solve, for walking through history, stops early and leaves out the faintest games.
    """

    def __init__(
        self, plays: Rows, teams: int, settings: MasseySettings, *, rough: bool = False
    ) -> None:
        self._plays, self._teams, self._settings = plays, teams, settings
        self._tolerance = _ROUGH_TOLERANCE if rough else TOLERANCE
        self._days = np.inf if isinstance(settings.window, str) else settings.window
        if rough and settings.half_life_days:
            self._days = min(self._days, _ROUGH_HALVINGS * settings.half_life_days)
        self.carries = settings.ridge > 0 and settings.carryover > 0
        by_season = self.carries or settings.window == "season"
        self.seasons: list[int] = _season_starts(plays).tolist() if by_season else [0]
        """The place at which each season starts, where the settings make that matter."""
        self._ended = 0
        self._final = np.zeros(teams if self.carries else 0)
        """Each team's rating when it last ended a season, and in `_final_at`, which one."""
        self._final_at = np.zeros(len(self._final), np.int64)

    def window(self, place: int, *, new_season: bool = False) -> int:
        """Where the window starts that ends at `place`."""
        start = 0
        if self._settings.window == "season":
            start = place if new_season else self.seasons[self._season(place)]
        if self._days == np.inf or start == place:
            return start
        times = self._plays["played_at"]
        return bisect_left(times, int(times[place - 1]) - round(self._days * DAY), start, place)

    def solve(self, place: int, *, new_season: bool = False) -> Solution:
        """Fit the plays before `place`. With `new_season`, as if a season began there."""
        self._end_seasons(self._season(place) + new_season)
        return self._solve(self.window(place, new_season=new_season), place)

    def priors(self, teams: Numbers) -> Floats:
        """What the ridge pulls these teams toward, in the season last solved."""
        if not self.carries:
            return np.zeros(len(teams))
        seasons_since = self._ended - self._final_at[teams]
        return self._final[teams] * self._settings.carryover**seasons_since

    def _season(self, place: int) -> int:
        return max(bisect_left(self.seasons, place) - 1, 0)

    def _end_seasons(self, count: int) -> None:
        if count < self._ended:
            self._ended = self._final[:] = self._final_at[:] = 0
        while self.carries and self._ended < count:
            start, stop, *_ = *self.seasons[self._ended : self._ended + 2], len(self._plays)
            solved = self._solve(start, stop)
            self._final[solved.teams], self._final_at[solved.teams] = solved.rating, self._ended
            self._ended += 1

    def _solve(self, start: int, stop: int) -> Solution:
        plays, settings = self._plays[start:stop], self._settings
        teams, home, away, margins = _edges(
            plays, self._teams, float(settings.margin_cap or np.inf)
        )
        weights = EQUAL_WEIGHTS
        if settings.half_life_days and len(plays):
            times = plays["played_at"]
            halvings = (times[-1] - times) / (settings.half_life_days * DAY)
            weights = np.exp2(-np.minimum(halvings, _MOST_HALVINGS))
        graph = Graph.of(len(teams), home, away, weights)
        ridge = settings.ridge and max(settings.ridge, _LEAST_RIDGE)
        solver, priors = Solver(graph, ridge, self._tolerance), self.priors(teams)
        targets = margins - graph.across(priors) if self.carries else margins
        rating, advantage = solver.solve(targets), None

        hosted = ~plays["neutral"] if settings.home_advantage else None
        if hosted is not None and hosted.any():
            # If the venues cancel out round every cycle of games, ratings alone can explain them.
            explained = not graph.unbalanced(hosted).any()
            if ridge or not explained:
                shift = solver.solve(hosted.astype(np.float64))
                if explained:
                    # Only the ridge tells the advantage from the ratings. It cancels out of the
                    # formula below, which for a tiny ridge would divide noise by noise.
                    heights = Solver(graph.unweighted(), 0.0).solve(hosted.astype(np.float64))
                    advantage = float(_dot(heights, rating) / _dot(heights, shift))
                else:
                    # Frisch-Waugh-Lovell: take the ratings out of both margins and venues, then
                    # regress one on the other.
                    venues, misses = hosted - graph.across(shift), targets - graph.across(rating)
                    weighted = venues * weights if len(weights) else venues
                    covariance = _dot(weighted, misses) + ridge * _dot(shift, rating)
                    variance = _dot(weighted, venues) + ridge * _dot(shift, shift)
                    advantage = float(covariance / variance)
                rating -= advantage * shift
        return Solution(start, teams, graph, rating + priors, advantage, margins, solver)


def _dot(a: Floats, b: Floats) -> Any:
    """Without BLAS, whose threads cost more than a short sum."""
    return np.einsum("i,i", a, b)


@kernel
def _season_starts(plays: Rows) -> Ints:
    starts, count, season = np.empty(len(plays) + 1, np.int64), 1, NO_SEASON
    starts[0] = 0
    for place in range(len(plays)):
        if plays[place].season > season:
            starts[count] = place
            count += season != NO_SEASON
            season = plays[place].season
    return starts[:count]


@kernel
def _edges(plays: Rows, teams: int, cap: float) -> tuple[Numbers, Nodes, Nodes, Floats]:
    """Number the teams by first game, so that no bit depends on how the league numbers them."""
    nodes, members, count = np.zeros(teams, np.uint32), np.empty(teams, np.int32), 0
    home, away = np.empty(len(plays), np.uint32), np.empty(len(plays), np.uint32)
    margins = np.empty(len(plays))
    for edge in range(len(plays)):
        play = plays[edge]
        for team in (play.home, play.away):
            if nodes[team] == 0:
                members[count] = team
                count += 1
                nodes[team] = count
        home[edge], away[edge] = nodes[play.home] - 1, nodes[play.away] - 1
        margins[edge] = min(max(play.margin, -cap), cap)
    return members[:count], home, away, margins
