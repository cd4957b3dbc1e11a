"""The PATH arguments, the reader options and the settings, for every command that reads files.

@reads_files
def backtest(inputs: Inputs, freeze: bool = False) -> None:
    league = inputs.load()
"""

import functools
import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from rankwire_services.cli.options import split_pair
from rankwire_services.cli.settings import chosen_settings

if TYPE_CHECKING:
    from rankwire.league.events import LeagueEvent
    from rankwire.ratings.league import League
    from rankwire.readers import Reading, ReadOptions
    from rankwire.readers.formats.sources import Source


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"
    ymd = "ymd"


class Division(StrEnum):
    men = "men"
    women = "women"


def _option(name: str, metavar: str | None, about: str) -> Any:
    return Option(name, metavar=metavar, help=about, show_default=False)


@dataclass
class Inputs:
    """What the user said about the files. Each field that `__init__` takes is a parameter."""

    paths: Annotated[
        list[str],
        Argument(metavar="PATH...", help="Files, folders, URLs, or - for standard input."),
    ]
    league: Annotated[str | None, _option("--league", "L", "The league's id.")] = None
    preset: Annotated[str | None, _option("--preset", "NAME", "Start from these settings.")] = None
    assignments: Annotated[
        list[str] | None, _option("--set", "NAME=VALUE", "One setting, such as elo.k=20.")
    ] = None
    settings: Annotated[Path | None, _option("--settings", "FILE", "Settings in TOML.")] = None
    columns: Annotated[
        list[str] | None, _option("--column", "ROLE=NAME", "Name a column, as in home=Host.")
    ] = None
    where: Annotated[
        list[str] | None, _option("--where", "COLUMN=VALUE", "Only these rows, as in surface=Clay.")
    ] = None
    partners: Annotated[
        str | None, _option("--partners", "TEXT", 'Between partners in a cell; "" for none.')
    ] = None
    date_order: Annotated[
        DateOrder | None, _option("--date-order", None, "How to read 01/02/2024.")
    ] = None
    encoding: Annotated[str | None, _option("--encoding", "NAME", "Such as cp1250.")] = None
    sheet: Annotated[str | None, _option("--sheet", "NAME", "A workbook's sheet.")] = None
    teams: Annotated[
        str | None, _option("--teams", "FILE", "The team list of a masseyratings.com game list.")
    ] = None
    division: Annotated[
        Division | None, _option("--division", None, "Which half of a Kaggle folder.")
    ] = None
    unplayed_zeros: Annotated[
        bool, _option("--unplayed-zeros", None, "Read 0-0 as a game that is not yet played.")
    ] = False
    failed: bool = field(default=False, init=False)
    """Some input was left out, so the command's exit status is 1."""

    def read_options(self) -> "ReadOptions":
        from rankwire.readers import ReadOptions

        where: dict[str, list[str]] = {}
        for each in self.where or ():
            column, value = split_pair("--where", "surface=Clay", each)
            where.setdefault(column, []).append(value)
        return ReadOptions(
            where=where,
            partners=self.partners,
            columns=dict(split_pair("--column", "home=Host", each) for each in self.columns or ()),
            date_order=self.date_order.value if self.date_order else None,
            encoding=self.encoding,
            sheet=self.sheet,
            teams=self.teams,
            division=self.division.value if self.division else None,
            unplayed_zeros=self.unplayed_zeros,
            league=self.league,
        )

    def league_event(self) -> "LeagueEvent | None":
        """The settings that the options give, if any. Raises if they or --league are wrong."""
        from rankwire.ids import check_league
        from rankwire.league.events import LeagueEvent

        league = check_league(self.league or "league")
        if not (self.preset or self.assignments or self.settings):
            return None
        return LeagueEvent(league, *chosen_settings(self.preset, self.settings, self.assignments))

    def read(
        self,
        paths: "Sequence[str | Source]" = (),
        spellings: Sequence[str] = (),
        said: set[str] | None = None,
        season_start: str | None = None,
    ) -> "Reading":
        """Read the files, or `paths` in their place, and say how that went.

        `said` holds what the last call said, which is not said again. `season_start` is that of
        the stored league, which any settings in the options replace.
        """
        from rankwire.readers import read
        from rankwire.settings import resolve
        from rankwire_services.cli.progress import progress

        options = replace(self.read_options(), spellings=spellings)
        with progress("Reading") as bar:
            reading = read(paths or self.paths, options, bar.describe)
        if event := self.league_event():
            season_start = resolve(event.preset, event.settings).season_start
        reading.mind_seasons(season_start)
        self._report(reading, set() if said is None else said)
        return reading

    def load(self) -> "League":
        """The league that the files and the settings make."""
        from rankwire.ratings.league import League
        from rankwire.readers import Draft
        from rankwire_services.cli.progress import progress

        options, settings, league = self.read_options(), self.league_event(), League()
        with progress("Reading") as bar:
            reading = Draft.of_files(self.paths, options, bar.describe).start(league, settings)
        self._report(reading, set())
        league.id = self.league or reading.league or _league_named_after(self.paths[0])
        return league

    def _report(self, reading: "Reading", said: set[str]) -> None:
        from rankwire_services.cli.output import tell

        messages = [*reading.summaries, *reading.notices, *map(str, reading.problems)]
        for message in messages:
            if message not in said:
                tell(message)
        said.clear()
        said.update(messages)
        self.failed |= bool(reading.problems)


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command whose first parameter is `inputs: Inputs` the parameters of Inputs instead.

    Once the command has printed its result, the exit status is 1 if any input was left out.
    """
    names = [each.name for each in fields(Inputs) if each.init]
    paths, *shared = inspect.signature(Inputs).parameters.values()
    _, *own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (paths, *own, *shared)]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        inputs = Inputs(**{name: arguments.pop(name) for name in names})
        command(inputs, **arguments)
        if inputs.failed:
            raise Exit(1)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _league_named_after(path: str) -> str:
    from rankwire.readers.formats.sources import name_of

    stem = Path("" if path == "-" else name_of(path)).name.partition(".")[0].lower()
    return re.sub("[^a-z0-9_]+", "-", stem).strip("-_")[:64] or "league"
