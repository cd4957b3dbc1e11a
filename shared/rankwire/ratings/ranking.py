"""A league's ratings put in order, and the ranking document that shows them."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np

from rankwire.errors import unknown
from rankwire.ratings import massey
from rankwire.ratings.arrays import Floats, Ints, Rows
from rankwire.ratings.elo import Elo
from rankwire.ratings.league import League
from rankwire.ratings.roster import Roster
from rankwire.ratings.texts import SORT_KEY, Texts
from rankwire.settings import Settings
from rankwire.times import DAY

Method = Literal["elo", "massey"]
METHODS: tuple[Method, ...] = get_args(Method)
_STATUSES = np.array(["ranked", "provisional", "inactive"])
_RANKED, _PROVISIONAL, _INACTIVE = range(3)
_MOST_MIN_GAMES = 10


@dataclass(frozen=True)
class Ranking:
    """One method's table at one version. Later events leave it as it is, display names aside."""

    league: str
    method: Method
    version: int
    teams: Ints
    """Team numbers in the table's order. Each array here is in that order."""
    ranks: Ints
    """0 for a team that is not ranked."""
    columns: dict[str, Any]
    """Arrays, from `rating` on."""
    ids: Texts
    roster: Roster
    facts: dict[str, Any] = field(default_factory=dict)
    """What the document says of the whole league, such as Massey's fitted home advantage."""
    fit: massey.Fit | None = None

    def __len__(self) -> int:
        return len(self.teams)

    def table(self, places: slice | Ints = slice(None)) -> dict[str, list[Any]]:
        """The entries at `places`, a list for each field. What is not known is None."""
        ids = self.ids.take(self.teams[places]).tolist()
        table: dict[str, list[Any]] = {
            "rank": [rank or None for rank in self.ranks[places].tolist()],
            "team": ids,
            "name": list(map(self.roster.name, ids)),
        }
        for name, column in self.columns.items():
            values = _STATUSES[column[places]] if name == "status" else column[places]
            if values.dtype.kind == "f" and np.isnan(values).any():
                values = np.where(np.isnan(values), None, values.astype(object))
            table[name] = values.tolist()
        return table

    def entries(self, places: slice | Ints = slice(None)) -> list[dict[str, Any]]:
        table = self.table(places)
        return [dict(zip(table, row, strict=False)) for row in zip(*table.values(), strict=True)]

    def document(self, offset: int = 0, limit: int | None = None) -> dict[str, Any]:
        return {
            "league": self.league,
            "method": self.method,
            "version": self.version,
            "total": len(self),
            **self.facts,
            "rankings": self.entries(slice(offset, None if limit is None else offset + limit)),
        }

    def place(self, team: int) -> int | None:
        """Where the team with this number stands in the table, from 0, if it is listed."""
        places = np.flatnonzero(self.teams == team)
        return int(places[0]) if len(places) else None

    def offset_around(self, place: int, limit: int) -> int:
        """Where the full page of `limit` entries starts that has `place` nearest its middle."""
        return max(0, min(place - limit // 2, len(self) - limit))


def rank(league: League, method: Method = "elo", before: int | None = None) -> Ranking:
    """Rank the league on the games before `before`. Raises if Massey does not converge."""
    if method not in METHODS:
        raise unknown("method", str(method), METHODS)
    plays, elo = league.before(before)
    ids, settings, count = league.ledger.teams.texts, league.settings, len(elo.teams)
    fit, facts, extras = None, {}, {}
    if method == "elo":
        rating, games, wins, draws = (elo.teams[n] for n in ("rating", "games", "wins", "draws"))
    else:
        fit = massey.fit(plays, count, settings.massey, league.ledger.rows)
        rating, (games, wins, draws) = fit.rating, _tally(plays[fit.start :], count)
        facts = {"home_advantage": fit.home_advantage}
        extras = {"component": _components(fit.component, games, ids), **fit.details}

    teams = np.flatnonzero(games)
    status = _statuses(plays, elo, teams, games[teams], settings)
    apart = fit is not None and settings.massey.ridge == 0
    section = (extras["component"][teams] if apart else 0) + (status != _RANKED) * (count + 1)
    keys = _sorted(ids, teams, section, _descending(rating[teams]))
    order = np.ascontiguousarray(keys["text"])
    statuses = np.empty(count, np.uint8)
    statuses[teams] = status

    columns = {
        "rating": rating[order] + 0.0,  # Never -0.0.
        "games": games[order],
        "wins": wins[order],
        "draws": draws[order],
        "losses": (games - wins - draws)[order],
        "status": statuses[order],
    } | {name: column[order] for name, column in extras.items()}
    ranks = _ranks(keys) * (columns["status"] == _RANKED)
    return Ranking(
        league.id, method, league.version, order, ranks, columns, ids, league.roster, facts, fit
    )


def _tally(plays: Rows, count: int) -> tuple[Ints, Ints, Ints]:
    """Each team's games, wins and draws."""
    points = (2 * plays["outcome"]).astype(np.int64)
    at_home = np.bincount(3 * plays["home"] + points, minlength=3 * count)
    away = np.bincount(3 * plays["away"] + 2 - points, minlength=3 * count)
    losses, draws, wins = (at_home + away).reshape(count, 3).T
    return losses + draws + wins, wins, draws


def _statuses(plays: Rows, elo: Elo, teams: Ints, games: Ints, settings: Settings) -> Ints:
    if not len(teams):
        return teams
    least = settings.min_games
    if least is None:
        least = min(_MOST_MIN_GAMES, games.sum() / len(games) / 4)
    active_from = elo.last_season_start
    if settings.inactive_days is not None:
        times = plays["played_at"]
        active_from = int(np.searchsorted(times, times[-1] - round(settings.inactive_days * DAY)))
    inactive = elo.teams["last"][teams] < active_from
    return np.where(inactive, _INACTIVE, np.where(games < least, _PROVISIONAL, _RANKED))


def _components(labels: Any, games: Ints, ids: Texts) -> Ints:
    """Number the components from 1: the largest first, then by smallest team id."""
    teams = np.flatnonzero(games)
    numbers = np.ones(len(games), np.int64)
    sizes = np.bincount(labels[teams])
    if np.count_nonzero(sizes) > 1:
        in_order = labels[_sorted(ids, teams, -sizes[labels[teams]], 0)["text"]]
        found, first_places = np.unique(in_order, return_index=True)
        by_label = np.zeros(len(sizes), np.int64)
        by_label[found[np.argsort(first_places)]] = np.arange(1, len(found) + 1)
        numbers[teams] = by_label[labels[teams]]
    return numbers


def _descending(ratings: Floats) -> Ints:
    """A key that puts higher ratings first, and is equal for those equal to 6 decimals."""
    return np.rint(np.clip(ratings * -1e6, -9e18, 9e18)).astype(np.int64)


def _sorted(ids: Texts, teams: Ints, major: Any, minor: Any) -> Rows:
    keys = np.empty(len(teams), SORT_KEY)
    keys["major"], keys["minor"], keys["text"] = major, minor, teams
    return ids.sort(keys, shorter_first=False)


def _ranks(keys: Rows) -> Ints:
    """1, 2, 2, 4 within each section."""
    places = np.arange(len(keys))
    new_section = np.diff(keys["major"], prepend=-1) != 0
    new_rank = new_section | (np.diff(keys["minor"], prepend=0) != 0)
    ranks: Ints = np.maximum.accumulate(places * new_rank) + 1
    return ranks - np.maximum.accumulate(places * new_section)
