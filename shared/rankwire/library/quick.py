"""Final Elo ratings straight from columns, with no ledger kept."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from rankwire.columns.arrays import Bools, Ints, Rows, kernel
from rankwire.columns.texts import Texts
from rankwire.errors import RankwireError
from rankwire.ids import team_id
from rankwire.league.history import History
from rankwire.league.plays import PLAY
from rankwire.limits import MAX_SCORE
from rankwire.methods.elo import Elo
from rankwire.settings import resolve

_NOTHING = np.empty(0)
_BLOCK = 1 << 15
"""So many plays stay in the processor's cache between being written and being folded."""
_SPARE_IDS = 1 << 16
"""Integer ids index the ratings directly, if at most about this many of them go unused."""


class _Columns(NamedTuple):
    home: Ints
    away: Ints
    neutral: Bools
    first: Any
    """The home scores or, if `second` is empty, the results."""
    second: Any


def elo(
    home: Any,
    away: Any,
    home_score: Any = None,
    away_score: Any = None,
    *,
    result: Any = None,
    neutral: Any = False,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[Any, float]:
    """Each team's Elo after these games, taken in the order given and as one season.

    Teams are names or integers. Give both scores, or `result`: 1, 0.5 or 0 for the home side.
    The ratings are those of `rate`, to the bit. Raises RankwireError at the first bad game.
    """
    if (home_score is None, away_score is None) != (result is not None,) * 2:
        raise RankwireError("Give home_score and away_score, or else result.")
    method, games = Elo(resolve(preset, settings).elo), len(home)
    given = {"home_score": home_score, "away_score": away_score, "result": result}
    columns = {name: _numbers(name, each) for name, each in given.items() if each is not None}
    neutral = np.ascontiguousarray(neutral) if np.ndim(neutral) else np.full(games, neutral)
    if neutral.dtype != bool:
        if not ((neutral == 0) | (neutral == 1)).all():
            raise RankwireError("neutral must be true or false, or a column of them.")
        neutral = neutral.astype(bool)
    for name, column in {"away": away, "neutral": neutral, **columns}.items():
        if len(column) != games:
            raise RankwireError(f"home has {games:,} games, and {name} has {len(column):,}.")
    if not games:
        return {}

    teams, home, away = _number(home, away)
    first, second, *_ = *columns.values(), _NOTHING
    plays, nameless = np.zeros(min(games, _BLOCK), PLAY), Texts.split(bytes(len(teams)))
    plays["weight"] = 1
    history = History(plays, nameless)
    for start in range(0, games, _BLOCK):
        history = history.until(games - start)
        if (bad := _fill(history.plays, start, _Columns(home, away, neutral, first, second))) >= 0:
            if home[bad] == away[bad]:
                raise RankwireError(f"Game {bad + 1}: home and away are the same team.")
            shown = " and ".join(f"{name} is {column[bad]}" for name, column in columns.items())
            rule = (
                f"scores run from 0 to {MAX_SCORE:,}" if len(second) else "it must be 1, 0.5 or 0"
            )
            raise RankwireError(f"Game {bad + 1}: {shown}; {rule}.")
        method.take_next(history)
    ratings = method.rate(history.until(0)).rating
    played = np.flatnonzero(~np.isnan(ratings))
    return dict(zip(teams[played].tolist(), ratings[played].tolist(), strict=True))


def _numbers(name: str, values: Any) -> Any:
    try:
        array = np.asarray(values)
        if array.ndim == 1:
            return np.ascontiguousarray(array, None if array.dtype == np.int64 else np.float64)
    except (TypeError, ValueError):
        pass
    raise RankwireError(f"{name} must be a column of numbers.")


def _number(home: Any, away: Any) -> tuple[Any, Ints, Ints]:
    """Return the teams by number, and each side's numbers."""
    sides = [each.to_numpy() if hasattr(each, "to_numpy") else each for each in (home, away)]
    if all(isinstance(side, np.ndarray) and side.ndim == 1 for side in sides):
        if all(side.dtype.kind in "iu" and np.can_cast(side.dtype, np.int64) for side in sides):
            home, away = (np.ascontiguousarray(side, np.int64) for side in sides)
            # As unsigned, a negative id is huge.
            top = int(max(home.view(np.uint64).max(), away.view(np.uint64).max()))
            if top < 2 * len(home) + _SPARE_IDS:
                return np.arange(top + 1), home, away
        sides = [side.tolist() for side in sides]

    seen: dict[Any, int] = defaultdict(count().__next__)
    home, away = (np.fromiter(map(seen.__getitem__, side), np.int64, len(side)) for side in sides)
    spellings: dict[str, int] = defaultdict(count().__next__)
    teams: dict[str, str | int] = {}
    merged = np.empty(len(seen), np.int64)
    for number, team in enumerate(seen):
        if not isinstance(team, str | int | np.integer) or not (name := team_id(str(team))):
            game = np.flatnonzero((home == number) | (away == number))[0] + 1
            raise RankwireError(f"Game {game}: a team is {team!r}, not a name or an integer.")
        merged[number] = spellings[name]
        teams.setdefault(name, name if isinstance(team, str) else int(team))
    if len(teams) < len(seen):
        home, away = merged[home], merged[away]
    return np.array(list(teams.values()), object), home, away


@kernel
def _fill(plays: Rows, start: int, columns: _Columns) -> int:
    """Write the games from `start` on as plays. Return the first bad game, or -1."""
    home, away, neutral, first, second = columns
    for i in range(len(plays)):
        game, play = np.uint64(start + i), plays[i]
        if len(second):
            play.margin = np.float64(first[game]) - second[game]
            play.outcome = 0.5 + 0.5 * ((play.margin > 0) - (play.margin < 0))
            valid = 0 <= first[game] <= MAX_SCORE and 0 <= second[game] <= MAX_SCORE
        else:
            play.outcome, play.margin = first[game], 2.0 * first[game] - 1
            valid = play.margin * play.margin == abs(play.margin)
        play.home, play.away, play.neutral = home[game], away[game], neutral[game]
        if play.home == play.away or not valid:
            return start + i
    return -1
