"""Watches a stack from outside, through its public topics, keys and routes."""

import time

import httpx
import orjson
import pytest
from confluent_kafka import OFFSET_BEGINNING, KafkaException, TopicPartition
from redis import RedisError

from rankwire_services.log.protocol import shard_of
from tests.core import feeds, reference
from tests.pipeline.hostile_feed import BAD


class Subscriber:
    """Follows the documented rule for the updates topic."""

    def __init__(self, league, url):
        self.version, self.ratings, self.reloads = 0, {}, 0
        self._wanted = 0
        self._url = f"{url}/v1/leagues/{league}/rankings?method=elo"

    def take(self, update):
        if update["version"] <= self.version:
            return
        if update["previous"] == self.version and update["teams"] is not None:
            self.version = update["version"]
            self.ratings |= {entry["team"]: entry["rating"] for entry in update["teams"]}
            self.ratings = {team: r for team, r in self.ratings.items() if r is not None}
        else:
            self._wanted = max(self._wanted, update["version"])

    def reload_if_behind(self):
        if self.version < self._wanted:
            self.reloads += 1
            reply = httpx.get(self._url, trust_env=False)
            if reply.status_code == 404:
                self.version, self.ratings = -1, {}
            else:
                document = reply.raise_for_status().json()
                self.version = document["version"]
                self.ratings = {entry["team"]: entry["rating"] for entry in document["rankings"]}


class Witness:
    def __init__(self, stack, leagues, sent, url):
        """`sent` holds each league's good events, in the order in which the feed sent them."""
        self._stack = stack
        self._consumer = stack.kafka.consumer({"reconnect.backoff.max.ms": 200})
        self._read = {}
        self._events = sent
        self._versions = {}
        self._bad, self._dead = set(), set()
        self._published = {}
        self._subscribers = {league: Subscriber(league, url) for league in leagues}
        self._replays = {}
        self._forwards = 0
        self._times = {}
        self.steps_back = 0
        """How many records have an earlier time than the one before them."""

    def close(self):
        self._consumer.close()

    def figures(self):
        return {
            "events": sum(map(len, self._events.values())),
            "bad events": len(self._bad),
            "forwarded records": self._forwards,
            "subscribers' reloads": sum(each.reloads for each in self._subscribers.values()),
        }

    def wait_until_right(self, timeout=90):
        deadline = time.monotonic() + timeout
        while True:
            try:
                self._stack.wait_applied(timeout)
                self._catch_up()
                return self._check()
            except (AssertionError, KafkaException, RedisError, httpx.HTTPError):
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)

    def _check(self):
        assert self._bad == self._dead
        for league, subscriber in self._subscribers.items():
            clean = self._replay(league)
            for method in ("elo", "skill"):
                assert self._stack.elo(league, method) == clean.get(method, {}), (
                    f"{league} in Redis"
                )
            subscriber.reload_if_behind()
            assert subscriber.ratings == clean.get("elo", {}), f"{league} at its subscriber"
            for method, tolerance in (("elo", 0), ("skill", 0), ("massey", 1e-6)):
                expected = clean.get(method)
                document = self._published.get(f"{league}/{method}")
                if expected is None:
                    assert document is None, f"{league} should be tombstoned"
                    continue
                assert document and document["version"] == self._versions[league], league
                found = {entry["team"]: entry["rating"] for entry in document["rankings"]}
                assert found == pytest.approx(expected, rel=0, abs=tolerance)

    def _replay(self, league):
        """The ratings by method from the league's events, taken once, in the order of sending."""
        key = league, len(self._events[league])
        if key not in self._replays:
            events = self._events[league]
            clean = events and feeds.clean_replay(events)
            methods = clean.settings.methods if clean and clean.exists else ()
            answers = {method: feeds.ratings(clean, method) for method in methods}
            assert answers.get("elo", {}) == pytest.approx(reference.elo(events), rel=0, abs=1e-9)
            self._replays[key] = answers
        return self._replays[key]

    def _catch_up(self):
        takers = {
            "events": self._take_event,
            "updates": self._take_update,
            "rankings": self._take_ranking,
            "dead-letters": self._take_dead_letter,
        }
        takers = {self._stack.topic(name): take for name, take in takers.items()}
        ends = {
            (topic, partition): end
            for topic in takers
            for partition, end in self._stack.kafka.end_offsets(topic).items()
        }
        new = [TopicPartition(*place, OFFSET_BEGINNING) for place in ends.keys() - self._read]
        self._consumer.incremental_assign(new)
        self._read = dict.fromkeys(ends, 0) | self._read
        deadline = time.monotonic() + 20
        while any(self._read[place] < end for place, end in ends.items()):
            assert time.monotonic() < deadline, "the witness cannot read the topics"
            for record in self._consumer.consume(1000, 0.05):
                if not record.error():
                    self._read[record.topic(), record.partition()] = record.offset() + 1
                    takers[record.topic()](record)

    def _take_event(self, record):
        place = record.partition(), record.offset()
        self._forwards += bool(record.headers())
        self.steps_back += record.timestamp()[1] < self._times.get(record.partition(), 0)
        self._times[record.partition()] = record.timestamp()[1]
        try:
            value = orjson.loads(record.value())
        except orjson.JSONDecodeError:
            value = {"note": BAD}
        for index, event in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if event.get("note") == BAD:
                self._bad.add((*place, index))
                continue
            league = event["league"]
            if shard_of(league, self._stack.settings["shards"]) == record.partition():
                self._versions[league] = record.offset() + 1

    def _take_update(self, record):
        self._subscribers[record.key().decode()].take(orjson.loads(record.value()))

    def _take_ranking(self, record):
        self._published[record.key().decode()] = record.value() and orjson.loads(record.value())

    def _take_dead_letter(self, record):
        headers = dict(record.headers())
        assert BAD.encode() in record.value() and headers["reason"]
        index = int(headers["index"]) if "index" in headers else None
        self._dead.add((int(headers["partition"]), int(headers["offset"]), index))
