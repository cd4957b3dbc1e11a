"""Listing the dead letters, and sending them again. Everything here blocks."""

import base64
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache, partial

import numpy as np
from msgspec import UNSET

from rankwire.answers.responses import DeadLetter, DeadLetterPage
from rankwire.columns.arrays import Ints
from rankwire.columns.times import format_time
from rankwire.errors import NotFoundError
from rankwire.league.events import INDEX_BITS, PARTITION_BITS, Stamp
from rankwire_services.errors import CorruptError
from rankwire_services.gateway import parcels
from rankwire_services.log.dead_letters import BROKEN_LEAGUE, read_stamp
from rankwire_services.log.protocol import Records, Topic
from rankwire_services.runtime.context import Context
from rankwire_services.store.replica import Replica
from rankwire_services.tokens import OWNER, Grant

PAGE_BYTES = 4 << 20
"""A page of dead letters ends with the one that takes it past this."""
_LETTERS_AT_ONCE = 25


def page(context: Context, cursor: int | None, limit: int) -> DeadLetterPage:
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
    facts = _facts(records, place)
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
        events=numbers.get("events", UNSET),
    )


def _facts(records: Records, place: int) -> dict[str, str]:
    headers = records.headers.get(place, {})
    return {name: (fact or b"").decode(errors="replace") for name, fact in headers.items()}


def resend(context: Context, ids: Collection[int], as_new: bool) -> dict[int, parcels.Parcel]:
    """Post letters again, the oldest first. Unless `as_new`, each keeps its first stamp."""
    held, wanted = context.log.bounds(Topic.DEAD_LETTERS, [0])[0], sorted(set(ids))
    for missing in (each for each in wanted if each not in held):
        raise NotFoundError(f"There is no dead letter with the id {missing}.")
    posted, deleted = {}, cache(partial(_deleted, context))
    while wanted:
        run = [each for each in wanted if each < wanted[0] + _LETTERS_AT_ONCE]
        wanted = wanted[len(run) :]
        for records in context.log.read(Topic.DEAD_LETTERS, 0, range(run[0], run[-1] + 1)):
            for place in np.flatnonzero(np.isin(records.offsets, run)).tolist():
                stamps = None if as_new else _first_stamps(context, records, place, deleted)
                # An empty body would be refused whole, with no reason given for this letter.
                body = records.values[place].strip() or b"null"
                grant = _grant(_facts(records, place))
                posted[int(records.offsets[place])] = parcel = parcels.read(
                    context, body, lines=True, receipts=True, grant=grant, first_stamps=stamps
                )
                parcels.deliver(context, [parcel])
    return posted


def _grant(facts: dict[str, str]) -> Grant:
    """What a letter's first sender was allowed to do."""
    return Grant(facts["leagues"], "teams" in facts) if "leagues" in facts else OWNER


def _first_stamps(
    context: Context, records: Records, place: int, deleted: Callable[[str], Stamp | None]
) -> parcels.FirstStamps:
    first = _first_stamp(context, records, place)
    was_set_aside = _facts(records, place).get("reason") == BROKEN_LEAGUE

    def stamps(league: str | None, places: Ints) -> Ints:
        # A damaged league never got its events, and the delete that reset it was not for them.
        if league and was_set_aside and (reset := deleted(league)) and reset > first:
            return np.array([reset] * len(places))
        return np.column_stack([np.full(len(places), first.appended), first.position + places])

    return stamps


def _first_stamp(context: Context, records: Records, place: int) -> Stamp:
    """When a letter's event first reached the log, or else the gateway that refused it."""
    with suppress(KeyError, TypeError, ValueError):
        return read_stamp(_facts(records, place)["stamp"])
    letter = _letter(records, place)
    partition, offset, index = letter.partition, letter.offset, letter.index or 0
    if partition is not None and offset is not None:
        held = context.log.bounds(Topic.EVENTS, [partition])[partition]
        source = range(offset, offset + (offset in held))
        for found in context.log.read(Topic.EVENTS, partition, source):
            appended = int(found.times[0]) << PARTITION_BITS | partition
            return Stamp(appended, (offset << INDEX_BITS) + index)
    # Just before the letter's millisecond, since what the log took within it may be a correction.
    position = (letter.id << INDEX_BITS) + index
    return Stamp((int(records.times[place]) << PARTITION_BITS) - 1, position)


def _deleted(context: Context, league: str) -> Stamp | None:
    replica = Replica(context.store, league)
    with suppress(CorruptError):  # It is still damaged, and the letter will be rejected again.
        replica.sync()
    return replica.league.deleted
