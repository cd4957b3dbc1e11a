"""What a Massey ranking says beside the rating. Arrays are by node; NaN is undetermined."""

from typing import NamedTuple

import numpy as np

from rankwire.columns.arrays import Floats, kernel
from rankwire.errors import ConvergenceError
from rankwire.league.history import History
from rankwire.methods.fitted import Fit
from rankwire.methods.massey import dense
from rankwire.methods.massey.graph import Graph, weight_of
from rankwire.methods.massey.solver import Solver
from rankwire.methods.massey.systems import Pairs, Sides

COLUMNS = ("offence", "defence", "schedule", "standard_error")
_LEAST_RIDGE = 1e-8
"""A smaller ridge is too weak to settle what the games leave open."""
_WORST_CONDITION = 1e12
"""Past this, an inverse has too few digits left to give standard errors."""


class Workings(NamedTuple):
    system: Pairs | Sides
    margins: Floats
    """By row of the system, after the cap."""
    priors: Floats | None
    """By team, what the ridge pulls toward, where ratings carry over."""


def describe(fit: Fit, history: History) -> dict[str, Floats]:
    system, rating = fit.workings.system, fit.strength
    if isinstance(system, Sides):
        unknown = dict.fromkeys(COLUMNS, np.full(len(rating), np.nan))
        return unknown | {"schedule": _rivals(system, rating) / fit.evidence}
    plays, rows = history.plays[fit.start :], history.ledger.rows
    totals = rows["home_score"][plays["game"]] + rows["away_score"][plays["game"]]
    scoring = _scoring(system.graph, totals, fit.ridge)
    return {
        "offence": (rating + scoring) / 2,
        "defence": (rating - scoring) / 2,
        "schedule": _opponents(system.graph, rating) / fit.evidence,
        "standard_error": _standard_errors(fit, system),
    }


def covariance(graph: Graph, hosted: Floats, ridge: float) -> Floats | None:
    """The inverse of the normal equations, with the home term last. None if it cannot be had."""
    if not 0 < len(graph.degrees) <= dense.MOST_TEAMS:
        return None
    try:
        inverse = dense.inverse(_normal_matrix(graph, hosted, float(ridge)))
    except np.linalg.LinAlgError:
        return None
    condition = np.diag(inverse)[:-1] * graph.degrees
    return inverse if ((condition > 0) & (condition < _WORST_CONDITION)).all() else None


def _rivals(system: Sides, rating: Floats) -> Floats:
    """By node, the weighted sum over its games of its rivals' mean rating."""
    sides = np.repeat(system.contests.sides, system.contests.sides)
    rivals = system.means(rating) - system.across(rating) * sides / (sides - 1)
    return system.by_node(system.side_weights * rivals)


def _scoring(graph: Graph, totals: Floats, ridge: float) -> Floats:
    """Offence less defence, which for two opponents adds up to the points in their game."""
    nodes, scored = len(graph.degrees), ~np.isnan(totals)
    if not scored.any():
        return np.full(nodes, np.nan)
    if not scored.all():
        weights = graph.edge_weights()[scored]
        graph = Graph.of(nodes, graph.home[scored], graph.away[scored], weights)
        totals = totals[scored]
    mean = np.average(totals, weights=graph.weights) if len(graph.weights) else totals.mean()
    targets, known = totals - mean, graph.degrees > 0
    if ridge < _LEAST_RIDGE:
        # Without an odd cycle, one side's values can rise by as much as the other's fall.
        known = graph.unbalanced(np.ones(len(totals), np.bool_), odd=True)[graph.component]
        if not known.all():
            targets *= known[graph.home]
    try:
        return np.where(known, Solver(graph, ridge, sign=1.0).solve(targets) + mean / 2, np.nan)
    except ConvergenceError:
        return np.full(nodes, np.nan)  # All but bipartite. The ratings themselves still stand.


def _standard_errors(fit: Fit, system: Pairs) -> Floats:
    """Of each rating less its component's mean."""
    graph, unknown = system.graph, np.full(len(fit.strength), np.nan)
    if len(unknown) > dense.MOST_TEAMS:
        return unknown
    hosted = np.zeros(len(graph.home)) if fit.home_advantage is None else system.hosted
    if (inverse := covariance(graph, hosted, fit.ridge)) is None:
        return unknown
    misses = (
        fit.workings.margins - graph.across(fit.strength) - hosted * (fit.home_advantage or 0.0)
    )
    squares, freedom = _noise(graph, hosted, misses, inverse)
    if freedom < 1e-6:  # The ratings fit any margins exactly, so the noise is unknown.
        return unknown
    with np.errstate(invalid="ignore"):
        return np.sqrt(dense.centred_variances(inverse, graph.component) * squares / freedom)


@kernel
def _opponents(graph: Graph, rating: Floats) -> Floats:
    sums = np.zeros(len(rating))
    for edge in range(len(graph.home)):
        home, away, weight = graph.home[edge], graph.away[edge], weight_of(graph.weights, edge)
        sums[home] += weight * rating[away]
        sums[away] += weight * rating[home]
    return sums


@kernel
def _normal_matrix(graph: Graph, hosted: Floats, ridge: float) -> Floats:
    """The home term comes last. Without a ridge, each component's busiest team is tied down."""
    home, away, weights, degrees, component = graph
    last = len(degrees)
    normal, busiest = np.zeros((last + 1, last + 1)), np.empty(last, np.int64)
    for edge in range(len(home)):
        a, b, weight = home[edge], away[edge], weight_of(weights, edge)
        normal[a, b] = normal[b, a] = normal[a, b] - weight
        normal[a, last] = normal[last, a] = normal[a, last] + weight * hosted[edge]
        normal[b, last] = normal[last, b] = normal[b, last] - weight * hosted[edge]
        normal[last, last] += weight * hosted[edge]
    normal[last, last] += normal[last, last] == 0
    for node in range(last):
        normal[node, node], busiest[node] = degrees[node] + ridge, -1
    for node in range(last):
        if busiest[component[node]] < 0 or degrees[node] > degrees[busiest[component[node]]]:
            busiest[component[node]] = node
    for anchor in busiest:
        if anchor >= 0 and ridge < _LEAST_RIDGE:
            normal[anchor, anchor] *= 2
    return normal


@kernel
def _noise(graph: Graph, hosted: Floats, misses: Floats, inverse: Floats) -> tuple[float, float]:
    """Return the weighted sum of squared misses, and its degrees of freedom."""
    last, squares, freedom = len(graph.degrees), 0.0, 0.0
    for edge in range(len(graph.home)):
        a, b, weight = graph.home[edge], graph.away[edge], weight_of(graph.weights, edge)
        leverage = inverse[a, a] + inverse[b, b] - inverse[a, b] - inverse[b, a]
        leverage += hosted[edge] * (inverse[last, last] + 2 * (inverse[a, last] - inverse[b, last]))
        squares += weight * misses[edge] ** 2
        freedom += weight * (1 - weight * leverage)
    return squares, freedom
