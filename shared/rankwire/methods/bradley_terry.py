"""Bradley-Terry: the strengths under which the results are the most likely, in any order.

Bradley and Terry, "Rank Analysis of Incomplete Block Designs" (1952). It is fitted by Newton's
method, each step of which is a weighted Massey solve.
"""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from rankwire.columns.arrays import Bools, Floats, Ints, Numbers, Rows, kernel
from rankwire.columns.names import ABSENT
from rankwire.columns.times import format_time
from rankwire.errors import ConvergenceError, UnsupportedError
from rankwire.league.contests import Contests
from rankwire.league.history import History
from rankwire.methods.fitted import Fit, Fitted, Window
from rankwire.methods.massey import dense
from rankwire.methods.massey.details import covariance
from rankwire.methods.massey.graph import Graph
from rankwire.methods.massey.solver import TOLERANCE
from rankwire.methods.massey.systems import (
    ROUGH_TOLERANCE,
    Pairs,
    Sides,
    dot,
    edges,
    least_squares,
    with_nodes,
)
from rankwire.methods.protocols import (
    ELO_CENTRE,
    ELO_POINTS,
    Days,
    Effort,
    Rated,
    Search,
    geometric,
)

_INTERVAL = 1.959963984540054
"""Standard errors on each side of a 95% interval."""
_MOST_STEPS = 100
_LAST_STEP = 1e-7
"""In log odds. Newton's method squares its error, so after such a step the strengths are exact."""
_ROUGH_LAST_STEP = 0.03
_LEAST_DOUBT = 1e-12
"""The least p(1 - p) that a game is given in a step, so that a rout keeps some weight."""
_MOST_ADVANTAGE = 20.0
"""In log odds. A home advantage past this has no best value, as the home side always wins."""


class BradleyTerrySettings(Struct, frozen=True):
    window: Window = "all"
    home_advantage: bool = False
    half_life_days: Days | None = None
    ridge: Annotated[float, Meta(ge=0, le=1_000_000)] = 0.1


class _Votes(NamedTuple):
    """The games of a window. Those between the same two teams at the same venue may be one vote."""

    teams: Numbers
    """By node."""
    weights: Floats
    outcomes: Floats
    """The home side's mean result."""
    hosted: Bools
    system: Callable[[Floats], Pairs | Sides]
    """The least-squares problem in which the votes have these weights."""


