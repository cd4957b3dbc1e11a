"""Which row is a table's header, and which column plays which role."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from unicodedata import normalize

from rankwire.errors import RankwireError, unknown
from rankwire.readers.report import listed, quoted
from rankwire.readers.vocabulary import VOCABULARY, words

HEAD_ROWS = 100
"""The header is looked for in this many rows."""
MAX_COLUMNS = 16_384

_SIDED = ("home", "away", "winner", "loser")
_PAIRS = {"score": ("home_score", "away_score"), "group": ("home_group", "away_group")}
_SINGLES = [role for role in VOCABULARY["columns"] if role != "points"]
ROLES = (*_SIDED, *_PAIRS["score"], *_PAIRS["group"], *_SINGLES)
_SYNONYMS = {
    "played_at": "date", "game_id": "id", "winner_score": "home_score", "loser_score": "away_score",
    "home_conference": "home_group", "away_conference": "away_group",
}  # fmt: skip
_VENUES = words("venue", home=0, away=0, neutral=0)

Head = Sequence[Sequence[str]]
"""The first rows of a table."""


class UnclearColumnsError(RankwireError):
    """No row is a header that says where the teams and the outcome are."""


@dataclass(slots=True)
class Layout:
    header: Sequence[str]
    first_row: int
    """The first row below the header, from 0."""
    places: dict[str, int]
    """By role. With `winner_first`, `home` is the winner and `away` the loser."""
    winner_first: bool
    seated: bool
    """The header itself says which team is at home, so a venue can only add that none was."""
    shown: bool = True
    """False where the columns are a reader's own, which the user never saw."""

    def name(self, role: str) -> str:
        place = self.places[role]
        return self.header[place].strip() or f"column {place + 1}"

    def __str__(self) -> str:
        shown = {"home": "winner", "away": "loser", "home_score": "winner_score"}
        shown = (shown | {"away_score": "loser_score"}) if self.winner_first else {}
        return ", ".join(f"{shown.get(role, role)}={self.name(role)}" for role in self.places)


def key(name: str) -> str:
    """The form in which column names are compared."""
    return "".join(filter(str.isalnum, normalize("NFKD", name[:200].casefold())))


def find_layout(
    heads: Sequence[Head], chosen: Mapping[str, str], *, titled: bool = True
) -> tuple[int, Layout]:
    """Given ways to split a table's first rows, return the one that has a header, and its layout.

    `chosen` is `ReadOptions.columns`. Unless `titled`, the header can only be the first row.
    Raises UnclearColumnsError, which lists the columns.
    """
    chosen = {_role(role): name for role, name in chosen.items()}
    # Columns that are all given by number would fit any row, a title or a game.
    by_number = (
        titled
        and {"home", "winner"} & chosen.keys()
        and all(name.isdecimal() for name in chosen.values() if name)
    )
    for row in range(max(map(len, heads), default=0) if titled else 1):
        for way, head in enumerate(heads):
            layout = _Header(head, row).layout(chosen) if row < len(head) else None
            if layout and (not by_number or _heads_numbers(head[row:], layout)):
                return way, layout
    rows = [row for head in heads for row in head[: 10 if titled else 1]]
    most = max((sum(map(bool, row)) for row in rows), default=0)
    widest = next((row for row in rows if sum(map(bool, row)) >= 0.8 * most), ())
    if by_number:
        for way, head in enumerate(heads):
            unnamed = _Header([[""] * max(map(len, head), default=0), *head], 0)
            if widest in head and (layout := unnamed.layout(chosen, named=False)):
                return way, layout
    raise UnclearColumnsError(_unclear(widest, chosen))


def _heads_numbers(rows: Head, layout: Layout) -> bool:
    """Whether the first row has only words in the columns where the next has numbers."""
    places = [place for place in layout.places.values() if len(rows) > 1 and place < len(rows[1])]
    numeric = [place for place in places if re.search("[0-9]", rows[1][place])]
    return bool(numeric) and all(re.match(r"\s*[^\W\d]", rows[0][place]) for place in numeric)


def _role(role: str) -> str:
    if role not in ROLES and role not in _SYNONYMS:
        raise RankwireError(
            f"{unknown('role', role, ROLES)} --column takes one of: {', '.join(ROLES)}."
        )
    return _SYNONYMS.get(role, role)


def _unclear(row: Sequence[str], chosen: Mapping[str, str]) -> str:
    header = _Header([row], 0)
    found = f"The columns are {listed(map(quoted, row), len(row), most=30)}."
    for role, name in chosen.items():
        if name and header.place_of(name) is None:
            return f"there is no column {quoted(name)} for {role}. {found}"
    if header.teams(chosen):
        return (
            f"cannot tell which columns hold the outcome. {found} Name them with "
            "--column home_score=NAME --column away_score=NAME, or score=NAME for 3-1, "
            "or result=NAME. For fixtures alone, give --column score=."
        )
    return (
        f"cannot tell which columns hold the teams. {found} Name them with "
        "--column home=NAME --column away=NAME, or by number if there is no header."
    )


