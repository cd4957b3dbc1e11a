"""A column of a table, held as its distinct cells."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rankwire.columns.blocks import in_blocks
from rankwire.readers.tables.spelling import folded
from rankwire.readers.tables.vocabulary import BLANKS

Array = NDArray[Any]
BLANK, UNKNOWN = -1, -2
"""What `Cells.lookup` gives for a cell that is empty, and for one that is not in its table."""
LINEUPS = (list, tuple, set, frozenset, np.ndarray)
"""The types in which Python gives several players as one value."""

_PADDING = " \t\r\n\u00a0\u2007\u202f\u3000\u200b\u200e\u200f\ufeff\x1a\0"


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
    def folded(self) -> pl.Series:
        """The values as names are compared."""
        return folded(self.values)

    @cached_property
    def blank(self) -> Array:
        return self.words.is_in(BLANKS).to_numpy()

    @cached_property
    def are_distinct(self) -> bool:
        """Whether every row has a value of its own."""
        return len(self.values) >= len(self.codes) and self.by_row().n_unique() == len(self.codes)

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

    def by_row(self) -> pl.Series:
        return self.values.gather(self.codes)

    def take(self, rows: Array | slice) -> "Cells":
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


def series_of(values: list[Any]) -> pl.Series:
    """Python's values as a column. Lists stay as they are, and a mix of types becomes text."""
    if values and isinstance(values[0], str):
        with suppress(TypeError):  # Looking at each value's type first would double the time.
            return pl.Series(values, dtype=pl.String)
    kinds = set(map(type, values)) - {type(None)}
    if kinds in ({int}, {float}, {bool}):
        return pl.Series(values)
    if any(issubclass(kind, LINEUPS) for kind in kinds):
        return pl.Series(values, dtype=pl.Object)
    return pl.Series([None if value is None else _text(value) for value in values], dtype=pl.String)


def _text(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
