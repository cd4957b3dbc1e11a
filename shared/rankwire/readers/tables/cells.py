"""A column of a table, held as its distinct cells."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rankwire.columns.blocks import in_blocks
from rankwire.readers.tables.distinct import numbered
from rankwire.readers.tables.spelling import folded
from rankwire.readers.tables.vocabulary import BLANKS

Array = NDArray[Any]
BLANK, UNKNOWN = -1, -2
"""What `Cells.lookup` gives for a cell that is empty, and for one that is not in its table."""
LINEUPS = (list, tuple, set, frozenset, np.ndarray)
"""The types in which Python gives several players as one value."""

HEAD_ROWS = 100
"""So many rows are a fair sample of a table, and its header is looked for in them."""

_OWN_CODES = "rankwire"
_LONGEST_BLANK = max(map(len, BLANKS))
_MANY = 10_000
"""From about this many values on, it pays to look for the distinct ones first."""
_PADDING = " \t\r\n\u00a0\u2007\u202f\u3000\u200b\u200e\u200f\ufeff\x1a\0"


def coded() -> pl.Categorical:
    """A type that numbers one column's distinct cells from 0. Use it for that column only."""
    return pl.Categorical(pl.Categories.random(namespace=_OWN_CODES))


class Cells:
    """A column. Each distinct cell is read once, and `spread` gives the answer to its rows."""

    def __init__(self, values: pl.Series, codes: Array) -> None:
        self.values = values
        """Trimmed text, never null. Trimming may have made two the same."""
        self.codes = codes

    @classmethod
    def of(cls, column: pl.Series) -> Self:
        if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
            column = pl.Series([None if cell is None else str(cell) for cell in column.to_list()])
        if column.dtype.is_numeric() or column.dtype.is_temporal():
            if _are_words(column) and (found := numbered(column.to_physical().to_numpy())):
                return cls(_trimmed(_as_text(column.gather(found[0]))), found[1])
            distinct = column.drop_nulls().unique()
            places = pl.int_range(len(distinct), dtype=pl.UInt32, eager=True)
            codes = column.replace_strict(distinct, places, default=None, return_dtype=pl.UInt32)
            values = _as_text(distinct)
        else:
            kind = column.dtype
            if not (isinstance(kind, pl.Categorical) and kind.categories.namespace() == _OWN_CODES):
                column = column.cast(pl.String).cast(kind := coded())
            codes, values = column.to_physical(), kind.categories.to_series()
        if codes.has_nulls():
            codes, values = codes.fill_null(len(values)), pl.concat([values, pl.Series([""])])
        return cls(_trimmed(values), _in_one_piece(codes))

    @classmethod
    def of_ids(cls, column: pl.Series) -> Self:
        """As `of`, but where the first cells all differ, it does not look for any that repeat."""
        is_plain = column.dtype == pl.String or column.dtype.is_integer()
        if not is_plain or not column.head(HEAD_ROWS).is_unique().all():
            return cls.of(column)
        return cls(_trimmed(column.cast(pl.String)), np.arange(len(column), dtype=np.int32))

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> Self:
        """The rows of each part in turn."""
        starts = np.cumsum([0, *(len(part.values) for part in parts)]).tolist()
        codes = [part.codes + start for part, start in zip(parts, starts, strict=False)]
        return cls(pl.concat([part.values for part in parts]), np.concatenate(codes))

    def __getitem__(self, row: int) -> str:
        return str(self.values[int(self.codes[row])])

    @cached_property
    def words(self) -> pl.Series:
        """The values as they are compared with the vocabulary."""
        return _words(self.values)

    @cached_property
    def numbers(self) -> Array:
        """NaN for each value that is not a number. Do not change it."""
        return numbers(self.words)

    @cached_property
    def folded(self) -> pl.Series:
        """The values as names are compared."""
        return folded(self.values)

    @cached_property
    def blank(self) -> Array:
        if len(self.values) < _MANY:
            return self.words.is_in(BLANKS).to_numpy()
        blank = np.zeros(len(self.values), np.bool_)
        short = (self.values.str.len_chars() <= _LONGEST_BLANK).arg_true()
        blank[short] = _words(self.values.gather(short)).is_in(BLANKS)
        return blank

    @cached_property
    def are_distinct(self) -> bool:
        """Whether every row has a value of its own."""
        if len(self.values) < len(self.codes):
            return False
        # Two values that share a hash are taken for one, which only costs a closer look.
        hashes = self.spread(self.values.hash().to_numpy())
        hashes.sort()
        return bool((hashes[1:] != hashes[:-1]).all())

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
            if code not in codes:
                values[code] = values[int(codes[0])] if len(codes) else ""
        return Cells(values, codes)

    def by_row(self) -> pl.Series:
        return self.values.gather(self.codes)

    def folded_by_row(self) -> pl.Series:
        return self.folded.gather(self.codes)

    def ranks_by_row(self) -> Array:
        """A number for each row, the same where the cells are equal as names."""
        return self.spread(self.folded.rank("dense").to_numpy())

    def take(self, rows: Array | slice) -> "Cells":
        """Only these rows, and only their values."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.values)) > 0
        return Cells(self.values.filter(used), (np.cumsum(used, dtype=np.int32) - 1)[codes])


def numbers(text: pl.Series) -> Array:
    """NaN for what is not a number. 1,500 is not: it may be either of two."""
    text = text.str.replace(r"^(?:1/2|½)$", "0.5").str.replace("½$", ".5").str.strip_prefix("'")
    text = text.str.replace(r"^([0-9]+),([0-9]{1,2})$", "$1.$2")
    return text.cast(pl.Float64, strict=False).fill_null(np.nan).to_numpy()


def _are_words(column: pl.Series) -> bool:
    return column.to_physical().dtype in (pl.Int64, pl.Float64) and not column.has_nulls()


def _trimmed(values: pl.Series) -> pl.Series:
    return values.fill_null("").str.strip_chars(_PADDING)


def _in_one_piece(codes: pl.Series) -> Array:
    """numpy joins the chunks in huge pages, which cost far less to fetch than polars' own."""
    chunks = [chunk.to_numpy().view(np.int32) for chunk in codes.get_chunks()]
    return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)


def _words(values: pl.Series) -> pl.Series:
    return _narrowed(values).str.to_lowercase().str.replace_all(r"[_\s]+", " ")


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
        # Names that come from a table of teams, or from pandas, are a few objects many times over.
        if len(values) >= _MANY and (found := numbered(np.fromiter(values, object, len(values)))):
            firsts, codes = found
            with suppress(TypeError):
                distinct = pl.Series([values[row] for row in firsts.tolist()], dtype=pl.String)
                return distinct.cast(coded()).gather(pl.Series(codes.view(np.uint32)))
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
