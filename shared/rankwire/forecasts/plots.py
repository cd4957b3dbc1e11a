"""Charts of a backtest and of a sweep. The file's ending chooses the format."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rankwire.errors import RankwireError
from rankwire.forecasts.backtest import Backtest

_BINS = 10


def plot_backtest(result: Backtest, path: Path) -> None:
    """Calibration, in bins of equally many games, beside log loss by season."""
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    calibration, losses = figure.subplots(1, 2)
    calibration.plot([0, 1], [0, 1], color="0.8", linestyle="--")
    seasons = result.document()["seasons"]
    for model, (odds, outcomes, *_) in result.models.items():
        bins = np.array_split(np.argsort(odds["expected"]), min(_BINS, len(odds)))
        means = ([column[each].mean() for each in bins] for column in (odds["expected"], outcomes))
        calibration.plot(*means, marker="o", label=model)
        by_season = [season["models"][model]["log_loss"] for season in seasons]
        losses.plot([season["season"] for season in seasons], by_season, marker=".", label=model)
    calibration.set(title="Calibration", xlabel="Forecast for the home side", ylabel="Mean result")
    calibration.legend()
    losses.set(title="Log loss by season", xlabel="Season", ylabel="Log loss (lower is better)")
    losses.xaxis.set_major_locator(MaxNLocator(integer=True))
    _save(figure, path)


def plot_sweep(
    setting: str,
    rows: Sequence[Mapping[str, Any]],
    best: Mapping[str, Any],
    metric: str,
    path: Path,
) -> None:
    """The metric against the setting, over log loss, which breaks its ties."""
    metrics = list(dict.fromkeys([metric, "log_loss"]))
    figure = Figure(figsize=(7, 1 + 3 * len(metrics)), layout="constrained")
    values = [row["value"] for row in rows]
    if not all(type(value) in (int, float) for value in values):
        values = list(map(str, values))
    panels = figure.subplots(len(metrics), sharex=True, squeeze=False)[:, 0]
    for panel, name in zip(panels, metrics, strict=True):
        panel.plot(values, [row[name] for row in rows], marker=".")
        panel.plot(values[rows.index(best)], best[name], "o")
        panel.set(ylabel=name.replace("_", " ").capitalize())
    panels[0].set(title=f"Best {setting}: {best['value']}")
    panels[-1].set(xlabel=setting)
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    try:
        figure.savefig(path, dpi=120, format=path.suffix[1:] or "png")
    except (OSError, ValueError) as error:
        raise RankwireError(f"Cannot write the plot {path}: {error}") from None
