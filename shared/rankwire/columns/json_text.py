"""JSON text cut into its values, so that one bad value spoils no other.

msgspec does all the parsing. The kernels here measure a text before it is parsed, since a small
text can make millions of objects, and hide what msgspec would refuse a whole text for.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from rankwire.columns.arrays import Bytes, inlined, kernel
from rankwire.limits import MAX_DEPTH

Value = bytes | msgspec.Raw
"""The text of one JSON value."""
MALFORMED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
"""What msgspec raises for bad input."""

_split_array = msgspec.json.Decoder(list[msgspec.Raw]).decode
_split_values = msgspec.json.Decoder(msgspec.Raw).decode_lines
_QUOTE, _BACKSLASH, _COMMA, _NEWLINE, _SPACE = b'"\\,\n '
_OPEN_ARRAY, _OPEN_OBJECT, _CLOSE_OBJECT = b"[{}"
_U, _ZERO, _NINE, _A, _F = b"u09af"
_NOT_UTF8 = 0xFF


class Size(NamedTuple):
    """What a text would cost to parse. The counts hold as far as the text is valid."""

    depth: int
    commas: int
    """Outside strings. A text holds at least this many values."""
    events: int
    """The values at the top level, with an array counted as its elements."""


def measure(text: Value) -> Size:
    return Size(*_measure(np.frombuffer(text, np.uint8)))


def elements(array: bytes) -> Sequence[Value]:
    """Split a JSON array. Raises one of MALFORMED if it is not one."""
    return _split(_split_array, array, array.find(b"[") + 1)


def values(text: bytes) -> Sequence[Value]:
    """Split JSON values that follow one another in any layout. Raises one of MALFORMED."""
    return _split(_split_values, text, 0)


def masked(text: Value) -> bytes:
    """Return a text of the same length, without the valid JSON that msgspec cannot pass over.

    Half of a surrogate pair, as JavaScript writes for a cut emoji, becomes bytes that are not
    UTF-8: they are refused only in a field that is read. Nesting far past MAX_DEPTH is blanked.
    """
    data = np.frombuffer(text, np.uint8).copy()
    _mask(data)
    return data.tobytes()


def _split(split: Callable[[bytes], Sequence[Value]], text: bytes, end: int) -> Sequence[Value]:
    """Split `text`, whose first part starts at or after `end`."""
    try:
        return split(text)
    except MALFORMED:
        stand_in = masked(text)
    parts = []
    for part in map(bytes, split(stand_in)):
        start = stand_in.index(part, end)
        end = start + len(part)
        parts.append(text[start:end])
    return parts


@inlined
def _string_end(data: Bytes, at: int) -> int:
    """The place of the quote that closes the string at `at`, or else the end of its line."""
    at += 1
    while at < len(data) and data[at] != _QUOTE and data[at] != _NEWLINE:
        at += 2 if data[at] == _BACKSLASH else 1
    return min(at, len(data))


@inlined
def _nesting_step(byte: int) -> int:
    brace = byte | 0x20  # A square bracket differs from a curly one in this bit only.
    return 1 if brace == _OPEN_OBJECT else -1 if brace == _CLOSE_OBJECT else 0


@kernel
def _measure(data: Bytes) -> tuple[int, int, int]:
    at = depth = deepest = commas = events = 0
    in_array = in_word = False
    event_due = False  # The next value is an element of an array at the top level.
    while at < len(data):
        byte = data[at]
        step = _nesting_step(byte)
        is_word = byte > _SPACE and step == 0 and byte != _QUOTE
        if byte > _SPACE:
            if depth == 0 and not (in_word and is_word):
                in_array = byte == _OPEN_ARRAY
                events += not in_array
            events += event_due and step >= 0
            event_due = in_array and (depth == 0 or (depth == 1 and byte == _COMMA))
            commas += byte == _COMMA
            depth = max(depth + step, 0)
            deepest = max(deepest, depth)
        in_word = is_word
        at = (_string_end(data, at) if byte == _QUOTE else at) + 1
    return deepest, commas, events


@inlined
def escaped_unit(data: Bytes, at: int, end: int) -> int:
    """The UTF-16 code unit that the escape at `at` stands for, or -1 if it is no such escape."""
    if at + 6 > end or data[at] != _BACKSLASH or data[at + 1] != _U:
        return -1
    unit = 0
    for i in range(at + 2, at + 6):
        letter = data[i] | 0x20
        if _ZERO <= data[i] <= _NINE:
            unit = 16 * unit + data[i] - _ZERO
        elif _A <= letter <= _F:
            unit = 16 * unit + letter - _A + 10
        else:
            return -1
    return unit


@kernel
def _mask(data: Bytes) -> None:
    at = depth = 0
    while at < len(data):
        step = _nesting_step(data[at])
        end = min(_string_end(data, at) + 1, len(data)) if data[at] == _QUOTE else at + 1
        # Two levels stay beyond the limit, so that an event in an array is still seen to pass it.
        if min(depth, depth + step) > MAX_DEPTH + 1:
            data[at:end] = _SPACE
        depth += step
        while at < end:
            unit = escaped_unit(data, at, len(data))
            if 0xD800 <= unit < 0xDC00 and 0xDC00 <= escaped_unit(data, at + 6, len(data)) < 0xE000:
                at += 12
            elif 0xD800 <= unit < 0xE000:
                data[at : at + 6] = _NOT_UTF8
                at += 6
            else:
                at += 2 if data[at] == _BACKSLASH else 1
        at = end
