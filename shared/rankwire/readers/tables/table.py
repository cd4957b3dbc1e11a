"""A table's columns by role, and the rows found to be bad."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl
import polars.selectors as cs

from rankwire.readers.options import ReadOptions
from rankwire.readers.report import EXAMPLES, Report, listed, quoted
from rankwire.readers.tables.cells import HEAD_ROWS, Array, Cells
from rankwire.readers.tables.columns import find_layout
from rankwire.readers.tables.layout import Layout
from rankwire.readers.tables.seating import Seating, holds_lineups


@dataclass(slots=True)
class Table:
    source: str
    layout: Layout
    cells: dict[str, Cells]
    lines: Sequence[int] | Array
    """Where each row stands in the file, from 1."""
    report: Report
    unit: str = "line"
    how: list[str] = field(default_factory=list)
    """How it was read, for the summary."""
    seating: Seating | None = None
    """Who played, if some row has over two players. `home` and `away` then only label sides."""
    bad: Array = field(init=False)

    def __post_init__(self) -> None:
        self.bad = np.zeros(len(self.lines), np.bool_)

    @classmethod
    def of_frame(
        cls, source: str, frame: pl.DataFrame, options: ReadOptions, report: Report
    ) -> Self:
        """Take a frame whose column names are its header."""
        rows = frame.head(HEAD_ROWS).select(~cs.temporal()).to_dicts()
        below = [["" if row.get(n) is None else str(row[n]) for n in frame.columns] for row in rows]
        _, layout = find_layout([[frame.columns, *below]], options, titled=False)
        table = cls(source, layout, {}, range(1, len(frame) + 1), report, "row")
        table.fill({role: frame.to_series(place) for role, place in layout.places.items()})
        return table

    @classmethod
    def of_own(cls, source: str, frame: pl.DataFrame, options: ReadOptions, report: Report) -> Self:
        """Take a frame that a reader of another format has built."""
        table = cls.of_frame(source, frame, options, report)
        table.layout.shown, table.unit = False, "line"
        return table

    def __len__(self) -> int:
        return len(self.lines)

    def fill(self, columns: Mapping[str, pl.Series]) -> None:
        """Take columns of any type, by role. Those of the teams may hold lists."""
        teams = {role: columns[role] for role in ("home", "away", "sides") if role in columns}
        faults: dict[int, str] = {}
        if "sides" in teams or any(map(holds_lineups, teams.values())):
            seating, faults = Seating.of_columns(**teams)
            self.seat(seating)
        for role, column in columns.items():
            if role != "sides" and role not in self.cells:
                self.cells[role] = (Cells.of_ids if role == "id" else Cells.of)(column)
        self.reject(np.array(list(faults), np.int64), faults.__getitem__)

    def seat(self, seating: Seating) -> None:
        self.seating = seating
        self.cells |= seating.labels()

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def places(self, rows: Array) -> str:
        unit = self.unit if len(rows) == 1 else f"{self.unit}s"
        return f"{unit} {listed((self.lines[row] for row in rows), len(rows))}"

    def shown(self, role: str, row: int) -> str:
        return f"{self.layout.name(role)} is {quoted(self.cells[role][row])}"

    def notice(self, message: str) -> None:
        self.report.notices.append(f"{self.source}: {message}")

    def reject(self, rows: Array, reason: Callable[[int], str]) -> None:
        """Leave rows out. Each is reported for its first fault only."""
        if not len(rows):
            return
        rows = rows[~self.bad[rows]]
        self.bad[rows] = True
        examples = (f"{self.place(row)}: {reason(row)}." for row in rows[:EXAMPLES].tolist())
        self.report.reject(self.source, examples, len(rows))

    def reject_rows(self, role: str, rows: Array, reason: str) -> None:
        """Leave rows out for their cells in one column."""
        self.reject(rows, lambda row: f"{self.shown(role, row)}, {reason}")

    def reject_cells(self, role: str, wrong: Array, reason: str, *, optional: bool = False) -> None:
        """Leave out the rows whose value in this column is marked `wrong`.

        If a game can do without the cell, they are only pointed out.
        """
        rows = self.cells[role].rows(wrong)
        if not optional:
            self.reject_rows(role, rows, reason)
        elif len(rows):
            self.notice(
                f"{self.shown(role, int(rows[0]))}, {reason}, so the game is kept without it: "
                f"{self.places(rows)}."
            )

    def understood(self, role: str, wrong: Array, reason: str, *, optional: bool = False) -> bool:
        """As `reject_cells`, but drop the column if none of it fits: it means something else."""
        if wrong.any() and (wrong | self.cells[role].blank).all():
            row = int(self.cells[role].rows(wrong)[0])
            self.notice(f"{self.shown(role, row)}, {reason}, so that column is not used.")
            self.drop(role)
            return False
        self.reject_cells(role, wrong, reason, optional=optional)
        return True

    def skip(self, rows: Array, why: str, silently: Array | None = None) -> None:
        """Go on without these rows, which are no games and no faults."""
        kept = np.ones(len(self), np.bool_)
        kept[rows] = False
        if silently is not None:
            kept[silently] = False
        if len(rows):
            self.notice(f"skipped {why}: {self.places(rows)}.")
        if not kept.all():
            self.keep(np.flatnonzero(kept))

    def trial(self, rows: Array) -> "Table":
        """A table of these rows, the reading of which changes and reports nothing here."""
        layout = replace(self.layout, places=dict(self.layout.places))
        table = replace(self, layout=layout, report=Report(), how=[])
        table.keep(rows)
        return table

    def drop(self, role: str) -> None:
        del self.cells[role]
        self.layout.places.pop(role, None)

    def keep(self, rows: Array) -> None:
        """Go on with only these rows, in this order."""
        self.cells = {role: cells.take(rows) for role, cells in self.cells.items()}
        self.seating = self.seating and self.seating.take(rows)
        lines = self.lines
        lines = np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines
        self.lines, self.bad = np.asarray(lines)[rows], self.bad[rows]
