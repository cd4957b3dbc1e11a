"""What each method says of a game before it is played, and what then happened."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from rankwire.ratings.arrays import Floats, Numbers, Rows
from rankwire.ratings.massey import Massey
from rankwire.settings import EloSettings, MasseySettings

SIGNAL = np.dtype(
    [
        ("elo", "f8"),  # Log odds on Elo's own curve.
        ("massey", "f8"),  # The margin that Massey expects, or 0 if it cannot say.
        ("trust", "f8"),  # From 0, if it cannot, toward 1 as both teams play more.
        ("hosted", "f8"),
        ("outcome", "f8"),
        ("margin", "f8"),
    ]
)
MOST_LOG_ODDS = 16.0
"""So that no probability rounds to 0 or 1."""
_DOUBT = 2.0
"""Massey is half trusted when each team has played twice this many games."""
_CROWD = 500
_REFIT_COST = 2000
"""What a refit costs beside its games, counted in games."""


def elo_log_odds(settings: EloSettings, home: Any, away: Any, neutral: Any) -> Any:
    lead = home - away + np.where(neutral, 0.0, settings.home_advantage)
    return np.clip(lead * (np.log(10) / settings.scale), -MOST_LOG_ODDS, MOST_LOG_ODDS)


def elo_signals(plays: Rows, settings: EloSettings) -> Rows:
    """SIGNAL rows for rated plays, in which Massey is silent."""
    signals = np.zeros(len(plays), SIGNAL)
    ratings = plays["home_before"], plays["away_before"]
    signals["elo"] = elo_log_odds(settings, *ratings, plays["neutral"])
    signals["hosted"] = ~plays["neutral"]
    signals["outcome"], signals["margin"] = plays["outcome"], plays["margin"]
    return signals


@dataclass(frozen=True, slots=True)
class Standing:
    """Massey at one moment. Arrays are by team number."""

    rating: Floats
    evidence: Floats
    """The weight of games behind the rating, last season's included. At 0 there is no rating."""
    component: Numbers
    home_advantage: float

    @classmethod
    def at(
        cls, massey: Massey, place: int, teams: int, settings: MasseySettings,
        new_season: bool = False, last: "Standing | None" = None,
    ) -> Self:  # fmt: skip
        """Until the window can tell a home advantage, that of the `last` standing holds."""
        solved = massey.solve(place, new_season=new_season)
        rating = massey.priors(np.arange(teams, dtype=np.int32))
        evidence = (rating != 0) * float(settings.ridge * settings.carryover)
        component = np.zeros(teams, np.int32)
        rating[solved.teams] = solved.rating
        evidence[solved.teams] += solved.graph.degrees
        component[solved.teams] = 0 if settings.ridge else solved.graph.component
        advantage = solved.home_advantage
        if advantage is None:
            advantage = last.home_advantage if last else 0.0
        return cls(rating, evidence, component, advantage)

    def fill(self, signals: Rows, home: Any, away: Any) -> None:
        """Write Massey's fields for these pairings."""
        both, either = (f(self.evidence[home], self.evidence[away]) for f in (np.multiply, np.add))
        known = (both > 0) & (self.component[home] == self.component[away])
        margin = self.rating[home] - self.rating[away] + self.home_advantage * signals["hosted"]
        signals["massey"] = known * margin
        signals["trust"] = known * both / np.where(known, both + _DOUBT * either, 1.0)


class Walk:
    """Takes Massey through a league's history, fitting only games that came earlier."""

    def __init__(self, plays: Rows, teams: int, settings: MasseySettings) -> None:
        self._plays, self._teams, self._settings = plays, teams, settings
        self._massey = Massey(plays, teams, settings, rough=True)
        self._new_seasons = set(self._massey.seasons[1:])

    def standings(self, places: Iterable[int]) -> Iterable[Standing]:
        """Massey before each of these ascending places."""
        last = None
        for place in places:
            new_season = place in self._new_seasons
            last = Standing.at(self._massey, place, self._teams, self._settings, new_season, last)
            yield last

    def fill(self, signals: Rows, first: int, budget: float = np.inf) -> None:
        """Write Massey's fields into the signals of the plays from `first` on.

        Refits are thinned to visit about `budget` games in all. Without a budget, when they
        fall depends on no later game.
        """
        stop = first + len(signals)
        places = self._refits(first, stop)
        cost = sum(place - self._massey.window(place) + _REFIT_COST for place in places)
        if cost > budget:
            seasons = self._new_seasons.intersection(places)
            places = sorted(seasons.union(places[:: int(np.ceil(cost / budget))]))
        for (start, end), standing in zip(
            pairwise([*places, stop]), self.standings(places), strict=True
        ):
            plays = self._plays[start:end]
            standing.fill(signals[start - first : end - first], plays["home"], plays["away"])

    def _refits(self, place: int, stop: int) -> list[int]:
        """At each new season and each new time of play, but less often as the league grows."""
        times, seasons, places = self._plays["played_at"], self._massey.seasons, []
        debuts = [np.flatnonzero(self._plays[f"{side}_previous"] < 0) for side in ("home", "away")]
        while place < stop:
            places.append(place)
            size = place - self._massey.window(place, new_season=place in self._new_seasons)
            step = max(size // 1000, min(size**2 // 50_000_000, size // 4), place // 5000, 1)
            # In a crowd, a few games touch so few teams that a refit would change little.
            teams = sum(int(each.searchsorted(place)) for each in debuts)
            step = max(step, (teams - _CROWD) // 20)
            later = bisect_right(seasons, place)
            end = min(seasons[later] if later < len(seasons) else stop, stop)
            # Undated games all share one time, which must not make them one step.
            end = min(end, place + max(step, place // 20))
            place = bisect_right(times, times[min(place + step, end) - 1], place, end)
        return places
