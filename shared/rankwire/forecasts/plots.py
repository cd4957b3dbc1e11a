"""Charts of backtests, sweeps, ratings and places. The file's ending chooses the format."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rankwire.columns.arrays import Ints
from rankwire.errors import RankwireError
from rankwire.forecasts.backtest import Backtest
from rankwire.forecasts.trajectories import trajectories
from rankwire.ratings.league import League
from rankwire.ratings.ranking import unsorted

_BINS = 10
_USUAL_LINES, _MOST_LINES = 5, 30
_LINE_STYLES = ("-", "--", ":")
"""There are ten colours, so further lines differ in style."""
_MOST_WRITTEN_PLACES = 40
"""A wider grid has no room for figures in its cells."""
_ROW_INCHES, _MOST_INCHES = 0.3, 120
_LONGEST_LABEL = 40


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


def plot_ratings(
    league: League,
    teams: Sequence[str | int],
    path: Path,
    method: str | None = None,
    before: int | None = None,
    games: Ints | None = None,
) -> None:
    """Ratings over time, by default of the top five. `games`, if given, set the period."""
    if len(teams) > _MOST_LINES:
        raise RankwireError(f"A chart takes {_MOST_LINES} teams at most, not {len(teams):,}.")
    method = method or league.settings.methods[0]
    teams = teams or list(unsorted(league, method, before).sorted(_USUAL_LINES).ratings())
    numbers = list(dict.fromkeys(map(league.team, teams)))
    places = np.arange(league.history.place_at(before))
    if games is not None:
        places = places[np.isin(league.plays["game"][places], games)]
    if not len(places):
        raise RankwireError("There is no rated game to draw.")
    times = league.plays["played_at"].astype("M8[us]")
    is_dated = times[places[0]] != times[places[-1]]

    figure = Figure(figsize=(10, 5), layout="constrained")
    panel = figure.subplots()
    found = trajectories(league, numbers, method, range(places[0], places[-1] + 1))
    lines = [
        panel.plot(
            times[at] if is_dated else at + 1,
            ratings,
            _LINE_STYLES[number // 10],
            drawstyle="steps-post",
            marker="." if len(at) < 60 else "",
        )[0]
        for number, (at, ratings) in enumerate(found)
    ]
    ids = league.ledger.teams.texts.take(np.array(numbers, np.int64)).tolist()
    figure.legend(lines, [_label(league.roster.name(t)) for t in ids], loc="outside right upper")
    panel.set(title="Ratings over time", ylabel=league.now.method(method).title)
    if is_dated:
        panel.xaxis.set_major_formatter(ConciseDateFormatter(panel.xaxis.get_major_locator()))  # type: ignore[no-untyped-call]
    else:
        panel.set(xlabel="Game")
    panel.grid(color="0.92")
    _save(figure, path)


def plot_places(teams: Sequence[Mapping[str, Any]], path: Path) -> None:
    """The `teams` of a simulation: a row for each, and a column for each place."""
    if not teams:
        raise RankwireError("There is no team to draw.")
    width = max(len(team["places"]) for team in teams)
    grid = np.array([team["places"] + [np.nan] * (width - len(team["places"])) for team in teams])
    size = np.minimum(
        [3 + 1.2 * _ROW_INCHES * width, 1.2 + _ROW_INCHES * len(teams)], [30, _MOST_INCHES]
    )
    figure = Figure(figsize=tuple(np.maximum(size, [5.5, 2])), layout="constrained")
    panel, most = figure.subplots(), np.nanmax(grid)
    edges = (0.5, width + 0.5, len(teams) - 0.5, -0.5)
    # The root keeps small chances visible beside a near-certain one.
    panel.imshow(np.sqrt(grid), cmap="Blues", vmin=0, aspect="auto", extent=edges)
    if width <= _MOST_WRITTEN_PLACES:
        panel.set_xticks(range(1, width + 1))
        for row, column in np.argwhere(grid > 0.005).tolist():
            chance = grid[row, column]
            style = {"color": "white" if chance > 0.4 * most else "black", "size": 8}
            text = panel.text(
                column + 1, row, f"{100 * chance:.0f}", style, ha="center", va="center"
            )
            text.set_in_layout(False)
    labels = [": ".join(filter(None, (team["group"], team["name"]))) for team in teams]
    panel.set_yticks(range(len(teams)), list(map(_label, labels)))
    for row in range(1, len(teams)):
        if teams[row]["group"] != teams[row - 1]["group"]:
            panel.axhline(row - 0.5, color="0.3")
    panel.set(title="The chance of each final place, in per cent", xlabel="Place")
    _save(figure, path)


def _label(name: str) -> str:
    """matplotlib would read text between dollar signs as a formula."""
    shown = "".join(filter(str.isprintable, name[:_LONGEST_LABEL]))
    return shown.replace("$", r"\$")


def _save(figure: Figure, path: Path) -> None:
    try:
        figure.savefig(path, dpi=120, format=path.suffix[1:] or "png")
    except (OSError, ValueError) as error:
        raise RankwireError(f"Cannot write the plot {path}: {error}") from None
