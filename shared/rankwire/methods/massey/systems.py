"""A window of plays as a least-squares problem: a value for each team, and rows that should fit.

Between single sides, a row is a game, and the problem is one on a graph. With line-ups or more
sides, a row is a side, and is the mean of its players less the mean of its game's sides. That
gives the same sum of squares as every pair of sides would, at a cost that is linear in the sides.
"""

import math
from typing import Protocol

import numpy as np

from rankwire.columns.arrays import Bools, Floats, Numbers, Rows, kernel
from rankwire.errors import ConvergenceError
from rankwire.league.contests import Contests
from rankwire.league.history import lineups_of
from rankwire.methods.massey.graph import EQUAL_WEIGHTS, Graph, Nodes
from rankwire.methods.massey.solver import TOLERANCE, Solver, remove_sums
from rankwire.methods.protocols import Effort

ROUGH_TOLERANCE = 1e-5
_LEAST_RIDGE = 1e-100
"""Far below the weight of any game. A smaller ridge gives the same values, but can overflow."""
_LIGHTEST_CONTEST = 2.0**-30
"""Beside the heaviest. Without a ridge to hold them, lighter contests would be lost in rounding."""
_MOST_ITERATIONS = 20_000
_EXPLAINED = 1e-14
"""Venues that the values fit but for this share of their sum of squares are fitted exactly."""


class System(Protocol):
    """Minimises `sum(weight * (across(values) - target)**2) + ridge * sum(values**2)`."""

    ridge: float

    @property
    def hosted(self) -> Floats:
        """By row, what a home advantage of 1 adds to it."""

    @property
    def weights(self) -> Floats:
        """By row, or EQUAL_WEIGHTS."""

    @property
    def effort(self) -> Effort: ...

    def solve(self, targets: Floats) -> Floats:
        """The values, which sum to zero in each component. Raises ConvergenceError."""

    def across(self, values: Floats) -> Floats:
        """By row, what these values predict."""

    def values_for_venues(self) -> Floats | None:
        """Values that predict `hosted` exactly, if there are any."""


def least_squares(
    system: System, targets: Floats, home_advantage: bool
) -> tuple[Floats, float | None]:
    """Return the values and, if it is asked for and the games can tell it, the home advantage."""
    values = system.solve(targets)
    if not home_advantage or not system.hosted.any():
        return values, None
    heights = system.values_for_venues()
    if heights is not None and not system.ridge:
        return values, None
    shift = system.solve(system.hosted)
    if heights is not None:
        # Only the ridge tells the advantage from the values. It cancels out of the formula below,
        # which for a tiny ridge would divide noise by noise.
        advantage = dot(heights, values) / dot(heights, shift)
    else:
        # Frisch-Waugh-Lovell: take the values out of both targets and venues, then regress one on
        # the other.
        venues, misses = system.hosted - system.across(shift), targets - system.across(values)
        weighted = venues * system.weights if len(system.weights) else venues
        covariance = dot(weighted, misses) + system.ridge * dot(shift, values)
        advantage = covariance / (dot(weighted, venues) + system.ridge * dot(shift, shift))
    return values - advantage * shift, advantage


def dot(a: Floats, b: Floats) -> float:
    """Without BLAS, whose threads cost more than a short sum."""
    return float(np.einsum("i,i", a, b))


class Pairs:
    """See System. Each row is a game between two single sides."""

    def __init__(
        self, graph: Graph, hosted: Bools, ridge: float, tolerance: float = TOLERANCE
    ) -> None:
        self.graph, self.ridge = graph, ridge and max(ridge, _LEAST_RIDGE)
        self.across = graph.across
        self._is_hosted = hosted
        self._solver = Solver(graph, self.ridge, tolerance)
        self.solve = self._solver.solve

    @property
    def hosted(self) -> Floats:
        return self._is_hosted.astype(np.float64)

    @property
    def weights(self) -> Floats:
        return self.graph.weights

    @property
    def effort(self) -> Effort:
        return Effort(self._solver.iterations, self._solver.residual)

    def values_for_venues(self) -> Floats | None:
        """There are some if the venues cancel out round every cycle of games."""
        if self.graph.unbalanced(self._is_hosted).any():
            return None
        return Solver(self.graph.unweighted(), 0.0).solve(self.hosted)


