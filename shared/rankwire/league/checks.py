"""The rules that make a game valid, and the one form in which a valid game is kept.

Equal games must have equal rows, whatever order their sides and players came in. So checking also
puts players in the order of their ids, and turns two `sides` into a home and an away side.
"""

from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from rankwire.columns.arrays import Bytes, Floats, Ints, Numbers, Rows, inlined, kernel
from rankwire.columns.names import ABSENT
from rankwire.columns.texts import SORT_KEY, Packed, are_equal, merge_sort, size_of
from rankwire.columns.times import EARLIEST, LATEST, NO_TIME
from rankwire.league.contests import Contests, seats_in
from rankwire.league.fields import (
    AWAY_WIN,
    DRAW,
    FIELDS,
    FINAL,
    HOME_WIN,
    IN_PROGRESS,
    NO_RESULT,
    VOID,
    offset_of,
)
from rankwire.limits import (
    MAX_CONTEST_BYTES,
    MAX_FUTURE_HOURS,
    MAX_NAME_BYTES,
    MAX_PLAYERS,
    MAX_SCORE,
    MAX_SIDES,
)


class Fault(IntEnum):
    NONE = 0
    ID = auto()
    NO_TIME = auto()
    BAD_TIME = auto()
    NO_HOME = auto()
    NO_AWAY = auto()
    LONG_NAME = auto()
    SAME_TEAM = auto()
    NO_OUTCOME = auto()
    FUTURE = auto()
    SIDES_AND_HOME = auto()
    SIDES_COUNT = auto()
    EMPTY_SIDE = auto()
    PLAYERS_COUNT = auto()
    LONG_PLAYER = auto()
    LONG_CONTEST = auto()
    REPEATED_PLAYER = auto()
    SIDE_SCORE = auto()
    NO_PLACES = auto()
    OUT_OF_BOUNDS = auto()
    """This and the codes after it stand for the bounded fields, in turn."""


