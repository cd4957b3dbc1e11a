"""Search for the settings that would have forecast a league best."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import msgspec
import numpy as np
from msgspec.structs import replace

from rankwire.errors import RankwireError
from rankwire.forecasts.backtest import EVERY_GAME, Selection, Trial, score, select
from rankwire.forecasts.calibration import Model, log_loss, plain_log_loss
from rankwire.ratings.games import NO_SEASON
from rankwire.ratings.league import League
from rankwire.ratings.solver import ConvergenceError
from rankwire.settings import EloSettings, MasseySettings, Settings, resolve

Progress = Callable[[str, float], None]
"""Told after each trial which method is being searched, and the trial's log loss."""
_Section = TypeVar("_Section", EloSettings, MasseySettings)

LEAST_GAMES = 50
_MOST_GAMES = 30_000
"""The search scores the latest of its games, up to this many."""
_BUDGET, _PACE = 4_000_000, 3
"""While searching, Massey and the calibration are refitted less often than in a backtest."""
_LEAST_GAIN = 1e-5
_MOST_PASSES = 6


@dataclass(frozen=True)
class Tuning:
    settings: Settings
    games: int
    """How many games the search scored."""
    held_out: dict[str, Any] | None
    """`games` that the search never saw, and their scores by model `before` and `after`."""


def tune(
    league: League,
    selection: Selection = EVERY_GAME,
    hold_out: float = 0.2,
    progress: Progress = lambda method, loss: None,
) -> Tuning:
    """Tune Elo for its own curve, then Massey for the blend, on all but the last `hold_out`."""
    if not 0 <= hold_out < 1:
        raise RankwireError(f"The share to hold out is {hold_out}; it must be from 0 to below 1.")
    places, frozen_at = select(league, selection)
    split = len(places) - int(len(places) * hold_out)
    if split < LEAST_GAMES:
        raise RankwireError(
            f"Tuning needs {LEAST_GAMES} games beside those held out, and has {split}."
        )

    def trial(part: slice) -> Trial:
        return Trial(league, places[part], None if frozen_at is None else frozen_at[part])

    given, training = league.settings, trial(slice(max(split - _MOST_GAMES, 0), split))
    seasonal = bool(league.plays["season"][: places[split - 1]].max() != NO_SEASON)
    grouped = bool(league.elo.decrees["group"].max(initial=0))
    elo = _tune_elo(training, given.elo, seasonal, grouped, progress)
    massey = _tune_massey(training, elo, given.massey, seasonal, progress)

    held_out = None
    if split < len(places):
        later = trial(slice(split, None))
        held_out = {
            "games": len(later.plays),
            "before": later.run(given.elo, given.massey).document()["models"],
            "after": later.run(elo, massey).document()["models"],
        }
    return Tuning(replace(given, elo=elo, massey=massey), len(training.plays), held_out)


def sweep(
    league: League,
    setting: str,
    values: Sequence[Any],
    selection: Selection = EVERY_GAME,
    progress: Progress = lambda method, loss: None,
) -> list[dict[str, Any]]:
    """Score each value of one setting, by the forecasts of the method that it belongs to."""
    candidates = [changed(league.settings, setting, value) for value in values]
    if not setting.startswith(("elo.", "massey.")):
        raise RankwireError(f"Only elo. and massey. settings can be swept, not {setting}.")
    model: Model = "elo" if setting.startswith("elo.") else "massey"
    trial, rows = Trial(league, *select(league, selection)), []
    for value, settings in zip(values, candidates, strict=True):
        signals = trial.signals(settings.elo)
        if model == "massey":
            trial.with_massey(signals, settings.massey)
        rows.append({"value": value} | score(trial.odds(model, signals), trial.plays))
        progress(model, rows[-1]["log_loss"])
    return rows


def changed(settings: Settings, setting: str, value: Any) -> Settings:
    return resolve(None, msgspec.to_builtins(settings), {setting: value})


