"""A league: events in, in any order and any number of times; ratings out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rankwire.columns.arrays import Bools, Bytes, Floats, Ints, Numbers, Rows, join_rows
from rankwire.columns.names import ABSENT
from rankwire.columns.texts import NO_TEXTS, SORT_KEY, Texts
from rankwire.errors import RankwireError, unknown
from rankwire.ids import team_id
from rankwire.league.contests import NO_CONTESTS
from rankwire.league.events import DeleteEvent, Directive, LeagueEvent, Stamp, TeamEvent
from rankwire.league.games import Batch, DistinctGames, Games
from rankwire.league.history import History
from rankwire.league.ledger import APPLIED, CORRECTED, REPEAT, STALE, Ledger, Moves, later
from rankwire.league.order import OrderOfPlay
from rankwire.league.plays import PlayRules, season_starts
from rankwire.league.roster import NO_ASSIGNMENTS, Roster
from rankwire.ratings.changes import Announcer, Changes
from rankwire.ratings.moment import Moment
from rankwire.settings import Settings, resolve

_SUGGESTIONS_AMONG = 20_000
"""Looking for a near name among more teams than this would take too long."""
_DEFAULTS = Settings()


@dataclass(frozen=True, slots=True)
class Chunk:
    """One step of a league's history, in the league's own numbering.

    The strings of `games` are only those that this step added.
    """

    games: Games
    directives: list[tuple[Stamp, Directive]]


@dataclass(frozen=True, slots=True)
class Applied:
    outcomes: Bytes
    """An index in OUTCOMES for each game of the batch, then for each directive."""
    chunk: Chunk | None
    """What `restore` needs to repeat the step. None if a delete made all earlier chunks void."""


class League:
    """The ratings are a pure function of the set of stamped events that have been applied.

    For one thread at a time, even to read: ratings are worked out when they are first asked for.
    """

    def __init__(self, league: str = "league") -> None:
        self.id = league
        self.version = 0
        self.deleted: Stamp | None = None
        """The stamp of the latest delete."""
        self._clock = 0
        self._announcer = Announcer()
        self._clear()

    def _clear(self) -> None:
        self.ledger = Ledger()
        self.roster = Roster()
        self.order = OrderOfPlay()
        self.settings = _DEFAULTS
        self.rules = PlayRules()
        self.hidden: Bools = np.empty(0, np.bool_)
        """By team number. Past the end, no team is hidden."""
        self._assignments = NO_ASSIGNMENTS
        self._configured: tuple[Stamp, LeagueEvent] | None = None
        self._outdated: set[str] = set()
        """The settings and the team fields that have changed since the last `settle`."""
        self.now = Moment(self._history(), self.settings)
        self._past: Moment | None = None

    @property
    def history(self) -> History:
        return self.now.history

    @property
    def plays(self) -> Rows:
        """PLAY rows in the order of play. The next batch may change them in place."""
        return self.order.plays

    @property
    def exists(self) -> bool:
        """False until the first event, and again after a delete."""
        return bool(len(self.ledger) or len(self.roster) or self._configured)

    @property
    def rated_teams(self) -> int:
        """How many teams had a rating to show at the last call of `changes`."""
        return self._announcer.count

    def add(self, batch: Batch) -> Applied:
        """Apply events that come from no log, as later than all before. Restamps `batch`."""
        self._clock += 1
        self.version += len(batch)
        batch.games.rows["appended"] = self._clock
        stamped = [(Stamp(self._clock, at.position), event) for at, event in batch.directives]
        return self.apply(Batch(batch.games, stamped))

    def start_with(self, games: DistinctGames, directives: list[tuple[Stamp, Directive]]) -> None:
        """As `add`, for a league that has no team yet. The ledger is built only if it is needed."""
        self.ledger.teams.add(games.teams)
        self.ledger.stages.add(games.stages)
        self.add(Batch(directives=directives))
        stamp, count = self._clock, self.order.start_with(games, self.rules)

        def stamped() -> Games:
            whole = games.whole()
            whole.rows["appended"] = stamp
            return whole

        self.ledger.postpone(count, stamped)
        self.version += count
        self.now.history = self._history()

    def apply(self, batch: Batch) -> Applied:
        """Take in a batch and bring the order of play up to date."""
        applied = self.merge(batch)
        self.settle()
        return applied

    def merge(self, batch: Batch) -> Applied:
        """Take a batch into the ledger. Call `settle` after the last."""
        deletes = [stamp for stamp, event in batch.directives if isinstance(event, DeleteEvent)]
        cleared = bool(deletes) and self._delete(max(deletes))
        ledger, games, added = self.ledger, batch.games, Games()
        known = len(ledger.teams), len(ledger.stages)

        outcomes = np.full(len(batch), STALE, np.uint8)
        if len(games):
            live: slice | Rows = slice(len(games))
            if self.deleted:
                # A resent event may bear the delete's own stamp, and then counts as just after it.
                appended, position = self.deleted
                live = np.flatnonzero(later(games.rows, appended, position - 1))
                games = games.take(live)
            ids = len(ledger.ids)
            rows = ledger.number(games)
            outcomes[live] = ledger.merge(rows)
            contests = ledger.contests if games.contests.size else NO_CONTESTS
            added = Games(rows, ledger.ids.since(ids), contests=contests)
        if batch.directives:
            teams = [event for _, event in batch.directives if isinstance(event, TeamEvent)]
            ledger.teams.add(Texts.of([t for e in teams for t in (e.team, *(e.aliases or ()))]))
            outcomes[len(batch.games) :] = [self._direct(*each) for each in batch.directives]

        strings = added.ids, ledger.teams.since(known[0]), ledger.stages.since(known[1])
        chunk = Chunk(Games(added.rows, *strings, added.contests), batch.directives)
        return Applied(outcomes, None if cleared else chunk)

    def restore(self, chunk: Chunk) -> Numbers:
        """Repeat a `merge` of another copy of this league. Return the games that it changed."""
        games = chunk.games
        if len(games.ids):  # They are those of the highest games here, which a snapshot may repeat.
            known = len(games.ids) - (int(games.rows["game"].max()) + 1 - len(self.ledger.ids))
            self.ledger.ids.extend(games.ids.slice(min(known, len(games.ids)), len(games.ids)))
        self.ledger.teams.add(games.teams)
        self.ledger.stages.add(games.stages)
        if games.contests.size:
            self.ledger.adopt(games.rows, *games.own_contests())
        outcomes = self.ledger.merge(games.rows)
        for stamp, event in chunk.directives:
            if isinstance(event, DeleteEvent):
                self.deleted = max(stamp, self.deleted or stamp)
            self._direct(stamp, event)
        changed: Numbers = games.rows["game"][outcomes <= CORRECTED]
        return changed

    def snapshot(self, size: int) -> Iterator[Chunk]:
        """The whole league, as chunks of at most `size` rows, teams or directives."""
        ledger, directives, runners_up = self.ledger, self.directives(), self.ledger.runners_up()
        for start in range(0, max(len(ledger.teams), len(ledger.stages), len(directives), 1), size):
            teams, stages = (
                _part(names.texts, start, size) for names in (ledger.teams, ledger.stages)
            )
            yield Chunk(Games(teams=teams, stages=stages), directives[start : start + size])
        for start in range(0, len(ledger), size):
            rows, ids = ledger.rows[start : start + size], _part(ledger.ids.texts, start, size)
            yield Chunk(Games(rows, ids, contests=ledger.contests), [])
        for start in range(0, len(runners_up), size):
            yield Chunk(Games(runners_up[start : start + size], contests=ledger.contests), [])

    def directives(self) -> list[tuple[Stamp, Directive]]:
        """The events other than games that still count, earliest first."""
        events: list[tuple[Stamp, Directive]] = list(self.roster.events(self.id))
        if self._configured:
            events.append(self._configured)
        if self.deleted:
            events.append((self.deleted, DeleteEvent(self.id)))
        return sorted(events, key=lambda each: (each[0], not isinstance(each[1], DeleteEvent)))

    def settle(self) -> int:
        """Put what was merged into the order of play. Return how many plays must be rated anew."""
        moves, played = self.ledger.take_moves(), len(self.plays)
        if self._outdated - {"name", "team"}:
            moves = self._follow_directives(moves)
        first = played
        if moves:
            self._weigh_stages()
            plan = self.order.plan(self.ledger, moves, self.rules)
            self._rewind(first := plan.first)
            self.order.carry_out(plan, self.ledger, self.rules)
        self.ledger.drop_unused_contests()
        self.now.history = self._history()
        return max(0, min(played, len(self.plays)) - first)

    def changes(self) -> Changes:
        """The teams whose sequential ratings differ from the last call's."""
        return self._announcer.changes(self.history, self.now.sequential(), self.hidden)

    def listed_ratings(self, method: str) -> tuple[Ints, Floats]:
        """The teams that have a rating to show under a sequential method, and those ratings."""
        ratings = self.now.method(method).rate(self.history).rating
        teams = np.flatnonzero(~np.isnan(ratings))
        teams = teams[~self.is_hidden(teams)]
        return teams, ratings[teams]

    def team(self, team: str | int) -> int:
        """The number of the team that an id, an alias or a shown name stands for.

        Raises NotFoundError, with the nearest name.
        """
        if (number := self.find(team)) == ABSENT:
            raise unknown("team", team_id(team), self._known_names())
        return number

    def find(self, team: str | int) -> int:
        """As `team`, but ABSENT for one that is unknown or hidden."""
        name = team_id(team)
        number = self.ledger.teams.number(name) if name else ABSENT
        if number == ABSENT:
            number = self._named(name)
        if 0 <= number < len(self.rules.canonical):
            number = int(self.rules.canonical[number])
        return ABSENT if self.is_hidden(number) else number

    def aliases_of(self, team: int) -> Ints:
        """The numbers of all the ids whose games count for this team, its own among them."""
        return np.union1d(team, np.flatnonzero(self.rules.canonical == team))

    def is_hidden(self, teams: Any) -> Any:
        """Whether a team, or each of an array of teams, is hidden."""
        if not len(self.hidden):
            return np.zeros(np.shape(teams), np.bool_)
        return (teams >= 0) & (teams < len(self.hidden)) & self.hidden.take(teams, mode="clip")

    def before(self, time: int | None, *, own: bool = False) -> Moment:
        """The league as it stood before `time`. Unless it is the caller's `own`, the next call may
        move it on.
        """
        history = self.history.until(self.history.place_at(time))
        if len(history) == len(self.history):
            return self.now
        if own:
            return Moment(history, self.settings)
        if not self._past or len(self._past.history) > len(history):
            self._past = Moment(history, self.settings)
        self._past.history = history
        return self._past

    def _named(self, name: str) -> int:
        """The team that is shown under this name, or ABSENT. Raises if several are."""
        named = {team: self.ledger.teams.number(team) for team in self.roster.called(name)}
        named = {team: number for team, number in named.items() if not self.is_hidden(number)}
        if len(named) > 1:
            ids = ", ".join(f'"{team}"' for team in sorted(named)[:10])
            raise RankwireError(f'Several teams are called "{name}". Give one of the ids {ids}.')
        return next(iter(named.values()), ABSENT)

    def _known_names(self) -> list[str]:
        if len(self.ledger.teams) > _SUGGESTIONS_AMONG:
            return []
        teams = np.arange(len(self.ledger.teams))
        ids = self.ledger.teams.texts.take(teams[~self.is_hidden(teams)]).tolist()
        return [*ids, *map(self.roster.name, ids)]

    def _history(self) -> History:
        order, ledger = self.order, self.ledger
        teams = ledger.teams.texts
        return History(order.plays, teams, order.contests, order.seasons, self._assignments, ledger)

    def _rewind(self, place: int) -> None:
        self.now.rewind(place)
        self._announcer.rewind(self.history, place)
        if self._past and place < len(self._past.history):
            self._past = None

    def _direct(self, stamp: Stamp, event: Directive) -> int:
        if self.deleted and stamp < self.deleted:
            return STALE
        if isinstance(event, TeamEvent):
            changed, overridden = self.roster.merge(stamp, event)
            self._outdated |= changed
            return APPLIED if changed else STALE if overridden else REPEAT
        if isinstance(event, LeagueEvent):
            held = self._configured
            if held and held[0] > stamp:
                return STALE
            self._configured = stamp, event
            if held and held[1] == event:
                return REPEAT
            self._outdated.add("settings")
        return APPLIED

    def _follow_directives(self, moves: Moves | None) -> Moves | None:
        """Start the methods again if need be, and the order of play too if its rules changed."""
        outdated, self._outdated = self._outdated, set()
        settings, rules, teams = self.settings, self.rules, self.ledger.teams
        if self._configured and "settings" in outdated:
            self.settings = resolve(self._configured[1].preset, self._configured[1].settings)
        canonical = self.roster.canonical(teams) if "aliases" in outdated else rules.canonical
        self.hidden = self.roster.hidden(teams, canonical)
        self._announcer.doubt_everyone()
        same_plays = np.array_equal(canonical, rules.canonical) and all(
            getattr(settings, name) == getattr(self.settings, name)
            for name in ("season_start", "stage_weights", "low_score_wins")
        )
        if not same_plays or settings != self.settings or outdated & {"group", "rating"}:
            self._assignments = self.roster.assignments(teams)
            self.now, self._past = Moment(self._history(), self.settings), None
        if same_plays:
            return moves
        starts = season_starts(self.settings.season_start)
        self.rules = PlayRules(canonical, starts, low_score_wins=self.settings.low_score_wins)
        self._weigh_stages()
        self._announcer.rewind(self.history, 0)
        self.order = OrderOfPlay()
        everything = np.arange(len(self.ledger), dtype=np.int32)
        return Moves(everything, np.empty(0, SORT_KEY)) if len(everything) else None

    def _weigh_stages(self) -> None:
        weights, known = self.settings.stage_weights, self.rules.stage_weights
        if weights and len(known) < len(self.ledger.stages):
            new = [
                weights.get(stage, 1.0) for stage in self.ledger.stages.since(len(known)).tolist()
            ]
            self.rules = self.rules._replace(stage_weights=np.append(known, new))

    def _delete(self, stamp: Stamp) -> bool:
        """Keep only what is stamped after `stamp`. Return False if that was already so."""
        if self.deleted and stamp <= self.deleted:
            return False
        ledger = self.ledger
        parts = ledger.rows[later(ledger.rows, *stamp)], ledger.runners_up()
        games = ledger.as_games(join_rows([part[later(part, *stamp)] for part in parts]))
        directives = [each for each in self.directives() if each[0] > stamp]
        self._announcer = self._announcer.after_delete(games.teams)
        self.deleted = stamp
        self._clear()
        self.merge(Batch(games, directives))
        return True


def _part(texts: Texts, start: int, size: int) -> Texts:
    return texts.slice(start, start + size) if start < len(texts) else NO_TEXTS
