"""Elo as a fold over the order of play, which can be rewound and extended.

Elo, "The Rating of Chessplayers, Past and Present" (1978). The `nfl` and `nba` multipliers are
FiveThirtyEight's; `goals` is that of the World Football Elo Ratings.
"""

import math
from typing import Any

import numpy as np

from rankwire.ratings.arrays import Floats, Numbers, Rows, inlined, kernel, with_room
from rankwire.ratings.games import NO_SEASON
from rankwire.ratings.roster import DECREE, NO_GROUP, SAME_GROUP
from rankwire.settings import EloSettings

TEAM = np.dtype(
    [
        ("rating", "f8"),  # Means nothing while `games` is 0.
        ("start", "f8"),  # Set by a team event, or NaN.
        ("reported", "f8"),  # As `changes` last gave it, or NaN.
        ("last", "i4"),  # The place of its last game, or -1.
        ("games", "i4"),
        ("wins", "i4"),
        ("draws", "i4"),
        ("group", "i4"),
        ("touched", "?"),
    ],
    align=True,
)
RULES = np.dtype(
    [(name, "f8") for name in ("k", "slope", "home", "initial", "newcomer", "regress", "target")]
    + [(name, "i8") for name in ("margin", "by_group", "groups")]
)
_PROGRESS = np.dtype(
    [
        ("place", "i8"),  # How many plays are folded.
        ("season", "i8"),
        ("season_start", "i8"),  # Places at which this season and the last began.
        ("last_season_start", "i8"),
        ("entered", "i8"),  # The place that set `season`. A rewind cannot undo that step.
        ("decreed", "i8"),
        ("touched", "i8"),
        ("rated", "i8"),
    ]
)
_NEW_TEAM = np.array((np.nan, np.nan, np.nan, -1, 0, 0, 0, NO_GROUP, False), TEAM)
_MARGINS = ("none", "nfl", "nba", "goals")
_NFL, _NBA, _GOALS = 1, 2, 3
_NO_DECREES = np.empty(0, DECREE)


def rules(settings: EloSettings, groups: int = 1) -> Rows:
    """The settings as one RULES row, for compiled code."""
    newcomer = settings.initial if settings.newcomer is None else settings.newcomer
    target = np.nan if isinstance(settings.regress_to, str) else settings.regress_to
    row = (
        settings.k, math.log(10) / settings.scale, settings.home_advantage, settings.initial,
        newcomer, settings.regress, target, _MARGINS.index(settings.margin),
        settings.regress_to == "group", groups,
    )  # fmt: skip
    return np.array([row], RULES)


@inlined
def home_gain(
    rule: Any, home: float, away: float, neutral: bool, outcome: float, margin: float
) -> float:
    """The points that the home side gains in one game, and the away side loses."""
    lead = home - away + (0.0 if neutral else rule.home)
    expected = 1.0 / (1.0 + math.exp(-lead * rule.slope))
    size, winners_lead = abs(margin), lead * (2.0 * outcome - 1.0)
    multiplier = 1.0
    # Each denominator is held at a tenth of its base, or a huge upset would turn its sign.
    if rule.margin == _NFL:
        denominator = 1.0 if outcome == 0.5 else max(2.2 + 0.001 * winners_lead, 0.22)
        multiplier = math.log(max(size, 1.0) + 1.0) * 2.2 / denominator
    elif rule.margin == _NBA:
        multiplier = (size + 3.0) ** 0.8 / max(7.5 + 0.006 * winners_lead, 0.75)
    elif rule.margin == _GOALS and size > 1.0:
        multiplier = 1.5 if size <= 2.0 else (11.0 + size) / 8.0
    return rule.k * multiplier * (outcome - expected)  # type: ignore[no-any-return]


@kernel
def gains(plays: Rows, rules: Rows) -> Floats:
    """What the home side gained in each of these rated plays."""
    gained = np.empty(len(plays))
    for i, play in enumerate(plays):
        home, away = play.home_before, play.away_before
        gained[i] = home_gain(rules[0], home, away, play.neutral, play.outcome, play.margin)
    return gained


