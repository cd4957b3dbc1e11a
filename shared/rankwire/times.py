"""Times of play, held as microseconds since 1970 in UTC."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

import msgspec
import numpy as np

from rankwire.errors import RankwireError
from rankwire.ratings.arrays import Bytes, Ints, inlined, kernel

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
NO_TIME = -(2**63)
BAD_TIME = NO_TIME + 1
"""Stands for text that is not a time, until the game is rejected."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
EARLIEST = (datetime.min.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND
LATEST = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND


def parse_time(value: str | date) -> int:
    """Read RFC 3339, a date or a datetime. Raises RankwireError for anything else."""
    text = (value if isinstance(value, str) else value.isoformat()).strip().upper()
    if text[16:19] == ":60":  # A leap second.
        with suppress(RankwireError):
            return parse_time(f"{text[:17]}59{text[19:]}") + SECOND
    try:
        moment = _moment(text)
    except ValueError:
        raise RankwireError(
            f"{value!r:.80} is not a time. Write it as 2024-09-05 or 2024-09-05T20:20:00-04:00."
        ) from None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND


def parse_times(texts: Sequence[str | None]) -> Ints:
    """Read a column of times, giving NO_TIME for None and BAD_TIME for what is not a time."""
    with suppress(msgspec.ValidationError, OverflowError):  # A zone can push a time out of range.
        moments = msgspec.convert(texts, list[datetime | None])
        if moments and moments[0] and not moments[0].tzinfo:
            in_utc = [text and f"{text}Z" for text in texts]
            moments = msgspec.convert(in_utc, list[datetime | None])
        # MessagePack is the one way to have C turn a list of datetimes into numbers.
        packed = np.frombuffer(msgspec.msgpack.encode(moments), np.uint8)
        if len(times := _unpack_timestamps(packed, len(texts))) == len(texts):
            return times
    parsed = {text: _parse_or_mark(text) for text in set(texts)}
    return np.fromiter(map(parsed.__getitem__, texts), np.int64, len(texts))


def format_time(time: int) -> str:
    return (_EPOCH + int(time) * _MICROSECOND).isoformat().replace("+00:00", "Z")


def _parse_or_mark(text: str | None) -> int:
    try:
        return NO_TIME if text is None else parse_time(text)
    except RankwireError:
        return BAD_TIME


def _moment(text: str) -> datetime:
    try:
        return msgspec.convert(text, datetime)  # As a column is read: the two round differently.
    except msgspec.ValidationError:
        return datetime.fromisoformat(text)


@inlined
def _big_endian(data: Bytes, start: int, size: int) -> int:
    value = 0
    for i in range(start, start + size):
        value = value << 8 | np.int64(data[i])  # type: ignore[assignment]
    return value


@kernel
def _unpack_timestamps(data: Bytes, count: int) -> Ints:
    """Read a MessagePack array of timestamps and nils, up to the first item that is neither."""
    times = np.empty(count, np.int64)
    at = 1 if count < 16 else 3 if count < 65536 else 5
    for i in range(count):
        if data[at] == 0xD6:
            times[i] = _big_endian(data, at + 2, 4) * SECOND
            at += 6
        elif data[at] == 0xD7:
            seconds = _big_endian(data, at + 5, 5) & (1 << 34) - 1
            times[i] = seconds * SECOND + (_big_endian(data, at + 2, 4) >> 2) // 1000
            at += 10
        elif data[at] == 0xC7:
            times[i] = _big_endian(data, at + 7, 8) * SECOND + _big_endian(data, at + 3, 4) // 1000
            at += 15
        elif data[at] == 0xC0:
            times[i] = NO_TIME
            at += 1
        else:
            return times[:i]
    return times