def best(rows: Sequence[dict[str, Any]], metric: str) -> dict[str, Any]:
    """The row of a sweep with the best `metric`, ties broken by log loss."""
    sign = -1 if metric == "accuracy" else 1
    return min(rows, key=lambda row: (sign * row[metric], row["log_loss"]))


def _tune_elo(
    trial: Trial, given: EloSettings, seasonal: bool, grouped: bool, progress: Progress
) -> EloSettings:
    @cache
    def loss(settings: EloSettings) -> float:
        progress("elo", found := plain_log_loss(trial.signals(settings)[1]))
        return found

    unit = given.scale / 400
    ladders: dict[str, list[Any]] = {
        "k": _geometric(unit, 300 * unit, 1.12),
        "home_advantage": [points * unit for points in range(-50, 305, 5)],
    }
    if seasonal:
        ladders["regress"] = [twentieths / 20 for twentieths in range(21)]
        ladders["newcomer"] = [given.initial + points * unit for points in range(-500, 225, 25)]
    start = given if given.newcomer or not seasonal else replace(given, newcomer=given.initial)
    starts = [
        replace(start, margin=margin, regress_to=target)
        for margin in ("none", "nfl", "nba", "goals")
        for target in dict.fromkeys([given.regress_to, *["group"] * (grouped and seasonal)])
    ]
    return min(given, *(_descend(start, ladders, loss) for start in starts), key=loss)


def _tune_massey(
    trial: Trial, elo: EloSettings, given: MasseySettings, seasonal: bool, progress: Progress
) -> MasseySettings:
    signals, outcomes = trial.signals(elo), trial.plays["outcome"]

    @cache
    def loss(settings: MasseySettings) -> float:
        try:
            trial.with_massey(signals, settings, _BUDGET)
        except ConvergenceError:
            return np.inf
        found = log_loss(trial.odds("blend", signals, _PACE)["expected"], outcomes)
        progress("massey", found)
        return found

    margin = max(float(np.sqrt(np.mean(trial.plays["margin"] ** 2))), 0.01)
    ladders: dict[str, list[Any]] = {
        "half_life_days": [*_geometric(7, 8000, 1.5), None],
        "ridge": _geometric(0.1, 100, 1.7),
        "margin_cap": [*_geometric(margin / 2, min(margin * 4, 1e6), 1.4), None],
    }
    start = MasseySettings("all", home_advantage=True, half_life_days=365, ridge=1)
    found = [given, _descend(start, ladders, loss)]
    if seasonal:
        start = MasseySettings("season", home_advantage=True, ridge=3, carryover=0.7)
        ladders["carryover"] = [tenths / 10 for tenths in range(11)]
        found.append(_descend(start, ladders, loss))
    return min(found, key=loss)


def _descend(
    settings: _Section, ladders: Mapping[str, list[Any]], loss: Callable[[_Section], float]
) -> _Section:
    """Move each setting in turn along its ladder of values for as long as the loss falls."""
    for _ in range(_MOST_PASSES):
        before = settings
        for name, ladder in ladders.items():
            value = getattr(settings, name)
            below = [rung for rung in ladder if _height(rung) < _height(value)]
            above = [rung for rung in ladder if _height(rung) > _height(value)]
            for rungs in (reversed(below), above):
                for rung in rungs:
                    moved = replace(settings, **{name: rung})
                    if loss(moved) > loss(settings) - _LEAST_GAIN:
                        break
                    settings = moved
                if getattr(settings, name) != value:
                    break
        if settings == before:
            break
    return settings


def _height(value: float | None) -> float:
    """No cap is an endless one, and so is no half-life."""
    return np.inf if value is None else value


def _geometric(low: float, high: float, ratio: float) -> list[float]:
    """Values of two digits, each about `ratio` times the last."""
    values = np.exp(np.arange(np.log(low), np.log(high), np.log(ratio)))
    return sorted({float(f"{value:.2g}") for value in values})
