"""Every pairing of a tournament, forecast from what was known before it began."""

from collections.abc import Sequence

import numpy as np

from rankwire.columns.arrays import Floats
from rankwire.errors import RankwireError
from rankwire.forecasts.forecaster import Forecaster
from rankwire.league.history import Lineups
from rankwire.ratings.league import League

_STAGES = ("play-in", "tournament")


def chances(league: League, season: int, pairs: Sequence[tuple[str, str]]) -> Floats:
    """The chance that the first team of each pair wins on neutral ground."""
    numbers = {team: league.team(team) for team in {team for pair in pairs for team in pair}}
    first, second = (np.array([numbers[pair[side]] for pair in pairs], int) for side in (0, 1))
    forecaster = Forecaster(league, before=_start(league, season))
    return forecaster.odds(Lineups.facing(first, second, neutral=True), season)["expected"]


def entrants(league: League, season: int) -> list[str]:
    """Every team that played in the season."""
    teams = league.history.lineups(np.flatnonzero(league.plays["season"] == season)).teams
    return league.ledger.teams.texts.take(np.unique(teams)).tolist()


def _start(league: League, season: int) -> int:
    """When the tournament began or, if it has not, just after the season's last game."""
    plays = league.plays[league.plays["season"] == season]
    if not len(plays):
        seasons = league.plays["season"]
        held = f" They run from {seasons.min()} to {seasons.max()}." if len(seasons) else ""
        raise RankwireError(f"The games hold no season {season}.{held}")
    stages = [n for n, stage in enumerate(league.ledger.stages.texts.tolist()) if stage in _STAGES]
    times = plays["played_at"][np.isin(league.ledger.rows["stage"][plays["game"]], stages)]
    return int(times[0] if len(times) else plays["played_at"][-1] + 1)
