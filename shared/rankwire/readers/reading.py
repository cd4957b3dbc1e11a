"""Files, folders, URLs and frames to the batches of one league."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import polars as pl

from rankwire.errors import RankwireError
from rankwire.ratings.games import Batch
from rankwire.ratings.league import League
from rankwire.readers import kaggle, sources
from rankwire.readers.assembly import assemble
from rankwire.readers.events import Events
from rankwire.readers.formats import read_source
from rankwire.readers.listing import Listing, read_listing
from rankwire.readers.options import Location, ReadOptions
from rankwire.readers.report import Problem, Report
from rankwire.readers.sources import Source
from rankwire.readers.table import Table
from rankwire.times import SECOND

_SUFFIXES = {
    ".csv",
    ".tsv",
    ".xlsx",
    ".xls",
    ".ods",
    ".parquet",
    ".json",
    ".jsonl",
    ".ndjson",
    ".pgn",
}
_DEFAULTS = ReadOptions()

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
    unread: list[str] = field(default_factory=list)
    """The files that could not be read at all."""
    withheld: set[str] = field(default_factory=set)
    """The ids that bad rows would have had."""

    def add_to(self, league: League) -> League:
        for batch in self.batches:
            league.add(batch)
        return league


def read(
    paths: Location | Iterable[Location | Source],
    options: ReadOptions = _DEFAULTS,
    on_file: Callable[[str], None] = lambda name: None,
) -> Reading:
    """Read everything as one league. `on_file` hears each file's name as its turn comes.

    A bad row, or a bad file beside good ones, is among the `problems`.
    Raises RankwireError if no file can be read, or if the files cannot be one league.
    """
    reading, now = Reading(), int(time.time() * SECOND)
    parts: list[Listing | Events] = []
    failures = []
    for path in _files([paths] if isinstance(paths, str | os.PathLike) else paths):
        name = path.name if isinstance(path, Source) else sources.name_of(path)
        on_file(name)
        try:
            parts += _read_path(path, options, reading, now)
        except RankwireError as error:
            reading.unread.append(name)
            failures.append(Problem(f"{name}:", [str(error)]))
    if not parts:
        raise RankwireError("\n".join(map(str, reading.problems + failures)) or "No games given.")
    reading.problems += failures
    return _finish(parts, options, reading, now)


def read_frame(
    frame: pl.DataFrame, options: ReadOptions = _DEFAULTS, name: str = "games"
) -> Reading:
    """As `read`, for a table in memory with columns of any type. Rows count from 1."""
    reading = Reading()
    try:
        listing = read_listing(Table.of_frame(name, frame, options.columns, reading), options)
    except RankwireError as error:
        raise RankwireError(f"{name}: {error}") from None
    return _finish([listing], options, reading, int(time.time() * SECOND))


def _files(paths: Iterable[Location | Source]) -> Iterator[Location | Source]:
    """A folder stands for the files in it, unless it is one of Kaggle's."""
    for path in paths:
        if isinstance(path, Source) or not _is_folder(path) or kaggle.divisions(Path(path)):
            yield path
        else:
            inside = sorted(filter(_may_hold_games, Path(path).iterdir()))
            yield from inside or [path]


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


def _finish(
    parts: list[Listing | Events], options: ReadOptions, reading: Reading, now: int
) -> Reading:
    listings = [part for part in parts if isinstance(part, Listing)]
    assembled = iter(assemble(listings, options.spellings, reading, now) if listings else ())
    for part in parts:
        if isinstance(part, Events):
            reading.origins.append("events" if part.league else "scoreboard")
            reading.batches.append(part.batch)
        else:
            each = next(assembled)
            reading.origins.append("table")
            reading.batches.append(each.batch)
            reading.withheld.update(each.withheld)
    leagues = {part.league for part in parts if isinstance(part, Events)}
    reading.league = leagues.pop() if len(leagues) == 1 else None
    return reading
