"""CSV and TSV text to a table."""

import csv
import re
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np
import polars as pl

from rankwire.readers.columns import HEAD_ROWS, find_layout
from rankwire.readers.header import Layout
from rankwire.readers.report import Report, quoted
from rankwire.readers.table import Cells, Table, coded

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_HEAD_BYTES = 1 << 17
_MOST_LINES_A_ROW = 100
_BEYOND = "beyond"
"""The cell after the header's last."""


def read_delimited(source: str, text: bytes, chosen: Mapping[str, str], report: Report) -> Table:
    start = _lines(text[:_HEAD_BYTES].decode(errors="ignore"))[: 10 * HEAD_ROWS]
    heads = [list(islice(_records(start, separator), HEAD_ROWS)) for separator in _SEPARATORS]
    way, layout = find_layout([[row or [] for _, row in head] for head in heads], chosen)
    separator = list(_SEPARATORS)[way]

    places = dict(layout.places)
    # A separator inside a name pushes the cells after it along, the last one past the header.
    width = max((place + 1 for place, name in enumerate(layout.header) if name), default=0)
    if width and max(places.values()) == width - 1:
        places[_BEYOND] = width
    top = heads[way][max(layout.first_row - 1, 0)][0] - 1
    table = _read_regular(source, text, separator, top, layout, places, report)
    if table is None:
        table = _read_by_row(source, text, separator, layout, places, report)
    if beyond := table.cells.pop(_BEYOND, None):
        rows = beyond.rows((beyond.values != "").to_numpy())
        if len(layout.header) == width:
            table.reject(
                rows,
                lambda row: (
                    f"{quoted(beyond[row])} stands past the last column. "
                    f"Put quotes round a cell that holds {_SEPARATORS[separator]}"
                ),
            )
    table.how.append(_SEPARATORS[separator])
    return table


def _read_regular(
    source: str, text: bytes, separator: str, top: int, layout: Layout,
    places: dict[str, int], report: Report,
) -> Table | None:  # fmt: skip
    """Read at full speed from line `top`, unless quotes do more than wrap whole one-line cells."""
    has_quotes = b'"' in text
    if has_quotes and not _quotes_are_regular(text, separator):
        return None
    width = max(len(layout.header), *places.values()) + 1
    used = {str(place): coded() for place in places.values()}
    try:
        frame = (
            pl.scan_csv(
                text,
                has_header=False,
                separator=separator,
                quote_char='"' if has_quotes else None,
                skip_lines=top,
                schema=dict.fromkeys(map(str, range(width)), pl.String) | used,
                truncate_ragged_lines=True,
                missing_columns="insert",
                extra_columns="ignore",
            )
            .select(list(used))
            .collect()
        )
    except pl.exceptions.PolarsError:
        return None
    # The header is read as a row, so that a short first row does not set the table's width.
    skipped = min(layout.first_row, 1)
    cells = {
        role: Cells.of(frame[str(place)], own_codes=True).below(skipped)
        for role, place in places.items()
    }
    return Table(source, layout, cells, range(top + skipped + 1, top + len(frame) + 1), report)


def _quotes_are_regular(text: bytes, separator: str) -> bool:
    mark = re.escape(separator) if separator != "\t" else r"\t"
    cell = f'(?:"(?:[^"\\n]|"")*"|[^"\\n{mark}]*)'
    whole = pl.Series([text]).cast(pl.String)
    return bool(whole.str.contains(rf"\A(?:{cell}(?:{mark}|\r?\n))*{cell}\z").item())


def _read_by_row(
    source: str, text: bytes, separator: str, layout: Layout, places: dict[str, int],
    report: Report,
) -> Table:  # fmt: skip
    columns: dict[str, list[str]] = {role: [] for role in places}
    lines, broken = [], []
    for line, row in islice(_records(_lines(text.decode()), separator), layout.first_row, None):
        if row is None:
            broken.append(line)
            continue
        lines.append(line)
        for role, place in places.items():
            columns[role].append(row[place] if place < len(row) else "")
    unclosed = (f"line {line}: a quote is opened and not closed." for line in broken)
    report.reject(source, unclosed, len(broken))
    cells = {role: Cells.of(pl.Series(cells, dtype=pl.String)) for role, cells in columns.items()}
    return Table(source, layout, cells, np.array(lines, np.int64), report)


def _lines(text: str) -> list[str]:
    return [line.rstrip("\r") + "\n" for line in text.split("\n")]


def _records(lines: list[str], separator: str) -> Iterator[tuple[int, list[str] | None]]:
    """Yield each row with its line. A stray quote spoils its own line only, which yields None."""
    dialect = csv.reader((), delimiter=separator, skipinitialspace=True).dialect
    at = 0
    while at < len(lines):
        row: list[str] | None
        try:
            row, used = next(csv.reader(lines[at : at + 1], dialect)), 1
            if row and row[-1].endswith("\n"):
                reader = csv.reader(lines[at : at + _MOST_LINES_A_ROW], dialect, strict=True)
                row, used = next(reader), reader.line_num
        except csv.Error:
            row, used = None, 1
        yield at + 1, row
        at += used
