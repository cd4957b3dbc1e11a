"""The order of games that have the same time, by their rounds. A final is often listed first."""

import re

import numpy as np
import polars as pl

from rankwire.readers.report import listed, quoted
from rankwire.readers.tables.cells import Array, Cells
from rankwire.readers.tables.table import Table
from rankwire.readers.tables.vocabulary import VOCABULARY, key

_GROUPS, _QUALIFYING, _KNOCKOUT = 0, -1e6, 1e12
"""Ranks: numbered rounds count up from the first two, and the teams left count down to the last."""
_TEAMS_LEFT = {
    name: int(teams) for teams, names in VOCABULARY["rounds"]["knockout"].items() for name in names
}
_NUMBERED = re.compile(r"([^-0-9]*|.*- )([0-9]{1,6})(?:\.([0-9]{1,3}))?(?:st|nd|rd|th)?([^0-9]*)")


def order_by_round(table: Table, times: Array | None, backwards: bool) -> None:
    """Put the rows of each time, season and tournament in order. Other rows stay where they are."""
    rounds = table.cells["round"]
    if rounds.blank.all():
        return
    ranks, series = _ranks(rounds)
    rank = rounds.spread(ranks)
    if times is not None:
        steps = np.diff(times[:: -1 if backwards else 1]), np.diff(rank[:: -1 if backwards else 1])
        if ((steps[0] > 0) | ((steps[0] == 0) & (steps[1] >= 0))).all():
            return
    within = [role for role in ("season", "stage", "tournament") if role in table.cells]
    rows = pl.DataFrame(
        {role: table.cells[role].ranks_by_row() for role in within}
        | {role: table.cells[role].folded_by_row() for role in ("home", "away")}
        | {"time": 0 if times is None else times, "rank": pl.Series(rank, nan_to_null=True)}
        | {"series": series.gather(rounds.codes), "round": rounds.ranks_by_row()}
    ).with_row_index()
    rows = rows.with_columns(group=pl.col("index").min().over("time", *within))
    groups = _judged(rows, is_seated=bool(table.seating))

    is_orderly = pl.col("is_known") & pl.col("is_one_draw")
    unordered = rows.join(groups.filter(~is_orderly), "group", "semi")["index"]
    if len(unordered):
        names = rounds.take(unordered.to_numpy()).values.sort()
        table.notice(
            f"the rounds {listed(map(quoted, names), len(names))} have no known order, or start "
            "again, so their games at one time keep the order of the rows."
        )
    rows = rows.join(groups.filter(is_orderly), "group", "semi")
    places = rows.sort("group", "index")["index"].to_numpy()
    ordered = rows.sort("group", "rank", "index", descending=[False, backwards, False])["index"]
    if (places != ordered.to_numpy()).any():
        order = np.arange(len(table))
        order[places] = ordered.to_numpy()
        table.keep(order)
        table.how.append("in order of rounds")


def _judged(rows: pl.DataFrame, *, is_seated: bool) -> pl.DataFrame:
    """The groups whose order matters, since they have several rounds and a team plays twice.

    `is_known` says that their rounds can be compared. `is_one_draw` says that no team has two
    opponents in one round, as it would in two tournaments that nothing tells apart.
    """
    seats = pl.concat(
        rows.select("group", "rank", "series", "round", team=own, opponent=other)
        for own, other in (("home", "away"), ("away", "home"))
    )
    whole = pl.col("rank").floor()
    is_one_draw = (pl.col("opponent").n_unique().over("group", "team", whole) == 1) | (
        whole == _GROUPS
    )
    groups = seats.with_columns(is_one_draw=is_one_draw).group_by("group")
    return groups.agg(
        pl.col("is_one_draw").all(),
        is_known=(pl.col("rank").null_count() == 0)
        & (pl.col("series").drop_nulls().n_unique() < 2),
        matters=(pl.col("round").n_unique() > 1)
        & ((pl.col("team").n_unique() < pl.len()) | is_seated),
    ).filter("matters")


def _ranks(rounds: Cells) -> tuple[Array, pl.Series]:
    """For each value its rank or NaN, and the words by its number: Losers 2 is no Round 2."""
    texts = rounds.words.to_list()
    # R16 is the round of 16, unless there is an R15 to count on from.
    counts_down = "r15" not in texts and not {"r3", "r4", "r8"} <= set(texts)
    counts_down = counts_down and any(re.fullmatch("r(16|32|64|128)", text) for text in texts)
    ranks, series = zip(*(_rank(text, counts_down) for text in texts), strict=True)
    return np.array(ranks, np.float64), pl.Series(series, dtype=pl.String)


def _rank(text: str, counts_down: bool) -> tuple[float, str | None]:
    name = key(text)
    of_teams = "roundof|last|top|ro" + "|r" * counts_down
    if name in _TEAMS_LEFT:
        return _KNOCKOUT - _TEAMS_LEFT[name], None
    if found := re.fullmatch(f"(?:{of_teams})(8|16|32|64|128|256)", name):
        return _KNOCKOUT - int(found[1]), None
    if found := re.fullmatch("1/([0-9]{1,3})(?:[- ]?finals?e?)?", text):
        return _KNOCKOUT - 2 * int(found[1]), None
    if found := re.fullmatch("(?:q|qualifying|qualifyinground)([0-9])", name):
        return _QUALIFYING + int(found[1]), None
    if name in VOCABULARY["rounds"]["groups"] or re.fullmatch("(?:group|pool) [a-z]", text):
        return _GROUPS, None
    if found := _NUMBERED.fullmatch(text):
        # In PGN, 3.2 is the second board or game of the third round.
        return int(found[2]) + int(found[3] or 0) / 1000, key(found[1] + found[4])
    return np.nan, None
