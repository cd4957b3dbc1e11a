"""Cells that hold a score, or a word such as "postponed" in its place."""

import numpy as np
import polars as pl

from rankwire.league.fields import AWAY_WIN, FINAL, HOME_WIN, NO_RESULT, STATUSES
from rankwire.limits import MAX_SCORE
from rankwire.readers.tables.cells import UNKNOWN, Array, Cells
from rankwire.readers.tables.vocabulary import words

STATUS_WORDS = words("status", **{status: code for code, status in enumerate(STATUSES)})
UNPLAYED_WORDS = {word: code for word, code in STATUS_WORDS.items() if code != FINAL}

_NUMBER = r"1/2|[0-9]*½|[0-9]+(?:[.,][0-9]+)?"
_DASH = " ?[-–—−:x] ?"
_EXTRA_TIME = r"(?:a\.?e\.?t\.?|et|[0-9]?ot|so|n\.v\.)"
_PENALTIES = r"(?:on )?(?:penalties|pens?\.?|pso|p)"
_SCORE_LINE = (
    rf"^'?(?:\((?<home_kicks>[0-9]+)\) ?)?(?<home>{_NUMBER}){_DASH}(?<away>{_NUMBER})"
    rf"(?: ?\((?<away_kicks>[0-9]+)\))?(?: ?\(?{_EXTRA_TIME}\)?)?"
    rf"(?:,? ?\(?(?<home_pens>[0-9]+){_DASH}(?<away_pens>[0-9]+) ?{_PENALTIES}\)?"
    rf"| ?\((?<home_aside>[0-9]+){_DASH}(?<away_aside>[0-9]+)\))?(?: ?\(?(?<note>[a-z/. ]+)\)?)?$"
)
_SETS = r"^[0-9]+-[0-9]+(?:\([0-9]+\))?,? [0-9]+-[0-9]+"


def numbers(text: pl.Series) -> Array:
    """NaN for what is not a number. 1,500 is not: it may be either of two."""
    text = text.str.replace(r"^(?:1/2|½)$", "0.5").str.replace("½$", ".5").str.strip_prefix("'")
    text = text.str.replace(r"^([0-9]+),([0-9]{1,2})$", "$1.$2")
    return text.cast(pl.Float64, strict=False).fill_null(np.nan).to_numpy()


def holds_sets(cells: Cells) -> bool:
    return bool(cells.words.str.contains(_SETS).any())


def score_lines(cells: Cells) -> tuple[Array, Array, Array, Array]:
    """For each value: two scores, who won a shoot-out, and a status or BLANK or UNKNOWN."""
    parts = cells.words.str.extract_groups(_SCORE_LINE).struct
    home, away = (numbers(parts.field(side)) for side in ("home", "away"))
    home_kicks, away_kicks = (
        numbers(parts.field(f"{side}_kicks").fill_null(parts.field(f"{side}_pens")))
        for side in ("home", "away")
    )
    # In bare brackets is the score at half time, unless it is more than the game ended with.
    home_aside, away_aside = (numbers(parts.field(f"{side}_aside")) for side in ("home", "away"))
    is_shoot_out = np.maximum(home_aside, away_aside) > home
    lead = np.where(is_shoot_out, home_aside - away_aside, home_kicks - away_kicks) * (home == away)
    results = np.select([lead > 0, lead < 0], [HOME_WIN, AWAY_WIN], NO_RESULT).astype(np.int8)
    notes = Cells.of(parts.field("note"))
    is_line = (home <= MAX_SCORE) & (away <= MAX_SCORE)
    statuses = np.where(is_line, notes.spread(notes.lookup(STATUS_WORDS)), UNKNOWN)
    statuses = np.where(statuses == UNKNOWN, cells.lookup(UNPLAYED_WORDS), statuses)
    return home, away, results, statuses
