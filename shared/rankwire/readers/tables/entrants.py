"""A table with a row for each player, team or finisher, gathered into a row for each game."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from rankwire.columns.arrays import Floats, Ints
from rankwire.errors import RankwireError
from rankwire.league.contests import Contests
from rankwire.league.fields import DRAW
from rankwire.limits import MAX_SCORE
from rankwire.readers.report import counted
from rankwire.readers.tables.cells import BLANK, UNKNOWN, Array, Cells, numbers
from rankwire.readers.tables.layout import ENTRANT_ROLES, several
from rankwire.readers.tables.scores import results_of
from rankwire.readers.tables.seating import Seating
from rankwire.readers.tables.table import Table
from rankwire.readers.tables.teams import stand_ins
from rankwire.readers.tables.vocabulary import WORDS, key, words

_PLACE = r"^(?:[t=p#] ?-?)?([0-9]+(?:\.[0-9]+)?)(?:st|nd|rd|th|\.|=|t)?$"
_UNCLASSIFIED = 1e9
"""In place of a place, until the game's last place is known."""
_RESULT_PLACES = words("own_result", win=1, draw=1, loss=2)
_MARKED_PLACES = words("flag", yes=1, no=2)
"""The winner may have a tick or an x."""
_AT_HOME = words("flag", yes=1, no=0) | words("venue", home=1, away=0, neutral=0)


def gather_games(table: Table) -> Table:
    """A game with a bad row is left out whole, since the others' results depend on it."""
    _take_ordinals_as_places(table)
    if positions := table.cells.get("place"):
        is_total = positions.words.is_in(WORDS["place"]["totals"]).to_numpy()
        table.skip(np.empty(0, np.int64), "", silently=positions.rows(is_total))
        if not positions.words.str.contains(_PLACE).any() and not positions.blank.all():
            table.drop("place")  # It holds positions on the field.
    _skip_non_starters(table)
    if not len(table):
        return table
    table.reject_cells(
        "player", (table.cells["player"].values == "").to_numpy(), "so its game is left out"
    )
    games, first_rows = _games(table)
    places = _with_blanks_last(table, _places(table), games)
    scores, at_home = _scores(table), _at_home(table)
    sides, side_rows = _sides(table, games, places if not np.isnan(places).all() else scores)
    if not _agree(scores, sides, side_rows).all() and not np.isnan(places).all():
        table.notice(
            f"{table.layout.name('points')} differs within a side, so only places are used."
        )
        scores[:] = np.nan
    for role, column in (("place", places), ("own_result", places), ("points", scores)):
        if role in table.cells:
            table.reject(
                np.flatnonzero(~_agree(column, sides, side_rows)),
                lambda row, role=role: (
                    f"{table.shown(role, row)}, unlike a partner's, so its game is left out"
                ),  # type: ignore[misc]
            )

    # Put the sides in the order of their games, with the home side first.
    order = np.lexsort((~at_home[side_rows], games[side_rows]))
    side_rows, sides = side_rows[order], np.argsort(order)[sides]
    players, side_games = table.cells["player"], games[side_rows]
    contests = Contests.of(
        np.bincount(side_games),
        np.bincount(sides),
        players.codes[np.argsort(sides, kind="stable")],
        _with_last_places(places[side_rows], side_games),
        scores[side_rows],
    )
    if "own_result" in table.cells:
        _rank_losers_by_score(contests, side_games)
    is_hosted = np.bincount(side_games, at_home[side_rows]) == 1
    if crowded := int((is_hosted & (contests.sides > 2)).sum()):
        table.notice(
            f"nobody is at home in a game of over two sides, as in {counted(crowded, 'game')}."
        )
    _refuse_mixed_games(table, contests)
    seating = Seating(players.values, contests, ~is_hosted | (contests.sides != 2))

    cells = {
        role: each.take(first_rows)
        for role, each in table.cells.items()
        if role.partition(" ")[0] not in ENTRANT_ROLES
    }
    gathered = replace(
        table,
        cells=cells | seating.labels(),
        lines=np.asarray(table.lines)[first_rows],
        seating=seating,
    )
    gathered.bad = np.bincount(games, table.bad) > 0
    gathered.how.append(f"{counted(len(table), 'row')} of players")
    return gathered


def _take_ordinals_as_places(table: Table) -> None:
    """A result of 2nd is a place. One of 2 may be a score, so it is not taken for one."""
    results = table.cells.get("own_result")
    if results and "place" not in table.cells and results.words.is_in(["2nd", "3rd"]).any():
        table.cells["place"] = results
        table.layout.places["place"] = table.layout.places["own_result"]
        table.drop("own_result")


