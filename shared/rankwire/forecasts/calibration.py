"""From what the methods say to probabilities and a spread, fitted on earlier games."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rankwire.columns.arrays import Bools, Floats, Ints, Rows
from rankwire.columns.times import DAY
from rankwire.forecasts.signals import MOST_LOG_ODDS, RECENT_LEAD, RECENT_MARGIN, trust_in
from rankwire.methods.protocols import Forecasting, Sequential

BLEND = "blend"
ODDS = np.dtype([(name, "f8") for name in ("expected", "home_win", "draw", "away_win", "spread")])
"""`expected` is the home side's expected result, with a draw as 0.5."""

HISTORY = 20_000
"""The latest pairs that a calibration is fitted on."""
LEAST_HISTORY = 100
"""With fewer, the blend is the own curve of its first sequential method."""
_PLENTY = 10_000
"""With this many, noise costs one fit of all the features too little to guard against."""
_HALF_LIFE_DAYS = 3650
"""A sport changes, so a game this old counts as half of one."""
_CLOSE = 0.5
"""A win by this share of a typical margin counts as 0.88 of one, and a narrower win as less."""
_LUCK = 0.5
"""The log likelihood that one fitted weight gains by chance alone."""
_EVIDENCE = 8.0
"""A curve that is this much better in log likelihood gets e times another's share of the blend."""
_HOSTED = "hosted"
_MOST_DRAWN = 0.999
_MARGIN_SLOPE = 2.0
"""Before any game says otherwise, a lead of one typical margin is worth this in log odds."""
_UNIT_GAMES = 20
"""After this many games, the typical margin is half trusted."""


class Model(NamedTuple):
    """One method's own forecast, or the blend of several."""

    name: str
    methods: Sequence[Forecasting]

    @property
    def form_from(self) -> Forecasting | None:
        """The method whose leads a blend measures form against."""
        sequential = (each for each in self.methods if isinstance(each, Sequential))
        return next(sequential, None) if self.name == BLEND else None


class _Feature(NamedTuple):
    values: Floats
    owner: str
    """The method whose own curve uses it. Every fitted one uses _HOSTED, and none uses BLEND."""
    prior: float = 0.0
    """Its weight in that curve before any game is seen."""
    firmness: float = 0.5
    """How firmly it holds to that. 1 is worth about twenty games."""


class _Evidence:
    """Games already played, to fit and judge curves by. A curve is a weight for each feature."""

    def __init__(self, history: Rows, features: Floats, firmness: Floats, unit: float) -> None:
        self._features, self._firmness, self._outcomes = features, firmness, history["outcome"]
        ages = history["played_at"][-1] - history["played_at"]
        self._counts = np.exp2(-ages / (_HALF_LIFE_DAYS * DAY))
        clearness = np.tanh(np.abs(history["margin"]) / (_CLOSE * (unit or 1)))
        self._softened = 0.5 + (self._outcomes - 0.5) * clearness

    def fit(self, priors: Floats, used: Bools) -> Floats:
        """Margins say more than results, so they set the proportions. Results set the scale."""
        weights, one = np.zeros(len(priors)), np.ones(1)
        weights[used] = _logistic_regression(
            self._features[used], self._softened, self._counts, priors[used], self._firmness[used]
        )
        log_odds = np.einsum("i,ij", weights, self._features)
        return weights * _logistic_regression(
            log_odds[None], self._outcomes, self._counts, one, one
        )

    def loss(self, weights: Floats, fitted: Bools) -> float:
        """The negative log likelihood, plus what the `fitted` weights took off it by chance."""
        expected = own_curve(np.einsum("i,ij", weights, self._features))
        by_chance = _LUCK * (fitted & self._features.any(axis=1)).sum()
        return float((log_losses(expected, self._outcomes) * self._counts).sum() + by_chance)


