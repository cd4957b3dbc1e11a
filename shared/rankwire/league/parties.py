"""Two numbers for any game, which stand for its sides as `home` and `away` do for single teams.

With them, the code that tells a file's games apart needs no case of its own for contests.
"""

from typing import Any

import numpy as np

from rankwire.columns.arrays import Numbers, Rows, Words, copy_rows, inlined, kernel
from rankwire.columns.names import ABSENT
from rankwire.columns.texts import Packed, Texts
from rankwire.league.contests import Contests, seats_in
from rankwire.league.games import Games

FIRST_PARTY = 1 << 30
"""This and all above it are digests of several players. No team has so high a number."""


def parties(contests: Contests, names: Texts) -> tuple[Numbers, Numbers]:
    """A single player's side is that team. A digest depends only on who the players are."""
    return _parties(contests, _digests(names.packed))


def with_parties(games: Games) -> Rows:
    """The games' rows, with parties as the `home` and `away` of each contest."""
    if not games.contests.size:
        return games.rows
    rows, (numbers, contests) = copy_rows(games.rows), games.own_contests()
    rows["home"][numbers != ABSENT], rows["away"][numbers != ABSENT] = parties(
        contests, games.teams
    )
    return rows


@kernel
def _digests(names: Packed) -> Words:
    """FNV-1a, then a mix of its bits. Ids are made from these, so they must never change."""
    digests = np.empty(len(names.starts) - 1, np.uint64)
    for i in range(len(digests)):
        digest = np.uint64(0xCBF29CE484222325)
        for byte in names.data[names.starts[i] : names.starts[i + 1]]:
            digest = (digest ^ np.uint64(byte)) * np.uint64(0x100000001B3)
        digests[i] = (digest ^ digest >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return digests


@inlined
def _party(seats: Numbers, digests: Words, shift: int) -> Any:
    total = np.uint64(0)
    for team in seats:
        total += digests[team]
    digest = FIRST_PARTY + np.int64(total >> np.uint64(shift)) % FIRST_PARTY
    return seats[0] if len(seats) == 1 else digest


@kernel
def _parties(contests: Contests, digests: Words) -> tuple[Numbers, Numbers]:
    home, away = np.empty((2, len(contests.first_sides) - 1), np.int32)
    for i in range(len(home)):
        (first, end), side = seats_in(contests, i), contests.first_sides[i]
        if contests.first_sides[i + 1] == side + 2:
            middle = contests.first_seats[side + 1]
            home[i] = _party(contests.teams[first:middle], digests, 34)
            away[i] = _party(contests.teams[middle:end], digests, 34)
        else:  # Two halves of the digest of the whole field.
            home[i] = _party(contests.teams[first:end], digests, 34)
            away[i] = _party(contests.teams[first:end], digests, 4)
    return home, away
