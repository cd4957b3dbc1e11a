"""A schedule as a graph: teams are its nodes, and games its weighted edges."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankwire.columns.arrays import Bools, Floats, Ints, Numbers, inlined, kernel

Nodes = NDArray[np.uint32]
"""Unsigned, so that compiled code need not test for a negative index."""
EQUAL_WEIGHTS = np.empty(0)
_TIER_RATIO = 8


class Graph(NamedTuple):
    home: Nodes
    away: Nodes
    weights: Floats
    """By edge, or EQUAL_WEIGHTS if each is 1."""
    degrees: Floats
    """By node, the weight of its edges."""
    component: Numbers
    """By node, a label from 0 up that connected nodes share."""

    @classmethod
    def of(cls, nodes: int, home: Nodes, away: Nodes, weights: Floats) -> "Graph":
        return cls(home, away, weights, *_survey(nodes, home, away, weights))

    def unweighted(self) -> "Graph":
        return Graph.of(len(self.degrees), self.home, self.away, EQUAL_WEIGHTS)

    def edge_weights(self) -> Floats:
        return self.weights if len(self.weights) else np.ones(len(self.home))

    def across(self, values: Floats) -> Floats:
        """By edge, the home node's value less the away node's."""
        return values[self.home] - values[self.away]

    def unbalanced(self, steps: Bools, *, odd: bool = False) -> Bools:
        """By component, whether `steps`, signed by direction, sum to other than 0 round a cycle.

        With `odd`, whether they sum to an odd number.
        """
        return _unbalanced(self.home, self.away, self.component, steps, 1 if odd else -1)

    def tiers(self, ridge: float) -> tuple[Numbers, Floats]:
        """Groups of nodes that are tied far more strongly to each other than to the rest.

        Each row is for a lower least weight of a tie. The first array labels each node's group.
        The second has, by label, 1 / the weight that leaves the group, or 0 if it is not new.
        """
        nodes, labels, inverses = len(self.degrees), [], []
        least, last_sizes = 1.0, np.ones(nodes, np.int64)
        while (least := least / _TIER_RATIO) > max(self.weights.min(), ridge):
            ties = self.weights >= least
            group = Graph.of(nodes, self.home[ties], self.away[ties], EQUAL_WEIGHTS).component
            ends, sizes = (group[self.home], group[self.away]), np.bincount(group, minlength=nodes)
            leaving = self.weights * (ends[0] != ends[1])
            cuts = np.add(*(np.bincount(end, leaving, nodes) for end in ends))
            is_new = np.bincount(group, sizes[group] > last_sizes, nodes) * cuts > 0
            labels.append(group)
            inverses.append(is_new / np.where(is_new, cuts + ridge * sizes, 1))
            last_sizes = sizes[group]
        return np.array(labels), np.array(inverses)


@inlined
def weight_of(weights: Floats, edge: int) -> float:
    return weights[edge] if len(weights) else 1.0


@inlined
def _root(parents: Nodes, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _survey(nodes: int, home: Nodes, away: Nodes, weights: Floats) -> tuple[Floats, Numbers]:
    degrees, parents = np.zeros(nodes), np.empty(nodes, np.uint32)
    for edge in range(len(home)):
        degrees[home[edge]] += weight_of(weights, edge)
        degrees[away[edge]] += weight_of(weights, edge)
    for node in range(nodes):
        parents[node] = node
    apart = nodes
    for edge in range(len(home)):
        if parents[home[edge]] != parents[away[edge]]:
            a, b = _root(parents, home[edge]), _root(parents, away[edge])
            parents[max(a, b)] = min(a, b)
            apart -= a != b
            if apart == 1:
                break
    # A parent is never above its child, so it is labelled first.
    component, count = np.empty(nodes, np.int32), 0
    for node in range(nodes):
        component[node] = count if parents[node] == node else component[parents[node]]
        count += parents[node] == node
    return degrees, component


@inlined
def _climb(parents: Ints, heights: Ints, node: Any) -> tuple[int, int]:
    """Return a node's root and its height above it, halving the path on the way."""
    height = 0
    while parents[node] != node:
        heights[node] += heights[parents[node]]
        parents[node] = parents[parents[node]]
        height += heights[node]
        node = parents[node]
    return node, height


@kernel
def _unbalanced(home: Nodes, away: Nodes, component: Numbers, steps: Bools, mask: int) -> Bools:
    parents, heights = np.arange(len(component)), np.zeros(len(component), np.int64)
    found = np.zeros(len(component), np.bool_)
    for edge in range(len(home)):
        label = component[home[edge]]
        if not found[label]:
            a, above_a = _climb(parents, heights, np.int64(home[edge]))
            b, above_b = _climb(parents, heights, np.int64(away[edge]))
            gap = above_b + steps[edge] - above_a
            if a != b:
                parents[a], heights[a] = b, gap
            elif gap & mask:
                found[label] = True
    return found


@kernel
def clusters(nodes: int, home: Nodes, away: Nodes, size: int) -> tuple[Nodes, int]:
    """Grow connected clusters of about `size` nodes, breadth first. Return labels and a count.

    Label 0 is for the nodes of components too small to hold a cluster.
    """
    starts = np.zeros(nodes + 2, np.int64)
    for edge in range(len(home)):
        starts[home[edge] + 2] += 1
        starts[away[edge] + 2] += 1
    for node in range(nodes):
        starts[node + 2] += starts[node + 1]
    neighbours = np.empty(2 * len(home), np.uint32)
    for edge in range(len(home)):
        for node, other in ((home[edge], away[edge]), (away[edge], home[edge])):
            neighbours[starts[node + 1]] = other
            starts[node + 1] += 1

    labels, taken = np.zeros(nodes, np.uint32), np.zeros(nodes, np.bool_)
    queue, count = np.empty(size, np.int64), 1
    for seed in range(nodes):
        if taken[seed]:
            continue
        queue[0], taken[seed] = seed, True
        head, tail, adjacent = 0, 1, 0
        while head < tail < size:
            for other in neighbours[starts[queue[head]] : starts[queue[head] + 1]]:
                adjacent = max(adjacent, labels[other])
                if not taken[other] and tail < size:
                    queue[tail], taken[other] = other, True
                    tail += 1
            head += 1
        scrap = 2 * tail < size
        for member in queue[:tail]:
            labels[member] = adjacent if scrap else count
        count += not scrap
    return labels, count
