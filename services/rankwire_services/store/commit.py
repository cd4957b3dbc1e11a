"""One shard's writes for one batch: all or nothing, and only by the shard's rightful owner."""

import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
import orjson

from rankwire.columns.arrays import Floats, Ints
from rankwire.columns.texts import Texts
from rankwire.ratings.league import League
from rankwire_services.store.layout import Head, Receipt, ShardKeys

# Redis serves nobody else while a script runs. These keep one to some tens of milliseconds.
SCRIPT_MEMBERS = 10_000
_SCRIPT_BYTES = 8 << 20
_LARGE_SET = 100_000
"""From this size on, writing a sorted set anew takes half a second or more."""
_COMMAND_MEMBERS = 2_000  # Lua unpacks at most 8,000 values.
_RECEIPT_SECONDS = 600

# KEYS[1] is the shard's state. ARGV: the fence expected, the next one, the keys' types and the
# commands as MessagePack, then binary values. In a command, a table stands for a key or such a
# value. Redis undoes nothing when a script fails, so all that could fail is checked first.
_SCRIPT = """
local fence = redis.call('HGET', KEYS[1], 'fence') or ''
if fence == ARGV[2] then return 1 end
if fence ~= ARGV[1] then return 0 end
local types, commands, channel = cmsgpack.unpack(ARGV[3])
for key, wanted in pairs(types) do
  local found = redis.call('TYPE', KEYS[key]).ok
  if found ~= wanted and found ~= 'none' then return 0 end
end
local allowed = {}
for _, command in ipairs(commands) do
  for i = 2, math.min(#command, 3) do
    local word = command[i]
    if type(word) == 'table' then command[i] = word.key and KEYS[word.key] or ARGV[word.value] end
  end
  allowed[command[1]] = allowed[command[1]]
    or redis.acl_check_cmd(unpack(command, 1, math.min(#command, 6)))
  if not allowed[command[1]] then
    return redis.error_reply('NOPERM this user may not run ' .. command[1])
  end
end
redis.call('HSET', KEYS[1], 'fence', ARGV[2])
for _, command in ipairs(commands) do redis.call(unpack(command)) end
-- A user may lack the right to publish. Gateways then find the commit by polling.
if channel[1] then redis.pcall('PUBLISH', unpack(channel)) end
return 1
"""
_TYPES = {"HSET": "hash", "RPUSH": "list", "ZADD": "zset", "ZREM": "zset"}
"""The type that each command needs its key to have."""


@dataclass
class Script:
    """Commands that run together, if the fence is the expected one. Safe to send twice."""

    keys: dict[str, int]
    commands: list[list[Any]] = field(default_factory=list)
    values: list[bytes] = field(default_factory=list)
    types: dict[str, str | None] = field(default_factory=dict)
    """The type that each key must have beforehand, or None if the script first removes it."""
    notice: tuple[str | int, ...] = ()
    """The channel and the message to publish afterwards."""
    members: int = 0
    size: int = 0

    def key(self, name: str) -> dict[str, int]:
        return {"key": self.keys.setdefault(name, len(self.keys) + 1)}

    def add(self, command: str, key: str, *words: Any) -> None:
        self.commands.append([command, self.key(key), *words])
        self.types.setdefault(key, _TYPES.get(command))

    def push(self, key: str, value: bytes) -> None:
        self.values.append(value)
        self.size += len(value)
        self.add("RPUSH", key, {"value": 3 + len(self.values)})

    def rate(self, key: str, teams: Texts, ratings: Floats) -> None:
        """Set members' scores. A member whose rating is NaN is removed."""
        self.members += len(ratings)
        for start in range(0, len(ratings), _COMMAND_MEMBERS):
            end = start + _COMMAND_MEMBERS
            names, scores = teams.slice(start, end), np.ascontiguousarray(ratings[start:end])
            if (gone := np.isnan(scores)).any():
                self.add("ZREM", key, *names.take(np.flatnonzero(gone)).tolist())
                names, scores = names.take(np.flatnonzero(~gone)), scores[~gone]
            if len(scores):
                words: list[str] = [""] * (2 * len(scores))
                # The shortest text that reads back as the same bits.
                digits = orjson.dumps(scores, option=orjson.OPT_SERIALIZE_NUMPY)
                words[::2], words[1::2] = digits[1:-1].decode().split(","), names.tolist()
                self.add("ZADD", key, *words)

    def call(self, expected: str, fence: str) -> tuple[Any, ...]:
        types = {self.keys[key]: kind for key, kind in self.types.items() if kind}
        program = b"".join(map(msgspec.msgpack.encode, (types, self.commands, self.notice)))
        return ("EVAL", _SCRIPT, len(self.keys), *self.keys, expected, fence, program, *self.values)


