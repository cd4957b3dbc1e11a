"""`rankwire bracket`: each entrant's chance of winning each round of a knockout."""

from pathlib import Path
from typing import Annotated

from typer import Option

from rankwire_services.cli.inputs import Inputs, reads_files
from rankwire_services.cli.options import BeforeOption, Format, FormatOption
from rankwire_services.cli.output import Share, numbered, print_csv, print_json, print_table, table

_LAST_ROUNDS = ("Title", "Semi-final", "Quarter-final")


@reads_files
def bracket(
    inputs: Inputs,
    season: Annotated[
        int | None, Option(metavar="YEAR", help="The tournament's year, in a Kaggle folder.")
    ] = None,
    draw: Annotated[
        Path | None, Option(metavar="FILE", help='A team or "bye" on each line, in draw order.')
    ] = None,
    before: BeforeOption = None,
    top: Annotated[int, Option(min=1, help="How many teams the table shows.")] = 128,
    form: FormatOption = Format.table,
) -> None:
    """Give the chance of winning each round of a knockout, on neutral ground.

    Without --draw, PATH is a Kaggle folder and, unless settings are given, the preset is ncaa.
    """
    from rankwire.forecasts.arguments import time_of
    from rankwire.library.knockouts import knockout

    if not draw and not inputs.settings:
        inputs.preset = inputs.preset or "ncaa"
    time = time_of(before)
    folders = dict.fromkeys(map(Path, inputs.paths), inputs.read_options().division)
    document = knockout(inputs.load(), draw, folders, season, time)
    teams = document["teams"]
    if form == Format.json:
        print_json(document)
    elif form == Format.csv:
        rows = [{name: team[name] for name in ("team", "name", "rounds")} for team in teams]
        print_csv(numbered(rows, "rounds", "round"))
    else:
        count = len(teams[0]["rounds"])
        heads = [f"Round {n + 1}" for n in range(count - len(_LAST_ROUNDS))]
        heads += reversed(_LAST_ROUNDS[:count])
        rows = [
            {"Team": team["name"]} | dict(zip(heads, map(Share, team["rounds"]), strict=True))
            for team in teams[:top]
        ]
        print_table(table(rows, f"{document['league']}: the chance of winning each round"))
