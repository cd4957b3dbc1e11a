"""Which column of a table plays which role."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from rankwire.readers.tables.vocabulary import VOCABULARY

TEAMS = ("home", "away")
TEAM_ROLES = (*TEAMS, "winner", "loser")
ENTRANT_ROLES = tuple(VOCABULARY["entrants"])
"""Those of a table with a row for each player, team or finisher."""
_OF_EACH_SIDE = ("score", "extra_time", "penalties", "sets", "result", "group")
_OF_MANY_PLAYERS = ("others", "other_scores", "places", "finishers")
ROLES = (
    *TEAM_ROLES,
    "matchup",
    "players",
    *(f"{side}_{kind}" for kind in _OF_EACH_SIDE for side in ("home", "away")),
    *_OF_MANY_PLAYERS,
    *ENTRANT_ROLES,
    "sets",
    *VOCABULARY["columns"],
    "tournament",
)
BY_WINNER = {"home_score": "winner_score", "away_score": "loser_score"}
"""What the user calls the scores where the winner's is first."""
SYNONYMS = {name: role for role, name in BY_WINNER.items()} | {
    "played_at": "date",
    "game_id": "id",
    "home_conference": "home_group",
    "away_conference": "away_group",
}
"""Other names that --column takes for a role."""
OF_SEVERAL_COLUMNS = {*TEAM_ROLES, *_OF_MANY_PLAYERS, "sets", "home_sets", "away_sets", "event"}
"""The columns of such a role are held as `home`, `home 2`, `home 3` and so on."""
_SOURCES = ("player", "sides", "matchup", "players", "finishers", "sets", "home_sets")
WHERE = "where"
"""Stands for a role, for the columns that pick rows."""


@dataclass(frozen=True, slots=True)
class Traits:
    """What sets a kind of table apart. layouts.toml explains each."""

    votes: bool = False
    colours: bool = False
    both_ways: bool = False
    anonymous: bool = False
    score_has_penalties: bool = False
    cells: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


@dataclass(slots=True)
class Layout:
    header: Sequence[str]
    first_row: int
    """The first row below the header, from 0."""
    places: dict[str, int]
    """By role. With `winner_first`, `home` is the winner and `away` the loser."""
    winner_first: bool = False
    seated: bool = False
    """The header itself says which team is at home, so a venue can only add that none was."""
    score_unclear: bool = False
    """The away team's column is first, so 3-1 may be either team's win."""
    scores_by_winner: bool = False
    """`home_score` is the winner's, whichever team that is."""
    labels: Sequence[Sequence[str]] = ((), ())
    """What a result may call each side, in the form of `key`."""
    traits: Traits = field(default_factory=Traits)
    known_as: str = ""
    """Its name in layouts.toml."""
    noticed: Collection[int] = ()
    """The columns that had a role at first, though their cells may have shown it to be wrong."""
    chosen: Collection[str] = ()
    """The roles that the user has filled or emptied."""
    shown: bool = True
    """False where the columns are a reader's own, which the user never saw."""

    def name(self, role: str) -> str:
        """The name of a role's column, or of the column that its cells were made from."""
        place = next(self.places[each] for each in (role, *_SOURCES) if each in self.places)
        return self.header[place].strip() or f"column {place + 1}"

    def __str__(self) -> str:
        shown = {"home": "winner", "away": "loser"} if self.winner_first else {}
        if self.winner_first or self.scores_by_winner:
            shown |= BY_WINNER
        return ", ".join(
            f"{shown.get(role, role)}={'+'.join(map(self.name, several(role, self.places)))}"
            for role in ROLES
            if role in self.places
        )


def pair(kind: str) -> tuple[str, str]:
    return f"home_{kind}", f"away_{kind}"


def nth(role: str, number: int) -> str:
    """What a role's column is held as, counting from 0."""
    return f"{role} {number + 1}" if number else role


def several(role: str, held: Iterable[str]) -> list[str]:
    """All of a role's columns among those `held`, in order."""
    return [each for each in held if each.partition(" ")[0] == role]