class Sides:
    """See System. Each row is one side of a contest."""

    def __init__(
        self,
        plays: Rows,
        contests: Contests,
        weights: Floats,
        ridge: float,
        tolerance: float = TOLERANCE,
    ) -> None:
        """The contests' seats hold nodes, and `weights` are by play."""
        self.contests, self.ridge, self.effort = contests, ridge, Effort(0, 0.0)
        self._plays, self._tolerance = plays, tolerance
        self._lineups, self._sides = lineups_of(plays, contests), contests.sides
        self.nodes = int(contests.teams.max()) + 1
        if ridge < (least := weights.max() * _LIGHTEST_CONTEST):
            weights = np.maximum(weights, least)
        self._lightest = min(max(weights.min(), ridge) / weights.max(), 1.0)
        self.side_weights = np.repeat(weights, self._sides)
        """Each side's share in its game, which is the game's own weight."""
        self.weights = np.repeat(weights * self._sides / (self._sides - 1), self._sides)
        self.hosted = self.centred(self._lineups.at_home.astype(np.float64))
        # Linking each seat to the next one in its game connects just what the games do.
        linked = np.ones(len(contests.teams), np.bool_)
        linked[contests.first_seats[contests.first_sides[1:]] - 1] = False
        ends = (
            contests.teams[linked].view(np.uint32),
            contests.teams[np.roll(linked, 1)].view(np.uint32),
        )
        self.component = Graph.of(self.nodes, *ends, EQUAL_WEIGHTS).component

    def centred(self, by_side: Floats) -> Floats:
        """Take from each side the mean of its game's sides."""
        means = np.add.reduceat(by_side, self.contests.first_sides[:-1]) / self._sides
        return by_side - np.repeat(means, self._sides)

    def means(self, values: Floats) -> Floats:
        """By side, the mean of its players' values."""
        return self._lineups.mean(values[self.contests.teams])

    def across(self, values: Floats) -> Floats:
        return self.centred(self.means(values))

    def by_node(self, by_side: Floats) -> Floats:
        """For each node, the sum over the sides that it has played on."""
        by_seat = np.repeat(by_side, self.contests.players)
        return np.asarray(np.bincount(self.contests.teams, by_seat, self.nodes), np.float64)

    def diagonal(self) -> Floats:
        """That of the normal equations."""
        return self.by_node(self.side_weights / self.contests.players**2) + self.ridge

    def solve(self, targets: Floats) -> Floats:
        """Conjugate gradients, preconditioned by the diagonal."""
        diagonal, energy = self.diagonal(), dot(self.weights * targets, targets)
        residuals = self.by_node(self.weights * targets / self.contests.players)
        # The promise is of an absolute error, so huge targets and faint games need more digits.
        digits = math.sqrt(self._lightest) * 100 / max(np.abs(targets).max(), 100)
        goal = max(self._tolerance * digits, 1e-15) ** 2 * energy
        values, direction, left = np.zeros(self.nodes), np.zeros(self.nodes), math.inf
        for iteration in range(_MOST_ITERATIONS):
            if (
                iteration % 16 == 15
            ):  # Rounding leaves a part that no values can fit, and that would grow.
                remove_sums(residuals, self.component, diagonal)
            steps = residuals / diagonal
            before, left = left, dot(residuals, steps)
            if not left > goal:
                residual = max(self.effort.residual, math.sqrt(max(left, 0) / (energy or 1)))
                self.effort = Effort(self.effort.iterations + iteration, residual)
                remove_sums(values, self.component, np.ones(self.nodes))
                return values
            direction = steps + left / before * direction
            remove_sums(direction, self.component, np.ones(self.nodes))
            product = (
                _normal_product(self.contests, self.weights, direction) + self.ridge * direction
            )
            length = left / dot(direction, product)
            values += length * direction
            residuals -= length * product
        raise ConvergenceError(
            f"The fit did not converge in {_MOST_ITERATIONS:,} iterations on {self.nodes:,} teams. "
            "A larger ridge makes it easier."
        )

    def values_for_venues(self) -> Floats | None:
        # With a ridge like a game's weight, the general formula is sound either way.
        if self.ridge > 1e-3 * self.side_weights.max():
            return None
        plain = Sides(self._plays, self.contests, np.ones(len(self._plays)), 0.0)
        heights = plain.solve(self.hosted)
        misses = self.hosted - self.across(heights)
        return heights if dot(misses, misses) < _EXPLAINED * dot(self.hosted, self.hosted) else None


def with_nodes(contests: Contests, teams: int) -> tuple[Numbers, Contests]:
    """Return each node's team, and the contests with nodes in their seats."""
    members, nodes = _number_seats(contests.teams, teams)
    return members, contests._replace(teams=nodes)


@kernel
def edges(plays: Rows, teams: int) -> tuple[Numbers, Nodes, Nodes]:
    """Return each node's team, and the home and the away node of each play.

    Nodes are numbered by first game, so that no bit depends on how the league numbers its teams.
    """
    nodes, members, count = np.zeros(teams, np.uint32), np.empty(teams, np.int32), 0
    home, away = np.empty(len(plays), np.uint32), np.empty(len(plays), np.uint32)
    for edge in range(len(plays)):
        play = plays[edge]
        for team in (play.home, play.away):
            if nodes[team] == 0:
                members[count] = team
                count += 1
                nodes[team] = count
        home[edge], away[edge] = nodes[play.home] - 1, nodes[play.away] - 1
    return members[:count], home, away


@kernel
def _number_seats(seats: Numbers, teams: int) -> tuple[Numbers, Numbers]:
    nodes, members, count = np.zeros(teams, np.int32), np.empty(teams, np.int32), 0
    numbered = np.empty(len(seats), np.int32)
    for seat, team in enumerate(seats):
        if nodes[team] == 0:
            members[count] = team
            count += 1
            nodes[team] = count
        numbered[seat] = nodes[team] - 1
    return members[:count], numbered


@kernel
def _normal_product(contests: Contests, weights: Floats, values: Floats) -> Floats:
    """Multiply by the matrix of the normal equations, without its ridge."""
    first_sides, first_seats, nodes = contests.first_sides, contests.first_seats, contests.teams
    product, means = np.zeros(len(values)), np.empty(len(weights))
    for contest in range(len(first_sides) - 1):
        first, end, centre = first_sides[contest], first_sides[contest + 1], 0.0
        for side in range(first, end):
            total = 0.0
            for seat in range(first_seats[side], first_seats[side + 1]):
                total += values[nodes[seat]]
            means[side - first] = total / (first_seats[side + 1] - first_seats[side])
            centre += means[side - first] / (end - first)
        for side in range(first, end):
            flow = (
                weights[side]
                * (means[side - first] - centre)
                / (first_seats[side + 1] - first_seats[side])
            )
            for seat in range(first_seats[side], first_seats[side + 1]):
                product[nodes[seat]] += flow
    return product
