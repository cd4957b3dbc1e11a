"""The table of commands, and the one place where an error becomes an exit status."""

import sys
from typing import Annotated

import typer

from rankwire.errors import RankwireError
from rankwire_services.cli import (
    backtest,
    bracket,
    dead_letters,
    demo,
    feed,
    games,
    kaggle,
    presets,
    rate,
    reading,
    seasons,
    serve,
    token,
    topics,
    tune,
    verify,
    watch,
)

app = typer.Typer(
    help="Live game results in, rankings and forecasts out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

COMMANDS = (
    serve.up,
    serve.serve,
    token.token,
    reading.rankings,
    watch.watch,
    reading.forecast,
    reading.export,
    demo.demo,
    rate.rate,
    feed.feed,
    games.games,
    seasons.standings,
    seasons.simulate,
    bracket.bracket,
    backtest.backtest,
    tune.tune,
    kaggle.kaggle,
    presets.presets,
    verify.verify,
    dead_letters.dead_letters,
    topics.topics,
)
for command in COMMANDS:
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("rankwire"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Takes the options that come before a command."""


def main() -> None:
    try:
        app()
    except RankwireError as error:
        from rankwire_services.cli.output import tell

        tell(f"Error: {error}")
        sys.exit(1)
