"""Ratings for any contest, and forecasts from them. Start with `rate`, or `connect`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rankwire.errors import NotFoundError, RankwireError, UnavailableError

if TYPE_CHECKING:
    from rankwire.client.client import Client, connect
    from rankwire.client.connection import AccessError, RejectedError
    from rankwire.forecasts.forecaster import Forecast
    from rankwire.library.quick import elo
    from rankwire.library.ratings import BadRowsWarning, NoFixturesWarning, Ratings, rate

__all__ = [
    "AccessError",
    "BadRowsWarning",
    "Client",
    "Forecast",
    "NoFixturesWarning",
    "NotFoundError",
    "RankwireError",
    "Ratings",
    "RejectedError",
    "UnavailableError",
    "connect",
    "elo",
    "rate",
]

# Loaded when first used, so that the command line starts without numpy.
_MODULES = {
    "AccessError": "client.connection",
    "BadRowsWarning": "library.ratings",
    "Client": "client.client",
    "Forecast": "forecasts.forecaster",
    "NoFixturesWarning": "library.ratings",
    "Ratings": "library.ratings",
    "RejectedError": "client.connection",
    "connect": "client.client",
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
