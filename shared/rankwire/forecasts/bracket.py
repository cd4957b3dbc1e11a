"""A tournament's pairings and rounds, forecast from what was known before it began."""

from collections.abc import Sequence

import numpy as np

from rankwire.columns.arrays import Floats
from rankwire.forecasts.forecaster import Forecaster
from rankwire.forecasts.season import check_season, named_seasons
from rankwire.league.contests import Contests
from rankwire.league.history import Lineups
from rankwire.ratings.league import League

_STAGES = ("play-in", "tournament")


def chances(league: League, season: int, pairs: Sequence[tuple[str, str]]) -> Floats:
    """The chance that the first team of each pair wins on neutral ground."""
    numbers = {team: league.team(team) for team in {team for pair in pairs for team in pair}}
    first, second = (np.array([numbers[pair[side]] for pair in pairs], int) for side in (0, 1))
    forecaster = Forecaster(league, before=tournament_start(league, season))
    return forecaster.odds(Lineups.facing(first, second, neutral=True), season)["expected"]


def round_chances(
    lines: Sequence[Sequence[int]], forecaster: Forecaster, season: int | None
) -> Floats:
    """For each line of a draw, its exact chance of winning each round. An empty line is a bye.

    Games are on neutral ground, and one that is drawn goes either way alike.
    """
    count, sizes = len(lines), np.array(list(map(len, lines)))
    sides = Contests.of(
        np.ones(count, np.int64), sizes, np.array([t for line in lines for t in line])
    )
    is_entrant, beats = sizes > 0, np.zeros((count, count))
    one, other = np.nonzero(np.triu(np.outer(is_entrant, is_entrant), 1))
    pairs = sides.take(np.column_stack([one, other]).ravel())
    lineups = Lineups(pairs.teams, np.zeros(pairs.size, np.bool_), pairs.first_seats)
    beats[one, other] = forecaster.odds(lineups, season)["expected"]
    beats[other, one] = 1 - beats[one, other]

    alive, rounds, places = is_entrant.astype(np.float64), [], np.arange(count)
    for level in range(count.bit_length() - 1):
        can_meet = (places[:, None] ^ places) >> level == 1
        is_unopposed = ~(can_meet & is_entrant).any(axis=1)
        alive = alive * ((beats * can_meet * alive).sum(axis=1) + is_unopposed)
        rounds.append(alive)
    return np.column_stack(rounds)


def entrants(league: League, season: int) -> list[str]:
    """Every team that played in the season."""
    teams = league.history.lineups(np.flatnonzero(league.plays["season"] == season)).teams
    return league.ledger.teams.texts.take(np.unique(teams)).tolist()


def tournament_start(league: League, season: int) -> int:
    """When the tournament began or, if it has not, just after the season's last game."""
    plays = league.plays[league.plays["season"] == season]
    check_season(season, named_seasons(league.plays["season"]))
    stages = [n for n, stage in enumerate(league.ledger.stages.texts.tolist()) if stage in _STAGES]
    times = plays["played_at"][np.isin(league.ledger.rows["stage"][plays["game"]], stages)]
    return int(times[0] if len(times) else plays["played_at"][-1] + 1)
