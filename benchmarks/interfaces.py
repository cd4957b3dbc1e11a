"""Every command and route, on one league and on one ten times its size."""

from collections.abc import Iterator
from pathlib import Path

import httpx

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


def _write(bench: Bench, games: int) -> Path:
    path = bench.folder / f"games-{games}.csv"
    feed = Feed.clean(games, leagues=1, teams=games // GAMES_A_TEAM, seed=bench.seed)
    as_text(feed.games).drop("league", "status", "revision").write_csv(path)
    return path
