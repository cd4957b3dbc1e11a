"""Where going on would lose data or give wrong ratings, a service stops and says why."""

import asyncio

import httpx
import orjson
import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.record.default_records import _DefaultRecordBatchBuilderPy
from confluent_kafka import TopicPartition

from rankwire.errors import RankwireError
from rankwire_services import config
from rankwire_services.log.protocol import shard_of
from tests.core import feeds
from tests.core.feeds import DELETE, S, game
from tests.pipeline.outputs import current_ranking, published, refusal
from tests.servers import Redis, SecureRedis, Stack, eventually
from tests.servers.stack import EVENTS_SETTINGS

HOME = shard_of("x", 12)
RATINGS = pytest.approx({"A": 1498.4969, "B": 1500.7363, "C": 1500.7668}, abs=1e-4)


def apply_and_stop(stack, events=S):
    processor = stack.serve("processor")
    stack.send(events)
    stack.wait_applied()
    assert processor.terminate() == 0


def wipe(stack):
    stack.store.delete(*stack.store.keys(f"{stack.prefix}:*"))


def test_a_replay_is_stale_and_publishes_nothing_until_it_is_done(stack):
    apply_and_stop(stack, [*S, b"bad"])
    state = f"{stack.prefix}:{{{HOME}}}:state"
    stack.store.hset(state, "replay_until", stack.offset(HOME) + 1)  # One record is yet to come.
    gateway = stack.serve("gateway", wait=False)
    for role in ("worker", "processor"):
        stack.serve(role, rebuild_seconds=0.05)
    stack.send([event | {"league": "another"} for event in S])
    current_ranking(stack, "another", "massey")
    url = f"{gateway.wait_ready().url}/v1/leagues/x/rankings"
    assert httpx.get(url).json()["stale"] is True
    assert published(stack, "x/elo") == []

    stack.send(S[:1])
    assert current_ranking(stack, "x", "elo")["total"] == 3
    eventually(lambda: not httpx.get(url).json().get("stale"))


def test_an_empty_redis_is_rebuilt_from_the_log_without_repeating_dead_letters(stack):
    apply_and_stop(stack, [*S, game(4, "A", "A")])
    wipe(stack)
    stack.serve("processor")
    stack.wait_applied()
    assert stack.elo("x") == RATINGS
    assert stack.store.hget(f"{stack.prefix}:{{{HOME}}}:state", "replay_until") == "4"
    assert len(stack.read("dead-letters")) == 1


def test_a_log_that_no_longer_reaches_back_is_refused_unless_accepted(stack):
    apply_and_stop(stack)
    first = TopicPartition(stack.topic("events"), HOME, 1)
    (trimmed,) = stack.kafka.admin().delete_records([first]).values()
    trimmed.result()
    wipe(stack)
    assert "no longer reaches back far enough" in refusal(stack)
    stack.serve("processor", accept_truncated_log=True)
    stack.wait_applied()
    assert stack.elo("x") == feeds.ratings(feeds.clean_replay(S[1:]))


def test_retention_may_take_a_transactions_marker(stack):
    processor = stack.serve("processor")
    stack.transact(S)
    stack.wait_applied()
    assert processor.terminate() == 0
    end = TopicPartition(stack.topic("events"), HOME, len(S) + 1)
    (trimmed,) = stack.kafka.admin().delete_records([end]).values()
    trimmed.result()
    processor.start()
    stack.send([game(4, "X", "Y")])
    stack.wait_applied()
    assert len(stack.elo("x")) == 5


def test_a_topic_made_anew_is_refused_even_if_it_is_as_long(stack):
    apply_and_stop(stack)
    stack.kafka.delete_topics(stack.topic("events"))
    eventually(lambda: not stack.kafka.end_offsets(stack.topic("events")))
    stack.kafka.create_topic(stack.topic("events"), 12, EVENTS_SETTINGS)
    stack.send([game(n, "X", "Y") for n in range(10)])
    assert "made anew" in refusal(stack)
    assert stack.elo("x") == RATINGS


def test_a_log_that_lost_its_tail_is_refused_even_if_it_has_grown_back(stack):
    apply_and_stop(stack)
    stack.store.hincrby(f"{stack.prefix}:{{{HOME}}}:state", "time", -1)  # Another record was there.
    assert "lost its tail" in refusal(stack)


@pytest.mark.parametrize(
    ("field", "value", "message"), [("format", 99, "Upgrade Rankwire"), ("shards", 6, "6 shards")]
)
def test_data_of_another_shape_is_refused(stack, field, value, message):
    stack.store.hset(f"{stack.prefix}:meta", field, value)
    assert message in refusal(stack, "worker")


def test_a_redis_that_may_evict_is_refused(tmp_path, kafka):
    with (
        Redis(tmp_path / "redis", {"maxmemory-policy": "allkeys-lru"}) as redis,
        Stack(tmp_path / "stack", kafka, redis) as stack,
    ):
        assert "noeviction" in refusal(stack)


