"""Elo, as a fold over the order of play.

Elo, "The Rating of Chessplayers, Past and Present" (1978). The `nfl` and `nba` multipliers are
FiveThirtyEight's; `goals` is that of the World Football Elo Ratings.
"""

import math
from bisect import bisect_right
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from rankwire.columns.arrays import Floats, Growing, Ints, Numbers, Rows, copy_rows, inlined, kernel
from rankwire.columns.names import ABSENT
from rankwire.league.contests import Contests
from rankwire.league.events import Rating
from rankwire.league.fields import NO_SEASON
from rankwire.league.history import History, Lineups, first_seat, first_side, seats_before, team_in
from rankwire.league.roster import NO_GROUP, SAME_GROUP
from rankwire.limits import MAX_SIDES
from rankwire.methods.protocols import NEWCOMER, Fraction, Outlook, Search, Sequential, geometric

_MARGINS = ("none", "nfl", "nba", "goals")
_NFL, _NBA, _GOALS = 1, 2, 3
_TEAM = np.dtype(
    [
        ("rating", "f8"),  # It means nothing while `games` is 0.
        ("start", "f8"),  # The rating that a team event has set, or NaN.
        ("games", "i4"),
        ("group", "i4"),
    ]
)
_NEW_TEAM = np.array((np.nan, np.nan, 0, NO_GROUP), _TEAM)
_CALENDAR = np.dtype(
    [
        ("season", "i8"),
        ("season_start", "i8"),  # The place at which the running season began.
        ("entered_at", "i8"),  # The place that set `season`. A rewind cannot undo that step.
        ("assigned", "i8"),  # How many of the assignments have been carried out.
    ]
)


class EloSettings(Struct, frozen=True):
    k: Annotated[float, Meta(ge=0, le=10_000)] = 32.0
    initial: Rating = 1500.0
    scale: Annotated[float, Meta(ge=0.001, le=1_000_000)] = 400.0
    newcomer: Rating | None = None
    home_advantage: Annotated[float, Meta(ge=-10_000, le=10_000)] = 0.0
    margin: Literal["none", "nfl", "nba", "goals"] = "none"
    regress: Fraction = 0.0
    regress_to: Literal["league", "group"] | Rating = "league"


class _Rule(NamedTuple):
    """The settings as compiled code takes them."""

    k: float
    slope: float
    """Log odds for each point of lead."""
    home_advantage: float
    margin: int
    initial: float
    newcomer: float
    regress: float
    target: float
    """What ratings regress to, or NaN for a mean."""
    by_group: bool

    @classmethod
    def of(cls, settings: EloSettings) -> "_Rule":
        return cls(
            float(settings.k),
            math.log(10) / settings.scale,
            float(settings.home_advantage),
            _MARGINS.index(settings.margin),
            float(settings.initial),
            float(settings.initial if settings.newcomer is None else settings.newcomer),
            float(settings.regress),
            np.nan if isinstance(settings.regress_to, str) else float(settings.regress_to),
            settings.regress_to == "group",
        )


class _State(NamedTuple):
    teams: Rows
    calendar: Rows
    before: Floats
    """By seat, the rating that the team took into the play. Empty unless the fold remembers."""


