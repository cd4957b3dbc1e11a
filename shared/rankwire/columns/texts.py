"""Columns of strings that compiled code can read, compare and sort."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self, overload

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from rankwire.columns.arrays import Bytes, Ints, Numbers, Rows, inlined, kernel, starts_of

SORT_KEY = np.dtype([("major", "i8"), ("minor", "i8"), ("text", "i8")])
_ONES, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)


class Packed(NamedTuple):
    """Texts as compiled code takes them."""

    data: Bytes
    starts: Ints


class Texts:
    """Immutable strings in one buffer of UTF-8, each followed by a zero byte."""

    __slots__ = ("data", "starts")

    def __init__(self, data: Bytes, starts: Ints) -> None:
        self.data = data
        self.starts = starts
        """Where each string starts, and then where the last one's zero byte ends."""

    @classmethod
    def of(cls, values: Sequence[Any]) -> Self:
        """Hold strings as they are, None as the empty string, and the rest as `str` gives it."""
        try:
            joined = "\0".join(values)
        except TypeError:
            values = ["" if value is None else str(value) for value in values]
            joined = "\0".join(values)
        texts = cls.split((joined + "\0").encode() if len(values) else b"")
        if len(texts) != len(values):  # Some hold a zero byte of their own.
            texts.starts = np.cumsum([0, *(len(value.encode()) + 1 for value in values)])
        return texts

    @classmethod
    def split(cls, terminated: bytes) -> Self:
        """Read strings that each end in a zero byte."""
        data = np.frombuffer(bytearray(terminated), np.uint8)
        return cls(data, _find_starts(data))

    @classmethod
    def joined(cls, parts: Sequence["Texts"]) -> Self:
        """The strings of each part in turn."""
        data = np.concatenate([part.data[part.starts[0] : part.starts[-1]] for part in parts])
        return cls(data, starts_of(np.concatenate([part.sizes + 1 for part in parts])))

    @property
    def packed(self) -> Packed:
        return Packed(self.data, self.starts)

    @property
    def sizes(self) -> Ints:
        """In bytes."""
        return self.starts[1:] - self.starts[:-1] - 1

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> str:
        return self.data[self.starts[index] : self.starts[index + 1] - 1].tobytes().decode()

    def tolist(self) -> list[str]:
        data = self.data[self.starts[0] : self.starts[-1]].tobytes()
        values = data.decode().split("\0")[:-1]
        if len(values) == len(self):
            return values
        starts = (self.starts - self.starts[0]).tolist()
        return [data[start : end - 1].decode() for start, end in pairwise(starts)]

    def slice(self, start: int, stop: int) -> "Texts":
        return Texts(self.data, self.starts[start : stop + 1])

    def take(self, indices: Numbers | Ints) -> "Texts":
        return Texts(*_take(self.data, self.starts, np.ascontiguousarray(indices, np.int64)))

    def sort(self, keys: Rows, *, shorter_first: bool) -> Rows:
        """Order SORT_KEY rows by `major`, `minor`, then the string numbered `text`."""
        return merge_sort(keys, self.packed, shorter_first)


NO_TEXTS = Texts(np.empty(0, np.uint8), np.zeros(1, np.int64))


class Spans(Sequence[bytes]):
    """Byte strings that lie in one buffer, such as the lines of a file, without copies of them."""

    __slots__ = ("data", "ends", "starts")

    def __init__(self, data: bytes, starts: Ints, ends: Ints) -> None:
        self.data, self.starts, self.ends = data, starts, ends

    @classmethod
    def of(cls, values: Sequence[bytes]) -> "Spans":
        if isinstance(values, Spans):
            return values
        starts = starts_of(np.fromiter(map(len, values), np.int64, len(values)))
        return cls(b"".join(values), starts[:-1], starts[1:])

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def sizes(self) -> Ints:
        return self.ends - self.starts

    @overload
    def __getitem__(self, index: int) -> bytes: ...
    @overload
    def __getitem__(self, index: slice | NDArray[Any]) -> "Spans": ...
    def __getitem__(self, index: Any) -> Any:
        """One string or, for a slice or an array of indices, the Spans of several."""
        if isinstance(index, slice | np.ndarray):
            return Spans(self.data, self.starts[index], self.ends[index])
        return self.data[self.starts[index] : self.ends[index]]

    def __iter__(self) -> Iterator[bytes]:
        return map(self.data.__getitem__, map(slice, self.starts.tolist(), self.ends.tolist()))

    def joined(self, between: bytes, before: bytes = b"", after: bytes = b"") -> bytes:
        """The strings as one, with one byte `between` each and the next."""
        joined = _join(np.frombuffer(self.data, np.uint8), self.starts, self.ends, ord(between))
        return b"".join([before, joined[:-1].data, after])


@inlined
def word(data: Bytes, start: int, end: int) -> Any:
    """Up to 8 bytes from `start`, short of `end`, as one number."""
    at, value = np.uint64(start), np.uint64(0)
    if start + 8 <= len(data):  # The compiler makes this one load.
        for i in range(8):
            value |= np.uint64(data[at + np.uint64(i)]) << np.uint64(8 * i)
        return value & (~np.uint64(0) >> np.uint64(64 - 8 * min(8, end - start)))
    for i in range(end - start):
        value |= np.uint64(data[at + np.uint64(i)]) << np.uint64(8 * i)
    return value


