"""What stands where in Redis. A shard's keys share a hash tag, so one script may write them all."""

from dataclasses import dataclass

import msgspec

from rankwire.methods.registry import ELO
from rankwire_services.errors import FatalError

FORMAT = 2


def check_format(stored: int) -> None:
    if stored > FORMAT:
        raise FatalError(
            f"The stored data has format {stored}, and this Rankwire reads up to format {FORMAT}. "
            "Upgrade Rankwire."
        )


@dataclass(frozen=True, slots=True)
class ShardKeys:
    prefix: str
    shard: int

    @property
    def state(self) -> str:
        """A hash of ShardState's fields."""
        return self._key("state")

    @property
    def heads(self) -> str:
        """A hash of each league's Head, as JSON. A deleted league keeps its own."""
        return self._key("heads")

    def chunks(self, league: str) -> str:
        """A list of the packed chunks that rebuild the league."""
        return self._key(f"chunks:{league}")

    def ratings(self, league: str, method: str = ELO) -> str:
        """A sorted set of teams by their rating under a sequential method."""
        return self._key(f"{method}:{league}")

    def receipt(self, offset: int) -> str:
        """A Receipt as JSON, for a few minutes."""
        return self._key(f"receipt:{offset}")

    def staged(self, number: int) -> str:
        """A list or sorted set too large for one script, until the commit renames it."""
        return self._key(f"staged:{number}")

    def _key(self, name: str) -> str:
        return f"{self.prefix}:{{{self.shard}}}:{name}"


class ShardState(msgspec.Struct):
    fence: str = ""
    """Drawn afresh by each write. A writer that does not know it may not write."""
    offset: int = 0
    """Of the next record to read."""
    time: int = 0
    """Of the last record, in epoch milliseconds."""
    passed: int = 0
    """How many offsets after the last record hold none, as a transaction's marker does not."""
    clock: int = 0
    """The latest time that any record has had."""
    replay_until: int = 0
    """The offset that had been reached before Redis lost data."""
    log: str = ""
    """The identity of the log that the offsets belong to."""
    events: int = 0
    """A running total of the events applied, for the status page."""

    @property
    def last(self) -> int:
        """The offset of the last record."""
        return self.offset - 1 - self.passed

    @property
    def stale(self) -> bool:
        return self.offset < self.replay_until


class Head(msgspec.Struct):
    """A league in brief."""

    version: int
    link: int
    """That of its last chunk."""
    exists: bool
    games: int
    """Rated ones."""
    teams: int
    """Those with a rated game, hidden ones aside."""
    last_played_at: int | None
    """In epoch microseconds."""


class Receipt(msgspec.Struct):
    """What became of the events of one record."""

    repeats: int = 0
    stale: int = 0
    rejected: dict[int, str] = {}
    """The reason, by index in the record's array."""
