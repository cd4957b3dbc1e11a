"""Who played, where a row has more than a column for each of two teams.

That is both teams in one cell, partners in one cell or in a column each, or any number of players.
"""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from rankwire.columns.arrays import Floats
from rankwire.errors import RankwireError
from rankwire.league.contests import Contests
from rankwire.league.fields import AWAY_WIN, HOME_WIN, NO_RESULT
from rankwire.limits import MAX_PLAYERS
from rankwire.readers.report import quoted
from rankwire.readers.tables.cells import UNKNOWN, Array, Cells
from rankwire.readers.tables.layout import TEAMS, pair, several
from rankwire.readers.tables.roles import VERSUS
from rankwire.readers.tables.seating import Seating
from rankwire.readers.tables.spelling import ANY_SEPARATOR, folded, split_partners
from rankwire.readers.tables.table import Table
from rankwire.readers.tables.vocabulary import WORDS, key

_TAG = re.compile("[A-Z]{2,3}").fullmatch
_LIST = r"^[\[(].*[\])]$"
"""As pandas writes a list into a CSV."""
_LIST_ITEM = r"""'[^']*'|"[^"]*"|[^,'"\s\[\]()][^,\[\]()]*"""


def split_matchups(table: Table) -> None:
    """Make `home` and `away` of cells such as "Ana vs Ben", or "Ana @ Ben" for a visit."""
    cells = table.cells.pop("matchup")
    # A word comes before a dash, which may be part of a name.
    by_word = cells.values.str.extract_groups(r"(?i)^(.+?)\s+(v|vs|vs\.|@)\s+(.+)$").struct
    by_any = cells.values.str.extract_groups(f"(?i)^(.+?){VERSUS}(.+)$").struct
    first, between, second = (by_word.field(n).fill_null(by_any.field(n)) for n in "123")
    table.reject(
        cells.rows(first.is_null().to_numpy()),
        lambda row: f"{table.layout.name('home')} is {quoted(cells[row])}, not two teams",
    )
    is_visit = between.str.to_lowercase().is_in(WORDS["versus"]["away"]).fill_null(False)
    table.layout.score_unclear = bool(is_visit.any()) and "score" in table.cells
    for role, names in zip(TEAMS, ((second, first), (first, second)), strict=True):
        table.cells[role] = Cells(names[0].zip_with(is_visit, names[1]).fill_null(""), cells.codes)


def seat_players(table: Table, separator: str | None) -> None:
    """Give the table a seating if its rows have over two players."""
    if "finishers" in table.cells:
        _seat_finishers(table)
        return
    if "players" in table.cells:
        _seat_listed_players(table)
    if "others" in table.cells:
        _seat_other_players(table)
    if table.seating:
        return
    if table.cells.keys() & {"home 2", "away 2"}:
        lineups = [_filled(_by_row(table, several(role, table.cells))) for role in TEAMS]
    elif split := _split_cells(table, separator):
        lineups = split
    else:
        return
    # One player on a foosball table may be written in both its positions.
    table.seat(Seating.of_lineups(*(each.list.unique(maintain_order=True) for each in lineups)))


def sides_named(seating: Seating, winners: Cells) -> Array | None:
    """By row, which of two sides has the player or the line-up that a cell names.

    UNKNOWN if it names players who are not one side of that game, and NO_RESULT if it names none.
    """
    known, contests = folded(seating.names), seating.contests
    is_one = winners.folded.is_in(known.implode())
    parts = split_partners(winners.values)
    first, last = (
        winners.folded.zip_with(is_one, folded(each))
        for each in (parts.list.first(), parts.list.last())
    )
    is_name = (first.is_in(known.implode()) & (first != "")).to_numpy()
    if not is_name.any():
        return None
    sides = np.repeat(np.arange(len(contests.places)), contests.players)
    rows = np.repeat(np.arange(contests.size), contests.sides)[sides]
    found = np.full((2, contests.size), UNKNOWN)
    for named, results in zip((first, last), found, strict=True):
        seats = (known.gather(contests.teams) == named.gather(winners.codes[rows])).to_numpy()
        is_home = sides[seats] == contests.first_sides[rows[seats]]
        results[rows[seats]] = np.where(is_home, HOME_WIN, AWAY_WIN)
    return np.where(
        winners.spread(is_name), np.where(found[0] == found[1], found[0], UNKNOWN), NO_RESULT
    )