class BradleyTerry(Fitted):
    name = "bradley-terry"
    title = "Bradley-Terry"
    about = (
        "Fits all wins and losses at once, with intervals. For votes, whose order means nothing."
    )
    Settings = BradleyTerrySettings
    columns: ClassVar = dict.fromkeys(("standard_error", "low", "high"), float) | dict.fromkeys(
        ("best_rank", "worst_rank"), int | None
    )
    facts: ClassVar = {"home_advantage": float | None}
    decimals = 0

    def supports(self, history: History) -> bool:
        return not history.contests.size or history.contests.sides.max() == 2

    def shown(self, strength: Floats) -> Floats:
        return ELO_CENTRE + strength * ELO_POINTS  # type: ignore[no-any-return]

    def rate(self, history: History) -> Rated:
        fit, count = self.fit(history), len(history.teams)
        rating = fit.by_team(self.shown(fit.strength), count)

        def describe(ranked: Bools) -> dict[str, Any]:
            if not fit.details:
                fit.details["error"] = _standard_errors(fit) * ELO_POINTS
            error = fit.by_team(fit.details["error"], count)
            low, high = rating - _INTERVAL * error, rating + _INTERVAL * error
            # A rival is surely ahead if its interval lies above, and may be unless it lies below.
            surely = ranked.sum() - np.searchsorted(np.sort(low[ranked]), high, side="right")
            perhaps = ranked.sum() - np.searchsorted(np.sort(high[ranked]), low, side="left")
            ranks = (np.where(ranked, each, None) for each in (surely + 1, perhaps))
            return dict(zip(self.columns, (error, low, high, *ranks), strict=True))

        advantage = None if fit.home_advantage is None else fit.home_advantage * ELO_POINTS
        groups = None if fit.ridge else fit.component_numbers(history)
        return Rated(rating, fit.start, describe, {"home_advantage": advantage}, groups, fit.effort)

    def solve(self, history: History, start: int, *, new_season: bool) -> Fit:
        votes = self._votes(history, start)
        found = self._maximise(votes, self.settings.home_advantage) or self._maximise(votes, False)
        assert found
        strength, advantage, system, effort = found
        if isinstance(system, Pairs):
            evidence = votes.system(votes.weights).graph.degrees  # type: ignore[union-attr]
            component = system.graph.component
        else:
            evidence, component = system.by_node(np.repeat(votes.weights, 2)), system.component
        return Fit(
            start,
            votes.teams,
            strength,
            evidence,
            component,
            system.ridge,
            advantage,
            effort,
            system,
        )

    def searches(self, history: History) -> list[Search]:
        ladders: dict[str, list[Any]] = {
            "ridge": geometric(0.01, 30, 1.8),
            "half_life_days": [*geometric(7, 8000, 1.5), None],
        }
        starts = (BradleyTerrySettings(home_advantage=each) for each in (False, True))
        return [Search(start, ladders) for start in starts]

    def _votes(self, history: History, start: int) -> _Votes:
        plays, ridge = history.plays[start:], self.settings.ridge
        weights = self.weights(plays)
        tolerance = ROUGH_TOLERANCE if self.rough else TOLERANCE
        if history.contests.size and (plays["home"] == ABSENT).any():
            contests = history.contests.take(np.arange(start, len(history)))
            if contests.sides.max() > 2:
                # The game's id is not given, as it may hold the name of a hidden player.
                time = format_time(plays["played_at"][contests.sides.argmax()])
                raise UnsupportedError(
                    f"Bradley-Terry does not take games of over two sides, and the game at {time} "
                    f"has {contests.sides.max():,}. Use skill, elo or massey."
                )
            teams, contests = with_nodes(contests, len(history.teams))
            return _Votes(
                teams,
                weights,
                plays["outcome"].astype(np.float64),
                ~plays["neutral"],
                lambda w: Sides(plays, contests, w, ridge, tolerance),
            )

        if 2 * len(history.teams) ** 2 < len(plays):  # Few teams and many games.
            firsts, weights, outcomes = _pairings(plays, weights, len(history.teams))
            plays = plays.take(firsts)
        else:
            outcomes = plays["outcome"].astype(np.float64)
        teams, home, away = edges(plays, len(history.teams))
        nodes, hosted = len(teams), ~plays["neutral"]
        return _Votes(
            teams,
            weights,
            outcomes,
            hosted,
            lambda w: Pairs(Graph.of(nodes, home, away, w), hosted, ridge, tolerance),
        )

    def _maximise(
        self, votes: _Votes, home_advantage: bool
    ) -> tuple[Floats, float | None, Pairs | Sides, Effort] | None:
        """Return None if the home advantage has no best value."""
        strength, leads, advantage = np.zeros(len(votes.teams)), np.zeros(len(votes.weights)), 0.0
        ridge, iterations = self.settings.ridge, 0

        def loss(leads: Floats, strength: Floats) -> float:
            misfit = np.logaddexp(0, leads) - votes.outcomes * leads
            return dot(votes.weights, misfit) + ridge / 2 * dot(strength, strength)  # type: ignore[no-any-return]

        for _ in range(_MOST_STEPS):
            chances = 0.5 + 0.5 * np.tanh(leads / 2)
            doubts = np.maximum(chances * (1 - chances), _LEAST_DOUBT)
            system = votes.system(votes.weights * doubts)
            targets = leads + (votes.outcomes - chances) / doubts
            if isinstance(system, Sides):  # Each of a game's two rows holds half of its lead.
                targets = np.outer(targets, [0.5, -0.5]).reshape(-1)
            aimed, aimed_advantage = least_squares(system, targets, home_advantage)
            across = system.across(aimed)
            aimed_leads = (
                2 * across[::2] if isinstance(system, Sides) else across
            ) + votes.hosted * (aimed_advantage or 0.0)
            iterations += system.effort.iterations
            size = max(
                np.abs(aimed_leads - leads).max(initial=0), np.abs(aimed - strength).max(initial=0)
            )
            if size < (_ROUGH_LAST_STEP if self.rough else _LAST_STEP):
                return aimed, aimed_advantage, system, Effort(iterations, system.effort.residual)

            share, before = 1.0, loss(leads, strength) if size > 0.5 else np.inf
            # Far from the optimum, a whole step can overshoot.
            while size * share > 0.5 and before < loss(
                leads + share * (aimed_leads - leads), strength + share * (aimed - strength)
            ):
                share /= 2
            strength = strength + share * (aimed - strength)
            leads = leads + share * (aimed_leads - leads)
            advantage += share * ((aimed_advantage or 0.0) - advantage)
            if abs(advantage) > _MOST_ADVANTAGE:
                return None
        raise ConvergenceError(
            "Bradley-Terry has no best fit, as when a team has never lost. "
            "Raise bradley_terry.ridge: the default is 0.1."
        )


