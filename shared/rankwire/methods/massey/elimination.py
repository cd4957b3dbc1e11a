"""Dense elimination for a graph's equations, accurate however unequal the weights are.

Each pivot is a sum of weights and never a difference, as in Grassmann, Taksar and Heyman,
"Regenerative analysis and steady state distributions for Markov chains" (1985). So the last node
of each component gets a pivot of exactly zero, and is held at zero.
"""

import numpy as np

from rankwire.columns.arrays import Floats, inlined, kernel
from rankwire.methods.massey.graph import Nodes, weight_of


@inlined
def _add_scaled(target: Floats, scale: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += scale * source[i]


@kernel
def factorise(
    home: Nodes, away: Nodes, weights: Floats, ridge: float, labels: Nodes, count: int
) -> Floats:
    """Eliminate the graph in which the nodes with one label are joined.

    The diagonal holds 1 / pivot, and the rest the weights as each node was eliminated.
    """
    links, grounds = np.zeros((count, count)), np.zeros(count)
    for edge in range(len(home)):
        a, b = labels[home[edge]], labels[away[edge]]
        links[min(a, b), max(a, b)] += weight_of(weights, edge)
    for label in labels:
        grounds[label] += ridge
    for k in range(count):
        pivot = grounds[k]
        for i in range(k + 1, count):
            pivot += links[k, i]
        links[k, k] = 1.0 / pivot if pivot > 0 else 0.0
        for i in range(k + 1, count):
            if links[k, i] > 0:
                links[i, k] = links[k, i]
                grounds[i] += links[k, i] / pivot * grounds[k]
                _add_scaled(links[i, i + 1 :], links[k, i] / pivot, links[k, i + 1 :])
    return links


@inlined
def _substitute_back(factor: Floats, sums: Floats) -> None:
    for k in range(len(sums) - 1, -1, -1):
        sums[k] *= factor[k, k]
        _add_scaled(sums[:k], sums[k], factor[k, :k])


@kernel
def substitute(factor: Floats, sums: Floats) -> None:
    """Turn a right-hand side into the solution, in place."""
    for k in range(len(sums)):
        _add_scaled(sums[k + 1 :], sums[k] * factor[k, k], factor[k, k + 1 :])
    _substitute_back(factor, sums)


@kernel
def solve_by_edge(
    home: Nodes, away: Nodes, weights: Floats, ridge: float, targets: Floats, factor: Floats
) -> Floats:
    """Solve with the right-hand side kept by edge: summed by node, a light edge would be lost."""
    count = len(factor)
    flows, sums, grounds = np.zeros((count, count)), np.zeros(count), np.full(count, ridge)
    for edge in range(len(home)):
        a, b, flow = home[edge], away[edge], weight_of(weights, edge) * targets[edge]
        flows[min(a, b), max(a, b)] += flow if a < b else -flow
    for k in range(count):
        to_ground = sums[k]
        for i in range(k + 1, count):
            if factor[k, i] > 0:
                share, mean = factor[k, i] * factor[k, k], flows[k, i] * factor[k, k]
                _add_scaled(flows[i, i + 1 :], share, flows[k, i + 1 :])
                _add_scaled(flows[i, i + 1 :], -mean, factor[k, i + 1 :])
                sums[i] += share * to_ground - mean * grounds[k]
                grounds[i] += share * grounds[k]
                sums[k] += flows[k, i]
    _substitute_back(factor, sums)
    return sums
