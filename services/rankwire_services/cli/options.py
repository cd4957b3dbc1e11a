"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from rankwire.errors import RankwireError
from rankwire.methods.registry import METHODS

if TYPE_CHECKING:
    Method = str
else:
    Method = Literal[tuple(METHODS)]


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


LeagueArgument = Annotated[str, Argument(metavar="LEAGUE", help="The league's id.")]
MethodOption = Annotated[
    Method | None, Option("--method", help="By default, the league's first: elo, unless set.")
]
FormatOption = Annotated[Format, Option("--format", help="csv and json list every team.")]
TopOption = Annotated[int, Option("--top", min=1, help="How many teams the table shows.")]
BeforeOption = Annotated[
    str | None, Option("--before", metavar="DATE", help="Leave out games at or after this time.")
]
StagesOption = Annotated[
    list[str] | None, Option("--stage", metavar="S", help="Only this stage. May repeat.")
]
TeamsOption = Annotated[
    list[str] | None, Option("--team", metavar="NAME", help="A team's id or name. May repeat.")
]
PlotOption = Annotated[
    Path | None, Option("--plot", metavar="FILE", help="Draw a chart: .png, .svg or .pdf.")
]


def split_pair(option: str, example: str, pair: str) -> tuple[str, str]:
    """The two sides of an option's NAME=VALUE."""
    name, equals, value = pair.partition("=")
    if not equals:
        raise RankwireError(f'{option} is "{pair}"; write it as {option} {example}.')
    return name.strip(), value.strip()