def _standard_errors(fit: Fit) -> Floats:
    """Of each strength less its component's mean, from the curvature of the likelihood.

    With too many teams for an inverse, each team's rivals are taken as known.
    """
    system, inverse = fit.workings, None
    hosted = system.hosted * (fit.home_advantage is not None)
    if isinstance(system, Pairs):
        inverse = covariance(system.graph, hosted, fit.ridge)
        diagonal = system.graph.degrees + fit.ridge
    elif (diagonal := system.diagonal()).size <= dense.MOST_TEAMS:
        normal = _normal_matrix(system.contests, system.side_weights, hosted, system.nodes)
        normal[np.diag_indices(system.nodes)] += max(fit.ridge, 1e-8)
        inverse = dense.inverse(normal)
    variances = 1 / diagonal if inverse is None else dense.centred_variances(inverse, fit.component)
    return np.sqrt(np.maximum(variances, 0))


@kernel
def _pairings(plays: Rows, weights: Floats, teams: int) -> tuple[Ints, Floats, Floats]:
    """For each home team, away team and venue: its first play, its weight and its mean outcome."""
    numbers, count = np.zeros(2 * teams * teams, np.int32), 0
    firsts = np.empty(len(numbers), np.int64)
    totals, outcomes = np.zeros(len(numbers)), np.zeros(len(numbers))
    for place in range(len(plays)):
        play = plays[place]
        key = 2 * (play.home * teams + play.away) + play.neutral
        if numbers[key] == 0:
            firsts[count] = place
            count += 1
            numbers[key] = count
        totals[numbers[key] - 1] += weights[place]
        outcomes[numbers[key] - 1] += weights[place] * play.outcome
    for number in range(count):
        outcomes[number] /= totals[number]
    return firsts[:count], totals[:count], outcomes[:count]


@kernel
def _normal_matrix(contests: Contests, weights: Floats, hosted: Floats, nodes: int) -> Floats:
    """For contests of two sides. The home term comes last."""
    normal = np.zeros((nodes + 1, nodes + 1))
    for home in range(0, len(weights), 2):
        first, middle, end = contests.first_seats[home : home + 3]
        weight, venue = weights[home], 2 * hosted[home]
        for a in range(first, end):
            share = 1 / (middle - first) if a < middle else -1 / (end - middle)
            for b in range(first, end):
                other = 1 / (middle - first) if b < middle else -1 / (end - middle)
                normal[contests.teams[a], contests.teams[b]] += weight * share * other
            normal[contests.teams[a], nodes] += weight * share * venue
            normal[nodes, contests.teams[a]] += weight * share * venue
        normal[nodes, nodes] += weight * venue
    normal[nodes, nodes] += normal[nodes, nodes] == 0
    return normal
