"""An invented doubles ladder. As in `simulation`, every game is a pure function of the clock."""

import math
from datetime import UTC, datetime
from random import Random
from typing import Any

LEAGUE = "doubles"
PRESET = "ladder"
PLAYERS = (
    *("Ada", "Bruno", "Chidi", "Dara", "Emeka", "Freya", "Goran", "Hana", "Ines", "Jun"),
    *("Kofi", "Leila", "Mateo", "Nia", "Omar", "Priya", "Quinn", "Rosa", "Sven", "Tomoko"),
)

_DAY = 86_400
_HISTORY_DAYS, _GAMES_A_DAY = 60, 6
_SECONDS_APART = 15
_GAME_POINTS = 11
_SKILL_STEP = 0.03
"""What each player is ahead of the next by, in the log odds of winning a point."""


def history(now: float) -> list[dict[str, Any]]:
    """Two months of evening games, up to yesterday."""
    today = int(now // _DAY)
    return [
        _game(f"past-{day}-{number}", day * _DAY + 18 * 3600 + number * 1200)
        for day in range(today - _HISTORY_DAYS, today)
        for number in range(_GAMES_A_DAY)
    ]


def latest(now: float) -> dict[str, Any]:
    """The last game to have ended."""
    number = int(now // _SECONDS_APART)
    return _game(f"live-{number}", number * _SECONDS_APART)


def _game(game_id: str, time: int) -> dict[str, Any]:
    """Four players, paired by lot, play to eleven and by two clear points."""
    dice = Random(game_id)
    four = dice.sample(range(len(PLAYERS)), 4)
    edge, scores = _SKILL_STEP * (sum(four[2:]) - sum(four[:2])), [0, 0]
    while max(scores) < _GAME_POINTS or abs(scores[0] - scores[1]) < 2:
        scores[dice.random() > 1 / (1 + math.exp(-edge))] += 1
    return {
        "league": LEAGUE,
        "game_id": game_id,
        "played_at": datetime.fromtimestamp(time, UTC).isoformat(),
        "home": [PLAYERS[player] for player in four[:2]],
        "away": [PLAYERS[player] for player in four[2:]],
        "home_score": scores[0],
        "away_score": scores[1],
        "neutral": True,
    }
