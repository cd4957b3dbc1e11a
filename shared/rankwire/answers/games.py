"""A league's games in the shapes that users see. The league must stand still."""

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec import UNSET

from rankwire.answers.shapes import Game, Odds, Player, RatingChange, Side, TeamGame
from rankwire.columns.arrays import Floats, Ints, Numbers, Rows
from rankwire.columns.names import ABSENT
from rankwire.columns.times import NO_TIME, format_time
from rankwire.errors import ConvergenceError
from rankwire.forecasts.forecaster import Forecaster
from rankwire.forecasts.live import UnderWay
from rankwire.league.fields import NO_SEASON, RESULTS, STATUSES
from rankwire.league.history import lineups_of
from rankwire.methods.registry import ELO
from rankwire.ratings.league import League
from rankwire.ratings.queries import GameView, TeamHistory

_ODDS = list(Odds.__struct_fields__)
_HIDDEN = Player(None, None)
_NO_RIVAL = Side(None, None, None, None, None)


def describe_games(
    league: League,
    games: Ints | Numbers,
    forecaster: Callable[[], Forecaster],
    *,
    ratings: bool = False,
) -> list[Game]:
    """`forecaster` is called only if some game is open. With `ratings`, each lists its changes."""
    view, stages = GameView.of(league, games), league.ledger.stages.texts
    sides, described = _Sides(view), []
    odds, live = _forecasts(view, forecaster)
    changes = _changes(
        view, sides.players, [each.name for each in league.now.sequential()] * ratings
    )
    spans = pairwise(view.contests.first_sides.tolist())
    for number, (game_id, row, (first, end)) in enumerate(
        zip(view.ids(), _dicts(view.rows), spans, strict=True)
    ):
        game = Game(
            game_id=game_id,
            played_at=None if row["played_at"] == NO_TIME else format_time(row["played_at"]),
            status=STATUSES[row["status"]],
            home=sides.side(first) if end - first == 2 else None,
            away=sides.side(first + 1) if end - first == 2 else None,
            result=RESULTS[row["result"]],
            neutral=row["neutral"],
            season=None if row["season"] == NO_SEASON else row["season"],
            stage=None if row["stage"] == ABSENT else stages[row["stage"]] or None,
            revision=row["revision"],
            sequence=row["sequence"] or UNSET,
            game_weight=UNSET if row["game_weight"] == 1 else row["game_weight"],
            fraction_played=UNSET if np.isnan(row["fraction_played"]) else row["fraction_played"],
            forecast=odds.get(number),
            live=live.get(number, UNSET),
        )
        if end - first > 2:
            game.sides = sides.by_place(first, end)
        if ratings:
            game.ratings = [
                each
                for seat in range(sides.seats[first], sides.seats[end])
                for each in changes(seat)
            ]
        described.append(game)
    return described


def describe_history(league: League, team: int, offset: int, limit: int) -> list[TeamGame]:
    """A team's rated games, the latest first."""
    history = TeamHistory.of(league, team, offset, limit)
    view, sides, described = history.view, _Sides(history.view), []
    changes = _changes(
        view, sides.players, [each.name for each in league.now.sequential() if each.name != ELO]
    )
    columns = (
        history.seat,
        history.side,
        history.rival,
        history.venues,
        history.outcomes,
        view.contests.sides,
    )
    for game_id, play, seat, own, rival, venue, outcome, count in zip(
        view.ids(), _dicts(view.plays), *(column.tolist() for column in columns), strict=True
    ):
        side, other = sides.side(own), sides.side(rival) if rival >= 0 else _NO_RIVAL
        assert side and other
        described.append(
            TeamGame(
                game_id=game_id,
                played_at=format_time(play["played_at"]),
                opponent=other.team,
                opponent_name=other.name,
                venue=venue,
                score=side.score,
                opponent_score=other.score,
                outcome=outcome,
                season=None if play["season"] == NO_SEASON else play["season"],
                elo_before=float(sides.before[seat]),
                elo_after=float(sides.after[seat]),
                opponent_elo=other.elo_before,
                partners=[each for each in side.players or () if each != sides.players(seat)]
                or UNSET,
                opponents=other.players,
                place=UNSET if rival >= 0 else sides.places[own],
                sides=UNSET if rival >= 0 else count,
                ratings=changes(seat) or UNSET,
            )
        )
    return described


