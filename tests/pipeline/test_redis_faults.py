"""A commit is whole or absent, whatever others have done to Redis."""

import pytest

from rankwire_services.log.protocol import shard_of
from tests.core import feeds
from tests.core.feeds import S, game
from tests.servers import Redis, Stack, eventually

EVENTS = [*S, *(game(n, "A", f"t{n}") for n in range(4, 8))]


@pytest.fixture(scope="module")
def stack(tmp_path_factory, kafka):
    """Its user has no right to any channel, as a new user of Redis 7 has none."""
    directory = tmp_path_factory.mktemp("redis-faults")
    with Redis(directory / "redis") as redis, Stack(directory / "stack", kafka, redis) as stack:
        stack.store.execute_command("ACL", "SETUSER", "app", "on", ">secret", "~*", "+@all")
        stack.processor = stack.serve("processor", redis=redis.url.replace("//", "//app:secret@"))
        yield stack


def send(stack, league, events):
    stack.send([event | {"league": league} for event in events])
    stack.wait_applied(20)


def key(stack, kind, league):
    return f"{stack.prefix}:{{{shard_of(league, 12)}}}:{kind}:{league}"


def test_a_user_without_channels_commits_without_an_outage(stack):
    send(stack, "quiet", S)
    assert stack.processor.metric("rankwire_outages_total") == 0


@pytest.mark.parametrize(("kind", "sent"), [("elo", 0), ("elo", 3), ("index", 3)])
def test_a_public_key_of_the_wrong_type_is_written_anew(stack, kind, sent):
    league = f"{kind}-{sent}"
    send(stack, league, EVENTS[:sent])
    stack.store.set(key(stack, kind, league) if kind == "elo" else f"{stack.prefix}:leagues", "!")
    send(stack, league, EVENTS[sent:])
    # The index of leagues is mended just after the commit.
    eventually(lambda: stack.store.type(f"{stack.prefix}:leagues") == "hash" and stack.elo(league))
    assert stack.elo(league) == feeds.ratings(feeds.clean_replay(EVENTS))
    assert stack.store.llen(key(stack, "chunks", league)) <= len(EVENTS)
    assert set(stack.store.hkeys(f"{stack.prefix}:leagues")) >= {league}


def test_a_command_that_the_user_may_not_run_writes_nothing(stack):
    failures = stack.processor.metric("rankwire_commit_failures_total")
    stack.store.execute_command("ACL", "SETUSER", "app", "-zadd")
    stack.send([event | {"league": "denied"} for event in S])
    eventually(lambda: stack.processor.metric("rankwire_commit_failures_total") > failures + 1)
    assert not stack.store.exists(key(stack, "chunks", "denied"))
    stack.store.execute_command("ACL", "SETUSER", "app", "+zadd")
    stack.wait_applied()
    assert len(stack.elo("denied")) == 3
