"""Which methods a league forecasts with."""

from collections.abc import Callable

from rankwire.forecasts.calibration import BLEND, Model
from rankwire.league.history import History
from rankwire.methods.kinds import FORECASTING
from rankwire.methods.protocols import Forecasting, Method
from rankwire.methods.registry import ELO
from rankwire.settings import Settings


def models_of(
    settings: Settings, history: History, method: Callable[[str], Method], *, scoring: bool = False
) -> list[Model]:
    """A model for each method that the league uses, and for Elo, and last their blend.

    With `scoring`, also for the methods that a backtest always scores.
    """
    chosen = [
        method(name)
        for name, each in FORECASTING.items()
        if name == ELO or name in settings.methods or (scoring and each.always_scored)
    ]
    usable = {
        each.name: each
        for each in chosen
        if isinstance(each, Forecasting) and each.supports(history)
    }
    blended = [usable[name] for name in settings.methods if name in usable] or [usable[ELO]]
    return [*(Model(name, [each]) for name, each in usable.items()), Model(BLEND, blended)]
