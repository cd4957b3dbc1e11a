"""The log that the services talk through: Kafka, or Redis streams when embedded."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple, Protocol

from aiokafka.partitioner import murmur2

from rankwire.ratings.arrays import Ints

Headers = Mapping[str, bytes]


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


@dataclass(frozen=True, slots=True)
class Records:
    """Records of one partition, in order, as columns."""

    partition: int
    offsets: Ints
    times: Ints
    """In epoch milliseconds."""
    values: list[bytes]
    """A tombstone's is empty."""
    key: Callable[[int], bytes | None]
    headers: dict[int, Headers]
    """By place, for the records that have any."""

    def part(self, start: int, stop: int) -> "Records":
        return Records(
            self.partition,
            self.offsets[start:stop],
            self.times[start:stop],
            self.values[start:stop],
            lambda place: self.key(start + place),
            {at - start: self.headers[at] for at in range(start, stop) if at in self.headers},
        )

    def parts(self, size: int) -> Iterator["Records"]:
        """The same records, in runs of about `size` bytes."""
        if sum(map(len, self.values)) <= size:
            yield self
            return
        start = held = 0
        for stop, value in enumerate(self.values, 1):
            held += len(value)
            if held >= size or stop == len(self.values):
                yield self.part(start, stop)
                start, held = stop, 0


@dataclass(frozen=True, slots=True)
class Fetch:
    records: list[Records] = field(default_factory=list)
    backlog: int = 0
    """At least this many further records are probably waiting."""
    moved: frozenset[int] = frozenset()
    """Partitions that were assigned or revoked since the last fetch. It has no record of them."""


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

    def position(self, partition: int) -> int:
        """The offset that the reader has reached, or 0 if that is not known."""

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

    def send(self, records: Sequence[Outgoing]) -> list[int]:
        """Return the records' offsets, once all are held durably, in order for each partition."""

    def bounds(self, topic: Topic, partitions: Iterable[int]) -> dict[int, range]:
        """The offsets that each partition still holds."""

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
