"""Numbers for strings, in order of first sight.

A dict would cost about 140 bytes a game id and a Python call for each; this costs about 30 bytes.
"""

import secrets

import numpy as np

from rankwire.ratings.arrays import Bytes, Ints, Numbers, inlined, kernel, with_room
from rankwire.ratings.texts import Texts, same_text, word

ABSENT = -1
_FULL = 0.75
# Drawn afresh in each process, so that no feed can be built to collide. Numbers never depend on it.
_SEED = secrets.randbits(63)


class Names:
    """A set of strings that only grows. One thread may add while others read."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._count = 0
        self._data = np.empty(64, np.uint8)
        self._starts = np.zeros(8, np.int64)
        self._slots = np.zeros(16, np.int64)
        """Open addressing: 31 bits of hash, then 32 of number + 1. Zero is an empty slot."""

    def __len__(self) -> int:
        return self._count

    @property
    def texts(self) -> Texts:
        """The strings so far, by number."""
        count = self._count
        return Texts(self._data, self._starts[: count + 1])

    def add(self, texts: Texts, indices: Numbers | None = None) -> Numbers:
        """Number `texts`, or those at `indices`. ABSENT stays so, as does a name past the limit."""
        numbers = _numbers(texts, indices)
        done = 0
        while True:
            done, self._count = _number(
                numbers, done, texts.data, texts.starts,
                self._slots, self._data, self._starts, self._count, self._limit, _SEED,
            )  # fmt: skip
            if done == len(numbers):
                return numbers
            self._make_room(int(texts.starts[numbers[done] + 1] - texts.starts[numbers[done]]))

    def find(self, texts: Texts, indices: Numbers | None = None) -> Numbers:
        """As `add`, but a new name is ABSENT."""
        numbers, count = _numbers(texts, indices), self._count
        _number(
            numbers, 0, texts.data, texts.starts,
            self._slots, self._data, self._starts, count, count, _SEED,
        )  # fmt: skip
        return numbers

    def number(self, name: str) -> int:
        return int(self.find(Texts.of([name]))[0])

    def _make_room(self, size: int) -> None:
        used = int(self._starts[self._count])
        self._data = with_room(self._data, used, used + size)
        self._starts = with_room(self._starts, self._count + 1, self._count + 2)
        if self._count >= len(self._slots) * _FULL:
            # Long steps save rehashing, until the empty slots are a lot of memory.
            factor = 4 if len(self._slots) < 1 << 22 else 2
            self._slots = _rehashed(self._slots, np.zeros(factor * len(self._slots), np.int64))


def _numbers(texts: Texts, indices: Numbers | None) -> Numbers:
    return np.arange(len(texts), dtype=np.int32) if indices is None else np.array(indices, np.int32)


@inlined
def _hash(data: Bytes, start: int, end: int, seed: int) -> int:
    """Multiply and fold, a word at a time, cut to 31 bits."""
    state = np.uint64(seed)
    for i in range(start, end, 8):
        state = (state ^ word(data, i, end)) * np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(32)
    state *= np.uint64(0xD6E8FEB86659FD93)
    return np.int64(state >> np.uint64(33))  # type: ignore[return-value]


@kernel
def _number(
    numbers: Numbers, first: int, data: Bytes, starts: Ints,
    slots: Ints, own_data: Bytes, own_starts: Ints, count: int, limit: int, seed: int,
) -> tuple[int, int]:  # fmt: skip
    """Replace indices by numbers until room runs out. Return how far it got, and the count."""
    mask, most = len(slots) - 1, len(slots) * _FULL
    for i in range(first, len(numbers)):
        if numbers[i] == ABSENT:
            continue
        start, end = starts[numbers[i]], starts[numbers[i] + 1]
        size = end - start
        hashed = _hash(data, start, end - 1, seed)
        slot, found = hashed & mask, ABSENT
        while slots[slot] != 0:
            number = (slots[slot] & 0xFFFFFFFF) - 1
            if slots[slot] >> 32 == hashed and number < count:
                own = own_starts[number]
                own_size = own_starts[number + 1] - own
                if own_size == size and same_text(own_data, own, data, start, size - 1):
                    found = number
                    break
            slot = (slot + 1) & mask
        if found == ABSENT and count < limit:
            own = own_starts[count]
            if own + size > len(own_data) or count + 2 > len(own_starts) or count >= most:
                return i, count
            for byte in range(size):
                own_data[np.uint64(own + byte)] = data[np.uint64(start + byte)]
            own_starts[count + 1] = own + size
            slots[slot] = hashed << 32 | (count + 1)
            found = count
            count += 1
        numbers[i] = found
    return len(numbers), count


@kernel
def _rehashed(slots: Ints, larger: Ints) -> Ints:
    mask = len(larger) - 1
    for entry in slots:
        if entry != 0:
            slot = (entry >> 32) & mask
            while larger[slot] != 0:
                slot = (slot + 1) & mask
            larger[slot] = entry
    return larger
