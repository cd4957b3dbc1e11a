"""Holds the two fast paths to the libraries that they stand in for, on mutated input.

The scanner must decode each record as msgspec does. The reader of Kafka's record batches must give
what aiokafka gives, or else decline. The command compiles both anew, with bounds checks on:

`python -m tests.fuzz.fast_paths --records 10000000 --batches 1000000 --seed 1`
"""

import argparse
import json
import os
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from random import Random

import cramjam
import numpy as np
import orjson
from aiokafka.errors import CorruptRecordException
from aiokafka.record.default_records import DefaultRecordBatchBuilder, _DefaultRecordBatchPy
from crc32c import crc32c

from rankwire.columns.texts import Spans
from rankwire.league.fields import FIELDS, Kind
from rankwire.wire import scanner
from rankwire.wire.encoding import game_events
from rankwire_services.log.protocol import OUR_HEADERS
from rankwire_services.log.record_batches import UnusualError, unpack
from tests.core import feeds
from tests.fuzz.events import SEEDS, mutated_event

GAMES = [event for event in SEEDS if "game_id" in event]
PIECES = [
    *(bytes([byte]) for byte in b'"\\[]{},:.-+eE 0019\t\n\r\x00\x1f\x7fTZz'),
    *(rb"\u0000", rb"\u00e9", rb"\u0041", rb"\u20AC", rb"\u00", rb"\n", rb"\/", rb"\x", rb"\""),
    *(rb"\ud83d", rb"\ude00", rb"\ud83d\ude00", "é".encode(), "e\u0301".encode(), b"\xc2\xa0"),
    *(b"null", b"true", b"false", b"[]", b"{}", b'""', b"-0", b"0.1", b"1e3", b"9" * 17, b""),
    *(b"9007199254740993", b"2147483648", b'"type":"game",', b'"note":"x",', b'"note":[1],'),
    *(b'"league":"y",', b'"team":"Z",', b'"place":1,', b'"score":null,'),
    *(f'"{field.name}":{value},'.encode() for field in FIELDS for value in ("1", '"a"', "null")),
]
NOT_UTF8 = [b"\xff", b"\xc3", b"\x80", b"\xed\xa0\x80", b"\xc0\x80", b"\xf4\x90\x80\x80"]
WRITERS = [
    orjson.dumps,
    lambda value: json.dumps(value).encode(),
    lambda value: orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS),
]
PLAIN_COLUMNS = [field.column for field in FIELDS if field.kind not in (Kind.TEXT, Kind.SIDES)]


def mutated(random, data, pieces):
    """Each edit puts one of the pieces in place of up to three bytes."""
    data = bytearray(data)
    for _ in range(random.choice([0, 1, 1, 1, 2, 3])):
        at = random.randrange(len(data) + 1)
        if random.random() < 0.3:  # Between two fields, an edit is the most likely to be valid.
            at = data.find(b",", at) + 1
        data[at : at + random.choice([0, 0, 1, 1, 2, 3])] = random.choice(pieces)
    return bytes(data)


def written(random):
    events = [
        mutated_event(random) if random.random() < 0.3 else random.choice(GAMES)
        for _ in range(random.choice([1, 1, 1, 2]))
    ]
    return random.choice(WRITERS)(events if random.random() < 0.2 else events[0])


def outcome(records, scanned):
    """All that decoding gives, in a form that can be compared."""
    decoded = feeds.decoded(records, scanned=scanned)
    found = {"rejects": decoded.rejects}
    for league, batch in decoded.batches.items():
        bits = [batch.games.rows[name].tobytes() for name in ("position", *PLAIN_COLUMNS)]
        found[league] = game_events(league, batch.games), bits, batch.directives
    return found


def check_records(records):
    """Return how many of the records the scanner took."""
    scanned = scanner.scan(Spans.of(records))
    if outcome(records, scanned) != outcome(records, scanner.unscanned(records)):
        assert len(records) > 1, f"The scanner and msgspec differ on {records[0]}"
        for record in records:
            check_records([record])
        raise AssertionError(f"The scanner and msgspec differ on these together: {records}")
    return len(records) - len(scanned.left)


