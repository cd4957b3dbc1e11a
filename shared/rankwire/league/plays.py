"""A play is a game as the methods see it: final, with aliases, weight and outcome worked out."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rankwire.columns.arrays import Floats, Ints, Numbers, Rows, inlined, kernel
from rankwire.columns.names import ABSENT
from rankwire.league.contests import Contests, seats_in
from rankwire.league.fields import AWAY_WIN, FINAL, HOME_WIN, NO_RESULT, NO_SEASON

PLAY = np.dtype(
    [
        ("played_at", "i8"),
        ("sequence", "i8"),
        ("margin", "f8"),  # By how much the home side did better. Without scores: 1, 0 or -1.
        ("weight", "f8"),
        ("game", "i4"),
        ("home", "i4"),  # ABSENT in a contest.
        ("away", "i4"),
        ("season", "i4"),  # The game's own, which may be below the running season.
        ("outcome", "f4"),  # For the home side: 1, 0.5 or 0. NaN with more than two sides.
        ("neutral", "?"),
        ("scored", "?"),  # Whether the margin is from scores.
    ],
    align=True,
)
_MEAN_YEAR = 31_556_952_000_000
"""In microseconds."""


class PlayRules(NamedTuple):
    """What a league's settings and aliases make of its games."""

    canonical: Numbers = np.empty(0, np.int32)
    """By team number, the team that its games count for. Past the end, each is its own."""
    season_starts: Ints = np.empty(0, np.int64)
    stage_weights: Floats = np.empty(0)
    """By stage number. Past the end, each is 1."""
    low_score_wins: bool = False


@lru_cache(maxsize=16)
def season_starts(month_day: str | None) -> Ints:
    """When the season of each year from 1 on starts, under the `season_start` setting."""
    if month_day is None:
        return np.empty(0, np.int64)
    month, day = map(int, month_day.split("-"))
    months = np.arange("0001", "10000", dtype="M8[Y]").astype("M8[M]") + (month - 1)
    return np.asarray((months.astype("M8[D]") + (day - 1)).astype("M8[us]"), np.int64)


def as_plays(rows: Rows, contests: Contests, rules: PlayRules) -> tuple[Rows, Contests]:
    """Any games as plays, rated or not, with a contest for each. A missing outcome is NaN."""
    plays = np.empty(len(rows), PLAY)
    _fill_all(rows, rules, plays)
    return plays, contests_of(plays, np.ascontiguousarray(rows["contest"]), contests, rules)


def contests_of(plays: Rows, numbers: Numbers, contests: Contests, rules: PlayRules) -> Contests:
    """A contest for each play, with aliases resolved and scores signed so that more is better.

    `numbers` are the plays' contests among `contests`. Two single sides need none. A side that has
    a score and no place gets one that orders the sides as their scores do.
    """
    return Contests(*_contests_of(plays, numbers, contests, rules))


@inlined
def resolved(team: int, rules: PlayRules) -> int:
    return rules.canonical[team] if 0 <= team < len(rules.canonical) else team


@inlined
def _weight(row: Any, rules: PlayRules) -> float:
    by_stage = rules.stage_weights[row.stage] if 0 <= row.stage < len(rules.stage_weights) else 1.0
    return float(row.game_weight * by_stage)


