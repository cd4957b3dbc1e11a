"""The methods and presets, so that a page need know none of them by name."""

from functools import cache

from rankwire.answers.responses import Catalog, MethodSummary, PresetSummary
from rankwire.methods.kinds import EVERY_METHOD, FORECASTING, SEQUENTIAL
from rankwire.settings import presets, resolve


@cache
def catalog() -> Catalog:
    methods = [
        MethodSummary(
            name=name,
            title=method.title,
            about=method.about,
            decimals=method.decimals,
            sequential=name in SEQUENTIAL,
            predicts_margin=name in FORECASTING and FORECASTING[name].predicts_margin,
            columns=list(method.columns),
            facts=list(method.facts),
        )
        for name, method in EVERY_METHOD.items()
    ]
    listed = [
        PresetSummary(name, preset.about, list(resolve(name).methods))
        for name, preset in presets().items()
    ]
    return Catalog(methods, listed)
