"""The rated games in the order of play: by time, then sequence, then id."""

from functools import lru_cache
from typing import Any

import numpy as np

from rankwire.ratings.arrays import Bytes, Ints, Numbers, Rows, inlined, kernel
from rankwire.ratings.games import AWAY_WIN, FINAL, HOME_WIN, NO_RESULT, NO_SEASON
from rankwire.ratings.texts import SORT_KEY, merge_sort, text_precedes

PLAY = np.dtype(
    [
        ("played_at", "i8"),
        ("sequence", "i8"),
        ("margin", "f8"),  # Home less away.
        ("home_before", "f8"),  # Elo before the game. The fold writes these two,
        ("away_before", "f8"),
        ("home_previous", "i4"),  # and these: the place of each side's previous game, or -1.
        ("away_previous", "i4"),
        ("game", "i4"),
        ("home", "i4"),  # With aliases resolved.
        ("away", "i4"),
        ("season", "i4"),  # The game's own, which may be below the running season.
        ("outcome", "f4"),  # For the home side: 1, 0.5 or 0.
        ("neutral", "?"),
    ],
    align=True,
)


def running_seasons(plays: Rows) -> Numbers:
    """The season that each play counts in. Games before the first named season count in it."""
    seasons: Numbers = np.maximum.accumulate(plays["season"])
    first = np.searchsorted(seasons, NO_SEASON, side="right")
    if first < len(seasons):
        seasons[:first] = seasons[first]
    return seasons


@lru_cache(maxsize=16)
def season_starts(month_day: str | None) -> Ints:
    """When the season of each year from 1 on starts, under the `season_start` setting."""
    if month_day is None:
        return np.empty(0, np.int64)
    month, day = map(int, month_day.split("-"))
    months = np.arange("0001", "10000", dtype="M8[Y]").astype("M8[M]") + (month - 1)
    return np.asarray((months.astype("M8[D]") + (day - 1)).astype("M8[us]"), np.int64)


@inlined
def judge(home_score: float, away_score: float, result: int) -> tuple[float, float]:
    """Return a game's outcome for the home side, and its margin."""
    margin = home_score - away_score
    if result == NO_RESULT:
        return 0.5 + 0.5 * np.sign(margin), margin
    outcome = 1.0 if result == HOME_WIN else 0.0 if result == AWAY_WIN else 0.5
    return outcome, 2 * outcome - 1 if np.isnan(margin) else margin


@inlined
def _resolved(team: int, canonical: Numbers) -> int:
    return canonical[team] if team < len(canonical) else team


@inlined
def _precedes(play: Any, key: Any, data: Bytes, starts: Ints) -> bool:
    if (play.played_at, play.sequence) != (key.major, key.minor):
        return (play.played_at, play.sequence) < (key.major, key.minor)
    return text_precedes(data, starts, play.game, key.text, True)


@kernel
def _place(plays: Rows, key: Any, data: Bytes, starts: Ints) -> int:
    """How many plays come before `key`."""
    low, high = 0, len(plays)
    while low < high:
        middle = (low + high) // 2
        if _precedes(plays[middle], key, data, starts):
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def plan(
    plays: Rows, rows: Rows, moved: Numbers, vacated: Rows, canonical: Numbers,
    data: Bytes, starts: Ints,
) -> tuple[int, Rows]:  # fmt: skip
    """Return the first place that changes, and the sorted keys of the games to insert."""
    keys, count = np.empty(len(moved), SORT_KEY), 0
    for game in moved:
        row = rows[game]
        if row.status == FINAL and _resolved(row.home, canonical) != _resolved(row.away, canonical):
            key = keys[count]
            key.major, key.minor, key.text = row.played_at, row.sequence, game
            count += 1
    keys = merge_sort(keys[:count], data, starts, np.bool_(True))  # type: ignore[arg-type]
    first = _place(plays, keys[0], data, starts) if count else len(plays)
    for i in range(len(vacated)):
        if first > 0 and not _precedes(plays[first - 1], vacated[i], data, starts):
            first = _place(plays[:first], vacated[i], data, starts)
    return first, keys


@kernel
def splice(
    plays: Rows, count: int, first: int, keys: Rows, rows: Rows, moved: Numbers,
    canonical: Numbers, seasons: Ints, data: Bytes, starts: Ints,
) -> int:  # fmt: skip
    """From `first` on, drop the moved games and merge in `keys`. Return the new count."""
    kept = first
    for i in range(first, count):
        if not rows[plays[i].game].moved:
            if kept != i:
                plays[kept] = plays[i]
            kept += 1
    for game in moved:
        rows[game].moved = False
    count = kept + len(keys)
    for i in range(len(keys) - 1, -1, -1):
        while kept > first and not _precedes(plays[kept - 1], keys[i], data, starts):
            plays[kept + i] = plays[kept - 1]
            kept -= 1
        row, play = rows[keys[i].text], plays[kept + i]
        play.played_at, play.sequence, play.game = row.played_at, row.sequence, row.game
        play.home, play.away = _resolved(row.home, canonical), _resolved(row.away, canonical)
        play.outcome, play.margin = judge(row.home_score, row.away_score, row.result)
        play.neutral, play.season = row.neutral, row.season
        if row.season == NO_SEASON and len(seasons):
            play.season = _year(seasons, row.played_at)
    return count


@inlined
def _year(seasons: Ints, time: int) -> int:
    """How many seasons have started by `time`: the year in which the running one did."""
    year = min(max(1970 + time // 31_556_952_000_000 + 1, 0), len(seasons))
    while year > 0 and seasons[year - 1] > time:
        year -= 1
    return year
