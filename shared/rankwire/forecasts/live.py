"""Win chances for a game under way, from its pre-game forecast, its score and its clock.

Goals still to come are two Poisson counts. Points still to come are a normal margin, after Stern,
"A Brownian Motion Model for the Progress of Sports Scores" (1994). The league's own scores decide
which applies, and at what scale.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from rankwire.columns.arrays import Floats, Rows
from rankwire.errors import RankwireError
from rankwire.forecasts import normal
from rankwire.forecasts.calibration import ODDS
from rankwire.league.fields import FIELDS

SAMPLE = 2000
"""The latest games that scoring is fitted on. More would reach back to how a sport once was."""
_MOST_PLAYED = 0.99
"""Until a game is settled, there may be stoppage time or overtime."""
_MISREPORTED = 0.001
"""The weight that the pre-game forecast always keeps, as a live score can be wrong."""
_MOST_GOALS = 12.0
"""With more in a mean game, the margin is as good as normal."""
_MOST_DISPERSION = 1.5
"""Goals come one at a time, so a margin's variance is about the mean total. Baseball's is twice."""
_USUAL_GOALS = 2.7
"""Football's mean total. It is the first guess in a league that has no scores yet."""
_PRIOR_GAMES = 3
"""How many games' worth of evidence a first guess is."""
_SUPREMACIES = np.linspace(-3, 3, 121)
"""Half the log of the ratio of two sides' rates of goals, from hopeless to certain."""
_TINY = 1e-12
_RESULTS = ("home_win", "draw", "away_win")


class UnderWay(NamedTuple):
    """How some games stand. Each field is by game."""

    home_score: Floats
    away_score: Floats
    fraction_played: Floats

    @classmethod
    def of(
        cls, home_score: float | None, away_score: float | None, fraction_played: float | None
    ) -> Self | None:
        """One game as a user gives it, or None if it has not begun. Raises RankwireError."""
        given = dict(zip(cls._fields, (home_score, away_score, fraction_played), strict=True))
        if all(value is None for value in given.values()):
            return None
        for field in (field for field in FIELDS if field.name in given and field.bounds):
            value, (least, most) = given[field.name], field.bounds or (0, 0)
            if value is None:
                raise RankwireError(
                    f"{field.name} is missing. A game under way needs {', '.join(given)}."
                )
            if not isinstance(value, int | float | np.number) or not least <= value <= most:
                raise RankwireError(f"{field.rule}, and is {value!r:.80}.")
        return cls(*(np.array([value], np.float64) for value in given.values()))

    @property
    def left(self) -> Floats:
        """The share of each game that is still to be played."""
        return 1 - np.minimum(self.fraction_played, _MOST_PLAYED)


