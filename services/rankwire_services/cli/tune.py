"""`rankwire tune`: search for the settings that forecast a league best."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from rankwire.errors import RankwireError
from rankwire_services.cli.backtest import (
    FreezeOption,
    FromOption,
    PlotOption,
    ScoresFormatOption,
    StageOption,
    print_scores,
)
from rankwire_services.cli.inputs import Inputs, _setting_value, reads_files
from rankwire_services.cli.options import BeforeOption, Format
from rankwire_services.cli.output import print_csv, print_json, tell

if TYPE_CHECKING:
    from rankwire.forecasts.backtest import Selection
    from rankwire.forecasts.tuning import Progress
    from rankwire.ratings.league import League
    from rankwire.settings import Settings

_MOST_VALUES = 1000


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
    from rankwire.forecasts.backtest import Selection

    selection = Selection.of(start, before, stages or (), freeze)
    if sweep:
        setting, values = _parse_sweep(sweep)
        settings = _sweep(inputs.load(), selection, setting, values, metric, plot, form)
    elif plot or metric != Metric.log_loss:
        raise RankwireError("--metric and --plot go with --sweep, as in --sweep elo.k=10:60.")
    else:
        settings = _search(inputs.load(), selection, hold_out, form)
    if out:
        try:
            out.write_text(_toml(settings), encoding="utf-8")
        except OSError as error:
            raise RankwireError(f"Cannot write {out}: {str(error.strerror).lower()}.") from None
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
        print(f"# Tuned on {found.games:,} games.\n{_toml(found.settings)}")
        if held:
            rows = [
                {"model": model, "before": scores["log_loss"]}
                | {"after": held["after"][model]["log_loss"]}
                for model, scores in held["before"].items()
            ]
            print_scores(rows, f"Log loss on {held['games']:,} later games, held out")
    return found.settings


def _sweep(
    league: "League", selection: "Selection", setting: str, values: list[Any], metric: Metric,
    plot: Path | None, form: Format,
) -> "Settings":  # fmt: skip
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
def _progress(total: int | None = None) -> Iterator["Progress"]:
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


def _parse_sweep(text: str) -> tuple[str, list[Any]]:
    setting, _, values = map(str.strip, text.partition("="))
    wrong = RankwireError(
        f'--sweep is "{text}"; write it as elo.k=10:60, elo.regress=0:1:0.1 or '
        f"elo.margin=none,goals, with at most {_MOST_VALUES:,} values."
    )
    listed = values.split(",")
    if ":" in values:
        try:
            low, high, *step = map(Decimal, values.split(":"))
            [size] = step or [Decimal(1) if high - low > 1 else (high - low) / 10 or Decimal(1)]
            count = int((high - low) // size) + 1 if size > 0 and high >= low else 0
        except (ArithmeticError, ValueError):
            raise wrong from None
        listed = [str(low + place * size) for place in range(min(count, _MOST_VALUES + 1))]
    if not values or not 0 < len(listed) <= _MOST_VALUES:
        raise wrong
    return setting, [_setting_value(value.strip()) for value in listed]


def _toml(settings: "Settings") -> str:
    import msgspec
    import tomli_w

    def without_nulls(table: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in table.items() if value is not None}
        return {name: without_nulls(v) if isinstance(v, dict) else v for name, v in given.items()}

    return tomli_w.dumps(without_nulls(msgspec.to_builtins(settings)))
