"""Every call that the services make to Redis. Each blocks, and may raise one of OUTAGES."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec

from rankwire_services.config import Config
from rankwire_services.errors import FatalError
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


class Store:
    """Safe to share between threads."""

    def __init__(self, config: Config, redis: Any) -> None:
        self._config = config
        self._redis = redis
        self._meta = f"{config.prefix}:meta"
        self._index = f"{config.prefix}:leagues"
        self.channel = f"{config.prefix}:commits"

    def prepare(self) -> None:
        """Raises FatalError if this Redis, or what it holds, cannot be used."""
        connection.check(self._config, self._redis)
        self.check_shape()

    def check_shape(self) -> None:
        """Note the format and the shard count, or raise FatalError if others are stored."""
        self._redis.hsetnx(self._meta, "format", FORMAT)
        self._redis.hsetnx(self._meta, "shards", self._config.shards)
        stored_format, shards = self._redis.hmget(self._meta, ["format", "shards"])
        check_format(int(stored_format or FORMAT))
        if shards and int(shards) != self._config.shards:
            raise FatalError(
                f"The stored leagues are in {int(shards)} shards, but RANKWIRE_SHARDS is "
                f"{self._config.shards}. It is fixed for the life of the events topic."
            )

    def ping(self) -> None:
        self._redis.exists(self._meta)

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
        return self._redis.lrange(key, start, start + count - 1)  # type: ignore[no-any-return]

    def elo(self, league: str) -> dict[str, float]:
        """The league's sorted set. It is read in slices, so a commit may fall between two."""
        found = self._redis.zscan_iter(self.keys(self.shard_of(league)).elo(league), count=5000)
        return {team.decode(): rating for team, rating in found}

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
        """Return, for each, whether it was written. One that met another's fence was not."""
        for commit in commits:
            for call in commit.staging_calls():
                if not self._redis.execute_command(*call):
                    break  # The final call then fails too: it expects this one's fence.
        # The index is on no shard. A league enters it before its commit, and leaves it after.
        listed = {name: key for each in commits for name, key in each.listed.items() if key}
        calls = [("HSET", self._index, *(w for pair in listed.items() for w in pair))] * any(listed)
        replies = self._each([*calls, *(commit.final_call() for commit in commits)])
        written = list(map(bool, replies[len(calls) :]))
        for commit, done in zip(commits, written, strict=True):
            if done and not all(commit.listed.values()):
                self.index({name: None for name, key in commit.listed.items() if not key})
        return written

    def index(self, leagues: Mapping[str, str | None]) -> None:
        """List each league with its sorted set's key or, given None, take it off the list."""
        self._each(
            ("HSET", self._index, league, key) if key else ("HDEL", self._index, league)
            for league, key in leagues.items()
        )

    def _each(self, calls: Iterable[tuple[Any, ...]]) -> list[Any]:
        """Make the calls in one round trip."""
        pipeline = self._redis.pipeline(transaction=False)
        for call in calls:
            pipeline.execute_command(*call)
        return pipeline.execute()  # type: ignore[no-any-return]


def _state(fields: dict[bytes, bytes]) -> ShardState:
    texts = {name.decode(): value.decode() for name, value in fields.items()}
    return msgspec.convert(texts, ShardState, strict=False)