def _rank_losers_by_score(contests: Contests, games: Ints) -> None:
    """Where the scores alone give the same winners, they also put the others in order."""
    best = np.full(contests.size, -np.inf)
    np.fmax.at(best, games, contests.scores)
    differs = ((contests.scores == best[games]) != (contests.places == 1)) | np.isnan(
        contests.scores
    )
    contests.places[((np.bincount(games, differs) == 0) & (contests.sides > 2))[games]] = np.nan


def _refuse_mixed_games(table: Table, contests: Contests) -> None:
    """With nothing but the day to go by, several firsts are the winners of several games.

    Where games are named, they may be the winners of a race's classes, which gets a notice.
    """
    is_named = table.cells.keys() & {"id", "event"}
    if not table.cells.keys() & ({"place"} if is_named else {"place", "own_result"}):
        return
    games = np.repeat(np.arange(contests.size), contests.sides)
    is_mixed = (np.bincount(games, contests.places == 1) > 1) & (contests.sides > 3)
    if not 2 * is_mixed.sum() >= (contests.sides > 3).sum() > 0 or "event" in table.layout.chosen:
        return
    if is_named:
        table.notice(
            "first places that are shared count as ties. If classes are placed apart, name their "
            "column too, as in --column event=Race+Class --column id=."
        )
    else:
        raise RankwireError(
            "its rows of one day have several winners, so they seem to be several games. Name the "
            "column that tells games apart with --column event=NAME, or give --column event= if "
            "each day is one game."
        )


def outcomes_of(seating: Seating) -> tuple[Floats, Floats, Array]:
    """By row, the two scores and the result of each game whose sides have a home and an away."""
    contests, is_own = seating.contests, ~seating.is_listed
    homes = contests.first_sides[:-1]
    aways = np.minimum(homes + 1, len(contests.places) - 1)
    home, away = (np.where(is_own, contests.scores[side], np.nan) for side in (homes, aways))
    lead = np.where(is_own, contests.places[aways] - contests.places[homes], np.nan)
    return home, away, results_of(lead, DRAW)


def _skip_non_starters(table: Table) -> None:
    """Leave out those who did not start, and a name such as TBA that never scores or wins."""
    cells, is_absent = table.cells, np.zeros(len(table), np.bool_)
    if places := cells.get("place"):
        is_absent = places.spread(places.words.is_in(WORDS["place"]["absent"]).to_numpy())
    names = stand_ins(cells["player"])
    if (names != "").any():
        names, trial = names.gather(cells["player"].codes), table.trial(np.arange(len(table)))
        teams = names.filter((_places(trial) == 1) | (_scores(trial) >= 1))
        is_nobody = (~names.is_in([*teams, ""])).to_numpy()
        games, _ = _games(trial)
        is_absent |= (np.bincount(games, ~is_nobody) < 2)[games] & np.isin(games, games[is_nobody])
        is_absent |= is_nobody
    table.skip(np.flatnonzero(is_absent), "as non-starters")


def _games(table: Table) -> tuple[Ints, Ints]:
    """As `_groups`, for games. Drops the columns that prove to be each player's own."""

    def by(roles: Iterable[str]) -> tuple[Ints, Ints]:
        keys = [table.cells[role] for role in roles if role in table.cells]
        return _groups(keys, np.zeros(len(table), np.int64))

    others = [*several("event", table.cells), "tournament", "round", "season"]
    others += ["date", "year", "month", "day"]
    # An id may number the rows, and a time may be how long each took.
    for role, roles in (("id", ["id", "season"]), ("time", [*others, "time"])):
        if role in table.cells:
            games, first_rows = by(roles)
            if role == "time" and _has_one_time_a_place(table, by(others)[0]):
                continue
            if 2 * (np.bincount(games) == 1).sum() <= len(table):
                break
            table.drop(role)
    else:
        games, first_rows = by(others)
    for role in table.cells.keys() & {"time", "status", "note", "completed", "forfeit", "void"}:
        if not _agree(table.cells[role].codes, games, first_rows).all():
            table.drop(role)
    return games, first_rows


def _has_one_time_a_place(table: Table, games: Ints) -> bool:
    """If so, times part no games, though a bunch may share one: each game would have a first."""
    if not (places := table.cells.get("place")):
        return False
    is_placed = places.spread(places.words.str.contains(_PLACE).to_numpy())
    agrees = _agree(table.cells["time"].codes, *_groups([places], games))
    return bool(is_placed.any() and agrees[is_placed].all())


def _with_blanks_last(table: Table, places: Floats, games: Ints) -> Floats:
    """Beside others' places, a blank is someone who did not finish, or did not win.

    So is a 0, unless each game has one, as it does where places count from 0.
    """
    if (places == 0).any():
        zeros = np.bincount(games, places == 0)[np.bincount(games, places >= 0) > 0]
        if zeros.min() == 0 or np.median(zeros) > 1:
            places[places == 0] = np.nan
    rows = np.flatnonzero(
        np.isnan(places) & (np.bincount(games, places > 0) > 0)[games] & ~table.bad
    )
    if len(rows) and "place" in table.cells:
        table.notice(f"has no place, so ties for last: {table.places(rows)}.")
    places[rows] = _UNCLASSIFIED
    return places


