"""Every command and route, on one league and on one ten times its size."""

from collections.abc import Iterator
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from benchmarks.feeds import Feed, as_text
from benchmarks.harness import Bench, benchmark
from benchmarks.rows import Row, figure
from benchmarks.samples import Sample, measure, measure_command
from tests.servers import Embedded
from tests.servers.stack import RANKWIRE, environment

GAMES_A_TEAM = 10
ROUTES = [
    "rankings",
    "rankings?method=massey",
    "rankings?around=team-7",
    "rankings?search=team-77",
    "rankings?before=2010-01-02",
    "teams/team-7",
    "games",
    "games?team=team-7",
    "forecast?home=team-7&away=team-8",
    "export",
    "verify",
]


@benchmark("interfaces", long=True)
def interfaces(bench: Bench) -> Iterator[Row]:
    """100,000 games with ids among 10,000 teams, and then ten times both. One run of each.

    Commands are timed as whole processes. Routes are timed in this order, each on its first
    call, against `rankwire up`, whose worker shares the machine.
    """
    games = bench.size(100_000, quick=3_000)
    _costs(bench, 1_000)  # Warms the caches.
    small, large = _costs(bench, games), _costs(bench, 10 * games)
    for name, cost in large.items():
        print(
            f"    {name}: {small[name].seconds:.3g} s, then {cost.seconds:.3g} s"
            + f"; {small[name].peak_bytes / 1e6:,.0f} MB, then {cost.peak_bytes / 1e6:,.0f} MB"
            * name.startswith("rankwire")
        )
    yield figure(
        f"rankwire feed of {10 * games:,} rows", large["rankwire feed"].seconds, "s", at_most=19 / 4
    )
    for name, cost in large.items():
        yield figure(f"{name}, time", cost.seconds / small[name].seconds, "x", at_most=12)


def _costs(bench: Bench, games: int) -> dict[str, Sample]:
    path, league = _write(bench, games), "ladder"
    costs = {}
    with Embedded(bench.folder / f"up-{games}") as server:

        def command(name: str, *words: object) -> None:
            arguments = [RANKWIRE, *words]
            costs[f"rankwire {name}"] = measure_command(arguments, env=environment(url=server.url))

        command("rate", "rate", path)
        command("rate, Massey", "rate", path, "--method", "massey")
        command("backtest", "backtest", path)
        command("feed", "feed", path, "--league", league)
        command("feed again", "feed", path, "--league", league)
        with httpx.Client(base_url=f"{server.url}/v1/leagues/{league}", timeout=600) as http:
            for route in ROUTES:
                costs[route] = measure(lambda r=route: len(http.get(r).raise_for_status().content))
        command("rankings", "rankings", league, "--format", "csv")
        command("forecast", "forecast", league, "team-7", "team-8")
        command("export", "export", league)
    return costs


@benchmark("forecast-interfaces", long=True)
def forecast_interfaces(bench: Bench) -> Iterator[Row]:
    """20,000 games among 50 teams, and then ten times both. One run of each.

    The last tenth of the games are open, and ten are under way. The draw has 32 teams, then 256.
    Commands are timed as whole processes, and routes in this order, each on its first call.
    """
    games = bench.size(20_000, quick=4_000)
    _forecast_costs(bench, 4_000, "warm")
    small, large = (
        _forecast_costs(bench, games, "small"),
        _forecast_costs(bench, 10 * games, "large"),
    )
    for name, cost in large.items():
        print(f"    {name}: {small[name].seconds:.3g} s, then {cost.seconds:.3g} s")
    for name, cost in large.items():
        yield figure(f"{name}, time", cost.seconds / small[name].seconds, "x")


def _forecast_costs(bench: Bench, games: int, league: str) -> dict[str, Sample]:
    teams, folder = games // 400, bench.folder
    path, draw, chart = folder / f"{league}.csv", folder / "draw.txt", folder / "chart.png"
    _season(games, teams, bench.seed).write_csv(path)
    draw.write_text("\n".join(map(str, range(2 ** (teams.bit_length() - 1)))))
    commands = {
        "games": ["games"],
        "games, as JSON": ["games", "--format", "json"],
        "games, with a picture": ["games", "--team", 7, "--plot", chart],
        "standings": ["standings"],
        "simulate": ["simulate"],
        "simulate, with a picture": ["simulate", "--plot", chart],
        "bracket": ["bracket", "--draw", draw],
    }
    costs = {
        f"rankwire {name}": measure_command([RANKWIRE, *words, path])
        for name, words in commands.items()
    }
    state = "home_score=1&away_score=0&fraction_played=0.5"
    routes = {
        "/standings": "standings",
        "/forecast, under way": f"forecast?home=7&away=8&{state}",
        "/games, under way": "games?status=in_progress",
        "/simulation": "simulation",
        "/simulation again": "simulation",
    }
    with Embedded(folder / f"up-{league}") as server:
        measure_command(
            [RANKWIRE, "feed", path, "--league", league], env=environment(url=server.url)
        )
        with httpx.Client(base_url=f"{server.url}/v1/leagues/{league}", timeout=600) as http:
            http.get("simulation?runs=1&before=2000-01-03").raise_for_status()  # Loads the league.
            for name, route in routes.items():
                costs[name] = measure(lambda r=route: len(http.get(r).raise_for_status().content))
    return costs


def _season(games: int, teams: int, seed: int) -> pl.DataFrame:
    dice, numbers = np.random.default_rng(seed), np.arange(games)
    home = dice.integers(teams, size=games)
    away = (home + dice.integers(1, teams, size=games)) % teams
    stage = np.searchsorted([games * 9 // 10, games * 9 // 10 + 10], numbers, side="right")
    goals = dice.poisson(1.3 * np.exp(np.outer([1, -1], away - home) / teams / 2))
    goals = np.where(stage < 2, goals, np.nan)
    columns = {
        "game_id": numbers,
        "played_at": np.datetime64("2000-01-01") + numbers * 365 // games,
        "home": home,
        "away": away,
        "home_score": goals[0],
        "away_score": goals[1],
        "status": np.array(["final", "in_progress", "scheduled"])[stage],
        "fraction_played": np.where(stage == 1, 0.5, np.nan),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def _write(bench: Bench, games: int) -> Path:
    path = bench.folder / f"games-{games}.csv"
    feed = Feed.clean(games, leagues=1, teams=games // GAMES_A_TEAM, seed=bench.seed)
    as_text(feed.games).drop("league", "status", "revision").write_csv(path)
    return path