class Elo(Sequential):
    name = "elo"
    title = "Elo"
    about = "Moves after every game, so it follows form."
    Settings = EloSettings
    decimals = 0
    always_scored = True
    update_fields = ("rating",)

    def __init__(self, settings: EloSettings) -> None:
        super().__init__(settings)
        self._rule = _Rule.of(settings)

    def figures(self, history: History, teams: Numbers | slice) -> Floats:
        self.catch_up(history)
        state = self._teams.items
        return np.where(state["games"][teams] > 0, state["rating"][teams], np.nan)[:, None]

    def seat_ratings(self, history: History, places: Ints) -> tuple[Floats, Floats]:
        self.catch_up(history, remember=True)
        before = self._before.items[history.seats(places)]
        contests = history.contests.take(places) if history.contests.size else history.contests
        return before, self.after(history.plays.take(places), contests, before)

    def after(self, plays: Rows, contests: Contests, before: Floats) -> Floats:
        """By seat, what these ratings become in each play alone. NaN where it has no outcome."""
        return _after(plays, contests, before, self._rule)

    def outlook(self, history: History, season: int = NO_SEASON) -> Outlook:
        self.catch_up(history)
        state = self._state
        if season > history.season:
            state = state._replace(teams=copy_rows(state.teams), calendar=state.calendar.copy())
            self._enter(history, state, len(history), season)
        return _Outlook(state, self._rule)

    def compare(self, sides: Floats, rivals: Floats) -> tuple[Floats, float]:
        return (sides[:, 0] - rivals[:, 0]) * self._rule.slope, 1.0

    def before_each(self, history: History, first: int, budget: float = np.inf) -> Floats:
        self.catch_up(history, remember=True)
        before = self._before.items[history.first_seats(first) :]
        return _strengths(before, history.lineups(slice(first, None)), self._rule)

    def searches(self, history: History) -> list[Search]:
        given, unit = self.settings, self.settings.scale / 400
        ladders: dict[str, list[Any]] = {
            "k": geometric(unit, 300 * unit, 1.12),
            "home_advantage": [points * unit for points in range(-50, 305, 5)],
        }
        start, targets = given, [given.regress_to]
        if history.season != NO_SEASON:
            ladders["regress"] = [twentieths / 20 for twentieths in range(21)]
            ladders["newcomer"] = [given.initial + points * unit for points in range(-500, 225, 25)]
            start = given if given.newcomer else replace(given, newcomer=given.initial)
            targets += ["group"] if history.assignments["group"].max(initial=0) else []
        return [
            Search(replace(start, margin=margin, regress_to=target), ladders)
            for margin in _MARGINS
            for target in dict.fromkeys(targets)
        ]

    @property
    def _state(self) -> _State:
        return _State(self._teams.items, self._calendar, self._before.items)

    def _restart(self) -> None:
        self._teams = Growing(_TEAM, _NEW_TEAM)
        self._before = Growing(np.float64)
        self._calendar = np.array([(NO_SEASON, 0, 0, 0)], _CALENDAR)

    def _extend(self, history: History) -> None:
        is_new = not len(self._teams.items)
        self._teams.resize(len(history.teams))
        if is_new:
            self._enter(history, self._state, 0, NO_SEASON)
        if self.place == len(history):
            return
        self._before.resize(history.first_seats(len(history)) * self.remembers)
        start, state = self.place, self._state
        if history.season > self._calendar["season"][0]:
            for place, season in history.seasons[history.seasons["place"] >= start].tolist():
                _fold(history.plays, history.contests, start, place, state, self._rule)
                self._enter(history, state, place, season)
                start = place
        _fold(history.plays, history.contests, start, len(history), state, self._rule)

    def _undo(self, history: History, place: int) -> int | None:
        if place <= self._calendar["entered_at"][0]:
            return None
        _undo(history.plays, history.contests, place, self.place, self._state)
        return place

    def _enter(self, history: History, state: _State, place: int, season: int) -> None:
        """End the running season, if there is one, and carry out the assignments that are due."""
        calendar = state.calendar[0]
        if calendar["season"] != NO_SEASON:
            if self._rule.regress:
                start, stop = (
                    history.first_seats(at) for at in (int(calendar["season_start"]), place)
                )
                _regress(history.plays, history.contests, start, stop, state.teams, self._rule)
            calendar["season_start"] = place
        calendar["season"], calendar["entered_at"] = season, place
        due = bisect_right(history.assignments["season"], season)
        if due > calendar["assigned"]:
            _assign(history.assignments[calendar["assigned"] : due], state.teams)
            calendar["assigned"] = due


class _Outlook(NamedTuple):
    state: _State
    rule: _Rule

    def ratings(self, teams: Numbers) -> Floats:
        return _entering(np.ascontiguousarray(teams, np.int32), self.state, self.rule)

    def sides(self, lineups: Lineups) -> Floats:
        return _strengths(self.ratings(lineups.teams), lineups, self.rule)


def _strengths(ratings: Floats, lineups: Lineups, rule: _Rule) -> Floats:
    return (lineups.mean(ratings) + lineups.at_home * rule.home_advantage)[:, None]


@inlined
def _expected(lead: float, rule: _Rule) -> float:
    return 1.0 / (1.0 + math.exp(-lead * rule.slope))


@inlined
def _home_gain(rule: _Rule, play: Any, home: float, away: float) -> float:
    """The points that the home side gains in a play of two sides, and that the away side loses."""
    outcome = np.float64(play.outcome)
    lead = home - away + (0.0 if play.neutral else rule.home_advantage)
    size, winners_lead = abs(play.margin), lead * (2.0 * outcome - 1.0)
    multiplier = 1.0
    # Each denominator is held at a tenth of its base, or a huge upset would turn its sign.
    if rule.margin == _NFL:
        denominator = 1.0 if outcome == 0.5 else max(2.2 + 0.001 * winners_lead, 0.22)
        multiplier = math.log(max(size, 1.0) + 1.0) * 2.2 / denominator
    elif rule.margin == _NBA:
        multiplier = (size + 3.0) ** 0.8 / max(7.5 + 0.006 * winners_lead, 0.75)
    elif rule.margin == _GOALS and size > 1.0:
        multiplier = 1.5 if size <= 2.0 else (11.0 + size) / 8.0
    return rule.k * multiplier * play.weight * (outcome - _expected(lead, rule))  # type: ignore[no-any-return]


@inlined
def _side_gains(rule: _Rule, play: Any, places: Floats, means: Floats, gains: Floats) -> None:
    """What each side gains, from its place and its players' mean rating."""
    if len(places) == 2:
        gains[0] = _home_gain(rule, play, means[0], means[1])
        gains[1] = -gains[0]
        return
    # Each pair of sides is a game of weight 1 / (n - 1), with no home advantage or multiplier.
    k = rule.k * play.weight / (len(places) - 1)
    for side in range(len(places)):
        gains[side] = 0.0
        for rival in range(side):
            outcome = 0.5 + 0.5 * np.sign(places[rival] - places[side])
            gain = k * (outcome - _expected(means[side] - means[rival], rule))
            gains[side] += gain
            gains[rival] -= gain