@dataclass(frozen=True)
class Scoring:
    """How a league's games are scored."""

    total: float = 0.0
    """Both sides' scores in a mean game, or 0 where no game has had any."""
    deviation: float = 0.0
    """That of a margin about its forecast."""
    step: float = 1.0
    """The least margin that is not level."""
    goals: float | None = None
    """If scores are goals, how many each of two even sides expects."""
    draws_stand: float = 1.0
    """The share of level games that end as draws, and not in overtime or a shoot-out."""
    sign: int = 1
    """-1 if the low score wins."""

    @classmethod
    def fit(cls, scores: Floats, outcomes: Floats, odds: Rows, low_score_wins: bool) -> "Scoring":
        """From games of two sides: a row of their scores or NaN, their outcomes and forecasts."""
        scored, sign = ~np.isnan(scores).any(axis=1), -1 if low_score_wins else 1
        scores, outcomes, odds = scores[scored], outcomes[scored], odds[scored]
        if not scores.any():
            return cls(sign=sign)
        margins, total = sign * (scores[:, 0] - scores[:, 1]), float(scores.sum(axis=1).mean())
        squares = float(((margins - odds["spread"]) ** 2).sum())
        are_counts = bool((scores % 1 == 0).all())
        if are_counts:  # A first game of 1-0 must not make every lead look safe.
            total += max(_USUAL_GOALS - total, 0) * _PRIOR_GAMES / (len(scores) + _PRIOR_GAMES)
        # The first guess is a count's variance. Times and distances have no such rule.
        guess = total if are_counts or not squares else squares / len(scores)
        variance = (squares + _PRIOR_GAMES * guess) / (len(scores) + _PRIOR_GAMES)
        step = 1.0 if are_counts else float(np.abs(margins[margins != 0]).min(initial=1.0))
        goals = None
        if are_counts and total < _MOST_GOALS and variance < _MOST_DISPERSION * total:
            goals = total / 2
            for _ in range(3):  # A mismatch has more goals than an even game.
                goals = total / float(2 * np.cosh(_supremacy(odds["expected"], goals)).mean())
        found = cls(total, variance**0.5, step, goals, sign=sign)

        some = odds["expected"][:: len(odds) // 100 + 1]  # Enough to tell how many end level.
        level = found._chances(some, UnderWay(*np.zeros((3, len(some)))))[1].mean() * len(odds)
        drawn = int((outcomes == 0.5).sum())
        # A sport either lets draws stand or breaks nearly all of them.
        breaks_ties = 2 * (drawn + _PRIOR_GAMES) < level + _PRIOR_GAMES
        return replace(found, draws_stand=max(drawn, 1) / level) if breaks_ties else found

    def odds(self, pregame: Rows, games: UnderWay) -> Rows:
        """ODDS rows as the games now stand. At 0-0 with nothing played, they are `pregame`."""
        before = np.array([pregame[name] for name in _RESULTS])
        stand, start = self.draws_stand * (before[1] > 0), UnderWay(*np.zeros((3, len(pregame))))
        at_start, now = (
            _with_ties_broken(self._chances(pregame["expected"], each), stand)
            for each in (start, games)
        )
        # What the forecast knows and this model does not, such as how often these sides draw,
        # counts in full at the start and fades with the clock.
        now *= (before / at_start) ** games.left
        now = now / now.sum(axis=0) * (1 - _MISREPORTED) + before * _MISREPORTED
        odds = np.empty(len(pregame), ODDS)
        odds["home_win"], odds["draw"], odds["away_win"] = now
        odds["expected"] = now[0] + now[1] / 2
        odds["spread"] = self._leads(games) + games.left * pregame["spread"]
        return odds

    def _leads(self, games: UnderWay) -> Floats:
        return self.sign * (games.home_score - games.away_score)

    def _chances(self, expected: Floats, games: UnderWay) -> Floats:
        """Rows for the home side's ending ahead, level and behind."""
        leads, left = self._leads(games), games.left
        if self.goals:
            supremacy = _supremacy(expected, self.goals)
            rates = (self.goals * left * np.exp(sign * supremacy) for sign in (1, -1))
            return _poisson_chances(leads, *rates)
        # With no scores to go by, the game's own so far tell how much scoring is to come.
        # The first guess counts as half a game.
        pace = (games.home_score + games.away_score + _USUAL_GOALS / 2) / (1 - left + 0.5)
        deviation = self.deviation or np.sqrt(pace)
        mean = leads + left * deviation * normal.quantiles(expected)
        ahead, behind = (
            normal.cdf((sign * mean - self.step / 2) / (deviation * np.sqrt(left)))
            for sign in (1, -1)
        )
        return np.array([ahead, 1 - ahead - behind, behind])


def _with_ties_broken(chances: Floats, stand: Floats) -> Floats:
    ahead, level, behind = chances
    broken = level * (1 - stand) / 2
    return np.maximum([ahead + broken, level * stand, behind + broken], _TINY)


def _supremacy(expected: Floats, goals: float) -> Floats:
    """The one that gives each expected result."""
    ahead, level, _ = _at_kick_off(goals)
    return np.interp(expected, ahead + level / 2, _SUPREMACIES)


@lru_cache(maxsize=64)
def _at_kick_off(goals: float) -> Floats:
    rates = (goals * np.exp(sign * _SUPREMACIES) for sign in (1, -1))
    return _poisson_chances(np.zeros(len(_SUPREMACIES)), *rates)


def _poisson_chances(leads: Floats, home_rates: Floats, away_rates: Floats) -> Floats:
    most = float(np.maximum(home_rates, away_rates).max(initial=0))
    counts = np.arange(int(most + 8 * most**0.5) + 10)  # Any more are less likely than _TINY.
    log_factorials = np.log(np.maximum(counts, 1)).cumsum()
    home, away = (
        np.exp(counts * np.log(rates) - rates - log_factorials)
        for rates in (home_rates[:, None], away_rates[:, None])
    )
    fewer_than = np.pad(away.cumsum(axis=1), ((0, 0), (1, 0)))
    needed = counts + leads[:, None]  # What the away side must score to be level.
    ahead, not_behind = (
        (home * np.take_along_axis(fewer_than, each.clip(0, len(counts)).astype(int), 1)).sum(1)
        for each in (np.ceil(needed), np.floor(needed) + 1)
    )
    return np.array([ahead, not_behind - ahead, 1 - not_behind])
