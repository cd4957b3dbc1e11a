"""The inverse of a symmetric positive definite matrix, for standard errors."""

from functools import cache
from threading import Lock
from typing import Any

import numpy as np

from rankwire.columns.arrays import Floats

MOST_TEAMS = 2000
"""An inverse takes time in the cube of the teams, and memory in their square."""
_BLOCK = 48
"""Up to this size, a matrix is inverted whole."""
_BLAS_SETTING = Lock()


def inverse(matrix: Floats) -> Floats:
    """Raises LinAlgError if the matrix is singular."""
    if len(matrix) <= _BLOCK:
        return _by_blocks(matrix)
    # On a busy machine, BLAS threads wait on each other for many times the work itself.
    with _BLAS_SETTING, _thread_pools().limit(limits=1, user_api="blas"):
        return _by_blocks(matrix)


def centred_variances(covariance: Floats, component: Any) -> Floats:
    """The variance of each of the first values, less the mean of its component."""
    nodes, sizes = len(component), np.bincount(component)
    block = covariance[:nodes, :nodes]
    sums = (block if len(sizes) == 1 else block * (component[:, None] == component)).sum(axis=1)
    totals = np.bincount(component, sums) / sizes**2
    return np.diag(block) - 2 * sums / sizes[component] + totals[component]  # type: ignore[no-any-return]


def _by_blocks(matrix: Floats) -> Floats:
    """Through the Schur complement, as matrix products are far faster than LAPACK's inverse."""
    if len(matrix) <= _BLOCK:
        return np.linalg.inv(matrix)  # type: ignore[return-value]
    half, found = len(matrix) // 2, np.empty_like(matrix)
    first, link = _by_blocks(matrix[:half, :half]), matrix[:half, half:]
    solved = first @ link
    found[half:, half:] = second = _by_blocks(matrix[half:, half:] - link.T @ solved)
    found[:half, half:] = corner = -solved @ second
    found[half:, :half] = corner.T
    found[:half, :half] = first - corner @ solved.T
    return found


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

    return ThreadpoolController()
