"""The commands that read a league from the gateway: `rankings`, `forecast` and `export`."""

import sys
from typing import Annotated, Any

from typer import Argument, Option

from rankwire.methods.registry import METHODS
from rankwire_services.cli.options import (
    BeforeOption,
    Format,
    FormatOption,
    LeagueArgument,
    MethodOption,
    TopOption,
)
from rankwire_services.cli.output import (
    Share,
    print_csv,
    print_json,
    print_ranking,
    print_table,
    table,
    tell,
)

_PAGE = 10_000
_ODDS = ("home_win", "draw", "away_win")


def rankings(
    league: LeagueArgument,
    method: MethodOption = None,
    form: FormatOption = Format.table,
    top: TopOption = 25,
    before: BeforeOption = None,
) -> None:
    """Show a league's ranking, from the gateway."""
    from rankwire_services.cli import client

    path, wanted = (
        client.league_path(league, "rankings"),
        top if form == Format.table else sys.maxsize,
    )
    asked = {"method": method, "before": before, "movement": False}
    document = client.gateway().get(path, **asked, limit=min(wanted, _PAGE), fresh=True)
    wanted = min(wanted, document["total"])
    for offset in range(_PAGE, wanted, _PAGE):
        place = {"offset": offset, "limit": min(wanted - offset, _PAGE)}
        page = client.gateway().get(path, **asked, **place, version=document["version"])
        document["rankings"] += page["rankings"]
    _warn_if_stale(document)
    print_ranking(document, form)


def forecast(
    league: LeagueArgument,
    home: Annotated[str, Argument(metavar="HOME", help="The home team's id or name.")],
    away: Annotated[str, Argument(metavar="AWAY", help="The away team's id or name.")],
    home_partners: Annotated[
        list[str] | None,
        Option("--home", metavar="PLAYER", help="One more on that side. May repeat."),
    ] = None,
    away_partners: Annotated[
        list[str] | None,
        Option("--away", metavar="PLAYER", help="One more on that side. May repeat."),
    ] = None,
    before: BeforeOption = None,
    neutral: Annotated[bool, Option("--neutral", help="Neither side is at home.")] = False,
    season: Annotated[int | None, Option(help="A new season regresses the ratings.")] = None,
    newcomers: Annotated[
        bool, Option("--newcomers", help="Rate an unknown id as a new player.")
    ] = False,
    home_score: Annotated[float | None, Option(help="In a game under way.")] = None,
    away_score: Annotated[float | None, Option(help="In a game under way.")] = None,
    fraction_played: Annotated[float | None, Option(help="From 0 to 1, with the scores.")] = None,
    form: Annotated[Format, Option("--format", help="How to print it.")] = Format.table,
) -> None:
    """Forecast a game, from the gateway."""
    from rankwire_services.cli import client

    path = client.league_path(league, "forecast")
    lineups = {"home": [home, *(home_partners or ())], "away": [away, *(away_partners or ())]}
    asked = {"neutral": neutral, "season": season, "before": before, "newcomers": newcomers or None}
    state = {"home_score": home_score, "away_score": away_score, "fraction_played": fraction_played}
    game = client.gateway().get(path, **lineups, **asked, **state)
    _warn_if_stale(game)
    models = {"blend": game} | {name: game[name] for name in METHODS if game.get(name)}
    if form == Format.json:
        print_json(game)
    elif form == Format.csv:
        sides = {side: game[side] or game[f"{side}_name"] for side in lineups}
        print_csv(
            [
                sides | {"model": name} | {field: model[field] for field in (*_ODDS, "spread")}
                for name, model in models.items()
            ]
        )
    else:
        headings = "Home win", "Draw", "Away win"
        rows = [
            {"Model": name.title()}
            | {head: Share(model[field]) for head, field in zip(headings, _ODDS, strict=True)}
            | {"Spread": float(model["spread"])}
            for name, model in models.items()
        ]
        venue = ", on neutral ground" if neutral else ""
        print_table(table(rows, f"{game['home_name']} v {game['away_name']}{venue}", decimals=1))


def export(league: LeagueArgument) -> None:
    """Write the events that rebuild a league, as JSON Lines."""
    from rankwire_services.cli import client

    sys.stdout.buffer.writelines(client.gateway().download(client.league_path(league, "export")))
    sys.stdout.flush()


def _warn_if_stale(answer: dict[str, Any]) -> None:
    if answer.get("stale"):
        tell(f"{answer['league']} is being replayed from the log, so this may lack games.")