@inlined
def _first_rating(state: _State, rule: _Rule) -> float:
    """That of a team which no game or team event has yet given one."""
    return rule.newcomer if state.calendar[0].season_start > 0 else rule.initial


@inlined
def _rating(team: Any, first_rating: float) -> Any:
    if team.games > 0:
        return team.rating
    return first_rating if np.isnan(team.start) else team.start


@kernel
def _fold(
    plays: Rows, contests: Contests, start: int, stop: int, state: _State, rule: _Rule
) -> None:
    teams, before, first_rating = state.teams, state.before, _first_rating(state, rule)
    means, gains = np.empty((2, MAX_SIDES if len(contests.teams) else 0))
    for place in range(start, stop):
        play = plays[np.uint64(place)]
        if play.home == ABSENT:
            _fold_contest(play, contests, place, state, rule, means, gains)
            continue
        home, away = teams[np.uint32(play.home)], teams[np.uint32(play.away)]
        home_before, away_before = _rating(home, first_rating), _rating(away, first_rating)
        gain = _home_gain(rule, play, home_before, away_before)
        home.rating, away.rating = home_before + gain, away_before - gain
        home.games, away.games = home.games + 1, away.games + 1
        if len(before):
            seat = seats_before(contests, place)
            before[seat], before[seat + 1] = home_before, away_before


@inlined
def _fold_contest(
    play: Any,
    contests: Contests,
    place: int,
    state: _State,
    rule: _Rule,
    means: Floats,
    gains: Floats,
) -> None:
    first, end = contests.first_sides[place], contests.first_sides[place + 1]
    for side in range(first, end):
        total = 0.0
        for seat in range(contests.first_seats[side], contests.first_seats[side + 1]):
            team = state.teams[contests.teams[seat]]
            team.rating, team.games = _rating(team, _first_rating(state, rule)), team.games + 1
            total += team.rating
            if len(state.before):
                state.before[seat] = team.rating
        means[side - first] = total / (contests.first_seats[side + 1] - contests.first_seats[side])
    _side_gains(rule, play, contests.places[first:end], means, gains)
    for side in range(first, end):
        for seat in range(contests.first_seats[side], contests.first_seats[side + 1]):
            state.teams[contests.teams[seat]].rating += gains[side - first]


@kernel
def _after(plays: Rows, contests: Contests, before: Floats, rule: _Rule) -> Floats:
    after, no_places = np.empty(len(before)), np.empty(2)
    means, gains = np.empty((2, MAX_SIDES if len(contests.teams) else 2))
    for place in range(len(plays)):
        first, end = first_side(contests, place), first_side(contests, place + 1)
        for side in range(first, end):
            total = 0.0
            for seat in range(first_seat(contests, side), first_seat(contests, side + 1)):
                total += before[seat]
            means[side - first] = total / (
                first_seat(contests, side + 1) - first_seat(contests, side)
            )
        places = contests.places[first:end] if len(contests.teams) else no_places
        _side_gains(rule, plays[place], places, means, gains)
        for side in range(first, end):
            for seat in range(first_seat(contests, side), first_seat(contests, side + 1)):
                after[seat] = before[seat] + gains[side - first]
    return after


@kernel
def _undo(plays: Rows, contests: Contests, start: int, stop: int, state: _State) -> None:
    for seat in range(seats_before(contests, stop) - 1, seats_before(contests, start) - 1, -1):
        team = state.teams[team_in(plays, contests, seat)]
        team.rating, team.games = state.before[seat], team.games - 1


@kernel
def _regress(
    plays: Rows, contests: Contests, start: int, stop: int, teams: Rows, rule: _Rule
) -> None:
    """Move each team that has one of these seats toward its target."""
    seen = np.zeros(len(teams), np.bool_)
    members = np.empty(len(teams), np.int32)
    count = 0
    groups = 1
    for seat in range(stop - 1, start - 1, -1):
        number = team_in(plays, contests, seat)
        if not seen[number]:
            seen[number], members[count] = True, number
            count, groups = count + 1, max(groups, teams[number].group + 1)
    # Sums run in the order of each team's last seat, so no bit depends on how teams are numbered.
    sums, sizes = np.zeros(groups), np.zeros(groups)
    for i in range(count - 1, -1, -1):
        team = teams[members[i]]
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


@kernel
def _assign(assignments: Rows, teams: Rows) -> None:
    for assignment in assignments:
        team = teams[assignment.team]
        if assignment.group != SAME_GROUP:
            team.group = assignment.group
        else:
            team.rating = team.start = assignment.rating


@kernel
def _entering(teams: Numbers, state: _State, rule: _Rule) -> Floats:
    ratings, first_rating = np.empty(len(teams)), _first_rating(state, rule)
    for i, team in enumerate(teams):
        ratings[i] = first_rating if team == NEWCOMER else _rating(state.teams[team], first_rating)
    return ratings
