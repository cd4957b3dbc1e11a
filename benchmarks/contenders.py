"""Each stream processor, timed as it reads a backlog.

One method serves all. The process starts on the whole backlog, and its clock starts at its first
sign of progress past the warm-up. Our clock stops when the last event is committed to Redis; a
peer's stops earlier, when it has applied the last event and has yet to commit. Every answer is
read back from durable state.
"""

import functools
import hashlib
import re
import secrets
import shutil
import struct
import sys
import time
from collections.abc import Callable
from pathlib import Path

import orjson
import polars as pl
from platformdirs import user_cache_path

from benchmarks.feeds import Ratings, plain_elo
from benchmarks.harness import agree
from benchmarks.pipeline import Backlog, applied, logged, pipeline, reach, scratch_redis, served_elo
from benchmarks.samples import Meter, Sample
from tests.servers import Process
from tests.servers.java import classpath, java, run

PEERS = Path(__file__).with_name("peers")
SETTLE_SECONDS = 0.05


def rankwire(log: Backlog, warm_up: int, expected: Ratings, *, worker: bool = False) -> Sample:
    """Run `rankwire serve processor` with its default settings, the rebuild timer on."""
    with pipeline(log) as stack:
        others = [stack.serve("worker")] if worker else []
        processor = stack.serve("processor", wait=False)
        progress = functools.partial(applied, stack)
        reach(warm_up, progress, processor)
        meter = Meter(*(service.pid for service in [processor, *others]))
        # A batch reaches Redis one partition at a time, and all of it was rated before the clock.
        start = _settled(progress)
        if start >= log.size:
            raise RuntimeError(f"A backlog of {log.size:,} is too small: warming up used it all.")
        end, goal = 0, log.size
        while end < goal:
            end = reach(goal, progress, processor)
            sample = meter.sample()
            goal = logged(stack)
        # Forwards lengthen the log, but they are not more events.
        sample.work = log.size * (end - start) / end
        agree(expected, served_elo(stack))
    return sample


def quix_streams(log: Backlog, warm_up: int, expected: Ratings) -> Sample:
    """Run peers/quix_app.py."""
    sample, changelog = _with_changelog([_quix_python(), PEERS / "quix_app.py"], log, warm_up)
    ratings = {}
    for key, value in changelog.items():
        league, team = key.split(b"|")
        ratings[league.decode(), orjson.loads(team)] = orjson.loads(value)
    agree(expected, ratings)
    return sample


def kafka_streams(log: Backlog, warm_up: int, expected: Ratings) -> Sample:
    """Run peers/StreamsElo.java."""
    command = [java(), "-Xms1g", "-XX:+UseParallelGC", "-cp", classpath()]
    sample, changelog = _with_changelog([*command, PEERS / "StreamsElo.java"], log, warm_up)
    ratings = {
        tuple(key.decode().split("|")): struct.unpack(">d", value)[0]
        for key, value in changelog.items()
    }
    agree(expected, ratings)
    return sample


def faust_agent(log: Backlog, events: int, games: pl.DataFrame) -> Sample:
    """Run peers/faust_agent.py over the first `events` that it fetches, a tenth to warm up."""
    with scratch_redis(log.bench) as redis:
        arguments = [log.bench.kafka.address, log.topic, _new_name(), redis.url, events]
        command = [sys.executable, PEERS / "faust_agent.py", *arguments]
        with Process(command, redis.directory / "faust.log") as agent:
            sample = _time_peer(agent, events // 10, events)
            agent.kill()
        store = redis.client(decode_responses=True)
        counts = {league: int(count) for league, count in store.hgetall("counts").items()}
        ratings = {
            (league, team): float(rating)
            for league in counts
            for team, rating in store.hgetall(f"elo:{league}").items()
        }
    agree(plain_elo(games, first=counts), ratings)
    return sample


def _with_changelog(command: list, log: Backlog, warm_up: int) -> tuple[Sample, dict[bytes, bytes]]:
    """Time a peer that keeps a changelog topic. Return also the last value of each key there."""
    kafka, name = log.bench.kafka, _new_name()
    folder = log.bench.folder / name
    arguments = [kafka.address, log.topic, name, folder / "state", log.size]
    with Process([*command, *arguments], folder / "peer.log") as peer:
        sample = _time_peer(peer, warm_up, log.size)
        peer.terminate(timeout=120)
    [topic] = [topic for topic in kafka.topics() if name in topic]
    changelog = {record.key(): record.value() for record in kafka.read(topic)}
    kafka.delete_topics(topic)
    shutil.rmtree(folder)
    return sample, changelog


def _time_peer(peer: Process, warm_up: int, total: int) -> Sample:
    with peer.log.open() as output:
        count = 0

        def progress() -> int:
            nonlocal count
            count = max([count, *map(int, re.findall(r"applied (\d+)", output.read()))])
            return count

        start = reach(warm_up, progress, peer)
        meter = Meter(peer.pid)
        return meter.sample(work=reach(total, progress, peer) - start)


def _settled(progress: Callable[[], int]) -> int:
    """Return the progress once it has stood still for a moment."""
    last = -1
    while (count := progress()) != last:
        last = count
        time.sleep(SETTLE_SECONDS)
    return count


def _new_name() -> str:
    return f"peer{secrets.token_hex(4)}"


@functools.cache
def _quix_python() -> Path:
    """Return a Python that has Quix Streams, which pins an older confluent-kafka than we do."""
    pins = PEERS / "quix.txt"
    version = hashlib.sha256(pins.read_bytes() + sys.version.encode()).hexdigest()[:12]
    home = user_cache_path("rankwire") / f"quix-{version}"
    if not (home / ".complete").exists():
        run([sys.executable, "-m", "venv", "--clear", home])
        run([home / "bin" / "python", "-m", "pip", "install", "--quiet", "-r", pins])
        (home / ".complete").touch()
    return home / "bin" / "python"
