"""No record that a broker accepts stops a processor, loses its neighbours or is misordered.

Each test runs with both ways of fetching: the processor's own, and librdkafka's.
"""

import secrets
import time
from datetime import UTC, datetime, timedelta

import httpx
import orjson
import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from rankwire.limits import MAX_ELEMENTS, MAX_LISTED_REJECTS, MAX_READ_BYTES
from rankwire_services.log.protocol import shard_of
from tests.core.feeds import DELETE, game
from tests.servers import Stack, capped, eventually

A_WON, B_WON = {"A": 1516, "B": 1484}, {"A": 1484, "B": 1516}


@pytest.fixture(scope="module", params=["own", "librdkafka"])
def stack(request, tmp_path_factory, kafka, redis_server):
    settings = {"librdkafka_client_rack": "a"} if request.param == "librdkafka" else {}
    directory = tmp_path_factory.mktemp(request.param)
    with Stack(directory, kafka, redis_server, shards=2, **settings) as stack:
        kafka.create_topic(stack.topic("dead-letters"), 1, {"max.message.bytes": "50000"})
        stack.gateway, stack.fetcher = stack.serve("gateway", wait=False), request.param
        stack.processor = stack.serve("processor")
        stack.gateway.wait_ready()
        yield stack
        assert ("with librdkafka" in stack.processor.output()) == bool(settings)


@pytest.fixture
def league():
    return f"l{secrets.token_hex(4)}"


def produce(stack, league, *values, together=False, timestamp=0, **settings):
    """Send records to the league's partition, each in its own batch unless `together`."""
    settings = {name.replace("_", "."): value for name, value in settings.items()}
    settings |= {"message.max.bytes": 10**9, "batch.size": 10**9, "linger.ms": 5000}
    producer, failures = stack.kafka.producer(settings), []
    producer.list_topics(stack.topic("events"))
    for value in values:
        value = value if isinstance(value, bytes) else orjson.dumps(value | {"league": league})
        producer.produce(
            stack.topic("events"),
            value,
            league,
            timestamp=timestamp,
            on_delivery=lambda error, _: error and failures.append(error),
        )
        if not together:
            producer.flush(60)
    assert not producer.flush(60) and not failures


def letters(stack, league):
    found = [each for each in stack.read("dead-letters") if each.key() == league.encode()]
    return [({k: v.decode() for k, v in each.headers()}, each.value()) for each in found]


def ones(count):
    return b"[" + b"1," * (count - 1) + b"1]"


def set_timestamp_type(stack, kind):
    entry = ConfigEntry("message.timestamp.type", kind, incremental_operation=AlterConfigOpType.SET)
    topic, admin = ConfigResource("topic", stack.topic("events")), stack.kafka.admin()
    topic.add_incremental_config(entry)
    admin.incremental_alter_configs([topic])[topic].result()
    eventually(lambda: admin.describe_configs([topic])[topic].result()[entry.name].value == kind)


@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
def test_batches_of_every_codec_and_size_are_read_whole(stack, league, codec):
    games = [game(n, f"h{n}", f"a{n}", day=1, note="x" * 1000) for n in range(3000)]
    produce(stack, league, *games[:3], compression_type=codec)
    rest = games[3 : 500 if codec == "none" else None]
    produce(stack, league, *rest, together=True, compression_type=codec)
    stack.wait_applied()
    assert len(stack.elo(league)) == 2 * (3 + len(rest))


@pytest.mark.parametrize("codec", ["gzip", "zstd"])
def test_a_record_that_unpacks_to_a_huge_array_is_a_dead_letter(stack, league, codec):
    with capped(stack.processor.pid, megabytes=1200, cpu_seconds=20):
        produce(stack, league, ones(45_000_000), game(1, "A", "B"), compression_type=codec)
        stack.wait_applied()
    assert stack.elo(league) == A_WON
    ((facts, value),) = letters(stack, league)
    assert f"at most {MAX_ELEMENTS:,} events" in facts["reason"]
    assert facts["truncated"] == "90000001" and value.startswith(b"[1,1,")


def test_a_record_too_large_to_hold_is_passed_over(stack, league):
    # Only the processor's own fetch can read on within a batch that is too large to unpack.
    together, huge = stack.fetcher == "own", ones(2 * MAX_READ_BYTES)
    with capped(stack.processor.pid, megabytes=1200, cpu_seconds=20):
        sent = game(1, "A", "B"), huge, game(2, "C", "D")
        produce(stack, league, *sent, together=together, compression_type="zstd")
        stack.wait_applied()
    assert len(stack.elo(league)) == 4
    assert b"128 MB" in dict(stack.read("dead-letters")[-1].headers())["reason"]


