"""What a user can say about files that do not speak for themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Literal

MAX_FILE_BYTES = 1 << 32
"""After unpacking."""

Location = str | PathLike[str]
"""A file, a folder, an http(s) URL, or `-` for standard input."""


@dataclass(frozen=True, slots=True)
class ReadOptions:
    columns: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    """For a role such as `home`, its column's name, or its number from 1, or "" for none.

    A role of several columns, as a line-up is, takes a list of them, or their names joined by `+`.
    """
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    encoding: str | None = None
    sheet: str | None = None
    teams: Location | None = None
    """A list of `number, name` lines, as masseyratings.com gives beside its games."""
    division: Literal["men", "women"] | None = None
    """Which half to read of a Kaggle folder that holds both."""
    unplayed_zeros: bool = False
    """Read a 0–0 as a game that is not yet played."""
    league: str | None = None
    """Which league to take from files of events that hold several."""
    spellings: Sequence[str] = ()
    """Teams that the league has already. A name that differs only in case or spacing is theirs."""
    numbered: bool = False
    """Number games that have neither dates nor ids from 0, in place of ids from their teams."""
    where: Mapping[str, object] = field(default_factory=dict)
    """Read only the rows that have, in each of these columns, this value or one of this list."""
    partners: str | None = None
    """What stands between partners in one cell, such as `&`. "" keeps every name whole."""
    max_bytes: int = MAX_FILE_BYTES
    """How much a file may unpack to."""
