"""Kafka's record batches as columns, with no Python object for a record.

The layout is "Record Batch" in the Kafka documentation's "Message Format". The bytes are not
trusted. Only well-formed batches without gaps are read here; all else raises UnusualError, and is
left for librdkafka to judge.
"""

import gzip
import io
import struct
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cramjam
import lz4.frame
import numpy as np
import zstandard
from aiokafka.codec import snappy_decode
from crc32c import crc32c

from rankwire.columns.arrays import Bytes, Ints, Rows, inlined, kernel
from rankwire.columns.blocks import runs_within
from rankwire.columns.texts import Spans
from rankwire.limits import MAX_READ_BYTES
from rankwire_services.log.protocol import OUR_HEADERS, TOO_LARGE, Headers, Records

RUN_BYTES = 2_100_000
"""About this much is handed over at once, so that it is decoded while it is in the cache."""

_BATCH = np.dtype(
    [
        (name, "i8")
        for name in (
            "offset",  # Of its first record.
            "count",
            "start",  # Of its records, in the buffer.
            "end",
            "time",  # To which each record adds its own delay, unless the broker set the time.
            "attributes",
            "producer",
            "checksum",
        )
    ]
)
_HEADER_BYTES = 61
_CHECKED_BYTES = 40
"""The checksum covers this much of the header's end, and the records."""
_SMALLEST_RECORD_BYTES = 7
_CODEC, _BROKER_TIME, _TRANSACTIONAL, _CONTROL = 7, 8, 16, 32
_OPENERS: dict[int, Callable[[bytes], Any]] = {
    1: lambda body: gzip.GzipFile(fileobj=io.BytesIO(body)),
    2: lambda body: io.BytesIO(snappy_decode(body)),  # It cannot grow more than about 21 times.
    3: lambda body: lz4.frame.open(io.BytesIO(body)),
    4: lambda body: zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True),
}
_CODEC_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    KeyError,
    struct.error,
    zlib.error,
    zstandard.ZstdError,
    cramjam.DecompressionError,
)
_OUR_HEADERS = np.frombuffer(OUR_HEADERS.encode(), np.uint8)
_OFFSET, _TIME, _KEY, _KEY_END, _VALUE, _VALUE_END, _HAS_OURS = range(7)


class UnusualError(Exception):
    """Something that only librdkafka is trusted to handle."""


def unpack(
    partition: int, offset: int, data: bytes, aborted: Sequence[tuple[int, int]]
) -> Iterator[Records]:
    """Yield the committed records from `offset` on, in one partition's share of a Fetch reply.

    `aborted` holds the producer and the first offset of each aborted transaction there.
    """
    batches = _headers(np.frombuffer(data, np.uint8))
    ends = batches["offset"] + batches["count"]
    if not len(batches) or not batches["offset"][0] <= offset < ends[0]:
        raise UnusualError(f"no whole batch holds the offset {partition}:{offset}")
    checked = map(slice, (batches["start"] - _CHECKED_BYTES).tolist(), batches["end"].tolist())
    checksums = map(crc32c, map(memoryview(data).__getitem__, checked))
    if list(checksums) != batches["checksum"].tolist():
        raise UnusualError(f"a batch after {partition}:{offset} fails its checksum")

    attributes = int(np.bitwise_or.reduce(batches["attributes"]))
    if attributes & (_TRANSACTIONAL | _CONTROL):
        batches = batches[_committed(batches, aborted)]
    runs = _compressed_runs if attributes & _CODEC else _plain_runs
    last = None
    try:
        for run in runs(partition, batches, data):
            if run.next_offset > offset:
                if last is not None:
                    yield last
                # The first batch may start before the offset that was asked for.
                last = run.part(int(run.offsets.searchsorted(offset)), len(run))
    except _CODEC_ERRORS as error:
        raise UnusualError(f"a batch after {partition}:{offset} does not unpack: {error}") from None
    # The last run also passes any markers and aborted records at the end.
    end = int(ends[-1])
    yield Records.none(partition, end) if last is None else last.part(0, len(last), end)


def _committed(batches: Rows, aborted: Sequence[tuple[int, int]]) -> Any:
    """Mark the batches that are neither a transaction's marker nor part of an aborted one."""
    kept = batches["attributes"] & _CONTROL == 0
    waiting, aborting = sorted(aborted, key=lambda each: -each[1]), set()
    for place in np.flatnonzero(batches["attributes"] & _TRANSACTIONAL) if aborted else ():
        offset, producer = int(batches["offset"][place]), int(batches["producer"][place])
        while waiting and waiting[-1][1] <= offset:
            aborting.add(waiting.pop()[0])
        if kept[place]:
            kept[place] = producer not in aborting
        else:
            aborting.discard(producer)
    return kept


