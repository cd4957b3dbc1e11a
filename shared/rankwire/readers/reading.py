"""Files, folders, URLs and frames to the batches of one league."""

import json
import os
import shlex
import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from threading import Thread
from typing import Literal, Self

import polars as pl

from rankwire.columns.arrays import Ints
from rankwire.columns.texts import Texts
from rankwire.columns.times import SECOND
from rankwire.errors import RankwireError
from rankwire.league.events import LeagueEvent, Stamp
from rankwire.league.games import Batch
from rankwire.ratings.league import League
from rankwire.readers.formats import kaggle, sources
from rankwire.readers.formats.detection import read_source
from rankwire.readers.formats.events import Events
from rankwire.readers.formats.sources import Source
from rankwire.readers.options import Location, ReadOptions
from rankwire.readers.report import Problem, Report
from rankwire.readers.tables.advice import UnclearColumnsError
from rankwire.readers.tables.assembly import Assembly, prepare
from rankwire.readers.tables.identity import follow_on
from rankwire.readers.tables.listing import Listing, read_listing, summary
from rankwire.readers.tables.seasons import split_season_notices
from rankwire.readers.tables.skipping import NoRowPickedError
from rankwire.readers.tables.table import Table

_SUFFIXES = ".csv .tsv .xlsx .xls .ods .parquet .json .jsonl .ndjson .pgn".split()  # noqa: SIM905
_DEFAULTS = ReadOptions()
_LAST = Stamp(0, 2**62)
"""Later than every event that is read."""

Paths = Location | Iterable[Location | Source]
Origin = Literal["table", "events", "scoreboard"]


@dataclass(slots=True)
class Reading(Report):
    """The good rows of the input, and a report on the rest."""

    batches: list[Batch] = field(default_factory=list)
    """Apply them in this order."""
    league: str | None = None
    """The league that files of events name, if they agree."""
    origins: list[Origin] = field(default_factory=list)
    """Of each batch."""
    roles: list[Set[str]] = field(default_factory=list)
    """For each batch, the roles that its table has columns for."""
    unread: list[str] = field(default_factory=list)
    """The files that could not be read at all."""
    withheld: set[str] = field(default_factory=set)
    """The ids that bad rows would have had."""
    unrated: set[str] = field(default_factory=set)
    """The ids of a scoreboard's games that do not count, such as those of a preseason."""
    unseasoned: list[Ints] = field(default_factory=list)
    """The times of play in each table that has dates and no seasons."""

    def configure(self, settings: LeagueEvent | None) -> None:
        """Put settings after all that was read, so that they replace any there."""
        if settings:
            self.batches[-1].directives.append((_LAST, settings))

    def mind_seasons(self, season_start: str | None) -> None:
        """Add a notice if this setting would split a season of the games that were read."""
        self.notices += split_season_notices(self.unseasoned, season_start)

    def add_to(self, league: League) -> League:
        for batch, origin in zip(self.batches, self.origins, strict=True):
            games = follow_on(batch.games, league.ledger, origin == "table")
            league.add(Batch(games, batch.directives))
        return league


