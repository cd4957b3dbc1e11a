"""The pipeline under a steady feed: how soon it answers, and whether its memory stays flat."""

import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial

import numpy as np
import orjson
import polars as pl
import psutil
from confluent_kafka import Consumer, TopicPartition

from benchmarks.feeds import Feed, encode, plain_elo
from benchmarks.harness import Bench, agree, benchmark
from benchmarks.pipeline import applied, backlog, pipeline, reach, served_elo
from benchmarks.rows import Row, figure
from benchmarks.samples import Meter, held_to_half_a_core, summary

RATE = 1_000
WARM_UP_SECONDS = 5

Moments = dict[str, list[tuple[int, float]]]
"""For each league, in order: a version, and when it was sent or heard of."""


@benchmark("latency")
def latency(bench: Bench) -> Iterator[Row]:
    """From producing an event to consuming the first update that covers it, at 1,000 a second.

    12 leagues of 360 teams; one processor and one worker with default settings. The producer
    does not linger. The clock starts when an event is due, even if the producer is behind.
    """
    yield from _latency(bench, lambda _: nullcontext())


@benchmark("latency-half-core")
def latency_on_half_a_core(bench: Bench) -> Iterator[Row]:
    """As `latency`, with the processor and the worker each held to half a core.

    Each is put in a control group that grants it 5 ms of CPU in every 10. That needs root.
    """
    yield from _latency(bench, held_to_half_a_core)


def _latency(bench: Bench, held: Callable) -> Iterator[Row]:
    warm_up, timed = WARM_UP_SECONDS * RATE, bench.size(60, quick=10) * RATE
    feed = Feed.clean(warm_up + timed, leagues=12, teams=360, seed=bench.seed)
    sent: Moments = defaultdict(list)

    def note(league: str, due: float, error, record) -> None:
        if error:
            raise RuntimeError(f"Kafka refused an event: {error}")
        sent[league].append((record.offset() + 1, due))

    with (
        backlog(bench, feed.records.clear()) as log,
        pipeline(log) as stack,
        bench.kafka.consumer() as consumer,
        ThreadPoolExecutor(1) as thread,
        held((processor := stack.serve("processor")).pid),
        held(stack.serve("worker").pid),
    ):
        updates = stack.topic("updates")
        consumer.assign([TopicPartition(updates, n) for n in bench.kafka.end_offsets(updates)])
        producer = bench.kafka.producer({"linger.ms": 0})
        listening = thread.submit(_listen, consumer)
        meter = Meter(processor.pid)
        for due, (league, value) in _paced(list(encode(feed.records))):
            producer.produce(log.topic, value, league, on_delivery=partial(note, league, due))
            producer.poll(0)
        producer.flush()
        print(f"    Processor: {summary([meter.sample(work=len(feed.records))])}")
        heard = listening.result()
        reach(len(feed.records), partial(applied, stack), processor)
        agree(plain_elo(feed.games), served_elo(stack))

    waits = []
    for league, events in sent.items():
        versions, times = zip(*heard[league], strict=True)
        covers = np.searchsorted(versions, [version for version, _ in events])
        waits += [(due, times[n] - due) for (_, due), n in zip(events, covers, strict=True)]
    milliseconds = [1e3 * wait for _, wait in sorted(waits)[warm_up:]]
    yield figure(f"median of {timed:,} events", np.median(milliseconds), "ms")
    yield figure("p99", np.percentile(milliseconds, 99), "ms", at_most=25)
    yield figure("longest", max(milliseconds), "ms")


@benchmark("rebuild")
def rebuild(bench: Bench) -> Iterator[Row]:
    """From producing a game to consuming the Massey ranking that has it, with default settings.

    One league of 360 teams and 5,000 earlier games. Each game follows a random pause.
    """
    games = Feed.clean(5_000 + bench.size(20, quick=5), leagues=1, teams=360, seed=bench.seed).games
    rng, waits = np.random.default_rng(bench.seed), []
    with (
        backlog(bench, games[:5_000]) as log,
        pipeline(log) as stack,
        bench.kafka.consumer() as consumer,
    ):
        stack.serve("processor")
        stack.serve("worker")
        consumer.subscribe([stack.topic("rankings")])
        producer = bench.kafka.producer({"linger.ms": 0})

        def await_version(version: int) -> None:
            wanted = b'"method":"massey","version":%d,' % version
            while wanted not in consumer.poll(30).value():
                pass

        await_version(5_000)
        for version, (league, value) in enumerate(encode(games[5_000:]), 5_001):
            time.sleep(rng.random())
            start = time.perf_counter()
            producer.produce(log.topic, value, league)
            await_version(version)
            waits.append(time.perf_counter() - start)
    yield figure(f"longest of {len(waits)}", max(waits), "s", at_most=2)


@benchmark("soak", long=True)
def soak(bench: Bench) -> Iterator[Row]:
    """Memory under 1,000 events a second that add no game, after 120,000 games in 12 leagues.

    Half repeat a final game, and half are live scores of 120 games in progress. Compaction makes
    memory a sawtooth, so growth is the last third's peak over the middle third's.
    """
    seconds = bench.size(3_600, quick=60)
    feed = Feed.clean(120_120, leagues=12, teams=360, seed=bench.seed)
    final, playing = feed.games[:-120], feed.games[-120:]
    readings = []
    with backlog(bench, final) as log, pipeline(log) as stack:
        processor = stack.serve("processor")
        reach(log.size, partial(applied, stack), processor)
        producer, process = bench.kafka.producer(), psutil.Process(processor.pid)
        records = itertools.islice(_repeats_and_scores(final, playing, bench.seed), seconds * RATE)
        for count, (_, (league, value)) in enumerate(_paced(records)):
            producer.produce(log.topic, value, league)
            if count % (RATE // 4) == 0:
                producer.poll(0)
                readings.append((process.memory_info().rss, stack.store.info()["used_memory"]))
        producer.flush()
        reach(log.size + seconds * RATE, partial(applied, stack), processor)
        agree(plain_elo(final), served_elo(stack))
    for name, series in zip(["processor", "Redis"], np.transpose(readings), strict=True):
        _, middle, last = (third.max() for third in np.array_split(series, 3))
        yield figure(f"{name}, peak in {seconds:,} s", series.max() / 1e6, "MB")
        # A minute is too short to hold a whole tooth, so it is not judged.
        target = 5 if seconds >= 3_600 else None
        yield figure(f"{name}, growth", 100 * (last / middle - 1), "%", at_most=target)


def _paced(items: Iterable) -> Iterator[tuple[float, tuple]]:
    """Yield `RATE` items a second, each with the time when it was due."""
    start = time.perf_counter()
    for count, item in enumerate(items):
        due = start + count / RATE
        time.sleep(max(0, due - time.perf_counter()))
        yield due, item


def _listen(consumer: Consumer) -> Moments:
    """Note each update as it comes, until they have stopped for a while."""
    heard: Moments = defaultdict(list)
    while record := consumer.poll(5 if heard else 60):
        now, update = time.perf_counter(), orjson.loads(record.value())
        heard[update["league"]].append((update["version"], now))
    return heard


def _repeats_and_scores(final: pl.DataFrame, playing: pl.DataFrame, seed: int) -> Iterator[tuple]:
    rng = np.random.default_rng([seed, 2])
    for revision in itertools.count(1):
        repeats = final[rng.integers(len(final), size=len(playing))]
        scores = playing.with_columns(
            home_score=revision % 150, status=pl.lit("in_progress"), revision=revision
        )
        for pair in zip(encode(repeats), encode(scores), strict=True):
            yield from pair
