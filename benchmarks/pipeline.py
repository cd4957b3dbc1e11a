"""Our pipeline under measurement: a topic of events, and a processor with a Redis of its own."""

import contextlib
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from benchmarks.feeds import Ratings, produce
from benchmarks.harness import Bench
from tests.servers import Process, Redis, Stack, eventually

SHARDS = 12
POLL_SECONDS = 0.01
STALL_SECONDS = 300


@dataclass(frozen=True)
class Backlog:
    """`size` records on an events topic, which any number of contenders can read in turn."""

    bench: Bench
    prefix: str
    size: int

    @property
    def topic(self) -> str:
        return f"{self.prefix}.events"


@contextlib.contextmanager
def backlog(bench: Bench, records: pl.DataFrame, **options: Any) -> Iterator[Backlog]:
    """Hold the records on a new topic for a while. `options` go to `produce`."""
    log = Backlog(
        bench, f"bench{secrets.token_hex(4)}", len(records) + len(options.get("first", ()))
    )
    config = {"message.timestamp.type": "LogAppendTime", "retention.ms": "-1"}
    bench.kafka.create_topic(log.topic, SHARDS, config)
    try:
        produce(bench.kafka, log.topic, records, **options)
        yield log
    finally:
        bench.kafka.delete_topics(log.prefix)


@contextlib.contextmanager
def scratch_redis(bench: Bench) -> Iterator[Redis]:
    """Run an empty Redis, with an AOF synced every second."""
    with Redis(bench.folder / f"redis-{secrets.token_hex(4)}") as redis:
        yield redis
        redis.kill()
    shutil.rmtree(redis.directory, ignore_errors=True)


@contextlib.contextmanager
def pipeline(log: Backlog) -> Iterator[Stack]:
    """Give a stack with default settings to which the backlog is new, and leave no trace of it."""
    kafka = log.bench.kafka
    with (
        scratch_redis(log.bench) as redis,
        Stack(redis.directory, kafka, redis, log.prefix) as stack,
    ):
        try:
            yield stack
        except Exception as error:
            for service in stack.services:
                error.add_note(f"{service.log.name}:\n{service.tail(20)}")
            raise
        for service in stack.services:
            service.stop()
    # What is left in Kafka would make the next run a recovery, which publishes less.
    admin = kafka.admin()
    eventually(lambda: not live_groups(stack))
    for group in admin.list_consumer_groups().result().valid:
        if group.group_id.startswith(log.prefix):
            admin.delete_consumer_groups([group.group_id])[group.group_id].result()
    kafka.delete_topics(log.prefix, keep=[log.topic])


def live_groups(stack: Stack) -> list[str]:
    """Return the state of each of the stack's consumer groups that has members."""
    return [
        group.state.name
        for group in stack.kafka.admin().list_consumer_groups().result().valid
        if group.group_id.startswith(stack.prefix) and group.state.name not in ("EMPTY", "DEAD")
    ]


def applied(stack: Stack) -> int:
    """Return how many records of the events topic are committed to Redis."""
    reads = stack.store.pipeline(transaction=False)
    for partition in range(SHARDS):
        reads.hget(f"{stack.prefix}:{{{partition}}}:state", "offset")
    return sum(int(offset or 0) for offset in reads.execute())


def logged(stack: Stack) -> int:
    """Return how many records the events topic holds."""
    return sum(stack.kafka.end_offsets(stack.topic("events")).values())


def reach(goal: int, progress: Callable[[], int], process: Process) -> int:
    """Block until `progress` gives at least `goal`, and return what it gave."""
    last, moved = -1, time.monotonic()
    while (count := progress()) < goal:
        if count != last:
            last, moved = count, time.monotonic()
        if not process.running or time.monotonic() - moved > STALL_SECONDS:
            raise RuntimeError(f"Stopped at {count:,} of {goal:,} events:\n{process.tail(20)}")
        time.sleep(POLL_SECONDS)
    return count


def served_elo(stack: Stack, method: str = "elo") -> Ratings:
    """Return every rating in Redis."""
    return {
        (league, team): rating
        for league in stack.store.hkeys(f"{stack.prefix}:leagues")
        for team, rating in stack.elo(league, method).items()
    }
