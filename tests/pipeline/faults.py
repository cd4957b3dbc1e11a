"""A hostile feed, and faults at random moments. After each, every output must be right.

`python -m tests.pipeline.faults --faults 200 --seed 1` runs a long series and prints its figures.
"""

import argparse
import shutil
import statistics
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager
from pathlib import Path
from random import Random

import orjson
from confluent_kafka.admin import NewPartitions

from tests.core import feeds
from tests.pipeline.witness import BAD, Witness
from tests.servers import Kafka, Redis, Stack

SHARDS = 4
SESSION_SECONDS = 2
LEAGUES = [f"league-{number}" for number in range(6)]


class Feed:
    """Late, repeated, corrected, voided and bad events, in arrays or not, with keys or not."""

    def __init__(self, stack, random):
        self._producer = stack.kafka.producer({"topic.metadata.refresh.interval.ms": 500})
        self._topic = stack.topic("events")
        self._random = random
        self._count = 0
        self._lost = []

    @contextmanager
    def flowing(self):
        done = threading.Event()
        thread = threading.Thread(target=self._flow, args=[done])
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
        assert not self._producer.flush(60) and not self._lost

    def _flow(self, done):
        random = self._random
        while not done.wait(0.005):
            league = random.choice(LEAGUES)
            if random.random() < 0.15:
                value = [self._event(random.choice(LEAGUES)) for _ in range(random.randrange(8))]
            else:
                value = self._event(league)
            record = f'{{"{BAD}'.encode() if random.random() < 0.01 else orjson.dumps(value)
            key = league if random.random() < 0.7 else None
            self._producer.produce(self._topic, record, key, on_delivery=self._delivered)
            self._producer.poll(0)

    def _delivered(self, error, _):
        if error:
            self._lost.append(error)

    def _event(self, league):
        random, self._count = self._random, self._count + 1
        number = self._count // 8 - random.randrange(30)
        names = [f"t{each}" for each in random.sample(range(12), 2)]
        game = feeds.game(
            number, *names, *random.choices(range(5), k=2), day=number // 20 - 3000,
            revision=random.randrange(3), season=number // 300,
            status=random.choice(["final"] * 8 + ["in_progress", "void"]),
        )  # fmt: skip
        others = [
            (0.02, game | {"home_score": -1, "note": BAD}),
            (0.02, feeds.team(names[0], aliases=names[1 : random.randrange(3)], group=number % 2)),
            (0.005, feeds.settings(elo={"k": random.choice([20, 32]), "regress": 0.25})),
            (0.001, feeds.DELETE),
        ]
        event = next((other for chance, other in others if random.random() < chance), game)
        return event | {"league": league}


class Trial:
    """Two processors, two workers and a gateway, on servers of their own."""

    def __init__(self, directory, seed):
        self._closing = ExitStack()
        self._random = Random(seed)
        self.kafka = Kafka(directory / "kafka").start()
        self._closing.callback(self.kafka.kill)
        self.redis = self._closing.enter_context(Redis(directory / "redis"))
        settings = {"shards": SHARDS, "session_seconds": SESSION_SECONDS, "rebuild_seconds": 0.2}
        self.stack = Stack(directory / "stack", self.kafka, self.redis, **settings)
        self._closing.enter_context(self.stack)
        self.running = defaultdict(list)

    def __enter__(self):
        try:
            for role in ("processor", "processor", "worker", "worker", "gateway"):
                self.running[role].append(self.stack.serve(role))
            self._feed = Feed(self.stack, Random(self._random.random()))
            self.witness = Witness(self.stack, LEAGUES, self.running["gateway"][0].url)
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
        older = self.redis.directory.with_name("older")
        self.redis.freeze()
        shutil.copytree(self.redis.directory, older)
        self.redis.thaw()
        time.sleep(1)

        def put_back():
            shutil.rmtree(self.redis.directory)
            older.rename(self.redis.directory)

        self.restart(self.redis, put_back)

    def add_partition(self):
        topic = self.stack.topic("events")
        more = NewPartitions(topic, len(self.kafka.end_offsets(topic)) + 1)
        self.kafka.admin().create_partitions([more])[topic].result()
        time.sleep(1)


FAULTS = {
    "kill a processor": lambda trial: trial.kill("processor"),
    "kill a worker": lambda trial: trial.kill("worker"),
    "kill the gateway": lambda trial: trial.kill("gateway"),
    "freeze a processor": lambda trial: trial.freeze("processor"),
    "freeze a worker": lambda trial: trial.freeze("worker"),
    "add and remove a processor": Trial.rescale,
    "restart Redis": lambda trial: trial.restart(trial.redis),
    "restart Kafka": lambda trial: trial.restart(trial.kafka),
    "put Redis back to an older copy": Trial.roll_back_redis,
    "add a partition": Trial.add_partition,
    "wipe Redis": lambda trial: trial.stack.store.flushall(),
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
    with Trial(directory, arguments.seed) as trial:
        for number, fault in enumerate(series, 1):
            print(f"{number} {fault}", end="", flush=True)
            seconds.append(trial.suffer(fault))
            print(f": right after {seconds[-1]:.1f} s", flush=True)
        print(dict(Counter(series)), trial.witness.figures(), sep="\n")
    print(f"Right after a median of {statistics.median(seconds):.1f} s; at most {max(seconds):.1f}")
    shutil.rmtree(directory)


if __name__ == "__main__":
    main()
