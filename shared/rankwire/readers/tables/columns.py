"""Which row is a table's header, and what to tell the user if none is."""

import re
from collections.abc import Mapping, Sequence

from rankwire.errors import RankwireError, unknown
from rankwire.readers.report import listed, quoted
from rankwire.readers.tables.header import ROLES, Head, Header, Layout

HEAD_ROWS = 100
"""The header is looked for in this many rows."""

_SYNONYMS = {
    "played_at": "date",
    "game_id": "id",
    "winner_score": "home_score",
    "loser_score": "away_score",
    "home_conference": "home_group",
    "away_conference": "away_group",
}


class UnclearColumnsError(RankwireError):
    """No row is a header that says where the teams and the outcome are."""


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
            layout = Header(head, row).layout(chosen) if row < len(head) else None
            if layout and (not by_number or _heads_numbers(head[row:], layout)):
                # An object's fields, or a frame's columns, are often just in alphabetical order.
                layout.score_unclear &= titled
                return way, layout
    rows = [row for head in heads for row in head[: 10 if titled else 1]]
    most = max((sum(map(bool, row)) for row in rows), default=0)
    widest = next((row for row in rows if sum(map(bool, row)) >= 0.8 * most), ())
    if by_number:
        for way, head in enumerate(heads):
            unnamed = Header([[""] * max(map(len, head), default=0), *head], 0)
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
    header = Header([row], 0)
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
