"""Time, CPU time and peak memory of one run. Memory is read from /proc, so this needs Linux."""

import gc
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import psutil


@dataclass
class Sample:
    """One run. `work` counts the events or requests done in it, and `answer` is what came out."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int
    answer: Any = None
    work: float = 1

    @property
    def rate(self) -> float:
        return self.work / self.seconds


class Meter:
    """Measures running processes, by id, from now until `sample` is called."""

    def __init__(self, *pids: int) -> None:
        self._processes = [psutil.Process(pid) for pid in pids]
        for pid in pids:
            Path(f"/proc/{pid}/clear_refs").write_text("5")  # Resets the peak; see proc(5).
        self._cpu_seconds = self._cpu()
        self._start = time.perf_counter()

    def sample(self, answer: Any = None, work: float = 1) -> Sample:
        seconds = time.perf_counter() - self._start
        peak = sum(_peak_bytes(process.pid) for process in self._processes)
        return Sample(seconds, self._cpu() - self._cpu_seconds, peak, answer, work)

    def _cpu(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._processes)


def measure(job: Callable[[], Any], *, work: float = 1, loops: int = 1) -> Sample:
    """Time a call in this process, as the mean of `loops` calls. Its result is the answer.

    Peak memory is what the call added to the resident size.
    """
    gc.collect()
    process = psutil.Process()
    meter, resident = Meter(process.pid), process.memory_info().rss
    cpu_start, start = time.process_time(), time.perf_counter()
    for _ in range(loops):
        answer = job()
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    added = max(0, meter.sample().peak_bytes - resident)
    return Sample(seconds / loops, cpu_seconds / loops, added, answer, work)


# A child starts with its parent's peak memory as its own, so a small parent stands between.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - start
with open(sys.argv[1], "w") as costs:
    print(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, file=costs)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measure_command(command: Sequence[Any], *, work: float = 1, **options: Any) -> Sample:
    """Time a whole command, which must succeed. Its standard output, as text, is the answer.

    `options` go to `subprocess.run`.
    """
    with tempfile.NamedTemporaryFile("r") as costs:
        launcher = [sys.executable, "-S", "-c", _LAUNCHER, costs.name, *map(str, command)]
        done = subprocess.run(launcher, capture_output=True, text=True, **options)
        if done.returncode:
            raise RuntimeError(f"{command} ended with status {done.returncode}:\n{done.stderr}")
        seconds, cpu_seconds, peak = map(float, costs.read().split())
    return Sample(seconds, cpu_seconds, int(peak), done.stdout, work)


@contextmanager
def held_to_half_a_core(pid: int) -> Iterator[None]:
    """Hold a process that this one started, through a control group of either version."""
    root = Path("/sys/fs/cgroup")
    is_first_version = (root / "cpu" / "cpu.cfs_quota_us").exists()
    parent = root / "cpu" if is_first_version else root
    limits = (
        {"cpu.cfs_period_us": "10000", "cpu.cfs_quota_us": "5000"}
        if is_first_version
        else {"cpu.max": "5000 10000"}
    )
    (group := parent / f"rankwire-bench-{pid}").mkdir()
    try:
        for name, value in (limits | {"cgroup.procs": str(pid)}).items():
            (group / name).write_text(value)
        yield
    finally:
        for member in (group / "cgroup.procs").read_text().split():
            (parent / "cgroup.procs").write_text(member)
        group.rmdir()


def summary(samples: Sequence[Sample]) -> str:
    """Describe the median costs of some runs in a line."""
    parts = [
        f"{median(sample.seconds for sample in samples):.4g} s",
        f"{median(sample.cpu_seconds for sample in samples):.4g} s of CPU",
        f"peak {max(sample.peak_bytes for sample in samples) / 1e6:,.0f} MB",
    ]
    if samples[0].work != 1:
        cost = median(sample.cpu_seconds / sample.work for sample in samples)
        rate = median(sample.rate for sample in samples)
        parts += [f"{rate:,.0f} a second", f"{cost * 1e6:,.2f} µs of CPU each"]
    return ", ".join(parts)


def _peak_bytes(pid: int) -> int:
    return int(re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())[1]) * 1024
