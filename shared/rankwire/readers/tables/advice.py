"""What to tell the user when no row is a header: the columns that look as if they would work."""

import re
from difflib import SequenceMatcher
from itertools import combinations

from rankwire.errors import RankwireError
from rankwire.readers.report import listed, quoted
from rankwire.readers.tables.header import DATE, NAME, NUMBER, SCORE_LINE, Chosen, Header
from rankwire.readers.tables.layout import BY_WINNER, SYNONYMS, several
from rankwire.readers.tables.roles import layout_of
from rankwire.readers.tables.sides import SIDES, place_teams
from rankwire.readers.tables.vocabulary import WORDS, any_of

_MOST_COLUMNS = 60
"""A guess looks no further right, as it compares each column with each other."""
_RESULT = any_of(word for each in WORDS["result"].values() for word in each)
_SCORE = r"[0-9]{1,3}(?:\.[05])?"
_CLOCK = r"(?:[01]?[0-9]|2[0-3]):[0-5][05]"
_MISLEADING = f"ht.*|.*ht|.*half.*|.*{any_of(SIDES['winner'].words[1])}"
"""The names of columns that look like an outcome: the score at half time, and who lost."""
_SECOND_WON = "(away|.*[2b])(win|wins|won)"
_FEW_ROWS = 10
"""In so few rows, no team need have played on both sides."""


class UnclearColumnsError(RankwireError):
    """No row is a header that says where the teams and the outcome are."""

    def __init__(
        self,
        message: str,
        guess: Chosen | None = None,
        *,
        is_table: bool = True,
        has_teams: bool = False,
    ) -> None:
        super().__init__(message)
        self.guess = guess or {}
        """Columns by role with which the table can be read, if it means what it seems to."""
        self.is_table = is_table
        """False if most of its lines have only one cell."""
        self.has_teams = has_teams


def refusal(header: Header, chosen: Chosen, *, titled: bool) -> UnclearColumnsError:
    names = header.names
    if titled and 2 * sum(sum(map(bool, row)) > 1 for row in header.below) < len(header.below):
        return UnclearColumnsError("its lines are not rows of cells.", is_table=False)
    found = f"The columns are {listed(map(quoted, names), len(names), most=30)}."
    for role, name in chosen.items():
        if name and not header.places_of(role, name):
            return UnclearColumnsError(f"there is no column {quoted(name)} for {role}. {found}")
    # A header has no cell that is only a number or a date.
    is_game = titled and any(re.fullmatch(f"{NUMBER}|{SCORE_LINE}|{DATE}", n) for n in names[1:])
    if is_game:
        header = Header([[""] * len(names), names, *header.below], 0)
        found = (
            f"It seems to have no header, and starts {listed(map(quoted, names), len(names), 12)}."
        )
    if place_teams(header, chosen):
        teams = {role: several(role, header.places) for role in ("home", "away")}
        places = [[header.places[each] for each in roles] for roles in teams.values()]
        message = (
            f"cannot tell which columns hold the outcome. {found} Name them with "
            "--column home_score=NAME --column away_score=NAME, or score=NAME for 3-1, "
            "or result=NAME. For fixtures alone, give --column score=."
        )
        return UnclearColumnsError(
            message, _guess(header, chosen, places, may_be_winner=False), has_teams=True
        )
    message = (
        f"cannot tell which columns hold the teams. {found} Name them with "
        "--column home=NAME --column away=NAME, or winner=NAME and loser=NAME, "
        "or by number if there is no header."
    )
    places = _likely_teams(header)
    return UnclearColumnsError(message, _guess(header, chosen, places, may_be_winner=True))


