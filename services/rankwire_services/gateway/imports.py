"""An uploaded file, read as `rankwire feed` reads it. Importing this loads the readers."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import msgspec

from rankwire.answers.responses import FileChanges, FileReport
from rankwire.columns.times import NO_TIME, format_time
from rankwire.feeding.mirror import ConflictError, Mirror, Policy
from rankwire.league.events import DeleteEvent
from rankwire.ratings.league import League
from rankwire.readers import Reading, ReadOptions, read
from rankwire.readers.formats.sources import Source
from rankwire.readers.tables.meetings import UNDATED
from rankwire.wire import encoding

_SAMPLE = 5


class Upload(NamedTuple):
    name: str
    data: bytes
    options: ReadOptions
    lacking: str | None
    """`void` or `keep`: what becomes of stored games that the file lacks."""


def plan(
    league: str, export: Iterable[bytes], upload: Upload
) -> tuple[FileReport, Iterator[bytes]]:
    """Say how the file is read, and give the bodies that would bring the league into line with it.

    It blocks. Raises RankwireError if none of the file can be read.
    """
    name, data, options, lacking = upload
    mirror = Mirror(league, encoding.read_export(export, time.time()))
    # A Source is read from its bytes alone, so a name is never taken for a path or a URL.
    reading = read([Source(name, data)], replace(options, league=league, spellings=mirror.teams()))
    reading.mind_seasons(mirror.season_start)
    report = _report(league, reading)
    try:
        changes = mirror.changes(reading, Policy(lacking == "void", lacking == "keep"))
    except ConflictError as error:
        report.conflict = str(error)
        return report, iter(())
    report.changes = msgspec.convert(changes.counts, FileChanges)
    report.other_events = len(changes.directives)
    report.deletes = any(isinstance(event, DeleteEvent) for event in changes.directives)
    return report, encoding.blocks(league, changes.directives, changes.games)


def _report(league: str, reading: Reading) -> FileReport:
    ledger = reading.add_to(League()).ledger
    times = ledger.rows["played_at"]
    times = times[(times != NO_TIME) & (times != UNDATED)]
    return FileReport(
        league=league,
        summaries=reading.summaries,
        notices=reading.notices,
        problems=list(map(str, reading.problems)),
        games=len(ledger),
        teams=len(ledger.teams),
        first_played_at=format_time(times.min()) if len(times) else None,
        last_played_at=format_time(times.max()) if len(times) else None,
        sample=msgspec.to_builtins(encoding.game_events(league, ledger.games(slice(_SAMPLE)))),
    )
