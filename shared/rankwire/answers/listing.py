"""Games in the order of play, each with its ratings and the forecast from before it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import UNSET

from rankwire.answers.games import describe_games, odds_by_game
from rankwire.answers.shapes import Game
from rankwire.columns.arrays import Ints
from rankwire.errors import unknown
from rankwire.forecasts.backtest import Scorer
from rankwire.forecasts.calibration import BLEND
from rankwire.forecasts.forecaster import Forecaster
from rankwire.forecasts.season import Scope, check_season, counted_plays, named_seasons
from rankwire.forecasts.selection import Selected, stage_numbers
from rankwire.league.fields import FINAL, STATUSES, VOID, Result
from rankwire.ratings.league import League
from rankwire.ratings.queries import GameView

_RESULTS: dict[float, Result] = {1.0: "home", 0.5: "draw", 0.0: "away"}


class Filter(NamedTuple):
    """Which games to list. Each field that is set narrows them, and a void is never listed."""

    scope: Scope = Scope()
    start: int | None = None
    teams: Sequence[str | int] = ()
    """Games with any of these."""
    statuses: Sequence[str] = ()


def find_games(league: League, wanted: Filter) -> Ints:
    """The games' numbers, in the order of play. Raises NotFoundError for an unknown name."""
    plays, rows, (season, stages, before) = counted_plays(league), league.ledger.rows, wanted.scope
    chosen = np.ones(len(plays), np.bool_)
    if season is not None:
        check_season(season, named_seasons(plays["season"]))
        chosen &= plays["season"] == season
    if stages:
        chosen &= np.isin(rows["stage"][plays["game"]], stage_numbers(league, stages))
    if wanted.statuses:
        for status in set(wanted.statuses).difference(STATUSES[:VOID]):
            raise unknown("status", str(status), STATUSES[:VOID])
        chosen &= np.isin(
            rows["status"][plays["game"]], [STATUSES.index(s) for s in wanted.statuses]
        )
    if wanted.start is not None:
        chosen &= plays["played_at"] >= wanted.start
    if before is not None:
        chosen &= plays["played_at"] < before
    games = plays["game"][chosen]
    if wanted.teams:
        view, teams = GameView.of(league, games), list(map(league.team, wanted.teams))
        games = games[np.unique(view.seat_games[np.isin(view.contests.teams, teams)])]
    return league.ledger.in_order_of_play(games)


def list_games(
    league: League, games: Ints, before: int | None, forecaster: Callable[[int | None], Forecaster]
) -> list[Game]:
    """`games` must be in the order of play. A rated one's forecast is that of a backtest."""
    described = describe_games(league, games, partial(forecaster, before), ratings=True)
    view = GameView.of(league, games)
    is_duel, is_settled = view.contests.sides == 2, view.rows["status"] >= FINAL
    for game in np.flatnonzero(is_duel & is_settled).tolist():
        # A forfeit may name no winner.
        described[game].result = _RESULTS.get(float(view.plays["outcome"][game]))
    if len(rated := np.flatnonzero(is_duel & (view.places >= 0))):
        scorer = Scorer(league.history, Selected(view.places[rated], None))
        odds = scorer.run(league.settings, only_blend=True).models[BLEND].odds
        for game, forecast in odds_by_game(rated, odds).items():
            described[game].forecast = forecast
    if league.history.place_at(before) < len(league.plays):
        for game in np.flatnonzero(~is_settled).tolist():
            _drop_ratings(described[game])
    return described


def _drop_ratings(game: Game) -> None:
    """An open game shows today's ratings, which rest on games that were to be left out."""
    game.ratings = UNSET
    for side in filter(None, (game.home, game.away, *(game.sides or ()))):
        side.elo_before = side.elo_after = None