def run_records(seed, count):
    scanner.load()
    random, tally = Random(seed), Counter()
    while tally["records"] < count:
        size, pieces = random.choice([(2000, PIECES), (5, NOT_UTF8), (1, PIECES)])
        originals = [written(random) for _ in range(1 + size // 10)]
        records = [mutated(random, random.choice(originals), pieces) for _ in range(size)]
        if size > 5:  # One name that is not UTF-8 would send the whole fetch to msgspec.
            records = [record.decode(errors="ignore").encode() for record in records]
        tally.update(records=size, scanned=check_records(records))
    return tally


def random_batch(random, first):
    codec = random.choice([0, 0, 0, 1, 2, 3, 4])
    builder = DefaultRecordBatchBuilder(2, codec, 0, -1, -1, -1, 1 << 30)
    count = random.randrange(1, 5)
    for number in range(count):
        key, value = (random.choice([None, b"", b"k", b"value " * 30]) for _ in range(2))
        names = random.sample(["trace", f"{OUR_HEADERS}stamps"], random.choice([0, 0, 1, 2]))
        headers = [(name, random.choice([None, b"1"])) for name in names]
        builder.append(number, random.randrange(10**12), key, value, headers)
    return struct.pack(">q", first) + bytes(builder.build())[8:], first + count


def corrupted(random, batch):
    """Mostly with a right length and checksum, so that the reader has to look inside."""
    pieces = [b"", b"\0", b"\1", b"\2", b"\x7f", b"\x80", b"\xff" * 9 + b"\1", random.randbytes(1)]
    batch = bytearray(mutated(random, batch, pieces))
    if len(batch) > 21 and random.random() < 0.9:
        struct.pack_into(">i", batch, 8, len(batch) - 12)
        struct.pack_into(">I", batch, 17, crc32c(batch[21:]))
    return bytes(batch)


def by_aiokafka(data, end):
    """The records before the offset `end`, from its reader in plain Python."""
    found, offset = [], 0
    while offset < end:
        size = 12 + int.from_bytes(data[8:12])
        batch, data = _DefaultRecordBatchPy(data[:size]), data[size:]
        assert batch.validate_crc()
        offset = batch.next_offset
        for each in () if batch.is_control_batch else batch:
            headers = {name: value or b"" for name, value in each.headers}
            ours = headers if any(name.startswith(OUR_HEADERS) for name in headers) else None
            found.append((each.offset, each.timestamp, each.key or None, each.value or b"", ours))
    return found


def check_batches(data):
    """Return whether the reader took them."""
    try:
        runs = list(unpack(0, 0, data, []))
    except UnusualError:
        return False
    found = [
        (run.offsets[at], run.times[at], run.key(at), run.values[at], run.headers.get(at))
        for run in runs
        for at in range(len(run))
    ]
    try:
        assert found == by_aiokafka(data, runs[-1].next_offset)
    except CorruptRecordException as error:
        # Two faults leave every record whole, and so hold none up: a header's name is not UTF-8,
        assert isinstance(error.__cause__, UnicodeDecodeError)
    except cramjam.DecompressionError as error:
        # or a few stray bytes follow a zstd frame that held all the batch's records.
        assert str(error) == "incomplete frame"
    return True


def run_batches(seed, count):
    random, tally = Random(seed), Counter()
    while tally["replies"] < count:
        first, offset = random_batch(random, 0)
        second, _ = random_batch(random, offset)
        for data in (corrupted(random, first) + second, first + corrupted(random, second)):
            try:
                tally.update(replies=1, read=check_batches(data))
            except Exception as error:
                error.add_note(f"The reply: {data}")
                raise
    return tally


def densest_records():
    """Those that write the most for their size, and are too large for any spare room."""
    head, count = b'{"league":"a","game_id":0', 400_000
    games = b"[" + b",".join([head + b"}"] * count) + b"]"
    players = head + b',"away":1,"home":[' + b"1," * count + b"1]}"
    sides = head + b',"sides":[' + b'{"team":1},' * (count // 5) + b'{"team":1}]}'
    return [games], [players] * 8, [sides] * 8


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=10_000_000)
    parser.add_argument("--batches", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if not os.environ.get("NUMBA_BOUNDSCHECK"):
        with tempfile.TemporaryDirectory() as cache:  # The usual cache holds code without checks.
            checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": cache}
            sys.exit(subprocess.call([sys.executable, *sys.orig_argv[1:]], env=checked))
    for records in densest_records():
        assert not np.size(scanner.scan(Spans.of(records)).left)
    print(dict(run_batches(arguments.seed, arguments.batches)), flush=True)
    print(dict(run_records(arguments.seed, arguments.records)), "and no difference")


if __name__ == "__main__":
    main()
