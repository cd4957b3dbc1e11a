"""Walk forward through a league, and score each forecast against what then happened."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import numpy as np

from rankwire.errors import RankwireError, unknown
from rankwire.forecasts.calibration import (
    HISTORY,
    MODELS,
    ODDS,
    Calibration,
    Model,
    log_loss,
    walk_forward,
)
from rankwire.forecasts.signals import Walk, elo_log_odds, elo_signals
from rankwire.ratings.arrays import Ints, Rows
from rankwire.ratings.elo import Elo
from rankwire.ratings.games import NO_SEASON
from rankwire.ratings.league import League
from rankwire.ratings.plays import running_seasons
from rankwire.settings import EloSettings, MasseySettings
from rankwire.times import parse_time

_PLAY_IN = "play-in"
_LEAST_CHANCE = 1e-6
"""What the three-way loss grants a result that was given no chance, such as a first draw."""


@dataclass(frozen=True)
class Selection:
    """Which games to score. All earlier games count toward the ratings either way."""

    start: int | None = None
    before: int | None = None
    stages: Sequence[str] = ()
    freeze: bool = False
    """Forecast each season's stage from the ratings at its start, or at that of its play-in."""

    @classmethod
    def of(
        cls,
        start: str | date | None,
        before: str | date | None,
        stages: Sequence[str],
        freeze: bool,
    ) -> Self:
        """From times as people write them."""
        first, end = (None if time is None else parse_time(time) for time in (start, before))
        return cls(first, end, [stages] if isinstance(stages, str) else stages, freeze)


EVERY_GAME = Selection()


@dataclass(frozen=True)
class Backtest:
    """The scored games in the order of play, and each model's ODDS rows for them."""

    plays: Rows
    seasons: Ints
    """The running season, or the year in a league without seasons."""
    odds: dict[Model, Rows]

    def document(self) -> dict[str, Any]:
        """The scores, overall and under `seasons`."""
        seasons, starts = np.unique(self.seasons, return_index=True)
        spans = map(slice, starts, [*starts[1:], None])
        drawn = bool((self.plays["outcome"] == 0.5).any())

        def summary(span: slice) -> dict[str, Any]:
            plays = self.plays[span]
            models = {model: score(odds[span], plays, drawn) for model, odds in self.odds.items()}
            return {"games": len(plays), "models": models}

        by_season = zip(seasons.tolist(), map(summary, spans), strict=True)
        return summary(slice(None)) | {"seasons": [{"season": s} | each for s, each in by_season]}


def score(odds: Rows, plays: Rows, three_way: bool = False) -> dict[str, float]:
    """A draw counts as 0.5, and so does the accuracy of an even forecast."""
    expected, outcomes = odds["expected"], plays["outcome"].astype(np.float64)
    scores = {
        "log_loss": log_loss(expected, outcomes),
        "brier": np.mean((expected - outcomes) ** 2),
        "accuracy": np.mean(0.5 + np.sign(expected - 0.5) * (outcomes - 0.5)),
        "spread_error": np.mean(np.abs(odds["spread"] - plays["margin"])),
    }
    if three_way:
        chances = odds["away_win"], odds["draw"], odds["home_win"]
        given = np.choose((2 * outcomes).astype(np.int64), chances)
        scores["log_loss_3way"] = -np.mean(np.log(np.maximum(given, _LEAST_CHANCE)))
    return {name: float(value) for name, value in scores.items()}


def backtest(league: League, selection: Selection = EVERY_GAME) -> Backtest:
    """Raises RankwireError if the selection holds no game."""
    trial = Trial(league, *select(league, selection))
    return trial.run(league.settings.elo, league.settings.massey)


