"""`rankwire tune`: search for the settings that forecast a league best."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from rankwire.errors import RankwireError
from rankwire_services.cli.backtest import (
    FreezeOption,
    FromOption,
    ScoresFormatOption,
    StageOption,
    print_scores,
)
from rankwire_services.cli.inputs import Inputs, reads_files
from rankwire_services.cli.options import BeforeOption, Format, PlotOption
from rankwire_services.cli.output import print_csv, print_json, tell, write_file
from rankwire_services.cli.settings import as_toml, parse_sweep

if TYPE_CHECKING:
    from rankwire.forecasts.selection import Selection
    from rankwire.forecasts.tuning import OnTrial
    from rankwire.ratings.league import League
    from rankwire.settings import Settings


class Metric(StrEnum):
    log_loss = "log_loss"
    brier = "brier"
    accuracy = "accuracy"
    spread_error = "spread_error"


OutOption = Annotated[
    Path | None, Option("--out", metavar="FILE", help="Write the settings, for --settings.")
]
HoldOutOption = Annotated[
    float, Option("--hold-out", metavar="SHARE", help="The latest games, kept from the search.")
]
SweepOption = Annotated[
    str | None,
    Option("--sweep", metavar="NAME=VALUES", help="Only try these: LOW:HIGH[:STEP], or A,B,C."),
]
MetricOption = Annotated[Metric, Option("--metric", help="What picks the best of a sweep.")]


@reads_files
def tune(
    inputs: Inputs,
    start: FromOption = None,
    before: BeforeOption = None,
    stages: StageOption = None,
    freeze: FreezeOption = False,
    out: OutOption = None,
    hold_out: HoldOutOption = 0.2,
    sweep: SweepOption = None,
    metric: MetricOption = Metric.log_loss,
    plot: PlotOption = None,
    form: ScoresFormatOption = Format.table,
) -> None:
    """Search for the settings with the least log loss, or sweep one setting."""
    from rankwire.forecasts.selection import Selection

    selection = Selection.of(start, before, stages, freeze)
    if sweep:
        setting, values = parse_sweep(sweep)
        settings = _sweep(inputs.load(), selection, setting, values, metric, plot, form)
    elif plot or metric != Metric.log_loss:
        raise RankwireError("--metric and --plot go with --sweep, as in --sweep elo.k=10:60.")
    else:
        settings = _search(inputs.load(), selection, hold_out, form)
    if out:
        write_file(out, as_toml(settings))
        tell(f"Wrote {out}. Use it with --settings {out}.")


def _search(league: "League", selection: "Selection", hold_out: float, form: Format) -> "Settings":
    import msgspec

    from rankwire.forecasts import tuning
    from rankwire.settings import flatten

    with _progress() as on_trial:
        found = tuning.tune(league, selection, hold_out, on_trial)
    document, held = msgspec.to_builtins(found), found.held_out
    if form == Format.json:
        print_json(document)
    elif form == Format.csv:
        print_csv([{"setting": n, "value": v} for n, v in flatten(document["settings"]).items()])
    else:
        print(f"# Tuned on {found.games:,} games.\n{as_toml(found.settings)}")
        if held:
            rows = [
                {"model": model, "before": scores["log_loss"]}
                | {"after": held["after"][model]["log_loss"]}
                for model, scores in held["before"].items()
            ]
            print_scores(rows, f"Log loss on {held['games']:,} later games, held out")
    return found.settings


def _sweep(
    league: "League",
    selection: "Selection",
    setting: str,
    values: list[Any],
    metric: Metric,
    plot: Path | None,
    form: Format,
) -> "Settings":
    from rankwire.forecasts import tuning

    with _progress(len(values)) as on_trial:
        rows = tuning.sweep(league, setting, values, selection, on_trial)
    best = tuning.best(rows, metric.value)
    if form == Format.json:
        print_json({"setting": setting, "metric": metric.value, "best": best, "sweep": rows})
    elif form == Format.csv:
        print_csv(rows)
    else:
        print_scores([row | {"value": str(row["value"])} for row in rows], f"Sweep of {setting}")
        print(f"\nBest {metric.value.replace('_', ' ')}: {setting}={best['value']}")
    if plot:
        from rankwire.forecasts.plots import plot_sweep

        plot_sweep(setting, rows, best, metric.value, plot)
    return tuning.changed(league.settings, setting, best["value"])


@contextmanager
def _progress(total: int | None = None) -> Iterator["OnTrial"]:
    """A bar on a terminal, and anywhere a line as each method's turn begins."""
    from rankwire_services.cli.progress import progress

    trials: Counter[str] = Counter()
    least: dict[str, float] = {}
    with progress("Tuning", total) as bar:

        def on_trial(method: str, loss: float) -> None:
            if method not in trials:
                tell(f"Trying settings for {method.title()}.")
            trials[method] += 1
            least[method] = min(loss, least.get(method, math.inf))
            bar.done += 1
            bar.describe(f"{method.title()}: {trials[method]} trials, log loss {least[method]:.4f}")

        yield on_trial
