"""What the log and Redis say of the whole pipeline. Everything here blocks."""

import base64
import time
from collections.abc import Iterator

from msgspec import UNSET

from rankwire.times import format_time
from rankwire_services.gateway.responses import (
    DeadLetter,
    DeadLetterPage,
    LeagueList,
    LeagueSummary,
    Status,
)
from rankwire_services.log.protocol import Records, Topic
from rankwire_services.runtime.context import Context

PAGE_BYTES = 4 << 20
"""A page of dead letters ends with the one that takes it past this."""
_LETTERS_AT_ONCE = 25
_LATE_SECONDS = 30


def leagues(context: Context, search: str, offset: int, limit: int) -> LeagueList:
    shards, part = range(context.config.shards), search.strip().lower()
    stale = any(state.stale for state in context.store.states(shards).values())
    heads = {name: head for shard in shards for name, head in context.store.heads(shard).items()}
    names = sorted(name for name, head in heads.items() if head.exists and part in name)
    listed = []
    for name in names[offset : offset + limit]:
        head = heads[name]
        last = None if head.last_played_at is None else format_time(head.last_played_at)
        listed.append(LeagueSummary(name, head.version, head.games, head.teams, last))
    return LeagueList(len(names), listed, stale or UNSET)


def status(context: Context, subscribers: int) -> Status:
    log, shards, now = context.log, range(context.config.shards), time.time()
    bounds, states = log.bounds(Topic.EVENTS, shards), context.store.states(shards)
    unread = {n: range(max(states[n].offset, bounds[n].start), bounds[n].stop) for n in shards}
    times = [
        int(appended) / 1000
        for shard, offsets in unread.items()
        if offsets
        for records in log.read(Topic.EVENTS, shard, offsets[:1])
        for appended in records.times
    ]
    lag, problems = now - min([now, *times]), context.problems()
    if lag > _LATE_SECONDS:
        problems.append(f"a record has waited {lag:.0f} s: is a processor running, and keeping up?")
    return Status(
        time=now,
        events=sum(state.events for state in states.values()),
        records=sum(held.stop for held in bounds.values()),
        lag_records=sum(map(len, unread.values())),
        lag_seconds=lag,
        dead_letters=log.bounds(Topic.DEAD_LETTERS, [0])[0].stop,
        subscribers=subscribers,
        stale=any(state.stale for state in states.values()),
        problems=problems,
    )


def dead_letters(context: Context, cursor: int | None, limit: int) -> DeadLetterPage:
    held = context.log.bounds(Topic.DEAD_LETTERS, [0])[0]
    end = held.stop if cursor is None else min(cursor, held.stop)
    start = max(held.start, end - limit)
    letters, size = [], 0
    for letter in _newest_first(context, range(start, end)):
        letters.append(letter)
        size += len(letter.value) + len(letter.key or "")
        if size > PAGE_BYTES:
            start = letter.id
            break
    return DeadLetterPage(letters, start if start > held.start else None)


def _newest_first(context: Context, offsets: range) -> Iterator[DeadLetter]:
    for end in range(len(offsets), 0, -_LETTERS_AT_ONCE):
        part = offsets[max(0, end - _LETTERS_AT_ONCE) : end]
        for records in reversed(context.log.read(Topic.DEAD_LETTERS, 0, part)):
            for place in reversed(range(len(records.values))):
                yield _letter(records, place)


def _letter(records: Records, place: int) -> DeadLetter:
    headers = records.headers.get(place, {})
    facts = {name: (fact or b"").decode(errors="replace") for name, fact in headers.items()}
    numbers = {name: int(fact) for name, fact in facts.items() if fact.isdecimal()}
    key, value = records.key(place), records.values[place]
    text = value.decode(errors="replace")
    return DeadLetter(
        id=int(records.offsets[place]),
        time=format_time(int(records.times[place]) * 1000),
        reason=facts.get("reason", ""),
        topic=facts.get("topic"),
        partition=numbers.get("partition"),
        offset=numbers.get("offset"),
        index=numbers.get("index"),
        key=None if key is None else key.decode(errors="replace"),
        value=text,
        value_base64=UNSET if text.encode() == value else base64.b64encode(value).decode(),
    )
