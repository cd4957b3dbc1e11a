"""Which format a file is in, told from its bytes, and the reader for each."""

import re

from rankwire.errors import RankwireError
from rankwire.readers.formats import sources
from rankwire.readers.formats.delimited import read_delimited
from rankwire.readers.formats.events import Events
from rankwire.readers.formats.masseyratings import is_game_list, name_teams, read_game_list
from rankwire.readers.options import ReadOptions
from rankwire.readers.report import Report
from rankwire.readers.tables.listing import Listing, read_listing

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PGN = re.compile(rb'^[ \t]*\[(?:Event|White|Black|Result) +"', re.MULTILINE)
_JSON = re.compile(rb'(?:\s*(?://|#).*\n){0,20}\s*(\{\s*(?:["}]|$)|\[\s*(?:[\[\]{]|$))')
_HEAD_BYTES = 4096
_PAGE = re.compile(rb"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)
_SOMETHING = re.compile(rb"\S")


def read_source(
    source: sources.Source, options: ReadOptions, report: Report, now: int
) -> Listing | Events:
    """Raises RankwireError, without the file's name, if none of it can be read."""
    name, data = source.name, sources.unpacked(source.data)
    if data.startswith((b"PAR1", *_WORKBOOKS)):
        from rankwire.readers.formats.binary import read_parquet, read_workbook

        read_binary = read_parquet if data.startswith(b"PAR1") else read_workbook
        return read_listing(read_binary(name, data, options, report), options)

    text, encoding = sources.as_utf8(data, options.encoding)
    if not (first := _SOMETHING.search(text)):
        raise RankwireError("it is empty.")
    head = text[first.start() : first.start() + _HEAD_BYTES]
    if _PAGE.match(head):
        raise RankwireError(
            "it is a web page or XML. Save its table as CSV, or link to the raw file."
        )
    if head.startswith(b"```"):
        raise RankwireError("it starts with a Markdown fence. Take out the lines of ``` round it.")
    if start := _JSON.match(head):
        from rankwire.readers.formats.documents import read_json

        return read_json(name, _from(text, first.start() + start.start(1)), options, report, now)
    if _PGN.search(head):
        from rankwire.readers.formats.pgn import read_pgn

        table = read_pgn(name, text, report)
    elif not options.columns and is_game_list(text):
        table = read_game_list(name, text, options, report)
    else:
        table = read_delimited(name, text, options.columns, report)
    if options.teams:
        name_teams(table, options.teams)
    if encoding:
        table.how.append(f"{encoding} text")
    return read_listing(table, options)


def _from(text: bytes, start: int) -> bytes:
    """Blank out the comments before JSON. Lines keep their numbers."""
    if not text[:start].strip():
        return text
    return b"\n" * text.count(b"\n", 0, start) + text[start:]