def _likely_teams(header: Header) -> list[list[int]]:
    """Each side's columns: those that hold the same names, though never on one row."""
    named = [
        place
        for place in range(min(len(header.names), _MOST_COLUMNS))
        if header.holds(place, NAME) and not header.holds(place, DATE)
    ]
    cells = {place: set(header.cells(place)) for place in named}

    def are_rivals(first: int, second: int) -> bool:
        rows = ((row[first], row[second]) for row in header.below if len(row) > second)
        return not any(ours == theirs != "" or bool(ours) != bool(theirs) for ours, theirs in rows)

    rivals = [two for two in combinations(named, 2) if are_rivals(*two)]
    sharing = sorted({at for two in rivals if cells[two[0]] & cells[two[1]] for at in two})
    if len(sharing) == 4 and sharing[-1] - sharing[0] < 6:
        return [sharing[:2], sharing[2:]]
    if not sharing and rivals and len(header.below) <= _FEW_ROWS:
        sharing = list(max(rivals, key=lambda two: _likeness(header, *two)))
    if len(sharing) != 2:
        return []
    is_visitor_first = header.keys[sharing[0]] in SIDES["home"].words[1]
    return [[at] for at in sorted(sharing, reverse=is_visitor_first)]


def _likeness(header: Header, first: int, second: int) -> tuple[bool, int]:
    """Two teams' columns often have names that are much alike, and stand side by side."""
    ratio = SequenceMatcher(None, header.keys[first], header.keys[second]).ratio()
    return ratio > 0.5, first - second


def _guess(
    header: Header, chosen: Chosen, teams: list[list[int]], *, may_be_winner: bool
) -> Chosen:
    if not teams:
        return {}
    used = {place for places in teams for place in places}
    others = [place for place in range(min(len(header.names), _MOST_COLUMNS)) if place not in used]
    outcome, is_first_always_ahead = _likely_outcome(header, teams, others)
    if not outcome and not may_be_winner:
        return {}
    roles = ["home", "away"]
    if may_be_winner and (not outcome or is_first_always_ahead):
        roles = ["winner", "loser"]
        outcome = {BY_WINNER.get(role, role): place for role, place in outcome.items()}
    places = dict(zip(roles, teams, strict=True)) | {role: [at] for role, at in outcome.items()}
    if dates := [place for place in others if header.holds(place, DATE)]:
        places["date"] = dates[:1]

    def called(place: int) -> str:
        name = header.names[place].strip()
        is_plain = name.isprintable() and "+" not in name and header.place_of(name) == place
        return name if name and is_plain else str(place + 1)

    guess = {role: "+".join(map(called, each)) for role, each in places.items()}
    as_roles = {SYNONYMS.get(role, role): name for role, name in guess.items()}
    return guess | dict(chosen) if layout_of(header, as_roles | dict(chosen)) else {}


def _likely_outcome(
    header: Header, teams: list[list[int]], others: list[int]
) -> tuple[dict[str, int], bool]:
    """Its columns by role, and whether the first team has the higher score in several rows."""
    names = {cell for places in teams for place in places for cell in header.cells(place)}
    others = [place for place in others if not re.fullmatch(_MISLEADING, header.keys[place])]
    for place in others:
        if header.holds(place, SCORE_LINE) and not header.holds(place, _CLOCK):
            return {"score": place}, False
    numeric = [place for place in others if header.holds(place, _SCORE)]
    # A column that counts the rows is no score.
    numeric = [p for p in numeric if not _counts_up(header.cells(p))]
    if len(numeric) >= 2:
        first, last = sorted((teams[0][0], teams[1][-1]))
        nearest = sorted(numeric, key=lambda place: (place < first, abs(place - last)))[:2]
        home, away = sorted(nearest, reverse=teams[1] < teams[0])
        rows = [
            (float(row[home]), float(row[away]))
            for row in header.below
            if len(row) > max(nearest) and all(re.fullmatch(_SCORE, row[at]) for at in nearest)
        ]
        is_ahead = len(rows) > 2 and all(ours > theirs for ours, theirs in rows)
        return {"home_score": home, "away_score": away}, is_ahead
    for place in others:
        cells = header.cells(place)
        is_result = header.holds(place, _RESULT) and not re.match(_SECOND_WON, header.keys[place])
        if is_result or 2 * sum(cell in names for cell in cells) > len(cells):
            return {"result": place}, False
    return {}, False


def _counts_up(cells: list[str]) -> bool:
    numbers = [float(cell) for cell in cells if re.fullmatch(_SCORE, cell)]
    return len(numbers) > 3 and numbers == sorted(numbers) and numbers[0] < numbers[-1]
