"""Finding teams by what people type: any case, no accents, and whichever apostrophe is at hand."""

import re
import sys
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple
from unicodedata import name as name_of
from unicodedata import normalize
from weakref import WeakKeyDictionary

import numpy as np

from rankwire.columns.arrays import Bools, Growing, Ints, Numbers
from rankwire.columns.names import ABSENT, Names
from rankwire.columns.texts import Texts
from rankwire.league.roster import Roster
from rankwire.ratings.league import League

_SIMILAR_AMONG = 10_000
"""Comparing a text with more names than this would take too long."""
_SIMILARITY = 0.65
"""Low enough that two swapped letters in a name of three still count."""
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_DROPPED = re.compile("[\u0300-\u036f'`´‘’ʻʼ′]")
"""Accents and apostrophes."""
_MARKED_LETTER = re.compile("LATIN SMALL LETTER (?:DOTLESS )?([A-Z]{1,2})(?: WITH .*)?")
"""Letters such as ø, ł and æ do not decompose, but their Unicode names give their plain form."""
_SPELLED = {"ð": "d", "þ": "th", "œ": "oe", "ə": "e"} | dict.fromkeys("‐‑‒–—−", "-")


class Matches(NamedTuple):
    """Team numbers, with aliases resolved and without hidden teams."""

    exact: Ints
    """Those with an id, an alias or a name that is the text, once both are folded."""
    all: Ints
    """Those with one that holds the text."""


class Directory(NamedTuple):
    """Every id, alias and name. Take it while the league stands still; search it at any time."""

    spellings: Texts
    """Each is folded."""
    numbers: Numbers
    """By spelling, the number of its id. That is ABSENT for a name which has been replaced."""
    canonical: Numbers
    hidden: Bools

    @classmethod
    def of(cls, league: League) -> "Directory":
        kept = _SPELLINGS.setdefault(league.roster, _Spellings())
        kept.catch_up(league)
        return cls(kept.folded.texts, kept.numbers.items, league.rules.canonical, league.hidden)

    def matches(self, text: str) -> Matches:
        wanted = fold(text).encode()
        holders, teams = self._shown(_holding(self.spellings, wanted))
        is_exact = self.spellings.take(holders).sizes == len(wanted)
        return Matches(np.unique(teams[is_exact]), np.unique(teams))

    def similar(self, text: str, most: int) -> list[int]:
        """The teams whose id or name is nearly the text, the nearest first."""
        shown, teams = self._shown(np.arange(min(len(self.spellings), _SIMILAR_AMONG)))
        spelled = dict(zip(self.spellings.take(shown).tolist(), teams.tolist(), strict=True))
        near = get_close_matches(fold(text), spelled, most, _SIMILARITY)
        return list(dict.fromkeys(map(spelled.__getitem__, near)))

    def _shown(self, spellings: Ints) -> tuple[Ints, Ints]:
        """Those of these spellings that may be found, and the team that each stands for."""
        teams = self.numbers[spellings].astype(np.int64)
        is_merged = (teams != ABSENT) & (teams < len(self.canonical))
        teams[is_merged] = self.canonical[teams[is_merged]]
        is_shown = (teams != ABSENT) & ~np.isin(teams, np.flatnonzero(self.hidden))
        return spellings[is_shown], teams[is_shown]


class _Spellings:
    """Folding a million names takes most of a second, so each is folded only once."""

    def __init__(self) -> None:
        self.folded = Names(sys.maxsize)
        """Only its `texts` are used, so a spelling may stand twice."""
        self.numbers = Growing(np.int32)
        self._name_at = Growing(np.int64, ABSENT)
        """By team number, which of the spellings is its display name."""
        self._renamings = 0

    def catch_up(self, league: League) -> None:
        ids, roster, known = league.ledger.teams, league.roster, len(self._name_at.items)
        name_at = self._name_at.resize(len(ids))
        self._append(ids.since(known), np.arange(known, len(ids)))

        renamed = list(dict.fromkeys(roster.renamed[self._renamings :]))
        self._renamings, teams = len(roster.renamed), ids.find(Texts.of(renamed))
        places, teams = np.flatnonzero(teams != ABSENT), teams[teams != ABSENT]
        replaced = name_at[teams]
        self.numbers.items[replaced[replaced != ABSENT]] = ABSENT
        name_at[teams] = len(self.folded) + np.arange(len(teams))
        self._append(Texts.of(list(map(roster.name, renamed))).take(places), teams)

    def _append(self, texts: Texts, numbers: Ints | Numbers) -> None:
        start = len(self.folded)
        self.folded.extend(_all_folded(texts))
        self.numbers.resize(len(self.folded))[start:] = numbers


_SPELLINGS: WeakKeyDictionary[Roster, _Spellings] = WeakKeyDictionary()
"""A roster lasts as long as its league's numbering of the teams."""


def fold(text: str) -> str:
    """The form in which a search compares texts."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda found: _plain(found[0]), text)
    return text.lower().replace("'", "").replace("`", "")


@lru_cache(maxsize=1 << 16)
def _plain(character: str) -> str:
    letters = _DROPPED.sub("", normalize("NFKD", _DROPPED.sub("", character)).casefold())
    marked = _MARKED_LETTER.fullmatch(name_of(letters, "")) if len(letters) == 1 else None
    return marked[1] if marked else _SPELLED.get(letters, letters)


def _all_folded(texts: Texts) -> Texts:
    """It works on their one buffer, as there may be millions."""
    whole = texts.data[texts.starts[0] : texts.starts[-1]].tobytes().decode()
    folded = Texts.split(fold(whole).encode())
    if len(folded) != len(texts):  # Some hold a zero byte of their own.
        return Texts.of(list(map(fold, texts.tolist())))
    return folded


def _holding(texts: Texts, wanted: bytes) -> Ints:
    """Which texts hold these bytes."""
    data = texts.data[: texts.starts[-1]]  # The rest is room to grow.
    found = np.flatnonzero(data == wanted[0]) if wanted else texts.starts[:-1]
    for step, byte in enumerate(wanted[1:], 1):
        found = found[data.take(found + step, mode="clip") == byte]
    holders = np.searchsorted(texts.starts, found, side="right") - 1
    return holders[found + len(wanted) < texts.starts[holders + 1]]
