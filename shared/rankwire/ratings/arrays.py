"""What the compiled code shares: array types, the compiler's options, and growth."""

from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Bools = NDArray[np.bool_]
Numbers = NDArray[np.int32]
"""Games, teams or stages, by their number in a league or a batch."""
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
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
    compiled = njit(cache=True, nogil=True, error_model="numpy")(function)
    # numba checks its cache against the kernel's own file only. But a kernel holds the functions
    # and constants that it takes from other files, so a change to any source must discard it.
    index = compiled._cache._cache_file
    index._source_stamp = index._source_stamp, _SOURCES
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """Compile a step of a kernel's inner loop into its callers. It may not allocate."""
    # Without the runtime, passing an array costs no atomic reference count.
    return cast(_Function, njit(forceinline=True, _nrt=False, error_model="numpy")(function))


def with_room(array: NDArray[Any], used: int, needed: int) -> NDArray[Any]:
    """Return `array`, or a larger one that starts with its first `used` items."""
    if needed <= len(array):
        return array
    # Pages cost nothing until they are written, and each copy is dear: take long steps.
    step = min(array.nbytes * (1 if array.nbytes < 1 << 16 else 15), 1 << 30) // array.itemsize
    larger = np.empty(max(needed, len(array)) + step, array.dtype)
    # As bytes, because numpy copies structured arrays a field at a time.
    larger[:used].view(np.uint8)[:] = array[:used].view(np.uint8)
    return larger
