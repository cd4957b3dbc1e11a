"""The topics' contract, on plain servers, on a Redis Cluster, and with TLS and passwords."""

import secrets
import time
from base64 import urlsafe_b64encode
from contextlib import ExitStack
from random import Random

import httpx
import orjson
import pytest
from confluent_kafka.admin import ConfigResource

from rankwire_services.log.protocol import shard_of
from rankwire_services.store.commit import SCRIPT_MEMBERS
from tests.core import feeds
from tests.core.feeds import DELETE, S, game, void
from tests.pipeline.outputs import by_team, current_ranking, published, updates
from tests.servers import RedisCluster, SecureKafka, SecureRedis, Stack, eventually


@pytest.fixture(scope="module", params=["plain", "cluster", "secure"])
def stack(request, tmp_path_factory, kafka, redis_server):
    directory = tmp_path_factory.mktemp(request.param)
    with ExitStack() as servers:
        if request.param == "cluster":
            redis_server = servers.enter_context(RedisCluster(directory / "redis"))
        if request.param == "secure":
            kafka = SecureKafka(directory / "kafka").start()
            servers.callback(kafka.kill)
            redis_server = servers.enter_context(SecureRedis(directory / "redis"))
        stack = Stack(directory / "stack", kafka, redis_server, rebuild_seconds=0.1)
        servers.enter_context(stack)
        services = [stack.serve(role, wait=False) for role in ("processor", "worker", "gateway")]
        stack.processor, stack.worker, stack.gateway = services
        for service in services:
            service.wait_ready()
        yield stack


@pytest.fixture
def league():
    return f"l{secrets.token_hex(4)}"


def send(stack, league, *events, **options):
    stack.send([event | {"league": league} for event in events], **options)
    stack.wait_applied()


def test_topics_are_made_with_their_settings(stack):
    def settings(topic):
        resource = ConfigResource("topic", stack.topic(topic))
        entries = stack.kafka.admin().describe_configs([resource])[resource].result()
        return {name: entry.value for name, entry in entries.items()}

    events = settings("events")
    assert len(stack.kafka.end_offsets(stack.topic("events"))) == 12
    assert (events["retention.ms"], events["message.timestamp.type"]) == ("-1", "LogAppendTime")
    assert settings("rankings")["cleanup.policy"] == "compact"
    assert int(settings("dead-letters")["max.message.bytes"]) > int(events["max.message.bytes"])


def test_updates_chain_and_carry_only_what_changed(stack, league):
    for event in (game(1, "A", "B"), game(2, "C", "D"), game(2, "C", "D"), void(1)):
        send(stack, league, event)
    sent = updates(stack, league)
    assert [each["previous"] for each in sent] == [0, *(each["version"] for each in sent[:-1])]
    assert sent[-1]["version"] == stack.offset(shard_of(league, 12))
    assert [{entry["team"]: entry["rating"] for entry in each["teams"]} for each in sent] == [
        {"A": 1516, "B": 1484}, {"C": 1516, "D": 1484}, {}, {"A": None, "B": None},
    ]  # fmt: skip
    assert stack.elo(league) == {"C": 1516, "D": 1484}


def test_only_the_bad_elements_are_dead_letters(stack, league):
    good = [orjson.dumps(event | {"league": league}) for event in S]
    bad = orjson.dumps(game(4, "A", "A", league=league))
    large = b"?" * 990_000
    stack.send([b"[%b, %b, %b]" % (good[0], bad, good[1]), large, good[2]], keyed=False)
    stack.wait_applied()
    assert stack.elo(league) == feeds.ratings(feeds.clean_replay(S))
    letters = {each.value(): dict(each.headers()) for each in stack.read("dead-letters")}
    assert letters[bad]["reason"] == b"home and away are the same team"
    assert (letters[bad]["topic"], letters[bad]["index"]) == (stack.topic("events").encode(), b"1")
    source = next(
        record
        for record in stack.read("events")
        if (b"%d" % record.partition(), b"%d" % record.offset())
        == (letters[large]["partition"], letters[large]["offset"])
    )
    assert source.value() == large


def test_the_later_record_wins_whichever_partitions_they_came_by(stack, league):
    producer, home = stack.kafka.producer(), shard_of(league, 12)
    with stack.processor.frozen():
        for winner, partition in (("A", (home + 1) % 12), ("C", home)):
            event = orjson.dumps(game(1, winner, "B", league=league))
            producer.produce(stack.topic("events"), event, partition=partition)
            producer.flush()
            time.sleep(0.005)
    stack.wait_applied()
    assert stack.elo(league) == {"C": 1516, "B": 1484}


def test_an_unchanged_league_is_never_rebuilt_even_after_a_restart(stack, league):
    send(stack, league, *S)
    assert by_team(current_ranking(stack, league, "elo")) == stack.elo(league)
    before = published(stack, f"{league}/massey")
    for service in (stack.processor, stack.worker):
        service.terminate()
        assert service.returncode == 0
        service.start(wait=False)
    send(stack, f"{league}-other", *S)
    current_ranking(stack, f"{league}-other", "massey")
    assert published(stack, f"{league}/massey") == before
    send(stack, league, *S)
    assert stack.elo(league) == feeds.ratings(feeds.clean_replay(S))


