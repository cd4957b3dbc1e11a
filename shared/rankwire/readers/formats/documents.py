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
from rankwire.readers.report import Report, listed, quoted
from rankwire.readers.tables.advice import UnclearColumnsError
from rankwire.readers.tables.cells import HEAD_ROWS
from rankwire.readers.tables.columns import find_layout
from rankwire.readers.tables.header import MAX_COLUMNS
from rankwire.readers.tables.layout import Layout
from rankwire.readers.tables.listing import Listing, read_listing
from rankwire.readers.tables.table import Table

_DEEPEST = 3
_LISTS = ("games", "matches", "results", "data", "response", "fixtures", "rounds")
"""The usual names of a list of games."""
_OBJECT, _OBJECTS = re.compile(rb"\{"), re.compile(rb"\[\s*\{")

Path = tuple[str, ...]
Members = Mapping[str, msgspec.Raw]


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
        if isinstance(whole, list):
            records = list(map(bytes, whole))
        else:
            records = _unwrapped(source, whole, options, report) or ([text] if whole else [])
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


def _unwrapped(source: str, members: Members, options: ReadOptions, report: Report) -> list[bytes]:
    """The rows in an object such as `{"matches": [...]}`. Empty if it is itself the only row.

    Lists that have a usual name for games come first. Failing those, it is every list of games, as
    in `{"week 1": [...], "week 2": [...]}`. Any other list of games gets a notice.
    """
    for depth in range(_DEEPEST):
        objects = list(filter(_OBJECT.match, members.values()))
        is_wrapper = len(objects) == 1 and (depth or len(members) == 1)
        if not is_wrapper or any(map(_OBJECTS.match, members.values())):
            break
        members = _members(objects[0])
    if all(map(_OBJECT.match, members.values())) and _are_ids(members):
        return list(map(bytes, members.values()))

    lists = dict(_lists(members))
    of_games = [path for path, rows in lists.items() if _holds_games(rows, options)]
    # Deeper down, a name is not enough: the "results" may be one team's.
    likely = [path for path in lists if len(path) == 1 or path in of_games]
    by_name = ([path for path in likely if path[-1] == name] for name in _LISTS)
    largest = sorted(likely, key=lambda path: sum(map(len, lists[path])))[-1:]
    chosen = next(filter(None, by_name), of_games or largest)
    if unread := [quoted(".".join(path)) for path in of_games if path not in chosen]:
        report.notices.append(
            f"{source}: only {quoted(chosen[0][-1])} is read, though there seem to be games in "
            f"{listed(unread, len(unread))} too. To rate those, put them in that list."
        )
    return [bytes(row) for path in chosen for row in lists[path]]


def _members(document: msgspec.Raw) -> Members:
    return msgspec.json.decode(document, type=dict[str, msgspec.Raw])


def _lists(members: Members, above: Path = ()) -> Iterator[tuple[Path, list[msgspec.Raw]]]:
    """Each list of objects that is not within another list."""
    for name, value in members.items():
        if _OBJECTS.match(value):
            yield (*above, name), msgspec.json.decode(value, type=list[msgspec.Raw])
        elif _OBJECT.match(value) and len(above) < _DEEPEST:
            yield from _lists(_members(value), (*above, name))


def _holds_games(records: Sequence[msgspec.Raw], options: ReadOptions) -> bool:
    """Whether each row has a whole game. Standings can look like a row for each player."""
    head = (_parsed(bytes(record)) for record in records[:HEAD_ROWS])
    try:
        _, layout = _layout([row for row in head if isinstance(row, dict)], options)
    except RankwireError:
        return False
    return "player" not in layout.places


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
    for longest, _ in sizes.most_common(1):
        holds_games = longest in _LISTS and longest != "results"
        for number, row in enumerate(rows):
            shared = {
                name: each for name, each in row.items() if name not in (longest, "name", "id")
            }
            shared |= {"round": row.get("name")} if holds_games else {"contest": number}
            for each in row[longest] if is_list_of_objects(row.get(longest)) else ():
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
        case [str(), *_]:  # Such as everyone who played.
            return f"[{', '.join(map(str, value))}]"
        case list():
            return "[...]"
    return str(value).removesuffix(".0")
