"""Ratings for any contest, and forecasts from them. Start with `rate`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rankwire.errors import NotFoundError, RankwireError

if TYPE_CHECKING:
    from rankwire.forecasts.forecaster import Forecast
    from rankwire.library.quick import elo
    from rankwire.library.ratings import BadRowsWarning, Ratings, rate

__all__ = ["BadRowsWarning", "Forecast", "NotFoundError", "RankwireError", "Ratings", "elo", "rate"]

# Loaded when first used, so that the command line starts without numpy.
_MODULES = {
    "BadRowsWarning": "library.ratings",
    "Forecast": "forecasts.forecaster",
    "Ratings": "library.ratings",
    "elo": "library.quick",
    "rate": "library.ratings",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'rankwire' has no attribute {name!r}")
        return getattr(import_module(f"rankwire.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
