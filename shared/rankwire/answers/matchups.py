"""The sides of a forecast, from the names that a user gives."""

from collections.abc import Sequence
from typing import NamedTuple

from rankwire.answers.shapes import Player
from rankwire.columns.names import ABSENT
from rankwire.errors import RankwireError
from rankwire.ids import team_id
from rankwire.limits import MAX_NAME_BYTES
from rankwire.methods.protocols import NEWCOMER
from rankwire.ratings.league import League


class Lineup(NamedTuple):
    numbers: list[int]
    """As a Forecaster takes them."""
    players: list[Player]


def find_lineups(
    league: League, home: Sequence[str | int], away: Sequence[str | int], newcomers: bool = False
) -> tuple[Lineup, Lineup]:
    """With `newcomers`, an unknown id is a new player. Raises NotFoundError for a hidden one."""
    new: set[str] = set()

    def find(name: str) -> tuple[int, Player]:
        is_id = 0 < len(name.encode(errors="replace")) <= MAX_NAME_BYTES
        if newcomers and is_id and _is_unknown(league, name):
            if name in new:
                raise RankwireError(f'"{name}" stands twice.')
            new.add(name)
            return NEWCOMER, Player(name, name)
        number = league.team(name)
        team = league.ledger.teams.texts[number]
        return number, Player(team, league.roster.name(team))

    def lineup(names: Sequence[str | int]) -> Lineup:
        found = [find(team_id(name)) for name in names]
        return Lineup([number for number, _ in found], [player for _, player in found])

    return lineup(home), lineup(away)


def _is_unknown(league: League, name: str) -> bool:
    return league.ledger.teams.number(name) == ABSENT and not league.roster.called(name)