def test_a_wrong_password_is_named_and_not_shown(tmp_path, kafka):
    with SecureRedis(tmp_path / "redis") as redis, Stack(tmp_path / "stack", kafka, redis) as stack:
        message = refusal(stack, redis=redis.url.replace(redis.password, "hunter2"))
    assert "refused the password" in message and "hunter2" not in message


def test_a_service_is_not_ready_while_redis_is_down_and_then_goes_on(tmp_path, kafka):
    with Redis(tmp_path / "redis") as redis, Stack(tmp_path / "stack", kafka, redis) as stack:
        processor = stack.serve("processor")
        redis.stop()
        stack.send(S)
        assert "cannot reach Redis" in httpx.get(f"{processor.url}/readyz").text
        assert httpx.get(f"{processor.url}/healthz").is_success
        eventually(lambda: processor.metric("rankwire_lag_records") == len(S))
        assert processor.metric("rankwire_outages_total") > 0
        redis.start()
        stack.wait_applied()
        assert stack.elo("x") == RATINGS
        assert stack.read("dead-letters") == []


def test_a_corrupt_league_stalls_no_other_and_its_events_can_be_sent_again(stack):
    neighbour = next(name for n in range(999) if shard_of(name := f"n{n}", 12) == HOME)
    apply_and_stop(stack)
    stack.store.rpush(f"{stack.prefix}:{{{HOME}}}:chunks:x", b"\x01" + b"junk" * 20)
    gateway = stack.serve("gateway", wait=False)
    stack.serve("processor")
    stack.send([game(4, "X", "Y"), *(event | {"league": neighbour} for event in S)])
    stack.wait_applied()
    assert stack.elo(neighbour) == RATINGS

    listed = gateway.wait_ready().run("dead-letters", "--format", "json", check=True)
    (letter,) = orjson.loads(listed.stdout)["dead_letters"]
    assert "cannot be rated" in letter["reason"]
    stack.send([DELETE])
    stack.wait_applied()
    gateway.run("dead-letters", "--resend", letter["id"], check=True)
    assert stack.elo("x") == {"X": 1516, "Y": 1484}
    stack.send([game(4, "X", "Y", 0, 1)])
    gateway.run("dead-letters", "--resend", letter["id"], check=True)
    assert stack.elo("x") == {"X": 1484, "Y": 1516}, "The correction came after the letter."


def test_no_header_stalls_a_partition(stack):
    async def produce():
        async with AIOKafkaProducer(bootstrap_servers=stack.kafka.address) as producer:
            batch = producer.create_batch()
            value = orjson.dumps(S[0])
            headers = [(NotUtf8("name"), b"x"), ("rankwire-stamps", b"short"), ("none", None)]
            batch._builder = _DefaultRecordBatchBuilderPy(2, 0, 0, -1, -1, -1, 10_000)
            for some in (headers, headers[1:]):
                batch.append(key=None, value=value, timestamp=None, headers=some)
            await (await producer.send_batch(batch, stack.topic("events"), partition=0))

    class NotUtf8(str):
        def encode(self, *_):
            return b"\xff"

    stack.serve("processor")
    asyncio.run(produce())
    stack.wait_applied()
    assert stack.elo("x") == {"A": 1516, "B": 1484}


SERVERS = {"RANKWIRE_KAFKA": "127.0.0.1:1", "RANKWIRE_REDIS": "redis://127.0.0.1:1"}


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        ({"RANKWIRE_KAFKA": "127.0.0.1:1"}, "Set both"),
        ({"RANKWIRE_SHARDS": "many"}, "RANKWIRE_SHARDS must be a number from 1 to 4,096"),
        ({"RANKWIRE_PREFIX": "a{b}"}, "RANKWIRE_PREFIX must be 1 to 100 of"),
        ({"RANKWIRE_SKIP_RECORDS": "17"}, "must be PARTITION:OFFSET"),
        ({"RANKWIRE_KAFKA_TLS": "yes"}, "true or false"),
        ({"RANKWIRE_KAFKA_TSL": "true"}, 'Did you mean "RANKWIRE_KAFKA_TLS"'),
        (SERVERS | {"RANKWIRE_REDIS": "secret@host"}, "RANKWIRE_REDIS must be a URL"),
        (SERVERS | {"RANKWIRE_KAFKA_PASSWORD": "secret"}, "RANKWIRE_KAFKA_SASL_MECHANISM"),
        (SERVERS | {"RANKWIRE_KAFKA_CA_FILE": __file__}, "needs RANKWIRE_KAFKA_TLS"),
    ],
)
def test_settings_are_checked_at_start(environment, message):
    with pytest.raises(RankwireError, match=message) as refused:
        config.load(environment)
    assert "secret" not in str(refused.value)
