"""An invented football league whose every game is a pure function of the clock.

So a second run, or two at once, sends the same events, and any game can be finished later.
"""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random
from typing import Any

LEAGUE = "simulated"
SETTINGS = {
    "elo": {"k": 20, "home_advantage": 50, "margin": "goals"},
    "massey": {"home_advantage": True, "half_life_days": 180},
}
CLUBS = (
    "Ashmere United",
    "Quillhaven Town",
    "Brindlecombe Rovers",
    "Port Selwick",
    "Eldermoor Athletic",
    "Tarnby Wanderers",
    "Foxwold City",
    "Gullmouth Mariners",
    "Hexley Albion",
    "Wrenfield Rangers",
    "Ivelstoke County",
    "Larkhithe Orient",
    "Marrowgate Vale",
    "Nettlecross Forest",
    "Oxenmere Borough",
    "Dunmarrow Thistle",
)

_ROUND = len(CLUBS) // 2
_DAY = 86_400
_HISTORY_ROUNDS = 60
_HISTORY_DAYS_APART = 3
# The live fixture list, in seconds.
_APART = 12
_ANNOUNCED = 60
_LENGTH = 40
_LATE = 25
_CORRECTED = 15
_TICKS = 20
"""How often in a game its clock is sent."""


@dataclass(frozen=True)
class Game:
    id: str
    number: int
    """Its place in the endless fixture list."""
    kickoff: int

    def event(self, now: float) -> dict[str, Any]:
        """The game's state at `now`. Its `revision` rises with each change."""
        home, away = self._clubs()
        dice = Random(self.id)
        edge = _strength(home, self.kickoff) - _strength(away, self.kickoff) + 0.15
        goals = [_goal_times(dice, 1.4 * math.exp(side * edge)) for side in (1, -1)]
        elapsed = now - self.kickoff
        scores = [sum(time * _LENGTH <= elapsed for time in times) for times in goals]
        if elapsed < 0 or (self.is_late and elapsed < _LENGTH + _LATE):
            state: dict[str, Any] = {"status": "scheduled", "revision": 0}
        else:
            ticks = min(int(elapsed * _TICKS / _LENGTH), _TICKS)
            status, revision = "in_progress" if ticks < _TICKS else "final", 1 + ticks + sum(scores)
            if self.is_corrected and elapsed >= _LENGTH + _CORRECTED:
                scores[scores[0] > scores[1]] += 1
                revision += 1
            state = {"status": status, "revision": revision}
            state |= {"home_score": scores[0], "away_score": scores[1]}
            if status == "in_progress":
                state["fraction_played"] = ticks / _TICKS
        return {
            "league": LEAGUE,
            "game_id": self.id,
            "played_at": datetime.fromtimestamp(self.kickoff, UTC).isoformat(),
            "home": CLUBS[home],
            "away": CLUBS[away],
            **state,
        }

    @property
    def is_late(self) -> bool:
        """Nothing is heard of it until after later games have ended."""
        return self.number % 7 == 3

    @property
    def is_corrected(self) -> bool:
        """Its first final score lacks a goal."""
        return self.number % 7 == 6

    def is_over(self, now: float) -> bool:
        """Tell whether its last event has come."""
        return now >= self.kickoff + _LENGTH + max(_LATE, _CORRECTED)

    def _clubs(self) -> tuple[int, int]:
        """A round robin by the circle method, in which no club's games overlap."""
        turn, table = divmod(self.number, _ROUND)
        circle = len(CLUBS) - 1
        first = (turn + table) % circle
        second = (turn - table) % circle if table else circle
        return (first, second) if (turn // circle + (table or turn)) % 2 else (second, first)


def history(now: float) -> list[Game]:
    """Half a year of games, up to yesterday."""
    end = int(now // _DAY - 1) // _HISTORY_DAYS_APART + 1
    return [
        Game(f"past-{number}", number, number // _ROUND * _HISTORY_DAYS_APART * _DAY + 15 * 3600)
        for number in range((end - _HISTORY_ROUNDS) * _ROUND, end * _ROUND)
    ]


def current(now: float) -> list[Game]:
    """The games that are announced and have not ended."""
    numbers = range(int(now - _LENGTH) // _APART + 1, int(now + _ANNOUNCED) // _APART + 1)
    return list(map(_live, numbers))


def find(game_id: str) -> Game | None:
    """The game that `current` once gave with this id, if it is such an id."""
    found = re.fullmatch(r"live-([0-9]{1,9})", game_id)
    return _live(int(found[1])) if found else None


def _live(number: int) -> Game:
    return Game(f"live-{number}", number, number * _APART)


def _strength(club: int, time: int) -> float:
    """A club's class, and form that comes and goes over months."""
    return -0.02 * club + 0.15 * math.sin(time / (25 * _DAY) + 2.4 * club)


def _goal_times(dice: Random, expected: float) -> list[float]:
    """A Poisson process over a game of length 1."""
    times, time = [], dice.expovariate(expected)
    while time < 1:
        times.append(time)
        time += dice.expovariate(expected)
    return times
