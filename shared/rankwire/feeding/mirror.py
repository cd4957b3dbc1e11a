"""A copy of a stored league, which tells what feeding some files must send so as to be safe."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rankwire.columns.arrays import Bools, Rows, as_words, join_rows
from rankwire.columns.names import ABSENT
from rankwire.columns.texts import Texts
from rankwire.columns.times import DAY, NO_TIME, format_time
from rankwire.errors import RankwireError
from rankwire.feeding.rereading import read_otherwise
from rankwire.league.events import DeleteEvent, Directive, Stamp, TeamEvent
from rankwire.league.fields import CONTENT_BITS, FINAL, VOID
from rankwire.league.games import Batch, Games
from rankwire.league.ledger import CORRECTED, STALE, revision_to_beat
from rankwire.league.parties import with_parties
from rankwire.ratings.league import League
from rankwire.readers.reading import Origin, Reading
from rankwire.readers.report import counted
from rankwire.readers.report import listed as listed_names
from rankwire.readers.tables.identity import differ_plainly, follow_on, has_made_id, pairs
from rankwire.readers.tables.meetings import UNDATED

_OUTCOME = ("home", "away", "home_score", "away_score", "result")
_SHOWN = 10


class ConflictError(RankwireError):
    """Feeding the files might count a game twice or overwrite another, so the user must choose."""


class Policy(NamedTuple):
    """What becomes of stored games that the tables lack. With no choice, a doubt is an error."""

    replacing: bool = False
    """Void those within the tables' dates."""
    adding: bool = False
    """Keep them."""
    whole: bool = False
    """The tables are all of the league, whatever their dates."""
    own_only: bool = False
    """In replacing, void only games that came from these tables."""
    scrolling: bool = False
    """The tables show only the latest games, and so lack none from before their first."""


@dataclass(slots=True)
class Changes:
    """What to send, in this order, and how many games of the files are of each kind."""

    directives: list[Directive]
    games: Games
    counts: dict[str, int]
    """Of new, updated, voided, unchanged and stale games."""
    listed: Texts
    """The ids of all the tables' good rows."""
    later: int
    """Stored games that were kept because they come after the last of tables seen before."""


