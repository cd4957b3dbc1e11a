"""The usual names of columns, the usual words in cells, and the layouts of particular sites."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from unicodedata import normalize


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


VOCABULARY, KNOWN_LAYOUTS = _load("vocabulary.toml"), _load("layouts.toml")
WORDS: dict[str, Any] = VOCABULARY["words"]
BLANKS: list[str] = WORDS["blank"]


def words(kind: str, **codes: int) -> dict[str, int]:
    """Map each word for the given meanings to that meaning's code."""
    return {word: code for meaning, code in codes.items() for word in WORDS[kind][meaning]}


def any_of(choices: Iterable[str]) -> str:
    """A pattern that matches any of these words, for Python's regular expressions or polars'."""
    escaped = (re.sub(r"[.+*?|()\[\]\\]", r"\\\g<0>", each) for each in choices)
    return f"(?:{'|'.join(escaped)})"


def key(name: str) -> str:
    """The form in which column names are compared."""
    return "".join(filter(str.isalnum, normalize("NFKD", name[:200].casefold())))
