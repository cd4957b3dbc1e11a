"""One row tried as a table's header: its columns by name, and the roles given out so far."""

import re
from collections.abc import Iterable, Mapping, Sequence

from rankwire.readers.tables.layout import OF_SEVERAL_COLUMNS, nth
from rankwire.readers.tables.vocabulary import BLANKS, WORDS, key

MAX_COLUMNS = 16_384

# What most of a column's cells must look like, where its name alone does not settle its role.
NAME = r"(?!(?:true|false|yes|no)$|[0-9]+[-/:.]).*[^\W\d].*"
NUMBER = r"-?[0-9]+(?:[.,][0-9]+)?"
SCORE_LINE = r"\W?[0-9]{1,3} ?[-–:/] ?[0-9]{1,3}(?![-/:]?[0-9]).*"
DATE = (
    r".*[0-9](?:[-/. ]\w+[-/., ]+| de \w+ de )[0-9]{2}.*"
    r"|[0-9]{8,13}(?:\.[0-9]+)?|1\.[0-9]+e\+(?:09|12)"
)

Head = Sequence[Sequence[str]]
"""The first rows of a table."""
Chosen = Mapping[str, str]
"""By role, the columns that the user or a known layout names. "" leaves a role unfilled."""


class Header:
    def __init__(self, head: Head, row: int) -> None:
        self.names, self.below, self.row = head[row][:MAX_COLUMNS], head[row + 1 :], row
        self.places: dict[str, int] = {}
        self.keys = list(map(key, self.names))
        self.by_key: dict[str, list[int]] = {}
        for place, name in enumerate(self.keys):
            self.by_key.setdefault(name, []).append(place)
        self.hinted: dict[str, list[int]] = {}
        """Columns such as "Date (UTC)", by their names without the hint."""
        for place, name in enumerate(self.names):
            stem, _, hint = name.partition("(")
            if hint and key(hint) not in WORDS["half_time"]:
                self.hinted.setdefault(key(stem), []).append(place)
        self.by_key = {stem: places[:1] for stem, places in self.hinted.items()} | self.by_key
        self._all_keys = " ".join(self.by_key)

    def place_of(self, name: str) -> int | None:
        """The column with this name, or with this number from 1."""
        if name in self.names:
            return self.names.index(name)
        if key(name) and key(name) in self.by_key:
            return self.by_key[key(name)][0]
        is_number = re.fullmatch("[0-9]{1,6}", name) and 0 < int(name) <= len(self.names)
        return int(name) - 1 if is_number else None

    def places_of(self, role: str, name: str) -> list[int]:
        """The columns of `Ana+Ben`, if the role takes several. Empty unless all are there."""
        parts = name.split("+") if role in OF_SEVERAL_COLUMNS and name not in self.names else [name]
        places = [place for part in parts if (place := self.place_of(part.strip())) is not None]
        return places if len(places) == len(parts) else []

    def start_with(self, chosen: Chosen) -> None:
        """Take back every role, and give out the chosen ones."""
        self.places = {}
        for role, name in chosen.items():
            self.put(role, self.places_of(role, name) if name else [])

    def mentioned(self, words: Iterable[str]) -> list[str]:
        """Those of the words that are part of some column's name."""
        return [word for word in words if word in self._all_keys]

    def matching(self, pattern: str) -> list[str]:
        """The columns' names that fit this pattern, in the form of `key`."""
        return [name for name in self.by_key if re.fullmatch(pattern, name)]

    def cells(self, place: int) -> list[str]:
        """The first cells of a column, in lower case and without the blank ones."""
        cells = (row[place].strip().lower()[:200] for row in self.below if place < len(row))
        return [cell for cell in cells if cell not in BLANKS]

    def holds(self, place: int, shape: str) -> bool:
        """Whether over half of a column's cells have this shape."""
        cells = self.cells(place)
        return 2 * sum(bool(re.fullmatch(shape, cell)) for cell in cells) > len(cells)

    def free(self, names: Iterable[str], shape: str | None = None) -> list[int]:
        """The columns of these names that have no role, and no cells that go against `shape`."""
        taken = set(self.places.values())
        found = dict.fromkeys(place for name in names for place in self.by_key.get(name, ()))
        return [
            place
            for place in found
            if place not in taken
            and (shape is None or self.holds(place, shape) or not self.cells(place))
        ]

    def take(self, role: str, names: Iterable[str], shape: str | None = None) -> None:
        """Give the role to the first free column of these names, unless it has one."""
        if role not in self.places:
            self.put(role, self.free(names, shape)[:1])

    def put(self, role: str, places: Iterable[int]) -> None:
        self.places |= {nth(role, number): place for number, place in enumerate(places)}

    def is_reversed(self, first: str, second: str) -> bool:
        return self.places[second] < self.places[first]
