"""What a Massey ranking says beside the rating. Arrays are by node; NaN is undetermined."""

from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from rankwire.ratings.arrays import Floats, Numbers, Rows, kernel
from rankwire.ratings.graph import Graph, Nodes, weight_of
from rankwire.ratings.solver import ConvergenceError, Solver

if TYPE_CHECKING:
    from rankwire.ratings.massey import Solution

MOST_TEAMS_WITH_ERRORS = 2000
"""Standard errors take a dense inverse."""
_LEAST_RIDGE = 1e-8
_WORST_CONDITION = 1e12
_LEAST_THREADED = 64
_BLAS_SETTING = Lock()


def describe(solved: "Solution", plays: Rows, rows: Rows, ridge: float) -> dict[str, Floats]:
    """The details of a solution of `plays`."""
    graph, rating = solved.graph, solved.rating
    scoring = _scoring(graph, _totals(plays, rows), ridge)
    return {
        "offence": (rating + scoring) / 2,
        "defence": (rating - scoring) / 2,
        "schedule": _opponents(*graph[:3], rating) / graph.degrees,
        "standard_error": _standard_errors(solved, plays, ridge),
    }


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


def _standard_errors(solved: "Solution", plays: Rows, ridge: float) -> Floats:
    """Of each rating less its component's mean."""
    graph, nodes = solved.graph, len(solved.rating)
    if not 0 < nodes <= MOST_TEAMS_WITH_ERRORS:
        return np.full(nodes, np.nan)
    hosted = np.zeros(len(plays)) if solved.home_advantage is None else 1.0 - plays["neutral"]
    normal = _normal_matrix(*graph, hosted, float(ridge))
    try:
        inverse = _inverse(normal)
    except np.linalg.LinAlgError:
        return np.full(nodes, np.nan)
    values = np.append(solved.rating, solved.home_advantage or 0.0)
    return _errors(*graph, hosted, solved.margins, values, inverse)


def _inverse(matrix: Floats) -> Any:
    if len(matrix) < _LEAST_THREADED:
        return np.linalg.inv(matrix)
    # On a busy machine, BLAS threads wait on each other for many times the work itself.
    with _BLAS_SETTING, _thread_pools().limit(limits=1, user_api="blas"):
        return np.linalg.inv(matrix)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

    return ThreadpoolController()


@kernel
def _totals(plays: Rows, rows: Rows) -> Floats:
    totals = np.empty(len(plays))
    for edge in range(len(plays)):
        totals[edge] = rows[plays[edge].game].home_score + rows[plays[edge].game].away_score
    return totals


@kernel
def _opponents(home: Nodes, away: Nodes, weights: Floats, rating: Floats) -> Floats:
    sums = np.zeros(len(rating))
    for edge in range(len(home)):
        sums[home[edge]] += weight_of(weights, edge) * rating[away[edge]]
        sums[away[edge]] += weight_of(weights, edge) * rating[home[edge]]
    return sums


@kernel
def _normal_matrix(
    home: Nodes, away: Nodes, weights: Floats, degrees: Floats, component: Numbers,
    hosted: Floats, ridge: float,
) -> Floats:  # fmt: skip
    """The home term comes last. Without a ridge, each component's busiest team is tied down."""
    last = len(degrees)
    normal, busiest = np.zeros((last + 1, last + 1)), np.full(last, -1)
    for edge in range(len(home)):
        a, b, weight = home[edge], away[edge], weight_of(weights, edge)
        normal[a, b] = normal[b, a] = normal[a, b] - weight
        normal[a, last] = normal[last, a] = normal[a, last] + weight * hosted[edge]
        normal[b, last] = normal[last, b] = normal[b, last] - weight * hosted[edge]
        normal[last, last] += weight * hosted[edge]
    normal[last, last] += normal[last, last] == 0
    for node in range(last):
        normal[node, node] = degrees[node] + ridge
        if busiest[component[node]] < 0 or degrees[node] > degrees[busiest[component[node]]]:
            busiest[component[node]] = node
    for node in busiest:
        if node >= 0 and ridge < _LEAST_RIDGE:
            normal[node, node] *= 2
    return normal


@kernel
def _errors(
    home: Nodes, away: Nodes, weights: Floats, degrees: Floats, component: Numbers,
    hosted: Floats, margins: Floats, values: Floats, inverse: Floats,
) -> Floats:  # fmt: skip
    last = len(degrees)
    errors = np.full(last, np.nan)
    squares = freedom = 0.0
    for edge in range(len(home)):
        a, b, weight = home[edge], away[edge], weight_of(weights, edge)
        leverage = inverse[a, a] + inverse[b, b] - inverse[a, b] - inverse[b, a]
        leverage += hosted[edge] * (inverse[last, last] + 2 * (inverse[a, last] - inverse[b, last]))
        miss = margins[edge] - values[a] + values[b] - hosted[edge] * values[last]
        squares += weight * miss * miss
        freedom += weight * (1 - weight * leverage)
    if freedom < 1e-6:  # The ratings fit any margins exactly, so the noise is unknown.
        return errors
    rows, blocks, sizes = np.zeros(last), np.zeros(last), np.zeros(last)
    for node in range(last):
        if not 0 < inverse[node, node] * degrees[node] < _WORST_CONDITION:
            return errors
        for other in range(last):
            rows[node] += inverse[node, other] * (component[other] == component[node])
        blocks[component[node]] += rows[node]
        sizes[component[node]] += 1
    for node in range(last):
        size = sizes[component[node]]
        variance = inverse[node, node] - 2 * rows[node] / size + blocks[component[node]] / size**2
        errors[node] = np.sqrt(variance * squares / freedom)
    return errors