@dataclass(frozen=True, slots=True)
class Draft:
    """Parsed input, whose games have not yet been checked or given ids. Use it once."""

    parts: list[Listing | Events]
    options: ReadOptions
    reading: Reading
    now: int

    @classmethod
    def of_files(
        cls, paths: Paths, options: ReadOptions, on_file: Callable[[str], None] = lambda name: None
    ) -> Self:
        """Take everything as one league. `on_file` hears each file's name as its turn comes.

        A bad file beside good ones is among the problems. Raises RankwireError if none can be read.
        """
        draft, failures, unpicked = cls([], options, Reading(), _now()), [], []
        _warm_up()
        for path in _files([paths] if isinstance(paths, str | os.PathLike) else paths):
            name = path.name if isinstance(path, Source) else sources.name_of(path)
            on_file(name)
            try:
                draft.parts.extend(_read_path(path, options, draft.reading, draft.now))
            except NoRowPickedError as error:
                unpicked.append(f"{name}: {error}")
            except RankwireError as error:
                draft.reading.unread.append(name)
                failures.append(Problem(f"{name}:", [f"{error}{_command(error, name)}"]))
        draft.reading.problems += failures
        draft.reading.notices += unpicked
        if not draft.parts:
            causes = [*map(str, draft.reading.problems), *unpicked]
            raise RankwireError("\n".join(causes) or "No games given.")
        return draft

    @classmethod
    def of_frame(cls, frame: pl.DataFrame, options: ReadOptions, name: str = "games") -> Self:
        """Take a table in memory, with columns of any type. Its rows count from 1."""
        reading = Reading()
        try:
            listing = read_listing(Table.of_frame(name, frame, options, reading), options)
        except RankwireError as error:
            guess = error.guess if isinstance(error, UnclearColumnsError) else None
            advice = f" Try: columns={json.dumps(guess, ensure_ascii=False)}" if guess else ""
            raise RankwireError(f"{name}: {error}{advice}") from None
        return cls([listing], options, reading, _now())

    def finished(self) -> Reading:
        """Raises RankwireError if the files cannot be one league."""
        return self._with_batches(self._assemblies())

    def start(self, league: League, settings: LeagueEvent | None = None) -> Reading:
        """Add the games to a league that has no team yet. `settings` replace any in the files.

        It is quicker than going through `finished`, but the reading may then have no batches.
        """
        assemblies, (first, *others) = self._assemblies(), self.parts
        if isinstance(first, Listing) and not others and (games := assemblies[0].distinct_games()):
            league.start_with(
                games, [*first.directives(), *([(_LAST, settings)] if settings else [])]
            )
            assemblies[0].report_faults()
            self.reading.summaries.append(summary(first))
        else:
            self._with_batches(assemblies).configure(settings)
            self.reading.add_to(league)
        self.reading.mind_seasons(league.settings.season_start)
        return self.reading

    def _assemblies(self) -> list[Assembly]:
        listings = [part for part in self.parts if isinstance(part, Listing)]
        self.reading.unseasoned = [
            each.columns["played_at"]
            for each in listings
            if "played_at" in each.columns and "season" not in each.columns
        ]
        teams = prepare(listings, self.options, self.reading) if listings else None
        return [Assembly(listing, teams, self.now) for listing in listings if teams]

    def _with_batches(self, assemblies: list[Assembly]) -> Reading:
        reading, remaining = self.reading, iter(assemblies)
        for part in self.parts:
            if isinstance(part, Events):
                reading.origins.append("events" if part.league else "scoreboard")
                reading.roles.append(set())
                reading.batches.append(part.batch)
                reading.unrated.update(part.unrated)
            else:
                batch, withheld = next(remaining).batch()
                reading.origins.append("table")
                reading.roles.append(set(part.table.cells))
                reading.batches.append(batch)
                reading.withheld.update(withheld)
                reading.summaries.append(summary(part))
        leagues = {part.league for part in self.parts if isinstance(part, Events)}
        reading.league = leagues.pop() if len(leagues) == 1 else None
        return reading


def read(
    paths: Paths,
    options: ReadOptions = _DEFAULTS,
    on_file: Callable[[str], None] = lambda name: None,
) -> Reading:
    """Read everything as one league. See Draft."""
    return Draft.of_files(paths, options, on_file).finished()


@cache
def _warm_up() -> None:
    """Start the compiler's runtime, which takes a while, on the core that parsing leaves idle."""
    Thread(target=Texts.split, args=(b"",)).start()


def _command(error: RankwireError, name: str) -> str:
    """A command that would read the file, if its columns mean what they seem to."""
    if not isinstance(error, UnclearColumnsError) or not error.guess:
        return ""
    words = ["rankwire", "rate", "-" if name == sources.name_of("-") else name]
    for role, column in error.guess.items():
        words += ["--column", f"{role}={column}"]
    return f" Try: {shlex.join(words)}"


def _now() -> int:
    return int(time.time() * SECOND)


def _files(paths: Iterable[Location | Source]) -> Iterator[Location | Source]:
    """A folder stands for the files in it, unless it is one of Kaggle's."""
    for path in paths:
        if isinstance(path, Source) or not _is_folder(path) or kaggle.divisions(Path(path)):
            yield path
        else:
            inside = sorted(filter(_may_hold_games, Path(path).iterdir()))
            yield from inside or [Path(path)]


def _is_folder(path: Location) -> bool:
    return path != "-" and not sources.is_url(path) and os.path.isdir(path)  # noqa: PTH112


def _may_hold_games(path: Path) -> bool:
    name = path.name.lower().removesuffix(".gz")
    return Path(name).suffix in _SUFFIXES and not name.startswith((".", "~$")) and path.is_file()


def _read_path(
    path: Location | Source, options: ReadOptions, report: Report, now: int
) -> Sequence[Listing | Events]:
    if isinstance(path, Source):
        return [read_source(path, options, report, now)]
    if not _is_folder(path):
        return [read_source(sources.load(path), options, report, now)]
    if not kaggle.divisions(Path(path)):
        raise RankwireError("the folder holds no files of games.")
    return kaggle.read_kaggle(Path(path), options, report)
