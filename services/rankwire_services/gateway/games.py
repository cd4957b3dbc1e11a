"""A league's games as answers. Everything here needs the league to stand still."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
import orjson

from rankwire.decoding import decode_at
from rankwire.events import Status
from rankwire.forecasts import Forecaster
from rankwire.ratings.arrays import Floats, Ints, Numbers, Rows, kernel
from rankwire.ratings.elo import home_gain
from rankwire.ratings.games import FINAL, IN_PROGRESS, NO_RESULT, NO_SEASON, RESULTS, STATUSES
from rankwire.ratings.league import League
from rankwire.ratings.names import ABSENT
from rankwire.ratings.plays import judge, season_starts
from rankwire.ratings.solver import ConvergenceError
from rankwire.times import NO_TIME, format_time
from rankwire_services.gateway.responses import Game, Odds, Side, TeamGame

Forecasters = Callable[[int], Forecaster]
"""Gives a forecaster that knows the teams up to a number."""
_OUTCOMES: dict[float, Any] = {1.0: "win", 0.5: "draw", 0.0: "loss"}
_ODDS = list(Odds.__struct_fields__)


def select(
    league: League, statuses: Collection[Status], teams: Iterable[int], offset: int, limit: int
) -> tuple[int, Ints]:
    """Count the games that have one of these statuses and all these teams. List those on a page."""
    rows, codes = league.ledger.rows, [STATUSES.index(status) for status in statuses]
    wanted = np.isin(rows["status"], codes) if codes else np.ones(len(rows), np.bool_)
    for team in teams:
        aliases = [team, *np.flatnonzero(league.canonical == team).tolist()]
        wanted &= np.isin(rows["home"], aliases) | np.isin(rows["away"], aliases)
    games = np.flatnonzero(wanted)
    total, end, earliest_first = len(games), offset + limit, bool(codes) and max(codes) < FINAL
    if end < total:  # Sort only the games that can reach the page.
        times = rows["played_at"][games] if earliest_first else ~rows["played_at"][games]
        games = games[times <= np.partition(times, end)[end]]
    ordered = league.ledger.games.in_order_of_play(games)
    return total, ordered[:: 1 if earliest_first else -1][offset:end]


def describe(league: League, games: Ints | Numbers, forecasters: Forecasters) -> list[Game]:
    ledger, rows = league.ledger, league.ledger.rows.take(games)
    teams = np.array([rows["home"], rows["away"]], np.int64)
    aliased = (teams != ABSENT) & (teams < len(league.canonical))
    teams[aliased] = league.canonical[teams[aliased]]
    before = _elo_before_finals(league, rows)
    odds: dict[int, Odds] = {}
    is_open, seasons = (rows["status"] < FINAL) & (teams[0] != teams[1]), _seasons(league, rows)
    for season in np.unique(seasons[is_open]).tolist():
        places = np.flatnonzero(is_open & (seasons == season))
        before[:, places] = league.elo.ratings(league.plays, season)[teams[:, places]]
        found = _odds(forecasters, teams[:, places], rows["neutral"][places], season)
        odds.update(zip(places.tolist(), found, strict=False))
    gains = _gains(league.elo.rules, rows, before)
    homes = _sides(league, teams[0], rows["home_score"], before[0], gains)
    aways = _sides(league, teams[1], rows["away_score"], before[1], -gains)
    fields = ["game", "played_at", "status", "result", "neutral", "season", "stage", "revision"]
    return [
        Game(
            game_id=ledger.ids.texts[game],
            played_at=None if time == NO_TIME else format_time(time),
            status=STATUSES[status],
            home=homes[place],
            away=aways[place],
            result=RESULTS[result],
            neutral=neutral,
            season=None if season == NO_SEASON else season,
            stage=None if stage == ABSENT else ledger.stages.texts[stage] or None,
            revision=revision,
            forecast=odds.get(place),
        )
        for place, (game, time, status, result, neutral, season, stage, revision) in enumerate(
            rows[fields].tolist()
        )
    ]


def history(league: League, team: int, offset: int, limit: int) -> list[TeamGame]:
    """A team's rated games, the latest first."""
    last = int(league.elo.teams["last"][team])
    plays = league.plays.take(_places(league.plays, team, last, offset, limit))
    rows = league.ledger.rows.take(plays["game"])
    gains = _gains(league.elo.rules, rows, np.array([plays["home_before"], plays["away_before"]]))
    games = []
    for play, row, gain in zip(plays, rows, gains.tolist(), strict=True):
        at_home = play["home"] == team
        own, other = ("home", "away") if at_home else ("away", "home")
        opponent, elo = league.ledger.teams.texts[play[other]], float(play[f"{own}_before"])
        games.append(
            TeamGame(
                game_id=league.ledger.ids.texts[play["game"]],
                played_at=format_time(play["played_at"]),
                opponent=opponent,
                opponent_name=league.roster.name(opponent),
                venue="neutral" if play["neutral"] else "home" if at_home else "away",
                score=_known(row[f"{own}_score"]),
                opponent_score=_known(row[f"{other}_score"]),
                outcome=_OUTCOMES[float(play["outcome"] if at_home else 1 - play["outcome"])],
                season=None if play["season"] == NO_SEASON else int(play["season"]),
                elo_before=elo,
                elo_after=elo + gain if at_home else elo - gain,
                opponent_elo=float(play[f"{other}_before"]),
            )
        )
    return games


