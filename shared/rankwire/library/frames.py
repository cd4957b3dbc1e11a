"""Games in Python's own containers, as a frame for the readers."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from rankwire.errors import RankwireError
from rankwire.readers.tables.cells import series_of

_TUPLES = {
    2: ("winner", "loser"),
    3: ("home", "away", "result"),
    4: ("home", "away", "home_score", "away_score"),
    5: ("played_at", "home", "away", "home_score", "away_score"),
}
_SHAPES = "; ".join(f"({', '.join(names)})" for names in _TUPLES.values())


def as_frame(games: Any) -> pl.DataFrame:
    """Take a polars or pandas frame, a numpy array, a dict of columns, or dicts or tuples."""
    if isinstance(games, pl.DataFrame | pl.LazyFrame):
        return games.lazy().collect()
    if isinstance(games, np.ndarray) and games.dtype.names:
        return _of_columns({name: games[name] for name in games.dtype.names})
    if isinstance(games, np.ndarray) and games.ndim == 2:
        return _of_columns(dict(zip(_names(games.shape[1]), games.T, strict=True)))
    if hasattr(games, "iloc") and hasattr(games, "columns"):
        if games.index.dtype.kind == "M" and games.index.name is None:
            games = games.rename_axis("when")  # Any other name for a date goes before it.
        # A named index, such as the date, is a column to its owner.
        indexed = any(name is not None and name not in games for name in games.index.names)
        return _of_columns(dict((games.reset_index() if indexed else games).items()))
    if isinstance(games, Mapping):
        return as_frame([games]) if _is_one_game(games) else _of_columns(games)
    if not _is_column(games):
        raise RankwireError(f"Games must be a frame, a list or a path, not {type(games).__name__}.")
    return _of_rows([row._asdict() if hasattr(row, "_asdict") else row for row in games])


def _is_column(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _is_one_game(fields: Mapping[Any, Any]) -> bool:
    """Lists of players are line-ups if nothing else is a list, and the game has an outcome."""
    lists = {name: value for name, value in fields.items() if _is_column(value)}
    if "sides" in lists:
        return isinstance(next(iter(lists["sides"]), None), Mapping)
    has_scores = fields.keys() >= {"home_score", "away_score"}
    return not lists or (has_scores and lists.keys() <= {"home", "away"})


def _names(width: int) -> tuple[str, ...]:
    if width not in _TUPLES:
        raise RankwireError(f"A game has {width} values. Give a dict, or one of: {_SHAPES}.")
    return _TUPLES[width]


def _of_rows(rows: list[Any]) -> pl.DataFrame:
    if all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return _of_columns({name: [row.get(name) for row in rows] for name in names})
    for number, row in enumerate(rows, 1):
        if not isinstance(row, tuple | list | np.ndarray) or len(row) != len(rows[0]):
            raise RankwireError(
                f"Game {number} is {row!r:.80}. Give a list of dicts, or of tuples that all have "
                f"one of these shapes: {_SHAPES}."
            )
    names = dict.fromkeys(_names(len(rows[0])))
    return _of_columns({name: [row[place] for row in rows] for place, name in enumerate(names)})


def _of_columns(columns: Mapping[Any, Any]) -> pl.DataFrame:
    """A single value beside columns stands for every game."""
    series = {str(name): _series(each) for name, each in columns.items() if _is_column(each)}
    lengths = {name: len(column) for name, column in series.items()}
    if len(set(lengths.values())) > 1:
        raise RankwireError(f"The columns differ in length: {lengths}.")
    singles = {str(name): each for name, each in columns.items() if not _is_column(each)}
    return pl.DataFrame(series).with_columns(
        pl.lit(_series([value]).item()).alias(name) for name, value in singles.items()
    )


def _series(values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    if hasattr(values, "iloc"):  # polars would need pyarrow for most of pandas' types.
        plain = isinstance(values.dtype, np.dtype) and values.dtype.kind != "O"
        values = values.to_numpy() if plain else values.to_numpy(object, na_value=None)
    if isinstance(values, np.ndarray):
        if values.ndim == 1 and values.dtype.kind in "biufM":
            return pl.Series(values.astype("M8[us]") if values.dtype.kind == "M" else values)
        values = values.astype(str).tolist() if values.dtype.kind == "S" else values.tolist()
    return series_of(values if isinstance(values, list) else list(values))
