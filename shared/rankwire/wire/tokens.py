"""The ordinary forms of JSON's strings and numbers, read by compiled code.

Each function takes the place at which a token starts and the place at which its record ends. It
returns the place after the token, or UNUSUAL for anything that it leaves to msgspec.
"""

from typing import Any

import numpy as np

from rankwire.columns.arrays import Bytes, inlined
from rankwire.columns.json_text import escaped_unit
from rankwire.columns.texts import bytes_below, bytes_equal, first_marked, put_word, word

UNUSUAL = 1 << 60
"""It lies past the end of every record, so whatever is read next is unusual too."""
QUOTE, COMMA, COLON, OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY = b'",:{}[]'
MINUS, ZERO, NINE = b"-09"
TRUE, FALSE, NULL = (int.from_bytes(each, "little") for each in (b"true", b"false", b"null"))
_BACKSLASH, _POINT, _SPACE, _TAB, _NEWLINE, _RETURN = b"\\. \t\n\r"
_ESCAPES = np.zeros(256, np.uint8)
_ESCAPES[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_MOST_DIGITS = 18
"""So many fit 63 bits."""


@inlined
def byte_at(data: Bytes, at: int, end: int) -> Any:
    """Past the end it is 0, which starts no token."""
    return data[np.uint64(at)] if at < end else np.uint8(0)


@inlined
def after_space(data: Bytes, at: int, end: int) -> int:
    while at < end and data[np.uint64(at)] <= _SPACE:
        if data[np.uint64(at)] not in (_SPACE, _TAB, _NEWLINE, _RETURN):
            return UNUSUAL
        at += 1
    return at


@inlined
def after(data: Bytes, at: int, end: int, mark: int) -> int:
    """Pass a mark of punctuation, and the white space after it."""
    return after_space(data, at + 1, end) if byte_at(data, at, end) == mark else UNUSUAL


@inlined
def is_word(data: Bytes, at: int, end: int, packed: int, size: int) -> bool:
    return at + size <= end and bool(word(data, at, at + size) == np.uint64(packed))


@inlined
def string(data: Bytes, at: int, end: int, into: Bytes, to: int) -> tuple[int, int]:
    """Copy a string, without its escapes, to `into` from `to` on. Also return where the copy ends.

    `into` needs 8 bytes to spare. The bytes are not checked to be UTF-8.
    """
    at += 1
    while at < end:
        packed = word(data, at, end)
        put_word(into, to, packed)
        stops = (
            bytes_equal(packed, QUOTE)
            | bytes_equal(packed, _BACKSLASH)
            | bytes_below(packed, _SPACE)
        )
        if not stops:
            at, to = at + 8, to + 8
            continue
        at, to = at + first_marked(stops), to + first_marked(stops)
        if byte_at(data, at, end) == QUOTE:
            return at + 1, to
        at, to = _escape(data, at, end, into, to)
    return UNUSUAL, to


@inlined
def _escape(data: Bytes, at: int, end: int, into: Bytes, to: int) -> tuple[int, int]:
    if byte_at(data, at, end) != _BACKSLASH:
        return UNUSUAL, to
    if _ESCAPES[byte_at(data, at + 1, end)]:
        into[to] = _ESCAPES[data[at + 1]]
        return at + 2, to + 1
    code, at = escaped_unit(data, at, end), at + 6
    if 0xD800 <= code < 0xDC00 and 0xDC00 <= escaped_unit(data, at, end) < 0xE000:
        code, at = 0x10000 + (code - 0xD800 << 10) + escaped_unit(data, at, end) - 0xDC00, at + 6
    if code <= 0 or 0xD800 <= code < 0xE000:
        return UNUSUAL, to
    more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)  # In UTF-8, after the first byte.
    into[to] = (0xFF80 >> more & 0xFF) * (more > 0) | code >> 6 * more
    for i in range(1, more + 1):
        into[to + i] = 0x80 | code >> 6 * (more - i) & 0x3F
    return at, to + more + 1


@inlined
def number(data: Bytes, at: int, end: int) -> tuple[int, int, int]:
    """Read a number without an exponent. Also return its digits as an integer, and its decimals.

    With too many digits for that, the decimals are -1.
    """
    is_negative = byte_at(data, at, end) == MINUS
    at, value, point = at + is_negative, 0, -1
    first = at
    while ZERO <= byte_at(data, at, end) <= NINE or (
        byte_at(data, at, end) == _POINT and point < 0
    ):
        if data[np.uint64(at)] == _POINT:
            point = at
        else:
            value = 10 * value + np.int64(data[np.uint64(at)]) - ZERO  # type: ignore[assignment]
        at += 1
    whole = (at if point < 0 else point) - first
    if (
        whole == 0
        or point == at - 1
        or (whole > 1 and data[first] == ZERO)
        or (is_negative and value == 0)
    ):
        return UNUSUAL, 0, 0
    decimals = -1 if at - first > _MOST_DIGITS else 0 if point < 0 else at - point - 1
    return at, -value if is_negative else value, decimals