class Elo:
    """Every team's state after the first `place` plays."""

    def __init__(self, settings: EloSettings, decrees: Rows = _NO_DECREES) -> None:
        self._teams = np.empty(0, TEAM)
        self._touched = np.empty(0, np.int32)
        self._count = 0
        self._progress = np.zeros(1, _PROGRESS)
        self.restart(settings, decrees)

    @property
    def teams(self) -> Rows:
        """TEAM rows by team number."""
        return self._teams[: self._count]

    @property
    def rated(self) -> int:
        """How many teams had a game at the last call of `changes`."""
        return int(self._progress["rated"][0])

    @property
    def season(self) -> int:
        """The running season, or NO_SEASON."""
        return int(self._progress["season"][0])

    @property
    def last_season_start(self) -> int:
        """The place at which the season before the running one began."""
        return int(self._progress["last_season_start"][0])

    def restart(self, settings: EloSettings, decrees: Rows) -> None:
        """Go back to before the first play, under new rules."""
        self.decrees = decrees
        self.rules = rules(settings, int(decrees["group"].max(initial=NO_GROUP)) + 1)
        self._reset()

    def rewind(self, plays: Rows, place: int) -> None:
        """Undo at least the plays from `place` on. `plays` must still be as they were folded."""
        if not _rewind(plays, place, self._teams, self._touched, self._progress):
            self._reset()

    def fold(self, plays: Rows, teams: int) -> int:
        """Rate the plays not yet rated, writing their `_before` and `_previous`. Count them."""
        if teams > self._count:
            self._teams = with_room(self._teams, self._count, teams)
            self._touched = with_room(self._touched, self._count, teams)
            self._teams[self._count : teams] = _NEW_TEAM
            self._count = teams
        return _fold(plays, self._teams, self._touched, self._progress, self.rules, self.decrees)

    def ratings(self, plays: Rows, season: int = NO_SEASON) -> Floats:
        """The rating that each team, new ones too, would take into a game of `season`."""
        teams = self.teams.view(np.uint8).copy().view(TEAM)
        state = teams, self._touched.copy(), self._progress.copy()
        return _entering(plays, season, *state, self.rules, self.decrees)

    def changes(self) -> tuple[Numbers, Floats]:
        """The teams whose rating differs from the last call's; NaN for one left with no game."""
        return _changes(self._teams, self._touched, self._progress)

    def _reset(self) -> None:
        _reset(self.teams, self._touched, self._progress)


@inlined
def _touch(number: int, teams: Rows, touched: Numbers, progress: Any) -> None:
    if not teams[number].touched:
        teams[number].touched = True
        touched[progress.touched] = number
        progress.touched += 1


@inlined
def _rating(team: Any, rule: Any, progress: Any) -> Any:
    if team.games > 0:
        return team.rating
    if not np.isnan(team.start):
        return team.start
    return rule.newcomer if progress.season_start > 0 else rule.initial


@inlined
def _count(team: Any, outcome: float, step: int) -> None:
    team.games += step
    team.wins += step * (outcome == 1.0)
    team.draws += step * (outcome == 0.5)


@kernel
def _regress(plays: Rows, teams: Rows, touched: Numbers, progress: Any, rule: Any) -> None:
    # Sums run in the order of play, so that they do not depend on how teams are numbered.
    members, count = np.empty(len(teams), np.int32), 0
    sums, sizes = np.zeros(rule.groups), np.zeros(rule.groups)
    for place in range(progress.season_start, progress.place):
        for number in (plays[place].home, plays[place].away):
            team = teams[number]
            if team.last == place:
                members[count] = number
                count += 1
                sums[NO_GROUP] += team.rating
                sizes[NO_GROUP] += 1
                if team.group != NO_GROUP:
                    sums[team.group] += team.rating
                    sizes[team.group] += 1
    for number in members[:count]:
        team = teams[number]
        group = team.group if rule.by_group else NO_GROUP
        target = sums[group] / sizes[group] if np.isnan(rule.target) else rule.target
        team.rating += rule.regress * (target - team.rating)
        _touch(number, teams, touched, progress)


