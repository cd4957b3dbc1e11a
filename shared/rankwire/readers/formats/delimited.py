"""CSV and TSV text to a table."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rankwire.columns.lines import WHITESPACE, count_lines, filled_lines
from rankwire.errors import RankwireError
from rankwire.readers.formats.quotes import with_standard_quotes
from rankwire.readers.options import ReadOptions
from rankwire.readers.report import Report, quoted
from rankwire.readers.tables.cells import HEAD_ROWS, Array, Cells, coded
from rankwire.readers.tables.columns import find_layout
from rankwire.readers.tables.header import MAX_COLUMNS
from rankwire.readers.tables.table import Table

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_HEAD_BYTES = 1 << 17
_BEYOND = "beyond"
"""The role of the cell after the header's last."""


class _Rows(NamedTuple):
    """A text in which each line is one row, and none is blank."""

    text: bytes
    lines: Sequence[int] | Array
    """Where each row starts in the file, from 1."""
    unclosed: list[int]
    """The lines that were left out because they open a quote and never close it."""


def read_delimited(source: str, text: bytes, options: ReadOptions, report: Report) -> Table:
    start = len(text) - len(text.lstrip(b"\r\n"))
    head = text[start : start + _HEAD_BYTES].decode(errors="ignore").encode()
    # With a separator that the text lacks, each row would be one cell.
    separators = [each for each in _SEPARATORS if each.encode() in head] or [","]
    way, layout = find_layout([_first_rows(head, each) for each in separators], options)
    separator = separators[way]

    places = dict(layout.places)
    # A separator inside a name pushes the cells after it along, the last one past the header.
    width = max((place + 1 for place, name in enumerate(layout.header) if name), default=0)
    if len(layout.header) == width == max(places.values()) + 1:
        places[_BEYOND] = width
    rows = _rows(text, separator)
    # The header is read as a row, so that a short first row does not set the table's width.
    top, skipped = max(layout.first_row - 1, 0), min(layout.first_row, 1)
    types: list[Any] = [pl.String] * (max(len(layout.header), *places.values()) + 1)
    for role, place in places.items():
        types[place] = pl.String if role == "id" else coded()
    frame = _parse(rows.text, separator, types, sorted(set(places.values())), skip_lines=top)
    cells = {
        role: Cells.of_ids(frame[str(place)].slice(skipped))
        if role == "id" and types[place] == pl.String
        else Cells.of(frame[str(place)]).below(skipped)
        for role, place in places.items()
    }
    table = Table(source, layout, cells, rows.lines[layout.first_row :], report)

    first_line = rows.lines[top] if skipped else 0
    unclosed = [line for line in rows.unclosed if line > first_line]
    faults = (f"line {line}: a quote is opened and not closed." for line in unclosed)
    report.reject(source, faults, len(unclosed))
    if beyond := table.cells.pop(_BEYOND, None):
        advice = f"Put quotes round a cell that holds {_SEPARATORS[separator]}"
        table.reject(
            beyond.rows((beyond.values != "").to_numpy()),
            lambda row: f"{quoted(beyond[row])} stands past the last column. {advice}",
        )
    table.how.append(_SEPARATORS[separator])
    return table


def _rows(text: bytes, separator: str) -> _Rows:
    text, joined, unclosed = with_standard_quotes(text, separator)
    blank = WHITESPACE + b'"' + separator.encode()
    filled, lines = count_lines(text, blank)
    if filled == lines and not joined and not unclosed:
        return _Rows(text, range(1, lines + 1), unclosed)
    kept, numbers = filled_lines(text, blank)
    in_file = numbers + np.searchsorted(joined, numbers)
    is_whole = ~np.isin(in_file, unclosed)
    return _Rows(kept[is_whole].joined(b"\n", after=b"\n"), in_file[is_whole], unclosed)


def _first_rows(head: bytes, separator: str) -> list[Sequence[str]]:
    lines = _rows(head, separator).text.split(b"\n", HEAD_ROWS)[:HEAD_ROWS]
    lines = list(filter(None, lines))
    bare = (re.sub(b'"[^"]*"', b"", line) for line in lines)
    widths = [min(line.count(separator.encode()) + 1, MAX_COLUMNS) for line in bare]
    if not widths:
        return []
    frame = _parse(b"\n".join(lines), separator, [pl.String] * max(widths), range(max(widths)))
    rows = zip(frame.rows(), widths, strict=True)
    return [[(cell or "").lstrip(" ") for cell in row[:width]] for row, width in rows]


def _parse(
    text: bytes, separator: str, types: list[Any], wanted: Sequence[int], skip_lines: int = 0
) -> pl.DataFrame:
    """Read the columns at the `wanted` places, which are also their names."""
    try:
        rows = pl.scan_csv(
            text,
            has_header=False,
            separator=separator,
            quote_char='"' if b'"' in text else None,
            skip_lines=skip_lines,
            schema={str(place): kind for place, kind in enumerate(types)},
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
        )
        return rows.select(map(str, wanted)).collect()
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0][:200]
        raise RankwireError(f"it cannot be read as CSV ({cause}).") from None
