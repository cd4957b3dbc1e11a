"""Events a second through one processor, on real Kafka and Redis, one JSON event a record."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.contenders import kafka_streams, quix_streams, rankwire
from benchmarks.feeds import Feed, plain_elo
from benchmarks.harness import Bench, agree, benchmark
from benchmarks.pipeline import backlog
from benchmarks.rows import Row, figure, speedup
from benchmarks.samples import Sample, summary

OURS = "Rankwire"


@benchmark("stream")
def stream(bench: Bench) -> Iterator[Row]:
    """12 leagues of 360 teams. The first 3 million events warm up: Java's compiler needs them.

    Rankwire: one processor with default settings and the rebuild timer on; Redis with an AOF,
      whose CPU time and memory count as Rankwire's. No worker runs, but in the row that says so.
    Kafka Streams: Processor API, one thread, exactly_once_v2, a commit a second, a cached
      in-memory store with its changelog, Jackson's streaming parser, the parallel collector.
    Tuned: the same with 20,000 records a poll, 4 MB partition fetches, Jackson's fast doubles, exp
      for pow, and ratings in a HashMap that is flushed to the logged store before each commit.
    The peers only apply Elo in the order of arrival, and publish nothing.
    """
    warm_up, timed = bench.size(3_000_000), bench.size(5_000_000, quick=2_000_000)
    feed = Feed.clean(warm_up + timed, leagues=12, teams=360, seed=bench.seed)
    expected = plain_elo(feed.games)
    with backlog(bench, feed.records) as log:
        contenders = {
            OURS: partial(rankwire, log, warm_up, expected),
            "With a worker": partial(rankwire, log, warm_up, expected, worker=True),
            "Kafka Streams": partial(kafka_streams, log, warm_up, expected),
            "Tuned Kafka Streams": partial(kafka_streams, log, warm_up, expected, tuned=True),
        }
        runs = bench.race(contenders, check=None)
    yield _rate(f"a backlog of {warm_up + timed:,}", runs[OURS])
    yield _rate("the same with a worker running", runs["With a worker"])
    for peer, target in {"Kafka Streams": 3, "Tuned Kafka Streams": 2}.items():
        yield speedup(f"against {peer}", runs[OURS], runs[peer], at_least=target)
    yield speedup(
        "with a worker, against Kafka Streams",
        runs["With a worker"],
        runs["Kafka Streams"],
        at_least=2,
    )


@benchmark("stream-producers")
def producers(bench: Bench) -> Iterator[Row]:
    """The feed of `stream` as other producers send it, with Kafka Streams on the same input.

    librdkafka's default partitioner is not murmur2, so Rankwire forwards nearly every event.
    """
    warm_up, timed = bench.size(2_000_000), bench.size(3_000_000, quick=2_000_000)
    clean = Feed.clean(warm_up + timed, leagues=12, teams=360, seed=bench.seed)
    ways = {
        "librdkafka's default partitioner": (clean, {"partitioner": "consistent_random"}),
        r"\u escapes in names": (clean.accented(), {}),
        "one record a batch": (
            clean,
            {"batch.num.messages": 1, "linger.ms": 0, "acks": 1, "enable.idempotence": False},
        ),
    }
    for name, (feed, settings) in ways.items():
        expected, theirs, ours = plain_elo(feed.games), [], []
        for _ in range(bench.repeats):  # Forwards stay on the topic, so each round needs a new one.
            with backlog(bench, feed.records, settings=settings) as log:
                theirs.append(kafka_streams(log, warm_up, expected))
                ours.append(rankwire(log, warm_up, expected))
        print(
            f"    {name}\n      {OURS}: {summary(ours)}\n      Kafka Streams: {summary(theirs)}",
            flush=True,
        )
        yield speedup(f"{name}, against Kafka Streams", ours, theirs, at_least=1.5)


@benchmark("stream-disorder")
def disorder(bench: Bench) -> Iterator[Row]:
    """The processor on untidy feeds of 12 leagues of 360 teams, against itself on a clean one.

    Disordered: 10% late, 5% repeated and 1% corrected, each by up to 1,000 of the league's games.
    Late over all history: the same, but a late game arrives at any time up to the feed's end.
    Each must end at the ratings of the clean feed.
    """
    warm_up, timed = _sizes(bench)
    feed = Feed.clean(warm_up + timed, leagues=12, teams=360, seed=bench.seed)
    expected = plain_elo(feed.games)

    with (
        backlog(bench, feed.records) as clean,
        backlog(bench, feed.disordered(bench.seed).records) as near,
        backlog(bench, feed.disordered(bench.seed, whole_history=True).records) as far,
    ):
        logs = {"clean": clean, "disordered": near, "late over all history": far}
        contenders = {name: partial(rankwire, log, warm_up, expected) for name, log in logs.items()}
        runs = bench.race(contenders, check=None)
    baseline = runs.pop("clean")
    yield _rate(f"clean, a backlog of {warm_up + timed:,}", baseline)
    for name, samples in runs.items():
        shares = [100 * run.rate / base.rate for run, base in zip(samples, baseline, strict=True)]
        target = 70 if name == "disordered" else None
        yield figure(f"{name}, of the clean rate", shares, "%", at_least=target)


@benchmark("stream-leagues")
def small_leagues(bench: Bench) -> Iterator[Row]:
    """1,000 leagues of 20 teams, taking turns. Rankwire is as in `stream`.

    Quix Streams: at least once, RocksDB with its changelog, a commit every 5 s, orjson.
    """
    yield from _against_quix(bench, leagues=1_000, teams=20, target=8)


@benchmark("stream-ladder")
def ladder(bench: Bench) -> Iterator[Row]:
    """One league of many players, paired at random. Both sides are as in `stream-leagues`."""
    yield from _against_quix(bench, 1, teams=bench.size(1_000_000, quick=300_000), target=12)


@benchmark("stream-lineups")
def five_a_side(bench: Bench) -> Iterator[Row]:
    """Five against five in 12 leagues of 1,000 players, under the preset `ladder`.

    Rankwire keeps Elo and skill, and must end at the library's skill. Quix Streams is as in
    `stream-leagues`, with openskill's Plackett-Luce, and is timed over a twentieth as many events.
    """
    import rankwire as library

    warm_up, timed = _sizes(bench)
    feed, expected = Feed.of_lineups(warm_up + timed, 12, 1000, bench.seed), {}
    for (league,), games in feed.games.group_by("league"):
        ratings = library.rate(games.drop("league"), preset="ladder").ratings()
        expected |= {(league, player): rating for player, rating in ratings.items()}
    first = [
        {"type": "league", "league": each, "preset": "ladder"} for each in feed.games["league"][:12]
    ]

    def alike(_: None, theirs: dict) -> None:
        pairs = [(expected[player], mean) for player, (mean, _) in theirs.items()]
        # Another method, on a twentieth of the games and without their margins, agrees but loosely.
        agree(np.corrcoef(np.transpose(pairs))[0, 1], 1, tolerance=0.5)

    with backlog(bench, feed.records, first=first) as log:
        contenders = {
            OURS: partial(rankwire, log, warm_up, expected, method="skill"),
            "Quix Streams": partial(
                quix_streams, replace(log, size=log.size // 20), warm_up // 20, None
            ),
        }
        runs = bench.race(contenders, check=alike)
    yield _rate(f"a backlog of {warm_up + timed:,}", runs[OURS])
    yield speedup("against Quix Streams with openskill", *runs.values(), at_least=20)


def _against_quix(bench: Bench, leagues: int, teams: int, target: float) -> Iterator[Row]:
    warm_up, timed = _sizes(bench)
    feed = Feed.clean(warm_up + timed, leagues, teams, bench.seed)
    expected = plain_elo(feed.games)
    with backlog(bench, feed.records) as log:
        contenders = {
            OURS: partial(rankwire, log, warm_up, expected),
            "Quix Streams": partial(quix_streams, log, warm_up, expected),
        }
        runs = bench.race(contenders, check=None)
    yield _rate(f"{leagues * teams:,} teams, a backlog of {warm_up + timed:,}", runs[OURS])
    yield speedup("against Quix Streams", runs[OURS], runs["Quix Streams"], at_least=target)


def _sizes(bench: Bench) -> tuple[int, int]:
    """Return how many events warm up, and how many are timed."""
    return bench.size(300_000, quick=100_000), bench.size(4_000_000, quick=2_500_000)


def _rate(name: str, samples: list[Sample]) -> Row:
    return figure(name, [sample.rate for sample in samples], "events/s")
