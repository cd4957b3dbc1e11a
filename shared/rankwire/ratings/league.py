"""A league: events in, in any order and any number of times; ratings out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rankwire.errors import unknown
from rankwire.events import DeleteEvent, Directive, LeagueEvent, Stamp, TeamEvent, team_id
from rankwire.ratings import plays
from rankwire.ratings.arrays import Bytes, Floats, Numbers, Rows, with_room
from rankwire.ratings.elo import Elo
from rankwire.ratings.games import NO_TEXTS, Batch, Games
from rankwire.ratings.ledger import APPLIED, CORRECTED, REPEAT, STALE, Ledger, Moves, later
from rankwire.ratings.names import ABSENT
from rankwire.ratings.roster import Roster
from rankwire.ratings.texts import SORT_KEY, Texts
from rankwire.settings import Settings, resolve

_SUGGESTIONS_AMONG = 20_000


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
    """The ratings are a pure function of the set of stamped events that have been applied."""

    def __init__(self, league: str = "league") -> None:
        self.id = league
        self.version = 0
        self._clock = 0
        self._deleted: Stamp | None = None
        self._dropped: list[str] = []
        self._clear()

    def _clear(self) -> None:
        self.ledger = Ledger()
        self.roster = Roster()
        self.settings = Settings()
        self.elo = Elo(self.settings.elo)
        self.canonical: Numbers = np.empty(0, np.int32)
        self._configured: tuple[Stamp, LeagueEvent] | None = None
        self._plays = np.empty(0, plays.PLAY)
        self._played = 0
        self._outdated: set[str] = set()

    @property
    def plays(self) -> Rows:
        """PLAY rows in the order of play. The next batch may change them in place."""
        return self._plays[: self._played]

    @property
    def deleted(self) -> Stamp | None:
        """The stamp of the latest delete."""
        return self._deleted

    @property
    def exists(self) -> bool:
        """False until the first event, and again after a delete."""
        return bool(len(self.ledger) or len(self.roster) or self._configured)

    def add(self, batch: Batch) -> Applied:
        """Apply events that come from no log, as later than all before. Restamps `batch`."""
        self._clock += 1
        self.version += len(batch)
        batch.games.rows["appended"] = self._clock
        stamped = [(Stamp(self._clock, at.position), event) for at, event in batch.directives]
        return self.apply(Batch(batch.games, stamped))

    def apply(self, batch: Batch) -> Applied:
        """Take in a batch and bring the ratings up to date."""
        applied = self.merge(batch)
        self.settle()
        return applied

    def merge(self, batch: Batch) -> Applied:
        """Take a batch into the ledger. Call `settle` after the last."""
        deletes = [stamp for stamp, event in batch.directives if isinstance(event, DeleteEvent)]
        cleared = bool(deletes) and self._delete(max(deletes))
        ledger, games = self.ledger, batch.games
        names = (ledger.ids, ledger.teams, ledger.stages)
        known = [len(each) for each in names]

        outcomes = np.full(len(batch), STALE, np.uint8)
        live: slice | Rows = slice(len(games))
        if self._deleted:
            # A resent event may bear the delete's own stamp, and then counts as just after it.
            appended, position = self._deleted
            live = np.flatnonzero(later(games.rows, appended, position - 1))
            games = games.take(live)
        rows = ledger.number(games)
        outcomes[live] = ledger.merge(rows)
        if batch.directives:
            teams = [event for _, event in batch.directives if isinstance(event, TeamEvent)]
            ledger.teams.add(Texts.of([t for e in teams for t in (e.team, *(e.aliases or ()))]))
            outcomes[len(batch.games) :] = [self._direct(*each) for each in batch.directives]

        added = (each.texts.slice(n, len(each)) for each, n in zip(names, known, strict=True))
        chunk = None if cleared else Chunk(Games(rows, *added), batch.directives)
        return Applied(outcomes, chunk)

    def restore(self, chunk: Chunk) -> Numbers:
        """Repeat a `merge` of another copy of this league. Return the games that it changed."""
        self.ledger.ids.add(chunk.games.ids)
        self.ledger.teams.add(chunk.games.teams)
        self.ledger.stages.add(chunk.games.stages)
        outcomes = self.ledger.merge(chunk.games.rows)
        for stamp, event in chunk.directives:
            if isinstance(event, DeleteEvent):
                self._deleted = max(stamp, self._deleted or stamp)
            self._direct(stamp, event)
        changed: Numbers = chunk.games.rows["game"][outcomes <= CORRECTED]
        return changed

    def snapshot(self, size: int) -> Iterator[Chunk]:
        """The whole league, as chunks of at most `size` rows, teams or directives."""
        games, directives, shadowed = self.ledger.games, self.directives(), self.ledger.shadowed()
        for start in range(0, max(len(games.teams), len(games.stages), len(directives), 1), size):
            teams, stages = (_part(texts, start, size) for texts in (games.teams, games.stages))
            yield Chunk(Games(teams=teams, stages=stages), directives[start : start + size])
        for start in range(0, len(games), size):
            yield Chunk(Games(games.rows[start : start + size], _part(games.ids, start, size)), [])
        for start in range(0, len(shadowed), size):
            yield Chunk(Games(shadowed[start : start + size]), [])

    def directives(self) -> list[tuple[Stamp, Directive]]:
        """The events other than games that still count, earliest first."""
        events: list[tuple[Stamp, Directive]] = list(self.roster.events(self.id))
        if self._configured:
            events.append(self._configured)
        if self._deleted:
            events.append((self._deleted, DeleteEvent(self.id)))
        return sorted(events, key=lambda each: (each[0], not isinstance(each[1], DeleteEvent)))

    def settle(self) -> int:
        """Rewind to the earliest game touched and fold forward. Return how many were folded."""
        moves = self.ledger.take_moves()
        if self._outdated - {"name", "team"}:
            moves = self._follow_directives(moves)
        if moves:
            rows, ids = self.ledger.rows, self.ledger.ids.texts
            first, keys = plays.plan(
                self.plays, rows, moves.games, moves.vacated, self.canonical, ids.data, ids.starts
            )
            self.elo.rewind(self._plays, first)
            self._plays = with_room(self._plays, self._played, self._played + len(keys))
            self._played = plays.splice(
                self._plays, self._played, first, keys, rows, moves.games, self.canonical,
                plays.season_starts(self.settings.season_start), ids.data, ids.starts,
            )  # fmt: skip
        return self.elo.fold(self.plays, len(self.ledger.teams))

    def changes(self) -> tuple[Texts, Floats]:
        """The teams whose Elo differs from the last call's; NaN for one that has no game now."""
        numbers, ratings = self.elo.changes()
        teams = self.ledger.teams.texts.take(numbers)
        if self._dropped:
            merged = dict.fromkeys(self._dropped, np.nan)
            merged.update(zip(teams.tolist(), ratings.tolist(), strict=True))
            teams, ratings = Texts.of(list(merged)), np.array(list(merged.values()))
            self._dropped = []
        return teams, ratings

    def team(self, team: str | int) -> int:
        """The number of the team that `team` counts for. Raises NotFoundError with a near name."""
        name = team_id(team)
        number = self.ledger.teams.number(name)
        if number == ABSENT or not name:
            known = _part(self.ledger.teams.texts, 0, _SUGGESTIONS_AMONG).tolist()
            raise unknown("team", name, known)
        return int(self.canonical[number]) if number < len(self.canonical) else number

    def before(self, time: int | None) -> tuple[Rows, Elo]:
        """The plays before `time`, and Elo as it stood after them."""
        if time is None or not len(self.plays) or time > self.plays["played_at"][-1]:
            return self.plays, self.elo
        earlier = self.plays[: np.searchsorted(self.plays["played_at"], time)]
        elo = Elo(self.settings.elo, self.elo.decrees)
        elo.fold(earlier, len(self.ledger.teams))  # It writes into `earlier` what is already there.
        return earlier, elo

    def _direct(self, stamp: Stamp, event: Directive) -> int:
        if self._deleted and stamp < self._deleted:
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
        """Restart Elo, and the order of play too if its teams or seasons changed."""
        outdated, self._outdated = self._outdated, set()
        settings, canonical = self.settings, self.canonical
        if self._configured and "settings" in outdated:
            self.settings = resolve(self._configured[1].preset, self._configured[1].settings)
        if "aliases" in outdated:
            self.canonical = self.roster.canonical(self.ledger.teams)
        self.elo.restart(self.settings.elo, self.roster.decrees(self.ledger.teams))
        same_seasons = settings.season_start == self.settings.season_start
        if same_seasons and np.array_equal(canonical, self.canonical):
            return moves
        self._played = 0
        return Moves(np.arange(len(self.ledger), dtype=np.int32), np.empty(0, SORT_KEY))

    def _delete(self, stamp: Stamp) -> bool:
        """Keep only what is stamped after `stamp`. Return False if that was already so."""
        if self._deleted and stamp <= self._deleted:
            return False
        games = self.ledger.games
        parts = (games.rows, self.ledger.shadowed())
        rows = np.concatenate([part[later(part, *stamp)] for part in parts])
        directives = [each for each in self.directives() if each[0] > stamp]
        reported = np.flatnonzero(~np.isnan(self.elo.teams["reported"]))
        self._dropped += games.teams.take(reported).tolist()
        self._deleted = stamp
        self._clear()
        self.merge(Batch(replace(games, rows=rows), directives))
        return True


def _part(texts: Texts, start: int, size: int) -> Texts:
    return texts.slice(start, start + size) if start < len(texts) else NO_TEXTS
