"""State that is built by going through the plays in order, and that can follow a correction."""

from abc import ABC, abstractmethod

from rankwire.league.history import History


class Fold(ABC):
    """The state after the first `place` plays. It does no work until it is asked for something.

    To be undone, a fold must remember what each play changed. That takes memory, so it starts
    only once a correction, or a question about past plays, shows that it is needed.
    """

    def __init__(self) -> None:
        self.place = 0
        self.remembers = False
        self._restart()

    def catch_up(self, history: History, *, remember: bool = False) -> None:
        """Take in the plays that are new since the last call."""
        if remember and not self.remembers:
            self.remembers, self.place = True, 0
            self._restart()
        self._extend(history)
        self.place = len(history)

    def rewind(self, history: History, place: int) -> None:
        """Forget at least the plays from `place` on. `history` must still be as it was folded."""
        if place >= self.place:
            return
        # Undoing a play costs about half of folding it, so far back it is quicker to start again.
        undone = self._undo(history, place) if self.remembers and 3 * place >= self.place else None
        if undone is not None:
            self.place = undone
        else:
            self.remembers, self.place = True, 0
            self._restart()

    def take_next(self, history: History) -> None:
        """Take in plays that follow all those so far, which are then forgotten for good."""
        self._extend(history)

    @abstractmethod
    def _restart(self) -> None:
        """Go back to the state before any play."""

    @abstractmethod
    def _extend(self, history: History) -> None:
        """Make room for any new teams, and fold the plays from `self.place` on."""

    @abstractmethod
    def _undo(self, history: History, place: int) -> int | None:
        """Undo at least the plays from `place` on. Return the place reached, or None to restart."""
