"""Whole fetches from Kafka through librdkafka, as columns.

Every pass over the messages is one C loop: a Python step for each would halve the rate.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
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
from rankwire_services.log.kafka_client import REFUSALS, TIMEOUT_SECONDS, kafka_errors
from rankwire_services.log.protocol import Fetch, Headers, Records

_FETCH_RECORDS = 4096
"""Few enough to be decoded while they are still in the processor's cache."""
_OURS = "rankwire"
_SETTINGS = {
    "auto.offset.reset": "earliest",
    "check.crcs": True,
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "partition.assignment.strategy": "cooperative-sticky",
    # A seek, and a partition that is ready again, wait for the fetch in flight to return.
    "fetch.wait.max.ms": 100,
    "fetch.queue.backoff.ms": 10,
    "fetch.error.backoff.ms": 100,
}
_UNREADABLE = (KafkaError._BAD_COMPRESSION, KafkaError._BAD_MSG)


class KafkaReader:
    """See Reader."""

    def __init__(self, topic: str, settings: dict[str, Any]) -> None:
        self.partitions: set[int] = set()
        self.joined = False
        self._topic = topic
        with kafka_errors(about="its client's settings"):
            self._consumer = Consumer(_SETTINGS | settings)
        self._moved: set[int] = set()
        self._behind: set[int] = set()
        """The followed partitions whose end has not yet been reached."""
        self._reading: set[int] = set()
        """The partitions that the consumer is fetching."""

    def join(self) -> None:
        def assigned(_: Consumer, partitions: list[TopicPartition]) -> None:
            numbers = {each.partition for each in partitions}
            self._start_reading(partitions)
            self.partitions, self.joined = self.partitions | numbers, True
            self._moved |= numbers

        def revoked(_: Consumer, partitions: list[TopicPartition]) -> None:
            numbers = {each.partition for each in partitions}
            self._stop_reading(numbers)
            self.partitions = self.partitions - numbers
            self._moved |= numbers

        self._consumer.subscribe([self._topic], on_assign=assigned, on_revoke=revoked)

    def follow(self, partitions: Iterable[int], offset: int = OFFSET_BEGINNING) -> None:
        self.partitions, self._behind = set(partitions), set(partitions)
        self._consumer.assign([self._at(partition, offset) for partition in self.partitions])

    def read(self, partition: int, offsets: range) -> list[Records]:
        self.follow([partition], offsets.start)
        messages: list[Message] = []
        while self._behind and self._position(partition) < offsets.stop:
            if not (taken := self._take(TIMEOUT_SECONDS, len(offsets))):
                raise LogUnavailableError(f"Kafka sent nothing from {self._topic} in time")
            messages += [each for each in self._valid(taken) if each.offset() in offsets]
        return [_columns(partition, messages)] if messages else []

    def fetch(self, wait_seconds: float) -> Fetch:
        taken = self._take(wait_seconds, _FETCH_RECORDS)
        messages = self._valid(taken) if any(map(Message.error, taken)) else taken
        moved, self._moved = frozenset(self._moved), set()
        records = [_columns(n, own) for n, own in _by_partition(messages) if n in self.partitions]
        backlog = sum(map(self._backlog, {each.partition: each for each in records}.values()))
        return Fetch(records, backlog + (len(taken) == _FETCH_RECORDS) + len(self._behind), moved)

    def seek(self, partition: int, offset: int) -> None:
        # Not the client's own seek: an earlier query for an offset can still overrule that, and
        # it cannot restart a partition that stopped at an offset out of range.
        with kafka_errors():
            if partition in self._reading:
                self._stop_reading({partition})
            self._consumer.incremental_assign([self._at(partition, offset)])
        self._reading.add(partition)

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

    def _start_reading(self, assigned: list[TopicPartition]) -> None:
        self._consumer.incremental_assign(assigned)
        self._reading |= {each.partition for each in assigned}

    def _stop_reading(self, partitions: set[int]) -> None:
        self._consumer.incremental_unassign([self._at(each) for each in partitions & self._reading])
        self._reading -= partitions

    def _position(self, partition: int) -> int:
        """The next offset that the consumer will hand over, or 0 if that is not known."""
        with kafka_errors():
            return max(0, self._consumer.position([self._at(partition)])[0].offset)

    def _backlog(self, records: Records) -> int:
        _, end = self._consumer.get_watermark_offsets(self._at(records.partition), cached=True)
        return max(0, end - records.next_offset)

    def _cannot_read(self, partition: int, offset: int, error: KafkaError) -> None:
        raise FatalError(f"{self._topic} is corrupt at {partition}:{offset}: {error.str()}")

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
            elif error.fatal() or error.code() in REFUSALS:
                raise FatalError(f"Kafka refused to serve {self._topic}: {error.str()}")
            elif error.code() in _UNREADABLE and partition is not None:
                self._cannot_read(partition, _offset(message), error)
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
    if _offset(messages[-1]) - _offset(messages[0]) == count - 1:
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
        int(offsets[-1]) + 1,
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
