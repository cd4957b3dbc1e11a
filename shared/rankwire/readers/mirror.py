"""A copy of a stored league, which tells what feeding some files must send so as to be safe."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np
import polars as pl

from rankwire.errors import RankwireError
from rankwire.events import DeleteEvent, Directive, Stamp, TeamEvent
from rankwire.ratings.arrays import Bools, Ints, Rows
from rankwire.ratings.games import FINAL, VOID, Batch, Games
from rankwire.ratings.league import League
from rankwire.ratings.ledger import CORRECTED, STALE
from rankwire.ratings.names import ABSENT
from rankwire.ratings.texts import Texts
from rankwire.readers.meetings import UNDATED
from rankwire.readers.reading import Origin, Reading
from rankwire.readers.report import counted
from rankwire.times import DAY, NO_TIME, format_time

_CONTENT = (
    "played_at", "sequence", "home", "away", "home_score", "away_score", "status", "result",
    "neutral", "season", "stage",
)  # fmt: skip
_SHOWN = 10


class ConflictError(RankwireError):
    """Feeding the files might count a game twice or overwrite another, so the user must choose."""


@dataclass(slots=True)
class Changes:
    """What to send, in this order, and how many games of the files are of each kind."""

    directives: list[Directive]
    games: Games
    counts: dict[str, int] = field(default_factory=dict)
    """Of new, updated, voided, unchanged and stale games."""


class Mirror:
    """Takes each change as sent. After an error, make a new one."""

    def __init__(self, league: str, batches: Iterable[Batch]) -> None:
        self._league = League(league)
        self._replaced: set[bytes] = set()
        """Past states of games on a scoreboard, which a stale reply may show again."""
        for batch in batches:
            self._league.add(batch)

    def teams(self) -> list[str]:
        return self._league.ledger.teams.texts.tolist()

    def changes(
        self, reading: Reading, *, replacing: bool = False, adding: bool = False,
        dropped: Collection[str] = (),
    ) -> Changes:  # fmt: skip
        """Stored games that the tables lack are voided if `replacing`, and kept if `adding`.

        `dropped` are ids that the tables are known to have lost, whatever their dates.
        Raises ConflictError if there is a choice and neither is chosen.
        """
        wanted = reading.add_to(League())
        directives = self._new_directives([event for _, event in wanted.directives()], reading)
        ledger = self._league.ledger
        rows = ledger.number(wanted.ledger.games)
        rows["appended"] = ledger.rows["appended"].max(initial=0) + 1
        tabled, scored = (_from(origin, reading, wanted) for origin in ("table", "scoreboard"))
        known = rows["game"] < len(ledger)
        held = rows.copy()
        held[known] = ledger.rows[rows["game"][known]]
        differs = ~_same(rows, held)

        voids = ledger.rows[self._missing(rows[tabled], rows, reading, dropped)]
        if replacing:
            if len(voids) and reading.unread:
                raise ConflictError(f"Nothing is replaced while {reading.unread[0]} is unreadable.")
            _outrank(rows, held, tabled & differs)
            voids["status"], voids["appended"] = VOID, rows["appended"].max(initial=0)
        else:
            self._refuse_overwrites(rows, held, tabled & known)
            self._refuse_gaps(voids, rows[tabled], adding)
            voids = voids[:0]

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
        games = replace(ledger.games, rows=np.concatenate([voids, rows[sent]]))
        return Changes(directives, games, {name: int(count) for name, count in counts.items()})

    def _new_directives(self, events: list[Directive], reading: Reading) -> list[Directive]:
        league = self._league.id
        events = [msgspec.structs.replace(event, league=league) for event in events]
        if any(isinstance(event, DeleteEvent) for event in events):
            self._league = League(league)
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

    def _missing(
        self, tabled: Rows, everything: Rows, reading: Reading, dropped: Collection[str]
    ) -> Ints:
        """The stored games that the tables should have and do not."""
        ledger = self._league.ledger
        stored = ledger.rows

        def marked(numbers: Rows) -> Bools:
            return np.isin(np.arange(len(stored)), numbers[numbers != ABSENT])

        withheld, lost = (ledger.ids.find(Texts.of(list(x))) for x in (reading.withheld, dropped))
        absent = (stored["status"] != VOID) & ~marked(everything["game"]) & ~marked(withheld)
        expected = marked(lost)
        days, stored_days = tabled["played_at"] // DAY, stored["played_at"] // DAY
        days = days[tabled["played_at"] != NO_TIME]
        if len(days):
            expected |= (stored_days >= days.min()) & (stored_days <= days.max())
            new = tabled[tabled["game"] >= len(stored)]
            # Correcting the date of the first or the last game moves the range off it.
            for outside in (stored_days < days.min(), stored_days > days.max()):
                strays = absent & outside
                if len(new) < len(tabled) and _among(stored[strays], new, "score").all():
                    expected |= strays
        return np.flatnonzero(absent & expected)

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
        if not adding and (not is_new.all() or _among(missing, tabled, "day").any()):
            new = f"\nand the files have these new ones:\n{self._listed(tabled[is_new])}"
            raise ConflictError(
                f"{lacks} within their dates:\n{self._listed(missing)}{new if is_new.any() else ''}"
                "\nNothing was sent, since a changed date or team would count a game twice. "
                "Give --replace to void the stored games, or --add to keep them."
            )

    def _refuse_overwrites(self, rows: Rows, held: Rows, compared: Bools) -> None:
        """Each season's file may number its games from 1."""
        clashes = compared & (held["status"] == FINAL) & (rows["status"] != VOID)
        clashes &= (rows["revision"] == held["revision"]) & (_pairs(rows) != _pairs(held))
        clashes &= rows["played_at"] // DAY != held["played_at"] // DAY
        if clashes.any():
            raise ConflictError(
                f"The files give the ids of these stored games to other teams on other days:\n"
                f"{self._listed(held[clashes])}\nNothing was sent. Give --replace to overwrite "
                "them, or --column id= to tell games apart by date and teams."
            )

    def _echoes(self, rows: Rows, held: Rows, compared: Bools) -> Bools:
        """Which rows show a state that a correction at the same revision has replaced."""
        echoes = np.zeros(len(rows), np.bool_)
        for row in np.flatnonzero(compared & (rows["revision"] == held["revision"])):
            echoes[row] = _state(rows[row]) in self._replaced
            if not echoes[row]:
                self._replaced.add(_state(held[row]))
        return echoes

    def _listed(self, rows: Rows) -> str:
        teams, lines = self._league.ledger.teams.texts, []
        for row in rows[:_SHOWN]:
            score = f"{row['home_score']:g}-{row['away_score']:g}"
            day = "" if row["played_at"] in (UNDATED, NO_TIME) else format_time(row["played_at"])
            parts = (day[:10], teams[row["home"]], "v" if "nan" in score else score)
            lines.append(f"  {' '.join((*parts, teams[row['away']])).lstrip()}")
        if len(rows) > _SHOWN:
            lines.append(f"  and {len(rows) - _SHOWN:,} more")
        return "\n".join(lines)


