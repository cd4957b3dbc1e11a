"""The distinct values of a long column that has few, found without comparing any text."""

from typing import Any

import numpy as np

from rankwire.columns.arrays import Ints, Numbers, Words, kernel

_MOST = 1 << 16
"""With more distinct values than this, the hash table no longer stays in the processor's cache."""
_SLOT_BITS = 18


def numbered(array: Any) -> tuple[Ints, Numbers] | None:
    """Return the first row of each distinct item and each row's number, or None if there are many.

    The items are compared as 8 bytes: numbers by their bits, and Python's objects by identity.
    """
    words = np.frombuffer(np.ascontiguousarray(array).data, np.uint64)
    codes, firsts = np.empty(len(words), np.int32), np.empty(_MOST, np.int64)
    count = _number(words, codes, firsts, np.zeros(1 << _SLOT_BITS, np.int32))
    return None if count < 0 else (firsts[:count], codes)


@kernel
def _number(words: Words, codes: Numbers, firsts: Ints, slots: Numbers) -> int:
    """`slots` is a hash table of numbers plus one. Return the count, or -1 if it is too high."""
    seen, count = np.empty(len(firsts), np.uint64), 0
    for i in range(len(words)):
        word = words[i]
        mixed = (word ^ word >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
        slot = mixed >> np.uint64(64 - _SLOT_BITS)
        while slots[slot] != 0 and seen[np.uint32(slots[slot] - 1)] != word:
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        if slots[slot] == 0:
            if count == len(firsts):
                return -1
            seen[count], firsts[count] = word, i
            count += 1
            slots[slot] = count
        codes[i] = slots[slot] - 1
    return count
