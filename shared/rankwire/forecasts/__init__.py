"""Win, draw and loss probabilities and point spreads, calibrated on a league's own past."""

from rankwire.forecasts.forecaster import Forecast, Forecaster, MethodForecast, elo_log_loss

__all__ = ["Forecast", "Forecaster", "MethodForecast", "elo_log_loss"]
