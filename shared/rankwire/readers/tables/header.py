"""Which column plays which role, going by one row's names and the cells below them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from unicodedata import normalize

from rankwire.errors import RankwireError
from rankwire.readers.report import quoted
from rankwire.readers.tables.vocabulary import VOCABULARY, words

MAX_COLUMNS = 16_384

_SIDED = ("home", "away", "winner", "loser")
_PAIRS = {"score": ("home_score", "away_score"), "group": ("home_group", "away_group")}
_SINGLES = [role for role in VOCABULARY["columns"] if role != "points"]
ENTRANT_ROLES = tuple(VOCABULARY["entrants"])
"""Those of a table with a row for each player, team or finisher."""
ROLES = (*_SIDED, *_PAIRS["score"], *_PAIRS["group"], *ENTRANT_ROLES, *_SINGLES)
_OF_TWO_SIDES = {"score", "reversed_score", "result", "draw", "venue", "host", "neutral"}
_ALIKE = [("words",), ("marks",)]
_VENUES = words("venue", home=0, away=0, neutral=0)
_PLAIN_SCORE = re.compile(r"\s*([0-9]{1,7}) ?[-–:] ?([0-9]{1,7})\s*")

Head = Sequence[Sequence[str]]
"""The first rows of a table."""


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
    score_unclear: bool
    """The away team's column is first, so 3-1 may be either team's win."""
    are_votes: bool = False
    shown: bool = True
    """False where the columns are a reader's own, which the user never saw."""

    def name(self, role: str) -> str:
        # The sides of a contest are named in its `player` or its `sides` column.
        place = next(self.places[each] for each in (role, "player", "sides") if each in self.places)
        return self.header[place].strip() or f"column {place + 1}"

    def __str__(self) -> str:
        shown = {"home": "winner", "away": "loser", "home_score": "winner_score"}
        shown = (shown | {"away_score": "loser_score"}) if self.winner_first else {}
        return ", ".join(f"{shown.get(role, role)}={self.name(role)}" for role in self.places)


def key(name: str) -> str:
    """The form in which column names are compared."""
    return "".join(filter(str.isalnum, normalize("NFKD", name[:200].casefold())))


