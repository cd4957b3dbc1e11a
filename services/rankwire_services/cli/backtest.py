"""`rankwire backtest`: score the forecasts that a league's games would have had."""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Option

from rankwire_services.cli.inputs import Inputs, reads_files
from rankwire_services.cli.options import BeforeOption, Format, PlotOption

FromOption = Annotated[
    str | None, Option("--from", metavar="DATE", help="Score only games at or after this time.")
]
StageOption = Annotated[
    list[str] | None, Option("--stage", metavar="S", help="Score only this stage. May repeat.")
]
FreezeOption = Annotated[
    bool, Option("--freeze", help="Hold the ratings at the start of each season's stage.")
]
ScoresFormatOption = Annotated[Format, Option("--format", help="How to print the scores.")]

_HEADINGS = {"log_loss_3way": "3-way log loss"}


@reads_files
def backtest(
    inputs: Inputs,
    start: FromOption = None,
    before: BeforeOption = None,
    stages: StageOption = None,
    freeze: FreezeOption = False,
    plot: PlotOption = None,
    form: ScoresFormatOption = Format.table,
) -> None:
    """Forecast each game from earlier ones, and score the forecasts."""
    from rankwire.forecasts import backtest as backtests
    from rankwire.forecasts.selection import Selection
    from rankwire_services.cli.output import print_csv, print_json
    from rankwire_services.cli.progress import progress

    chosen = Selection.of(start, before, stages, freeze)
    league = inputs.load()
    with progress("Walking forward"):
        result = backtests.backtest(league, chosen)
    document = result.document()
    if form == Format.json:
        print_json(document)
    elif form == Format.csv:
        print_csv(
            [
                {"season": part.get("season", "all"), "games": part["games"], "model": model}
                | scores
                for part in (document, *document["seasons"])
                for model, scores in part["models"].items()
            ]
        )
    else:
        by_season = [
            {"season": part["season"], "games": part["games"]}
            | {model: scores["log_loss"] for model, scores in part["models"].items()}
            for part in document["seasons"]
        ]
        print_scores(by_season, "Log loss by season")
        print()
        overall = [{"model": model} | scores for model, scores in document["models"].items()]
        print_scores(overall, f"{league.id}: {document['games']:,} games")
    if plot:
        from rankwire.forecasts.plots import plot_backtest

        plot_backtest(result, plot)


def print_scores(rows: list[dict[str, Any]], title: str) -> None:
    from rankwire_services.cli.output import print_table, table

    print_table(table(list(map(_headed, rows)), title, decimals=4))


def _headed(row: Mapping[str, Any]) -> dict[str, Any]:
    return {_HEADINGS.get(key, key.replace("_", " ").capitalize()): row[key] for key in row}
