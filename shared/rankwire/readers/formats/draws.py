"""A knockout's draw: its entrants from top to bottom, with None for each bye."""

import re
from pathlib import Path
from typing import Any

from rankwire.errors import RankwireError
from rankwire.readers.formats import sources
from rankwire.readers.formats.kaggle import Competition

_MAIN_SLOT = re.compile(r"R\d")
"""How the name of a slot in the main draw starts. A play-in's is named after its seed."""
_MOST_ROUNDS = 10


def read_draw(path: str | Path) -> list[str]:
    """A name on each line. Blank lines are skipped."""
    try:
        text, _ = sources.as_utf8(sources.unpacked(sources.load(path).data))
    except RankwireError as error:
        raise RankwireError(f"{path}: {error}") from None
    return list(filter(None, map(str.strip, text.decode().splitlines())))


def kaggle_draw(folder: Path, division: str | None, season: int) -> tuple[list[str | None], int]:
    """Return the draw with its play-ins as early rounds, and how many rounds the main draw has."""
    try:
        return _kaggle_draw(Competition(folder, division), season)
    except RankwireError as error:
        raise RankwireError(f"{folder}: {error}") from None


def _kaggle_draw(competition: Competition, season: int) -> tuple[list[str | None], int]:
    def of_season(name: str, *columns: str) -> list[Any]:
        rows = competition.frame(name, "Season", *columns).drop_nulls().iter_rows()
        if found := [rest for year, *rest in rows if year == str(season)]:
            return found
        raise RankwireError(f"it has no {name}.csv with the season {season}.")

    seeds = dict(of_season("NCAATourneySeeds", "Seed", "TeamID"))
    slots = {
        slot: feeders
        for slot, *feeders in of_season("NCAATourneySlots", "Slot", "StrongSeed", "WeakSeed")
    }
    finals = slots.keys() - {each for feeders in slots.values() for each in feeders}
    lines: list[str | None] = list(finals)
    main_rounds = 0
    for _ in range(_MOST_ROUNDS):
        if slots.keys().isdisjoint(lines):
            break
        main_rounds += any(line in slots and _MAIN_SLOT.match(line) for line in lines if line)
        lines = [each for line in lines for each in slots.get(line or "", [line, None])]
    if len(finals) != 1 or not main_rounds:
        raise RankwireError(f"its slots for {season} do not lead to one final.")
    for seed in set(filter(None, lines)) - seeds.keys():
        raise RankwireError(f"its slots for {season} name the seed {seed:.20}, which no team has.")
    return [line and seeds[line] for line in lines], main_rounds
