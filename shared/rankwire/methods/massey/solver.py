"""Least squares on a graph: a value for each node, such that each edge comes near its target.

Conjugate gradients run straight over the edge list, preconditioned by the diagonal. Where that is
slow, as on a ladder, an exact solve over clusters of nodes is added to the preconditioner.
Where weights fade over many powers of ten, so is the diagonal of each tier of tightly tied groups.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rankwire.columns.arrays import Floats, Numbers, kernel
from rankwire.errors import ConvergenceError
from rankwire.methods.massey.elimination import factorise, solve_by_edge, substitute
from rankwire.methods.massey.graph import Graph, Nodes, clusters, weight_of

TOLERANCE = 1e-12
"""Of the residual, relative to the targets. It leaves ratings right to far better than 1e-6."""
_TIGHTEST = 1e-15
"""A double cannot hold more digits than this asks for."""
_MOST_ITERATIONS = 100_000
_MOST_WITHOUT_COARSE = 3000
"""With a sign of 1, where only a graph that is all but bipartite is slow."""
_SLOW = 50
"""Iterations still to go, as projected, that make the coarse solve worth setting up."""
_MOST_CLUSTERS, _LEAST_CLUSTER = 1024, 8
"""The coarse solve is dense, so its clusters must be few; and smaller ones would save nothing."""
_FAINT = 5e-4
"""Iteration is slow to notice an edge lighter than this, so a small graph is eliminated."""
_MOST_ELIMINATED = 1000
"""Elimination takes time in the cube of the nodes."""
_LIGHTEST = 1e-12
"""Iteration raises a lighter weight to this, and drops a lighter ridge."""
_NO_TIERS = np.empty((0, 0), np.int32), np.empty((0, 0))
_NO_COARSE = np.empty(0, np.uint32), np.empty((0, 0))


class _Problem(NamedTuple):
    graph: Graph
    sign: float
    ridge: float


class _Preconditioner(NamedTuple):
    """What is added to the diagonal. Each pair of arrays is empty until it is needed."""

    labels: Nodes
    """Each node's cluster."""
    factor: Floats
    tiers: Numbers
    inverse_cuts: Floats


class _Aim(NamedTuple):
    """When iteration stops."""

    squared_residual: float
    iterations: int
    impatient: bool
    """Stop early if progress is slow enough for the coarse solve to pay."""


