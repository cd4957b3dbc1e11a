"""Skill: one sequential rating for any contest, with a deviation for each player.

Each player has a Gaussian filter. The league learns four weights as it goes: for skill itself, for
recent form, for being new and for playing at home. So one set of defaults serves tennis, races and
programming contests. docs/ratings.md gives the equations, under the same numbers as the steps here.
"""

import math
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from rankwire.columns.arrays import Floats, Growing, Ints, Numbers, Rows, inlined, kernel
from rankwire.columns.times import DAY
from rankwire.league.contests import Contests
from rankwire.league.fields import NO_SEASON
from rankwire.league.history import History, Lineups, first_seat, first_side, seats_before, team_in
from rankwire.limits import MAX_SIDES
from rankwire.methods.protocols import (
    ELO_CENTRE,
    ELO_POINTS,
    NEWCOMER,
    Fraction,
    Outlook,
    Search,
    Sequential,
    geometric,
)

_K = math.pi / 8
"""A logistic curve, averaged over a variance V, is close to one that is √(1 + KV) times as flat."""
_FIRMNESS = np.array([2.0, 500.0, 1.0, 20.0])
"""How firmly the league's weights hold to their start, (1, 0, 0, 0), before any game."""
_FEATURES = len(_FIRMNESS)
_LEAST_SCALE = 0.1
"""The weight of skill itself stays above this, or a win could lower a rating."""
_MEMORY_DAYS = 1825.0
"""What the league has learnt fades by a factor of e in five years."""
_NEWNESS_GAMES = 10.0
"""After this many games, a player counts as half new."""
_FORM_KEPT = 0.9
_QUANTILES = 32
"""With more sides than this, a side's rivals are summed up by as many quantiles."""
_MOST_SURPRISE = 3.0
"""A margin counts for at most this many standard deviations."""
_SURE = 2.0
"""Deviations widen once the weight of skill is this many standard errors above 1."""
_CHECKPOINT_PLAYS = 256
"""The league's own state is too large to keep for each play, so it is kept this often."""

_PLAYER = np.dtype(
    [
        ("mean", "f8"),
        ("variance", "f8"),
        ("form", "f8"),
        ("stretch", "f8"),  # See `_stretch`. It is the league's after this player's last game.
        ("last_time", "i8"),
        ("games", "i8"),
    ]
)
_SEAT = np.dtype([*_PLAYER.descr[:-1], ("mean_after", "f8")])
_LEAGUE = np.dtype(
    [
        ("weights", "f8", (_FEATURES,)),
        ("information", "f8", (_FEATURES, _FEATURES)),
        ("margins", "f8"),  # The sum of squared margins, and what the ratings expected of it.
        ("leads", "f8"),
        ("time", "i8"),
    ]
)
_SIDE = np.dtype(
    [
        ("features", "f8", (_FEATURES,)),
        ("strength", "f8"),
        ("variance", "f8"),
        ("place", "f8"),
        ("slope", "f8"),  # The slope and the curvature of the result's log likelihood, by strength.
        ("curvature", "f8"),
        ("weakness", "f8"),  # Its weight in a draw for the last place, and that of all ahead of it.
        ("weakness_ahead", "f8"),
    ]
)


class SkillSettings(Struct, frozen=True):
    """Variances are in squared log odds."""

    initial_variance: Annotated[float, Meta(ge=0.001, le=100)] = 1.5
    game_variance: Annotated[float, Meta(ge=0, le=10)] = 0.005
    yearly_variance: Annotated[float, Meta(ge=0, le=10)] = 0.1
    margin_weight: Fraction = 0.6
    order_weight: Fraction = 0.5


class _Rule(NamedTuple):
    """The settings as compiled code takes them."""

    initial_variance: float
    game_variance: float
    yearly_variance: float
    margin_weight: float
    order_weight: float


class _State(NamedTuple):
    players: Rows
    league: Rows
    seats: Rows
    """This and the next two are empty unless the fold remembers."""
    sides: Floats
    """For each side of each play, its strength and then its variance."""
    checkpoints: Rows


