"""Files, folders, URLs and frames to the batches of one league."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from threading import Thread
from typing import Literal

import polars as pl

from rankwire.errors import RankwireError
from rankwire.events import LeagueEvent, Stamp
from rankwire.ratings.games import Batch
from rankwire.ratings.league import League
from rankwire.ratings.texts import Texts
from rankwire.readers import kaggle, sources
from rankwire.readers.assembly import as_batch, prepare
from rankwire.readers.events import Events
from rankwire.readers.formats import read_source
from rankwire.readers.identity import follow_on
from rankwire.readers.ledgerless import LedgerlessLeague, needs_no_ledger
from rankwire.readers.listing import Listing, read_listing, summary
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
    roles: list[Set[str]] = field(default_factory=list)
    """For each batch, the roles that its table has columns for."""
    unread: list[str] = field(default_factory=list)
    """The files that could not be read at all."""
    withheld: set[str] = field(default_factory=set)
    """The ids that bad rows would have had."""
    unrated: set[str] = field(default_factory=set)
    """The ids of a scoreboard's games that do not count, such as those of a preseason."""

    def configure(self, settings: LeagueEvent | None) -> None:
        """Put settings after all that was read, so that they replace any there."""
        if settings:
            self.batches[-1].directives.append((Stamp(0, 2**62), settings))

    def add_to(self, league: League) -> League:
        for batch, origin in zip(self.batches, self.origins, strict=True):
            games = follow_on(batch.games, league.ledger, origin == "table")
            league.add(Batch(games, batch.directives))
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
    reading, now = Reading(), _now()
    return _finish(_read_parts(paths, options, reading, now, on_file), options, reading, now)


def read_league(
    paths: Iterable[Location | Source], options: ReadOptions, settings: LeagueEvent | None = None,
    *, elo_only: bool = False, on_file: Callable[[str], None] = lambda name: None,
) -> tuple[League, Reading]:  # fmt: skip
    """As `read`, and rate it. `settings` replace any that the files hold.

    With `elo_only`, the league may be good for nothing but its Elo ranking, and come sooner.
    """
    reading, now = Reading(), _now()
    parts = _read_parts(paths, options, reading, now, on_file)
    if elo_only and len(parts) == 1 and isinstance(parts[0], Listing) and needs_no_ledger(parts[0]):
        teams = prepare([parts[0]], options, reading)
        league = LedgerlessLeague(parts[0], teams, settings, now)
        reading.summaries.append(summary(parts[0]))
        return league, reading
    _finish(parts, options, reading, now).configure(settings)
    return reading.add_to(League()), reading


def read_frame(
    frame: pl.DataFrame, options: ReadOptions = _DEFAULTS, name: str = "games"
) -> Reading:
    """As `read`, for a table in memory with columns of any type. Rows count from 1."""
    reading = Reading()
    try:
        listing = read_listing(Table.of_frame(name, frame, options.columns, reading), options)
    except RankwireError as error:
        raise RankwireError(f"{name}: {error}") from None
    return _finish([listing], options, reading, _now())


@cache
def _warm_up() -> None:
    """Start the compiler's runtime, which takes a while, on the core that parsing leaves idle."""
    Thread(target=Texts.split, args=(b"",)).start()


def _now() -> int:
    return int(time.time() * SECOND)


def _read_parts(
    paths: Location | Iterable[Location | Source], options: ReadOptions, reading: Reading, now: int,
    on_file: Callable[[str], None],
) -> list[Listing | Events]:  # fmt: skip
    parts: list[Listing | Events] = []
    failures = []
    _warm_up()
    for path in _files([paths] if isinstance(paths, str | os.PathLike) else paths):
        name = path.name if isinstance(path, Source) else sources.name_of(path)
        on_file(name)
        try:
            parts += _read_path(path, options, reading, now)
        except RankwireError as error:
            reading.unread.append(name)
            failures.append(Problem(f"{name}:", [str(error)]))
    reading.problems += failures
    if not parts:
        raise RankwireError("\n".join(map(str, reading.problems)) or "No games given.")
    return parts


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


def _finish(
    parts: list[Listing | Events], options: ReadOptions, reading: Reading, now: int
) -> Reading:
    listings = [part for part in parts if isinstance(part, Listing)]
    teams = prepare(listings, options, reading) if listings else None
    for part in parts:
        if isinstance(part, Events):
            reading.origins.append("events" if part.league else "scoreboard")
            reading.roles.append(set())
            reading.batches.append(part.batch)
            reading.unrated.update(part.unrated)
        elif teams:
            batch, withheld = as_batch(part, teams, now)
            reading.origins.append("table")
            reading.roles.append(set(part.table.cells))
            reading.batches.append(batch)
            reading.withheld.update(withheld)
    reading.summaries += map(summary, listings)
    leagues = {part.league for part in parts if isinstance(part, Events)}
    reading.league = leagues.pop() if len(leagues) == 1 else None
    return reading