def test_requests_that_pile_up_collapse_into_one(stack, league):
    producer = stack.kafka.producer()
    with stack.worker.frozen():
        for event in S:
            send(stack, league, event)
        # The processor seldom repeats a request that is still waiting, so the test does.
        request, *_ = eventually(
            lambda: [each for each in stack.read("rebuilds") if each.key() == league.encode()]
        )
        for _ in range(3):
            producer.produce(request.topic(), request.value(), request.key(), request.partition())
        producer.flush()
    assert current_ranking(stack, league, "massey")["total"] == 3
    assert len(published(stack, f"{league}/massey")) == 1


def test_a_ranking_overwritten_with_an_older_one_is_published_again(stack, league):
    send(stack, league, S[0])
    older = current_ranking(stack, league, "massey")
    send(stack, league, *S)
    newest = current_ranking(stack, league, "massey")
    producer = stack.kafka.producer()
    key, partition = f"{league}/massey", shard_of(league, 12)
    producer.produce(stack.topic("rankings"), orjson.dumps(older), key, partition)
    producer.flush()
    eventually(lambda: published(stack, key)[-2:] == [older, newest])


def test_a_delete_tombstones_the_rankings_and_empties_redis(stack, league):
    send(stack, league, *S)
    current_ranking(stack, league, "massey")
    key = stack.store.hget(f"{stack.prefix}:leagues", league)
    send(stack, league, DELETE)
    for method in ("elo", "massey"):
        eventually(lambda method=method: published(stack, f"{league}/{method}")[-1] is None)
    assert not stack.store.exists(key)
    assert stack.store.hget(f"{stack.prefix}:leagues", league) is None
    assert {entry["rating"] for entry in updates(stack, league)[-1]["teams"]} == {None}


def test_a_league_too_large_for_one_script_is_replaced_whole(stack, league):
    random, players = Random(1), 3 * SCRIPT_MEMBERS
    events = [
        game(n, *random.sample(range(players), 2), day=0, league=league) for n in range(players)
    ]
    events.append(feeds.settings(elo={"k": 10}) | {"league": league})
    stack.send([events[start : start + 5000] for start in range(0, players, 5000)], keyed=False)
    stack.wait_applied()
    send(stack, league, events[-1])
    assert stack.elo(league) == feeds.ratings(feeds.clean_replay(events))
    assert updates(stack, league)[-1]["teams"] is None
    document = current_ranking(stack, league, "elo")
    assert (len(document["rankings"]), document["total"]) == (1000, len(stack.elo(league)))


def test_verify_finds_a_rating_that_was_tampered_with(stack, league):
    events = [event | {"league": league} for event in S]
    httpx.post(f"{stack.gateway.url}/v1/events?wait=true", json=events).raise_for_status()
    current_ranking(stack, league, "massey")
    assert stack.gateway.run("verify", league).returncode == 0
    stack.store.zincrby(stack.store.hget(f"{stack.prefix}:leagues", league), 1e-9, "B")
    verdict = stack.gateway.run("verify", league)
    assert verdict.returncode == 1
    assert '"B" has 1500.73' in verdict.stdout


def test_logs_are_json_and_hold_no_secret(stack):
    passwords = [getattr(server, "password", None) for server in (stack.kafka, stack.redis)]
    for service in stack.services:
        assert all("event" in orjson.loads(line) for line in service.output().splitlines())
        assert not any(password in service.output() for password in passwords if password)


@pytest.mark.parametrize("stack", ["secure"], indirect=True)
def test_oauth_works_through_librdkafkas_settings_on_a_stricter_cluster(stack, site, tmp_path):
    claims = {"sub": "rankwire", "iat": int(time.time()), "exp": int(time.time()) + 3600}
    parts = [
        urlsafe_b64encode(orjson.dumps(each)).rstrip(b"=") for each in ({"alg": "none"}, claims)
    ]
    token = orjson.dumps({"access_token": b".".join([*parts, b""]).decode()})
    site.body = lambda _: (200, {"Content-Type": "application/json"}, token)
    settings = dict.fromkeys(["kafka_sasl_mechanism", "kafka_username", "kafka_password"], "") | {
        "librdkafka_security_protocol": "sasl_ssl",
        "librdkafka_sasl_mechanism": "OAUTHBEARER",
        "librdkafka_sasl_oauthbearer_method": "oidc",
        "librdkafka_sasl_oauthbearer_client_id": "rankwire",
        "librdkafka_sasl_oauthbearer_client_secret": "secret",
        "librdkafka_sasl_oauthbearer_token_endpoint_url": site.url,
    }
    with Stack(tmp_path, stack.kafka, stack.redis, "strict", **settings) as strict:
        processor = strict.serve("processor")
        strict.send(S)
        strict.wait_applied()
        assert len(strict.elo("x")) == 3 and "only it honours sasl.mechanism" in processor.output()
