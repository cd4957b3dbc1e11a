"""What the readers of the events topic believe, and what they leave to be read again."""

import struct

import numpy as np
import pytest
from aiokafka.record.default_records import DefaultRecordBatchBuilder

from rankwire_services.log.kafka_events import _Place
from rankwire_services.log.protocol import Records
from rankwire_services.log.record_batches import UnusualError, unpack


def records(*offsets):
    found = np.array(offsets)
    return Records(0, found, found, [b""] * len(found), lambda _: None, {}, offsets[-1] + 1)


def batch(first, *values, codec=0, headers=()):
    builder = DefaultRecordBatchBuilder(2, codec, 0, -1, -1, -1, 1 << 30)
    for number, value in enumerate(values):
        builder.append(number, 1000 + number, b"key", value, list(headers))
    return struct.pack(">q", first) + bytes(builder.build())[8:]


def test_every_gap_is_read_twice_before_it_is_believed():
    place = _Place(0)
    for before, after in ((0, 2), (3, 9)):
        assert place.confirmed(records(before, after)).offsets.tolist() == [before]
        place = _Place(place.offset, gaps=place.gaps)
        assert place.confirmed(records(after)).offsets.tolist() == [after]


def test_records_that_were_missed_once_are_taken_the_second_time():
    place = _Place(0)
    assert place.confirmed(records(2, 3)) is None and place.confirmed(records(4)) is None
    place = _Place(place.offset, gaps=place.gaps)
    assert len(place.confirmed(records(0, 1, 2, 3))) == 4


def test_a_reply_is_read_from_the_offset_asked_for_up_to_its_last_whole_batch():
    ours = [("trace", b"1"), ("rankwire-receipt", b"1")]
    data = batch(10, b"a", b"b") + batch(12, None, headers=ours) + batch(13, b"cut")[:-1]
    (read,) = unpack(0, 11, data, [])
    assert (read.offsets.tolist(), read.times.tolist()) == ([11, 12], [1001, 1000])
    assert (list(read.values), read.key(0), read.next_offset) == ([b"b", b""], b"key", 13)
    assert read.headers == {1: dict(ours)}


@pytest.mark.parametrize("data", [batch(1, b"after a gap"), batch(0, b"a")[:-1] + b"\x01"])
def test_a_gap_or_a_wrong_checksum_is_left_to_librdkafka(data):
    with pytest.raises(UnusualError):
        list(unpack(0, 0, data, []))
