"""Each row's place within its time and among its teams' meetings that day, and ids from those."""

from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import polars as pl

from rankwire.columns.arrays import Bytes, Ints, Numbers, inlined, kernel
from rankwire.columns.texts import Packed, Texts
from rankwire.columns.times import DAY, EARLIEST, LATEST
from rankwire.league.parties import FIRST_PARTY

UNDATED = 0
"""The time of play of every game in a table with no dates."""
_LONGEST_KEY = 100
_COLON, _ZERO = ord(":"), ord("0")


class _Meetings(NamedTuple):
    days: Ints
    home: Numbers
    away: Numbers
    number: Numbers


def as_texts(values: pl.Series) -> Texts:
    if values.is_empty():
        return Texts.of([])
    ended = values.str.replace_all("\0", "\ufffd", literal=True) + "\0"
    return Texts.split(ended.str.join("").cast(pl.Binary).item())


def numerals(first: int, count: int) -> Texts:
    data = np.empty(count * (len(str(first + count)) + 1), np.uint8)
    starts = np.zeros(count + 1, np.int64)
    _write_numerals(data, starts, first)
    return Texts(data[: starts[-1]], starts)


def count_meetings(times: Ints, home: Numbers, away: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """For rows in order of time: each one's place within its time, from 0; which meeting of its
    teams that day it is, from 1; and the row of the meeting before it, or -1."""
    changes = np.flatnonzero(times[1:] != times[:-1]) + 1
    days = changes[times[changes] // DAY != times[changes - 1] // DAY]
    busiest = int(np.diff(days, prepend=0, append=len(times)).max(initial=1))
    slots = np.full(2 << busiest.bit_length(), -1, np.int32)
    counts = np.empty((3, len(times)), np.int32)
    _count(times, home, away, slots, counts)
    return counts[0], counts[1], counts[2]


def make_ids(times: Ints, home: Numbers, away: Numbers, meeting: Numbers, keys: pl.Series) -> Texts:
    """Ids such as `2024-09-05:bal:kc:1`, which stay the same if the teams change places."""
    awkward = (keys.str.len_bytes() > _LONGEST_KEY) | keys.str.contains(":", literal=True)
    if awkward.any():
        short = [blake2b(key.encode(), digest_size=16).hexdigest() for key in keys.filter(awkward)]
        keys = keys.clone().scatter(awkward.arg_true(), short)
    if (is_party := (sides := np.concatenate([home, away])) >= FIRST_PARTY).any():
        digests, numbers = np.unique(sides[is_party], return_inverse=True)
        sides[is_party] = len(keys) + numbers
        home, away, keys = (
            *np.split(sides, 2),
            pl.concat([keys, pl.Series(digests).cast(pl.String)]),
        )
    days = np.clip(times, EARLIEST, LATEST) // DAY
    first = days.min()
    labels = np.arange(first, days.max() + 1).astype("M8[D]")
    dates, teams = as_texts(pl.Series(labels).cast(pl.String)), as_texts(keys)
    sizes = np.diff(teams.starts)
    room = len(times) * (12 + len(str(meeting.max()))) + sizes[home].sum() + sizes[away].sum()
    data, starts = np.empty(room, np.uint8), np.zeros(len(times) + 1, np.int64)
    meetings = _Meetings(days - first, home, away, meeting)
    _write_ids(Packed(data, starts), meetings, dates.packed, teams.packed)
    return Texts(data, starts)


@inlined
def _pair(home: int, away: int) -> int:
    return min(home, away) * 2**31 + max(home, away)


@kernel
def _count(times: Ints, home: Numbers, away: Numbers, slots: Numbers, counts: Numbers) -> None:
    """`slots` is a hash table of each pair's last row. One from an earlier day counts as empty."""
    sequence, meeting, earlier = counts[0], counts[1], counts[2]
    mask, time_start, day_start = len(slots) - 1, 0, 0
    for i in range(len(times)):
        if times[i] != times[time_start]:
            time_start = i
            if times[i] // DAY != times[day_start] // DAY:
                day_start = i
        sequence[i], meeting[i], earlier[i] = i - time_start, 1, -1
        pair = _pair(home[i], away[i])
        slot = (pair * 0x1E3779B97F4A7C15 >> 32) & mask
        while slots[slot] >= day_start:
            last = slots[slot]
            if _pair(home[last], away[last]) == pair:
                meeting[i], earlier[i] = meeting[last] + 1, last
                break
            slot = (slot + 1) & mask
        slots[slot] = i


@inlined
def _append(data: Bytes, at: int, texts: Packed, index: int) -> int:
    """Write a text and a colon. Return where they end."""
    size = texts.starts[index + 1] - texts.starts[index]
    for byte in range(size):
        data[np.uint64(at + byte)] = texts.data[np.uint64(texts.starts[index] + byte)]
    data[at + size - 1] = _COLON
    return int(at + size)


@inlined
def _end_with(data: Bytes, at: int, number: int) -> int:
    """Write a number and the zero byte that ends a text. Return where the next text starts."""
    end, unit = at + 1, 10
    while unit <= number:
        end, unit = end + 1, unit * 10
    for place in range(end - 1, at - 1, -1):
        data[place], number = _ZERO + number % 10, number // 10
    data[end] = 0
    return end + 1


@kernel
def _write_numerals(data: Bytes, starts: Ints, first: int) -> None:
    for i in range(len(starts) - 1):
        starts[i + 1] = _end_with(data, starts[i], first + i)


@kernel
def _write_ids(ids: Packed, meetings: _Meetings, dates: Packed, teams: Packed) -> None:
    (data, starts), (days, home, away, number), at = ids, meetings, 0
    for i in range(len(days)):
        at = _append(data, at, dates, days[i])
        at = _append(data, at, teams, min(home[i], away[i]))
        at = _append(data, at, teams, max(home[i], away[i]))
        starts[i + 1] = at = _end_with(data, at, int(number[i]))
