"""The standard normal distribution, for arrays."""

from functools import cache
from statistics import NormalDist

import numpy as np

from rankwire.columns.arrays import Floats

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
    """Equally likely values, one for each 16-bit number. A look-up is quicker than a draw."""
    return quantiles((np.arange(1 << 16) + 0.5) / (1 << 16))
