"""The tag pairs of chess games in PGN. White is the home side; the moves are not read."""

import re

import numpy as np
import polars as pl

from rankwire.readers.report import Report, counted
from rankwire.readers.tables.table import Table

# A comment is matched too, so that what looks like a tag inside one is passed over.
_TOKEN = re.compile(r'\[[ \t]*(\w+)[ \t]+"(.{0,1000}?)"[ \t]*\]|\{[^{}]*\}|;.*|(\S[^\[{;\n]*)')
_TAGS = ("White", "Black", "Result", "Date", "UTCDate", "UTCTime", "Termination")
_UNPLAYED = {"unplayed": "forfeit", "forfeit": "forfeit"}


def read_pgn(source: str, text: bytes, report: Report) -> Table:
    games, lines = _tag_sections(text.decode())
    frame = pl.DataFrame(
        {tag: [game.get(tag, "") for game in games] for tag in _TAGS},
        schema=dict.fromkeys(_TAGS, pl.String),
    )
    in_utc = pl.col("UTCDate").str.contains(r"^[0-9.]{10}$")
    date = pl.when(in_utc).then("UTCDate").otherwise("Date").replace("????.??.??", "")
    if vague := frame.select(date.str.contains(r"^[0-9]{4}.*\?").sum()).item():
        report.notices.append(
            f"{source}: the month or day of {counted(vague, 'game')} is unknown, and read as 01."
        )
    frame = frame.select(
        pl.col("White", "Black").replace("?", ""),
        Result=pl.col("Result").replace("", "missing"),
        Date=date.str.replace_all("??", "01", literal=True),
        Time=pl.when(in_utc).then("UTCTime").otherwise(pl.lit("")).str.replace(r".*\?.*", ""),
        Status=pl.col("Termination").str.to_lowercase().replace_strict(_UNPLAYED, default=""),
    )
    table = Table.of_own(source, frame, {}, report)
    table.lines, table.how = np.array(lines, np.int64), ["PGN"]
    return table


def _tag_sections(text: str) -> tuple[list[dict[str, str]], list[int]]:
    """Each game's tags, and the line of its first."""
    games: list[dict[str, str]] = []
    lines, line, position, after_moves = [], 1, 0, True
    for token in _TOKEN.finditer(text):
        tag, value, moves = token.groups()
        if tag:
            if after_moves or tag in games[-1]:
                line, position = line + text.count("\n", position, token.start()), token.start()
                games.append({})
                lines.append(line)
            games[-1][tag] = re.sub(r'\\(["\\])', r"\1", value) if "\\" in value else value
        if tag or moves:
            after_moves = not tag
    return games, lines
