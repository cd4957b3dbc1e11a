"""The tag pairs of chess games in PGN. White is the home side; the moves are not read."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from rankwire.readers.options import ReadOptions
from rankwire.readers.report import Report, counted
from rankwire.readers.tables.table import Table
from rankwire.readers.tables.vocabulary import key

# A comment is matched too, so that what looks like a tag inside one is passed over.
_TOKEN = re.compile(r'\[[ \t]*(\w+)[ \t]+"(.{0,1000}?)"[ \t]*\]|\{[^{}]*\}|;.*|(\S[^\[{;\n]*)')
_TAGS = ("White", "Black", "Result", "Date", "UTCDate", "UTCTime", "Termination", "Round", "Event")


def read_pgn(source: str, text: bytes, options: ReadOptions, report: Report) -> Table:
    games, lines = _tag_sections(text.decode())
    wanted = set(map(key, options.where))
    others = sorted(tag for tag in set().union(*games) - set(_TAGS) if key(tag) in wanted)
    frame = pl.DataFrame(
        {tag: [game.get(tag, "") for game in games] for tag in (*_TAGS, *others)},
        schema=dict.fromkeys((*_TAGS, *others), pl.String),
    )
    in_utc = pl.col("UTCDate").str.contains(r"^[0-9.]{10}$")
    date = pl.when(in_utc).then("UTCDate").otherwise("Date").replace("????.??.??", "")
    if vague := frame.select(date.str.contains(r"^[0-9]{4}.*\?").sum()).item():
        report.notices.append(
            f"{source}: the month or day of {counted(vague, 'game')} is unknown, and read as 01."
        )
    frame = frame.select(
        pl.col("White", "Black").replace("?", ""),
        pl.col("Round", "Event", *others),
        Result=pl.col("Result").replace("", "missing"),
        Date=date.str.replace_all("??", "01", literal=True),
        Time=pl.when(in_utc).then("UTCTime").otherwise(pl.lit("")).str.replace(r".*\?.*", ""),
        Termination=pl.col("Termination").str.replace("(?i)^unplayed$", "forfeit"),
    )
    # A tag such as GameId is read only for --where, and never gives a game its id.
    columns = {"id": "", **options.columns}
    table = Table.of_own(source, frame, replace(options, columns=columns), report)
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
