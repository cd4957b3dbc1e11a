"""The forms in which names are shown and compared."""

import polars as pl

from rankwire.readers.tables.vocabulary import WORDS, any_of

ANY_SEPARATOR = any_of(WORDS["partners"])
_TYPESET = {" ": "", "‘": "'", "’": "'", "“": '"', "”": '"', "‐": "-", "–": "-", "—": "-"}
_INVISIBLE = r"[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]"
_PLAIN = r"^[A-Za-z](?: ?[!-~])*$"
"""Most names are so, and to them Unicode's rules do nothing but take time."""


def tidied(names: pl.Series) -> pl.Series:
    """Names with single spaces, which `team_id` leaves as they are."""
    if names.str.contains(_PLAIN).all():
        return names
    names = names.str.replace_all(_INVISIBLE, "").str.normalize("NFC")
    return names.str.replace_all(r"[\s\x1c-\x1f]+", " ").str.strip_chars()


def folded(names: pl.Series) -> pl.Series:
    """The form in which names in tables are compared."""
    if names.str.contains(_PLAIN).all():
        return names.str.strip_suffix(".").str.replace_all(" ", "", literal=True).str.to_lowercase()
    names = tidied(names.str.normalize("NFKC")).str.replace(r"(.)\.$", "$1")
    names = names.str.replace(r"^([0-9]+)\.0$", "$1")  # pandas writes ids so beside a blank.
    names = names.str.replace_many(_TYPESET)
    # Upper case first, so that ß meets SS.
    return names.str.to_uppercase().str.to_lowercase()


def split_partners(names: pl.Series) -> pl.Series:
    """A list for each name, split at whatever may stand between partners."""
    bare = names.str.replace_all(r"""^[\[(]['"]?|['"]?[\])]$""", "")
    return bare.str.replace_all(rf"""['"]?\s*{ANY_SEPARATOR}\s*['"]?""", "\n").str.split("\n")
