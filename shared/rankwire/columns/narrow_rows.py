"""A growing table that takes no memory for the columns that it has never used."""

from typing import Any, NamedTuple

import numpy as np

from rankwire.columns.arrays import Ints, Rows, Words, as_words, inlined, kernel, with_room


class Kept(NamedTuple):
    """The table as compiled code takes it. Use `load` and `store` on it."""

    words: Words
    """The kept words of the first row, then those of the second, and so on."""
    places: Ints
    """For each kept word, its place in a whole row."""


class NarrowRows:
    """Rows of one structured type. A 64-bit word is left out until some row differs from `blank`.

    Index it as an array of rows. A column comes back as a read-only view, and rows as a copy.
    """

    def __init__(self, blank: Rows) -> None:
        self.count = 0
        self.kept = Kept(np.empty(0, np.uint64), np.empty(0, np.int64))
        self._blank = blank
        self._blank_words = as_words(blank)[0]
        self._unused = list(range(len(self._blank_words)))

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, key: Any) -> Rows:
        if isinstance(key, str):
            return self._column(key)
        if isinstance(key, slice):
            key = np.arange(*key.indices(self.count))
        key = np.asarray(key)
        numbers = np.flatnonzero(key) if key.dtype == bool else key.astype(np.int64)
        if len(numbers) and not 0 <= numbers.min() <= numbers.max() < self.count:
            raise IndexError(f"The table has {self.count} rows.")
        rows = np.empty(len(numbers), self._blank.dtype)
        _gather(self.kept, numbers, self._blank_words, as_words(rows))
        return rows

    def make_room(self, count: int, rows: Rows) -> None:
        """Prepare to hold `count` rows in all, among which may be these."""
        words, places = self.kept
        bits = differing_bits(as_words(rows), self._blank_words).tolist()
        if new := [place for place in self._unused if bits[place]]:
            wider = np.empty((self.count, len(places) + len(new)), np.uint64)
            wider[:, : len(places)] = words[: self.count * len(places)].reshape(
                self.count, len(places)
            )
            wider[:, len(places) :] = self._blank_words[new]
            words, places = wider.reshape(-1), np.append(places, new)
            self._unused = [place for place in self._unused if place not in new]
        self.kept = Kept(with_room(words, self.count * len(places), count * len(places)), places)

    def rewrite(self, name: str, numbers: Ints, values: Any) -> None:
        """Set one field of some rows. The field must be in use."""
        column = self._column(name)
        column.flags.writeable = True
        column[numbers] = values

    def _column(self, name: str) -> Rows:
        assert self._blank.dtype.fields
        kind, offset = self._blank.dtype.fields[name][:2]
        words, places = self.kept
        if not self.count or offset // 8 not in places:
            return np.broadcast_to(self._blank[name][0], self.count)
        start = 8 * places.tolist().index(offset // 8) + offset % 8
        column: Rows = np.ndarray(self.count, kind, words.data, start, (8 * len(places),))
        column.flags.writeable = False
        return column


@inlined
def load(kept: Kept, number: int, row: Words) -> None:
    """Copy one row's kept words into `row`, whose other words must be the blank's."""
    start = number * len(kept.places)
    for i in range(len(kept.places)):
        row[np.uint64(kept.places[i])] = kept.words[np.uint64(start + i)]


@inlined
def store(kept: Kept, number: int, row: Words) -> None:
    start = number * len(kept.places)
    for i in range(len(kept.places)):
        kept.words[np.uint64(start + i)] = row[np.uint64(kept.places[i])]


@kernel
def _gather(kept: Kept, numbers: Ints, blank: Words, rows: Words) -> None:
    for i in range(len(numbers)):
        for place in range(len(blank)):
            rows[i, place] = blank[place]
        load(kept, numbers[i], rows[i])


@kernel
def differing_bits(rows: Words, blank: Words) -> Words:
    """For each word of a row, the bits in which some row is not as the blank one."""
    bits = np.zeros(len(blank), np.uint64)
    for i in range(len(rows)):
        for place in range(len(blank)):
            bits[place] |= rows[i, place] ^ blank[place]
    return bits