def _plain_runs(partition: int, batches: Rows, data: bytes) -> Iterator[Records]:
    for run in runs_within(batches["end"] - batches["start"], RUN_BYTES):
        yield _records(partition, batches[run], data)


def _compressed_runs(partition: int, batches: Rows, data: bytes) -> Iterator[Records]:
    bodies: list[bytes] = []
    size = 0

    def run(stop: int) -> Iterator[Records]:
        if bodies:
            unpacked, sizes = batches[stop - len(bodies) : stop].copy(), list(map(len, bodies))
            unpacked["end"] = np.cumsum(sizes)
            unpacked["start"] = unpacked["end"] - sizes
            yield _records(partition, unpacked, b"".join(bodies))
            bodies.clear()

    for place, (start, end, attributes) in enumerate(
        batches[["start", "end", "attributes"]].tolist()
    ):
        body = data[start:end]
        if attributes & _CODEC:
            stream = _OPENERS[attributes & _CODEC](body)
            if len(body := stream.read(2 * RUN_BYTES)) == 2 * RUN_BYTES:
                yield from run(place)
                yield from _streamed(partition, batches[place : place + 1].copy(), body, stream)
                size = 0
                continue
        bodies.append(body)
        if (size := size + len(body)) >= RUN_BYTES:
            yield from run(place + 1)
            size = 0
    yield from run(len(batches))


def _streamed(partition: int, batch: Rows, held: bytes, stream: Any) -> Iterator[Records]:
    """Read one large batch a piece at a time. `held` is the start of what it unpacks to."""
    offset, end = int(batch["offset"][0]), int(batch["offset"][0] + batch["count"][0])
    first = offset
    while offset < end:
        count, used, needed, value = _whole_records(np.frombuffer(held, np.uint8), end - offset)
        if count:
            batch[["offset", "count", "start", "end"]] = offset, count, 0, used
            yield _records(partition, batch, held, offset - first)
            offset, held = offset + count, held[used:]
        elif needed > MAX_READ_BYTES + RUN_BYTES:  # It allows for the key and the headers.
            yield Records.in_place_of(partition, range(offset, offset + 1), TOO_LARGE, held[value:])
            left, offset, held = needed - len(held), offset + 1, b""
            while left and (piece := stream.read(min(left, RUN_BYTES))):
                left -= len(piece)
        elif piece := stream.read(max(needed - len(held), RUN_BYTES)):
            held += piece
        else:
            raise UnusualError(f"the batch that holds {partition}:{offset} is cut short")


def _records(partition: int, batches: Rows, data: bytes, passed: int = 0) -> Records:
    """`passed` counts the records of the first batch that an earlier piece held."""
    array, count = np.frombuffer(data, np.uint8), int(batches["count"].sum())
    fits = count * _SMALLEST_RECORD_BYTES <= len(data)
    columns = np.empty((_HAS_OURS + 1, count * fits), np.int64)
    if not fits or not _walk(array, batches, passed, columns):
        raise UnusualError(f"a batch from {partition}:{batches['offset'][0]} on is malformed")
    keys = Spans(data, columns[_KEY], columns[_KEY_END])
    headers = {
        place: _record_headers(data, int(columns[_VALUE_END, place]))
        for place in columns[_HAS_OURS].nonzero()[0].tolist()
    }
    return Records(
        partition,
        columns[_OFFSET],
        columns[_TIME],
        Spans(data, columns[_VALUE], columns[_VALUE_END]),
        lambda place: keys[place] or None,
        headers,
        int(columns[_OFFSET, -1]) + 1,
    )


def _record_headers(data: bytes, at: int) -> Headers:
    """Read headers that `_walk` has found to be whole."""
    spans = _header_spans(np.frombuffer(data, np.uint8), at).tolist()
    return {data[a:b].decode(errors="replace"): data[c:d] for a, b, c, d in spans}


@inlined
def _big_endian(data: Bytes, at: int, size: int) -> int:
    value = 0
    for i in range(at, at + size):
        value = value << 8 | np.int64(data[np.uint64(i)])  # type: ignore[assignment]
    return value


