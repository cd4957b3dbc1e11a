"""What a benchmark is, and what it is given.

To add one, put a generator in any module of this package; `python -m benchmarks` finds it:

    @benchmark("library-elo")
    def library_elo(bench):
        '''What is measured, and how each peer is configured. Printed above the figures.'''
        games = make_games(bench.size(1_000_000, quick=100_000), bench.seed)
        runs = bench.race(
            {
                "rankwire": lambda: measure(lambda: ours(games)),
                "evalica": lambda: measure(lambda: theirs(games)),
            },
            warm_up=True,
        )
        yield speedup("against evalica", runs["rankwire"], runs["evalica"], at_least=2)

A contender is a function that does the job once and returns a `Sample`, by way of `measure`,
`measure_command` or `Meter` (all in `benchmarks.samples`). A `Row` is one figure, from `speedup`
or `figure` (in `benchmarks.rows`). Import a peer inside the function that uses it, so that the
other benchmarks run without it.
"""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.rows import Row
from benchmarks.samples import Sample, summary
from tests.servers import Kafka, Redis

BROKER_JVM = ("-Xms1g", "-Xmx1g", "-XX:+UseParallelGC")


class Disagreement(Exception):
    """Two contenders gave different answers, so their times mean nothing."""


def agree(first: Any, second: Any, tolerance: float = 1e-6) -> None:
    """Raise `Disagreement` unless two mappings, arrays or numbers match within the tolerance."""
    if isinstance(first, Mapping):
        if first.keys() != second.keys():
            odd = list(first.keys() ^ second.keys())
            raise Disagreement(f"{len(odd)} keys are in one answer only, such as {odd[:3]}")
        first, second = list(first.values()), [second[key] for key in first]
    first, second = np.asarray(first, float), np.asarray(second, float)
    if first.shape != second.shape or not first.size:
        raise Disagreement(f"The answers have shapes {first.shape} and {second.shape}")
    if not (gap := np.abs(first - second).max()) <= tolerance:
        raise Disagreement(f"The answers differ by {gap:g}, which is over {tolerance:g}")


@dataclass
class Bench:
    """One run's options, a scratch `folder`, and servers that start when first asked for."""

    seed: int
    quick: bool
    scale: float
    repeats: int
    folder: Path
    cleanup: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)

    def size(self, full: int, quick: int | None = None) -> int:
        """Return how large an input should be in this run."""
        return math.ceil((quick if self.quick and quick else full) * self.scale)

    @functools.cached_property
    def kafka(self) -> Kafka:
        return self.cleanup.enter_context(Kafka(self.folder / "kafka", jvm=BROKER_JVM))

    @functools.cached_property
    def redis(self) -> Redis:
        return self.cleanup.enter_context(Redis(self.folder / "redis"))

    def race(
        self,
        contenders: Mapping[str, Callable[[], Sample]],
        *,
        check: Callable[[Any, Any], None] | None = agree,
        repeats: int | None = None,
        warm_up: bool = False,
    ) -> dict[str, list[Sample]]:
        """Run the contenders in turn, round after round, print their costs and return the samples.

        `check` holds each answer against the first contender's, and raises if they differ. Pass
        None only if each contender checks its own. `warm_up` adds a round that is not counted.
        """
        samples: dict[str, list[Sample]] = {name: [] for name in contenders}
        for _ in range((repeats or self.repeats) + warm_up):
            turn = {name: run() for name, run in contenders.items()}
            first, *others = turn.values()
            for other in others if check else ():
                check(first.answer, other.answer)
            for name, sample in turn.items():
                # Answers can be large, so only the newest is kept.
                for earlier in samples[name]:
                    earlier.answer = None
                samples[name].append(sample)
        samples = {name: runs[warm_up:] for name, runs in samples.items()}
        for name, runs in samples.items():
            print(f"    {name}: {summary(runs)}", flush=True)
        return samples


@dataclass(frozen=True)
class Benchmark:
    name: str
    run: Callable[[Bench], Iterator[Row]]
    long: bool


BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(name: str, *, long: bool = False) -> Callable:
    """Register a generator of rows. A `long` one runs at full size only if --only names it."""

    def register(run: Callable[[Bench], Iterator[Row]]) -> Callable[[Bench], Iterator[Row]]:
        if name in BENCHMARKS:
            raise ValueError(f"Two benchmarks are named {name}.")
        BENCHMARKS[name] = Benchmark(name, run, long)
        return run

    return register
