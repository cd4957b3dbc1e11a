"""Whole fetches from Kafka, as columns.

Every pass over the messages is one C loop: a Python step for each would halve the processor's rate.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from operator import itemgetter
from typing import Any

import numpy as np
from confluent_kafka import (
    OFFSET_BEGINNING,
    OFFSET_INVALID,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

from rankwire_services.errors import FatalError, LogUnavailableError
from rankwire_services.log.protocol import Fetch, Headers, Records

TIMEOUT_SECONDS = 4
_FETCH_RECORDS = 4096
"""Few enough to be decoded while they are still in the processor's cache."""
_OURS = "rankwire"
_SETTINGS = {
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "partition.assignment.strategy": "cooperative-sticky",
    # A seek, and a partition that is ready again, wait for the fetch in flight to return.
    "fetch.wait.max.ms": 100,
    "fetch.queue.backoff.ms": 10,
    "fetch.error.backoff.ms": 100,
}
_REFUSALS = {
    KafkaError._INVALID_ARG,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.INVALID_REPLICATION_FACTOR,
    KafkaError.INVALID_SESSION_TIMEOUT,
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.POLICY_VIOLATION,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
}


@contextmanager
def kafka_errors(ignore: int | None = None, about: str = "a request") -> Iterator[None]:
    """Raise the client's errors as an outage or, where waiting cannot help, as fatal."""
    try:
        yield
    except KafkaException as exception:
        error = exception.args[0]
        if error.code() != ignore:
            if error.code() in _REFUSALS:
                raise FatalError(f"Kafka refused {about}: {error.str()}") from None
            raise LogUnavailableError(f"Kafka failed {about}: {error.str()}") from None


class KafkaReader:
    """See Reader."""

    def __init__(self, topic: str, settings: dict[str, Any]) -> None:
        self.partitions: set[int] = set()
        self.joined = False
        self._topic = topic
        self._consumer = Consumer(_SETTINGS | settings)
        self._moved: set[int] = set()
        self._behind: set[int] = set()
        self._reading: set[int] = set()
        self._expected: dict[int, int] = {}
        """The next offset of each partition that is not known to have gaps."""
        self._rewinds: dict[int, int] = {}
        self._doubted: dict[int, int] = {}
        """The offset after a gap that has been seen once."""

    def join(self, *, await_seek: bool) -> None:
        """With `await_seek`, a partition is not read until the caller says from where."""

        def assigned(consumer: Consumer, partitions: list[TopicPartition]) -> None:
            numbers = {each.partition for each in partitions}
            consumer.incremental_assign([] if await_seek else partitions)
            self._reading |= set() if await_seek else numbers
            self.partitions, self.joined = self.partitions | numbers, True
            self._moved |= numbers

        def revoked(consumer: Consumer, partitions: list[TopicPartition]) -> None:
            numbers = {each.partition for each in partitions}
            consumer.incremental_unassign([self._at(each) for each in numbers & self._reading])
            self._reading -= numbers
            self.partitions = self.partitions - numbers
            self._moved |= numbers

        self._consumer.subscribe([self._topic], on_assign=assigned, on_revoke=revoked)

    def follow(self, partitions: Iterable[int], offset: int = OFFSET_BEGINNING) -> None:
        self.partitions, self._behind = set(partitions), set(partitions)
        self._consumer.assign([self._at(partition, offset) for partition in self.partitions])

    def read(self, partition: int, offsets: range) -> list[Records]:
        self.follow([partition], offsets.start)
        messages: list[Message] = []
        while self._behind and self.position(partition) < offsets.stop:
            if not (taken := self._take(TIMEOUT_SECONDS, len(offsets))):
                raise LogUnavailableError(f"Kafka sent nothing from {self._topic} in time")
            messages += [each for each in self._valid(taken) if each.offset() in offsets]
        return [_columns(partition, messages)]

    def fetch(self, wait_seconds: float) -> Fetch:
        for partition in self._rewinds.keys() & self._reading:
            self.seek(partition, self._rewinds[partition])
        self._rewinds.clear()
        taken = self._take(wait_seconds, _FETCH_RECORDS)
        messages = self._valid(taken) if any(map(Message.error, taken)) else taken
        moved, self._moved = frozenset(self._moved), set()
        records, skipped = [], set(moved)
        for partition, own in _by_partition(messages):
            if partition in skipped:
                continue
            if self._follows(columns := _columns(partition, own)):
                records.append(columns)
            else:
                skipped.add(partition)
        backlog = sum(map(self._backlog, {each.partition: each for each in records}.values()))
        return Fetch(records, backlog + (len(taken) == _FETCH_RECORDS) + len(self._behind), moved)

    def seek(self, partition: int, offset: int) -> None:
        # Not the client's own seek: an earlier query for an offset can still overrule that, and
        # it cannot restart a partition that stopped at an offset out of range.
        with kafka_errors():
            if partition in self._reading:
                self._consumer.incremental_unassign([self._at(partition)])
                self._reading.remove(partition)
            self._consumer.incremental_assign([self._at(partition, offset)])
        self._reading.add(partition)
        self._expected[partition] = offset
        self._rewinds.pop(partition, None)

    def position(self, partition: int) -> int:
        with kafka_errors():
            return max(0, self._consumer.position([self._at(partition)])[0].offset)

    def committed(self, partition: int) -> int:
        with kafka_errors():
            (found,) = self._consumer.committed([self._at(partition)], TIMEOUT_SECONDS)
            if found.error:
                raise KafkaException(found.error)
            # An offset that a tool has set says nothing of what Redis once held.
            return max(0, found.offset) if found.metadata == _OURS else 0

    def commit(self, offsets: Mapping[int, int]) -> None:
        if offsets:
            with suppress(KafkaException):  # The next commit covers these records too.
                places = [TopicPartition(self._topic, *each, _OURS) for each in offsets.items()]
                self._consumer.commit(offsets=places, asynchronous=True)

    def close(self) -> None:
        with suppress(KafkaException):  # The session then times out instead.
            self._consumer.close()

    def _at(self, partition: int, offset: int = OFFSET_INVALID) -> TopicPartition:
        return TopicPartition(self._topic, partition, offset)

    def _follows(self, records: Records) -> bool:
        """A gap in the offsets is believed only if reading it again finds the same one.

        Transactions leave gaps. Any other would be events lost in silence.
        """
        partition, offsets = records.partition, records.offsets
        if (expected := self._expected.get(partition)) is None:
            return True
        if offsets[0] == expected and offsets[-1] == expected + len(offsets) - 1:
            self._expected[partition] += len(offsets)
            return True
        after_gap = int(offsets[np.diff(offsets, prepend=expected - 1) != 1][0])
        if self._doubted.get(partition) == after_gap:
            del self._expected[partition]
            return True
        self._doubted[partition] = after_gap
        self._rewinds[partition] = expected
        return False

    def _backlog(self, records: Records) -> int:
        _, end = self._consumer.get_watermark_offsets(self._at(records.partition), cached=True)
        return max(0, end - int(records.offsets[-1]) - 1)

    def _take(self, wait_seconds: float, most: int) -> list[Message]:
        # `consume` would wait for all `most`, so wait for one and then take what has come.
        with kafka_errors():
            first = self._consumer.poll(wait_seconds)
            return [] if first is None else [first, *self._consumer.consume(most - 1, 0)]

    def _valid(self, messages: list[Message]) -> list[Message]:
        """Leave out the client's notices. It retries by itself after all but those raised here."""
        for message in filter(Message.error, messages):
            error, partition = message.error(), message.partition()
            assert error is not None
            if error.code() == KafkaError._PARTITION_EOF:
                self._behind.discard(partition)
            elif error.code() == KafkaError._AUTO_OFFSET_RESET and partition is not None:
                self._moved.add(partition)  # Its owner starts over, and checks the log's bounds.
            elif error.fatal() or error.code() in _REFUSALS:
                raise FatalError(f"Kafka refused to serve {self._topic}: {error.str()}")
            elif error.code() in (KafkaError._BAD_COMPRESSION, KafkaError._BAD_MSG):
                raise FatalError(f"{self._topic} partition {partition} is corrupt: {error.str()}")
        return [message for message in messages if not message.error()]


