"""Work on many rows, a block at a time on every core."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

BLOCK_ROWS = 1 << 15
"""Few enough to stay in the processor's cache."""
_MOST_THREADS = 4

_Answer = TypeVar("_Answer")


def in_blocks(count: int, work: Callable[[slice], _Answer]) -> Iterator[_Answer]:
    """Yield the answer for each block of rows, in order. `work` should release the GIL."""
    blocks = [slice(start, start + BLOCK_ROWS) for start in range(0, count, BLOCK_ROWS)]
    if len(blocks) < 2:
        yield from map(work, blocks)
        return
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        yield from threads.map(work, blocks)