def warm_up() -> None:
    """Load, or on the first run compile, the kernels, so that no subscriber waits for that."""
    game = {"league": "a", "played_at": "1970-01-01", "home": 0, "result": "home"}
    events = [game | {"game_id": n, "away": n, "status": STATUSES[n % 3]} for n in range(1, 20)]
    league = League()
    league.add(decode_at(list(map(orjson.dumps, events)), now=0).batches["a"])
    describe(league, select(league, (), (), 0, 20)[1], lambda _: Forecaster(league))
    history(league, 0, 0, 1)


def _elo_before_finals(league: League, rows: Rows) -> Floats:
    """A row for the home sides and one for the away sides. NaN for a game that is not rated."""
    before = np.full((2, len(rows)), np.nan)
    times = rows["played_at"][rows["status"] == FINAL]
    if len(times):
        start, end = np.searchsorted(league.plays["played_at"], [times.min(), times.max() + 1])
        plays = league.plays[start:end]
        plays = plays.take(np.flatnonzero(np.isin(plays["game"], rows["game"])))
        order = np.argsort(rows["game"])
        places = order[np.searchsorted(rows["game"][order], plays["game"])]
        before[:, places] = plays["home_before"], plays["away_before"]
    return before


def _seasons(league: League, rows: Rows) -> Ints:
    """The season that each game would count in if it ended now."""
    seasons, starts = rows["season"], season_starts(league.settings.season_start)
    if len(starts):
        by_date = np.searchsorted(starts, rows["played_at"], side="right")
        seasons = np.where(seasons == NO_SEASON, by_date, seasons)
    running: Ints = np.maximum(seasons, league.elo.season, dtype=np.int64)
    return running


def _odds(forecasters: Forecasters, teams: Ints, neutral: Any, season: int) -> list[Odds]:
    try:
        odds = forecasters(int(teams.max())).odds(teams[0], teams[1], neutral, season)
    except ConvergenceError:
        return []  # The scores are still worth showing. The forecast route gives the reason.
    return [Odds(*row) for row in odds[_ODDS].tolist()]


def _sides(
    league: League, teams: Ints, scores: Floats, before: Floats, gains: Floats
) -> list[Side | None]:
    texts = league.ledger.teams.texts
    ids = ("" if team == ABSENT else texts[team] for team in teams.tolist())
    figures = np.array([scores, before, before + gains]).T.tolist()
    return [
        Side(team, league.roster.name(team), *map(_known, row)) if team else None
        for team, row in zip(ids, figures, strict=True)
    ]


def _known(value: float) -> float | None:
    return float(value) if value == value else None


@kernel
def _gains(rules: Rows, rows: Rows, before: Floats) -> Floats:
    """What each home side gains by the score as it stands. NaN if there is none to go by."""
    gains = np.full(len(rows), np.nan)
    for i in range(len(rows)):
        row = rows[i]
        scored = row.result != NO_RESULT or not np.isnan(row.home_score - row.away_score)
        if scored and row.status in (IN_PROGRESS, FINAL):
            outcome, margin = judge(row.home_score, row.away_score, row.result)
            gains[i] = home_gain(rules[0], before[0, i], before[1, i], row.neutral, outcome, margin)
    return gains


@kernel
def _places(plays: Rows, team: int, place: int, offset: int, limit: int) -> Ints:
    """Walk back through a team's plays from its last, at `place`."""
    places, count = np.empty(limit, np.int64), -offset
    while place >= 0 and count < limit:
        if count >= 0:
            places[count] = place
        count += 1
        play = plays[place]
        place = play.home_previous if play.home == team else play.away_previous
    return places[: max(count, 0)]
