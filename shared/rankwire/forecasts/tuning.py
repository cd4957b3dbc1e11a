"""Search for the settings that would have forecast a league best."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from rankwire.errors import ConvergenceError, RankwireError
from rankwire.forecasts.backtest import Foresight, Scorer
from rankwire.forecasts.calibration import BLEND, Model
from rankwire.forecasts.models import models_of
from rankwire.forecasts.selection import EVERY_GAME, Selection, select
from rankwire.methods.kinds import FORECASTING
from rankwire.methods.protocols import Forecasting, Search, Sequential
from rankwire.methods.registry import method_class, section_of
from rankwire.ratings.league import League
from rankwire.settings import Settings, presets, resolve

OnTrial = Callable[[str, float], None]
"""Told after each trial which method is being searched, and the trial's log loss."""

LEAST_GAMES = 50
_MOST_GAMES = 30_000
"""The search scores the latest of its games, up to this many."""
_MOST_PAIRS = 200
"""The search scores this many of a game's pairs, at most."""
_BUDGET, _PACE = 4_000_000, 3
"""While searching, methods and the calibration are refitted less often than in a backtest."""
_LEAST_GAIN = 1e-5
_MOST_PASSES = 6
_PRESETS = 2
"""The search also starts from this many presets: those that fit the league best as they are."""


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
    on_trial: OnTrial = lambda method, loss: None,
) -> Tuning:
    """Tune each sequential method for its own curve, then each fitted one for that and the blend's.

    The search does not see the last `hold_out` of the selected games.
    """
    if not isinstance(hold_out, int | float) or not 0 <= hold_out < 1:
        raise RankwireError(f"The share to hold out is {hold_out!r}; it must be from 0 to below 1.")
    games, given = select(league, selection), league.settings
    split = len(games.places) - int(len(games.places) * hold_out)
    if split < LEAST_GAMES:
        raise RankwireError(
            f"Tuning needs {LEAST_GAMES} games beside those held out, and has {split}."
        )
    training = Scorer(
        league.history, games.part(slice(max(split - _MOST_GAMES, 0), split)), _MOST_PAIRS
    )
    *own, blend = models_of(
        given, league.history, lambda name: method_class(name)(given.of(name)), scoring=True
    )
    seen = {model.name: training.foresee(model.methods[0], _BUDGET) for model in own}
    for name in sorted(seen, key=lambda name: not isinstance(seen[name].method, Sequential)):
        seen[name] = _search(
            training, seen[name].method, [seen[each.name] for each in blend.methods], on_trial
        )
    found = replace(
        given, **{section_of(name): each.method.settings for name, each in seen.items()}
    )

    held_out = None
    if split < len(games.places):
        later = Scorer(league.history, games.part(slice(split, None)))
        before, after = (later.run(each).document()["models"] for each in (given, found))
        held_out = {"games": len(later.places), "before": before, "after": after}
    return Tuning(found, len(training.places), held_out)


def sweep(
    league: League,
    setting: str,
    values: Sequence[Any],
    selection: Selection = EVERY_GAME,
    on_trial: OnTrial = lambda method, loss: None,
) -> list[dict[str, Any]]:
    """Score each value of one setting, by the forecasts of the method that it belongs to."""
    candidates = [changed(league.settings, setting, value) for value in values]
    methods = {section_of(name): each for name, each in FORECASTING.items()}
    if not (kind := methods.get(section_of(setting.partition(".")[0]))):
        sections = ", ".join(f"{section}." for section in methods)
        raise RankwireError(f"Only a method's settings ({sections}) can be swept, not {setting}.")
    scorer, rows = Scorer(league.history, select(league, selection)), []
    for value, settings in zip(values, candidates, strict=True):
        seen = scorer.foresee(kind(settings.of(kind.name)))
        scored = scorer.score([Model(kind.name, [seen.method])], {kind.name: seen})[kind.name]
        rows.append({"value": value} | scored._replace(has_draws=False).means())
        on_trial(kind.name, rows[-1]["log_loss"])
    return rows


def changed(settings: Settings, setting: str, value: Any) -> Settings:
    return resolve(None, msgspec.to_builtins(settings), {setting: value})


def best(rows: Sequence[dict[str, Any]], metric: str) -> dict[str, Any]:
    """The row of a sweep with the best `metric`, ties broken by log loss."""
    sign = -1 if metric == "accuracy" else 1
    return min(rows, key=lambda row: (sign * row[metric], row["log_loss"]))


def _search(
    scorer: Scorer, given: Forecasting, blended: Sequence[Foresight], on_trial: OnTrial
) -> Foresight:
    """Find one method's best settings, with the others in the blend held as they are."""

    def foresee(settings: Any) -> Foresight:
        return scorer.foresee(type(given)(settings), _BUDGET)

    @cache
    def loss(settings: Any) -> float:
        try:
            tried = foresee(settings)
        except ConvergenceError:
            return np.inf
        if isinstance(given, Sequential):
            found = scorer.own_loss(tried)
        else:
            seen = {each.method.name: each for each in (*blended, tried)}
            blend = Model(BLEND, [each.method for each in seen.values()])
            # For the blend alone, a poor fit can win by chance, as the others make up for it.
            scored = scorer.score([Model(given.name, [tried.method]), blend], seen, _PACE).values()
            found = float(np.mean([each.means()["log_loss"] for each in scored]))
        on_trial(given.name, found)
        return found

    searches = given.searches(scorer.history)
    searches += sorted(_from_presets(given, searches), key=lambda each: loss(each.start))[:_PRESETS]
    ends = (_descend(*search, loss) for search in searches)
    return foresee(min([given.settings, *ends], key=loss))


def _from_presets(given: Forecasting, searches: Sequence[Search]) -> list[Search]:
    """One for each preset that sets the method. Only what `searches` vary is taken from it."""
    ladders = {name: rungs for search in searches for name, rungs in search.ladders.items()}
    varied = [
        name
        for name, value in asdict(given.settings).items()
        if name in ladders or any(getattr(each.start, name) != value for each in searches)
    ]
    sections = (
        resolve(name).of(given.name)
        for name, preset in presets().items()
        if section_of(given.name) in preset.settings
    )
    starts = (replace(given.settings, **{n: getattr(each, n) for n in varied}) for each in sections)
    return [Search(start, ladders) for start in dict.fromkeys(starts)]


def _descend(settings: Any, ladders: Mapping[str, list[Any]], loss: Callable[[Any], float]) -> Any:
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
