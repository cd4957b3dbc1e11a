"""The routes that say what happens next in a league. Their docstrings go into OpenAPI."""

from typing import Annotated, Any

import msgspec
import numpy as np
from litestar import Response, get
from litestar.params import QueryParameter

from rankwire.answers.responses import Matchup
from rankwire.answers.shapes import Player
from rankwire.league.fields import NO_SEASON
from rankwire_services.gateway.parameters import (
    Before,
    Lineup,
    TheCopy,
    answer,
    time_of,
)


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
) -> Response[Matchup]:
    """The chances of each result, and the expected margin."""
    time = time_of(before)

    def forecast() -> Matchup:
        league = copy.league
        numbers = [list(map(league.team, side)) for side in (home, away)]
        found = copy.forecaster(time).forecast(numbers[0], numbers[1], neutral, season)
        fields: dict[str, Any] = msgspec.structs.asdict(found)
        for side, teams in zip(("home", "away"), numbers, strict=True):
            ids = league.ledger.teams.texts.take(np.array(teams)).tolist()
            players = [Player(team, league.roster.name(team)) for team in ids]
            fields[f"{side}_name"] = " & ".join(each.name or "" for each in players)
            fields |= {side: ids[0]} if len(ids) == 1 else {side: None, f"{side}_players": players}
        return Matchup(
            **fields, league=league.id, version=league.version, neutral=neutral, **copy.staleness
        )

    return answer(await copy.read(forecast, of_the_past=time is not None))


HANDLERS = [get_forecast]