_BOUNDED = [field for field in FIELDS if field.bounds]
_BOUNDED_WORDS = np.array([offset_of(field.column) // 8 for field in _BOUNDED])
_BOUNDS = np.array([field.bounds for field in _BOUNDED], np.float64)
_DEFAULTS = np.array([field.default for field in _BOUNDED], np.float64)
REASONS: dict[int, str] = {
    Fault.ID: f"game_id must be 1 to {MAX_NAME_BYTES} bytes long",
    Fault.NO_TIME: "played_at is missing",
    Fault.BAD_TIME: (
        "played_at is not RFC 3339 or a date, such as 2024-09-05T20:20:00Z or 2024-09-05"
    ),
    Fault.NO_HOME: "home is missing or empty",
    Fault.NO_AWAY: "away is missing or empty",
    Fault.LONG_NAME: f"home, away and stage must be at most {MAX_NAME_BYTES} bytes long",
    Fault.SAME_TEAM: "home and away are the same team",
    Fault.NO_OUTCOME: "a final game needs home_score and away_score, or a result and neither score",
    Fault.FUTURE: (
        f"a final game is dated over {MAX_FUTURE_HOURS} hours in the future; check played_at"
    ),
    Fault.SIDES_AND_HOME: "a game with sides may not have home, away, their scores or a result",
    Fault.SIDES_COUNT: f"a game needs 2 to {MAX_SIDES:,} sides",
    Fault.EMPTY_SIDE: "a side has no team, or a player's id is empty",
    Fault.PLAYERS_COUNT: f"a line-up holds at most {MAX_PLAYERS} players",
    Fault.LONG_PLAYER: f"a player's id must be at most {MAX_NAME_BYTES} bytes long",
    Fault.LONG_CONTEST: f"one game's player ids may take at most {MAX_CONTEST_BYTES:,} bytes",
    Fault.REPEATED_PLAYER: "a player stands twice in the game",
    Fault.SIDE_SCORE: f"a side's score must be a number from 0 to {MAX_SCORE:,}",
    Fault.NO_PLACES: (
        "a final game needs a place on every side, or else a score on every side and no place"
    ),
} | {Fault.OUT_OF_BOUNDS + number: field.rule for number, field in enumerate(_BOUNDED)}


class Strings(NamedTuple):
    """What the rows' numbers point to."""

    ids: Packed
    teams: Packed
    stages: Packed


@inlined
def _size(texts: Packed, index: int) -> int:
    return 0 if index == ABSENT else size_of(texts, index)


@inlined
def _number_fault(numbers: Floats) -> int:
    """Check a row's bounded numbers, and give each one pattern of bits: rows are compared so."""
    fault = 0
    for i in range(len(_BOUNDED_WORDS) - 1, -1, -1):
        number = numbers[_BOUNDED_WORDS[i]]
        numbers[_BOUNDED_WORDS[i]] = _DEFAULTS[i] if np.isnan(number) else number + 0.0
        if number < _BOUNDS[i, 0] or number > _BOUNDS[i, 1]:
            fault = Fault.OUT_OF_BOUNDS.value + i
    return fault


@inlined
def _fault(game: Any, numbers: Floats, horizon: int, strings: Strings) -> int:
    """Return the first rule that a game's row breaks."""
    home, away = _size(strings.teams, game.home), _size(strings.teams, game.away)
    if game.status != IN_PROGRESS:
        game.fraction_played = np.nan
    if not 0 < _size(strings.ids, game.game) <= MAX_NAME_BYTES:
        return Fault.ID.value
    if game.played_at == NO_TIME:
        if game.status != VOID:
            return Fault.NO_TIME.value
    elif not EARLIEST <= game.played_at <= LATEST:
        return Fault.BAD_TIME.value
    if max(home, away, _size(strings.stages, game.stage)) > MAX_NAME_BYTES:
        return Fault.LONG_NAME.value
    fault = _number_fault(numbers)
    if fault or game.status == VOID:
        return fault
    if game.contest == ABSENT:
        if home == 0 or away == 0:
            return Fault.NO_HOME.value if home == 0 else Fault.NO_AWAY.value
        if are_equal(strings.teams, game.home, game.away):
            return Fault.SAME_TEAM.value
    if game.status == FINAL:
        scores = int(not np.isnan(game.home_score)) + int(not np.isnan(game.away_score))
        if not game.from_sides and (scores == 1 or (scores == 0 and game.result == NO_RESULT)):
            return Fault.NO_OUTCOME.value
        if game.played_at > horizon:
            return Fault.FUTURE.value
    return Fault.NONE.value


@kernel
def row_faults(rows: Rows, numbers: Floats, horizons: Ints, strings: Strings) -> Bytes:
    """Check all but the games' contests. `numbers` is the rows' memory, seen as floats."""
    faults = np.empty(len(rows), np.uint8)
    for i in range(len(rows)):
        faults[i] = _fault(rows[i], numbers[i], horizons[min(i, len(horizons) - 1)], strings)
    return faults


@inlined
def _json_size(texts: Packed, index: int) -> int:
    """At least what an id takes in a JSON array."""
    size = 3
    for at in range(texts.starts[index], texts.starts[index + 1] - 1):
        byte = texts.data[at]
        size += 6 if byte < 32 else 2 if byte == 34 or byte == 92 else 1
    return size


@inlined
def _contest_fault(game: Any, contests: Contests, teams: Packed) -> int:
    first, end = contests.first_sides[game.contest], contests.first_sides[game.contest + 1]
    if game.from_sides:
        has_scores = not (np.isnan(game.home_score) and np.isnan(game.away_score))
        if max(game.home, game.away) != ABSENT or has_scores or game.result != NO_RESULT:
            return Fault.SIDES_AND_HOME.value
    if not 2 <= end - first <= MAX_SIDES:
        return Fault.SIDES_COUNT.value
    placed = scored = 0
    for side in range(first, end):
        players = contests.first_seats[side + 1] - contests.first_seats[side]
        if players > MAX_PLAYERS:
            return Fault.PLAYERS_COUNT.value
        if players == 0 and game.from_sides:
            return Fault.EMPTY_SIDE.value
        if players == 0:
            return Fault.NO_HOME.value if side == first else Fault.NO_AWAY.value
        if contests.scores[side] < 0 or contests.scores[side] > MAX_SCORE:
            return Fault.SIDE_SCORE.value
        placed += not np.isnan(contests.places[side])
        scored += not np.isnan(contests.scores[side])
    first_seat, end_seat = seats_in(contests, game.contest)
    is_large, size = (end_seat - first_seat) * (6 * MAX_NAME_BYTES + 3) > MAX_CONTEST_BYTES, 0
    for seat in range(first_seat, end_seat):
        length = size_of(teams, contests.teams[seat])
        if not 0 < length <= MAX_NAME_BYTES:
            return Fault.LONG_PLAYER.value if length else Fault.EMPTY_SIDE.value
        size += _json_size(teams, contests.teams[seat]) if is_large else 0
    if size > MAX_CONTEST_BYTES:
        return Fault.LONG_CONTEST.value
    is_decided = placed == end - first or (placed == 0 and scored == end - first)
    if game.from_sides and game.status == FINAL and not is_decided:
        return Fault.NO_PLACES.value
    return Fault.NONE.value


@inlined
def _seat_two_sides(game: Any, contests: Contests) -> None:
    """Move the result of two `sides` into the game's row, and single players too."""
    home = contests.first_sides[game.contest]
    if game.from_sides:
        places, scores = contests.places, contests.scores
        if not np.isnan(scores[home] + scores[home + 1]):
            game.home_score, game.away_score = scores[home] + 0.0, scores[home + 1] + 0.0
        if not np.isnan(places[home] - places[home + 1]):
            lead = places[home + 1] - places[home]
            game.result = HOME_WIN if lead > 0 else AWAY_WIN if lead < 0 else DRAW
        places[home] = places[home + 1] = scores[home] = scores[home + 1] = np.nan
    first_seat, end_seat = seats_in(contests, game.contest)
    if end_seat - first_seat == 2:
        game.home, game.away = contests.teams[first_seat], contests.teams[first_seat + 1]
        game.contest = ABSENT


@kernel
def arrange_contests(
    rows: Rows, given: Contests, arranged: Contests, teams: Packed, faults: Bytes
) -> Numbers:
    """Check each game's contest, and write it in order into `arranged`, a copy of `given`.

    Note new faults in `faults`. Return, by row, a player that stands twice.
    """
    repeated = np.full(len(rows), ABSENT, np.int32)
    side_of = np.empty(len(teams.starts), np.int32)
    keys = np.empty(min(MAX_SIDES * MAX_PLAYERS, len(given.teams)), SORT_KEY)
    next_seats = np.empty(MAX_SIDES, np.int64)
    for i in range(len(rows)):
        game = rows[i]
        if game.contest == ABSENT or faults[i]:
            continue
        fault = _contest_fault(game, given, teams)
        first, end = given.first_sides[game.contest], given.first_sides[game.contest + 1]
        first_seat, end_seat = seats_in(given, game.contest)
        if not fault:
            for side in range(first, end):
                next_seats[side - first] = -1 if game.from_sides else given.first_seats[side]
                for seat in range(given.first_seats[side], given.first_seats[side + 1]):
                    key = keys[seat - first_seat]
                    key.major, key.minor, key.text = 0, 0, given.teams[seat]
                    side_of[given.teams[seat]] = side - first
            players = merge_sort(keys[: end_seat - first_seat], teams, np.bool_(True))  # type: ignore[arg-type]
            for j in range(1, len(players)):
                if are_equal(teams, players[j - 1].text, players[j].text):
                    fault, repeated[i] = Fault.REPEATED_PLAYER.value, players[j].text
        if fault:
            # A void needs no sides, so it does without those that make no sense.
            faults[i], game.contest = 0 if game.status == VOID else fault, ABSENT
            game.from_sides = False
            continue
        # Sides that have no order of their own go in the order of their first players.
        new_side = first
        for j in range(end_seat - first_seat):
            own = side_of[keys[j].text]
            if next_seats[own] < 0:
                size = given.first_seats[first + own + 1] - given.first_seats[first + own]
                next_seats[own] = arranged.first_seats[new_side]
                arranged.first_seats[new_side + 1] = next_seats[own] + size
                arranged.places[new_side] = given.places[first + own]
                arranged.scores[new_side] = given.scores[first + own]
                new_side += 1
            arranged.teams[next_seats[own]] = keys[j].text
            next_seats[own] += 1
        game.neutral |= game.from_sides
        if end - first == 2:
            _seat_two_sides(game, arranged)
        game.from_sides = False
    return repeated
