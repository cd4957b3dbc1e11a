"""`rankwire watch`: a live table in a terminal, and JSON Lines in a pipe."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

import orjson
from typer import Option

from rankwire.errors import RankwireError
from rankwire_services.cli.options import LeagueArgument, MethodOption
from rankwire_services.cli.output import print_json, printable, ranking_table, tell

_LIVE_GAMES = 8


def watch(
    league: LeagueArgument,
    method: MethodOption = None,
    top: Annotated[int, Option(min=1, max=1000, help="How many teams a ranking lists.")] = 20,
) -> None:
    """Follow a league: a live table in a terminal, and JSON Lines in a pipe."""
    events = _events(league, {"limit": top, "method": method})
    if sys.stdout.isatty():
        _show(league, events)
    else:
        for name, data in events:
            print_json({"event": name} | data)


def _events(league: str, parameters: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    from rankwire_services.cli import client

    on_lost = partial(tell, "Lost the gateway. Trying again.")
    for name, data in client.gateway().events(league, parameters, on_lost):
        yield name, orjson.loads(data)


def _show(league: str, events: Iterator[tuple[str, Any]]) -> None:
    from rich.console import Group
    from rich.live import Live
    from rich.text import Text

    from rankwire_services.cli import client

    path, playing = client.league_path(league, "games"), []
    with Live(auto_refresh=False) as live:
        for name, data in events:
            if name == "ranking":  # One follows every change, and every gap.
                with suppress(RankwireError):  # The stream tells of a lost gateway.
                    page = client.gateway().get(path, status="in_progress", limit=_LIVE_GAMES)
                    playing = page["games"]
                scores = (Text(printable(_score_line(g))) for g in playing)
                live.update(Group(ranking_table(data), *scores), refresh=True)


def _score_line(game: dict[str, Any]) -> str:
    if "sides" in game:
        return f" Live: {game['game_id']}, of {len(game['sides']):,} sides"
    home, away = (
        (side["name"] or "?", side["score"] or 0) for side in (game["home"], game["away"])
    )
    return f" Live: {home[0]} {home[1]:g}–{away[1]:g} {away[0]}"
