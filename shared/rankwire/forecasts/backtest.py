"""Walk forward through a league, and score each forecast against what then happened."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rankwire.columns.arrays import Floats, Ints, Rows, ranges
from rankwire.forecasts.calibration import (
    BLEND,
    HISTORY,
    ODDS,
    Calibration,
    Model,
    log_losses,
    own_curve,
    refits,
)
from rankwire.forecasts.form import Form
from rankwire.forecasts.models import models_of
from rankwire.forecasts.selection import EVERY_GAME, Selected, Selection, select
from rankwire.forecasts.signals import EVERY_PAIR, FORM, Pairs, pairs_of, sample_from, signals_of
from rankwire.league.fields import NO_SEASON
from rankwire.league.history import History, Lineups
from rankwire.methods.protocols import Forecasting
from rankwire.methods.registry import method_class
from rankwire.ratings.league import League
from rankwire.settings import Settings

SCORES = ("log_loss", "brier", "accuracy", "spread_error", "log_loss_3way")
_LEAST_CHANCE = 1e-6
"""What the three-way loss grants a result that was given no chance, such as a first draw."""


class Scored(NamedTuple):
    """One model's forecasts, by game."""

    odds: Rows
    """ODDS rows. With over two sides, they are for one of the game's pairs."""
    outcomes: Floats
    """Of the same pair."""
    scores: Floats
    """A row for each of SCORES. With over two sides, each is the mean over the game's pairs."""
    has_draws: bool

    def means(self, games: slice = slice(None)) -> dict[str, float]:
        means = dict(zip(SCORES, self.scores[:, games].mean(axis=1).tolist(), strict=True))
        return means if self.has_draws else {name: means[name] for name in SCORES[:-1]}


@dataclass(frozen=True)
class Backtest:
    """The scored games in the order of play, and each model's forecasts for them."""

    plays: Rows
    seasons: Ints
    """The running season, or the year in a league without seasons."""
    models: dict[str, Scored]

    def document(self) -> dict[str, Any]:
        """The scores, overall and under `seasons`."""
        seasons, starts = np.unique(self.seasons, return_index=True)
        spans = map(slice, starts, [*starts[1:], None])

        def summary(span: slice) -> dict[str, Any]:
            models = {name: scored.means(span) for name, scored in self.models.items()}
            return {"games": len(self.seasons[span]), "models": models}

        by_season = zip(seasons.tolist(), map(summary, spans), strict=True)
        return summary(slice(None)) | {"seasons": [{"season": s} | each for s, each in by_season]}


def backtest(league: League, selection: Selection = EVERY_GAME) -> Backtest:
    """Raises RankwireError if the selection holds no game."""
    return Scorer(league.history, select(league, selection)).run(league.settings)


class Foresight(NamedTuple):
    """What one method held of each side before its game, as `Outlook.sides` gives it."""

    method: Forecasting
    running: Floats
    scored: Floats
    """The same, but as it stood when it was frozen, if it was."""


