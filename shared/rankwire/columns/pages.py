"""Memory that a growing array will soon write to, fetched from the system ahead of time.

The first write to a page waits while the system zeroes it. On a virtual machine that can take as
long as all the rest of rating a game, and another core can see to it.
"""

import ctypes
import mmap
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

_STEP = 2 << 20
"""A huge page."""
_MOST_AHEAD = 8 * _STEP
_POPULATE_WRITE = 23
"""Advice to Linux, from 5.14 on. It changes no byte, and an older system only refuses it."""
_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3
"""The numbers of these settings in mallopt(3)."""


def expect_growth(array: Any, used: int, needed: int) -> None:
    """The array is growing from `used` items to `needed`, and may well grow by as much again."""
    start, end = used * array.itemsize, needed * array.itemsize
    if start > _STEP and start // _STEP < end // _STEP and sys.platform == "linux":
        _thread().submit(_populate, array, end, min(end - start, _MOST_AHEAD) + _STEP)


@cache
def _thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "pages")


def _populate(array: Any, start: int, size: int) -> None:
    address, size = array.ctypes.data + start, min(size, array.nbytes - start)
    page = ctypes.c_void_p(address - address % mmap.PAGESIZE)
    ctypes.CDLL(None).madvise(page, ctypes.c_size_t(size), _POPULATE_WRITE)


def keep_freed_memory() -> None:
    """Have glibc keep the few megabytes that each batch frees, as the next will need them again.

    It changes the whole process, so it is for a service to call, and not for the library.
    """
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(_TRIM_THRESHOLD, 64 << 20)
        libc.mallopt(_MMAP_THRESHOLD, 16 << 20)
        libc.mallopt(_TOP_PAD, 16 << 20)
