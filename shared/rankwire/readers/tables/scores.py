"""Cells that hold a score, the scores of sets, or a word such as "postponed" in their place."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from rankwire.league.fields import AWAY_WIN, FINAL, FORFEIT, HOME_WIN, NO_RESULT, STATUSES
from rankwire.limits import MAX_SCORE
from rankwire.readers.tables.cells import BLANK, UNKNOWN, Array, Cells, numbers
from rankwire.readers.tables.vocabulary import WORDS, any_of, words

RETIRED, DISQUALIFIED, DRAWN = range(len(STATUSES), len(STATUSES) + 3)
"""Statuses that only a table has. Each becomes one of a game's own once all its cells are read."""
FORFEIT_WINNERS = words("forfeit", home=HOME_WIN, away=AWAY_WIN)
STATUS_WORDS = (
    words("status", retired=RETIRED, disqualified=DISQUALIFIED, drawn=DRAWN)
    | words("status", **{status: code for code, status in enumerate(STATUSES)})
    | dict.fromkeys(FORFEIT_WINNERS, FORFEIT)
)
UNSCORED_WORDS = {word: code for word, code in STATUS_WORDS.items() if code != FINAL}

_NUMBER = r"1/2|[0-9]*½|[0-9]+(?:[.,][0-9]+)?"
_DASH = " ?[-–—−:x] ?"
_EXTRA_TIME = f"(?:[0-9]?ot|{any_of(WORDS['extra_time'])})"
_PENALTIES = f"(?:on )?{any_of(WORDS['penalties'])}"
_KICKS = ("first", "kicks", "inner", "pens", "named")


def _two(name: str) -> str:
    return f"(?<home_{name}>[0-9]+){_DASH}(?<away_{name}>[0-9]+)"


_SCORE_LINE = (
    rf"^'?(?:(?<letter>[wldt]),? )?(?:{_two('first')} ?{_PENALTIES},? \(?)?"
    rf"(?:\((?<home_kicks>[0-9]+)\) ?)?(?<home>{_NUMBER})(?: ?\((?<home_inner>[0-9]+)\))?"
    rf"{_DASH}(?:\((?<away_inner>[0-9]+)\) ?)?(?<away>{_NUMBER})"
    rf"(?: ?\((?<away_kicks>[0-9]+)\))?(?: ?\(?{_EXTRA_TIME}\)?)?"
    rf"(?:,? ?\(?{_two('pens')} ?{_PENALTIES}\)?|,? ?\(?{_PENALTIES}:? ?{_two('named')}\)?"
    rf"| ?\({_two('aside')}\)| ?\([0-9]+[-–:][0-9][-–:0-9,; ()]+\))?"
    r"(?: ?\(?(?<note>[a-z/.' ]+))?\)?$"
)
_SET = re.compile(r"[,;/ ]*([\[(])?([0-9]{1,3}) ?[-–—:/] ?([0-9]{1,3})[\])]?(?: ?\([0-9]+\))?")
_UNDASHED_SETS = re.compile(r"[0-7]{2}(?:\([0-9]+\))?(?: [0-7]{2}(?:\([0-9]+\))?)+")
_SEVERAL_SETS = (
    r"^\d+ ?[-–—:/] ?\d+(?: ?\([-:\d]+\))?[,;/ ]+\[?\d+ ?[-–—:/] ?\d|^[0-7]{2}\S* [0-7]{2}"
)
_SHORTEST_SET = 4
"""Nobody wins a set with fewer games or points, so a smaller pair is a tally of sets, or goals."""
_LONGEST_ONE_SIDED_SET, _WICKETS = 30, 10
_SHARE_OF_SETS = 0.1
"""Where this share of a column's values list sets, a lone 6-3 is one set."""


class ScoreLines(NamedTuple):
    """What each of a column's values says."""

    home: Array
    away: Array
    results: Array
    """Who won a shoot-out or a forfeit."""
    statuses: Array
    """A status, or BLANK if the value is a plain score or empty, or UNKNOWN."""
    are_sets: bool = False


def results_of(lead: Array, level: int = NO_RESULT) -> Array:
    """Who won, by the first team's lead."""
    results = np.select([lead > 0, lead < 0, lead == 0], [HOME_WIN, AWAY_WIN, level], NO_RESULT)
    return results.astype(np.int8)


def opposite(results: Array) -> Array:
    """The same results, once the teams have changed places."""
    won = (results == HOME_WIN) | (results == AWAY_WIN)
    return np.where(won, HOME_WIN + AWAY_WIN - results, results)


