"""A table with a row for each team and its opponent, in which a game may stand once for each."""

import numpy as np
import polars as pl

from rankwire.columns.times import DAY
from rankwire.errors import RankwireError
from rankwire.league.fields import DRAW
from rankwire.readers.report import counted, listed, quoted
from rankwire.readers.tables.cells import Array, Cells
from rankwire.readers.tables.scores import opposite, results_of
from rankwire.readers.tables.table import Table

_OUTCOME = ("scored", "conceded", "result")
_ENOUGH_DAYS = 3
"""So many days on which the wins and losses cancel out are no coincidence."""


def first_rows(table: Table, columns: dict[str, Array]) -> Array:
    """The rows to keep, so that each game stands once. Two rows that disagree are both bad."""
    rows = _with_one_name_each(table, _frame(table, columns))
    is_turned = pl.col("team") > pl.col("opponent")

    def either(own: str, other: str) -> pl.Expr:
        return pl.when(is_turned).then(other).otherwise(own)

    rows = rows.select(
        "index",
        "game",
        is_turned=is_turned,
        team=either("team", "opponent"),
        opponent=either("opponent", "team"),
        scored=either("scored", "conceded"),
        conceded=either("conceded", "scored"),
        result=either("result", "opposite"),
    )
    meeting = ["game", "team", "opponent"]
    # In a double-header, the first row from one side goes with the first from the other.
    rows = rows.with_columns(turn=pl.int_range(pl.len()).over(*meeting, *_OUTCOME, "is_turned"))
    twins = pl.struct(*meeting, *_OUTCOME, "turn")
    rows = rows.with_columns(has_twin=twins.is_duplicated(), is_second=~twins.is_first_distinct())
    seconds = rows.filter("is_second")["index"].to_numpy()

    is_the_rule = 4 * len(seconds) >= len(table) or "id" in table.cells
    is_telling = "played_at" in columns and not np.isnan(columns["home_score"]).all()
    if is_the_rule:
        clashes = rows.filter(~pl.col("has_twin")).filter(
            pl.col("is_turned").n_unique().over(meeting) > 1
        )
        table.reject(
            clashes["index"].to_numpy(),
            lambda row: f"the row of {quoted(table.cells['away'][row])} has another result",
        )
    elif len(seconds) and not is_telling:
        table.notice(
            f"may repeat an opponent's row, but counts as a game: {table.places(seconds)}."
        )
        return np.arange(len(table))
    if len(seconds):
        table.how.append(f"{counted(len(seconds), 'game')} listed for both teams")
    return np.setdiff1d(np.arange(len(table)), seconds)


def _frame(table: Table, columns: dict[str, Array]) -> pl.DataFrame:
    """Each row from its own team's side. `game` is its id, or else its day."""
    home, away = (table.cells[side] for side in ("home", "away"))
    scored, conceded = columns["home_score"], columns["away_score"]
    result = np.where(columns["result"] > 0, columns["result"], results_of(scored - conceded, DRAW))
    days = columns["played_at"] // DAY if "played_at" in columns else 0
    frame = pl.DataFrame(
        {
            "game": table.cells["id"].by_row() if "id" in table.cells else days,
            "team": home.folded_by_row(),
            "opponent": away.folded_by_row(),
            "scored": np.nan_to_num(scored, nan=-1),
            "conceded": np.nan_to_num(conceded, nan=-1),
            "result": result,
            "opposite": opposite(result),
        }
    )
    return frame.with_row_index().filter(pl.Series(~table.bad))


def _with_one_name_each(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Some sites shorten a name in the opponent's column. The other row of the game gives it."""
    teams, opponents = rows["team"].unique().implode(), rows["opponent"].unique().implode()
    short = rows.filter(~pl.col("opponent").is_in(teams))
    long = rows.filter(~pl.col("team").is_in(opponents))
    mine, theirs = (
        ["game", "scored", "conceded", "result"],
        ["game", "conceded", "scored", "opposite"],
    )
    found = short.join(long, left_on=[*mine, "team"], right_on=[*theirs, "opponent"])
    found = found.select("opponent", full="team_right", row="index_right").unique(
        ["opponent", "full"]
    )
    found = found.filter(pl.col("opponent").is_unique() & pl.col("full").is_unique()).sort("full")
    if found.is_empty():
        are_strangers = len(short) == len(rows) and rows["game"].n_unique() >= _ENOUGH_DAYS
        if (
            are_strangers
            and rows.select(mine).sort(mine).rows() == rows.select(theirs).sort(theirs).rows()
        ):
            raise RankwireError(
                f"each game seems to stand twice, but {table.layout.name('home')} and "
                f"{table.layout.name('away')} have no name in common. Choose two columns that "
                "name teams alike, or take each game from its home team with --where."
            )
        return rows
    cells = table.cells["away"]
    spelt = {name: table.cells["home"][row] for name, _, row in found.iter_rows()}
    table.cells["away"] = Cells(
        cells.folded.replace_strict(spelt, default=cells.values), cells.codes
    )
    shown = (
        f"{quoted(cells.values.filter(cells.folded == n)[0])} = {quoted(spelt[n])}" for n in spelt
    )
    table.notice(f"going by their games, these are one team: {listed(shown, len(spelt))}.")
    return rows.with_columns(pl.col("opponent").replace(found["opponent"], found["full"]))