class _Header:
    """One row, tried as the header."""

    def __init__(self, head: Head, row: int) -> None:
        self.names, self.below, self.row = head[row][:MAX_COLUMNS], head[row + 1 :], row
        self.places: dict[str, int] = {}
        self.by_key: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            self.by_key.setdefault(key(name), []).append(place)
        for place, name in enumerate(self.names):
            if "(" in name:  # A unit or a hint, as in "Date (UTC)".
                self.by_key.setdefault(key(name.partition("(")[0]), [place])

    def layout(self, chosen: Mapping[str, str], *, named: bool = True) -> Layout | None:
        if any(name and self.place_of(name) is None for name in chosen.values()):
            return None
        if not (sides := self.teams(chosen)):
            return None
        self._scores(sides, chosen)
        self._pair("group", [sides], chosen)
        self._singles(chosen)
        outcome = {"home_score", "score", "result", "status"} & {*self.places, *chosen}
        unused = sum(map(bool, self.names)) > len(self.places)
        if ("home_score" in self.places) != ("away_score" in self.places):
            return None
        if not outcome and sides != "winner" and unused:
            return None
        self._refuse_twins(chosen)
        places = {role: self.places[role] for role in ROLES if role in self.places}
        seated = sides == "home" and not chosen.keys() & {"home", "away", "venue"}
        return Layout(self.names, self.row + 1 if named else 0, places, sides == "winner", seated)

    def place_of(self, name: str) -> int | None:
        if name in self.names:
            return self.names.index(name)
        if key(name) and key(name) in self.by_key:
            return self.by_key[key(name)][0]
        is_number = re.fullmatch("[0-9]{1,6}", name) and 0 < int(name) <= len(self.names)
        return int(name) - 1 if is_number else None

    def teams(self, chosen: Mapping[str, str]) -> str | None:
        """Place the chosen columns and the teams, and return the name of their layout."""
        as_sides = {"winner": "home", "loser": "away"}
        if chosen.keys() & {"home", "away"}:
            as_sides, layouts = {"winner": "result"}, ["home", "colours", "numbered"]
        else:
            layouts = ["winner"] if chosen.keys() & as_sides else list(VOCABULARY["layouts"])
        given = {
            as_sides.get(role, role): place
            for role, name in chosen.items()
            if name and (place := self.place_of(name)) is not None
        }
        for layout in layouts:
            self.places = dict(given)
            for side, role in enumerate(("home", "away")):
                self._take(role, _names("team", layout, side))
            if {"home", "away"} <= self.places.keys():
                return layout
        return None

    def _scores(self, sides: str, chosen: Mapping[str, str]) -> None:
        if chosen.get("score") or chosen.get("home_score") == "":
            return
        self._pair("score", [sides, *VOCABULARY["layouts"][sides]["borrows"]], chosen)
        for name in VOCABULARY["columns"]["points"]:
            # A spreadsheet or pandas may have numbered the second: "PTS", "PTS.1".
            twins = [p for end in ("", "1", "2") for p in self.by_key.get(name + end, ())]
            if len(twins) == 2 and not self.places.keys() & _PAIRS["score"]:
                away_first = self.places["away"] < self.places["home"]
                self.places.update(
                    zip(_PAIRS["score"], sorted(twins, reverse=away_first), strict=True)
                )

    def _pair(self, kind: str, layouts: list[str], chosen: Mapping[str, str]) -> None:
        before = self.places
        for layout in layouts:
            self.places = dict(before)
            for side, role in enumerate(_PAIRS[kind]):
                if role not in chosen:
                    self._take(role, _names(kind, layout, side))
            if self.places.keys() >= set(_PAIRS[kind]):
                return
        self.places = before

    def _singles(self, chosen: Mapping[str, str]) -> None:
        for role in _SINGLES:
            if role not in chosen and role != "venue":
                self._take(role, VOCABULARY["columns"][role])
        if "venue" not in chosen:
            unnamed = [name for name in self.by_key if re.fullmatch(r"(unnamed\d+)?", name)]
            for place in self._free([*VOCABULARY["columns"]["venue"], *unnamed]):
                cells = {row[place].strip().lower() for row in self.below if place < len(row)}
                cells -= {"", self.names[place].strip().lower()}
                if 2 * len(cells & _VENUES.keys()) > len(cells):
                    self.places.setdefault("venue", place)
        if "date" in self.places or not {"year", "month", "day"} <= self.places.keys():
            for part in ("year", "month", "day"):
                self.places.pop(part, None)
        if "date" not in chosen and "day" not in self.places:
            dated = [name for name in self.by_key if re.search("^date|(?<!up)date$", name)]
            self._take("date", [name for name in dated if "birth" not in name])
        if "home_score" in self.places:
            self.places.pop("score", None)

    def _refuse_twins(self, chosen: Mapping[str, str]) -> None:
        for role in ("home", "away", "home_score", "away_score", "score", "date"):
            if role in self.places and role not in chosen:
                name = self.names[place := self.places[role]]
                for twin in self._free([key(name)]):
                    if any(row[place : place + 1] != row[twin : twin + 1] for row in self.below):
                        raise RankwireError(
                            f"columns {place + 1} and {twin + 1} are both named {quoted(name)}. "
                            f"Choose one by its number, as in --column {role}={place + 1}."
                        )

    def _take(self, role: str, names: Iterable[str]) -> None:
        if role not in self.places and (free := self._free(names)):
            self.places[role] = free[0]

    def _free(self, names: Iterable[str]) -> list[int]:
        taken = set(self.places.values())
        return [p for name in names for p in self.by_key.get(name, ()) if p not in taken]


def _names(kind: str, layout: str, side: int) -> list[str]:
    whole, marks = (VOCABULARY["layouts"][layout][part][side] for part in ("words", "marks"))
    return [
        pattern.format(word)
        for pattern in VOCABULARY["patterns"][kind]
        for word in (whole if pattern == "{}" else whole + marks)
    ]
