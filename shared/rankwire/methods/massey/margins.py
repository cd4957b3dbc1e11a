"""What each side of a contest should fit: the sum of its margins over all its game's sides."""

from typing import Any, Literal

import numpy as np

from rankwire.columns.arrays import Floats, Ints, Rows
from rankwire.league.contests import Contests
from rankwire.limits import MAX_SCORE


def side_margins(plays: Rows, contests: Contests, cap: float) -> Floats:
    """By side, the mean of its margins against every side of its game, itself included.

    A pair's margin is its difference in score where both have one, and else 1, 0 or -1 by place.
    Sorting finds the sums without going through the pairs.
    """
    sides, firsts = contests.sides, contests.first_sides[:-1]
    sums, of_two = np.zeros(len(contests.places)), sides == 2
    sums[firsts[of_two]] = np.clip(plays["margin"][of_two], -cap, cap)
    sums[firsts[of_two] + 1] = -sums[firsts[of_two]]

    games = np.repeat(np.arange(len(sides)), sides)
    many = np.flatnonzero(~of_two[games])
    scored = many[~np.isnan(contests.scores[many])]
    step = min(cap, 1.0)
    sums[many] = step * _sum_of_signs(games[many], -contests.places[many])
    sums[scored] -= step * _sum_of_signs(games[scored], -contests.places[scored])
    sums[scored] += _sum_of_differences(games[scored], contests.scores[scored], cap)
    return sums / sides[games]


class _Sorted:
    """Values in order within each game. Complex numbers sort by their real part first."""

    def __init__(self, games: Ints, values: Floats) -> None:
        self._games = games
        self.keys = np.sort(self._key(values))
        self.first, self.end = self.below(-np.inf), self.below(np.inf)

    def below(self, bounds: Floats | float, side: Literal["left", "right"] = "left") -> Ints:
        """For each value, the place among the keys of this bound within its game."""
        return np.searchsorted(self.keys, self._key(bounds), side)  # type: ignore[no-any-return]

    def _key(self, values: Floats | float) -> Any:
        keys = self._games.astype(np.complex128)
        keys.imag = values
        return keys


def _sum_of_signs(games: Ints, values: Floats) -> Ints:
    """For each value, how many in its game are lower, less how many are higher."""
    order = _Sorted(games, values)
    return (order.below(values) - order.first) - (order.end - order.below(values, "right"))


def _sum_of_differences(games: Ints, values: Floats, cap: float) -> Floats:
    """For each value, the sum of its differences from those in its game, each held within `cap`."""
    order, cap = _Sorted(games, values), min(cap, 2.0 * MAX_SCORE)
    low, high = order.below(values - cap), order.below(values + cap)
    # In long floats, as the running total passes through every game.
    totals = np.append(0, np.cumsum(order.keys.imag, dtype=np.longdouble))
    within = (high - low) * values - (totals[high] - totals[low]).astype(np.float64)
    return within + cap * ((low - order.first) - (order.end - high))  # type: ignore[no-any-return]
