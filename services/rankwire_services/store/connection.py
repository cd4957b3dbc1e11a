"""The connection to Redis, and the checks that it is fit to hold ratings."""

from typing import Any

from redis import Redis, RedisCluster
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError
from redis.retry import Retry

from rankwire_services.config import Config
from rankwire_services.errors import FatalError


class _Cluster:
    """A RedisCluster that connects on first use, as a plain client does, so that it can wait."""

    def __init__(self, url: str, options: dict[str, Any]) -> None:
        self._url, self._options = url, options
        self._client: RedisCluster | None = None

    def __getattr__(self, name: str) -> Any:
        if self._client is None:
            self._client = RedisCluster.from_url(self._url, **self._options)
        return getattr(self._client, name)


def connect(config: Config, *, one_node: bool = False) -> Any:
    """Return a client that has not yet connected. With `one_node`, a plain one in any case."""
    assert config.redis is not None
    options = {
        "password": config.redis_password,
        "protocol": 2,
        "socket_connect_timeout": 3,
        "socket_timeout": 10,
        "retry": Retry(NoBackoff(), 1),
    }
    if config.redis_cluster and not one_node:
        return _Cluster(config.redis, options)
    try:
        return Redis.from_url(config.redis, **options)
    except ValueError:
        raise FatalError("RANKWIRE_REDIS is not a URL like redis://host:6379/0.") from None


def check(config: Config, redis: Any) -> None:
    """Raises FatalError if Redis refuses us, is too old, or may evict our keys."""
    try:
        seed = connect(config, one_node=True).info()
    except AuthenticationError as error:
        raise FatalError(f"Redis refused the password: {error}") from None
    if bool(seed.get("cluster_enabled")) != config.redis_cluster:
        raise FatalError("Set RANKWIRE_REDIS_CLUSTER=true if, and only if, Redis is a cluster.")
    nodes = [seed]
    if config.redis_cluster:
        nodes = [redis.get_redis_connection(node).info() for node in redis.get_primaries()]
    for node in nodes:
        if int(str(node["redis_version"]).split(".")[0]) < 7:
            raise FatalError(
                f"Redis is version {node['redis_version']}; Rankwire needs 7 or later."
            )
        # The volatile policies evict only keys that expire, and no rating is in one.
        if node["maxmemory_policy"].startswith("allkeys"):
            raise FatalError(
                f"Redis's maxmemory-policy is {node['maxmemory_policy']}, so it may evict "
                "ratings. Set it to noeviction."
            )
