"""Reading the events topic, where no record may be missed and none may stop the reader.

The consumer group is always librdkafka's. The records come from a Fetcher, which is quicker and
can bound what a compressed batch unpacks to. Where that cannot connect as the settings ask, or
meets anything out of the ordinary, librdkafka fetches them instead.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import structlog
from confluent_kafka import KafkaError, TopicPartition

from rankwire.limits import MAX_READ_BYTES
from rankwire_services.log.kafka_fetcher import HONOURED_SETTINGS, Fetcher
from rankwire_services.log.kafka_reader import KafkaReader
from rankwire_services.log.protocol import Fetch, Records, Unreadable
from rankwire_services.log.record_batches import UnusualError

_SETTINGS = {
    # To skip a part of the events that is gone would be to give wrong ratings in silence.
    "auto.offset.reset": "error",
    # librdkafka doubles its guess at a zstd batch's size until it fits, or passes this.
    "receive.message.max.bytes": 3 * MAX_READ_BYTES,
}
_MOST_SCOUTED = 200_000
"""How many records past a gap are searched for further gaps, before all are read again."""
logger = structlog.get_logger()


@dataclass
class _Place:
    """How far one partition has been handed over, and what is known of its gaps.

    Transactions leave gaps in the offsets. Any other would be events lost in silence, and
    librdkafka does not say which is which. So a gap is believed only when it is read twice.
    """

    offset: int
    scouted: int | None = None
    """While reading on past an unknown gap to find others, how far that has got."""
    gaps: dict[int, int] = field(default_factory=dict)
    """The end of each gap that has been seen once, by its start."""

    def confirmed(self, records: Records) -> Records | None:
        """Return the leading records that follow on without an unknown gap, if there are any."""
        start = self.offset if self.scouted is None else self.scouted
        # Each record, and then the end, against the offset that would have come next.
        found = np.append(records.offsets, records.next_offset)
        due = np.append(start, records.offsets + 1)
        doubted = None if self.scouted is None else 0
        for place in np.flatnonzero(found != due).tolist():
            first, end = int(due[place]), int(found[place])
            if doubted is None and end <= (seen := self.gaps.pop(first, first)):
                self.gaps |= {end: seen} if end < seen else {}
            else:
                doubted = place if doubted is None else doubted
                self.gaps[first] = end
        if doubted is None:
            self.offset = records.next_offset
            return records
        self.scouted = records.next_offset
        if not doubted:
            return None
        self.offset = int(due[doubted])
        return records.part(0, doubted, self.offset)


class EventReader(KafkaReader):
    """See Reader. A partition is not read until the caller says from where."""

    def __init__(self, topic: str, settings: dict[str, Any], chosen: Mapping[str, str]) -> None:
        """`chosen` are those of the `settings` that the operator passed to librdkafka."""
        super().__init__(topic, _SETTINGS | settings)
        self._places: dict[int, _Place] = {}
        self._failures: dict[int, tuple[int, KafkaError]] = {}
        """By partition, the offset and the error of a batch that librdkafka could not read."""
        self._fetcher: Fetcher | None = None
        if others := sorted(chosen.keys() - HONOURED_SETTINGS):
            logger.info("fetching with librdkafka", cause=f"only it honours {', '.join(others)}")
        else:
            self._fetcher = Fetcher(topic, settings)

    def fetch(self, wait_seconds: float) -> Fetch:
        if not self._fetcher:
            return self._fetch_with_librdkafka(wait_seconds)
        self._valid(self._take(0, 2))  # This is what runs the group's callbacks.
        try:
            fetched = self._fetcher.take(0 if self._moved else wait_seconds)
        except UnusualError as error:
            logger.warning("fetching with librdkafka from now on", cause=str(error))
            self._fetcher.close()
            self._fetcher = None
            return Fetch()
        for records in fetched.records:
            self._places[records.partition].offset = records.next_offset
        moved, self._moved = frozenset(self._moved | fetched.moved), set()
        return Fetch(fetched.records, fetched.backlog, moved)

    def seek(self, partition: int, offset: int) -> None:
        if self._fetcher:
            self._fetcher.seek(partition, offset)
        else:
            super().seek(partition, offset)
        self._places[partition] = _Place(offset)

    def close(self) -> None:
        if self._fetcher:
            self._fetcher.close()
        super().close()

    def _start_reading(self, assigned: list[TopicPartition]) -> None:
        super()._start_reading([])

    def _stop_reading(self, partitions: set[int]) -> None:
        super()._stop_reading(partitions)
        for partition in partitions:
            self._places.pop(partition, None)
            self._failures.pop(partition, None)
            if self._fetcher:
                self._fetcher.drop(partition)

    def _cannot_read(self, partition: int, offset: int, error: KafkaError) -> None:
        self._failures.setdefault(partition, (offset, error))

    def _fetch_with_librdkafka(self, wait_seconds: float) -> Fetch:
        for partition in self._places.keys() - self._reading:
            self._read_again(partition)
        fetched = super().fetch(wait_seconds)
        busy = {records.partition for records in fetched.records}
        handed_over = [
            confirmed
            for records in (*fetched.records, *self._ends(fetched))
            if records.partition not in fetched.moved
            and (place := self._places.get(records.partition))
            and (confirmed := place.confirmed(records)) is not None
        ]
        for partition, place in list(self._places.items()):
            if place.scouted is not None:
                idle = partition not in busy or not fetched.backlog
                if idle or place.scouted > place.offset + _MOST_SCOUTED:
                    self._read_again(partition)
            elif partition in self._failures:
                handed_over += self._pass_failure(partition, place)
        return Fetch(handed_over, fetched.backlog, fetched.moved)

    def _ends(self, fetched: Fetch) -> Iterator[Records]:
        """At the end of the log, say which partitions have moved past a transaction's marker."""
        for partition, place in self._places.items() if not fetched.records else ():
            reached = place.scouted or place.offset
            if (end := self._position(partition)) > reached:
                yield Records.none(partition, end)

    def _pass_failure(self, partition: int, place: _Place) -> Iterator[Records]:
        """Give up on one offset. The rest of its batch then fail in their turn."""
        offset, error = self._failures[partition]
        damaged = error.code() == KafkaError._BAD_MSG
        too_large = f"the record's batch does not unpack within {MAX_READ_BYTES >> 20} MB"
        why = Unreadable(error.str() if damaged else too_large, damaged)
        offsets = range(offset := max(offset, place.offset), offset + 1)
        if passed := place.confirmed(Records.in_place_of(partition, offsets, why)):
            yield passed
        self._read_again(partition)

    def _read_again(self, partition: int) -> None:
        place = self._places[partition]
        try:
            super().seek(partition, place.offset)
        finally:
            self._places[partition] = _Place(place.offset, gaps=place.gaps)