class Calibration:
    """One model's curve, from the signals of games already played."""

    def __init__(self, model: Model, history: Rows) -> None:
        history = history[-HISTORY:]
        self._sequential = [each for each in model.methods if isinstance(each, Sequential)]
        self._fitted = [each for each in model.methods if not isinstance(each, Sequential)]
        self._is_own_curve = model.name != BLEND and not self._fitted
        first = (self._sequential or self._fitted)[0]
        self._margin_from = first if model.name != BLEND and first.predicts_margin else None
        self._unit = float(np.sqrt(np.mean(history["margin"] ** 2))) if len(history) else 0.0
        self._lead_in_points = None
        """The margin that goes with a lead of 1 by the method that form is measured against."""
        if model.form_from:
            leads = history[model.form_from.name]
            self._lead_in_points = (leads * history["margin"]).sum() / ((leads**2).sum() + 1)
        features, owners, priors, firmness = map(
            np.array, zip(*self._features(history), strict=True)
        )
        self._weights = priors * (owners == first.name)
        if len(history) >= LEAST_HISTORY and not self._is_own_curve:
            evidence = _Evidence(history, features, firmness, self._unit)
            self._weights = evidence.fit(self._weights, np.ones(len(owners), np.bool_))
            if model.name == BLEND and len(history) < _PLENTY:
                self._weights = self._averaged(evidence, owners, priors)
        elif first.predicts_margin:
            self._weights *= len(history) / (len(history) + _UNIT_GAMES)
        log_odds = self._weighed(features)
        self.drawn = _fit_draws(expit(log_odds), int((history["outcome"] == 0.5).sum()))
        """How often games are drawn, as `chances` takes it."""
        # Before the games say otherwise, one unit of log odds is half a typical margin.
        points = (log_odds * history["margin"]).sum() + self._unit / 2
        self.points = float(max(points / ((log_odds**2).sum() + 1), 0.0))
        """The margin that goes with one unit of log odds."""

    def odds(self, signals: Rows) -> Rows:
        """ODDS rows. Reads neither `outcome` nor `margin`."""
        log_odds = self._weighed(np.array([each.values for each in self._features(signals)]))
        odds = np.empty(len(signals), ODDS)
        odds["expected"] = expected = expit(log_odds)
        odds["home_win"], odds["draw"], odds["away_win"] = chances(expected, self.drawn)
        odds["spread"] = self.points * log_odds + 0.0
        if self._margin_from:
            is_known = signals[trust_in(self._margin_from)] > 0
            np.copyto(odds["spread"], signals[self._margin_from.name], where=is_known)
        return odds

    def _averaged(self, evidence: _Evidence, owners: Any, priors: Floats) -> Floats:
        """The fit of all the features follows the noise of a few games, and may lose to one method.

        So it is averaged with each method's own curve, by how well each did.
        """
        every = np.ones(len(owners), np.bool_)
        curves = [(self._weights, every)]
        for method in self._sequential:
            curves.append((priors * (owners == method.name), ~every))
        for fitted in self._fitted:
            used = (owners == fitted.name) | (owners == _HOSTED)
            curves.append((evidence.fit(priors, used), used))
        losses = np.array([evidence.loss(*each) for each in curves])
        shares = np.exp((losses.min() - losses) / _EVIDENCE)
        return np.average([weights for weights, _ in curves], axis=0, weights=shares)

    def _features(self, signals: Rows) -> Iterator[_Feature]:
        for method in self._fitted:
            unit, slope = (self._unit or 1, _MARGIN_SLOPE) if method.predicts_margin else (1, 1.0)
            lead = _bounded(signals[method.name] / unit)
            trusted = signals[trust_in(method)] * lead
            yield _Feature(trusted, method.name, slope)
            for correction in (
                lead - trusted,
                # A cap on margins understates a mismatch.
                trusted * np.minimum(np.abs(lead), 2),
                # Games on neutral ground are often between groups of teams that seldom meet.
                trusted * (1 - signals["hosted"]),
            ):
                yield _Feature(correction, method.name, firmness=2.5)
        for method in self._sequential:
            lead = _bounded(signals[method.name])
            yield _Feature(lead, method.name, 1.0)
            for fitted in self._fitted[:1]:  # It counts for less once the fit can be trusted.
                yield _Feature(signals[trust_in(fitted)] * lead, BLEND)
        if self._lead_in_points is not None:
            surprise = signals[RECENT_MARGIN] - self._lead_in_points * signals[RECENT_LEAD]
            yield _Feature(_bounded(surprise / (self._unit or 1)), BLEND, firmness=25)
        if not self._is_own_curve:
            yield _Feature(signals["hosted"], _HOSTED)

    def _weighed(self, features: Floats) -> Floats:
        return _bounded((self._weights[:, None] * features).sum(axis=0))