def _by_row(table: Table, roles: Sequence[str]) -> list[pl.Series]:
    """The names in these columns, with null where there is no player."""
    columns = (table.cells[role] for role in roles)
    return [
        cells.values.set(cells.words.is_in(WORDS["no_player"]), None).gather(cells.codes)
        for cells in columns
    ]


def _filled(columns: Sequence[pl.Series]) -> pl.Series:
    return pl.select(pl.concat_list(map(pl.lit, columns)).list.drop_nulls()).to_series()


def _split_cells(table: Table, separator: str | None) -> list[pl.Series] | None:
    """Each side's players by row, if every cell has several: "Brighton & Hove" is one team."""
    if separator == "":
        return None
    home, away = (table.cells[role] for role in TEAMS)
    names = pl.concat([home.values, away.values])
    names = names.filter(names != "")
    if separator is None and len(names) and names.str.contains(_LIST).all():
        lists = [cells.values.str.extract_all(_LIST_ITEM) for cells in (home, away)]
    elif separator := separator or _separator(table, names):
        lists = [cells.values.str.split(separator) for cells in (home, away)]
    else:
        return None
    table.how.append("partners in one cell")
    trimmed = pl.element().str.strip_chars().str.replace(r"""^['"](.*)['"]$""", "$1")
    return [
        each.list.eval(trimmed).gather(cells.codes)
        for each, cells in zip(lists, (home, away), strict=True)
    ]


def _separator(table: Table, names: pl.Series) -> str | None:
    candidates = names.filter(names.str.contains(ANY_SEPARATOR)).to_list()
    joined = "\n".join(candidates)
    for separator in (each for each in WORDS["partners"] if each in joined):
        split = ([part.strip() for part in name.split(separator)] for name in candidates)
        parts = [each for each in split if len(each) > 1 and all(each)]
        firsts, lasts = {each[0] for each in parts}, {each[-1] for each in parts}
        # "Lee, Ann" is one player. Only partners often stand both before and after a comma.
        changes_places = 3 * len(firsts & lasts) > len(firsts | lasts)
        # In "Santos/SP", the capitals are the club's state or country.
        is_tagged = all(map(_TAG, lasts)) and not all(map(_TAG, firsts))
        if is_tagged:
            continue
        if separator == "," and not changes_places:
            if len(parts) == len(names) and "team" in key(table.layout.name("home")):
                table.notice('each name is one team. If it lists partners, give --partners ",".')
            continue
        if len(parts) == len(names):
            return str(separator)
        if changes_places or 2 * len(parts) > len(names):
            table.notice(
                f"only some names have {quoted(separator.strip())}, so each is one team. If it "
                f"stands between partners, give --partners {quoted(separator)}."
            )
            break
    return None


def _seat_other_players(table: Table) -> None:
    """Each plays alone if each has a score or a place, or one is the winner. Else they pair off."""
    roles = [*TEAMS, *several("others", table.cells)]
    columns = _by_row(table, roles)
    while len(columns) > 2 and columns[-1].null_count() == len(table):
        columns.pop()
        table.drop(roles.pop())
    if len(roles) == 2:
        return
    scored = [*pair("score"), *several("other_scores", table.cells)][: len(roles)]
    placed = several("places", table.cells)[: len(roles)]
    has_scores, has_places = (len(each) == len(roles) for each in (scored, placed))
    winners = _winners(table, columns)
    is_two_sided = table.cells.keys() & {"score", "home_score", "sets", "home_sets"}
    if has_scores or has_places or (winners is not None and not is_two_sided):
        scores = _numbers(table, scored if has_scores else (), len(roles))
        places = _numbers(table, placed if has_places else (), len(roles))
        if winners is not None and not has_places:
            places = _places_behind(table, winners, scores)
        _seat_everyone(table, columns, places, scores)
        return
    half = len(roles) // 2
    home, away = ("+".join(map(table.layout.name, each)) for each in (roles[:half], roles[half:]))
    advice = f"--column {quoted(f'home={home}')} --column {quoted(f'away={away}')}"
    if len(roles) % 2:
        raise RankwireError(
            f"it has {len(roles)} players a row, but no score or place for each. Say who played "
            f"together, as in {advice}."
        )
    table.notice(f"{home} are taken to have played {away}. For other partners, change {advice}.")
    for role in roles[2:]:
        del table.cells[role]
    table.seat(Seating.of_lineups(_filled(columns[:half]), _filled(columns[half:])))