class _Sides:
    """The sides of some games, each described when it is asked for: a race may have thousands."""

    def __init__(self, view: GameView) -> None:
        self._league, self._teams = view.league, view.contests.teams
        self._is_hidden = view.league.is_hidden(self._teams)
        self.seats = view.contests.first_seats.tolist()
        self.before, self.after = view.ratings(ELO)
        lineups = lineups_of(view.plays, view.contests)
        # A mean would give a hidden player's rating away.
        before, after = (
            lineups.mean(np.where(self._is_hidden, np.nan, each))
            for each in (self.before, self.after)
        )
        self._figures = [_known(each) for each in (view.scores(), before, after)]
        self.places = _known(view.finishes())

    def players(self, seat: int) -> Player:
        if self._is_hidden[seat]:
            return _HIDDEN
        team = (
            ""
            if self._teams[seat] == ABSENT
            else self._league.ledger.teams.texts[self._teams[seat]]
        )
        return Player(team, self._league.roster.name(team))

    def side(self, number: int) -> Side | None:
        """None for one that a void left out."""
        first, *others = players = list(map(self.players, range(*self.seats[number : number + 2])))
        score, before, after = (column[number] for column in self._figures)
        if others:
            return Side(
                None,
                " & ".join(each.name or "?" for each in players),
                score,
                before,
                after,
                players,
            )
        return None if first.team == "" else Side(first.team, first.name, score, before, after)

    def by_place(self, first: int, end: int) -> list[Side]:
        sides = []
        for number in sorted(
            range(first, end), key=lambda n: (self.places[n] is None, self.places[n])
        ):
            if side := self.side(number):
                side.place = self.places[number]
                sides.append(side)
        return sides


def _changes(
    view: GameView, players: Callable[[int], Player], methods: list[str]
) -> Callable[[int], list[RatingChange]]:
    """Return a function from a seat to its player's changes under these methods."""
    ratings = {method: view.ratings(method) for method in methods}

    def changes(seat: int) -> list[RatingChange]:
        team = players(seat).team
        return [
            RatingChange(
                team,
                method,
                float(before[seat]),
                None if np.isnan(after[seat]) else float(after[seat]),
            )
            for method, (before, after) in ratings.items()
            if team and not np.isnan(before[seat])
        ]

    return changes


def _forecasts(
    view: GameView, forecaster: Callable[[], Forecaster]
) -> tuple[dict[int, Odds], dict[int, Odds]]:
    """By game, for the open ones of two sides: the forecast and, with a clock, the live one."""
    wanted, seasons = view.is_open & (view.contests.sides == 2), view.seasons
    pregame: dict[int, Odds] = {}
    live: dict[int, Odds] = {}
    # The scores are still worth showing. A forecast gives the reason.
    with suppress(ConvergenceError):
        for season in np.unique(seasons[wanted]).tolist():
            games = np.flatnonzero(wanted & (seasons == season))
            odds = forecaster().odds(
                lineups_of(view.plays.take(games), view.contests.take(games)), season
            )
            pregame |= odds_by_game(games, odds)
            state = np.array([view.rows[name][games] for name in UnderWay._fields])
            # A clock with no score says nothing of who is winning.
            if (scored := ~np.isnan(state).any(axis=0)).any():
                odds[scored] = forecaster().scoring.odds(odds[scored], UnderWay(*state[:, scored]))
            has_clock = ~np.isnan(view.rows["fraction_played"][games])
            live |= odds_by_game(games[has_clock], odds[has_clock])
    return pregame, live


def odds_by_game(games: Ints, odds: Rows) -> dict[int, Odds]:
    return {
        game: Odds(*row) for game, row in zip(games.tolist(), odds[_ODDS].tolist(), strict=True)
    }


def _dicts(rows: Any) -> list[dict[str, Any]]:
    return [dict(zip(rows.dtype.names, row, strict=True)) for row in rows.tolist()]


def _known(values: Floats) -> list[float | None]:
    return [each if each == each else None for each in values.tolist()]
