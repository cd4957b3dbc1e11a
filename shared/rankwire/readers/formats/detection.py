"""Which format a file is in, told from its bytes, and the reader for each."""

import re

from rankwire.errors import RankwireError
from rankwire.readers.formats import sources
from rankwire.readers.formats.delimited import read_delimited
from rankwire.readers.formats.events import Events
from rankwire.readers.formats.masseyratings import is_game_list, name_teams, read_game_list
from rankwire.readers.options import ReadOptions
from rankwire.readers.report import Report
from rankwire.readers.tables.advice import UnclearColumnsError
from rankwire.readers.tables.listing import Listing, read_listing

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PGN = re.compile(rb'^[ \t]*\[(?:Event|White|Black|Result) +"', re.MULTILINE)
_JSON = re.compile(rb'(?:\s*(?://|#).*\n){0,20}\s*(\{\s*(?:["}]|$)|\[\s*(?:[\[\]{]|$))')
_HEAD_BYTES = 4096
_PAGE = re.compile(rb"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)
_UNREAD_FORMATS = {
    "Football.TXT": rb"\A(?:#.*\s*)*= \w|^\[\w{3} \w{3}/[0-9]+\]",
    "a FIDE tournament report (TRF)": rb"^001 +[0-9]+ ",
    "a Retrosheet event file": rb"^info,visteam,",
    "SGF": rb"\A\(;",
    "SQL": rb"(?i)^(?:create table|insert into) ",
    "YAML": rb"\A---\s*$|^ *- \w+: ",
    "PDF": rb"\A%PDF",
}
_SOMETHING = re.compile(rb"\S")


def read_source(
    source: sources.Source, options: ReadOptions, report: Report, now: int
) -> Listing | Events:
    """Raises RankwireError, without the file's name, if none of it can be read."""
    name, data = source.name, sources.unpacked(source.data, options.max_bytes)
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

        part = read_json(name, _from(text, first.start() + start.start(1)), options, report, now)
        if options.where and isinstance(part, Events):
            raise RankwireError("--where picks the rows of a table, and this file holds events.")
        return part
    if _PGN.search(head):
        from rankwire.readers.formats.pgn import read_pgn

        table = read_pgn(name, text, options, report)
    elif not options.columns and is_game_list(text):
        table = read_game_list(name, text, options, report)
    else:
        try:
            table = read_delimited(name, text, options, report)
        except UnclearColumnsError as error:
            _refuse_other_formats(head, error)
            raise
    if options.teams:
        name_teams(table, options.teams)
    if encoding:
        table.how.append(f"{encoding} text")
    return read_listing(table, options)


def _refuse_other_formats(head: bytes, error: UnclearColumnsError) -> None:
    found = (name for name, sign in _UNREAD_FORMATS.items() if re.search(sign, head, re.MULTILINE))
    if name := next(found, None if error.is_table else "text with no columns"):
        raise RankwireError(
            f"it is {name}, a format that is not read. Save its games as CSV, JSON, PGN, xlsx or "
            "Parquet."
        ) from None


def _from(text: bytes, start: int) -> bytes:
    """Blank out the comments before JSON. Lines keep their numbers."""
    if not text[:start].strip():
        return text
    return b"\n" * text.count(b"\n", 0, start) + text[start:]