def _from(origin: Origin, reading: Reading, wanted: League) -> Bools:
    """Which of the games come from files of this origin."""
    marked = np.zeros(len(wanted.ledger) + 1, np.bool_)  # The last stands for ABSENT.
    for batch, own in zip(reading.batches, reading.origins, strict=True):
        if own == origin:
            marked[wanted.ledger.ids.find(batch.games.ids, batch.games.rows["game"])] = True
    return marked[:-1]


def _same(rows: Rows, others: Rows) -> Bools:
    same = np.ones(len(rows), np.bool_)
    for name in _CONTENT:
        ours, theirs = rows[name], others[name]
        same &= (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
    return same


def _outrank(rows: Rows, held: Rows, edited: Bools) -> None:
    """Give each edited row the least revision that beats the stored one."""
    reopened = (held["status"] >= FINAL) & (rows["status"] < FINAL)
    least = held["revision"] + reopened
    rows["revision"] = np.where(edited, np.maximum(rows["revision"], least), rows["revision"])


def _state(row: np.void) -> bytes:
    return b"".join(row[name].tobytes() for name in ("game", "revision", *_CONTENT))


def _pairs(rows: Rows) -> Ints:
    home, away = rows["home"].astype(np.int64), rows["away"].astype(np.int64)
    return np.asarray(np.minimum(home, away) << 32 | np.maximum(home, away))


def _among(rows: Rows, others: Rows, likeness: str) -> Bools:
    """Which rows have one among `others` with the same teams and the same `day` or `score`."""

    def keys(games: Rows) -> pl.Series:
        scores = [np.ascontiguousarray(games[name]) for name in ("home_score", "away_score")]
        alike = [games["played_at"] // DAY] if likeness == "day" else scores
        return pl.DataFrame([_pairs(games), *alike], orient="col").hash_rows()

    return keys(rows).is_in(keys(others).implode()).to_numpy()
