"""Finding teams by what people type: any case, no accents, and whichever apostrophe is at hand."""

import re
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple
from unicodedata import name as name_of
from unicodedata import normalize

import numpy as np

from rankwire.columns.arrays import Ints
from rankwire.columns.texts import Texts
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


class Directory:
    """Every id, alias and name. Build it while the league stands still; search it at any time."""

    def __init__(self, league: League) -> None:
        ids, names = league.ledger.teams.texts, league.roster.names()
        self._texts = Texts.joined([ids, Texts.of(list(names.values()))])
        numbers: Ints = np.append(
            np.arange(len(ids)), league.ledger.teams.find(Texts.of(list(names)))
        )
        canonical = league.rules.canonical
        is_merged = numbers < len(canonical)
        numbers[is_merged] = canonical[numbers[is_merged]]
        self._teams = numbers
        """By text, the team that it stands for."""
        self._is_shown = ~league.is_hidden(numbers)

    def matches(self, text: str) -> Matches:
        folded, wanted = _all_folded(self._texts), fold(text).encode()
        holders = _holding(folded, wanted)
        holders = holders[self._is_shown[holders]]
        exact = holders[folded.sizes[holders] == len(wanted)]
        return Matches(np.unique(self._teams[exact]), np.unique(self._teams[holders]))

    def similar(self, text: str, most: int) -> list[int]:
        """The teams whose id or name is nearly the text, the nearest first."""
        shown = np.flatnonzero(self._is_shown)[:_SIMILAR_AMONG]
        spellings = _all_folded(self._texts.take(shown)).tolist()
        teams = dict(zip(spellings, self._teams[shown].tolist(), strict=True))
        near = get_close_matches(fold(text), teams, most, _SIMILARITY)
        return list(dict.fromkeys(map(teams.__getitem__, near)))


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
    found = np.flatnonzero(texts.data == wanted[0]) if wanted else texts.starts[:-1]
    for step, byte in enumerate(wanted[1:], 1):
        found = found[texts.data.take(found + step, mode="clip") == byte]
    holders = np.searchsorted(texts.starts, found, side="right") - 1
    return holders[found + len(wanted) < texts.starts[holders + 1]]
