"""Times of play, held as microseconds since 1970 in UTC."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

import msgspec
import numpy as np

from rankwire.columns.arrays import Bytes, Ints, inlined, kernel
from rankwire.columns.texts import Packed, Texts
from rankwire.errors import RankwireError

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
_FIRST_YEAR, _LAST_YEAR = 1800, 2299
"""The years that `plain_time` reads."""
_MONTH_STARTS = (
    np.arange(f"{_FIRST_YEAR}-01", f"{_LAST_YEAR + 1}-02", dtype="M8[M]")
    .astype("M8[D]")
    .astype(np.int64)
)
"""In days since 1970."""
_ZERO, _MINUS, _PLUS, _COLON, _POINT, _SPACE, _T, _Z = b"0-+:. TZ"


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
    times = _plain_times(Texts.of(texts).packed)
    others = np.flatnonzero(times == BAD_TIME).tolist()
    parsed = {text: _parse_or_mark(text) for text in {texts[place] for place in others}}
    times[others] = [parsed[texts[place]] for place in others]
    return times


def format_time(time: int) -> str:
    return (_EPOCH + int(time) * _MICROSECOND).isoformat().replace("+00:00", "Z")


def _parse_or_mark(text: str | None) -> int:
    try:
        return NO_TIME if text is None else parse_time(text)
    except RankwireError:
        return BAD_TIME


def _moment(text: str) -> datetime:
    try:
        return msgspec.convert(text, datetime)  # It rounds to microseconds; Python would cut.
    except msgspec.ValidationError:
        return datetime.fromisoformat(text)


@inlined
def _digits(data: Bytes, at: int, count: int, most: int) -> int:
    """Read a number of `count` digits. If they are not digits, or it is above `most`, give -1."""
    number = 0
    for i in range(at, at + count):
        digit = np.int64(data[np.uint64(i)]) - _ZERO
        number = 10 * number + digit if 0 <= digit <= 9 and number >= 0 else -1  # type: ignore[assignment]
    return number if number <= most else -1


@inlined
def plain_time(data: Bytes, at: int, end: int) -> int:
    """Read a date, or RFC 3339 in capitals, as `parse_time` would. Give BAD_TIME for all else."""
    if end - at < 10 or data[at + 4] != _MINUS or data[at + 7] != _MINUS:
        return BAD_TIME
    year = _digits(data, at, 4, _LAST_YEAR) - _FIRST_YEAR
    month, day = _digits(data, at + 5, 2, 12) - 1, _digits(data, at + 8, 2, 31) - 1
    if min(year, month, day) < 0:
        return BAD_TIME
    day += _MONTH_STARTS[12 * year + month]
    if day >= _MONTH_STARTS[12 * year + month + 1]:
        return BAD_TIME
    if end - at == 10:
        return day * DAY  # type: ignore[no-any-return]

    minutes_east = 0
    if data[end - 1] == _Z:
        end -= 1
    elif end - at >= 25 and (data[end - 6] == _PLUS or data[end - 6] == _MINUS):
        hours, minutes = _digits(data, end - 5, 2, 23), _digits(data, end - 2, 2, 59)
        if min(hours, minutes) < 0 or data[end - 3] != _COLON:
            return BAD_TIME
        minutes_east = (60 * hours + minutes) * (1 if data[end - 6] == _PLUS else -1)
        end -= 6
    if end - at < 19 or data[at + 13] != _COLON or data[at + 16] != _COLON:
        return BAD_TIME
    hour, minute = _digits(data, at + 11, 2, 23), _digits(data, at + 14, 2, 59)
    second, nanoseconds = _digits(data, at + 17, 2, 59), 0
    if end - at > 19:
        decimals = end - at - 20
        if data[at + 19] != _POINT or not 1 <= decimals <= 9:
            return BAD_TIME
        nanoseconds = _digits(data, at + 20, decimals, 10**9) * 10 ** (9 - decimals)
    if min(hour, minute, second, nanoseconds) < 0 or (
        data[at + 10] != _T and data[at + 10] != _SPACE
    ):
        return BAD_TIME
    seconds = 60 * (60 * hour + minute - minutes_east) + second
    return day * DAY + seconds * SECOND + (nanoseconds + 500) // 1000  # type: ignore[no-any-return]


@kernel
def _plain_times(texts: Packed) -> Ints:
    times = np.empty(len(texts.starts) - 1, np.int64)
    for i in range(len(times)):
        times[i] = plain_time(texts.data, texts.starts[i], texts.starts[i + 1] - 1)
    return times
