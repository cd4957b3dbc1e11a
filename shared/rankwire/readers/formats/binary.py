"""Parquet files and workbooks to tables."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import BadZipFile, ZipFile

import polars as pl

from rankwire.errors import RankwireError, unknown
from rankwire.readers.formats.sources import check_size
from rankwire.readers.options import ReadOptions
from rankwire.readers.report import Report, listed, quoted
from rankwire.readers.tables.advice import UnclearColumnsError
from rankwire.readers.tables.cells import HEAD_ROWS, Cells
from rankwire.readers.tables.columns import find_layout
from rankwire.readers.tables.table import Table

_NO_DATE = r"^1899-12-3[01] "
"""What a workbook puts before a time of day that has no date."""


def read_parquet(source: str, data: bytes, options: ReadOptions, report: Report) -> Table:
    with _damage("the Parquet file", pl.exceptions.PolarsError, OSError):
        # Its footer gives the count of cells. In a CSV, none would take less than two bytes.
        rows = pl.scan_parquet(data).select(pl.len()).collect().item()
        check_size(2 * rows * len(pl.read_parquet_schema(data)), options.max_bytes)
        frame = pl.read_parquet(data)
    table = Table.of_frame(source, frame, options, report)
    table.how.append("Parquet")
    return table


def read_workbook(source: str, data: bytes, options: ReadOptions, report: Report) -> Table:
    """Read the one sheet that holds games, or the one that `options` names."""
    import fastexcel

    with _damage(
        "the workbook", fastexcel.FastExcelError, BadZipFile, NotImplementedError, ValueError
    ):
        if data.startswith(b"PK"):
            _check_archive(ZipFile(io.BytesIO(data)), options.max_bytes)
        workbook = fastexcel.read_excel(data)
        names = workbook.sheet_names
        if options.sheet is not None and options.sheet not in names:
            raise unknown("sheet", options.sheet, names)
        sheets = {
            name: workbook.load_sheet(
                name, header_row=None, skip_rows=0, dtypes="string"
            ).to_polars()
            for name in ([options.sheet] if options.sheet else names)
        }
    tables, errors = {}, []
    for name, frame in sheets.items():
        try:
            if not frame.is_empty():
                tables[name] = _sheet_table(source, name, frame, options, report)
        except UnclearColumnsError as error:
            errors.append(error)
    if not tables:
        raise errors[0] if errors else RankwireError("it is empty.")
    if len(tables) > 1:
        found = listed(map(quoted, tables), len(tables), most=20)
        raise RankwireError(f"the sheets {found} all hold games. Choose one with --sheet.")
    return tables.popitem()[1]


def _check_archive(archive: ZipFile, most: int) -> None:
    if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
        raise RankwireError("it is a zip archive. Unpack it first.")
    check_size(sum(member.file_size for member in archive.infolist()), most)


def _sheet_table(
    source: str, name: str, frame: pl.DataFrame, options: ReadOptions, report: Report
) -> Table:
    head = frame.head(HEAD_ROWS).select(pl.all().cast(pl.String).fill_null("")).rows()
    _, layout = find_layout([head], options)
    body = frame.slice(layout.first_row)
    cells = {
        role: Cells.of(body.to_series(place).cast(pl.String).str.replace(_NO_DATE, ""))
        for role, place in layout.places.items()
    }
    lines = range(layout.first_row + 1, len(frame) + 1)
    return Table(source, layout, cells, lines, report, "row", [f"sheet {quoted(name)}"])


@contextmanager
def _damage(what: str, *errors: type[BaseException]) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # Each Rust library raises a PanicException class of its own, and none exports it early.
        if not isinstance(error, errors) and type(error).__name__ != "PanicException":
            raise
        cause = str(error).partition("\n")[0][:200]
        raise RankwireError(f"{what} is cut short or damaged ({cause}).") from None
