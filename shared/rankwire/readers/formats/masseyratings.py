"""The game lists of masseyratings.com, which have no header and number their teams."""

import re
from dataclasses import replace

from rankwire.errors import RankwireError
from rankwire.readers.formats import sources
from rankwire.readers.formats.delimited import read_delimited
from rankwire.readers.options import Location, ReadOptions
from rankwire.readers.report import Report, quoted
from rankwire.readers.tables.cells import Cells
from rankwire.readers.tables.table import Table

# Days since the year 0, the date, then each team's number, venue and score.
_LINE = re.compile(
    rb"[^,;\t]*[,;\t][ \"]*(?:18|19|20)[0-9]{6}[.0 \"]*"
    + 2 * rb"[,;\t][ \"]*[0-9.]+[ \"]*[,;\t][ \"]*(-?1|0)(?:\.0+)?[ \"]*[,;\t][ \"]*[0-9.]+[ \"]*"
    + rb"[,;\s]*"
)
_HEAD_BYTES = 4096
_COLUMNS = {"date": 2, "home": 3, "venue": 4, "home_score": 5, "away": 6, "away_score": 8}
_VENUES = {"1": "H", "-1": "A", "0": "N"}


def is_game_list(text: bytes) -> bool:
    """Whether most lines of numbers fit, with one team's venue the opposite of the other's."""
    numeric = re.findall(rb'(?m)^[ "]*[0-9].*', text[:_HEAD_BYTES])
    fitting = [m for m in map(_LINE.fullmatch, numeric) if m and int(m[1]) == -int(m[2])]
    return bool(fitting) and 2 * len(fitting) >= len(numeric)


def read_game_list(source: str, text: bytes, options: ReadOptions, report: Report) -> Table:
    columns = {role: str(number) for role, number in _COLUMNS.items()}
    table = read_delimited(source, text, replace(options, columns=columns), report)
    table.layout.shown, table.how = False, ["masseyratings.com game list"]
    for role, cells in table.cells.items():
        values = cells.values.str.strip_suffix(".0")
        table.cells[role] = Cells(values.replace(_VENUES if role == "venue" else {}), cells.codes)
    if options.teams is None:
        table.notice("its teams are numbers. --teams FILE gives their names.")
    return table


def name_teams(table: Table, teams: Location) -> None:
    """Put the names from a list in place of team numbers."""
    names = _team_names(teams)
    for side in ("home", "away"):
        cells = table.cells[side]
        unlisted = cells.values.str.contains("^[0-9]+$") & ~cells.values.is_in(list(names))
        table.reject_cells(side, unlisted.to_numpy(), f"not a team in {sources.name_of(teams)}")
        table.cells[side] = Cells(cells.values.replace(names), cells.codes)


def _team_names(location: Location) -> dict[str, str]:
    try:
        text, _ = sources.as_utf8(sources.unpacked(sources.load(location).data))
    except RankwireError as error:
        raise RankwireError(f"--teams {sources.name_of(location)}: {error}") from None
    lines = text.decode().splitlines()
    entries = (re.match(r'[ "]*([0-9]+)[ "]*[,;\t](.*)', line) for line in lines)
    names = {entry[1]: entry[2].strip(' ",;\t') for entry in entries if entry}
    if not names:
        raise RankwireError(
            f"--teams {sources.name_of(location)}: it starts {quoted(text[:40].decode('latin-1'))}"
            ', and has no line like "1, Arizona".'
        )
    return names
