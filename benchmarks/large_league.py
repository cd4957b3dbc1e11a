"""One very large league: its memory, a correction at its very start, and a takeover."""

import time
from collections.abc import Iterator
from functools import partial

import polars as pl
import psutil

from benchmarks.feeds import Feed, encode, plain_elo
from benchmarks.harness import Bench, agree, benchmark
from benchmarks.pipeline import applied, backlog, live_groups, logged, pipeline, reach, served_elo
from benchmarks.rows import Row, figure
from benchmarks.samples import Meter, Sample, summary
from tests.servers import Service, Stack, eventually

SLOW_MICROSECONDS = 1_000
HEARTBEAT_SECONDS = 4


@benchmark("large-league")
def large_league(bench: Bench) -> Iterator[Row]:
    """One league, on one processor with default settings. No worker runs.

    Memory is the processor's whole resident size, and Redis's used_memory, over the games.
    A correction reverses the result of the first game, and is timed until it is in Redis.
    A takeover follows SIGKILL, and is timed until a new game is in Redis. It and the reading of
    the log both count from when the processor has joined its group.
    """
    count, teams = bench.size(10_000_000, quick=1_000_000), bench.size(1_000_000, quick=100_000)
    games = Feed.clean(count + bench.repeats, leagues=1, teams=teams, seed=bench.seed).games
    with backlog(bench, games[:count]) as log, pipeline(log) as stack:
        stack.store.config_set("slowlog-log-slower-than", SLOW_MICROSECONDS)
        stack.store.config_set("slowlog-max-len", 1_000_000)

        processor, reading = _catch_up(stack)
        print(f"    Reading the log: {summary([reading])}", flush=True)
        yield figure(f"reading {count:,} games among {teams:,} players", reading.seconds, "s")
        resident = psutil.Process(processor.pid).memory_info().rss
        yield figure("processor memory", resident / count, "bytes a game", at_most=250)
        yield figure("processor memory at its peak", reading.peak_bytes / count, "bytes a game")
        stored = stack.store.info()["used_memory"]
        yield figure("Redis memory", stored / count, "bytes a game", at_most=100)
        yield _longest_command(stack, "while reading")

        rebalances = processor.metric("rankwire_rebalances_total")
        corrections = []
        for _ in range(bench.repeats):
            games = pl.concat([_reversed(games[0]), games[1:]])
            corrections.append(_apply(stack, processor, games[0]))
        print(f"    Correcting: {summary(corrections)}", flush=True)
        seconds = [sample.seconds for sample in corrections]
        yield figure("correcting the first game", seconds, "s", at_most=15)
        yield _longest_command(stack, "while correcting")
        # A processor that lost its place in the group hears of it at its next heartbeat.
        time.sleep(HEARTBEAT_SECONDS)
        rebalances = processor.metric("rankwire_rebalances_total") - rebalances
        yield figure("rebalances while correcting", rebalances, "", at_most=0)
        agree(plain_elo(games[:count]), served_elo(stack))

        takeovers = []
        for new_game in games[count:].iter_slices(1):
            processor.kill()
            _send(stack, new_game)
            eventually(lambda: not live_groups(stack), timeout=60, interval=0.5)
            processor, sample = _catch_up(stack)
            takeovers.append(sample)
        agree(plain_elo(games), served_elo(stack))
        print(f"    Taking over: {summary(takeovers)}", flush=True)
        yield figure("taking over", [sample.seconds for sample in takeovers], "s")
        ratios = [reading.seconds / sample.seconds for sample in takeovers]
        yield figure("taking over, against reading the log", ratios, "x", at_least=3)


def _catch_up(stack: Stack) -> tuple[Service, Sample]:
    """Start a processor, and time it from joining its group to the end of the log."""
    goal = logged(stack)
    processor = stack.serve("processor", wait=False)
    eventually(lambda: "STABLE" in live_groups(stack), timeout=120, interval=0.01)
    meter = Meter(processor.pid)
    reach(goal, partial(applied, stack), processor)
    return processor, meter.sample()


def _apply(stack: Stack, processor: Service, game: pl.DataFrame) -> Sample:
    goal = logged(stack) + 1
    meter = Meter(processor.pid)
    _send(stack, game)
    reach(goal, partial(applied, stack), processor)
    return meter.sample()


def _send(stack: Stack, game: pl.DataFrame) -> None:
    [(league, value)] = encode(game)
    # A producer that needs no id sends at once.
    producer = stack.kafka.producer({"enable.idempotence": False, "linger.ms": 0})
    producer.produce(stack.topic("events"), value, league)
    producer.flush()


def _reversed(game: pl.DataFrame) -> pl.DataFrame:
    """Return the game's next revision, with another result."""
    home_won = (pl.col("home_score") > pl.col("away_score")).cast(pl.Int64)
    return game.with_columns(
        home_score=1 - home_won, away_score=home_won, revision=pl.col("revision") + 1
    )


def _longest_command(stack: Stack, when: str) -> Row:
    """Report the slowest entry of Redis's SLOWLOG, and empty it."""
    entries = stack.redis.client().slowlog_get(-1)
    stack.store.slowlog_reset()
    longest = max((entry["duration"] for entry in entries), default=SLOW_MICROSECONDS)
    return figure(f"Redis's longest command {when}", longest / 1e3, "ms", at_most=100)
