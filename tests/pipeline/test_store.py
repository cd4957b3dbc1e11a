"""The fence, and copies of a league, against a real Redis."""

import secrets
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from rankwire.ratings.league import League
from rankwire.wire.encoding import export
from rankwire_services.config import Config
from rankwire_services.errors import FatalError
from rankwire_services.processor.owned import OwnedLeague
from rankwire_services.store import chunks, connection, formats
from rankwire_services.store import commit as commits
from rankwire_services.store.commit import Commit
from rankwire_services.store.replica import Replica
from rankwire_services.store.store import Store
from tests.core.feeds import DELETE, S, batch, game, ratings

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def store(redis_server):
    settings = Config(redis=redis_server.url, prefix=f"s{secrets.token_hex(4)}", shards=1)
    return Store(settings, connection.connect(settings))


def prepared(store, owned, events):
    start = owned.league.version
    owned.apply(batch(events, range(start, start + len(events))), start + len(events))
    commit = Commit(store.keys(0), store.states([0])[0].fence)
    owned.write(commit)
    return commit


def write(store, owned, events):
    assert store.commit([prepared(store, owned, events)]) == [True]


@pytest.mark.parametrize("staged", [False, True])
def test_of_two_owners_only_the_first_to_commit_writes_anything(store, monkeypatch, staged):
    if staged:
        monkeypatch.setattr(commits, "SCRIPT_MEMBERS", 1)
        monkeypatch.setattr(commits, "_SCRIPT_BYTES", 1)
    first, second = OwnedLeague(League("x")), OwnedLeague(League("x"))
    late = prepared(store, second, [game(1, "X", "Y")])
    write(store, first, S[:2])
    write(store, first, S[2:])
    assert store.commit([late]) == [False]
    assert (
        store.ratings("x") == ratings(first.league) == ratings(OwnedLeague.load(store, "x").league)
    )


def test_a_huge_sorted_set_is_not_written_anew_for_a_small_share_of_it(store, monkeypatch):
    monkeypatch.setattr(commits, "SCRIPT_MEMBERS", 10)
    monkeypatch.setattr(commits, "_LARGE_SET", 100)
    owned = OwnedLeague(League("x"))
    write(store, owned, [game(n, f"h{n}", f"a{n}", day=1) for n in range(250)])
    for changed, is_written_anew in ((20, False), (30, True)):
        games = [game(1000 * changed + n, f"h{n}", f"a{n}", day=changed) for n in range(changed)]
        commit = prepared(store, owned, games)
        assert bool(commit._stagings) == is_written_anew and store.commit([commit]) == [True]
        assert store.ratings("x") == ratings(owned.league)


def test_a_commit_whose_reply_was_lost_may_be_sent_again(store, redis_server):
    call = prepared(store, OwnedLeague(League("x")), S).final_call()
    assert [redis_server.client().execute_command(*call) for _ in range(2)] == [1, 1]
    assert len(store.chunks("x", 0, 10)) == 1


def test_a_copy_follows_appends_and_compactions_and_reloads_after_a_delete(store):
    owned, replica, lengths = OwnedLeague(League("x")), Replica(store, "x"), []
    for number in range(300):
        write(store, owned, [game(number % 5, "A", f"t{number % 7}", number % 3, 1)])
        lengths.append(len(store.chunks("x", 0, 1000)))
        synced = replica.sync()
        assert (synced.reloaded, len(synced.games(9))) == (number == 0, int(number > 0))
        assert ratings(replica.league) == store.ratings("x")
    assert lengths[-1] < max(lengths)
    assert replica.sync() is None

    write(store, owned, [DELETE, *S])
    assert replica.sync().reloaded
    assert ratings(replica.league) == store.ratings("x") == ratings(owned.league)


def test_a_copy_that_is_some_commits_behind_at_a_compaction_still_learns_each_game(store):
    owned, replica, lengths, learnt = OwnedLeague(League("x")), Replica(store, "x"), [], []
    for number in range(600):
        write(store, owned, [game(number, "A", f"t{number % 7}", day=1)])
        lengths.append(len(store.chunks("x", 0, 1000)))
        if number % 13 == 0 or number == 599:
            learnt += replica.sync().games(99).tolist()
    assert lengths[-1] < max(lengths) and learnt == list(range(1, 600))
    assert ratings(replica.league) == store.ratings("x")


def test_a_copy_that_is_ahead_of_a_restored_redis_is_loaded_anew(store, redis_server):
    owned, replica, redis = OwnedLeague(League("x")), Replica(store, "x"), redis_server.client()
    write(store, owned, S[:1])
    older = {key: redis.dump(key) for key in (store.keys(0).heads, store.keys(0).chunks("x"))}
    write(store, owned, S[1:])
    replica.sync()
    for key, value in older.items():
        redis.restore(key, 0, value, replace=True)
    assert replica.sync().reloaded and len(replica.league.plays) == 1


@pytest.mark.parametrize("count", [31, 32, 33, 63, 64])
def test_a_new_copy_reads_every_page(store, count):
    owned = OwnedLeague(League("x"))
    for number in range(count):
        write(store, owned, [game(number, "A", "B")])
    assert len(OwnedLeague.load(store, "x").league.plays) == count


@pytest.mark.parametrize("path", sorted(STORED.glob("*.chunks")), ids=lambda path: path.stem)
def test_what_each_format_stored_still_opens_whole(path):
    league = League("x")
    for run in chunks.runs(list(map(bytes.fromhex, path.read_text().split()))):
        league.restore(chunks.unpack(*run))
    league.settle()
    assert b"".join(export(league)) == path.with_suffix(".jsonl").read_bytes()


@pytest.mark.parametrize("steps", range(4))
def test_an_upgrade_that_is_cut_short_is_finished_by_the_next_start(
    store, redis_server, monkeypatch, steps
):
    write(store, OwnedLeague(League("x")), S)
    redis, meta, old = redis_server.client(), store._meta, store.states([0])[0].fence
    redis.hset(meta, mapping={"format": 1, "shards": 1})
    send, writes = store._redis.execute_command, count()

    def dying(*call, **options):
        if call[0] in ("HSET", "HDEL") and next(writes) == steps:
            raise KeyboardInterrupt
        return send(*call, **options)

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(store._redis, "execute_command", dying)
        store.check_shape()
    store.check_shape()
    assert redis.hgetall(meta) == {b"format": b"2", b"shards": b"1"}
    assert store.states([0])[0].fence != old, "An old processor can commit no more."
    assert ratings(OwnedLeague.load(store, "x").league) == store.ratings("x")


def test_a_league_stores_only_the_columns_that_it_uses_and_no_unknown_one_is_dropped():
    body = formats.write_body([League("x").apply(batch(S)).chunk])
    assert b"home_score" in body and b"game_weight" not in body and b"revision" not in body
    with pytest.raises(FatalError, match="a field, home_spore, from a later release"):
        formats.read_bodies([body.replace(b"home_score", b"home_spore")])
