"""A hostile feed, and faults at random moments. After each, every output must be right.

`python -m tests.pipeline.faults --faults 200 --seed 1` runs a long series and prints its figures.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path
from random import Random

from confluent_kafka.admin import NewPartitions

from tests.pipeline.hostile_feed import LEAGUES, Feed
from tests.pipeline.witness import Witness
from tests.servers import FailoverRedis, KafkaCluster, Stack, eventually

SHARDS = 4
SESSION_SECONDS = 2
STEP_SECONDS = 2


class Deployment:
    """Two processors, two workers and a gateway, on three brokers and a pair of Redis servers."""

    def __init__(self, directory, seed):
        self._closing = ExitStack()
        self._random = Random(seed)
        self.kafka = KafkaCluster(directory / "kafka").start()
        self._closing.callback(self.kafka.kill)
        self.redis = self._closing.enter_context(FailoverRedis(directory / "redis"))
        settings = {"shards": SHARDS, "session_seconds": SESSION_SECONDS, "rebuild_seconds": 0.2}
        self.stack = Stack(directory / "stack", self.kafka, self.redis, **settings)
        self._closing.enter_context(self.stack)
        self.running = defaultdict(list)
        self._clock = 0

    def __enter__(self):
        try:
            for role in ("processor", "processor", "worker", "worker", "gateway"):
                self.running[role].append(self.stack.serve(role, wait=False))
            for service in self.stack.services:
                service.wait_ready()
            self._feed = Feed(self.stack, Random(self._random.random()))
            self.witness = Witness(
                self.stack, LEAGUES, self._feed.sent, self.running["gateway"][0].url
            )
            self._closing.callback(self.witness.close)
        except BaseException:
            self._closing.close()
            raise
        return self

    def __exit__(self, *_):
        self._closing.close()

    def suffer(self, fault):
        """Run one fault under the feed. Return the seconds until all was right again."""
        with self._feed.flowing():
            self._pause()
            FAULTS[fault](self)
            self._pause()
        started = time.monotonic()
        self.witness.wait_until_right()
        assert all(service.running for group in self.running.values() for service in group)
        return time.monotonic() - started

    def _pause(self):
        time.sleep(self._random.uniform(0.1, 0.7))

    def kill(self, role):
        service = self._random.choice(self.running[role])
        service.kill()
        self._pause()
        service.start()

    def freeze(self, role):
        service = self._random.choice(self.running[role])
        service.freeze()
        time.sleep(2 * SESSION_SECONDS)
        service.thaw()

    def rescale(self):
        processors = self.running["processor"]
        processors.append(self.stack.serve("processor"))
        time.sleep(1)
        leaving = processors.pop(self._random.randrange(3))
        leaving.terminate()
        assert leaving.returncode == 0
        time.sleep(1)  # So that the feed is still flowing while its partitions settle.

    def restart(self, server, between=lambda: None):
        server.kill()
        between()
        self._pause()
        server.start()

    def roll_back_redis(self):
        redis = self.redis.primary
        older = redis.directory.with_name("older")
        redis.freeze()
        shutil.copytree(redis.directory, older)
        redis.thaw()
        time.sleep(1)

        def put_back():
            shutil.rmtree(redis.directory)
            older.rename(redis.directory)

        self.restart(redis, put_back)

    def fail_redis_over(self):
        self.redis.fail_over(lose_writes=self._pause)
        self.stack.store.connection_pool.disconnect()

    def kill_a_leader(self):
        topic, partition = self.stack.topic("events"), self._random.randrange(SHARDS)
        leader = self.kafka.leader(topic, partition)
        leader.kill()
        eventually(lambda: self.kafka.leader(topic, partition) is not leader, interval=0.2)
        self._pause()
        self.kafka.start()

    def step_the_clock_back(self):
        self._feed.may_move = False
        time.sleep(0.5)  # So that no league's last move is still on its way.
        self._clock -= STEP_SECONDS
        self.kafka.set_clock(self._clock)
        time.sleep(STEP_SECONDS + 2 * self.kafka.CLOCK_SECONDS + 0.5)
        self._feed.may_move = True

    def add_partition(self):
        topic = self.stack.topic("events")
        more = NewPartitions(topic, self._feed.partitions + 1)
        self.kafka.admin().create_partitions([more])[topic].result()
        time.sleep(1.5)  # The feed's producer learns of it.
        self._feed.partitions += 1
        time.sleep(1)


FAULTS = {
    "kill a processor": lambda deployment: deployment.kill("processor"),
    "kill a worker": lambda deployment: deployment.kill("worker"),
    "kill the gateway": lambda deployment: deployment.kill("gateway"),
    "freeze a processor": lambda deployment: deployment.freeze("processor"),
    "freeze a worker": lambda deployment: deployment.freeze("worker"),
    "add and remove a processor": Deployment.rescale,
    "restart Redis": lambda deployment: deployment.restart(deployment.redis.primary),
    "fail Redis over": Deployment.fail_redis_over,
    "kill a partition's leader": Deployment.kill_a_leader,
    "restart every broker": lambda deployment: deployment.restart(deployment.kafka),
    "step the brokers' clock back": Deployment.step_the_clock_back,
    "put Redis back to an older copy": Deployment.roll_back_redis,
    "add a partition": Deployment.add_partition,
    "wipe Redis": lambda deployment: deployment.stack.store.flushall(),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    directory = Path(tempfile.mkdtemp(prefix="rankwire-faults-"))
    print(f"Logs are in {directory}, and are kept if a check fails.")
    series = Random(arguments.seed).choices(list(FAULTS), k=arguments.faults)
    seconds = []
    with Deployment(directory, arguments.seed) as deployment:
        for number, fault in enumerate(series, 1):
            print(f"{number} {fault}", end="", flush=True)
            seconds.append(deployment.suffer(fault))
            print(f": right after {seconds[-1]:.1f} s", flush=True)
        print(dict(Counter(series)), deployment.witness.figures(), sep="\n")
    print(f"Right after a median of {statistics.median(seconds):.1f} s; at most {max(seconds):.1f}")
    shutil.rmtree(directory)


if __name__ == "__main__":
    main()
