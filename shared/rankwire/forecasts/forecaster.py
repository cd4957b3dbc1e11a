"""Forecasts for any pairing, from a league as it stands."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct, defstruct

from rankwire.columns.arrays import Floats, Rows
from rankwire.columns.times import format_time
from rankwire.errors import RankwireError
from rankwire.forecasts.calibration import BLEND, HISTORY, Calibration, log_losses, own_curve
from rankwire.forecasts.form import Form
from rankwire.forecasts.live import SAMPLE, Scoring, UnderWay
from rankwire.forecasts.models import models_of
from rankwire.forecasts.signals import FORM, sample_from, signals_of, trust_in, unplayed
from rankwire.league.fields import NO_SEASON
from rankwire.league.history import History, Lineups
from rankwire.limits import MAX_PLAYERS
from rankwire.methods.kinds import FORECASTING
from rankwire.methods.protocols import NEWCOMER, Forecasting, Outlook, Sequential
from rankwire.methods.registry import DEFAULT_METHODS, ELO, section_of
from rankwire.ratings.league import League

RECENT = 1000
"""The latest games that a recent log loss covers."""
_BUDGET = 1_000_000
"""How many games the refits behind a calibration may visit in all."""
_FIRST_YEAR = 1000
"""A lower season is a count, such as a game's third season, and not a year."""


class MethodForecast(Struct, frozen=True):
    """One method's own view of a game. A line-up's rating is the mean of its players'."""

    home_rating: float
    away_rating: float
    expected: float
    """The home side's expected result, with a draw as 0.5."""
    home_win: float
    draw: float
    away_win: float
    spread: float


class _Blend(Struct, frozen=True):
    home_win: float
    draw: float
    away_win: float
    spread: float
    """The margin that the home side is expected to win by."""
    elo: MethodForecast
    calibrated_on: int
    """How many games the curves were fitted on."""


if TYPE_CHECKING:

    class Forecast(_Blend, frozen=True):
        def __init__(self, **fields: Any) -> None: ...
        def __getattr__(self, method: str) -> MethodForecast | None: ...

else:
    Forecast = defstruct(
        "Forecast",
        [
            (section_of(name), MethodForecast | None, *[None] * (name not in DEFAULT_METHODS))
            for name in FORECASTING
            if name != ELO
        ],
        bases=(_Blend,),
        module=__name__,
        namespace={
            "__doc__": "The blend of the league's methods, whose three probabilities sum to 1, and "
            "each method's own view. That is None where the league does not use the method, or "
            "the method cannot compare the sides."
        },
        rename={section_of(name): name for name in FORECASTING},
        frozen=True,
        kw_only=True,
        omit_defaults=True,
    )