def _by_partition(messages: list[Message]) -> Iterator[tuple[int, list[Message]]]:
    partitions = np.fromiter(map(Message.partition, messages), np.int64, len(messages))
    starts = np.flatnonzero(np.diff(partitions, prepend=-1)).tolist()
    for start, end in zip(starts, [*starts[1:], len(messages)], strict=False):
        yield int(partitions[start]), messages[start:end]


def _columns(partition: int, messages: list[Message]) -> Records:
    count = len(messages)
    values: list[Any] = list(map(Message.value, messages))
    if not all(values):
        values = [value or b"" for value in values]
    headers: dict[int, Headers] = {}
    if any(found := _headers(messages)):
        headers = {place: dict(pairs) for place, pairs in enumerate(found) if pairs}
    if count and _offset(messages[-1]) - _offset(messages[0]) == count - 1:
        offsets = np.arange(count) + _offset(messages[0])
    else:  # Transactions and compaction leave gaps.
        offsets = np.fromiter(map(_offset, messages), np.int64, count)
    return Records(
        partition,
        offsets,
        np.fromiter(map(itemgetter(1), map(Message.timestamp, messages)), np.int64, count),
        values,
        lambda place: messages[place].key(),
        headers,
    )


def _headers(messages: list[Message]) -> list[Any]:
    """Each message's headers. None where it has none, or one whose name is not UTF-8."""
    found: list[Any] = []
    remaining = iter(messages)
    while len(found) < len(messages):
        try:
            found.extend(map(Message.headers, remaining))
        except (UnicodeError, SystemError):
            # Never ask that message again: the client keeps its half-made answer, and would crash.
            found.append(None)
    return found


_offset: Any = Message.offset
