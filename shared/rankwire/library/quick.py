"""Final Elo ratings straight from columns, with no ledger kept."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np

from rankwire.errors import RankwireError
from rankwire.events import team_id
from rankwire.limits import MAX_SCORE
from rankwire.ratings.arrays import Bools, Floats, Ints, Rows, kernel
from rankwire.ratings.elo import home_gain, rules
from rankwire.settings import resolve

_NOTHING = np.empty(0)
_SPARE_IDS = 1 << 16
"""Integer ids index the ratings directly, if at most about this many of them go unused."""


def elo(
    home: Any, away: Any, home_score: Any = None, away_score: Any = None, *, result: Any = None,
    neutral: Any = False, preset: str | None = None, settings: Mapping[str, Any] | None = None,
) -> dict[Any, float]:  # fmt: skip
    """Each team's Elo after these games, taken in the order given and as one season.

    Teams are names or integers. Give both scores, or `result`: 1, 0.5 or 0 for the home side.
    The ratings are those of `rate`, to the bit. Raises RankwireError at the first bad game.
    """
    if (home_score is None, away_score is None) != (result is not None,) * 2:
        raise RankwireError("Give home_score and away_score, or else result.")
    rule, games = rules(resolve(preset, settings).elo), len(home)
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
    ratings = np.full(len(teams), np.nan)
    first, second, *_ = *columns.values(), _NOTHING
    if (bad := _fold(home, away, first, second, neutral, rule, ratings)) >= 0:
        shown = " and ".join(f"{name} is {column[bad]}" for name, column in columns.items())
        allowed = f"scores run from 0 to {MAX_SCORE:,}" if len(second) else "it must be 1, 0.5 or 0"
        if home[bad] == away[bad]:
            raise RankwireError(f"Game {bad + 1}: home and away are the same team.")
        raise RankwireError(f"Game {bad + 1}: {shown}; {allowed}.")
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
def _fold(
    home: Ints, away: Ints, first: Any, second: Any, neutral: Bools, rules: Rows, ratings: Floats
) -> int:
    """Rate by two scores, or by the result in `first` alone. Return the first bad game, or -1."""
    rule = rules[0]
    for game in range(len(home)):
        a, b = np.uint64(home[game]), np.uint64(away[game])
        if len(second):
            margin = np.float64(first[game]) - second[game]
            outcome = 0.5 + 0.5 * ((margin > 0) - (margin < 0))
            valid = 0 <= first[game] <= MAX_SCORE and 0 <= second[game] <= MAX_SCORE
        else:
            outcome = np.float64(first[game])
            margin = 2 * outcome - 1
            valid = margin * margin == abs(margin)
        if a == b or not valid:
            return game
        before_a = rule.initial if np.isnan(ratings[a]) else ratings[a]
        before_b = rule.initial if np.isnan(ratings[b]) else ratings[b]
        gain = home_gain(rule, before_a, before_b, neutral[game], outcome, margin)
        ratings[a], ratings[b] = before_a + gain, before_b - gain
    return -1
