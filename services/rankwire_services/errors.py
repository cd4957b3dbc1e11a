"""The two ways in which servers fail a service. Neither is ever the fault of an event."""

from redis.exceptions import RedisClusterException, RedisError

from rankwire.errors import RankwireError


class LogUnavailableError(Exception):
    """Kafka did not answer in time. What was being sent may or may not have arrived."""


class FatalError(RankwireError):
    """Going on would lose data or give wrong ratings. The service stops, and says why."""


OUTAGES = (LogUnavailableError, RedisError, RedisClusterException)
"""Wait and retry."""
