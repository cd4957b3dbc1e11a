"""The usual names of columns and the usual words in cells, from vocabulary.toml."""

import tomllib
from pathlib import Path
from typing import Any

VOCABULARY: dict[str, Any] = tomllib.loads(
    Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8")
)
BLANKS: list[str] = VOCABULARY["words"]["blank"]


def words(kind: str, **codes: int) -> dict[str, int]:
    """Map each word for the given meanings to that meaning's code."""
    return {w: code for meaning, code in codes.items() for w in VOCABULARY["words"][kind][meaning]}