def _winners(table: Table, columns: Sequence[pl.Series]) -> Array | None:
    """By row and column, whether `result` names that player. None unless it mostly names one."""
    if not (cells := table.cells.get("result")):
        return None
    winner = cells.folded_by_row()
    named = np.column_stack([(folded(each) == winner).fill_null(False) for each in columns])
    if not named.any() and (cells.numbers > 2).any():  # It gives the winner's number.
        named = cells.spread(cells.numbers)[:, None] == np.arange(1, len(columns) + 1)
    is_given = ~cells.spread(cells.blank)
    if 2 * named.any(axis=1).sum() <= is_given.sum():
        return None
    if not table.cells.keys() & {"score", "home_score"} or "other_scores" in table.cells:
        table.reject(
            np.flatnonzero(is_given & ~named.any(axis=1)),
            lambda row: f"{table.shown('result', row)}, not one of the game's players",
        )
    return named


def _places_behind(table: Table, winners: Array, scores: Floats) -> Floats:
    """The winner is first, and the rest follow by their scores, or else tie."""
    has_winner = np.asarray(winners.any(axis=1))
    own = np.where(winners, scores, 0).sum(axis=1, keepdims=True)
    is_beaten, is_undercut = (
        (each).any(axis=1) & has_winner for each in (scores > own, scores < own)
    )
    low_wins = is_beaten.sum() > is_undercut.sum()
    table.reject(
        np.flatnonzero(is_undercut if low_wins else is_beaten),
        lambda row: f"{table.shown('result', row)}, but another player has a better score",
    )
    if low_wins:
        table.notice("the winner has the lowest score, so give --set low_score_wins=true.")
    signed = -scores if low_wins else scores
    ahead = sum(
        (each[:, None] > signed) & ~won[:, None]
        for each, won in zip(signed.T, winners.T, strict=True)
    )
    return np.where(has_winner[:, None], np.where(winners, 1.0, 2.0 + ahead), np.nan)


def _numbers(table: Table, roles: Sequence[str], width: int) -> Floats:
    values = np.full((len(table), width), np.nan)
    for column, role in enumerate(roles):
        cells = table.cells[role]
        read = cells.numbers
        table.reject_cells(role, np.isnan(read) & ~cells.blank, "not a number")
        values[:, column] = cells.spread(read)
    return values


def _as_columns(lists: pl.Series) -> list[pl.Series]:
    widest = int(lists.list.len().fill_null(0).to_numpy().max(initial=1))
    if widest > MAX_PLAYERS:
        raise RankwireError(f"a cell names over {MAX_PLAYERS} players. Give each a row instead.")
    return [lists.list.get(number, null_on_oob=True) for number in range(widest)]


def _seat_listed_players(table: Table) -> None:
    columns = _as_columns(split_partners(*_by_row(table, ["players"])))
    if (winners := _winners(table, columns)) is None:
        names = map(table.layout.name, ("result", "players"))
        raise RankwireError("{} mostly names none of {}.".format(*names))
    scores = np.full(winners.shape, np.nan)
    _seat_everyone(table, columns, _places_behind(table, winners, scores), scores)


def _seat_finishers(table: Table) -> None:
    columns = _by_row(table, several("finishers", table.cells))
    if len(columns) == 1:
        columns = _as_columns(columns[0].str.split(">"))
    places = np.tile(np.arange(1.0, len(columns) + 1), (len(table), 1))
    _seat_everyone(table, columns, places, np.full_like(places, np.nan))


def _seat_everyone(
    table: Table, columns: Sequence[pl.Series], places: Floats, scores: Floats
) -> None:
    """Each player is a side. `places` and `scores` are by row and column."""
    is_seated = np.column_stack([column.is_not_null() for column in columns])
    is_seated[:, 0] = True  # A row with nobody in it is then named as a bad one.
    players = Cells.of(pl.concat(columns))
    seats = players.codes.reshape(len(columns), -1).T[is_seated]
    alone = np.ones(len(seats), np.int64)
    contests = Contests.of(
        is_seated.sum(axis=1), alone, seats, places[is_seated], scores[is_seated]
    )
    for role in table.cells.keys() & {"score", "result", "other_result", *pair("score")}:
        del table.cells[role]
    seating = Seating(players.values, contests, np.ones(len(table), np.bool_))
    table.seat(seating.take(np.arange(len(table))))