def test_one_event_cannot_take_gigabytes_or_minutes(stack, league):
    lists = b'{"type":"league","league":"x","settings":{"a":[%b[]]}}' % (b"[]," * 20_000_000)
    accents = game(1, "a" + "\u0301\u0316" * 200_000, "B")
    with capped(stack.processor.pid, megabytes=1200, cpu_seconds=20):
        produce(stack, league, lists, accents, compression_type="zstd")
        stack.wait_applied()
    reasons = sorted(facts["reason"] for facts, _ in letters(stack, league))
    assert "values" in reasons[0] and "256 bytes" in reasons[1]


def test_a_flood_of_bad_events_shares_letters_and_none_is_lost(stack, league):
    produce(stack, league, ones(20_000))
    stack.wait_applied()
    found = letters(stack, league)
    assert len(found) == MAX_LISTED_REJECTS + 1 and found[-1][0]["events"] == "19000"
    assert sum(len(value.splitlines()) for _, value in found) == 20_000


def test_a_dead_letter_is_cut_to_what_its_topic_takes(stack, league):
    noise = secrets.token_bytes(900_000)
    produce(stack, league, noise, b"small", game(1, "A", "B"), together=True)
    stack.wait_applied()
    assert stack.elo(league) == A_WON
    (_, small), (facts, cut) = sorted(letters(stack, league), key=lambda each: len(each[1]))
    assert small == b"small" and noise.startswith(cut) and len(cut) > 20_000
    assert facts["truncated"] == "900000"


def test_an_operator_can_name_records_to_pass_over(stack, league):
    partition = shard_of(league, 2)
    stack.wait_applied()
    assert stack.processor.terminate() == 0
    first, environment = stack.offset(partition), stack.processor.env
    produce(stack, league, *(game(n, f"h{n}", f"a{n}") for n in range(5)), together=True)
    skipped = f"{partition}:{first}-{first + 1},{partition}:{first + 3}"
    stack.processor.env = environment | {"RANKWIRE_SKIP_RECORDS": skipped}
    stack.processor.start()
    stack.wait_applied()
    assert sorted(stack.elo(league)) == ["a2", "a4", "h2", "h4"]
    newest = [dict(each.headers()) for each in stack.read("dead-letters")[-2:]]
    assert [int(each["offset"]) for each in newest] == [first, first + 3]


def test_a_time_that_goes_back_changes_no_order(stack, league):
    set_timestamp_type(stack, "CreateTime")
    try:
        earlier = int(time.time() - 60) * 1000
        produce(stack, league, game(1, "A", "B"), game(2, "C", "D"))
        produce(stack, league, DELETE, game(1, "A", "B"), timestamp=earlier)
        produce(stack, league, game(1, "A", "B", 0, 1), timestamp=earlier - 50)
        stack.wait_applied()
    finally:
        set_timestamp_type(stack, "LogAppendTime")
    assert stack.elo(league) == B_WON


def test_transactions_leave_no_lag_and_only_committed_ones_count(stack, league):
    for number in range(6):
        event = game(number, f"h{number}", f"a{number}", league=league)
        stack.transact([event, event], commit=number % 2 == 0)
    stack.wait_applied()
    assert sorted(stack.elo(league)) == ["a0", "a2", "a4", "h0", "h2", "h4"]
    status = httpx.get(f"{stack.gateway.url}/v1/status").json()
    assert (status["lag_records"], status["lag_seconds"]) == (0, 0)


@pytest.mark.parametrize("by", ["topic", "http"])
def test_a_resent_letter_counts_as_sent_when_it_first_was(stack, league, by):
    def send(*events):
        if by == "topic":
            return produce(stack, league, *events), stack.wait_applied()
        named = [event | {"league": league} for event in events]
        return httpx.post(f"{stack.gateway.url}/v1/events?wait=true", json=named, timeout=30)

    send(game(2, "C", "D"))
    valid_at = datetime.now(UTC) + timedelta(seconds=3)
    ahead = {"played_at": (valid_at + timedelta(hours=48)).isoformat()}
    send(game(1, "A", "B", **ahead), game(2, "C", "D", 0, 1, **ahead), game(1, "A", "B", 0, 1))
    assert stack.elo(league) == B_WON | {"C": 1516, "D": 1484}
    eventually(lambda: datetime.now(UTC) > valid_at)

    resent = stack.gateway.run("dead-letters", "--resend-all", "--limit", 2, check=True)
    assert stack.elo(league) == B_WON | {"C": 1484, "D": 1516}
    assert "1 changed nothing" in resent.stderr
    stack.gateway.run("dead-letters", "--resend-all", "--limit", 2, "--as-new", check=True)
    assert stack.elo(league)["A"] == 1516
