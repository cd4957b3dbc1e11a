"""A crowd of leagues costs in proportion to its size, and has a limit."""

import time

import numpy as np
import orjson

from rankwire_services.config import Config
from rankwire_services.log.protocol import Records
from rankwire_services.processor import shard
from rankwire_services.runtime.context import Context
from tests.core.feeds import DELETE, game
from tests.servers import capped, eventually


def test_requests_are_not_repeated_while_they_wait(stack):
    def count(topic):
        return sum(stack.kafka.end_offsets(stack.topic(topic)).values())

    stack.serve("processor", rebuild_seconds=0.2)
    stack.send([game(1, "A", "B", league=f"l{number}") for number in range(800)])
    eventually(lambda: count("rebuilds") >= 800)
    time.sleep(4)  # Longer than a request takes to be thought lost.
    worker = stack.serve("worker")
    with capped(worker.pid, megabytes=600, cpu_seconds=20):
        eventually(lambda: count("rankings") >= 1600, 60)
    assert count("rebuilds") < 1000


def test_a_deleted_league_keeps_its_stamp_and_counts_toward_the_limit(redis_server, monkeypatch):
    monkeypatch.setattr(shard, "MAX_LEAGUES", 2)
    context = Context(Config(redis=redis_server.url, prefix="crowd", shards=1))
    loaded = shard.Shard.load(context, 0, 0, set())
    values = [orjson.dumps(DELETE | {"league": league}) for league in "abc"]
    loaded.apply(Records(0, np.arange(3), np.ones(3, int), values, lambda _: None, {}, 3))
    assert [owned.league.deleted is not None for owned in loaded.leagues.values()] == [True, True]
    (letter,) = loaded.outbox
    assert b"limit" in letter.headers["reason"] and letter.value == values[2]
