"""Real servers on loopback, for tests and benchmarks. Nothing here needs pytest.

Each takes a folder for its data and logs. As a context manager, each starts and stops:

    with Kafka(tmp / "kafka") as kafka, Redis(tmp / "redis") as redis:
        with Stack(tmp / "stack", kafka, redis, shards=2) as stack:
            processor = stack.serve("processor")
            stack.send([{"league": "nfl", ...}])
            eventually(lambda: stack.elo("nfl"))
"""

from tests.servers.kafka import Kafka, KafkaCluster, SecureKafka
from tests.servers.process import Process, capped, eventually, free_port
from tests.servers.redis import FailoverRedis, Redis, RedisCluster, SecureRedis
from tests.servers.stack import RANKWIRE, Embedded, Service, Stack, environment

__all__ = [
    "RANKWIRE",
    "Embedded",
    "FailoverRedis",
    "Kafka",
    "KafkaCluster",
    "Process",
    "Redis",
    "RedisCluster",
    "SecureKafka",
    "SecureRedis",
    "Service",
    "Stack",
    "capped",
    "environment",
    "eventually",
    "free_port",
]
