"""The lines of a text that hold something. Blank ones cost no memory, however many there are."""

import numpy as np

from rankwire.columns.arrays import Bools, Bytes, Ints, kernel
from rankwire.columns.texts import Spans, bytes_equal, first_marked, word

WHITESPACE = b" \t\r\v\f"
_NEWLINE, _RETURN = b"\n\r"
_COUNT_ONLY = np.empty((3, 0), np.int64)


def count_lines(text: bytes, blank: bytes = WHITESPACE) -> tuple[int, int]:
    """Count the lines that hold more than `blank` bytes, and then all lines."""
    return _find_lines(np.frombuffer(text, np.uint8), _marked(blank), _COUNT_ONLY)


def filled_lines(text: bytes, blank: bytes = WHITESPACE) -> tuple[Spans, Ints]:
    """Return the lines that hold more than `blank` bytes, and their numbers from 1."""
    found = np.empty((3, count_lines(text, blank)[0]), np.int64)
    _find_lines(np.frombuffer(text, np.uint8), _marked(blank), found)
    starts, ends, numbers = found
    return Spans(text, starts, ends), numbers


def _marked(chosen: bytes) -> Bools:
    is_chosen = np.zeros(256, np.bool_)
    is_chosen[list(chosen)] = True
    return is_chosen


@kernel
def _find_lines(data: Bytes, blank: Bools, found: Ints) -> tuple[int, int]:
    """Count the filled lines and all lines. Where `found` has room, note each filled one."""
    count = start = number = 0
    while start < len(data):
        end, number = start, number + 1
        while end < len(data) and blank[data[end]]:
            end += 1
        if end < len(data) and data[end] != _NEWLINE:
            while end < len(data) and not bytes_equal(word(data, end, len(data)), _NEWLINE):
                end += 8
            if end < len(data):
                end += first_marked(bytes_equal(word(data, end, len(data)), _NEWLINE))
            end = min(end, len(data))
            if count < found.shape[1]:
                found[0, count], found[2, count] = start, number
                found[1, count] = end - (data[end - 1] == _RETURN)
            count += 1
        start = end + 1
    return count, number