def _groups(keys: list[Cells], within: Ints | None = None) -> tuple[Ints, Ints]:
    """Number the rows' distinct keys in order of first sight. Also give each one's first row."""
    columns = [cells.ranks_by_row() for cells in keys]
    frame = pl.DataFrame(
        {str(n): each for n, each in enumerate([*columns, *[within] * (within is not None)])}
    )
    firsts = (
        frame.with_row_index()
        .select(pl.col("index").min().over(frame.columns))
        .to_series()
        .to_numpy()
    )
    is_first = firsts == np.arange(len(firsts))
    return (np.cumsum(is_first) - 1)[firsts], np.flatnonzero(is_first)


def _sides(table: Table, games: Ints, outcomes: Floats) -> tuple[Ints, Ints]:
    """As `_groups`, for sides. A driver's team is no side, as its drivers finish apart."""
    for role in ("side", "squad"):
        if (cells := table.cells.get(role)) and not cells.blank.any():
            sides, first_rows = _groups([cells], games)
            if role == "side" or _agree(outcomes, sides, first_rows).all():
                return sides, first_rows
            if (np.bincount(games[first_rows]) == 2).all() and "place" not in table.cells:
                table.notice(
                    f"players of one {table.layout.name(role)} have different results, so each "
                    "is rated alone. To rate them as sides, give each their side's result."
                )
        if role == "side" and cells and not cells.blank.all():
            table.reject_cells(role, cells.blank, "so its game is left out")
            return _groups([cells], games)
        if cells:
            table.drop(role)
    return np.arange(len(games)), np.arange(len(games))


def _agree(column: Floats, groups: Ints, first_rows: Ints) -> Array:
    """Which rows have the value of their group's first row."""
    firsts = column[first_rows][groups]
    return np.asarray((column == firsts) | (np.isnan(column) & np.isnan(firsts)))


def _places(table: Table) -> Floats:
    if cells := table.cells.get("place"):
        places = numbers(cells.words.str.extract(_PLACE)).copy()
        places[cells.words.is_in(WORDS["place"]["unclassified"]).to_numpy()] = _UNCLASSIFIED
        if table.understood(
            "place", np.isnan(places) & ~cells.blank, "not a place such as 1, T2 or DNF"
        ):
            table.cells.pop("own_result", None)
            return cells.spread(places)
    if cells := table.cells.get("own_result"):
        players = table.cells["player"]
        if (cells.folded.is_in(players.folded.implode()).to_numpy() | cells.blank).all():
            # Each row names the game's winner.
            has_won = players.folded_by_row() == cells.folded_by_row()
            return np.where(cells.spread(cells.blank), np.nan, 2.0 - has_won.to_numpy())
        codes, marks = cells.lookup(_RESULT_PLACES), cells.lookup(_MARKED_PLACES)
        if (codes == UNKNOWN).any() and not (marks == UNKNOWN).any():
            codes = marks
        if table.understood(
            "own_result", codes == UNKNOWN, "not a result such as W, D, L or 1, 0.5, 0"
        ):
            return cells.spread(np.where(codes > 0, codes, np.nan))
    return np.full(len(table), np.nan)


def _with_last_places(places: Floats, games: Ints) -> Floats:
    """Those who were not classified tie behind all who were."""
    last = np.zeros(games.max(initial=0) + 1)
    np.fmax.at(last, games, np.where(places == _UNCLASSIFIED, np.nan, places))
    return np.where(places == _UNCLASSIFIED, np.floor(last[games]) + 1, places)


def _scores(table: Table) -> Floats:
    if cells := table.cells.get("points"):
        scores = cells.numbers
        wrong = ~cells.blank & ~((scores >= 0) & (scores <= MAX_SCORE))
        if "place" in table.cells and (wrong.any() or key(table.layout.name("points")) != "score"):
            table.drop("points")  # Points for a place, or strokes against par, are no margin.
        elif table.understood("points", wrong, f"not a number from 0 to {MAX_SCORE:,}"):
            return cells.spread(np.where(wrong, np.nan, scores))
    return np.full(len(table), np.nan)


def _at_home(table: Table) -> Array:
    if cells := table.cells.get("at_home"):
        cells = Cells(cells.values.str.replace(r"^\S+ (vs\.?|@) \S+$", "$1"), cells.codes)
        codes = cells.lookup(_AT_HOME)
        if table.understood("at_home", codes == UNKNOWN, "not yes or no", optional=True):
            return cells.spread((codes != BLANK) & (codes == 1))
    return np.zeros(len(table), np.bool_)
