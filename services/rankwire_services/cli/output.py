"""Results to standard output and all else to standard error, with users' text kept as text."""

import csv
import io
import sys
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from rankwire.errors import RankwireError
from rankwire_services.cli.options import Format

if TYPE_CHECKING:
    from rich.table import Table

# Control and direction characters would act on a terminal, so it is shown their codes instead.
_CONTROLS = {
    code: repr(chr(code))[1:-1]
    for code in (*range(32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_UNCERTAINTY = {"deviation": "Deviation", "low": "95% from", "high": "to"}
_RANKING_FIELDS = ("rank", "team", "name", "rating", "games", "wins", "draws", "losses", "status")


class Share(float):
    """A chance, which a table shows as a percentage. Only a certainty rounds to 0% or 100%."""

    def __format__(self, _: str) -> str:
        share = round(float(self), 12)  # A sum of chances may miss 1 by a few bits.
        if share in (0, 1):
            return f"{share:.0%}"
        return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def some_of(shown: int, total: int, noun: str) -> str:
    """As in "1 game", "20 teams" or "25 of 380 games"."""
    whole = f"{total:,} {noun}{'' if total == 1 else 's'}"
    return whole if shown == total else f"{shown:,} of {whole}"


def printable(text: str) -> str:
    return text.translate(_CONTROLS)


def tell(message: str) -> None:
    """Say something that is not a result."""
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


def write_file(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise RankwireError(f"Cannot write {path}: {str(error.strerror).lower()}.") from None


def print_json(value: Any) -> None:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
    sys.stdout.buffer.write(orjson.dumps(value, option=options))
    sys.stdout.flush()


class _Rows:
    """Standard output for a CSV writer, with a newline in place of its line ending."""

    def write(self, row: str) -> None:
        sys.stdout.buffer.write(f"{row[:-2]}\n".encode())


def print_csv(rows: Sequence[Mapping[str, Any]], fields: Sequence[str] = ()) -> None:
    """Write rows in UTF-8. Text that a spreadsheet would run as a formula gets an apostrophe."""
    on_terminal = sys.stdout.isatty()

    def cell(text: str) -> str:
        text = f"'{text}" if text.lstrip(" \n").startswith(_FORMULA_STARTS) else text
        return printable(text) if on_terminal else text

    # The writer quotes only those line breaks that its own line ending holds, so it gets both.
    writer = csv.writer(_Rows(), lineterminator="\r\n")
    writer.writerow(rows[0] if rows else fields)
    writer.writerows([cell(v) if type(v) is str else v for v in row.values()] for row in rows)
    sys.stdout.flush()


def numbered(rows: Sequence[Mapping[str, Any]], field: str, stem: str) -> list[dict[str, Any]]:
    """Spread each row's list over columns such as `place_1`, all rows alike."""
    width = max((len(row[field]) for row in rows), default=0)
    return [
        {name: value for name, value in row.items() if name != field}
        | {f"{stem}_{n + 1}": value for n, value in zip_longest(range(width), row[field])}
        for row in rows
    ]


def table(rows: Sequence[Mapping[str, Any]], title: str = "", decimals: int = 2) -> "Table":
    """Lay out rows that have the same fields. None is a blank cell."""
    from rich.box import SIMPLE_HEAD
    from rich.table import Table
    from rich.text import Text

    def cell(value: Any) -> Text:
        shown = f"{value:z.{decimals}f}" if isinstance(value, float) else str(value)
        return Text("" if value is None else printable(shown))

    heading = Text(printable(title), "bold", overflow="ignore", no_wrap=True) if title else None
    laid_out = Table(title=heading, title_justify="left", box=SIMPLE_HEAD, show_edge=False)
    for name in rows[0] if rows else ():
        is_text = any(isinstance(row[name], str) for row in rows)
        laid_out.add_column(cell(name), justify="left" if is_text else "right", overflow="fold")
    for row in rows:
        laid_out.add_row(*map(cell, row.values()))
    return laid_out


def print_table(laid_out: "Table") -> None:
    from rich.console import Console

    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale may lack a name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    Console(width=None if sys.stdout.isatty() else 1000).print(laid_out, crop=False)


def ranking_table(document: Mapping[str, Any]) -> "Table":
    """A ranking document as people read it, without the columns that say nothing."""
    entries = document["rankings"]
    rows = [
        {
            "Rank": entry["rank"],
            "Team": entry["name"],
            "Rating": float(entry["rating"]),
            "Games": entry["games"],
            "W-D-L": f"{entry['wins']}-{entry['draws']}-{entry['losses']}",
        }
        for entry in entries
    ]
    for row, entry in zip(rows, entries, strict=True):
        row |= {heading: entry[name] for name, heading in _UNCERTAINTY.items() if name in entry}
    for name, usual in (("component", 1), ("status", "ranked")):
        if any(entry.get(name, usual) != usual for entry in entries):
            for row, entry in zip(rows, entries, strict=True):
                row[name.title()] = entry[name]
    shown = some_of(len(rows), document["total"], "team")
    return table(rows, f"{document['league']}: {document['method'].title()}, {shown}")


def print_ranking(document: Mapping[str, Any], form: Format) -> None:
    if form == Format.json:
        print_json(document)
    elif form == Format.csv:
        print_csv(document["rankings"], _RANKING_FIELDS)
    elif document["rankings"]:
        print_table(ranking_table(document))
    else:
        tell(f"{document['league']} has no final games to rank.")
