"""What the services ask of a log, and the records that pass through one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple, Protocol, Self

import numpy as np
from aiokafka.partitioner import murmur2

from rankwire.columns.arrays import Ints
from rankwire.columns.blocks import runs_within
from rankwire.columns.texts import Spans
from rankwire.limits import MAX_READ_BYTES
from rankwire.wire.scanner import Scan

Headers = Mapping[str, bytes]
OUR_HEADERS = "rankwire-"
"""How our own headers' names start. A reader of the events may leave out all others."""
PART_BYTES = 4_500_000
"""The most that is decoded at once. It bounds what a run of bad events can cost."""


class Topic(StrEnum):
    EVENTS = "events"
    UPDATES = "updates"
    RANKINGS = "rankings"
    REBUILDS = "rebuilds"
    DEAD_LETTERS = "dead-letters"
    """One partition, so that it has one order to page through."""


class Outgoing(NamedTuple):
    topic: Topic
    partition: int
    key: bytes | None
    value: bytes | None
    headers: Headers | None = None


class Unreadable(NamedTuple):
    """Why a reader could not hand over a record whole."""

    reason: str
    damaged: bool = False
    """The log may have lost good events here, so only an operator may choose to go on."""


TOO_LARGE = Unreadable(f"a record holds at most {MAX_READ_BYTES >> 20} MB, once it is unpacked")


@dataclass(frozen=True, slots=True)
class Records:
    """Records of one partition, in order, as columns."""

    partition: int
    offsets: Ints
    times: Ints
    """In epoch milliseconds."""
    values: Sequence[bytes]
    """A tombstone's is empty."""
    key: Callable[[int], bytes | None]
    headers: dict[int, Headers]
    """By place, for the records that have any."""
    next_offset: int
    """Where to read on from. Transactions can put it further than just past the last record."""
    unreadable: Unreadable | None = None
    """If set, there is one record, and its value is only the start of what was sent, or empty."""
    scanned: Scan | None = None
    """The scan of `values`, if the reader's thread has made it. It can be decoded only once."""

    @classmethod
    def none(cls, partition: int, next_offset: int) -> Self:
        """Says that no record stands between the last one read and `next_offset`."""
        nothing = np.empty(0, np.int64)
        return cls(partition, nothing, nothing, [], lambda _: None, {}, next_offset)

    @classmethod
    def in_place_of(
        cls, partition: int, offsets: range, why: Unreadable, start: bytes = b""
    ) -> Self:
        """One record that stands for those at `offsets`, which could not be read."""
        first, no_time = np.array([offsets.start]), np.zeros(1, np.int64)
        return cls(partition, first, no_time, [start], lambda _: None, {}, offsets.stop, why)

    def __len__(self) -> int:
        return len(self.offsets)

    @property
    def sizes(self) -> Ints:
        """Of the values, in bytes."""
        if isinstance(self.values, Spans):
            return self.values.sizes
        return np.fromiter(map(len, self.values), np.int64, len(self))

    def part(self, start: int, stop: int, next_offset: int | None = None) -> "Records":
        """The records at these places. By default, it reaches up to the record after them."""
        if next_offset is None:
            next_offset = int(self.offsets[stop]) if stop < len(self) else self.next_offset
        if (start, stop, next_offset) == (0, len(self), self.next_offset):
            return self
        return replace(
            self,
            scanned=self.scanned if (start, stop) == (0, len(self)) else None,
            offsets=self.offsets[start:stop],
            times=self.times[start:stop],
            values=self.values[start:stop],
            key=lambda place: self.key(start + place),
            headers={at - start: each for at, each in self.headers.items() if start <= at < stop},
            next_offset=next_offset,
        )

    def parts(self, size: int) -> Iterator["Records"]:
        """The same records, in runs of at most `size` bytes. A larger record stands alone."""
        if len(self) < 2:
            yield self
            return
        yield from (self.part(run.start, run.stop) for run in runs_within(self.sizes, size))


@dataclass(frozen=True, slots=True)
class Fetch:
    records: list[Records] = field(default_factory=list)
    backlog: int = 0
    """At least this many further records are probably waiting."""
    moved: frozenset[int] = frozenset()
    """Partitions that were assigned or revoked since the last fetch, and so start afresh."""


class Reader(Protocol):
    """For one thread at a time. Any method may raise one of OUTAGES."""

    @property
    def partitions(self) -> set[int]:
        """Those assigned to this reader."""

    @property
    def joined(self) -> bool:
        """Whether the group has yet given this reader its share, which may be none."""

    def fetch(self, wait_seconds: float) -> Fetch:
        """Return as soon as there is a record."""

    def seek(self, partition: int, offset: int) -> None:
        """Read on from this offset. A partition of the events is not read until this is called."""

    def committed(self, partition: int) -> int:
        """The group's last committed offset, or 0."""

    def commit(self, offsets: Mapping[int, int]) -> None:
        """Note, without waiting, that all below these offsets is dealt with and may be trimmed."""

    def close(self) -> None:
        """Leave the group."""


class Log(Protocol):
    """Safe to share between threads. Every method blocks, and may raise one of OUTAGES."""

    def prepare(self) -> None:
        """Create the topics that are missing. Raises FatalError if one cannot serve."""

    def identity(self) -> str:
        """A string that changes if the events topic is made anew."""

    def confirm_loss(self, partition: int) -> None:
        """Call this while a partition of the events seems to lack records that were read from it.

        Raises LogUnavailableError as long as they may yet come back.
        """

    def send(self, records: Sequence[Outgoing]) -> list[int]:
        """Return the records' offsets, once all are held durably, in order for each partition."""

    def bounds(self, topic: Topic, partitions: Iterable[int]) -> dict[int, range]:
        """The offsets that each partition still holds."""

    def unread(self, topic: Topic, group: str, partitions: Iterable[int]) -> dict[int, range]:
        """The offsets that each partition holds and that the group has not yet committed."""

    def oldest_event(self, places: Mapping[int, tuple[int, int]]) -> int | None:
        """The earliest time, in epoch milliseconds, among some partitions' waiting events.

        Each partition has the offset of its first waiting event, and the latest time before that.
        """

    def read(self, topic: Topic, partition: int, offsets: range) -> list[Records]:
        """The records at these offsets, which must be within `bounds`."""

    def join(self, topic: Topic, group: str) -> Reader:
        """Share the topic's partitions with the rest of the group."""

    def follow(self, topic: Topic) -> Reader:
        """Read every shard from its start. `backlog` stays above 0 until the end is reached."""

    def close(self) -> None: ...


@lru_cache(maxsize=1 << 17)
def shard_of(league: str, shards: int) -> int:
    """The partition that owns a league: the one that Kafka's Java client picks for that key."""
    return int(murmur2(league.encode()) & 0x7FFFFFFF) % shards
