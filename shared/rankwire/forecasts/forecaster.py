"""Forecasts for any pairing, from a league as it stands."""

from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from rankwire.errors import RankwireError
from rankwire.forecasts.calibration import (
    HISTORY,
    MODELS,
    Calibration,
    Model,
    log_loss,
    plain_log_loss,
    walk_forward,
)
from rankwire.forecasts.signals import SIGNAL, Standing, Walk, elo_log_odds, elo_signals
from rankwire.ratings.arrays import Rows
from rankwire.ratings.games import NO_SEASON
from rankwire.ratings.league import League
from rankwire.ratings.massey import Massey
from rankwire.times import format_time

RECENT = 1000
"""The latest games that a recent log loss covers."""
_BUDGET = 1_000_000
_FIRST_YEAR = 1000
"""A lower season is a count, such as a game's third season, and not a year."""


class MethodForecast(Struct, frozen=True):
    """One method's own view of a game."""

    home_rating: float
    away_rating: float
    expected: float
    """The home side's expected result, with a draw as 0.5."""
    home_win: float
    draw: float
    away_win: float
    spread: float


class Forecast(Struct, frozen=True):
    """The blend of both methods. The three probabilities sum to 1."""

    home_win: float
    draw: float
    away_win: float
    spread: float
    """The margin that the home side is expected to win by."""
    elo: MethodForecast
    massey: MethodForecast | None
    """None where Massey cannot compare the two teams."""
    calibrated_on: int
    """How many games. Under 100, the blend is Elo's own curve."""


class Forecaster:
    """One version of a league, or its games before a time. Building it takes a few Massey solves.

    The league must stand still while this is built, and may change afterwards. Any thread may
    then use it. Raises ConvergenceError if Massey does not converge.
    """

    def __init__(self, league: League, before: int | None = None) -> None:
        plays, elo = league.before(before)
        teams, settings, first = len(elo.teams), league.settings, max(len(plays) - HISTORY, 0)
        self.version = league.version
        self._settings, self._season = settings.elo, elo.season
        self._last_year = int(format_time(plays["played_at"][-1])[:4]) if len(plays) else 0
        self._decrees = elo.decrees[~np.isnan(elo.decrees["rating"])]

        self._history = elo_signals(plays[first:], settings.elo)
        Walk(plays, teams, settings.massey).fill(self._history, first, _BUDGET)
        self._calibrations = {model: Calibration(model, self._history) for model in MODELS}

        # Each is a pair: in the running season, and in the next.
        massey = Massey(plays, teams, settings.massey)
        now = Standing.at(massey, len(plays), teams, settings.massey)
        self._elo, self._massey = [elo.ratings(plays)] * 2, [now, now]
        if elo.season != NO_SEASON:
            self._elo[1] = elo.ratings(plays, elo.season + 1)
            if massey.carries or settings.massey.window == "season":
                self._massey[1] = Standing.at(massey, len(plays), teams, settings.massey, True, now)

    def forecast(
        self, home: int, away: int, neutral: bool = False, season: int | None = None
    ) -> Forecast:
        """Take team numbers, as from `League.team`. A `season` not yet begun regresses ratings."""
        if home == away:
            raise RankwireError("A forecast needs two different teams.")
        self._refuse_if_past(season)
        teams = np.array([home, away])
        signals = self._signals(teams[:1], teams[1:], neutral, season)
        elo, massey, blend = (self._calibrations[m].odds(signals)[0].item() for m in MODELS)
        ratings = self._massey[self._is_new(season)].rating[teams].tolist()
        _, home_win, draw, away_win, spread = blend
        return Forecast(
            home_win,
            draw,
            away_win,
            spread,
            elo=MethodForecast(*self._elo_ratings(teams, season).tolist(), *elo),
            massey=MethodForecast(*ratings, *massey) if signals["trust"][0] else None,
            calibrated_on=len(self._history),
        )

    def odds(
        self, home: Any, away: Any, neutral: Any = False, season: int | None = None,
        model: Model = "blend",
    ) -> Rows:  # fmt: skip
        """ODDS rows for arrays of team numbers."""
        return self._calibrations[model].odds(self._signals(home, away, neutral, season))

    @cached_property
    def log_loss(self) -> float | None:
        """The blend's, walking forward over the latest games. None before the first game."""
        places = np.arange(len(self._history))[-RECENT:]
        if not len(places):
            return None
        odds = walk_forward("blend", self._history, places)
        return log_loss(odds["expected"], self._history["outcome"][places])

    def _refuse_if_past(self, season: int | None) -> None:
        """Today's ratings would answer another question than the one about an earlier season."""
        if season is None:
            return
        if season < self._season:
            reached = f"season {self._season}"
        elif self._season == NO_SEASON and _FIRST_YEAR <= season < self._last_year:
            reached = f"{self._last_year}, and name no seasons"
        else:
            return
        raise RankwireError(
            f"Season {season} is past: the games have reached {reached}. To forecast from the "
            "ratings of that time, give `before` with a date."
        )

    def _is_new(self, season: int | None) -> bool:
        return bool(season is not None and season > self._season)

    def _signals(self, home: Any, away: Any, neutral: Any, season: int | None) -> Rows:
        signals = np.zeros(len(home), SIGNAL)
        ratings = self._elo_ratings(home, season), self._elo_ratings(away, season)
        signals["elo"] = elo_log_odds(self._settings, *ratings, neutral)
        signals["hosted"] = np.logical_not(neutral)
        self._massey[self._is_new(season)].fill(signals, home, away)
        return signals

    def _elo_ratings(self, teams: Any, season: int | None) -> Any:
        ratings = self._elo[self._is_new(season)][teams]
        if season is not None and season > self._season + 1:
            seasons = self._decrees["season"]
            due = (seasons > self._season) & (seasons <= min(season, -NO_SEASON - 1))
            for decree in self._decrees[due & np.isin(self._decrees["team"], teams)]:
                ratings[teams == decree["team"]] = decree["rating"]
        return ratings


def elo_log_loss(league: League) -> float | None:
    """The log loss of Elo's own curve over the latest games. Cheap, and None without games."""
    plays = league.plays[-RECENT:]
    return plain_log_loss(elo_signals(plays, league.settings.elo)) if len(plays) else None