def select(league: League, selection: Selection) -> tuple[Ints, Ints | None]:
    """The places of the games to score and, if frozen, the place that each is forecast from."""
    plays, labels = league.plays, league.ledger.stages.texts.tolist()
    stages = league.ledger.rows["stage"][plays["game"]]
    chosen = np.ones(len(plays), np.bool_)
    if selection.stages:
        for stage in set(selection.stages).difference(labels):
            raise unknown("stage", stage, labels)
        chosen &= np.isin(stages, [labels.index(stage) for stage in selection.stages])
    if selection.start is not None:
        chosen &= plays["played_at"] >= selection.start
    if selection.before is not None:
        chosen &= plays["played_at"] < selection.before
    places = np.flatnonzero(chosen)
    if not len(places):
        raise RankwireError(f"No game to score: none of {len(plays):,} final games is selected.")
    if not selection.freeze:
        return places, None
    if not labels and league.elo.season == NO_SEASON:
        raise RankwireError("Freezing needs games with a season or a stage. Try season_start.")

    seasons = running_seasons(plays)
    parts = seasons.astype(np.int64) * (len(labels) + 1) + stages + 1
    _, starts, part = np.unique(parts, return_index=True, return_inverse=True)
    # A bracket is filled in before its play-in games.
    for earlier in np.flatnonzero(stages[starts] == [*labels, _PLAY_IN].index(_PLAY_IN)):
        later = np.flatnonzero(
            (seasons[starts] == seasons[starts[earlier]]) & (starts > starts[earlier])
        )
        if len(later):
            starts[later[starts[later].argmin()]] = starts[earlier]
    return places, starts[part[places]]


class Trial:
    """Some games of a league, to be forecast under any settings. The league is left as it is."""

    def __init__(self, league: League, places: Ints, frozen_at: Ints | None) -> None:
        self._plays = league.plays[: places[-1] + 1].view(np.uint8).copy().view(league.plays.dtype)
        self._teams, self._decrees = len(league.elo.teams), league.elo.decrees
        self._places, self._frozen_at = places, frozen_at
        self._folded = league.settings.elo
        self.plays = self._plays.take(places)
        """The games to score."""

    def run(self, elo: EloSettings, massey: MasseySettings) -> Backtest:
        signals = self.with_massey(self.signals(elo), massey)
        seasons = running_seasons(self._plays)[self._places].astype(np.int64)
        if seasons[0] == NO_SEASON:
            seasons = self.plays["played_at"].astype("M8[us]").astype("M8[Y]").astype(int) + 1970
        return Backtest(self.plays, seasons, {m: self.odds(m, signals) for m in MODELS})

    def signals(self, settings: EloSettings) -> tuple[Rows, Rows]:
        """Elo's signals for every play as it came, and for the games to score."""
        if settings != self._folded:
            Elo(settings, self._decrees).fold(self._plays, self._teams)
            self._folded = settings
        history = elo_signals(self._plays, settings)
        scored, ratings = history.take(self._places), np.empty(self._teams)
        for start, games in self._stages():
            # No season ends within a stage, so a team takes its frozen rating into its next game.
            since = self._plays[start : self._places[games[-1]] + 1]
            teams = np.column_stack([since["home"], since["away"]])
            teams, firsts = np.unique(teams, return_index=True)
            ratings[teams] = np.column_stack([since["home_before"], since["away_before"]]).flat[
                firsts
            ]
            plays = self.plays[games]
            frozen = ratings[plays["home"]], ratings[plays["away"]]
            scored["elo"][games] = elo_log_odds(settings, *frozen, plays["neutral"])
        return history, scored

    def with_massey(
        self, signals: tuple[Rows, Rows], settings: MasseySettings, budget: float = np.inf
    ) -> tuple[Rows, Rows]:
        """Write Massey's fields into the result of `signals`, and return it."""
        history, scored = signals
        walk, stages = Walk(self._plays, self._teams, settings), self._stages()
        earliest = stages[0][0] if stages else int(self._places[0])
        # A calibration may be one step old, and reaches back from there.
        first = max(earliest - earliest // 200 - 1000 - HISTORY, 0)
        walk.fill(history[first:], first, budget)
        for field in ("massey", "trust"):
            scored[field] = history[field][self._places]
        standings = walk.standings(start for start, _ in stages)
        for (_, games), standing in zip(stages, standings, strict=True):
            frozen = scored[games]
            standing.fill(frozen, self.plays["home"][games], self.plays["away"][games])
            scored[games] = frozen
        return signals

    def odds(self, model: Model, signals: tuple[Rows, Rows], pace: int = 1) -> Rows:
        history, scored = signals
        if self._frozen_at is None:
            return walk_forward(model, history, self._places, pace)
        odds = np.empty(len(scored), ODDS)
        for start, games in self._stages():
            odds[games] = Calibration(model, history[:start]).odds(scored[games])
        return odds

    def _stages(self) -> list[tuple[int, Ints]]:
        """Each place that ratings are frozen at, with which of the scored games it serves."""
        if self._frozen_at is None:
            return []
        order = np.argsort(self._frozen_at, kind="stable")
        starts, bounds = np.unique(self._frozen_at[order], return_index=True)
        return list(zip(starts.tolist(), np.split(order, bounds[1:]), strict=True))
