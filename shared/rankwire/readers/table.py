"""A table's columns by role, each as its distinct cells, and the rows found to be bad."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import NDArray

from rankwire.readers.blocks import in_blocks
from rankwire.readers.columns import HEAD_ROWS, find_layout
from rankwire.readers.header import Layout
from rankwire.readers.report import EXAMPLES, Report, listed, quoted
from rankwire.readers.vocabulary import BLANKS

Array = NDArray[Any]
BLANK, UNKNOWN = -1, -2
"""What `Cells.lookup` gives for a cell that is empty, and for one that is not in its table."""

_PADDING = " \t\r\n\u00a0\u2007\u202f\u3000\u200b\u200e\u200f\ufeff\x1a"


def coded() -> pl.Categorical:
    """A type that numbers one column's distinct cells from 0."""
    return pl.Categorical(pl.Categories.random())


class Cells:
    """A column. Each distinct cell is read once, and `spread` gives the answer to its rows."""

    def __init__(self, values: pl.Series, codes: Array) -> None:
        self.values = values
        """Trimmed text, never null. Trimming may have made two the same."""
        self.codes = codes

    @classmethod
    def of(cls, column: pl.Series, *, own_codes: bool = False) -> Self:
        """`own_codes` says that a column of type `coded()` shares its numbering with no other."""
        if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
            column = pl.Series([None if cell is None else str(cell) for cell in column.to_list()])
        if column.dtype.is_numeric() or column.dtype.is_temporal():
            distinct = column.drop_nulls().unique()
            places = pl.int_range(len(distinct), dtype=pl.UInt32, eager=True)
            codes = column.replace_strict(distinct, places, default=None, return_dtype=pl.UInt32)
            values = _as_text(distinct)
        else:
            if not (own_codes and isinstance(column.dtype, pl.Categorical)):
                column = column.cast(pl.String).cast(coded())
            assert isinstance(column.dtype, pl.Categorical)
            codes, values = column.to_physical(), column.dtype.categories.to_series()
        if codes.has_nulls():
            codes, values = codes.fill_null(len(values)), pl.concat([values, pl.Series([""])])
        return cls(values.fill_null("").str.strip_chars(_PADDING), codes.to_numpy().view(np.int32))

    def __getitem__(self, row: int) -> str:
        return str(self.values[int(self.codes[row])])

    @cached_property
    def words(self) -> pl.Series:
        """The values as they are compared with the vocabulary."""
        return _narrowed(self.values).str.to_lowercase().str.replace_all(r"[_\s]+", " ")

    @cached_property
    def blank(self) -> Array:
        return self.words.is_in(BLANKS).to_numpy()

    def lookup(self, table: Mapping[str, int]) -> Array:
        """For each value its code in `table`, or BLANK, or UNKNOWN."""
        table = dict.fromkeys(BLANKS, BLANK) | dict(table)
        return self.words.replace_strict(table, default=UNKNOWN, return_dtype=pl.Int8).to_numpy()

    def spread(self, by_value: Array) -> Array:
        by_row = np.empty(len(self.codes), by_value.dtype)
        list(
            in_blocks(len(by_row), lambda at: by_value.take(self.codes[at], 0, by_row[at], "clip"))
        )
        return by_row

    def rows(self, wanted: Array) -> Array:
        """The rows whose value is marked in `wanted`."""
        return np.flatnonzero(self.spread(wanted)) if wanted.any() else np.empty(0, np.int64)

    def below(self, count: int) -> "Cells":
        """Without the first `count` rows. A value that only they had becomes the next row's."""
        values, codes = self.values.clone(), self.codes[count:]
        for code in self.codes[:count].tolist():
            if not (codes == code).any():
                values[code] = values[int(codes[0])] if len(codes) else ""
        return Cells(values, codes)

    def take(self, rows: Array) -> "Cells":
        """Only these rows, and only their values."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.values)) > 0
        return Cells(self.values.filter(used), (np.cumsum(used, dtype=np.int32) - 1)[codes])


def _narrowed(values: pl.Series) -> pl.Series:
    """Full-width letters and digits as plain ones. NFKC alone would turn 2½ into 21⁄2."""
    if not values.str.contains("[\uff01-\uff5e]").any():
        return values
    return values.str.replace_many({chr(code + 0xFEE0): chr(code) for code in range(33, 127)})


def _as_text(values: pl.Series) -> pl.Series:
    if isinstance(values.dtype, pl.Datetime) and values.dtype.time_zone:
        values = values.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    text = values.cast(pl.String)
    if values.dtype.is_float():  # pandas turns whole numbers into floats beside a blank.
        text = text.str.strip_suffix(".0").replace("NaN", "")
    return text


@dataclass(slots=True)
class Table:
    source: str
    layout: Layout
    cells: dict[str, Cells]
    lines: Sequence[int] | Array
    """Where each row stands in the file, from 1."""
    report: Report
    unit: str = "line"
    how: list[str] = field(default_factory=list)
    """How it was read, for the summary."""
    bad: Array = field(init=False)

    def __post_init__(self) -> None:
        self.bad = np.zeros(len(self.lines), np.bool_)

    @classmethod
    def of_frame(
        cls, source: str, frame: pl.DataFrame, chosen: Mapping[str, str], report: Report
    ) -> Self:
        """Take a frame whose column names are its header."""
        rows = frame.head(HEAD_ROWS).select(~cs.temporal()).to_dicts()
        below = [["" if row.get(n) is None else str(row[n]) for n in frame.columns] for row in rows]
        _, layout = find_layout([[frame.columns, *below]], chosen, titled=False)
        cells = {role: Cells.of(frame.to_series(place)) for role, place in layout.places.items()}
        return cls(source, layout, cells, range(1, len(frame) + 1), report, "row")

    @classmethod
    def of_own(
        cls, source: str, frame: pl.DataFrame, roles: Mapping[str, str], report: Report
    ) -> Self:
        """Take a frame that a reader of another format has built."""
        table = cls.of_frame(source, frame, roles, report)
        table.layout.shown, table.unit = False, "line"
        return table

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def places(self, rows: Array) -> str:
        unit = self.unit if len(rows) == 1 else f"{self.unit}s"
        return f"{unit} {listed((self.lines[row] for row in rows), len(rows))}"

    def shown(self, role: str, row: int) -> str:
        return f"{self.layout.name(role)} is {quoted(self.cells[role][row])}"

    def notice(self, message: str) -> None:
        self.report.notices.append(f"{self.source}: {message}")

    def reject(self, rows: Array, reason: Callable[[int], str]) -> None:
        """Leave rows out. Each is reported for its first fault only."""
        rows = rows[~self.bad[rows]]
        self.bad[rows] = True
        examples = (f"{self.place(row)}: {reason(row)}." for row in rows[:EXAMPLES].tolist())
        self.report.reject(self.source, examples, len(rows))

    def reject_cells(self, role: str, wrong: Array, reason: str) -> None:
        """Leave out the rows whose value in this column is marked `wrong`."""
        self.reject(self.cells[role].rows(wrong), lambda row: f"{self.shown(role, row)}, {reason}")

    def understood(self, role: str, wrong: Array, reason: str) -> bool:
        """As `reject_cells`, but drop the column if none of it fits: it means something else."""
        if wrong.any() and (wrong | self.cells[role].blank).all():
            row = int(self.cells[role].rows(wrong)[0])
            self.notice(f"{self.shown(role, row)}, {reason}, so that column is not used.")
            self.drop(role)
            return False
        self.reject_cells(role, wrong, reason)
        return True

    def drop(self, role: str) -> None:
        del self.cells[role], self.layout.places[role]

    def keep(self, rows: Array) -> None:
        """Go on with only these rows, in this order."""
        self.cells = {role: cells.take(rows) for role, cells in self.cells.items()}
        lines = self.lines
        lines = np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines
        self.lines, self.bad = np.asarray(lines)[rows], self.bad[rows]
