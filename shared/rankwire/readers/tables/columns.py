"""Which row is a table's header, and whether its layout is a known one."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from rankwire.errors import RankwireError, unknown
from rankwire.readers.options import ReadOptions
from rankwire.readers.tables.advice import refusal
from rankwire.readers.tables.header import Chosen, Head, Header
from rankwire.readers.tables.layout import ROLES, SYNONYMS, TEAM_ROLES, WHERE, Layout, Traits, nth
from rankwire.readers.tables.roles import layout_of
from rankwire.readers.tables.vocabulary import KNOWN_LAYOUTS, key


def find_layout(
    heads: Sequence[Head], options: ReadOptions, *, titled: bool = True
) -> tuple[int, Layout]:
    """Given ways to split a table's first rows, return the one that has a header, and its layout.

    Unless `titled`, the header can only be the first row. Raises UnclearColumnsError.
    """
    chosen = {_role(role): _joined(name) for role, name in options.columns.items()}
    way, layout = _search(heads, chosen, titled)
    if layout.traits.votes and "id" not in chosen:
        layout.places.pop("id", None)
    header, layout.chosen = Header([layout.header], 0), chosen.keys()
    # Whoever names the teams or leaves a role unfilled has seen the other columns.
    has_chosen = "" in chosen.values() or chosen.keys() & set(TEAM_ROLES)
    layout.noticed = range(len(layout.header)) if has_chosen else set(layout.places.values())
    for number, name in enumerate(options.where):
        place = header.place_of(name)
        if (place := layout.places.get(name) if place is None else place) is None:
            raise RankwireError(f"--where: {unknown('column', name, layout.header)}")
        layout.places[nth(WHERE, number)] = place
    return way, layout


def _search(heads: Sequence[Head], chosen: Chosen, titled: bool) -> tuple[int, Layout]:
    # Columns that are all given by number would fit any row, a title or a game.
    by_number = (
        titled
        and {"home", "winner"} & chosen.keys()
        and all(name.replace("+", "").isdecimal() for name in chosen.values() if name)
    )
    for row in range(max(map(len, heads), default=0) if titled else 1):
        for way, head in enumerate(heads):
            layout = _layout_at(head, row, chosen) if row < len(head) else None
            if layout and (not by_number or _heads_numbers(head[row:], layout)):
                # An object's fields, or a frame's columns, are often just in alphabetical order.
                layout.score_unclear &= titled
                return way, layout
    rows = [(head, row) for head in heads for row in range(min(len(head), 10 if titled else 1))]
    widths = [sum(map(bool, head[row])) for head, row in rows]
    wide = (each for each, width in zip(rows, widths, strict=True) if width >= 0.8 * max(widths))
    head, row = next(wide, ([[]], 0))
    if by_number and (layout := layout_of(_unnamed(head), chosen)):
        layout.first_row = 0
        return heads.index(head), layout
    raise refusal(Header(head, row), chosen, titled=titled)


def _layout_at(head: Head, row: int, chosen: Chosen) -> Layout | None:
    header = Header(head, row)
    for name, known in {} if chosen.keys() & {*TEAM_ROLES, "player"} else KNOWN_LAYOUTS.items():
        if "starts" in known:
            cells, starts = header.names, known["starts"]
            fits = len(cells) >= len(starts) and all(map(re.fullmatch, starts, cells))
        else:
            fits = all(key(sign) in header.by_key for sign in known["signs"])
        if not fits:
            continue
        tried = _unnamed(head[row:]) if "starts" in known else header
        if layout := layout_of(tried, _columns_of(known, tried, chosen)):
            layout.first_row = row + ("starts" not in known)
            layout.traits, layout.known_as = Traits(**known.get("traits", {})), name
            return layout
    return layout_of(header, chosen)


def _columns_of(known: Mapping[str, Any], header: Header, chosen: Chosen) -> Chosen:
    """A known layout's columns that this table has, under those that the user chose."""
    columns = {}
    for role, names in known["columns"].items():
        for name in reversed([names] if isinstance(names, str) else names):
            if not name or header.places_of(role, name):
                columns[role] = name
    if chosen.keys() & {"score", "reversed_score", "home_score"}:
        columns = {role: name for role, name in columns.items() if not role.endswith("score")}
    return columns | dict(chosen)


def _unnamed(head: Head) -> Header:
    return Header([[""] * max(map(len, head), default=0), *head], 0)


def _heads_numbers(rows: Head, layout: Layout) -> bool:
    """Whether the first row has only words in the columns where the next has numbers."""
    places = [place for place in layout.places.values() if len(rows) > 1 and place < len(rows[1])]
    numeric = [place for place in places if re.search("[0-9]", rows[1][place])]
    return bool(numeric) and all(re.match(r"\s*[^\W\d]", rows[0][place]) for place in numeric)


def _role(role: str) -> str:
    if role not in ROLES and role not in SYNONYMS:
        raise RankwireError(
            f"{unknown('role', role, ROLES)} --column takes one of: {', '.join(ROLES)}."
        )
    return SYNONYMS.get(role, role)


def _joined(name: str | Sequence[str]) -> str:
    return "+".join(map(str, name)) if isinstance(name, list | tuple) else str(name or "")
