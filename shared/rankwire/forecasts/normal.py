"""The standard normal distribution, for arrays."""

from functools import cache
from statistics import NormalDist

import numpy as np

from rankwire.columns.arrays import Floats

LOG_ODDS = 1.7
"""A logistic curve is closest to a normal one that is this many times as wide."""
FACES = 1 << 16
"""A die is a random number of 16 bits."""
_LEAST_CHANCE = 1e-15
"""Keeps the quantile of an impossible or a certain result finite."""
_STANDARD = NormalDist()


def cdf(values: Floats) -> Floats:
    return np.array(list(map(_STANDARD.cdf, values.tolist())))


def quantiles(chances: Floats) -> Floats:
    bounded = np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
    return np.array(list(map(_STANDARD.inv_cdf, bounded.tolist())))


@cache
def by_dice() -> Floats:
    """Equally likely values, one for each face of a die. A look-up is quicker than a draw."""
    return quantiles((np.arange(FACES) + 0.5) / FACES)
