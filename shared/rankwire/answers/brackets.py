"""Each entrant's chance of winning each round of a knockout."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from rankwire.columns.names import ABSENT
from rankwire.errors import RankwireError
from rankwire.forecasts.arguments import listed
from rankwire.forecasts.bracket import round_chances
from rankwire.forecasts.forecaster import Forecaster, check_side
from rankwire.ratings.league import League

MAX_LINES = 1024
_BYE = "bye"
_PARTNERS = " & "


def bracket(
    league: League,
    draw: Sequence[Any],
    forecaster: Forecaster,
    season: int | None = None,
    rounds: int | None = None,
) -> dict[str, Any]:
    """The likeliest champion comes first. With `rounds`, only the last so many are listed.

    Each line of `draw` is a team, a line-up, or None or "bye". Lines 1 and 2 meet, and so on.
    """
    if not 2 <= len(draw) <= MAX_LINES or len(draw).bit_count() != 1:
        raise RankwireError(
            f"The draw has {len(draw):,} lines; it must have 2, 4, 8 and so on, up to "
            f'{MAX_LINES:,}. Put a line that says "{_BYE}" next to each team that skips a round.'
        )
    lines = [_players(league, line) for line in draw]
    for team, count in Counter(team for line in lines for team in line).most_common(1):
        if count > 1:
            raise RankwireError(f'"{league.ledger.teams.texts[team]}" stands twice in the draw.')
    if not any(lines):
        raise RankwireError("The draw has only byes.")
    forecaster.refuse_if_past(season)
    chances = round_chances(lines, forecaster, season)[:, -(rounds or 0) :]
    teams = [
        _named(league, lines[line]) | {"rounds": chances[line].tolist()}
        for line in np.lexsort(-chances.T).tolist()
        if lines[line]
    ]
    return {"league": league.id, "season": season, "teams": teams}


def _players(league: League, line: Any) -> list[int]:
    if line is None or str(line).strip().casefold() == _BYE:
        return []
    if isinstance(line, str) and league.find(line) == ABSENT:  # One team may be "Brighton & Hove".
        line = line.split(_PARTNERS)
    players = listed(line)
    check_side(players)
    return list(map(league.team, players))


def _named(league: League, players: list[int]) -> dict[str, Any]:
    ids = league.ledger.teams.texts.take(np.array(players)).tolist()
    named = [{"team": team, "name": league.roster.name(team)} for team in ids]
    name = _PARTNERS.join(each["name"] for each in named)
    return named[0] if len(named) == 1 else {"team": None, "name": name, "players": named}
