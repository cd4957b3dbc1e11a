"""What the compiled code shares: array types, the compiler's options, and growth."""

from collections.abc import Callable, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core.types.misc import unliteral
from numpy.typing import ArrayLike, DTypeLike, NDArray

from rankwire.columns.pages import expect_growth

Bytes = NDArray[np.uint8]
Bools = NDArray[np.bool_]
Numbers = NDArray[np.int32]
"""Games, teams or stages, by their number in a league or a batch."""
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Words = NDArray[np.uint64]
Rows = NDArray[Any]
"""A structured array."""

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _digest_of_sources() -> bytes:
    digest = blake2b()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()


_SOURCES = _digest_of_sources()


def kernel(function: _Function) -> _Function:
    """Compile a function. Without fastmath, results do not depend on how the work is split."""
    compiled = njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    # numba checks its cache against the kernel's own file only. But a kernel holds the functions
    # and constants that it takes from other files, so a change to any source must discard it.
    index = compiled._cache._cache_file
    index._source_stamp = index._source_stamp, _SOURCES
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """Compile a step of a kernel's inner loop into its callers. It may not allocate."""
    # Without the runtime, passing an array costs no atomic reference count.
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiled = njit(forceinline=True, error_model="numpy", **options)(function)
    # numba would compile it anew for each constant that it is called with.
    template = compiled.get_call_template
    compiled.get_call_template = lambda types, named: template(tuple(map(unliteral, types)), named)
    return cast(_Function, compiled)


def with_room(array: NDArray[Any], used: int, needed: int) -> NDArray[Any]:
    """Return `array`, or a larger one that starts with its first `used` items."""
    if needed <= len(array):
        expect_growth(array, used, needed)
        return array
    # Memory costs nothing until it is written, whereas each copy costs time, so take long steps.
    size = needed * array.itemsize
    step = min(size * (1 if size < 1 << 16 else 15), 1 << 30) // array.itemsize
    larger = np.empty(needed + step, array.dtype)
    # As bytes, because numpy copies structured arrays a field at a time.
    larger[:used].view(np.uint8)[:] = array[:used].view(np.uint8)
    return larger


def join_rows(parts: Sequence[Rows]) -> Rows:
    """Concatenate structured arrays of one type, as bytes."""
    as_bytes = [np.ascontiguousarray(part).view(np.uint8) for part in parts]
    return np.concatenate(as_bytes).view(parts[0].dtype)


def copy_rows(rows: Rows) -> Rows:
    return join_rows([rows])


def as_words(rows: Rows) -> Words:
    """The same memory, with each row as a row of 64-bit words."""
    return rows.view(np.uint64).reshape(len(rows), rows.itemsize // 8)


def ranges(starts: Ints, ends: Ints) -> Ints:
    """The numbers from each start up to its end, one range after another."""
    sizes = ends - starts
    numbers: Ints = np.repeat(ends - sizes.cumsum(), sizes) + np.arange(sizes.sum())
    return numbers


def starts_of(sizes: ArrayLike) -> Ints:
    """Where each of some consecutive runs starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


class Growing:
    """An array that grows at its end, and whose new items start as `blank`."""

    def __init__(self, kind: DTypeLike, blank: Any = None) -> None:
        """Without a `blank`, new items are left as they are in memory."""
        self.items: NDArray[Any] = np.empty(0, kind)
        self._room, self._blank = self.items, blank

    def resize(self, count: int) -> NDArray[Any]:
        """Make it hold `count` items, and return them."""
        used = len(self.items)
        if count != used:
            self._room = with_room(self._room, used, count)
            self.items = self._room[:count]
            if self._blank is not None and count > used:
                self.items[used:] = self._blank
        return self.items