class Commit:
    """What is too large for one script goes first, in fenced slices, to keys that nobody reads."""

    def __init__(self, keys: ShardKeys, fence: str) -> None:
        self.keys = keys
        self.fence = fence
        """As it will be after the last call handed out."""
        self.listed: dict[str, str | None] = {}
        """The sorted set of each league written, or None for a deleted one."""
        self._final = self._script()
        self._stagings: list[Iterator[Script]] = []

    def set_state(self, **fields: int | str) -> None:
        self._final.add("HSET", self.keys.state, *_pairs(fields))

    def count_events(self, events: int) -> None:
        self._final.add("HINCRBY", self.keys.state, "events", str(events))

    def set_head(self, league: str, head: Head) -> None:
        self._final.add("HSET", self.keys.heads, league, msgspec.json.encode(head).decode())
        self.listed[league] = self.keys.ratings(league) if head.exists else None

    def set_receipt(self, offset: int, receipt: Receipt) -> None:
        value = msgspec.json.encode(receipt).decode()
        self._final.add("SET", self.keys.receipt(offset), value, "EX", _RECEIPT_SECONDS)

    def write_chunks(self, league: str, packed: list[bytes], *, replace: bool) -> None:
        key, final = self.keys.chunks(league), self._final
        if replace:
            final.add("UNLINK", key)
        if final.size + sum(map(len, packed)) <= _SCRIPT_BYTES:
            for chunk in packed:
                final.push(key, chunk)
            return
        staged = self.keys.staged(len(self._stagings))
        self._stagings.append(self._stage_chunks(staged, packed))
        if replace:
            final.add("RENAME", staged, final.key(key))
        final.types.setdefault(key, "list")
        for _ in () if replace else packed:
            final.add("LMOVE", staged, final.key(key), "LEFT", "RIGHT")

    def update_ratings(self, league: League, method: str, teams: Texts, ratings: Floats) -> None:
        """Write changed ratings. If there are too many, replace the whole sorted set."""
        # Writing a huge set anew takes so long that the next batch would be too large as well, and
        # so on for ever. For such a set, one longer script is the lesser evil.
        most = SCRIPT_MEMBERS * min(max(1, len(league.ledger.teams) / _LARGE_SET), 10)
        if self._final.members + len(ratings) <= most:
            self._final.rate(self.keys.ratings(league.id, method), teams, ratings)
        else:
            self.replace_ratings(league, method)

    def replace_ratings(self, league: League, method: str) -> None:
        self.remove_ratings(league.id, method)  # RENAME would free the old set before it returned.
        teams, ratings = league.listed_ratings(method)
        if len(teams):
            staged = self.keys.staged(len(self._stagings))
            self._stagings.append(
                self._stage_ratings(staged, league.ledger.teams.texts, teams, ratings)
            )
            self._final.add("RENAME", staged, self._final.key(self.keys.ratings(league.id, method)))

    def remove_ratings(self, league: str, method: str) -> None:
        self._final.add("UNLINK", self.keys.ratings(league, method))

    def announce(self, channel: str) -> None:
        self._final.notice = channel, self.keys.shard

    def staging_calls(self) -> Iterator[tuple[Any, ...]]:
        return (self._call(script) for staging in self._stagings for script in staging)

    def final_call(self) -> tuple[Any, ...]:
        return self._call(self._final)

    def _call(self, script: Script) -> tuple[Any, ...]:
        expected, self.fence = self.fence, secrets.token_hex(8)
        return script.call(expected, self.fence)

    def _script(self) -> Script:
        return Script({self.keys.state: 1})

    def _fresh(self, staged: str) -> Script:
        script = self._script()
        script.add("UNLINK", staged)  # An owner that crashed may have left one.
        return script

    def _stage_chunks(self, staged: str, packed: list[bytes]) -> Iterator[Script]:
        script = self._fresh(staged)
        for chunk in packed:
            if script.size > _SCRIPT_BYTES:
                yield script
                script = self._script()
            script.push(staged, chunk)
        yield script

    def _stage_ratings(
        self, staged: str, ids: Texts, teams: Ints, ratings: Floats
    ) -> Iterator[Script]:
        # Best first: each member then goes in at the head of Redis's skip list, with no search.
        order = np.argsort(-ratings)
        for start in range(0, len(order), SCRIPT_MEMBERS):
            script = self._script() if start else self._fresh(staged)
            part = order[start : start + SCRIPT_MEMBERS]
            script.rate(staged, ids.take(teams[part]), ratings[part])
            yield script


def _pairs(fields: Mapping[str, int | str]) -> Iterator[str]:
    return (str(word) for pair in fields.items() for word in pair)
