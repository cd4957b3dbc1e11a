"""The routes that give a league's games. Their docstrings go into the OpenAPI document."""

from collections.abc import Sequence
from itertools import chain
from typing import Annotated, Any
from urllib.parse import unquote

import msgspec
import numpy as np
from litestar import Response, get
from litestar.params import PathParameter, QueryParameter

from rankwire.answers.games import describe_games
from rankwire.answers.responses import GamePage, RatedGame
from rankwire.columns.names import ABSENT
from rankwire.columns.texts import Texts
from rankwire.league.fields import STATUSES, Status
from rankwire.ratings.queries import GameView, select_games, shown_game
from rankwire.wire.encoding import game_events
from rankwire_services.gateway.access import may_see_hidden
from rankwire_services.gateway.copies import Copy
from rankwire_services.gateway.parameters import Limit, Offset, TheCopy, TheRequest, answer
from rankwire_services.gateway.state import Gateway

_WithEvent = Annotated[bool, QueryParameter(description="Add the game as it was sent.")]


@get("/games")
async def get_games(
    copy: TheCopy,
    status: Annotated[list[Status] | None, QueryParameter(description="May repeat.")] = None,
    team: Annotated[
        list[str] | None, QueryParameter(description="Two give their meetings.")
    ] = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Response[GamePage]:
    """Games of any status. An open one has a forecast, and never moves the real ratings."""

    def describe() -> Response[GamePage]:
        league, statuses = copy.league, list(map(STATUSES.index, status or ()))
        teams = set(map(league.team, team or ()))
        total, chosen = select_games(league, statuses, teams, offset, limit)
        found = describe_games(league, chosen, copy.forecaster)
        return answer(GamePage(league.id, league.version, total, found, **copy.staleness))

    return await copy.read(describe)


@get("/games/{game:path}")
async def get_game(
    request: TheRequest,
    copy: TheCopy,
    game: Annotated[str, PathParameter(description="The game's id, percent-encoded.")],
    event: _WithEvent = False,
) -> Response[RatedGame]:
    """One game, with each player's rating before and after it."""
    return await _game(request, copy, unquote(game.removeprefix("/")), event)


@get("/game")
async def get_game_by_id(
    request: TheRequest,
    copy: TheCopy,
    id: Annotated[str, QueryParameter(description="The game's id.")],
    event: _WithEvent = False,
) -> Response[RatedGame]:
    """The same as /games/{game}, for any id: clients drop `.` and `..` from a path."""
    return await _game(request, copy, id, event)


async def posted_games(gateway: Gateway, games: Sequence[tuple[str, str]]) -> list[RatedGame]:
    """The games with these leagues and ids, in this order, but for any that have been deleted."""
    by_league: dict[str, list[str]] = {}
    for league, game in games:
        by_league.setdefault(league, []).append(game)
    found: dict[tuple[str, str], RatedGame] = {}
    for league, ids in by_league.items():
        # The posts of one commit ask at the same moment, and ten games cost little more than one.
        found |= await gateway.copy(league).hold_together(_by_id, ids)
    return [found[game] for game in games if game in found]


def _by_id(copy: Copy, asked: list[list[str]]) -> list[dict[tuple[str, str], RatedGame]]:
    """The games that the league has among all the ids, once for each list of them."""
    ids = list(chain.from_iterable(asked))
    numbers = copy.league.ledger.ids.find(Texts.of(ids)).tolist()
    held = {(copy.id, each): n for each, n in zip(ids, numbers, strict=True) if n != ABSENT}
    found = dict(zip(held, _rated(copy, list(held.values())), strict=True)) if held else {}
    return [found] * len(asked)


async def _game(request: TheRequest, copy: Copy, game_id: str, event: bool) -> Response[RatedGame]:
    sees_hidden = event and may_see_hidden(request, copy.id)

    def describe() -> Response[RatedGame]:
        league = copy.league
        numbers = np.array([shown_game(league, game_id)])
        (game,) = _rated(copy, numbers)
        if event and (sees_hidden or not GameView.of(league, numbers).hides_somebody()):
            (sent,) = game_events(league.id, league.ledger.games(numbers))
            game.event = msgspec.to_builtins(sent)
        return answer(game)

    return await copy.read(describe)


def _rated(copy: Copy, numbers: Any) -> list[RatedGame]:
    games = describe_games(copy.league, np.asarray(numbers), copy.forecaster, ratings=True)
    return [
        RatedGame(**msgspec.structs.asdict(game), league=copy.id, **copy.staleness)
        for game in games
    ]


HANDLERS = [get_games, get_game, get_game_by_id]
