"""Every call that the services make to Redis. Each blocks, and may raise one of OUTAGES."""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
from redis.exceptions import ResponseError

from rankwire.methods.registry import ELO
from rankwire_services.config import Config
from rankwire_services.errors import CorruptError, FatalError
from rankwire_services.log.protocol import shard_of
from rankwire_services.store import connection
from rankwire_services.store.commit import Commit
from rankwire_services.store.layout import (
    FORMAT,
    Head,
    Receipt,
    ShardKeys,
    ShardState,
    check_format,
)

_decode_head = msgspec.json.Decoder(Head).decode
_WRONG_TYPE = object()
"""In place of the reply to a call whose key has another type."""


class Store:
    """Safe to share between threads."""

    def __init__(self, config: Config, redis: Any) -> None:
        self._config = config
        self._redis = redis
        self._meta = f"{config.prefix}:meta"
        self._index = f"{config.prefix}:leagues"
        self._server: str | None = None
        """The id of the Redis process that the connections were last seen to reach."""
        self.channel = f"{config.prefix}:commits"

    def prepare(self) -> None:
        """Raises FatalError if this Redis, or what it holds, cannot be used."""
        connection.check(self._config, self._redis)
        self.check_shape()

    def check_shape(self) -> None:
        """Note the format and the shard count. Raises FatalError if those stored will not do."""
        self._redis.hsetnx(self._meta, "format", FORMAT)
        self._redis.hsetnx(self._meta, "shards", self._config.shards)
        stored_format, shards, upgrading = self._redis.hmget(
            self._meta, ["format", "shards", "upgrading"]
        )
        check_format(int(stored_format or FORMAT))
        if shards and int(shards) != self._config.shards:
            raise FatalError(
                f"The stored leagues are in {int(shards)} shards, but RANKWIRE_SHARDS is "
                f"{self._config.shards}. It is fixed for the life of the events topic."
            )
        if int(stored_format or FORMAT) < FORMAT or upgrading:
            self._upgrade()

    def _upgrade(self) -> None:
        """Take over what an earlier release stored. After a crash, the next start does it again.

        Old chunks are read as they are, so all it takes is to stop the old processors: each finds
        its fence changed, loads the shard again, and meets the new format.
        """
        self._redis.hset(self._meta, mapping={"format": FORMAT, "upgrading": 1})
        for shard in range(self._config.shards):
            if self._redis.hexists(self.keys(shard).state, "fence"):
                self._redis.hset(self.keys(shard).state, "fence", secrets.token_hex(8))
        self._redis.hdel(self._meta, "upgrading")

    def ping(self) -> None:
        self._redis.exists(self._meta)

    def follow_primary(self) -> None:
        """Connect anew if a failover has moved Redis's address to another server. Call it often.

        A demoted server keeps its connections, and answers them as a replica that may fall behind.
        """
        if not self._config.redis_cluster:  # A cluster redirects its clients by itself.
            info = self._redis.info("server", "replication")
            known, self._server = self._server, info.get("run_id")
            if info.get("role") == "slave" or known not in (None, self._server):
                self._redis.connection_pool.update_active_connections_for_reconnect()
                self._redis.connection_pool.disconnect(inuse_connections=False)

    def keys(self, shard: int) -> ShardKeys:
        return ShardKeys(self._config.prefix, shard)

    def shard_of(self, league: str) -> int:
        return shard_of(league, self._config.shards)

    def states(self, shards: Iterable[int]) -> dict[int, ShardState]:
        shards = list(shards)
        replies = self._each(("HGETALL", self.keys(shard).state) for shard in shards)
        return dict(zip(shards, map(_state, replies), strict=True))

    def heads(self, shard: int) -> dict[str, Head]:
        """Every league that the shard has had, deleted ones too."""
        found = self._redis.hscan_iter(self.keys(shard).heads, count=1000)
        return {league.decode(): _decode_head(head) for league, head in found}

    def head(self, league: str) -> tuple[Head | None, ShardState]:
        """The league's head, and its shard's state from just before."""
        keys = self.keys(self.shard_of(league))
        state, head = self._each([("HGETALL", keys.state), ("HGET", keys.heads, league)])
        return head and _decode_head(head), _state(state)

    def heads_of(self, shard: int, leagues: Sequence[str]) -> tuple[list[Head | None], ShardState]:
        """As `head`, for some of one shard's leagues at once."""
        keys = self.keys(shard)
        state, heads = self._each([("HGETALL", keys.state), ("HMGET", keys.heads, *leagues)])
        return [head and _decode_head(head) for head in heads], _state(state)

    def chunks(self, league: str, start: int, count: int) -> list[bytes]:
        key = self.keys(self.shard_of(league)).chunks(league)
        (packed,) = self._each([("LRANGE", key, start, start + count - 1)], any_type=True)
        if packed is _WRONG_TYPE:
            raise CorruptError(league)
        return packed  # type: ignore[no-any-return]

    def set_sizes(self, shard: int, sets: Sequence[tuple[str, str]]) -> list[int | None]:
        """For each league and method, the size of its sorted set, or None for another type."""
        sizes = self._each(
            (("ZCARD", self.keys(shard).ratings(*each)) for each in sets), any_type=True
        )
        return [None if size is _WRONG_TYPE else size for size in sizes]

    def ratings(self, league: str, method: str = ELO) -> dict[str, float]:
        """A league's sorted set. It is read in slices, so a commit may fall between two."""
        key = self.keys(self.shard_of(league)).ratings(league, method)
        return {team.decode(): rating for team, rating in self._redis.zscan_iter(key, count=5000)}

    def receipts(self, places: Sequence[tuple[int, int]]) -> list[Receipt | None]:
        """For records by partition and offset, the receipt of each that has been applied."""
        replies = self._each(("GET", self.keys(shard).receipt(at)) for shard, at in places)
        return [reply and msgspec.json.decode(reply, type=Receipt) for reply in replies]

    def commits(self, wait_seconds: float) -> Iterator[int | None]:
        """Yield each shard as it commits, and None after a wait. Notices can be lost."""
        with connection.connect(self._config, one_node=True).pubsub() as notices:
            notices.subscribe(self.channel)
            while True:
                notice = notices.get_message(ignore_subscribe_messages=True, timeout=wait_seconds)
                yield int(notice["data"]) if notice else None

    def commit(self, commits: Sequence[Commit]) -> list[bool]:
        """Return, for each, whether it was written. One that met another's fence, or a key of the
        wrong type, was not: load its shard again.
        """
        for commit in commits:
            for call in commit.staging_calls():
                if not self._redis.execute_command(*call):
                    break  # The final call then fails too: it expects this one's fence.
        # The index is on no shard. A league enters it before its commit, and leaves it after.
        listed = {name: key for each in commits for name, key in each.listed.items() if key}
        calls = [("HSET", self._index, *(w for pair in listed.items() for w in pair))] * any(listed)
        replies = self._each([*calls, *(each.final_call() for each in commits)], any_type=True)
        written = [reply == 1 for reply in replies[len(calls) :]]
        if _WRONG_TYPE in replies[: len(calls)]:
            self._rebuild_index()
        for commit, done in zip(commits, written, strict=True):
            if done and not all(commit.listed.values()):
                self.index({name: None for name, key in commit.listed.items() if not key})
        return written

    def index(self, leagues: Mapping[str, str | None]) -> None:
        """List each league with its sorted set's key or, given None, take it off the list."""
        calls = (
            ("HSET", self._index, league, key) if key else ("HDEL", self._index, league)
            for league, key in leagues.items()
        )
        if _WRONG_TYPE in self._each(calls, any_type=True):
            self._rebuild_index()

    def _rebuild_index(self) -> None:
        """Replace whatever somebody else has put in the index's place."""
        self._redis.unlink(self._index)
        for shard in range(self._config.shards):
            key, heads = self.keys(shard).ratings, self.heads(shard)
            self.index({league: key(league) for league, head in heads.items() if head.exists})

    def _each(self, calls: Iterable[tuple[Any, ...]], *, any_type: bool = False) -> list[Any]:
        """Make the calls in one round trip. With `any_type`, a reply may be _WRONG_TYPE."""
        pipeline = self._redis.pipeline(transaction=False)
        for call in calls:
            pipeline.execute_command(*call)
        replies: list[Any] = pipeline.execute(raise_on_error=False)
        for place, reply in enumerate(replies):
            if isinstance(reply, Exception):
                if not (
                    any_type and isinstance(reply, ResponseError) and "WRONGTYPE" in str(reply)
                ):
                    raise reply
                replies[place] = _WRONG_TYPE
        return replies


def _state(fields: dict[bytes, bytes]) -> ShardState:
    texts = {name.decode(): value.decode() for name, value in fields.items()}
    return msgspec.convert(texts, ShardState, strict=False)
