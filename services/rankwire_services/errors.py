"""The ways in which servers fail a service. None is ever the fault of an event."""

from redis.exceptions import RedisClusterException, RedisError

from rankwire.errors import RankwireError


class LogUnavailableError(Exception):
    """Kafka did not answer in time. What was being sent may or may not have arrived."""


class FatalError(RankwireError):
    """Going on would lose data or give wrong ratings. The service stops, and says why."""


class CorruptError(RankwireError):
    """One league's stored data cannot be read. The other leagues go on."""

    def __init__(self, league: str) -> None:
        super().__init__(
            f"What Redis holds of {league} is damaged. Rebuild Redis from Kafka, "
            "or delete the league and feed it again."
        )


OUTAGES = (LogUnavailableError, RedisError, RedisClusterException)
"""Wait and retry."""
