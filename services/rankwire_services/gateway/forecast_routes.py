"""The routes that say what happens next in a league. Their docstrings go into OpenAPI."""

import asyncio
from functools import partial
from typing import Annotated, Any

import msgspec
from litestar import Response, get
from litestar.params import QueryParameter
from msgspec.structs import replace

from rankwire.answers.matchups import find_lineups
from rankwire.answers.responses import Matchup
from rankwire.answers.shapes import Simulation, Standings
from rankwire.answers.simulation import MAX_MEETINGS, MAX_SEED, Sampling, Simulator, simulator
from rankwire.answers.standings import standings
from rankwire.forecasts.forecaster import Forecaster
from rankwire.forecasts.live import UnderWay
from rankwire.forecasts.season import Scope
from rankwire.league.fields import NO_SEASON
from rankwire.limits import MAX_SCORE
from rankwire_services.gateway.parameters import (
    MAX_LIMIT,
    Before,
    Limit,
    Lineup,
    Offset,
    TheCopy,
    answer,
    time_of,
)

MAX_RUNS = 100_000
"""Fewer than the command takes, since anybody who may read can ask."""

Score = Annotated[
    float | None, QueryParameter(ge=0, le=MAX_SCORE, description="So far, in a game under way.")
]
Season = Annotated[
    int | None, QueryParameter(gt=NO_SEASON, lt=-NO_SEASON, description="By default, the latest.")
]
Stages = Annotated[list[str] | None, QueryParameter(description="Only this stage. May repeat.")]


@get("/forecast")
async def get_forecast(
    copy: TheCopy,
    home: Lineup,
    away: Lineup,
    neutral: Annotated[bool, QueryParameter(description="Neither side is at home.")] = False,
    season: Annotated[
        int | None,
        QueryParameter(gt=NO_SEASON, lt=-NO_SEASON, description="A new one regresses ratings."),
    ] = None,
    before: Before = None,
    home_score: Score = None,
    away_score: Score = None,
    fraction_played: Annotated[
        float | None, QueryParameter(ge=0, le=1, description="It goes with both scores.")
    ] = None,
    newcomers: Annotated[bool, QueryParameter(description="Unknown ids are new players.")] = False,
) -> Response[Matchup]:
    """The chances of each result, and the expected margin, before a game or during it."""
    time, under_way = time_of(before), UnderWay.of(home_score, away_score, fraction_played)

    def forecast() -> Matchup:
        league = copy.league
        sides = find_lineups(league, home, away, newcomers)
        found = copy.forecaster(time).forecast(
            sides[0].numbers, sides[1].numbers, neutral, season, under_way
        )
        fields: dict[str, Any] = msgspec.structs.asdict(found)
        for side, (_, players) in zip(("home", "away"), sides, strict=True):
            fields[f"{side}_name"] = " & ".join(each.name or "" for each in players)
            fields[side] = players[0].team
            if len(players) > 1:
                fields |= {side: None, f"{side}_players": players}
        return Matchup(
            **fields, league=league.id, version=league.version, neutral=neutral, **copy.staleness
        )

    return answer(await copy.read(forecast, of_the_past=time is not None))


@get("/standings")
async def get_standings(
    copy: TheCopy,
    season: Season = None,
    stage: Stages = None,
    before: Before = None,
    limit: Limit = MAX_LIMIT,
    offset: Offset = 0,
) -> Response[Standings]:
    """A season's table: by points, score difference and then scores made, within each group."""
    scope = Scope(season, tuple(stage or ()), time_of(before))

    def describe() -> Response[Standings]:
        found = standings(copy.league, scope, slice(offset, offset + limit))
        return answer(replace(found, **copy.staleness))

    return await copy.read(describe, of_the_past=True)


@get("/simulation")
async def get_simulation(
    copy: TheCopy,
    season: Season = None,
    stage: Stages = None,
    before: Annotated[str | None, QueryParameter(description="Later games are unplayed.")] = None,
    runs: Annotated[int, QueryParameter(ge=1, le=MAX_RUNS, description="How many.")] = 10_000,
    seed: Annotated[
        int, QueryParameter(ge=0, le=MAX_SEED, description="One gives one answer.")
    ] = 0,
    round_robin: Annotated[
        int | None,
        QueryParameter(ge=1, le=MAX_MEETINGS, description="Add games until pairs meet so often."),
    ] = None,
) -> Response[Simulation]:
    """Each team's final points and chance of each place, from playing the season's open games."""
    scope = Scope(season, tuple(stage or ()), time_of(before))
    sampling = Sampling(runs, seed, round_robin)

    def prepare() -> tuple[Simulator, dict[str, Any]]:
        # A large league's shared forecaster may be old, and one seed must give one answer.
        forecaster = partial(Forecaster, copy.league) if copy.large else copy.forecaster
        return simulator(copy.league, scope, sampling, forecaster), copy.staleness

    prepared, staleness = await copy.read(prepare, of_the_past=True)
    return await asyncio.to_thread(lambda: answer(replace(prepared.run(), **staleness)))


HANDLERS = [get_forecast, get_standings, get_simulation]
