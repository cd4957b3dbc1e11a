"""Times of play, held as microseconds since 1970 in UTC."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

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


def parse_time(value: str | date) -> int:
    """Read RFC 3339, a date or a datetime. Raises RankwireError for anything else."""
    text = (value if isinstance(value, str) else value.isoformat()).strip().upper()
    leap = text[17:19] == "60" and text[16] == ":"
    try:
        moment = datetime.fromisoformat(f"{text[:17]}59{text[19:]}" if leap else text)
    except ValueError:
        raise RankwireError(
            f"{value!r:.80} is not a time. Write it as 2024-09-05 or 2024-09-05T20:20:00-04:00."
        ) from None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return (moment - _EPOCH) // _MICROSECOND + leap * SECOND


def parse_times(texts: Sequence[str | None]) -> NDArray[np.int64]:
    """Read a column of times, giving NO_TIME for None and BAD_TIME for what is not a time."""
    times = {text: _parse_or_mark(text) for text in set(texts)}
    return np.fromiter(map(times.__getitem__, texts), np.int64, len(texts))


def format_time(time: int) -> str:
    return (_EPOCH + int(time) * _MICROSECOND).isoformat().replace("+00:00", "Z")


def _parse_or_mark(text: str | None) -> int:
    try:
        return NO_TIME if text is None else parse_time(text)
    except RankwireError:
        return BAD_TIME