def score_lines(cells: Cells, *, are_sets: bool = False) -> ScoreLines:
    """Read values such as 3-1, 1-1 (4-3 pens) or 6-4 3-6 7-5. A match's score is its sets won."""
    lines = _plain_lines(cells)
    listed = np.flatnonzero(cells.words.str.contains(_SEVERAL_SETS).to_numpy())
    listed = listed[lines.statuses[listed] == UNKNOWN]
    if not len(listed) and not are_sets:
        return lines
    texts = cells.words.to_list()
    tallies = {at: tally for at in listed.tolist() if (tally := _sets_won(texts[at]))}
    if are_sets := are_sets or len(tallies) > _SHARE_OF_SETS * len(texts):
        is_tally = np.maximum(lines.home, lines.away) <= _SHORTEST_SET
        others = np.setdiff1d(np.flatnonzero(~is_tally), listed).tolist()
        tallies |= {at: tally for at in others if (tally := _sets_won(texts[at]))}
    for at, tally in tallies.items():
        lines.home[at], lines.away[at], lines.statuses[at] = tally
    return lines._replace(are_sets=are_sets)


def _plain_lines(cells: Cells) -> ScoreLines:
    parts = cells.words.str.extract_groups(_SCORE_LINE).struct.unnest()
    home, away, home_aside, away_aside = (
        numbers(parts[name]) for name in ("home", "away", "home_aside", "away_aside")
    )
    home_kicks, away_kicks = (
        numbers(parts.select(pl.coalesce(f"{side}_{name}" for name in _KICKS)).to_series())
        for side in ("home", "away")
    )
    # "4-3 pen. 1-1" has the shoot-out first and "1-1 pen. 4-3" has it last. It is never level.
    is_last = (home_kicks == away_kicks) & parts["home_first"].is_not_null().to_numpy()
    home, home_kicks = np.where(is_last, [home_kicks, home], [home, home_kicks])
    away, away_kicks = np.where(is_last, [away_kicks, away], [away, away_kicks])
    # In bare brackets is the score at half time, unless it is more than the game ended with.
    is_shoot_out = np.maximum(home_aside, away_aside) > home
    lead = np.where(is_shoot_out, home_aside - away_aside, home_kicks - away_kicks)
    # W 3-1 and L 3-1 say who won, whichever score is first.
    letter = parts["letter"].replace_strict({"w": 1, "l": -1}, default=0).fill_null(0).to_numpy()
    is_turned = letter * (home - away) < 0
    home, away = np.where(is_turned, away, home), np.where(is_turned, home, away)
    results = results_of(np.where(letter != 0, letter, lead) * (home == away))

    notes = Cells.of(parts["note"].str.strip_chars())
    is_line = (home <= MAX_SCORE) & (away <= MAX_SCORE)
    by_note = notes.lookup(STATUS_WORDS | dict.fromkeys(WORDS["extra_time"], FINAL))
    statuses = np.where(is_line, notes.spread(by_note), UNKNOWN)
    statuses = np.where(statuses == UNKNOWN, cells.lookup(UNSCORED_WORDS), statuses)
    results = np.maximum(results, cells.lookup(FORFEIT_WINNERS))
    return ScoreLines(home, away, results, statuses)


def _is_an_innings(numbers: tuple[int, int]) -> bool:
    """Cricket's 180/4 is one side's runs and wickets."""
    return numbers[0] > _LONGEST_ONE_SIDED_SET and numbers[1] <= _WICKETS


def _sets_won(text: str) -> tuple[float, float, int] | None:
    """Each side's sets and the status, or None if the text is not the sets of a match."""
    if undashed := _UNDASHED_SETS.match(text):
        text = re.sub(r"(?<!\()\b([0-7])([0-7])\b", r"\1-\2", undashed[0]) + text[undashed.end() :]
    sets: list[tuple[int, int]] = []
    end = 0
    while found := _SET.match(text, end):
        # In brackets after 7-6 is that set's tie-break, unless it is needed to decide the match.
        is_level = sum(np.sign(home - away) for home, away in sets) == 0
        decides = is_level and found[0][0] == " " and not _SET.match(text, found.end())
        if decides or not (found[1] == "(" and sets and abs(sets[-1][0] - sets[-1][1]) == 1):
            sets.append((int(found[2]), int(found[3])))
        end = found.end()
    note = text[end:].strip(" ,;()[]")
    status = STATUS_WORDS.get(note, UNKNOWN) if note else BLANK
    if not sets or status == UNKNOWN or any(map(_is_an_innings, sets)):
        return None
    if status == RETIRED or note in WORDS["status"]["disqualified"]:
        return np.nan, np.nan, RETIRED
    # A decider may be written 1-0, so only the first set must be a whole one.
    if max(sets[0]) < _SHORTEST_SET and status in (BLANK, FINAL):
        return None
    return sum(home > away for home, away in sets), sum(home < away for home, away in sets), status