class Forecaster:
    """Building one fits the calibration, which takes a few solves. Raises ConvergenceError.

    The league must stand still while it is built or used. If the league has moved on in between,
    and `follows` is still true, sequential ratings are the latest, and the rest is as built.
    """

    def __init__(self, league: League, before: int | None = None) -> None:
        self._moment = moment = league.before(before, own=True)
        first = max(len(self.history) - HISTORY, 0)
        models = models_of(league.settings, self.history, moment.method)
        self._methods = [model.methods[0] for model in models if model.name != BLEND]
        strengths = {
            each.name: each.before_each(self.history, first, _BUDGET) for each in self._methods
        }
        self._form = None
        if method := models[-1].form_from:
            self._form = Form(self.history, first, method, strengths[method.name])
            strengths[FORM] = self._form.before_each
        pairs = sample_from(self.history, first)
        signals = signals_of(pairs, self._methods, strengths)
        self.calibrations = {model.name: Calibration(model, signals) for model in models}
        self._games = len(np.unique(pairs.game[-HISTORY:]))
        duels = np.flatnonzero(pairs.share == 1)[-SAMPLE:]
        self._duels = self.history.plays["game"][first + pairs.game[duels]], signals[duels]
        """The latest games of two sides, and their signals."""
        self._edition, self._played = moment.edition, len(self.history)
        self._fits: dict[tuple[str, bool], Outlook] = {}
        self._outlooks(None)  # Solve now, so that the fits are of the same games as the curves.

    @property
    def history(self) -> History:
        return self._moment.history

    def follows(self, league: League) -> bool:
        """Whether it rests on the league's present ratings, under the present settings."""
        return self._moment is league.now

    def is_current(self, league: League) -> bool:
        """Whether building it again would give the same: no play has changed since."""
        return self.follows(league) and self._edition == league.now.edition

    def has_seen_most_of(self, league: League) -> bool:
        """Whether the league has grown or shrunk by under a tenth since this was built."""
        return self.follows(league) and 10 * abs(len(league.plays) - self._played) < self._played

    @cached_property
    def scoring(self) -> Scoring:
        """It is fitted only when needed, as reading scores may build the league's ledger."""
        games, signals = self._duels
        rows = self.history.ledger.rows[games]
        return Scoring.fit(
            np.column_stack([rows["home_score"], rows["away_score"]]),
            signals["outcome"],
            self.calibrations[BLEND].odds(signals),
            self._moment.settings.low_score_wins,
        )

    def forecast(
        self,
        home: Sequence[int],
        away: Sequence[int],
        neutral: bool = False,
        season: int | None = None,
        under_way: UnderWay | None = None,
    ) -> Forecast:
        """Take team numbers, as from `League.team`. A `season` not yet begun regresses ratings."""
        _check_lineups(home, away)
        self.refuse_if_past(season)
        teams, seats = np.array([*home, *away], np.int32), np.cumsum([0, len(home), len(away)])
        lineups = Lineups(teams, np.array([not neutral, False]), seats)
        outlooks = self._outlooks(season)
        signals = self._signals(lineups, outlooks)

        def odds_of(model: str) -> Any:
            odds = self.calibrations[model].odds(signals)
            return (self.scoring.odds(odds, under_way) if under_way else odds)[0]

        views: dict[str, Any] = dict.fromkeys(map(section_of, FORECASTING))
        for method in self._methods:
            if signals[trust_in(method)][0]:
                ratings = lineups.mean(outlooks[method.name].ratings(teams)).tolist()
                odds = odds_of(method.name).item()
                views[section_of(method.name)] = MethodForecast(*ratings, *odds)
        blend = odds_of(BLEND)
        figures = {name: float(blend[name]) for name in ("home_win", "draw", "away_win", "spread")}
        return Forecast(**figures, **views, calibrated_on=self._games)

    def odds(self, lineups: Lineups, season: int | None = None, model: str = BLEND) -> Rows:
        """ODDS rows for games whose sides stand in turn: home, away, home, away."""
        return self.calibrations[model].odds(self._signals(lineups, self._outlooks(season)))

    def refuse_if_past(self, season: int | None) -> None:
        """Today's ratings would answer another question than the one about an earlier season."""
        history = self.history
        if season is None or not len(history):
            return
        last_year = int(format_time(history.plays["played_at"][-1])[:4])
        if season < history.season:
            reached = f"season {history.season}"
        elif history.season == NO_SEASON and _FIRST_YEAR <= season < last_year:
            reached = f"{last_year}, and name no seasons"
        else:
            return
        raise RankwireError(
            f"Season {season} is past: the games have reached {reached}. To forecast from the "
            "ratings of that time, give `before` with a date."
        )

    def _outlooks(self, season: int | None) -> dict[str, Outlook]:
        return {
            each.name: self._outlook(each, NO_SEASON if season is None else season)
            for each in self._methods
        }

    def _outlook(self, method: Forecasting, season: int) -> Outlook:
        history = self.history
        if isinstance(method, Sequential):
            return method.outlook(history, season)
        if (key := (method.name, season > history.season)) not in self._fits:
            self._fits[key] = method.outlook(history, season)
        return self._fits[key]

    def _signals(self, lineups: Lineups, outlooks: dict[str, Outlook]) -> Rows:
        strengths = {name: outlook.sides(lineups) for name, outlook in outlooks.items()}
        if self._form:
            strengths[FORM] = self._form.sides(lineups)
        return signals_of(
            unplayed(lineups.at_home[::2].astype(np.float64)), self._methods, strengths
        )


def check_side(players: Sequence[object]) -> None:
    if not 0 < len(players) <= MAX_PLAYERS:
        raise RankwireError(f"A side has 1 to {MAX_PLAYERS} players.")


def _check_lineups(home: Sequence[int], away: Sequence[int]) -> None:
    check_side(home)
    check_side(away)
    known = [team for team in (*home, *away) if team != NEWCOMER]
    if len(set(known)) < len(known):
        raise RankwireError(
            "A forecast needs two different teams, and home and away are the same team."
            if len(known) == 2
            else "A player stands twice."
        )


def recent_log_loss(league: League) -> float | None:
    """That of Elo's own curve over the latest games. It is cheap, and None without games."""
    history, elo = league.history, league.now.method(ELO)
    if not len(history):
        return None
    first = max(len(history) - RECENT, 0)
    pairs = sample_from(history, first)
    leads: Floats = signals_of(pairs, [elo], {ELO: elo.before_each(history, first)})[ELO]
    return float(np.average(log_losses(own_curve(leads), pairs.outcome), weights=pairs.share))
