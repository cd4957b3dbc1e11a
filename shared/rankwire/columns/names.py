"""Numbers for strings, in order of first sight.

A dict would cost about 140 bytes a game id and a Python call for each; this costs about 30 bytes.
"""

import secrets
from typing import NamedTuple

import numpy as np

from rankwire.columns.arrays import Bytes, Ints, Numbers, inlined, kernel, with_room
from rankwire.columns.texts import NO_TEXTS, Packed, Texts, copy_text, same_text, word

ABSENT = -1
_FULL = 0.75
"""The share of the hash table's slots that may be taken before it grows."""
_BLOCK = 64
"""How many strings are hashed at once, so that their slots are fetched from memory together."""
# Drawn afresh in each process, so that no feed can be built to collide. Numbers never depend on it.
_SEED = secrets.randbits(63)


class _HashTable(NamedTuple):
    slots: Ints
    """Open addressing: 31 bits of hash, then 32 of number + 1. Zero is an empty slot."""
    data: Bytes
    starts: Ints
    seed: int


class Names:
    """A set of strings that only grows. While one thread uses it, others may read its `texts`."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._count = 0
        self._hashed = 0
        """How many of the strings are in the hash table. Those from `extend` wait for a search."""
        self._table = _HashTable(
            np.zeros(16, np.int64), np.empty(64, np.uint8), np.zeros(8, np.int64), _SEED
        )

    def __len__(self) -> int:
        return self._count

    @property
    def texts(self) -> Texts:
        """The strings so far, by number."""
        count, table = self._count, self._table
        return Texts(table.data, table.starts[: count + 1])

    def since(self, count: int) -> Texts:
        """The strings that were added after the first `count`."""
        return self.texts.slice(count, self._count) if count < self._count else NO_TEXTS

    def add(self, texts: Texts, indices: Numbers | None = None) -> Numbers:
        """Number `texts`, or those at `indices`. ABSENT stays so, as does a name past the limit."""
        numbers, done = _numbers(texts, indices), 0
        self._hash_all()
        while True:
            limits = self._count, self._limit
            done, self._count = _number(numbers, done, texts.packed, self._table, *limits)
            self._hashed = self._count
            if done == len(numbers):
                return numbers
            self._make_room(1, int(texts.starts[numbers[done] + 1] - texts.starts[numbers[done]]))
            self._make_slots()

    def extend(self, texts: Texts) -> None:
        """As `add`, but far quicker, for strings that are known to be new and all different."""
        if len(texts):
            new = texts.data[texts.starts[0] : texts.starts[-1]]
            self._make_room(len(texts), len(new))
            count, (_, data, starts, _) = self._count, self._table
            data[starts[count] : starts[count] + len(new)] = new
            starts[count : count + len(texts) + 1] = texts.starts + (
                starts[count] - texts.starts[0]
            )
            self._count += len(texts)

    def find(self, texts: Texts, indices: Numbers | None = None) -> Numbers:
        """As `add`, but a new name is ABSENT."""
        self._hash_all()
        numbers, count = _numbers(texts, indices), self._count
        _number(numbers, 0, texts.packed, self._table, count, count)
        return numbers

    def number(self, name: str) -> int:
        return int(self.find(Texts.of([name]))[0])

    def _hash_all(self) -> None:
        if self._hashed < self._count:
            self._make_slots()
            _enter(self._table, self._hashed, self._count)
            self._hashed = self._count

    def _make_room(self, strings: int, size: int) -> None:
        """Prepare to hold this many more strings, of this many bytes in all."""
        count, (slots, data, starts, seed) = self._count, self._table
        data = with_room(data, int(starts[count]), int(starts[count]) + size + 8)
        self._table = _HashTable(
            slots, data, with_room(starts, count + 1, count + strings + 1), seed
        )

    def _make_slots(self) -> None:
        """Enlarge the hash table if the strings so far would fill it."""
        slots = self._table.slots
        if self._count >= len(slots) * _FULL:
            # Long steps save rehashing, until the empty slots are a lot of memory.
            size = max(1 << int(self._count / _FULL).bit_length(), min(4 * len(slots), 1 << 17))
            self._table = self._table._replace(slots=_rehashed(slots, np.zeros(size, np.int64)))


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
    numbers: Numbers, first: int, texts: Packed, table: _HashTable, count: int, limit: int
) -> tuple[int, int]:
    """Replace indices by numbers until room runs out. Return how far it got, and the count."""
    (data, starts), (slots, own_data, own_starts, seed) = texts, table
    mask, most = len(slots) - 1, len(slots) * _FULL
    hashes, fetched = np.empty(_BLOCK, np.int64), np.empty(_BLOCK, np.int64)
    for i in range(first, len(numbers)):
        if (i - first) % _BLOCK == 0:
            block = numbers[i : i + _BLOCK]
            for j, text in enumerate(block):
                hashes[j] = (
                    0 if text == ABSENT else _hash(data, starts[text], starts[text + 1] - 1, seed)
                )
            for j in range(len(block)):  # Only to bring the slots into the cache.
                fetched[j] = slots[hashes[j] & mask]
        if numbers[i] == ABSENT:
            continue
        start = starts[numbers[i]]
        size, hashed = starts[numbers[i] + 1] - start, hashes[(i - first) % _BLOCK]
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
            if own + size + 8 > len(own_data) or count + 2 > len(own_starts) or count >= most:
                return i, count
            copy_text(data, start, size - 1, own_data, own)
            own_starts[count + 1] = own + size
            slots[slot] = hashed << 32 | (count + 1)
            found = count
            count += 1
        numbers[i] = found
    return len(numbers), count


@inlined
def _place(slots: Ints, entry: int) -> None:
    slot = (entry >> 32) & len(slots) - 1
    while slots[slot] != 0:
        slot = (slot + 1) & len(slots) - 1
    slots[slot] = entry


@kernel
def _enter(table: _HashTable, first: int, end: int) -> None:
    slots, data, starts, seed = table
    for number in range(first, end):
        _place(slots, _hash(data, starts[number], starts[number + 1] - 1, seed) << 32 | number + 1)


@kernel
def _rehashed(slots: Ints, larger: Ints) -> Ints:
    for entry in slots:
        if entry != 0:
            _place(larger, entry)
    return larger