class Solver:
    """Minimises `sum(weight * (x[home] + sign * x[away] - target)**2) + ridge * sum(x**2)`.

    With the default sign the values sum to zero in each component. With a sign of 1 and no ridge,
    a bipartite component must have targets of zero.
    """

    def __init__(
        self, graph: Graph, ridge: float, tolerance: float = TOLERANCE, sign: float = -1.0
    ) -> None:
        self.iterations = 0
        self.residual = 0.0
        """The largest so far, relative to the targets."""
        self._sign, self._ridge = sign, float(ridge)
        lightest = min(max(graph.weights.min(initial=1.0), ridge), 1.0)
        faded = lightest < _FAINT and sign < 0
        self._exact = faded and len(graph.degrees) <= _MOST_ELIMINATED
        if lightest < _LIGHTEST and not self._exact:
            weights = np.maximum(graph.weights, _LIGHTEST)
            graph = Graph.of(len(graph.degrees), graph.home, graph.away, weights)
        self._graph, self._tolerance = graph, tolerance * math.sqrt(lightest)
        self._tiers = graph.tiers(ridge) if faded and not self._exact else _NO_TIERS
        self._coarse: tuple[Nodes, Floats] = _NO_COARSE

    def solve(self, targets: Floats) -> Floats:
        """Raises ConvergenceError rather than return values that are off."""
        graph = self._graph
        if self._exact:
            values = solve_by_edge(*graph[:3], self._ridge, targets, self._factor)
        else:
            values = self._iterate(targets)
        if self._sign < 0:
            remove_sums(values, graph.component, np.ones(len(values)))
        return values

    @cached_property
    def _factor(self) -> Floats:
        nodes = len(self._graph.degrees)
        return factorise(*self._graph[:3], self._ridge, np.arange(nodes, dtype=np.uint32), nodes)

    def _iterate(self, targets: Floats) -> Floats:
        graph, nodes = self._graph, len(self._graph.degrees)
        ridge = self._ridge if self._ridge >= _LIGHTEST else 0.0
        residuals, energy, largest = _right_side(*graph[:3], self._sign, targets, nodes)
        # The promise is of an absolute error, so huge margins need more digits.
        tolerance = max(self._tolerance * 100 / max(largest, 100), _TIGHTEST)
        values, goal = np.zeros(nodes), tolerance**2 * energy
        may_coarsen = self._sign < 0 and nodes >= 16 * _LEAST_CLUSTER
        limit = _MOST_ITERATIONS if self._sign < 0 else _MOST_WITHOUT_COARSE
        while True:
            impatient = may_coarsen and self._coarse is _NO_COARSE
            iterations, left = _conjugate_gradients(
                _Problem(graph, self._sign, ridge),
                _Preconditioner(*self._coarse, *self._tiers),
                _Aim(goal, min(1000 + 10 * nodes, limit), impatient),
                values,
                residuals,
            )
            self.iterations += iterations
            if left <= goal:
                self.residual = max(self.residual, math.sqrt(max(left, 0) / (energy or 1)))
                return values
            if not impatient:
                raise ConvergenceError(
                    f"The fit did not converge in {self.iterations:,} iterations on {nodes:,} "
                    "teams. A small ridge, such as 0.1, makes it easier."
                )
            wanted = min(_MOST_CLUSTERS, math.isqrt(len(targets)), nodes // _LEAST_CLUSTER)
            labels, count = clusters(nodes, graph.home, graph.away, nodes // wanted)
            self._coarse = labels, factorise(*graph[:3], ridge, labels, count)


@kernel
def _right_side(
    home: Nodes, away: Nodes, weights: Floats, sign: float, targets: Floats, nodes: int
) -> tuple[Floats, float, float]:
    """Return the sums by node, the weighted sum of squares, and the largest target."""
    sums, energy, largest = np.zeros(nodes), 0.0, 0.0
    for edge in range(len(home)):
        flow = weight_of(weights, edge) * targets[edge]
        sums[home[edge]] += flow
        sums[away[edge]] += sign * flow
        energy += flow * targets[edge]
        largest = max(largest, abs(targets[edge]))
    return sums, energy, largest


@kernel
def remove_sums(values: Floats, component: Numbers, shares: Floats) -> None:
    """Make each component sum to zero, taking from its nodes in proportion to `shares`."""
    sums, sizes = np.zeros(len(values)), np.zeros(len(values))
    for node in range(len(values)):
        sums[component[node]] += values[node]
        sizes[component[node]] += shares[node]
    for node in range(len(values)):
        values[node] -= shares[node] * sums[component[node]] / sizes[component[node]]


@kernel
def _conjugate_gradients(
    problem: _Problem, preconditioner: _Preconditioner, aim: _Aim, values: Floats, residuals: Floats
) -> tuple[int, float]:
    """Improve `values` and `residuals` in place. Return the iterations and the squared residual."""
    (home, away, weights, degrees, component), sign, ridge = problem
    labels, factor, tiers, inverse_cuts = preconditioner
    goal, limit, impatient = aim
    nodes = len(values)
    inverses, steps, coarse = np.empty(nodes), np.empty(nodes), np.empty(len(factor))
    for node in range(nodes):
        inverses[node] = 1.0 / (degrees[node] + ridge) if degrees[node] > 0 else 0.0
    # The direction beside its product with the matrix: an edge then touches two cache lines.
    pairs = np.zeros((nodes, 2))
    left = earlier = np.inf
    for iteration in range(limit):
        if iteration % 16 == 15 and ridge == 0 and sign < 0:
            # Rounding leaves a part that no values can fit, and that would grow.
            remove_sums(residuals, component, degrees)
        for node in range(nodes):
            steps[node] = residuals[node] * inverses[node]
        if len(labels):
            coarse[:] = 0.0
            for node in range(nodes):
                coarse[labels[node]] += residuals[node]
            substitute(factor, coarse)
            for node in range(nodes):
                steps[node] += coarse[labels[node]]
        for tier in range(len(tiers)):
            sums = np.zeros(nodes)
            for node in range(nodes):
                sums[tiers[tier, node]] += residuals[node]
            for node in range(nodes):
                steps[node] += sums[tiers[tier, node]] * inverse_cuts[tier, tiers[tier, node]]
        before, left = left, 0.0
        for node in range(nodes):
            left += residuals[node] * steps[node]
        if not left > goal:
            return iteration, left
        if impatient and iteration % 3 == 0:
            if 3 * math.log(left / goal) > _SLOW * math.log(earlier / left):
                return iteration, left
            earlier = left

        turn, curvature = left / before, 0.0
        for node in range(nodes):
            pairs[node, 0] = steps[node] + turn * pairs[node, 0]
            pairs[node, 1] = ridge * pairs[node, 0]
        if len(weights) == 0 and sign < 0:
            for edge in range(len(home)):
                a, b = home[edge], away[edge]
                flow = pairs[a, 0] - pairs[b, 0]
                pairs[a, 1] += flow
                pairs[b, 1] -= flow
        else:
            for edge in range(len(home)):
                a, b = home[edge], away[edge]
                flow = weight_of(weights, edge) * (pairs[a, 0] + sign * pairs[b, 0])
                pairs[a, 1] += flow
                pairs[b, 1] += sign * flow
        for node in range(nodes):
            curvature += pairs[node, 0] * pairs[node, 1]
        length = left / curvature
        for node in range(nodes):
            values[node] += length * pairs[node, 0]
            residuals[node] -= length * pairs[node, 1]
    return limit, left
