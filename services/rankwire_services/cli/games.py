"""`rankwire games`: results with their ratings and forecasts, and picks for the games to come."""

from functools import cache, partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from rankwire.errors import RankwireError
from rankwire_services.cli.inputs import Inputs, reads_files
from rankwire_services.cli.options import (
    BeforeOption,
    Format,
    MethodOption,
    PlotOption,
    StagesOption,
    TeamsOption,
)
from rankwire_services.cli.output import (
    Share,
    print_csv,
    print_json,
    print_table,
    some_of,
    table,
    tell,
)

if TYPE_CHECKING:
    from rankwire.answers.shapes import Game, Side

_ODDS = ("home_win", "draw", "away_win", "spread")
_SIDE = ("name", "score", "elo_before", "elo_after")
_SHOWN_SIDES = 3
_UNDATED = "1970-01-01T00:00:00Z"
"""The time of every game in a file that has no dates."""


@reads_files
def games(
    inputs: Inputs,
    start: Annotated[
        str | None, Option("--from", metavar="DATE", help="Only games at or after this time.")
    ] = None,
    before: BeforeOption = None,
    season: Annotated[int | None, Option(metavar="YEAR", help="Only this season.")] = None,
    stages: StagesOption = None,
    chosen: TeamsOption = None,
    statuses: Annotated[
        list[str] | None, Option("--status", metavar="S", help="Such as scheduled. May repeat.")
    ] = None,
    top: Annotated[
        int, Option(min=1, help="The table shows this many results, and as many open games.")
    ] = 25,
    plot: PlotOption = None,
    method: MethodOption = None,
    form: Annotated[
        Format, Option("--format", help="csv and json list every game.")
    ] = Format.table,
) -> None:
    """List games with their ratings and forecasts. --plot draws the teams' ratings over time."""
    import msgspec
    import numpy as np

    from rankwire.answers.listing import Filter, find_games, list_games
    from rankwire.forecasts.arguments import time_of
    from rankwire.forecasts.forecaster import Forecaster
    from rankwire.forecasts.season import Scope
    from rankwire.league.fields import FINAL

    if method and not plot:
        raise RankwireError("--method goes with --plot. The list has each sequential method.")
    scope = Scope.of(season, stages, before)
    wanted = Filter(scope, time_of(start), chosen or (), statuses or ())
    league = inputs.load()
    found = shown = find_games(league, wanted)
    if form == Format.table:
        is_open = league.ledger.rows["status"][found] < FINAL
        shown = found[np.union1d(np.flatnonzero(~is_open)[-top:], np.flatnonzero(is_open)[:top])]
    listed = list_games(league, shown, scope.before, cache(partial(Forecaster, league)))
    if form == Format.json:
        print_json({"league": league.id, "games": msgspec.to_builtins(listed)})
    elif form == Format.csv:
        print_csv([row for game in listed for row in _csv_rows(game)])
    elif listed:
        title = f"{league.id}: {some_of(len(shown), len(found), 'game')}"
        print_table(table(list(map(_table_row, listed)), title, 1))
    else:
        tell("No game is selected.")
    if plot:
        from rankwire.forecasts.plots import plot_ratings

        plot_ratings(league, chosen or (), plot, method, scope.before, found)


def _csv_rows(game: "Game") -> list[dict[str, Any]]:
    """One for a game of two sides. With more, one for each, in the home side's columns."""
    head = {name: getattr(game, name) for name in ("game_id", "played_at", "status", "season")}
    head |= {"stage": game.stage, "neutral": game.neutral}
    odds = {name: getattr(game.forecast, name, None) for name in _ODDS}
    odds |= {f"live_{name}": getattr(game.live, name, None) for name in _ODDS}

    def columns(prefix: str, side: "Side | None") -> dict[str, Any]:
        own = {f"{prefix}_{name}": getattr(side, name, None) for name in _SIDE}
        return {prefix: side and side.team} | own

    return [
        head
        | columns("home", side)
        | columns("away", game.away)
        | {"result": game.result, "place": side.place if side and game.sides else None}
        | odds
        for side in (game.sides or (game.home,))
    ]


def _table_row(game: "Game") -> dict[str, Any]:
    home, away, odds = game.home, game.away, game.live or game.forecast
    row: dict[str, Any] = {"Date": (game.played_at or "").removeprefix(_UNDATED)[:10]}
    if home and away:
        has_score = home.score is not None and away.score is not None
        score = f"{home.score:g}–{away.score:g}" if has_score else game.result
        row |= {"Home": home.name or "?", "Score": score, "Away": away.name or "?"}
    else:
        names = [side.name or "?" for side in game.sides or ()]
        field = ", ".join(names[:_SHOWN_SIDES]) + ", …" * (len(names) > _SHOWN_SIDES)
        row |= {"Home": field, "Score": None, "Away": None}
    row["Status"] = game.status.replace("_", " ")
    for name in _ODDS[:-1]:
        row[name.replace("_", " ").capitalize()] = odds and Share(getattr(odds, name))
    return row | {"Spread": odds and odds.spread, "Home Elo": _elo(home), "Away Elo": _elo(away)}


def _elo(side: "Side | None") -> str | None:
    if not side or side.elo_before is None:
        return None
    gain = "" if side.elo_after is None else f" {side.elo_after - side.elo_before:+z.0f}"
    return f"{side.elo_before:.0f}{gain}"