class Scorer:
    """Some games of a league, to be forecast under any settings. The league must stand still."""

    def __init__(self, history: History, games: Selected, most_pairs: int = EVERY_PAIR) -> None:
        self.history, self.places = history.until(games.places[-1] + 1), games.places
        self._frozen_at, self._most_pairs = games.frozen_at, most_pairs
        earliest = int((games.places if games.frozen_at is None else games.frozen_at).min())
        # A calibration may be one step old, and reaches back from there.
        self._first = max(earliest - earliest // 200 - 1000 - HISTORY, 0)
        self._sample = sample_from(self.history, self._first)
        self._starts = [] if games.frozen_at is None else np.unique(games.frozen_at).tolist()
        self._last_form: tuple[Foresight, Floats, Floats] | None = None
        self._kept = None if most_pairs == EVERY_PAIR else list(self._new_pairs())

    def run(self, settings: Settings, *, only_blend: bool = False) -> Backtest:
        models = models_of(
            settings, self.history, lambda name: method_class(name)(settings.of(name)), scoring=True
        )
        models = [model for model in models if model.name == BLEND or not only_blend]
        methods = {method.name: method for model in models for method in model.methods}
        scored = self.score(models, {name: self.foresee(each) for name, each in methods.items()})
        plays = self.history.plays.take(self.places)
        seasons = self.history.running_seasons(self.places)
        if seasons[0] == NO_SEASON:
            seasons = plays["played_at"].astype("M8[us]").astype("M8[Y]").astype(int) + 1970
        return Backtest(plays, seasons, scored)

    def foresee(self, method: Forecasting, budget: float = np.inf) -> Foresight:
        """Take a method that has not yet been used through the history. See `before_each`."""
        running = method.before_each(self.history, self._first, budget)
        outlooks = (each.sides for each in method.outlooks(self.history, self._starts))
        return Foresight(method, running, self._frozen(running, outlooks))

    def own_loss(self, seen: Foresight) -> float:
        """The log loss of a sequential method's own curve, which needs no calibration."""
        total = 0.0
        for pairs in self._kept or self._new_pairs():
            leads, _ = seen.method.compare(seen.scored[pairs.side], seen.scored[pairs.rival])
            total += float((log_losses(own_curve(leads), pairs.outcome) * pairs.share).sum())
        return total / len(self.places)

    def score(
        self, models: Sequence[Model], seen: Mapping[str, Foresight], pace: int = 1
    ) -> dict[str, Scored]:
        """`seen` has each of the models' methods. A blend comes last. For `pace`, see `refits`."""
        methods, count = [each.method for each in seen.values()], len(self.places)
        running = {name: each.running for name, each in seen.items()}
        frozen = {name: each.scored for name, each in seen.items()}
        if method := models[-1].form_from:
            running[FORM], frozen[FORM] = self._form(seen[method.name])
        past = signals_of(self._sample, methods, running)
        fitted_at, curve_of = np.unique(self._calibrated_at(pace), return_inverse=True)
        ends = np.searchsorted(self._sample.game, fitted_at - self._first).tolist()
        curves = [[Calibration(model, past[:end]) for end in ends] for model in models]

        odds = np.empty((len(models), count), ODDS)
        scores = np.zeros((len(models), len(SCORES), count))
        outcomes, has_draws = np.empty(count), False
        for pairs in self._kept or self._new_pairs():
            signals = signals_of(pairs, methods, frozen)
            firsts = np.flatnonzero(np.diff(pairs.game, prepend=-1))
            games, has_draws = pairs.game[firsts], has_draws or bool((pairs.outcome == 0.5).any())
            outcomes[games] = pairs.outcome[firsts]
            for number, own_curves in enumerate(curves):
                found = _odds(signals, curve_of[pairs.game], own_curves)
                odds[number, games] = found[firsts]
                scores[number][:, games] += np.add.reduceat(
                    _scores(found, pairs) * pairs.share, firsts, axis=1
                )
        return {
            model.name: Scored(odds[n], outcomes, scores[n], has_draws)
            for n, model in enumerate(models)
        }

    def _form(self, seen: Foresight) -> tuple[Floats, Floats]:
        """As a Foresight's `running` and `scored`. A search asks for the same again and again."""
        if not self._last_form or self._last_form[0] is not seen:
            form = Form(self.history, self._first, seen.method, seen.running)
            outlooks = (partial(form.sides, place=start) for start in self._starts)
            self._last_form = seen, form.before_each, self._frozen(form.before_each, outlooks)
        return self._last_form[1:]

    def _frozen(self, running: Floats, outlooks: Iterable[Callable[[Lineups], Floats]]) -> Floats:
        """Give each frozen game's sides the rows of the outlook from the place it is frozen at."""
        if self._frozen_at is None:
            return running
        history, frozen = self.history, running.copy()
        for start, outlook in zip(self._starts, outlooks, strict=True):
            places = self.places[self._frozen_at == start]
            sides = ranges(history.first_sides(places), history.first_sides(places + 1))
            frozen[sides - history.first_sides(self._first)] = outlook(history.lineups(places))
        return frozen

    def _new_pairs(self) -> Iterator[Pairs]:
        return pairs_of(self.history, self.places, self._first, self._most_pairs)

    def _calibrated_at(self, pace: int) -> Ints:
        """For each game, the place before which its calibration is fitted."""
        if self._frozen_at is not None:
            return self._frozen_at
        return np.repeat(*zip(*refits(self.places, pace), strict=True))  # type: ignore[call-overload,no-any-return]


def _odds(signals: Rows, curve_of: Ints, curves: Sequence[Calibration]) -> Rows:
    odds = np.empty(len(signals), ODDS)
    starts = np.flatnonzero(np.diff(curve_of, prepend=-1)).tolist()
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        odds[start:end] = curves[curve_of[start]].odds(signals[start:end])
    return odds


def _scores(odds: Rows, pairs: Pairs) -> Floats:
    """A row for each of SCORES. A draw counts as 0.5, as does an even forecast's accuracy."""
    expected, outcomes = odds["expected"], pairs.outcome
    given = np.choose(
        (2 * outcomes).astype(np.int64), (odds["away_win"], odds["draw"], odds["home_win"])
    )
    return np.array(
        [
            log_losses(expected, outcomes),
            (expected - outcomes) ** 2,
            0.5 + np.sign(expected - 0.5) * (outcomes - 0.5),
            np.abs(odds["spread"] - pairs.margin),
            -np.log(np.maximum(given, _LEAST_CHANCE)),
        ]
    )
