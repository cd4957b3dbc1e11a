"""How long the commands take to start."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson
import psutil

from benchmarks.feeds import Feed, as_text, plain_elo
from benchmarks.harness import Bench, agree, benchmark
from benchmarks.rows import Row, figure
from benchmarks.samples import Sample, measure, measure_command
from tests.servers import RANKWIRE, Embedded, environment

ROUNDS = 5


@benchmark("start-up")
def start_up(bench: Bench) -> Iterator[Row]:
    """Whole commands, five times each, after one run that warms the caches.

    `rate` reads a CSV file of 200 games. `up` is embedded, and timed until /readyz passes; its
    CPU time and memory are those of all its processes.
    """
    games = Feed.clean(200, leagues=1, teams=20, seed=bench.seed).games
    small = bench.folder / "small.csv"
    as_text(games).select("played_at", "home", "away", "home_score", "away_score").write_csv(small)
    expected = {team: rating for (_, team), rating in plain_elo(games).items()}

    def show_help() -> Sample:
        return measure_command([RANKWIRE, "--help"], env=environment())

    def rate() -> Sample:
        command = [RANKWIRE, "rate", small, "--method", "elo", "--format", "json"]
        sample = measure_command(command, env=environment())
        rankings = orjson.loads(sample.answer)["rankings"]
        agree(expected, {row["team"]: row["rating"] for row in rankings})
        return sample

    def up() -> Sample:
        server = Embedded(bench.folder / "embedded")
        seconds = measure(server.start).seconds
        with server:
            processes = [psutil.Process(server.pid), *server.children()]
            cpu_seconds = sum(sum(process.cpu_times()[:2]) for process in processes)
            return Sample(seconds, cpu_seconds, sum(p.memory_info().rss for p in processes))

    targets = {"--help": (show_help, 0.3), "rate": (rate, 1), "up": (up, 3)}
    for name, (command, target) in targets.items():
        runs = bench.race({name: command}, repeats=ROUNDS, warm_up=True)[name]
        yield figure(f"rankwire {name}", [run.seconds for run in runs], "s", at_most=target)


@benchmark("first-run")
def first_run(bench: Bench) -> Iterator[Row]:
    """CPU time with no compiled code cached, as after an install.

    `up` is timed until it is ready to apply events. It then compiles the rest in the background.
    """
    with TemporaryDirectory() as cache:
        command = [RANKWIRE, "rate", Path(__file__).parents[1] / "examples" / "sec.csv"]
        sample = measure_command(command, env=environment(NUMBA_CACHE_DIR=cache))
    yield figure("rankwire rate", sample.cpu_seconds, "s", at_most=6)
    with TemporaryDirectory() as cache:
        server = Embedded(bench.folder / "first", NUMBA_CACHE_DIR=cache).start()
        processes = [psutil.Process(server.pid), *server.children()]
        cpu_seconds = sum(sum(process.cpu_times()[:2]) for process in processes)
        server.kill_all()
    yield figure("rankwire up", cpu_seconds, "s", at_most=6)