def refits(places: Ints, pace: int = 1) -> Iterator[tuple[int, int]]:
    """For games at these ascending places: each place to calibrate at, and how many it serves.

    That depends on no later game. A `pace` above 1 refits less often.
    """
    place = done = 0
    while done < len(places):
        # In a new league each game tells much, such as that draws occur at all.
        step = 1 if place < 20 else max(min(place // 10, 1000), place // 200, 5)
        end = place + pace * step
        if (due := int(np.searchsorted(places, end))) > done:
            yield place, due - done
        place, done = end, due


def log_losses(expected: Floats, outcomes: Floats) -> Floats:
    """With a draw as half a win and half a loss."""
    return -(outcomes * np.log(expected) + (1 - outcomes) * np.log1p(-expected))


def own_curve(leads: Floats) -> Floats:
    """The expected results for a sequential method's leads, with no calibration."""
    return expit(_bounded(leads))


def chances(expected: Floats, drawn: float) -> tuple[Floats, Floats, Floats]:
    """Split expected results into the chances of a win, a draw and a loss."""
    draw = _draws(expected, drawn)
    return expected - draw / 2, draw, 1 - expected - draw / 2


def expit(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def _bounded(log_odds: Floats) -> Floats:
    return np.minimum(np.maximum(log_odds, -MOST_LOG_ODDS), MOST_LOG_ODDS)


def _logistic_regression(
    features: Floats, outcomes: Floats, counts: Floats, priors: Floats, firmness: Floats
) -> Floats:
    """Newton's method. Far from the optimum its steps are cut short, or they could swing."""
    weights = np.zeros(len(priors))
    for _ in range(50):
        expected = expit(np.einsum("i,ij", weights, features))
        slope = np.einsum("ij,j", features, counts * (outcomes - expected))
        slope += firmness * (priors - weights)
        curvature = np.einsum("ij,kj", features * (counts * expected * (1 - expected)), features)
        step = np.linalg.solve(curvature + np.diag(firmness), slope)
        size = np.abs(step).max()
        weights += step / max(size, 1)
        if size < 1e-3:
            break
    return weights


def _draws(expected: Floats, drawn: float) -> Any:
    """The draw probability of the ordered logit that has this expected result.

    `drawn` is tanh of the logit's threshold: 0 for no draws, and toward 1 for all.
    """
    closeness = 4 * expected * (1 - expected)
    return closeness * drawn / (1 + np.sqrt(1 - closeness * drawn**2))


def _fit_draws(expected: Floats, count: int) -> float:
    """Find the `drawn` that gives `count` draws, as if one more even game had not been drawn."""
    if not count:
        return 0.0
    expected = np.append(expected, 0.5)
    closeness = 4 * expected * (1 - expected)
    drawn = min(2 * count / closeness.sum(), _MOST_DRAWN)
    for _ in range(20):  # Newton's method falls straight to the root from above.
        draws = _draws(expected, drawn)
        step = (draws.sum() - count) * drawn / (draws / np.sqrt(1 - closeness * drawn**2)).sum()
        if step < 1e-6:
            break
        drawn -= step
    return float(drawn)
