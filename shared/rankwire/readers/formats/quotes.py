"""Quotes as people type them in CSV, rewritten as RFC 4180 has them."""

import re
from typing import NamedTuple

import polars as pl

_MOST_LINES_A_CELL = 100
"""A quote that is still open after this many lines is taken for a stray one."""


class Requoted(NamedTuple):
    text: bytes
    """Each quote in it wraps a whole cell or is doubled, and no cell holds a line break."""
    joined: list[int]
    """For each line break that was taken out of a cell, the line of `text` that it was on."""
    unclosed: list[int]
    """The lines of the original text that open a quote and never close it."""


def with_standard_quotes(text: bytes, separator: str) -> Requoted:
    """Allow for spaces round quotes, line breaks within them, and quotes such as in `5" nail`."""
    mark = re.escape(separator) if separator != "\t" else r"\t"
    if b'"' not in text or _is_standard(text, mark):
        return Requoted(text, [], [])
    joined: list[int] = []
    unclosed: list[int] = []
    line, counted_to = 1, 0

    def rewritten(cell: re.Match[bytes]) -> bytes:
        nonlocal line, counted_to
        line, counted_to = line + text.count(b"\n", counted_to, cell.start()), cell.start()
        if cell["unclosed"]:
            unclosed.append(line)
            return b"?"
        inside = cell["short"] or cell["long"] or b""
        joined.extend([line - len(joined)] * inside.count(b"\n"))
        outside = (cell["after"] or cell["bare"] or b"").rstrip(b"\r").replace(b'"', b'""')
        return b'"%b%b"' % (inside.replace(b"\n", b" "), outside)

    within = r'(?:[^"\n]++|"")*+'
    cell_with_a_quote = rf"""(?<![^{mark}\n]) (?:
        [ ]* " (?P<short>{within}) " (?P<after>[^{mark}\n]*)
      | [ ]* " (?P<long>(?:{within}\n){{1,{_MOST_LINES_A_CELL}}}+{within}) " \r? (?![^{mark}\n])
      | [ ]* (?P<unclosed>") .*
      | (?P<bare>[^"{mark}\n]++ " [^{mark}\n]*)
    )"""
    return Requoted(
        re.sub(cell_with_a_quote.encode(), rewritten, text, flags=re.X), joined, unclosed
    )


def _is_standard(text: bytes, mark: str) -> bool:
    cell = f'(?:"(?:[^"\\n]|"")*"|[^"\\n{mark}]*)'
    whole = pl.Series([text]).cast(pl.String)
    return bool(whole.str.contains(rf"\A(?:{cell}(?:{mark}|\r?\n))*{cell}\z").item())