@kernel
def _enter(
    plays: Rows, season: int, teams: Rows, touched: Numbers, progress: Any, rule: Any, decrees: Rows
) -> None:
    """End the running season if `season` is higher, and carry out the decrees that are due."""
    if season > progress.season:
        if progress.season != NO_SEASON:
            if rule.regress > 0:
                _regress(plays, teams, touched, progress, rule)
            progress.last_season_start = progress.season_start
            progress.season_start = progress.place
        progress.season, progress.entered = season, progress.place
    while progress.decreed < len(decrees) and decrees[progress.decreed].season <= progress.season:
        decree = decrees[progress.decreed]
        progress.decreed += 1
        if decree.group != SAME_GROUP:
            teams[decree.team].group = decree.group
        else:
            teams[decree.team].rating = teams[decree.team].start = decree.rating
            _touch(decree.team, teams, touched, progress)


@kernel
def _fold(
    plays: Rows, teams: Rows, touched: Numbers, state: Rows, rules: Rows, decrees: Rows
) -> int:
    progress, rule = state[0], rules[0]
    first = progress.place
    for place in range(first, len(plays)):
        play = plays[place]
        if place == 0 or play.season > progress.season:
            progress.place = place
            _enter(plays, np.int64(play.season), teams, touched, progress, rule, decrees)  # type: ignore[arg-type]
        home, away = teams[play.home], teams[play.away]
        home_before, away_before = _rating(home, rule, progress), _rating(away, rule, progress)
        gain = home_gain(rule, home_before, away_before, play.neutral, play.outcome, play.margin)
        home.rating, away.rating = home_before + gain, away_before - gain
        play.home_before, play.away_before = home_before, away_before
        play.home_previous, play.away_previous = home.last, away.last
        home.last = away.last = place
        _count(home, play.outcome, 1)
        _count(away, 1.0 - play.outcome, 1)
        _touch(play.home, teams, touched, progress)
        _touch(play.away, teams, touched, progress)
    progress.place = len(plays)
    return len(plays) - first  # type: ignore[no-any-return]


@kernel
def _rewind(plays: Rows, place: int, teams: Rows, touched: Numbers, state: Rows) -> bool:
    """Return False, having done nothing, where starting again is needed or is quicker."""
    progress = state[0]
    if place < progress.place and (place <= progress.entered or 3 * place < progress.place):
        return False
    while progress.place > place:
        progress.place -= 1
        play = plays[progress.place]
        home, away = teams[play.home], teams[play.away]
        home.rating, away.rating = play.home_before, play.away_before
        home.last, away.last = play.home_previous, play.away_previous
        _count(home, play.outcome, -1)
        _count(away, 1.0 - play.outcome, -1)
        _touch(play.home, teams, touched, progress)
        _touch(play.away, teams, touched, progress)
    return True


@kernel
def _reset(teams: Rows, touched: Numbers, state: Rows) -> None:
    progress = state[0]
    progress.place = progress.season_start = progress.last_season_start = 0
    progress.entered = progress.decreed = 0
    progress.season = NO_SEASON
    for number in range(len(teams)):
        team = teams[number]
        team.games = team.wins = team.draws = 0
        team.start, team.last, team.group = np.nan, -1, NO_GROUP
        _touch(number, teams, touched, progress)


@kernel
def _entering(
    plays: Rows, season: int, teams: Rows, touched: Numbers, state: Rows, rules: Rows, decrees: Rows
) -> Floats:
    _enter(plays, season, teams, touched, state[0], rules[0], decrees)
    ratings = np.empty(len(teams))
    for number in range(len(teams)):
        ratings[number] = _rating(teams[number], rules[0], state[0])
    return ratings


@kernel
def _changes(teams: Rows, touched: Numbers, state: Rows) -> tuple[Numbers, Floats]:
    progress = state[0]
    numbers, ratings, count = np.empty(progress.touched, np.int32), np.empty(progress.touched), 0
    for number in touched[: progress.touched]:
        team = teams[number]
        team.touched = False
        rating = team.rating if team.games > 0 else np.nan
        if rating != team.reported and not (np.isnan(rating) and np.isnan(team.reported)):
            progress.rated += int(np.isnan(team.reported)) - int(np.isnan(rating))
            numbers[count] = number
            ratings[count] = team.reported = rating
            count += 1
    progress.touched = 0
    return numbers[:count], ratings[:count]