class Mirror:
    """Takes each change as sent. After an error, make a new one."""

    def __init__(self, league: str, batches: Iterable[Batch]) -> None:
        self._held = League(league)
        self._first_games: Games | None = None
        """Those sent to an empty league. They are taken in only if it is looked at again."""
        self._replaced: set[bytes] = set()
        """Past states of games on a scoreboard, which a stale reply may show again."""
        for batch in batches:
            self._league.add(batch)

    @property
    def _league(self) -> League:
        if self._first_games is not None:
            self._held.ledger.merge(self._held.ledger.number(self._first_games))
            self._first_games = None
        return self._held

    @property
    def games(self) -> Games:
        return self._league.ledger.games()

    @property
    def season_start(self) -> str | None:
        return self._held.settings.season_start

    def teams(self) -> list[str]:
        return self._league.ledger.teams.texts.tolist()

    def changes(
        self, reading: Reading, policy: Policy, listed: Collection[str] | None = None
    ) -> Changes:
        """Work out what to send. Raises ConflictError if `policy` leaves a doubt.

        `listed` are the ids that the same tables had last time, if they have been fed by this run.
        """
        wanted = reading.add_to(League())
        directives = self._new_directives([event for _, event in wanted.directives()], reading)
        ledger = self._league.ledger
        tabled, scored = (_from(origin, reading, wanted) for origin in ("table", "scoreboard"))
        if not len(ledger):  # Nothing can differ, clash or be missing.
            games = self._first_games = wanted.ledger.games()
            counts = {"new": len(games), "updated": 0, "voided": 0, "unchanged": 0, "stale": 0}
            return Changes(directives, games, counts, games.ids.take(games.rows["game"][tabled]), 0)
        rows = ledger.number(follow_on(wanted.ledger.games(), ledger, tabled))
        rows["appended"] = ledger.rows["appended"].max(initial=0) + 1
        known = rows["game"] < len(ledger)
        held = rows.copy()
        held[known] = ledger.rows[rows["game"][known]]
        differs = ledger.differing(rows, held)

        had, absent = self._marked(listed or ()), self._absent(rows, reading)
        expected = self._in_range(rows[tabled], absent)
        if policy.replacing and policy.own_only:
            expected &= (
                had if listed is not None else self._fed_before(rows[tabled], absent & expected)
            )
        if policy.scrolling:
            expected &= ~self._scrolled_out(rows[tabled], had)
        else:
            expected |= had
        expected |= policy.whole
        if listed is None and not policy.adding:
            expected |= self._read_otherwise(absent, rows[tabled & ~known], policy)
        voids = ledger.rows[absent & expected]
        later = 0
        if (tabled & known).any():
            after = ledger.rows["played_at"] > rows["played_at"].max()
            later = int((absent & ~expected & after).sum())
        if policy.replacing:
            if len(voids) and reading.unread:
                raise ConflictError(f"Nothing is replaced while {reading.unread[0]} is unreadable.")
            _outrank(rows, held, tabled & differs)
            voids["status"], voids["appended"] = VOID, rows["appended"].max(initial=0)
        else:
            self._refuse_overwrites(rows, held, tabled & known)
            self._refuse_gaps(voids, rows[tabled], policy.adding)
            voids = voids[:0]

        # A scoreboard's practice games are not rated, though an earlier feed may have sent them.
        withdrawn = ledger.rows[self._marked(reading.unrated) & (ledger.rows["status"] != VOID)]
        withdrawn["status"], withdrawn["appended"] = (
            VOID,
            ledger.rows["appended"].max(initial=0) + 1,
        )
        voids = join_rows([voids, withdrawn])

        echoes = self._echoes(rows, held, scored & differs)
        outcomes = np.full(len(rows), STALE)
        outcomes[~echoes] = ledger.merge(rows[~echoes])
        ledger.merge(voids)
        # A scoreboard's revision runs with the game's clock, and is no news in itself.
        sent = (outcomes <= CORRECTED) & (~known | differs | ~scored)
        counts = {
            "new": (sent & ~known).sum(),
            "updated": (sent & known).sum(),
            "voided": len(voids),
            "unchanged": (~sent & ~differs).sum(),
            "stale": (~sent & differs).sum(),
        }
        games = ledger.as_games(join_rows([voids, rows[sent]]))
        counts = {name: int(count) for name, count in counts.items()}
        return Changes(directives, games, counts, games.ids.take(rows["game"][tabled]), later)

    def _new_directives(self, events: list[Directive], reading: Reading) -> list[Directive]:
        league = self._league.id
        events = [msgspec.structs.replace(event, league=league) for event in events]
        if any(isinstance(event, DeleteEvent) for event in events):
            self._held = League(league)
        stored = [event for _, event in self._league.directives()]
        if set(reading.origins) == {"scoreboard"}:  # The league's owner may have renamed a team.
            named = {event.team for event in stored if isinstance(event, TeamEvent)}
            events = [e for e in events if not (isinstance(e, TeamEvent) and e.team in named)]
        same = set(map(msgspec.json.encode, stored))
        events = [
            event
            for event in events
            # The same claim on an alias, made again, may take it back from another team.
            if msgspec.json.encode(event) not in same or getattr(event, "aliases", None)
        ]
        self._league.add(Batch(directives=[(Stamp(0, n), e) for n, e in enumerate(events)]))
        return events

    def _marked(self, ids: Collection[str]) -> Bools:
        ledger = self._league.ledger
        return np.isin(np.arange(len(ledger)), ledger.ids.find(Texts.of(list(ids))))

    def _absent(self, rows: Rows, reading: Reading) -> Bools:
        """Which stored games stand in no row of the files, good or bad."""
        stored = self._league.ledger.rows
        present = np.isin(stored["game"], rows["game"]) | self._marked(reading.withheld)
        return np.asarray((stored["status"] != VOID) & ~present)

    def _in_range(self, tabled: Rows, absent: Bools) -> Bools:
        """Which stored games the tables' dates cover."""
        stored = self._league.ledger.rows
        days = tabled["played_at"][tabled["played_at"] != NO_TIME] // DAY
        if not len(days):
            return np.zeros(len(stored), np.bool_)
        stored_days, covered = stored["played_at"] // DAY, np.ones(len(stored), np.bool_)
        new = tabled[tabled["game"] >= len(stored)]
        for outside in (stored_days < days.min(), stored_days > days.max()):
            # Correcting the date of the first or the last game moves the range off it.
            if len(new) == len(tabled) or not _are_redated(
                *self._comparable(stored[absent & outside], new)
            ):
                covered &= ~outside
        return covered

    def _fed_before(self, tabled: Rows, lacking: Bools) -> Bools:
        """Which of the `lacking` stored games an earlier feed of these tables must have sent.

        Only a reader makes such ids, and the tables must show that they have been fed.
        """
        ledger, fed = self._league.ledger, np.zeros(len(lacking), np.bool_)
        fed[lacking] = list(
            map(has_made_id, ledger.ids.texts.take(np.flatnonzero(lacking)).tolist())
        )
        repeats = (tabled["game"] < len(ledger)).any()
        return fed & (repeats or _look_alike(*self._comparable(ledger.rows[fed], tabled)))

    def _read_otherwise(self, absent: Bools, new: Rows, policy: Policy) -> Bools:
        """Which stored games the new rows repeat under other ids. Only --replace voids them."""
        ledger, found = self._league.ledger, np.zeros(len(absent), np.bool_)
        times = ledger.rows["played_at"]
        if len(new) and absent.any():
            near = absent & ((times == UNDATED) | np.isin(times // DAY, new["played_at"] // DAY))
            found[near] = read_otherwise(ledger.as_games(ledger.rows[near]), ledger.as_games(new))
        if found.any() and (policy.own_only or not policy.replacing):
            raise ConflictError(
                f"{self._league.id} has {counted(found.sum(), 'game')} that these files seem to "
                f"repeat with more players or with dates:\n{self._listed(ledger.rows[found])}\n"
                "Nothing was sent, since they would count twice. Give --replace to void the stored "
                "games, or --add to keep them."
            )
        return found

    def _scrolled_out(self, tabled: Rows, had: Bools) -> Bools:
        """Which stored games come before the tables' first row."""
        stored = self._league.ledger.rows
        if not len(tabled):
            return np.zeros(len(stored), np.bool_)
        first = tabled[np.lexsort((tabled["sequence"], tabled["played_at"]))[0]]
        # Of games at one time, only those that were listed together have comparable sequences.
        later = had & (tabled["game"] < len(stored)).any()
        if first["game"] < len(stored):
            later &= stored["played_at"] == first["played_at"]
            later &= stored["sequence"] > stored["sequence"][first["game"]]
        return np.asarray((stored["played_at"] <= first["played_at"]) & ~later)

    def _refuse_gaps(self, missing: Rows, tabled: Rows, adding: bool) -> None:
        if not len(missing):
            return
        lacks = f"{self._league.id} has {counted(len(missing), 'game')} that these files lack"
        if (tabled["played_at"] == UNDATED).all():
            raise ConflictError(
                f"{lacks}:\n{self._listed(missing)}\nNothing was sent. Without dates, rows cannot "
                "be told from stored games. Feed all the league's files together, add dates, or "
                "give --replace to void those."
            )
        is_new = tabled["game"] >= len(self._league.ledger)
        if not adding and (not is_new.all() or _look_alike(*self._comparable(missing, tabled))):
            new = f"\nand the files have these new ones:\n{self._listed(tabled[is_new])}"
            raise ConflictError(
                f"{lacks} within their dates:\n{self._listed(missing)}{new if is_new.any() else ''}"
                "\nNothing was sent, since a changed date or team would count a game twice. "
                "Give --replace to void the stored games, or --add to keep them."
            )

    def _refuse_overwrites(self, rows: Rows, held: Rows, compared: Bools) -> None:
        clashes = compared & (held["status"] == FINAL) & (rows["status"] != VOID)
        clashes &= (rows["revision"] == held["revision"]) & differ_plainly(
            *self._comparable(rows, held)
        )
        if clashes.any():
            raise ConflictError(
                f"The files give the ids of these stored games to other games:\n"
                f"{self._listed(held[clashes])}\nNothing was sent. Give --replace to overwrite "
                "them, or --column id= to tell games apart by date and teams."
            )

    def _echoes(self, rows: Rows, held: Rows, compared: Bools) -> Bools:
        """Which rows show a state that a correction at the same revision has replaced."""
        echoes = np.zeros(len(rows), np.bool_)
        for row in np.flatnonzero(compared & (rows["revision"] == held["revision"])):
            echoes[row] = _state(rows[row : row + 1]) in self._replaced
            if not echoes[row]:
                self._replaced.add(_state(held[row : row + 1]))
        return echoes

    def _comparable(self, *sets: Rows) -> Iterator[Rows]:
        return (with_parties(self._league.ledger.as_games(rows)) for rows in sets)

    def _listed(self, rows: Rows) -> str:
        ledger, lines = self._league.ledger, []
        for row in rows[:_SHOWN]:
            score = f"{row['home_score']:g}-{row['away_score']:g}"
            day = "" if row["played_at"] in (UNDATED, NO_TIME) else format_time(row["played_at"])
            seats = (
                [row["home"], row["away"]]
                if row["contest"] == ABSENT
                else ledger.contests.take(row["contest"][None]).teams
            )
            names = ledger.teams.texts.take(np.array(seats)).tolist()
            between = " v " if "nan" in score else f" {score} "
            game = between.join(names) if len(names) == 2 else listed_names(names, len(names))
            lines.append(f"  {f'{day[:10]} {game}'.lstrip()}")
        if len(rows) > _SHOWN:
            lines.append(f"  and {len(rows) - _SHOWN:,} more")
        return "\n".join(lines)


def _from(origin: Origin, reading: Reading, wanted: League) -> Bools:
    """Which games come from files of this origin. Adding a batch gave it a stamp of its own."""
    batches = (b for b, own in zip(reading.batches, reading.origins, strict=True) if own == origin)
    stamps = [stamp for batch in batches for stamp in batch.games.rows["appended"][:1]]
    return np.isin(wanted.ledger.rows["appended"], stamps)


def _outrank(rows: Rows, held: Rows, edited: Bools) -> None:
    """Give each edited row the least revision that beats the stored one."""
    least = revision_to_beat(held["revision"], held["status"], rows["status"])
    rows["revision"] = np.where(edited, np.maximum(rows["revision"], least), rows["revision"])


def _state(row: Rows) -> bytes:
    """All that an array of one row says of its game."""
    return b"".join(
        each.tobytes() for each in (row["game"], row["revision"], as_words(row) & CONTENT_BITS)
    )


def _look_alike(rows: Rows, others: Rows) -> bool:
    """Whether, on one day in both, two teams meet or one team has the same outcome."""

    def marks(games: Rows) -> Iterator[tuple[Any, ...]]:
        days, results = (games["played_at"] // DAY).tolist(), games["result"].tolist()
        yield from zip(days, pairs(games).tolist(), strict=True)
        for side, other in (("home", "away"), ("away", "home")):
            scores = (np.nan_to_num(games[f"{s}_score"], nan=-1).tolist() for s in (side, other))
            yield from zip(days, games[side].tolist(), results, *scores, strict=True)

    return not set(marks(rows)).isdisjoint(marks(others))


def _are_redated(strays: Rows, new: Rows) -> bool:
    """Whether these are one day's games, each with a new one of its own that ended as it did."""
    if len(np.unique(strays["played_at"] // DAY)) != 1:
        return False
    ours, theirs = (
        Counter(
            zip(*(np.nan_to_num(each[name], nan=-1).tolist() for name in _OUTCOME), strict=True)
        )
        for each in (strays, new)
    )
    return ours <= theirs
