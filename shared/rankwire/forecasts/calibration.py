"""From what the methods say to probabilities and a spread, fitted on earlier games."""

from typing import Any, Literal, get_args

import numpy as np

from rankwire.forecasts.signals import MOST_LOG_ODDS
from rankwire.ratings.arrays import Floats, Ints, Rows

Model = Literal["elo", "massey", "blend"]
MODELS: tuple[Model, ...] = get_args(Model)
ODDS = np.dtype([(name, "f8") for name in ("expected", "home_win", "draw", "away_win", "spread")])
"""`expected` is the home side's expected result, with a draw as 0.5."""

HISTORY = 10_000
"""The latest games that a calibration is fitted on."""
LEAST_HISTORY = 100
"""With fewer, the blend is Elo's own curve."""
_PRIORS: dict[Model, list[tuple[float, float]]] = {
    "elo": [(1, 1)],
    "massey": [(2, 1), (0, 1), (0, 5), (0, 5)],
    "blend": [(0, 1), (0, 1), (0, 5), (0, 5), (1, 1), (0, 1)],
}
"""Each feature's weight before any game is seen, and how firmly: 1 is worth about ten games."""
_MOST_DRAWN = 0.999


class Calibration:
    """One model's curve, from the SIGNAL rows of games already played."""

    def __init__(self, model: Model, history: Rows) -> None:
        history = history[-HISTORY:]
        self._model = model
        self._unit = float(np.sqrt(np.mean(history["margin"] ** 2))) if len(history) else 0.0
        self._weights, firmness = np.array(_PRIORS[model], np.float64).T
        features = self._features(history)
        if model != "elo" and len(history) >= LEAST_HISTORY:
            self._weights = _logistic_regression(
                features, history["outcome"], self._weights, firmness
            )
        elif model == "massey":  # A few games say little of how large a margin is.
            self._weights *= len(history) / (len(history) + 20)
        log_odds = self._log_odds(features)
        self._drawn = _fit_draws(_expit(log_odds), int((history["outcome"] == 0.5).sum()))
        # Before the games say otherwise, one unit of log odds is half a typical margin.
        points = (log_odds * history["margin"]).sum() + self._unit / 2
        self._points = max(points / ((log_odds**2).sum() + 1), 0.0)

    def odds(self, signals: Rows) -> Rows:
        """ODDS rows. Reads neither `outcome` nor `margin`."""
        log_odds = self._log_odds(self._features(signals))
        odds = np.empty(len(signals), ODDS)
        odds["expected"] = expected = _expit(log_odds)
        odds["draw"] = draw = _draws(expected, self._drawn)
        odds["home_win"], odds["away_win"] = expected - draw / 2, 1 - expected - draw / 2
        odds["spread"] = self._points * log_odds + 0.0
        if self._model == "massey":
            np.copyto(odds["spread"], signals["massey"], where=signals["trust"] > 0)
        return odds

    def _features(self, signals: Rows) -> Floats:
        elo, trust, hosted = signals["elo"], signals["trust"], signals["hosted"]
        if self._model == "elo":
            return np.array([elo])
        massey = np.clip(signals["massey"] / (self._unit or 1), -MOST_LOG_ODDS, MOST_LOG_ODDS)
        # A cap on margins understates a mismatch, which the last of these makes up for.
        trusted = trust * massey
        own = [trusted, hosted, massey - trusted, trusted * np.minimum(np.abs(massey), 2)]
        return np.array(own if self._model == "massey" else [*own, elo, trust * elo])

    def _log_odds(self, features: Floats) -> Floats:
        log_odds: Floats = (self._weights[:, None] * features).sum(axis=0)
        return np.clip(log_odds, -MOST_LOG_ODDS, MOST_LOG_ODDS)


def walk_forward(model: Model, signals: Rows, places: Ints, pace: int = 1) -> Rows:
    """ODDS for the signals at ascending `places`, each calibrated on signals before it.

    When a calibration is refitted depends on no later game. A `pace` above 1 refits less often.
    """
    odds, place, done = np.empty(len(places), ODDS), 0, 0
    while done < len(places):
        end = place + pace * max(min(place // 10, 1000), place // 200, 5)
        due = int(np.searchsorted(places, end))
        if due > done:
            odds[done:due] = Calibration(model, signals[:place]).odds(signals[places[done:due]])
        place, done = end, due
    return odds


def log_loss(expected: Floats, outcomes: Floats) -> float:
    """The mean, with a draw as half a win and half a loss."""
    return -float(np.mean(outcomes * np.log(expected) + (1 - outcomes) * np.log1p(-expected)))


def plain_log_loss(signals: Rows) -> float:
    """That of Elo's own curve."""
    return log_loss(_expit(signals["elo"]), signals["outcome"])


def _expit(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def _logistic_regression(
    features: Floats, outcomes: Floats, priors: Floats, firmness: Floats
) -> Floats:
    """Newton's method. Far from the optimum its steps are cut short, or they could swing."""
    weights = np.zeros(len(priors))
    for _ in range(50):
        expected = _expit(np.einsum("i,ij", weights, features))
        slope = np.einsum("ij,j", features, outcomes - expected) + firmness * (priors - weights)
        curvature = np.einsum("ij,kj", features * (expected * (1 - expected)), features)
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
