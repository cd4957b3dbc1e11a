"""Many rows, taken a block at a time."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

BLOCK_ROWS = 1 << 15
"""Few enough to stay in the processor's cache."""
_MOST_THREADS = 4

_Answer = TypeVar("_Answer")


def in_blocks(count: int, work: Callable[[slice], _Answer]) -> Iterator[_Answer]:
    """Yield each block's answer, in order. All cores are used if `work` releases the GIL."""
    blocks = [slice(start, start + BLOCK_ROWS) for start in range(0, count, BLOCK_ROWS)]
    if len(blocks) < 2:
        yield from map(work, blocks)
        return
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        yield from threads.map(work, blocks)


def runs_within(sizes: ArrayLike, most: int) -> Iterator[slice]:
    """Divide items, in order, into runs of at most this size in all. A larger item stands alone."""
    ends, start = np.cumsum(sizes), 0
    while start < len(ends):
        used = ends[start - 1] if start else 0
        stop = max(start + 1, int(ends.searchsorted(used + most, "right")))
        yield slice(start, stop)
        start = stop