@inlined
def _varint(data: Bytes, at: int) -> tuple[int, int]:
    """Read a zigzag number. Return it and where it ends, which is past the data if it is bad."""
    value = shift = 0
    while 0 <= at < len(data) and shift < 64:
        byte = np.int64(data[np.uint64(at)])
        value, shift, at = value | (byte & 127) << shift, shift + 7, at + 1  # type: ignore[assignment]
        if byte < 128:
            return (value >> 1 & (1 << 63) - 1) ^ -(value & 1), at
    return 0, len(data) + 1


@inlined
def _sized(data: Bytes, at: int) -> tuple[int, int]:
    """Where the bytes start and end that have their size before them. A null has none."""
    size, start = _varint(data, at)
    return start, start + min(max(size, 0), 1 << 31)


@kernel
def _headers(data: Bytes) -> Rows:
    """Read the batches' headers, up to one that is cut short, unusual or after a gap."""
    batches = np.empty(len(data) // _HEADER_BYTES, _BATCH)
    at = count = 0
    while at + _HEADER_BYTES <= len(data):
        batch = batches[count]
        batch.offset, batch.count = _big_endian(data, at, 8), _big_endian(data, at + 57, 4)
        batch.start, batch.end = at + _HEADER_BYTES, at + 12 + _big_endian(data, at + 8, 4)
        batch.checksum = _big_endian(data, at + 17, 4)
        batch.attributes = _big_endian(data, at + 21, 2)
        batch.time = _big_endian(data, at + (35 if batch.attributes & _BROKER_TIME else 27), 8)
        batch.producer = _big_endian(data, at + 43, 8)
        is_dense = batch.count == _big_endian(data, at + 23, 4) + 1
        follows = count == 0 or batch.offset == batches[count - 1].offset + batches[count - 1].count
        if not (
            data[at + 16] == 2 and batch.start <= batch.end <= len(data) and is_dense and follows
        ):
            break
        at, count = batch.end, count + 1
    return batches[:count]


@kernel
def _walk(data: Bytes, batches: Rows, passed: int, columns: Ints) -> bool:
    """Fill the columns with the batches' records. Return whether all are well formed."""
    place = 0
    for batch in batches:
        at = batch.start
        for number in range(batch.count):
            at, end = _sized(data, at)
            if at >= len(data) or data[at] != 0:  # A record's attributes have no use as yet.
                return False
            delay, at = _varint(data, at + 1)
            delta, at = _varint(data, at)
            key, key_end = _sized(data, at)
            value, value_end = _sized(data, key_end)
            headers, at = _varint(data, value_end)
            has_ours = False
            while headers > 0 and at < end <= batch.end:
                if _varint(data, at)[0] < 0:  # A header's name may not be null.
                    return False
                name, name_end = _sized(data, at)
                headers, at = headers - 1, _sized(data, name_end)[1]
                if at <= end and name_end - name >= len(_OUR_HEADERS):
                    matching = 0
                    for i in range(len(_OUR_HEADERS)):
                        matching += data[name + i] == _OUR_HEADERS[i]
                    has_ours |= matching == len(_OUR_HEADERS)
            if headers != 0 or at != end or end > batch.end or delta != number + passed:
                return False
            columns[_OFFSET, place] = batch.offset + number
            columns[_TIME, place] = batch.time + (0 if batch.attributes & _BROKER_TIME else delay)
            columns[_KEY, place], columns[_KEY_END, place] = key, key_end
            columns[_VALUE, place], columns[_VALUE_END, place] = value, value_end
            columns[_HAS_OURS, place] = has_ours
            place += 1
        if at != batch.end:
            return False
    return True


@kernel
def _header_spans(data: Bytes, at: int) -> Ints:
    """A row for each header of one record: where its name starts and ends, then its value."""
    count, at = _varint(data, at)
    spans = np.empty((count, 4), np.int64)
    for i in range(count):
        spans[i, 0], spans[i, 1] = _sized(data, at)
        spans[i, 2], spans[i, 3] = _sized(data, spans[i, 1])
        at = spans[i, 3]
    return spans


@kernel
def _whole_records(data: Bytes, most: int) -> tuple[int, int, int, int]:
    """Count the whole records at the start of `data`, up to `most`, and the bytes that they take.

    Also return the size of the record after them, and where its value starts.
    """
    count = used = 0
    at, end = _sized(data, 0)
    while count < most and end <= len(data):
        count, used = count + 1, end
        at, end = _sized(data, used)
    after_numbers = _varint(data, _varint(data, at + 1)[1])[1]
    return count, used, end - used, _sized(data, _sized(data, after_numbers)[1])[0]
