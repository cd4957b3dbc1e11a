"""Events a second through one processor, on real Kafka and Redis, one JSON event a record."""

from collections.abc import Iterator
from functools import partial

from benchmarks.contenders import faust_agent, kafka_streams, quix_streams, rankwire
from benchmarks.feeds import Feed, plain_elo
from benchmarks.harness import Bench, benchmark
from benchmarks.pipeline import backlog
from benchmarks.rows import Row, figure, speedup
from benchmarks.samples import Sample

OURS = "Rankwire"
FAUST_EVENTS = 30_000


@benchmark("stream")
def stream(bench: Bench) -> Iterator[Row]:
    """12 leagues of 360 teams. The first 3 million events warm up: Java's compiler needs them.

    Rankwire: one processor with default settings and the rebuild timer on; Redis with an AOF.
      No worker runs, but in the row that says so.
    Kafka Streams: Processor API, one thread, exactly_once_v2, a commit a second, a cached
      in-memory store with its changelog, Jackson's streaming parser, the parallel collector.
    Quix Streams: at least once, RocksDB with its changelog, a commit every 5 s, orjson.
    Faust agent: uvloop and hiredis, two HGETs and an HSET an event, over 30,000 events.
    The peers only apply Elo in the order of arrival, and publish nothing.
    """
    warm_up, timed = bench.size(3_000_000), bench.size(2_000_000, quick=1_000_000)
    feed = Feed.clean(warm_up + timed, leagues=12, teams=360, seed=bench.seed)
    expected = plain_elo(feed.games)
    with backlog(bench, feed.records) as log:
        contenders = {
            OURS: partial(rankwire, log, warm_up, expected),
            "With a worker": partial(rankwire, log, warm_up, expected, worker=True),
            "Kafka Streams": partial(kafka_streams, log, warm_up, expected),
            "Quix Streams": partial(quix_streams, log, warm_up, expected),
            "Faust agent": partial(faust_agent, log, min(FAUST_EVENTS, log.size), feed.games),
        }
        runs = bench.race(contenders, check=None)
    yield _rate(f"a backlog of {warm_up + timed:,}", runs[OURS])
    yield _rate("the same with a worker running", runs["With a worker"])
    for peer, target in {"Kafka Streams": 2, "Quix Streams": 5, "Faust agent": 100}.items():
        yield speedup(f"against {peer}", runs[OURS], runs[peer], at_least=target)


@benchmark("stream-disorder")
def disorder(bench: Bench) -> Iterator[Row]:
    """The processor on untidy feeds of 12 leagues of 360 teams, against itself on a clean one.

    Disordered: 10% late, 5% repeated and 1% corrected, each by up to 1,000 of the league's games.
    Late over all history: the same, but a late game arrives at any time up to the feed's end.
    Forwarded: the clean feed under librdkafka's default partitioner, which is not murmur2.
    Each must end at the ratings of the clean feed.
    """
    warm_up, timed = _sizes(bench)
    feed = Feed.clean(warm_up + timed, leagues=12, teams=360, seed=bench.seed)
    expected = plain_elo(feed.games)

    def forwarded() -> Sample:
        # Forwards stay on the topic, so each round needs a new one.
        with backlog(bench, feed.records, partitioner="consistent_random") as log:
            return rankwire(log, warm_up, expected)

    with (
        backlog(bench, feed.records) as clean,
        backlog(bench, feed.disordered(bench.seed).records) as near,
        backlog(bench, feed.disordered(bench.seed, whole_history=True).records) as far,
    ):
        logs = {"clean": clean, "disordered": near, "late over all history": far}
        contenders = {name: partial(rankwire, log, warm_up, expected) for name, log in logs.items()}
        runs = bench.race(contenders | {"forwarded": forwarded}, check=None)
    baseline = runs.pop("clean")
    yield _rate(f"clean, a backlog of {warm_up + timed:,}", baseline)
    for name, samples in runs.items():
        shares = [100 * run.rate / base.rate for run, base in zip(samples, baseline, strict=True)]
        target = 70 if name == "disordered" else None
        yield figure(f"{name}, of the clean rate", shares, "%", at_least=target)


@benchmark("stream-leagues")
def small_leagues(bench: Bench) -> Iterator[Row]:
    """1,000 leagues of 20 teams, taking turns. Both sides are configured as in `stream`."""
    yield from _against_quix(bench, leagues=1_000, teams=20)


@benchmark("stream-ladder")
def ladder(bench: Bench) -> Iterator[Row]:
    """One league of many players, paired at random. Both sides are configured as in `stream`."""
    yield from _against_quix(bench, leagues=1, teams=bench.size(1_000_000, quick=300_000))


def _against_quix(bench: Bench, leagues: int, teams: int) -> Iterator[Row]:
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
    yield speedup("against Quix Streams", runs[OURS], runs["Quix Streams"], at_least=2)


def _sizes(bench: Bench) -> tuple[int, int]:
    """Return how many events warm up, and how many are timed."""
    return bench.size(300_000, quick=100_000), bench.size(2_000_000, quick=1_000_000)


def _rate(name: str, samples: list[Sample]) -> Row:
    return figure(name, [sample.rate for sample in samples], "events/s")
