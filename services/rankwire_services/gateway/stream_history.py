"""A league's latest events, which all its subscribers read, each from a place of its own."""

from collections import deque
from itertools import islice
from typing import NamedTuple

HISTORY_BYTES = 4 << 20
_WRITE_BYTES = 64 << 10
_STEP_BYTES = 200
"""What a step costs beside its events."""


class Step(NamedTuple):
    """The events that lead from the version `previous` to the next."""

    previous: int
    events: bytes


class StreamHistory:
    """A place is the number of a step, counted from the first that there ever was."""

    def __init__(self) -> None:
        self.end = 0
        """The place of the next step."""
        self._steps: deque[Step] = deque()
        self._bytes = 0
        self._version = -1
        """The version that the steps reach."""

    @property
    def start(self) -> int:
        """The place of the oldest step that is still held."""
        return self.end - len(self._steps)

    def place_after(self, version: int | None) -> int | None:
        """The place of the step that follows `version`, if the history reaches back to it."""
        if version == self._version:
            return self.end
        backwards = enumerate(reversed(self._steps), 1)
        return next((self.end - n for n, step in backwards if step.previous == version), None)

    def read(self, place: int, pause_at: int) -> tuple[int, bytes]:
        """One write's worth of events from `place`, not past `pause_at`, and the place after."""
        parts, size = [], 0
        for step in reversed(list(islice(reversed(self._steps), self.end - place))):
            parts.append(step.events)
            size, place = size + len(step.events), place + 1
            if size >= _WRITE_BYTES or place == pause_at:
                break
        return place, b"".join(parts)

    def append(self, step: Step | None, version: int) -> None:
        """Add the step that leads to `version`. None is a gap, which no subscriber can cross."""
        self._version, self.end = version, self.end + 1
        if not step:
            self.clear()
            return
        self._steps.append(step)
        self._bytes += len(step.events) + _STEP_BYTES
        while self._bytes > HISTORY_BYTES:
            self._bytes -= len(self._steps.popleft().events) + _STEP_BYTES

    def clear(self) -> None:
        self._steps.clear()
        self._bytes = 0
