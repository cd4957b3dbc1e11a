"""Times, seasons and lists as people write them. Each function raises RankwireError."""

from collections.abc import Iterable
from datetime import date
from typing import Any

import numpy as np

from rankwire.columns.times import parse_time
from rankwire.errors import RankwireError
from rankwire.league.fields import NO_SEASON

Time = str | date | np.datetime64 | None


def time_of(time: Time) -> int | None:
    if time is None:
        return None
    return parse_time(time if isinstance(time, date) else str(time))


def season_of(season: Any) -> int | None:
    if season is None:
        return None
    is_number = isinstance(season, int | float | np.number)
    if not (is_number and NO_SEASON < season < -NO_SEASON and season % 1 == 0):
        raise RankwireError(f"season is {season!r:.80}; it must be a whole number, such as 2024.")
    return int(season)


def listed(given: Any) -> list[Any]:
    """None, one value or several, as a list."""
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        return list(given)
    return [] if given is None else [given]
