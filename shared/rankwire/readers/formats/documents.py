"""JSON and JSON Lines: our own events, a scoreboard, or a table with an object for each row."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
import polars as pl

from rankwire.columns import json_text
from rankwire.columns.json_text import MALFORMED
from rankwire.columns.lines import filled_lines
from rankwire.errors import RankwireError
from rankwire.readers.formats.events import Events, are_events, read_events
from rankwire.readers.options import ReadOptions
from rankwire.readers.report import Report
from rankwire.readers.tables.advice import UnclearColumnsError
from rankwire.readers.tables.cells import HEAD_ROWS
from rankwire.readers.tables.columns import find_layout
from rankwire.readers.tables.header import MAX_COLUMNS
from rankwire.readers.tables.layout import Layout
from rankwire.readers.tables.listing import Listing, read_listing
from rankwire.readers.tables.table import Table

_DEEPEST = 3
_LISTS = ("games", "matches", "results", "data", "response", "fixtures", "rounds")
Path = tuple[str, ...]


def read_json(
    source: str, text: bytes, options: ReadOptions, report: Report, now: int
) -> Listing | Events:
    if b"NaN" in text:  # Python's json module writes it for a blank.
        text = re.sub(rb'(?<!\\)(":\s*)NaN\b', rb"\1null", text)
    if b"\\ud" in text or b"\\uD" in text:  # Half of a surrogate pair is no character.
        text = json_text.masked(text).replace(b"\xff" * 6, rb"\ufffd")
    try:
        whole = msgspec.json.decode(text, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
    except MALFORMED as error:
        records, places = _lines(text, error)
        unit = "line"
    else:
        if (
            isinstance(whole, dict)
            and "events" in whole
            and ("leagues" in whole or b'"competitions"' in text)
        ):
            from rankwire.readers.formats.espn import read_scoreboard

            return read_scoreboard(source, whole["events"], report, now)
        records = list(map(bytes, whole)) if isinstance(whole, list) else _unwrapped(whole, text)
        places, unit = list(range(1, len(records) + 1)), "element"
    if not records:
        raise RankwireError("it holds no games.")
    if not options.columns and are_events(records, now):
        return read_events(source, records, places, unit, options.league, report, now)
    return read_listing(_table(source, records, places, unit, options, report), options)


def _lines(text: bytes, error: Exception) -> tuple[list[bytes], list[int]]:
    """Split JSON Lines, or raise for what is one broken document."""
    lines, numbers = filled_lines(text)
    records, places = list(lines), numbers.tolist()
    whole = [record for record in records[:HEAD_ROWS] if isinstance(_parsed(record), dict | list)]
    if 2 * len(whole) < len(records[:HEAD_ROWS]) or records[0].strip() in (b"[", b"{"):
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
        cause = cause.removeprefix("JSON is malformed: ")
        raise RankwireError(f"the JSON is cut short or damaged: {cause}.")
    return records, places


def _unwrapped(members: Mapping[str, msgspec.Raw], text: bytes, depth: int = 0) -> list[bytes]:
    """The rows in `{"matches": [...]}`, or else the object as the only row."""
    lists = {
        name: value
        for name, value in members.items()
        if bytes(value).translate(None, b" \t\r\n").startswith(b"[{")
    }
    if not lists:
        objects = [bytes(each) for each in members.values() if bytes(each).startswith(b"{")]
        if len(objects) == 1 and (depth or len(members) == 1) and depth < _DEEPEST:
            inner = msgspec.json.decode(objects[0], type=dict[str, msgspec.Raw])
            return _unwrapped(inner, text, depth + 1)
        # Objects that are all there is, under their ids.
        return objects if len(objects) == len(members) and _are_ids(members) else [text]
    named = [lists[name] for name in _LISTS if name in lists]
    rows = named[0] if named else max(lists.values(), key=len)
    return list(map(bytes, msgspec.json.decode(rows, type=list[msgspec.Raw])))


def _are_ids(names: Iterable[str]) -> bool:
    return all(
        re.search("[0-9]", name) and not re.fullmatch("[A-Za-z_]+[12]", name) for name in names
    )


def _table(
    source: str,
    records: Sequence[bytes],
    places: Sequence[int],
    unit: str,
    options: ReadOptions,
    report: Report,
) -> Table:
    parsed = list(map(_parsed, records))
    rows = [row for row in parsed if isinstance(row, dict)]
    lines = np.array([at for at, row in zip(places, parsed, strict=True) if isinstance(row, dict)])
    broken = np.setdiff1d(places, lines).astype(int).tolist()
    if not rows:
        raise RankwireError("it is JSON, but not a list of games with an object for each.")
    report.reject(source, (f"{unit} {at}: not a whole JSON object." for at in broken), len(broken))

    try:
        paths, layout = _layout(rows, options)
    except UnclearColumnsError as error:
        inner, parents = _inner_rows(rows)
        if not inner or error.has_teams:
            raise
        rows, lines = inner, lines[parents]
        paths, layout = _layout(rows, options)
    table = Table(source, layout, {}, lines, report, unit, ["JSON"])
    table.fill({role: _column(role, rows, paths[place]) for role, place in layout.places.items()})
    # Unlike an empty row, an object with none of these fields says something that is not read.
    columns = (cells for role, cells in table.cells.items() if role != "note")
    empty = np.logical_and.reduce([cells.spread(cells.blank) for cells in columns])
    foreign = [row for row in np.flatnonzero(empty).tolist() if any(rows[row].values())]
    fields = " and ".join(dict.fromkeys(map(layout.name, ("home", "away"))))
    table.reject(np.array(foreign, np.int64), lambda _: f"{fields} are missing")
    return table


def _layout(rows: list[dict[str, Any]], options: ReadOptions) -> tuple[list[Path], Layout]:
    paths = list(dict.fromkeys(path for row in rows for path in _paths(row)))[:MAX_COLUMNS]
    head = [[_cell(_at(row, path)) for path in paths] for row in rows[:HEAD_ROWS]]
    return paths, find_layout([[list(map(".".join, paths)), *head]], options, titled=False)[1]


def _inner_rows(rows: list[dict[str, Any]]) -> tuple[list[dict[str, Any]], list[int]]:
    """The games within rounds, or the players within games, each with its parent's fields.

    Also give the number of each one's parent.
    """

    def is_list_of_objects(value: Any) -> bool:
        return isinstance(value, list) and all(isinstance(each, dict) for each in value)

    sizes: Counter[str] = Counter()
    for row in rows:
        sizes.update({name: len(each) for name, each in row.items() if is_list_of_objects(each)})
    inner, parents = [], []
    for listed, _ in sizes.most_common(1):
        holds_games = listed in _LISTS and listed != "results"
        for number, row in enumerate(rows):
            shared = {
                name: each for name, each in row.items() if name not in (listed, "name", "id")
            }
            shared |= {"round": row.get("name")} if holds_games else {"contest": number}
            for each in row[listed] if is_list_of_objects(row.get(listed)) else ():
                # An entrant's id is not the game's.
                own = each if holds_games else {n: v for n, v in each.items() if n != "id"}
                inner.append(shared | own)
                parents.append(number)
    return inner, parents


def _parsed(record: bytes) -> Any:
    try:
        return msgspec.json.decode(record)
    except MALFORMED:
        return None


def _paths(row: dict[str, Any], above: Path = ()) -> Iterator[Path]:
    for name, value in row.items():
        if isinstance(value, dict) and len(above) < _DEEPEST:
            yield from _paths(value, (*above, name))
        elif value is not None or not above:
            yield (*above, name)


def _column(role: str, rows: list[dict[str, Any]], path: Path) -> pl.Series:
    values = [_at(row, path) for row in rows]
    if role == "sides" or (role in ("home", "away") and list in map(type, values)):
        if role != "sides":  # A player in a line-up may be an object with a name.
            values = [
                list(map(_named, each)) if isinstance(each, list) else each for each in values
            ]
        return pl.Series(values, dtype=pl.Object)
    return pl.Series(list(map(_cell, values)), dtype=pl.String)


def _named(player: Any) -> Any:
    return player.get("name", player.get("id")) if isinstance(player, dict) else player


def _at(value: Any, path: Path) -> Any:
    for name in path:
        if name == "ft" and isinstance(value, list):  # openfootball may give only that score.
            break
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _cell(value: Any) -> str:
    match value:
        case str():
            return value
        case None | dict():
            return ""
        case [int() | float() as home, int() | float() as away]:
            return f"{home}-{away}"
        case [str(home), str(away)] if home.isdecimal() and away.isdecimal():
            return f"{home}-{away}"
        case [None, None]:
            return "-"
        case [[_, _], *_] if all(isinstance(each, list) for each in value):
            return " ".join(_cell(each) for each in value if list not in map(type, each))
        case list():
            return "[...]"
    return str(value).removesuffix(".0")
