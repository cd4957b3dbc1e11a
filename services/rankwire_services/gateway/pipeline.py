"""What the log and Redis say of the whole pipeline. Everything here blocks."""

import time

from msgspec import UNSET

from rankwire.answers.responses import (
    LeagueList,
    LeagueSummary,
    PipelineStatus,
)
from rankwire.columns.times import format_time
from rankwire_services.log.protocol import Topic
from rankwire_services.runtime.context import Context
from rankwire_services.tokens import Grant

_LATE_SECONDS = 30


def leagues(context: Context, grant: Grant, search: str, offset: int, limit: int) -> LeagueList:
    shards, part = range(context.config.shards), search.strip().lower()
    stale = any(state.stale for state in context.store.states(shards).values())
    heads = {name: head for shard in shards for name, head in context.store.heads(shard).items()}
    names = sorted(name for name, head in heads.items() if head.exists and part in name)
    names = list(filter(grant.covers, names))
    listed = []
    for name in names[offset : offset + limit]:
        head = heads[name]
        last = None if head.last_played_at is None else format_time(head.last_played_at)
        listed.append(LeagueSummary(name, head.version, head.games, head.teams, last))
    return LeagueList(len(names), listed, stale or UNSET)


def status(context: Context, subscribers: int) -> PipelineStatus:
    log, shards, now = context.log, range(context.config.shards), time.time()
    bounds, states = log.bounds(Topic.EVENTS, shards), context.store.states(shards)
    unread = {n: range(max(states[n].offset, bounds[n].start), bounds[n].stop) for n in shards}
    waiting = {
        n: (offsets.start, states[n].clock or states[n].time)
        for n, offsets in unread.items()
        if offsets
    }
    oldest = log.oldest_event(waiting)
    lag, problems = max(0.0, now - oldest / 1000) if oldest else 0.0, context.problems()
    if lag > _LATE_SECONDS:
        problems.append(f"a record has waited {lag:.0f} s: is a processor running, and keeping up?")
    return PipelineStatus(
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
