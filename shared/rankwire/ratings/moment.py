"""A league as it stood after some of its plays, and all that has been worked out from those."""

from collections.abc import Hashable
from typing import Any

from rankwire.columns.arrays import Rows
from rankwire.league.history import History
from rankwire.league.records import Records
from rankwire.methods.kinds import SEQUENTIAL
from rankwire.methods.protocols import Method, Sequential
from rankwire.methods.registry import ELO, method_class
from rankwire.settings import Settings


class Moment:
    """Nothing is worked out until it is asked for. As the history grows, the work is carried on."""

    def __init__(self, history: History, settings: Settings) -> None:
        self.history = history
        self.settings = settings
        self.records = Records()
        self.edition = 0
        """It rises whenever the plays change."""
        self.followers: dict[Hashable, Any] = {}
        """Further folds over the history. They are rewound with the rest."""
        self._methods: dict[str, Method] = {}

    @property
    def teams(self) -> Rows:
        """RECORD rows by team number."""
        return self.records.of(self.history)

    def method(self, name: str) -> Any:
        """Any registered method, whether or not the league publishes it. Raises NotFoundError."""
        if name not in self._methods:
            self._methods[name] = method_class(name)(self.settings.of(name))
        return self._methods[name]

    def sequential(self) -> list[Sequential]:
        """Those kept up to date game by game: Elo, and any other such in `methods`."""
        return [self.method(name) for name in SEQUENTIAL if name in (ELO, *self.settings.methods)]

    def rewind(self, place: int) -> None:
        """Call this before the plays from `place` on are changed."""
        self.edition += 1
        for fold in (*self.followers.values(), self.records, *self._methods.values()):
            fold.rewind(self.history, place)