@inlined
def put_word(data: Bytes, at: int, packed: Any) -> None:
    for byte in range(8):  # The compiler makes this one store.
        data[np.uint64(at) + np.uint64(byte)] = np.uint8(packed >> np.uint64(8 * byte))


@inlined
def bytes_below(packed: Any, bound: int) -> Any:
    """Mark the first byte of a word that is below `bound`. Marks after that one mean nothing."""
    return (packed - _ONES * np.uint64(bound)) & ~packed & _HIGH_BITS


@inlined
def bytes_equal(packed: Any, byte: int) -> Any:
    """Mark the first byte of a word that equals `byte`, as `bytes_below` does."""
    return bytes_below(packed ^ _ONES * np.uint64(byte), 1)


@inlined
def first_marked(marks: Any) -> int:
    """The place in its word of the first marked byte."""
    return np.int64(trailing_zeros(marks)) >> 3  # type: ignore[return-value]


@inlined
def same_text(data: Bytes, start: int, other: Bytes, other_start: int, size: int) -> bool:
    for i in range(0, size, 8):
        if word(data, start + i, start + size) != word(other, other_start + i, other_start + size):
            return False
    return True


@inlined
def size_of(texts: Packed, index: int) -> int:
    return int(texts.starts[np.uint64(index + 1)] - texts.starts[np.uint64(index)] - 1)


@inlined
def are_equal(texts: Packed, a: int, b: int) -> bool:
    data, starts = texts
    size = size_of(texts, a)
    # Sizes alone match too often for the processor to predict the branch.
    may_be = word(data, starts[a], starts[a + 1]) == word(data, starts[b], starts[b + 1])
    may_be &= size == size_of(texts, b)
    return may_be and same_text(data, starts[a], data, starts[b], size)


@inlined
def copy_text(data: Bytes, start: int, size: int, into: Bytes, at: int) -> None:
    """Copy a string, and end it with a zero byte. `into` must have 8 bytes to spare after it."""
    for i in range(0, size, 8):
        put_word(into, at + i, word(data, start + i, start + size))
    into[np.uint64(at + size)] = 0


@inlined
def text_precedes(texts: Packed, a: int, b: int, shorter_first: bool) -> bool:
    data, starts = texts
    size_a, size_b = starts[a + 1] - starts[a], starts[b + 1] - starts[b]
    if size_a == size_b or not shorter_first:
        shared = min(size_a, size_b) - 1
        for i in range(0, shared, 8):
            ours = word(data, starts[a] + i, starts[a] + shared)
            theirs = word(data, starts[b] + i, starts[b] + shared)
            if ours != theirs:
                first = i + first_marked(ours ^ theirs)
                return bool(data[starts[a] + first] < data[starts[b] + first])
    return bool(size_a < size_b)


@inlined
def _precedes(a: Any, b: Any, texts: Packed, shorter_first: bool) -> bool:
    if a.major != b.major:
        return bool(a.major < b.major)
    if a.minor != b.minor:
        return bool(a.minor < b.minor)
    return text_precedes(texts, a.text, b.text, shorter_first)


@kernel
def merge_sort(keys: Rows, texts: Packed, shorter_first: bool) -> Rows:
    """Sort in place, in close to linear time when the keys are nearly in order."""
    spare = np.empty_like(keys)
    width = 1
    while width < len(keys):
        for middle in range(width, len(keys), 2 * width):
            # Only the end of the left run that overlaps the right run has to move.
            start = middle
            while start > middle - width and _precedes(
                keys[middle], keys[start - 1], texts, shorter_first
            ):
                start -= 1
                spare[start] = keys[start]
            left, right, end = start, middle, min(middle + width, len(keys))
            while left < middle:
                if right < end and _precedes(keys[right], spare[left], texts, shorter_first):
                    keys[start] = keys[right]
                    right += 1
                else:
                    keys[start] = spare[left]
                    left += 1
                start += 1
        width *= 2
    return keys


@kernel
def _find_starts(data: Bytes) -> Ints:
    count = 0
    for byte in data:
        count += byte == 0
    starts = np.zeros(count + 2, np.int64)
    found = 1
    for i in range(len(data)):
        # No branch to mispredict: the slot is overwritten until its zero byte comes.
        starts[found] = i + 1
        found += data[i] == 0
    return starts[: count + 1]


@kernel
def _join(data: Bytes, starts: Ints, ends: Ints, after_each: int) -> Bytes:
    size = len(starts)
    for i in range(len(starts)):
        size += ends[i] - starts[i]
    joined, at = np.empty(size + 8, np.uint8), 0
    for i in range(len(starts)):
        copy_text(data, starts[i], ends[i] - starts[i], joined, at)
        at += ends[i] - starts[i] + 1
        joined[at - 1] = after_each
    return joined[:size]


@kernel
def _take(data: Bytes, starts: Ints, indices: Ints) -> tuple[Bytes, Ints]:
    new_starts = np.zeros(len(indices) + 1, np.int64)
    for i, index in enumerate(indices):
        new_starts[i + 1] = new_starts[i] + starts[index + 1] - starts[index]
    taken = np.empty(new_starts[-1] + 8, np.uint8)
    for i, index in enumerate(indices):
        copy_text(data, starts[index], new_starts[i + 1] - new_starts[i] - 1, taken, new_starts[i])
    return taken[: new_starts[-1]], new_starts