@inlined
def _season(row: Any, starts: Ints) -> int:
    """The game's own season or, without one, the year in which the running season started."""
    if row.season != NO_SEASON or not len(starts):
        return row.season  # type: ignore[no-any-return]
    year = min(max(1970 + row.played_at // _MEAN_YEAR + 1, 0), len(starts))
    while year > 0 and starts[year - 1] > row.played_at:
        year -= 1
    return year


@inlined
def fill(play: Any, row: Any, rules: PlayRules) -> None:
    """Make a play of a game's row."""
    play.played_at, play.sequence, play.game = row.played_at, row.sequence, row.game
    play.home, play.away = resolved(row.home, rules), resolved(row.away, rules)
    play.neutral, play.weight = row.neutral, _weight(row, rules)
    play.season = _season(row, rules.season_starts)
    margin = (
        row.away_score - row.home_score if rules.low_score_wins else row.home_score - row.away_score
    )
    play.scored = not np.isnan(margin)
    # Who won is as good as random, so a branch on it would often be mispredicted.
    if row.result == NO_RESULT:
        play.outcome = 0.5 + 0.5 * ((margin > 0) - (margin < 0)) if play.scored else np.nan
    else:
        play.outcome = 0.5 + 0.5 * ((row.result == HOME_WIN) - (row.result == AWAY_WIN))
    play.margin = margin if play.scored else 2.0 * play.outcome - 1.0


@inlined
def is_rated(row: Any, contests: Contests, rules: PlayRules, seen: Numbers) -> bool:
    """Whether a game is final, has weight, and has no team twice through an alias.

    `seen` is from `scratch_for`.
    """
    if row.status != FINAL or _weight(row, rules) == 0:
        return False
    if row.contest == ABSENT:
        return resolved(row.home, rules) != resolved(row.away, rules)
    if len(rules.canonical):
        first_seat, end_seat = seats_in(contests, row.contest)
        for seat in range(first_seat, end_seat):
            team = resolved(contests.teams[seat], rules)
            if team < len(seen):
                if seen[team] == row.contest + 1:
                    return False
                seen[team] = row.contest + 1
    return True


def scratch_for(contests: Contests, rules: PlayRules) -> Numbers:
    """Room for `is_rated` to note, for each team that has an alias, its last contest."""
    return np.zeros(rules.canonical.max(initial=-1) + 1 if contests.size else 0, np.int32)


@kernel
def _fill_all(rows: Rows, rules: PlayRules, plays: Rows) -> None:
    for i in range(len(rows)):
        fill(plays[i], rows[i], rules)


@kernel
def rated_plays(
    rows: Rows, contests: Contests, rules: PlayRules, seen: Numbers, plays: Rows
) -> int:
    """Write the rated games among `rows` at the start of `plays`, and count them."""
    count = 0
    for i in range(len(rows)):
        if is_rated(rows[i], contests, rules, seen):
            fill(plays[count], rows[i], rules)
            count += 1
    return count


@kernel
def _contests_of(
    plays: Rows, numbers: Numbers, contests: Contests, rules: PlayRules
) -> tuple[Ints, Ints, Numbers, Floats, Floats]:
    sides = seats = 0
    for number in numbers:
        if number == ABSENT:
            sides, seats = sides + 2, seats + 2
        else:
            sides += contests.first_sides[number + 1] - contests.first_sides[number]
            seats += seats_in(contests, number)[1] - seats_in(contests, number)[0]
    first_sides, first_seats = np.zeros(len(plays) + 1, np.int64), np.zeros(sides + 1, np.int64)
    teams, places, scores = np.empty(seats, np.int32), np.empty(sides), np.empty(sides)
    sign, sides, seats = -1.0 if rules.low_score_wins else 1.0, 0, 0
    for i, number in enumerate(numbers):
        if number == ABSENT:
            for team in (plays[i].home, plays[i].away):
                teams[seats], places[sides], scores[sides] = team, np.nan, np.nan
                sides, seats = sides + 1, seats + 1
                first_seats[sides] = seats
        else:
            for side in range(contests.first_sides[number], contests.first_sides[number + 1]):
                for seat in range(contests.first_seats[side], contests.first_seats[side + 1]):
                    teams[seats] = resolved(contests.teams[seat], rules)
                    seats += 1
                score, place = sign * contests.scores[side], contests.places[side]
                scores[sides], places[sides] = score, -score if np.isnan(place) else place
                sides += 1
                first_seats[sides] = seats
        first_sides[i + 1] = sides
    return first_sides, first_seats, teams, places, scores