class Skill(Sequential):
    name = "skill"
    title = "Skill"
    about = "Rates any contest, places newcomers quickly, and says how sure it is."
    Settings = SkillSettings
    columns: ClassVar = {"deviation": float}
    decimals = 0
    always_scored = True
    update_fields = ("skill", "deviation")

    def __init__(self, settings: SkillSettings) -> None:
        super().__init__(settings)
        self._rule = _Rule(*(float(getattr(settings, name)) for name in _Rule._fields))

    def figures(self, history: History, teams: Numbers | slice) -> Floats:
        self.catch_up(history)
        players = self._players.items
        variance, stretch = players["variance"][teams], players["stretch"][teams]
        # Step 6. A strength is (1 + stretch) times its mean, so the rating falls short of it by
        # stretch × mean. Across players, the means vary by as much as their variance has fallen.
        shortfall = stretch**2 * (self.settings.initial_variance - variance)
        deviation = np.sqrt((1 + stretch) ** 2 * variance + shortfall)
        figures = np.column_stack([_shown(players["mean"][teams]), deviation * ELO_POINTS])
        figures[players["games"][teams] == 0] = np.nan
        return figures

    def seat_ratings(self, history: History, places: Ints) -> tuple[Floats, Floats]:
        self.catch_up(history, remember=True)
        seats = self._seats.items.take(history.seats(places))
        return _shown(seats["mean"]), _shown(seats["mean_after"])

    def outlook(self, history: History, season: int = NO_SEASON) -> Outlook:
        self.catch_up(history)
        return _Outlook(self._state, self._rule)

    def compare(self, sides: Floats, rivals: Floats) -> tuple[Floats, float]:
        return (sides[:, 0] - rivals[:, 0]) / np.sqrt(1 + _K * (sides[:, 1] + rivals[:, 1])), 1.0

    def before_each(self, history: History, first: int, budget: float = np.inf) -> Floats:
        self.catch_up(history, remember=True)
        return self._sides.items.reshape(-1, 2)[history.first_sides(first) :]

    def searches(self, history: History) -> list[Search]:
        ladders = {
            "initial_variance": geometric(0.1, 10, 1.4),
            "game_variance": geometric(0.0001, 0.1, 1.8),
            "yearly_variance": geometric(0.005, 2, 1.8),
            "margin_weight": [tenths / 10 for tenths in range(11)],
            "order_weight": [tenths / 10 for tenths in range(11)],
        }
        return [Search(self.settings, ladders)]

    @property
    def _state(self) -> _State:
        remembered = self._seats.items, self._sides.items, self._checkpoints.items
        return _State(self._players.items, self._league, *remembered)

    def _restart(self) -> None:
        self._players = Growing(
            _PLAYER, np.array((0, self.settings.initial_variance, 0, 0, 0, 0), _PLAYER)
        )
        self._league = np.zeros(1, _LEAGUE)
        self._league["weights"][0, 0] = 1.0
        self._seats, self._sides = Growing(_SEAT), Growing(np.float64)
        self._checkpoints = Growing(_LEAGUE)

    def _extend(self, history: History) -> None:
        self._players.resize(len(history.teams))
        if self.place == len(history):
            return
        if self.remembers:
            self._seats.resize(history.first_seats(len(history)))
            self._sides.resize(2 * history.first_sides(len(history)))
            self._checkpoints.resize(len(history) // _CHECKPOINT_PLAYS + 1)
        _fold(history.plays, history.contests, self.place, self._state, self._rule)

    def _undo(self, history: History, place: int) -> int:
        place -= place % _CHECKPOINT_PLAYS
        _undo(history.plays, history.contests, place, self.place, self._state)
        return place


class _Outlook(NamedTuple):
    state: _State
    rule: _Rule

    def ratings(self, teams: Numbers) -> Floats:
        means = np.zeros(len(teams))
        means[teams != NEWCOMER] = self.state.players["mean"][teams[teams != NEWCOMER]]
        return _shown(means)

    def sides(self, lineups: Lineups) -> Floats:
        seats = (
            np.arange(len(lineups.teams) + 1)
            if lineups.first_seats is None
            else lineups.first_seats
        )
        teams = np.ascontiguousarray(lineups.teams, np.int32)
        return _forecast_sides(teams, seats, lineups.at_home, self.state, self.rule)


def _shown(means: Floats) -> Floats:
    return ELO_CENTRE + means * ELO_POINTS  # type: ignore[no-any-return]


@inlined
def _variance_at(player: Any, time: int, rule: _Rule) -> float:
    """A returning player's variance has grown, by the game and by the time away."""
    if player.games == 0:
        return player.variance  # type: ignore[no-any-return]
    years = (time - player.last_time) / (365 * DAY)
    return player.variance + rule.game_variance + rule.yearly_variance * years  # type: ignore[no-any-return]


@inlined
def _begin_side(side: Any, at_home: bool) -> None:
    for feature in range(_FEATURES):
        side.features[feature] = 0.0
    side.features[3], side.variance = at_home, 0.0


@inlined
def _join_side(side: Any, player: Any, variance: float) -> None:
    side.features[0] += player.mean
    side.features[1] += player.form
    side.features[2] += _NEWNESS_GAMES / (_NEWNESS_GAMES + player.games)
    side.variance += variance


@inlined
def _finish_side(side: Any, players: int, weights: Floats) -> None:
    """Step 1: the side's strength, from the mean of its players' features, and its variance."""
    side.strength = weights[3] * side.features[3]
    for feature in range(3):
        side.features[feature] /= players
        side.strength += weights[feature] * side.features[feature]
    side.variance *= (weights[0] / players) ** 2


@kernel
def _forecast_sides(
    teams: Numbers, first_seats: Ints, at_home: Any, state: _State, rule: _Rule
) -> Floats:
    league, found = state.league[0], np.empty((len(at_home), 2))
    # A record does not keep its array alive, so each is taken afresh within the loop.
    scratch, newcomer = np.empty(1, _SIDE), np.zeros(1, _PLAYER)
    newcomer[0].variance = rule.initial_variance
    for i in range(len(at_home)):
        side = scratch[0]
        _begin_side(side, at_home[i])
        for team in teams[first_seats[i] : first_seats[i + 1]]:
            player = newcomer[0] if team == NEWCOMER else state.players[team]
            _join_side(side, player, _variance_at(player, league.time, rule))
        _finish_side(side, first_seats[i + 1] - first_seats[i], league.weights)
        found[i, 0], found[i, 1] = side.strength, side.variance
    return found


@inlined
def _logistic(log_odds: float) -> float:
    return 1.0 / (1.0 + math.exp(-log_odds))


@inlined
def _set_surprise(
    side: Any, sides: int, spread: float, wins: float, expected: float, doubt: float
) -> None:
    """Step 2. The results against many sides are far from independent, so they are damped."""
    damping = 1.0 + (sides - 2) * (side.variance + 4 / 3) / (4 * spread**2)
    side.slope = (wins - expected) / (spread * damping)
    side.curvature = doubt / (spread**2 * damping)


@inlined
def _surprise_of_two(home: Any, away: Any, outcome: float) -> None:
    spread = math.sqrt(1 + _K * (home.variance + away.variance))
    chance = _logistic((home.strength - away.strength) / spread)
    _set_surprise(home, 2, spread, outcome, chance, chance * (1 - chance))
    away.slope, away.curvature = -home.slope, home.curvature


@inlined
def _surprise_of_many(sides: Rows, order: Ints, rivals: Floats) -> None:
    """`order` lists the sides from first place to last. `rivals` are strengths or quantiles."""
    count, variances, start = len(sides), 0.0, 0
    for i in range(count):
        variances += sides[i].variance
    while start < count:
        end = _end_of_tie(sides, order, start)
        for i in range(start, end):
            side = sides[order[i]]
            spread = math.sqrt(1 + _K * (side.variance + (variances - side.variance) / (count - 1)))
            expected = doubt = 0.0
            for rival in rivals:
                chance = _logistic((side.strength - rival) / spread)
                expected, doubt = expected + chance, doubt + chance * (1 - chance)
            # The side itself is among `rivals`, with an even chance.
            share, wins = count / len(rivals), count - end + (end - start - 1) / 2
            _set_surprise(
                side, count, spread, wins, share * expected - 0.5, max(share * doubt - 0.25, 0.0)
            )
        start = end


@inlined
def _end_of_tie(sides: Rows, order: Ints, start: int) -> int:
    end = start + 1
    while end < len(sides) and sides[order[end]].place == sides[order[start]].place:
        end += 1
    return end


@inlined
def _learn_weights(league: Any, sides: Rows, weight: float, system: Floats) -> None:
    """Step 3: one Newton step on the league's weights. `system` is room for its equations."""
    total = 0.0
    for i in range(len(sides)):
        total += sides[i].curvature
    if not total > 0:  # The result was so certain that it teaches nothing.
        return
    for a in range(_FEATURES):
        centre = system[a, _FEATURES] = 0.0
        for i in range(len(sides)):
            centre += sides[i].curvature * sides[i].features[a]
        for i in range(len(sides)):
            sides[i].features[a] -= centre / total
            system[a, _FEATURES] += weight * sides[i].slope * sides[i].features[a]
        for b in range(a + 1):
            product = 0.0
            for i in range(len(sides)):
                product += sides[i].curvature * sides[i].features[a] * sides[i].features[b]
            league.information[a, b] += weight * len(sides) / (len(sides) - 1) * product
            system[a, b] = system[b, a] = league.information[a, b] + _FIRMNESS[a] * (a == b)
    for a in range(_FEATURES):  # Gaussian elimination. The matrix is positive definite.
        for b in range(a + 1, _FEATURES):
            factor = system[b, a] / system[a, a]
            for c in range(a + 1, _FEATURES + 1):
                system[b, c] -= factor * system[a, c]
    for a in range(_FEATURES - 1, -1, -1):
        step = system[a, _FEATURES] / system[a, a]
        league.weights[a] += step
        for b in range(a):
            system[b, _FEATURES] -= step * system[b, a]
    league.weights[0] = max(league.weights[0], _LEAST_SCALE)


@inlined
def _move_toward(side: Any, share: float, slope: float, curvature: float) -> None:
    side.slope += share * (slope - side.slope)
    side.curvature += share * (curvature - side.curvature)


@inlined
def _weigh_margin(league: Any, home: Any, away: Any, play: Any, share: float) -> None:
    """Step 4, for two sides: the margin, on the scale that the league's margins have had so far."""
    lead, variance = home.strength - away.strength, home.variance + away.variance + 1 / _K
    league.margins += play.margin**2
    league.leads += lead**2 + variance
    if league.margins > 0:
        most = _MOST_SURPRISE * math.sqrt(variance)
        scaled = play.margin / math.sqrt(league.margins) * math.sqrt(league.leads)
        _move_toward(home, share, min(max(scaled - lead, -most), most) / variance, 1 / variance)
        if home.slope * (play.outcome - 0.5) < 0:  # A win never lowers a rating.
            home.slope = 0.0
        away.slope, away.curvature = -home.slope, home.curvature


@inlined
def _weigh_order(sides: Rows, order: Ints, share: float) -> None:
    """Step 4, for more sides: Plackett-Luce, drawing the last place first, with Efron's ties."""
    variances, weakest = 0.0, np.inf
    for i in range(len(sides)):
        variances, weakest = variances + sides[i].variance, min(weakest, sides[i].strength)
    spread, total = math.sqrt(1 + 2 * _K * variances / len(sides)), 0.0
    for i in range(len(sides)):
        side = sides[order[i]]
        side.weakness = math.exp(max((weakest - side.strength) / spread, -300.0))
        side.weakness_ahead, total = total, total + side.weakness

    # Over the draws for worse places, the sums of 1 / total and of its square.
    end, inverses, squares = len(sides), 0.0, 0.0
    while end:
        start, tied = end, 0.0
        while start and sides[order[start - 1]].place == sides[order[end - 1]].place:
            start, tied = start - 1, tied + sides[order[start - 1]].weakness
        own_inverses, own_squares = inverses, squares
        for draw in range(1, end - start + 1):
            left = draw / (end - start)
            inverse = 1 / (sides[order[start]].weakness_ahead + left * tied)
            own_inverses += left * inverse
            own_squares += (left * inverse) ** 2
            inverses, squares = inverses + inverse, squares + inverse**2
        for i in range(start, end):
            side = sides[order[i]]
            shares = side.weakness * own_inverses
            curvature = max(shares - side.weakness**2 * own_squares, 0.0) / spread**2
            damping = 1 + side.variance * curvature
            _move_toward(side, share, (shares - 1) / (spread * damping), curvature / damping)
        end = start
    if _end_of_tie(sides, order, 0) == 1:  # A win never lowers a rating.
        sides[order[0]].slope = max(sides[order[0]].slope, 0.0)


@inlined
def _forget(league: Any, time: int) -> None:
    """Step 0."""
    if time > league.time:
        kept = math.exp((league.time - time) / (_MEMORY_DAYS * DAY))
        for a in range(_FEATURES):
            for b in range(a + 1):
                league.information[a, b] *= kept
        league.margins, league.leads = league.margins * kept, league.leads * kept
    league.time = time


@inlined
def _line_up(
    plays: Rows, contests: Contests, place: int, sides: Rows, state: _State, rule: _Rule
) -> None:
    """Step 1, for each side of one play."""
    play, first = plays[place], first_side(contests, place)
    for i in range(len(sides)):
        side = sides[i]
        start = first_seat(contests, first + i)
        end = first_seat(contests, first + i + 1)
        _begin_side(side, i == 0 and not play.neutral)
        for seat in range(start, end):
            player = state.players[team_in(plays, contests, seat)]
            if len(state.seats):
                kept = state.seats[seat]
                kept.mean, kept.variance = player.mean, player.variance
                kept.form, kept.last_time = player.form, player.last_time
                kept.stretch = player.stretch
            player.variance = _variance_at(player, play.played_at, rule)
            player.last_time = play.played_at
            _join_side(side, player, player.variance)
        _finish_side(side, end - start, state.league[0].weights)
        if len(state.sides):
            state.sides[2 * (first + i)] = side.strength
            state.sides[2 * (first + i) + 1] = side.variance


@inlined
def _stretch(league: Any) -> float:
    """The share by which strengths are surely further apart than the ratings show, or else 0."""
    error = 1 / math.sqrt(league.information[0, 0] + _FIRMNESS[0])
    return max(league.weights[0] - 1 - _SURE * error, 0.0)


@inlined
def _update_players(
    plays: Rows, contests: Contests, place: int, sides: Rows, state: _State, scale: float
) -> None:
    """Step 5. `scale` is the weight of skill from before the play."""
    weight, first = plays[place].weight, first_side(contests, place)
    stretch = _stretch(state.league[0])
    for i in range(len(sides)):
        side = sides[i]
        start = first_seat(contests, first + i)
        end = first_seat(contests, first + i + 1)
        trust = weight / (1 + (weight - 1) * side.variance * side.curvature)
        for seat in range(start, end):
            player = state.players[team_in(plays, contests, seat)]
            gain = player.variance * scale / (end - start)
            player.mean += gain * trust * side.slope
            player.variance -= gain**2 * trust * side.curvature
            player.form = _FORM_KEPT * player.form + trust * side.slope
            player.stretch = stretch
            player.games += 1
            if len(state.seats):
                state.seats[seat].mean_after = player.mean


@kernel
def _fold(plays: Rows, contests: Contests, start: int, state: _State, rule: _Rule) -> None:
    room = np.empty(MAX_SIDES if len(contests.teams) else 2, _SIDE)
    league, system = state.league[0], np.empty((_FEATURES, _FEATURES + 1))
    for place in range(start, len(plays)):
        if len(state.checkpoints) and place % _CHECKPOINT_PLAYS == 0:
            state.checkpoints[place // _CHECKPOINT_PLAYS] = league
        play = plays[place]
        first = first_side(contests, place)
        end = first_side(contests, place + 1)
        sides, scale = room[: end - first], league.weights[0]
        _forget(league, play.played_at)
        _line_up(plays, contests, place, sides, state, rule)
        if len(sides) == 2:
            _surprise_of_two(sides[0], sides[1], play.outcome)
            _learn_weights(league, sides, play.weight, system)
            if play.scored:
                _weigh_margin(league, sides[0], sides[1], play, rule.margin_weight)
        else:
            strengths = np.empty(len(sides))
            for i in range(len(sides)):
                sides[i].place, strengths[i] = contests.places[first + i], sides[i].strength
            order, rivals = np.argsort(contests.places[first:end], kind="mergesort"), strengths
            if len(sides) > _QUANTILES:
                by_strength, rivals = np.argsort(strengths, kind="mergesort"), np.empty(_QUANTILES)
                for i in range(_QUANTILES):
                    rivals[i] = strengths[by_strength[int((i + 0.5) * len(sides) / _QUANTILES)]]
            _surprise_of_many(sides, order, rivals)
            _learn_weights(league, sides, play.weight, system)
            _weigh_order(sides, order, rule.order_weight)
        _update_players(plays, contests, place, sides, state, scale)


@kernel
def _undo(plays: Rows, contests: Contests, start: int, stop: int, state: _State) -> None:
    for seat in range(seats_before(contests, stop) - 1, seats_before(contests, start) - 1, -1):
        player, kept = state.players[team_in(plays, contests, seat)], state.seats[seat]
        player.mean, player.variance, player.form = kept.mean, kept.variance, kept.form
        player.stretch, player.last_time = kept.stretch, kept.last_time
        player.games -= 1
    state.league[0] = state.checkpoints[start // _CHECKPOINT_PLAYS]