class Header:
    """One row, tried as the header."""

    def __init__(self, head: Head, row: int) -> None:
        self.names, self.below, self.row = head[row][:MAX_COLUMNS], head[row + 1 :], row
        self.places: dict[str, int] = {}
        self.by_key: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            self.by_key.setdefault(key(name), []).append(place)
        self.hinted: dict[str, list[int]] = {}
        """Columns such as "Date (UTC)", by their names without the hint."""
        for place, name in enumerate(self.names):
            stem, _, hint = name.partition("(")
            if hint and key(hint) not in VOCABULARY["words"]["half_time"]:
                self.hinted.setdefault(key(stem), []).append(place)
        self.by_key = {stem: places[:1] for stem, places in self.hinted.items()} | self.by_key

    def layout(self, chosen: Mapping[str, str], *, named: bool = True) -> Layout | None:
        if any(name and self.place_of(name) is None for name in chosen.values()):
            return None
        first_row = self.row + 1 if named else 0
        if "player" in chosen or not (sides := self.teams(chosen)):
            found = self._contests(chosen)
            return (
                Layout(self.names, first_row, self._in_order(), False, False, False)
                if found
                else None
            )
        self._scores(sides, chosen)
        self._pair("group", sides, chosen)
        self._singles(chosen)
        if sides == "votes" and "id" not in chosen:
            self.places.pop("id", None)
        if sides != "home" and "host" not in chosen:
            self._take("host", VOCABULARY["columns"]["host"])
        outcome = {"home_score", "score", "reversed_score", "result", "status", "sides"}
        outcome &= {*self.places, *chosen}
        unused = sum(map(bool, self.names)) > len(self.places)
        if ("home_score" in self.places) != ("away_score" in self.places):
            return None
        if not outcome and sides != "winner" and unused:
            return None
        self._refuse_twins(chosen)
        seated = sides == "home" and not chosen.keys() & {"home", "away", "venue"}
        unclear = sides == "home" and self._is_reversed("home", "away") and not chosen.get("score")
        return Layout(
            self.names,
            first_row,
            self._in_order(),
            sides == "winner",
            seated,
            unclear,
            sides == "votes",
        )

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
            # A mark goes only with a mark: "Team A" is not the visitor of "Home Team".
            for parts in [("words", "marks")] if given.keys() & {"home", "away"} else _ALIKE:
                self.places = dict(given)
                for side, role in enumerate(("home", "away")):
                    self._take(role, _names("team", layout, side, parts))
                if {"home", "away"} <= self.places.keys():
                    return layout
        return None

    def _in_order(self) -> dict[str, int]:
        return {role: self.places[role] for role in ROLES if role in self.places}

    def _contests(self, chosen: Mapping[str, str]) -> bool:
        """Place the columns of a table that has `sides`, or else a row for each player."""
        if chosen.keys() & set(_SIDED):
            return False
        self.places = {
            role: place
            for role, name in chosen.items()
            if name and (place := self.place_of(name)) is not None
        }
        self._take("sides", VOCABULARY["columns"]["sides"])
        for role, names in VOCABULARY["entrants"].items():
            if role not in chosen and "sides" not in self.places:
                self._take(role, names)
        self._singles(dict.fromkeys(_OF_TWO_SIDES, "") | dict(chosen))
        found = self.places.keys()
        has_games, has_outcomes = (
            found & {"id", "event", "date", "day"},
            found & {"place", "own_result", "points"},
        )
        return "sides" in found or bool("player" in found and has_games and has_outcomes)

    def _scores(self, sides: str, chosen: Mapping[str, str]) -> None:
        if chosen.get("score") or chosen.get("reversed_score") or chosen.get("home_score") == "":
            return
        without, roles = dict(self.places), _PAIRS["score"]
        away_first = self._is_reversed("home", "away")
        if not self._pair("score", sides, chosen):
            for layout in VOCABULARY["layouts"][sides]["borrows"]:
                # Only their order ties "Score 1" and "Score 2" to "Away" and "Home".
                if self._pair("score", layout, chosen) and self._is_reversed(*roles) != away_first:
                    self.places = dict(without)
        for name in VOCABULARY["columns"]["points"]:
            # A spreadsheet or pandas may have numbered the second: "PTS", "PTS.1".
            twins = self._free([name, f"{name}1", f"{name}2"])
            if len(twins) == 2 and not self.places.keys() & roles:
                self.places.update(zip(roles, twins[:: -1 if away_first else 1], strict=True))
        if not chosen.keys() & roles and self.places.keys() >= set(roles) and self._are_no_scores():
            self.places = without

    def _are_no_scores(self) -> bool:
        """Whether the pair holds the like of league points or odds, going by a 3-1 beside it."""
        pair = [self.places[role] for role in _PAIRS["score"]]
        if re.search("score|goal|sets|^ft", key(self.names[pair[0]])):
            return False
        differs = []
        for place in self._free([*VOCABULARY["columns"]["score"], "result"])[:1]:
            for row in (row for row in self.below if len(row) > max(place, *pair)):
                line = _PLAIN_SCORE.fullmatch(row[place])
                if line and set(line.groups()) != {"0", "1"}:  # That may only say who won.
                    cells = {row[each].strip().removesuffix(".0") for each in pair}
                    differs.append(cells != set(line.groups()))
        return 2 * sum(differs) > len(differs)

    def _pair(self, kind: str, layout: str, chosen: Mapping[str, str]) -> bool:
        """Place both of the columns, or neither."""
        before = dict(self.places)
        for side, role in enumerate(_PAIRS[kind]):
            if role not in chosen:
                self._take(role, _names(kind, layout, side))
        if not (found := self.places.keys() >= set(_PAIRS[kind])):
            self.places = before
        return found

    def _is_reversed(self, first: str, second: str) -> bool:
        return self.places[second] < self.places[first]

    def _singles(self, chosen: Mapping[str, str]) -> None:
        for role in _SINGLES:
            if role not in chosen and role not in ("venue", "host"):
                self._take(role, VOCABULARY["columns"][role])
        if "venue" not in chosen:
            self._venue()
        if "date" in self.places or not {"year", "month", "day"} <= self.places.keys():
            for part in ("year", "month", "day"):
                self.places.pop(part, None)
        if "date" not in chosen and "day" not in self.places:
            dated = [name for name in self.by_key if re.search("^date|(?<!up)date$", name)]
            self._take("date", [name for name in dated if "birth" not in name])
        if self.places.keys() & {"home_score", "reversed_score"}:
            self.places.pop("score", None)

    def _venue(self) -> None:
        unnamed = [name for name in self.by_key if re.fullmatch(r"(unnamed\d+)?", name)]
        named, blank = self._free(VOCABULARY["columns"]["venue"]), []
        for place in named + self._free(unnamed):
            cells = {row[place].strip().lower() for row in self.below if place < len(row)}
            cells -= {"", self.names[place].strip().lower()}
            if 2 * len(cells & _VENUES.keys()) > len(cells):
                self.places.setdefault("venue", place)
            elif not cells and place in named:
                blank.append(place)
        if blank:  # A season's first neutral site may come long after these rows.
            self.places.setdefault("venue", blank[0])

    def _refuse_twins(self, chosen: Mapping[str, str]) -> None:
        taken = set(self.places.values())
        for role in ("home", "away", "home_score", "away_score", "score", "date"):
            if role in self.places and role not in chosen:
                name = self.names[place := self.places[role]]
                twins = self._free([key(name)])
                if "score" in role and "(" in name:
                    name = name.partition("(")[0].strip()
                    twins += [p for p in self.hinted.get(key(name), ()) if p not in taken]
                for twin in twins:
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


def _names(
    kind: str, layout: str, side: int, parts: Sequence[str] = ("words", "marks")
) -> list[str]:
    return [
        pattern.format(word)
        for pattern in VOCABULARY["patterns"][kind]
        for part in parts
        if pattern != "{}" or part == "words"
        for word in VOCABULARY["layouts"][layout][part][side]
    ]
