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
from platformdirs import user_cache_path

from benchmarks.feeds import Ratings
from benchmarks.harness import agree
from benchmarks.pipeline import Backlog, applied, logged, pipeline, reach, served_elo
from benchmarks.samples import Meter, Sample
from tests.servers import Process
from tests.servers.java import classpath, java, run

PEERS = Path(__file__).with_name("peers")
SETTLE_SECONDS = 0.05


def rankwire(
    log: Backlog, warm_up: int, expected: Ratings, *, worker: bool = False, method: str = "elo"
) -> Sample:
    """Run `rankwire serve processor` with its default settings. Redis's costs count as its own."""
    with pipeline(log) as stack:
        others = [stack.serve("worker")] if worker else []
        processor = stack.serve("processor", wait=False)
        progress = functools.partial(applied, stack)
        reach(warm_up, progress, processor)
        meter = Meter(*(service.pid for service in [processor, stack.redis, *others]))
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
        agree(expected, served_elo(stack, method))
    return sample


def quix_streams(log: Backlog, warm_up: int, expected: Ratings | None) -> Sample:
    """Run peers/quix_app.py. Without `expected` ratings, its own are the sample's answer."""
    sample, changelog = _with_changelog([_quix_python(), PEERS / "quix_app.py"], log, warm_up)
    sample.answer = {}
    for key, value in changelog.items():
        league, team = key.split(b"|")
        sample.answer[league.decode(), orjson.loads(team)] = orjson.loads(value)
    if expected:
        agree(expected, sample.answer)
    return sample


def kafka_streams(log: Backlog, warm_up: int, expected: Ratings, *, tuned: bool = False) -> Sample:
    """Run peers/StreamsElo.java."""
    command = [java(), "-Xms1g", "-XX:+UseParallelGC", f"-Dtuned={tuned}", "-cp", classpath()]
    sample, changelog = _with_changelog([*command, PEERS / "StreamsElo.java"], log, warm_up)
    ratings = {
        tuple(key.decode().split("|")): struct.unpack(">d", value)[0]
        for key, value in changelog.items()
    }
    agree(expected, ratings)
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
