"""How a season may end: each team's final points, and its chance of each place."""

from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from rankwire.answers.kept import kept
from rankwire.answers.shapes import Prospect, Simulation
from rankwire.errors import RankwireError
from rankwire.forecasts.forecaster import Forecaster
from rankwire.forecasts.remainder import Fixtures, remainder_of
from rankwire.forecasts.round_robin import RoundRobin
from rankwire.forecasts.runs import play
from rankwire.forecasts.season import Scope, Season
from rankwire.ratings.league import League

MAX_TEAMS = 1000
"""The grid of places grows with the square of a group's size."""
MAX_SEATS = 500_000
"""One for each player in each open game."""
MAX_RUNS = 1_000_000
MAX_MEETINGS = 100
MAX_SEED = 2**53
_MOST_STEPS = 6 * 10**9
"""Each run takes a step for each seat and for each pair of teams. These take about ten seconds."""
_MOST_TOTALS = 20_000_000
"""Each team's points in each run are held for the percentiles."""


class Sampling(NamedTuple):
    """How to simulate."""

    runs: int = 10_000
    seed: int = 0
    round_robin: int | None = None
    """Add games until each pair in a group meets this often."""

    def check(self) -> None:
        bounds = (1, MAX_RUNS), (0, MAX_SEED), (1, MAX_MEETINGS)
        for name, value, (least, most) in zip(self._fields, self, bounds, strict=True):
            is_valid = isinstance(value, int | np.integer) and least <= value <= most
            if not is_valid and (name, value) != ("round_robin", None):
                raise RankwireError(
                    f"{name} is {value!r:.80}; it must be a whole number from {least} to {most:,}."
                )


class Simulator:
    """It is built while the league stands still. `run` does not need the league."""

    def __init__(
        self, league: League, scope: Scope, sampling: Sampling, forecaster: Forecaster
    ) -> None:
        season = Season.of(league, scope, looking_ahead=True)
        _limit("teams", len(season.teams), MAX_TEAMS)
        fixtures, missing = _completed(
            season, Fixtures.of(season, scope.before), sampling.round_robin
        )
        _limit("players in its open games", len(fixtures.contests.teams), MAX_SEATS)
        self._sizes = np.bincount(season.groups)[season.groups]
        steps = len(fixtures.contests.teams) + int(self._sizes.sum()) // 2 + 1
        most = min(_MOST_STEPS // steps, _MOST_TOTALS // max(len(season.teams), 1))
        if sampling.runs > most:
            raise RankwireError(f"A season of this size takes at most {most:,} runs.")

        tallies = season.tallies()
        self._remainder = remainder_of(season, tallies, fixtures, forecaster)
        ids = league.ledger.teams.texts.take(season.teams[: len(season.groups)]).tolist()
        self._teams = [
            (team, league.roster.name(team), season.group_names[group], points)
            for team, group, points in zip(
                ids, season.groups.tolist(), tallies["points"].tolist(), strict=False
            )
        ]
        self._answer = Simulation(
            league=league.id,
            version=league.version,
            season=season.season,
            runs=int(sampling.runs),
            seed=int(sampling.seed),
            open_games=fixtures.contests.size,
            missing_games=missing,
            notices=season.notices + _notices(season, fixtures, missing),
            teams=[],
        )
        self._running = Lock()

    def run(self) -> Simulation:
        """The season is played on the first call only."""
        with self._running:
            if len(self._answer.teams) < len(self._teams):
                self._answer = replace(self._answer, teams=self._prospects())
        return self._answer

    def _prospects(self) -> list[Prospect]:
        found = play(self._remainder, self._answer.runs, self._answer.seed)
        mean_places = (found.places * np.arange(found.places.shape[1])).sum(axis=1)
        points = np.column_stack([found.mean_points, found.low_points, found.high_points]).tolist()
        return [
            Prospect(*self._teams[team], *points[team], found.places[team, :size].tolist())  # type: ignore[call-arg]
            for team, size in zip(
                np.lexsort((mean_places, self._remainder.groups)).tolist(), self._sizes, strict=True
            )
        ]


def simulator(
    league: League, scope: Scope, sampling: Sampling, forecaster: Callable[[int | None], Forecaster]
) -> Simulator:
    """`forecaster` takes `scope.before`. Raises RankwireError past a limit."""
    sampling.check()
    return kept(
        league,
        (scope, sampling),
        lambda: Simulator(league, scope, sampling, forecaster(scope.before)),
    )


def _limit(what: str, count: int, most: int) -> None:
    if count > most:
        raise RankwireError(
            f"The season has {count:,} {what}; a simulation takes {most:,} at most."
        )


def _completed(season: Season, fixtures: Fixtures, meetings: int | None) -> tuple[Fixtures, int]:
    """Add any round robin that was asked for. Also count the games that one would still need."""
    if not RoundRobin.suits(season):
        if meetings:
            raise RankwireError("A round robin is for games between two single teams.")
        return fixtures, 0
    schedule = RoundRobin(season)
    if not meetings:
        return fixtures, schedule.count_missing(schedule.meetings)
    _limit("games to add", schedule.count_missing(meetings), MAX_SEATS // 2)
    return fixtures.with_more(*schedule.missing(meetings)), 0


def _notices(season: Season, fixtures: Fixtures, missing: int) -> list[str]:
    notices, offer = [], " Add them as scheduled games"
    if RoundRobin.suits(season):
        offer += (
            ", or complete a round robin with --round-robin 2 (round_robin=2), for each pair to "
            "meet twice"
        )
    if not fixtures.contests.size:
        notices.append(
            "The season has no open games, so these places are the table as it stands. "
            f"Are its fixtures missing?{offer}."
        )
    elif missing:
        notices.append(
            f"Only the listed games were played, and they are {missing:,} short of a round robin. "
            f"Are fixtures missing?{offer}."
        )
    if fixtures.without_clocks:
        notices.append(
            "Games under way with no fraction_played were taken as half played: "
            f"{fixtures.without_clocks:,}."
        )
    if races := fixtures.races_under_way:
        notices.append(
            f"Games of over two sides that are under way were played from the start: {races:,}."
        )
    return notices
