"""Each team's games, wins and draws, and the way back through the games that it has played."""

import numpy as np

from rankwire.columns.arrays import Growing, Ints, Numbers, Rows, inlined, kernel
from rankwire.league.contests import Contests
from rankwire.league.folds import Fold
from rankwire.league.history import History, first_seat, first_side, seats_before, team_in

RECORD = np.dtype([("games", "i4"), ("wins", "i4"), ("draws", "i4"), ("last", "i4")])
"""`last` is the place of the team's last play, or -1."""
LOSS, DRAW, WIN = range(3)
_NO_RECORD = np.array((0, 0, 0, -1), RECORD)
_NOT_KEPT = np.empty(0, np.int32)


class Records(Fold):
    """A contest is one game for each player. First alone wins it, and a shared first draws."""

    def of(self, history: History) -> Rows:
        """RECORD rows by team number."""
        self.catch_up(history)
        return self._teams.items

    def places(self, history: History, team: int, offset: int, limit: int) -> Ints:
        """The places of up to `limit` of a team's plays, the latest first, from `offset` on."""
        self.catch_up(history, remember=True)
        record = self._teams.items[team]
        places = np.empty(max(0, min(limit, int(record["games"]) - offset)), np.int64)
        _walk_back(
            history.plays,
            history.contests,
            self._previous.items,
            team,
            int(record["last"]),
            offset,
            places,
        )
        return places

    def _restart(self) -> None:
        self._teams = Growing(RECORD, _NO_RECORD)
        self._previous = Growing(np.int32)
        """By seat, the place of that team's play before, or -1."""

    def _extend(self, history: History) -> None:
        teams = self._teams.resize(len(history.teams))
        previous = self._previous.resize(history.first_seats(len(history)) * self.remembers)
        _count(history.plays, history.contests, self.place, len(history), 1, teams, previous)

    def _undo(self, history: History, place: int) -> int:
        teams, previous = self._teams.items, self._previous.items
        _count(history.plays, history.contests, self.place - 1, place - 1, -1, teams, previous)
        return place


def tally(history: History, start: int = 0) -> Rows:
    """RECORD rows for the plays from `start` on."""
    teams = np.repeat(_NO_RECORD, len(history.teams))
    _count(history.plays, history.contests, start, len(history), 1, teams, _NOT_KEPT)
    return teams


@kernel
def results(plays: Rows, contests: Contests) -> Ints:
    """WIN, DRAW or LOSS for each side of these plays."""
    found = np.empty(first_side(contests, len(plays)), np.int64)
    for place in range(len(plays)):
        first, end = first_side(contests, place), first_side(contests, place + 1)
        best, sharing = _first_place(contests, first, end)
        for side in range(first, end):
            found[side] = _result(plays, contests, place, side, best, sharing)
    return found


@inlined
def _first_place(contests: Contests, first: int, end: int) -> tuple[float, int]:
    """Among more than two sides: the best place, and how many have it."""
    best, sharing = np.inf, 0
    for side in range(first, end if end - first > 2 else first):
        if contests.places[side] <= best:
            sharing = sharing + 1 if contests.places[side] == best else 1
            best = contests.places[side]
    return best, sharing


@inlined
def _result(
    plays: Rows, contests: Contests, place: int, side: int, best: float, sharing: int
) -> int:
    if not sharing:
        for_home = int(2 * plays[place].outcome)
        return for_home if side == first_side(contests, place) else WIN - for_home
    return LOSS if contests.places[side] != best else WIN if sharing == 1 else DRAW


@kernel
def _count(
    plays: Rows,
    contests: Contests,
    start: int,
    stop: int,
    step: int,
    teams: Rows,
    previous: Numbers,
) -> None:
    """Add the plays in this range to the records or, with a step of -1, take them off."""
    for place in range(start, stop, step):
        first, end = first_side(contests, place), first_side(contests, place + 1)
        best, sharing = _first_place(contests, first, end)
        for side in range(first, end):
            result = _result(plays, contests, place, side, best, sharing)
            for seat in range(first_seat(contests, side), first_seat(contests, side + 1)):
                team = teams[team_in(plays, contests, seat)]
                team.games += step
                team.wins += step * (result == WIN)
                team.draws += step * (result == DRAW)
                if step > 0 and len(previous):
                    previous[seat] = team.last
                team.last = place if step > 0 else previous[seat]


@kernel
def _walk_back(
    plays: Rows,
    contests: Contests,
    previous: Numbers,
    team: int,
    place: int,
    offset: int,
    places: Ints,
) -> None:
    for count in range(-offset if len(places) else 0, len(places)):
        if count >= 0:
            places[count] = place
        seat = seats_before(contests, place)
        while team_in(plays, contests, seat) != team:
            seat += 1
        place = previous[seat]
