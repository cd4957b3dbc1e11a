"""Whether the setting `season_start` falls amid play, and so splits one season in two."""

from collections.abc import Sequence

import numpy as np

from rankwire.columns.arrays import Ints
from rankwire.columns.times import DAY, format_time
from rankwire.league.plays import season_starts

_SHORTEST_BREAK = 14 * DAY
"""A league that rests for less than this is still in its season."""
_YEAR = 365 * DAY


def split_season_notices(times: Sequence[Ints], season_start: str | None) -> list[str]:
    """`times` are those of each table whose games have no season of their own."""
    if season_start is None or not times:
        return []
    played = np.sort(np.concatenate(times), kind="stable")
    played = played[played > np.iinfo(np.int64).min // 2]  # Without the blank and the unreadable.
    starts = season_starts(season_start)
    after = np.searchsorted(played, starts)
    inside = (after > 0) & (after < len(played))
    starts, after = starts[inside], after[inside]
    amid = starts[played[after] - played[after - 1] < _SHORTEST_BREAK]
    if not len(amid):
        return []
    advice = "Give the files a column of seasons, or --set season_start to a day in the break"
    if played[-1] - played[0] < _YEAR:
        first_day = format_time(int(played[0]))[5:10].replace("02-29", "02-28")
        advice = f"If these games are one season, give --set season_start={first_day}"
    others = f" and in {len(amid) - 1:,} more years" if len(amid) > 1 else ""
    return [
        f"season_start is {season_start}, which falls amid play on {format_time(int(amid[0]))[:10]}"
        f"{others}. The games from then on are a new season, for which ratings may regress. "
        f"{advice}."
    ]
