"""The log on Redis streams, for embedded mode: one stream a partition, and one reader a group.

The record at offset N is the entry with the id `0-(N+1)`.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
from redis import Redis

from rankwire_services.config import Config
from rankwire_services.log.protocol import Fetch, Outgoing, Records, Topic

_FETCH_RECORDS = 32
_KEPT = {Topic.UPDATES: 100, Topic.DEAD_LETTERS: 100_000}
"""Past 256 MB, the older half goes too."""
_COMPACTED = -1
# KEYS: the log's own hash, then a stream for each record. ARGV: how many to keep, key, headers
# and value, for each. The clock never goes back, or a later record could lose to an earlier one.
_APPEND = """
local now = redis.call('TIME')
now = math.max(now[1] * 1000 + math.floor(now[2] / 1000), redis.call('HGET', KEYS[1], 'time') or 0)
redis.call('HSET', KEYS[1], 'time', now)
local ids = {}
for i = 2, #KEYS do
  local keep, key, headers, value = unpack(ARGV, 4 * i - 7, 4 * i - 4)
  ids[i - 1] = redis.call('XADD', KEYS[i], '0-*', 't', now, 'k', key, 'h', headers, 'v', value)
  if tonumber(keep) > 0 then
    -- Measuring a stream takes time in proportion to its length, so it is done every 16 MB.
    local added = 'added:' .. KEYS[i]
    if redis.call('HINCRBY', KEYS[1], added, #key + #headers + #value) > 2 ^ 24 then
      redis.call('HDEL', KEYS[1], added)
      if redis.call('MEMORY', 'USAGE', KEYS[i], 'SAMPLES', 0) > 2 ^ 28 then
        keep = math.ceil(redis.call('XLEN', KEYS[i]) / 2)
      end
    end
    redis.call('XTRIM', KEYS[i], 'MAXLEN', keep)
  elseif tonumber(keep) < 0 then
    local replaced = redis.call('HGET', KEYS[1], 'last:' .. key)
    if replaced then redis.call('XDEL', KEYS[i], replaced) end
    redis.call('HSET', KEYS[1], 'last:' .. key, ids[i - 1])
  end
end
return ids
"""


class StreamLog:
    """See Log."""

    def __init__(self, config: Config, redis: Redis) -> None:
        self._config = config
        self._redis: Any = redis
        self._root = f"{config.prefix}:log"

    def prepare(self) -> None:
        """A stream comes into being with its first record."""

    def identity(self) -> str:
        self._redis.ping()
        return "embedded"

    def confirm_loss(self, partition: int) -> None:
        """There is one copy, so what it lacks is lost."""

    def send(self, records: Sequence[Outgoing]) -> list[int]:
        offsets: list[int] = []
        for start in range(0, len(records), 1000):
            keys, arguments = [self._root], []
            for topic, partition, key, value, headers in records[start : start + 1000]:
                keep = _COMPACTED if topic == Topic.RANKINGS else _KEPT.get(topic, 0)
                keys.append(self._stream(topic, partition))
                arguments += [keep, key or b"", msgspec.msgpack.encode(headers), value or b""]
            offsets += map(_offset, self._redis.eval(_APPEND, len(keys), *keys, *arguments))
        return offsets

    def bounds(self, topic: Topic, partitions: Iterable[int]) -> dict[int, range]:
        return {each: _bounds(self._redis, self._stream(topic, each)) for each in partitions}

    def unread(self, topic: Topic, group: str, partitions: Iterable[int]) -> dict[int, range]:
        return self.bounds(topic, partitions)  # A commit trims the stream.

    def oldest_event(self, places: Mapping[int, tuple[int, int]]) -> int | None:
        waiting = (self.read(Topic.EVENTS, n, range(at, at + 1)) for n, (at, _) in places.items())
        return min((int(records.times[0]) for found in waiting for records in found), default=None)

    def read(self, topic: Topic, partition: int, offsets: range) -> list[Records]:
        ids = f"0-{offsets.start + 1}", f"0-{offsets.stop}"
        entries = self._redis.xrange(self._stream(topic, partition), *ids)
        return [_columns(partition, entries)] if entries else []

    def join(self, topic: Topic, group: str) -> "StreamReader":
        return self.follow(topic)

    def follow(self, topic: Topic) -> "StreamReader":
        streams = [self._stream(topic, shard) for shard in range(self._config.shards)]
        return StreamReader(self._redis, streams)

    def close(self) -> None:
        """The connection is the store's."""

    def _stream(self, topic: Topic, partition: int) -> str:
        return f"{self._root}:{topic}:{partition}"


class StreamReader:
    """See Reader."""

    def __init__(self, redis: Any, streams: list[str]) -> None:
        self.partitions = set(range(len(streams)))
        self.joined = True
        self._redis = redis
        self._streams = streams
        self._offsets = [0] * len(streams)

    def fetch(self, wait_seconds: float) -> Fetch:
        after = {name: f"0-{self._offsets[shard]}" for shard, name in enumerate(self._streams)}
        # To Redis, a wait of 0 is for ever.
        reply = self._redis.xread(after, _FETCH_RECORDS, round(wait_seconds * 1000) or None)
        records = [_columns(int(name.rpartition(b":")[2]), entries) for name, entries in reply]
        for each in records:
            self.seek(each.partition, each.next_offset)
        return Fetch(records, sum(len(each.values) == _FETCH_RECORDS for each in records))

    def seek(self, partition: int, offset: int) -> None:
        self._offsets[partition] = offset

    def committed(self, partition: int) -> int:
        return _bounds(self._redis, self._streams[partition]).start

    def commit(self, offsets: Mapping[int, int]) -> None:
        trims = self._redis.pipeline(transaction=False)
        for partition, offset in offsets.items():
            trims.xtrim(self._streams[partition], minid=f"0-{offset + 1}", approximate=False)
        trims.execute()

    def close(self) -> None:
        """There is no group to leave."""


def _offset(entry_id: bytes) -> int:
    return int(entry_id[2:]) - 1


def _bounds(redis: Any, stream: str) -> range:
    if not redis.exists(stream):
        return range(0)
    info = redis.xinfo_stream(stream)
    end = _offset(info["last-generated-id"]) + 1
    return range(_offset(info["first-entry"][0]) if info["length"] else end, end)


def _columns(partition: int, entries: list[tuple[bytes, dict[bytes, bytes]]]) -> Records:
    fields = [entry for _, entry in entries]
    headers = (msgspec.msgpack.decode(entry[b"h"]) for entry in fields)
    return Records(
        partition,
        np.array([_offset(entry_id) for entry_id, _ in entries], np.int64),
        np.array([int(entry[b"t"]) for entry in fields], np.int64),
        [entry[b"v"] for entry in fields],
        lambda place: fields[place][b"k"] or None,
        {place: found for place, found in enumerate(headers) if found},
        _offset(entries[-1][0]) + 1,
    )
