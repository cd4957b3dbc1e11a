"""A child process with a log file, and the waiting that goes with one."""

import contextlib
import os
import random
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import psutil

HOST = "127.0.0.1"

# Below the ephemeral range, so that no client socket takes a port while its server restarts.
# For the same reason, each of pytest's workers has ports of its own.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_OWN_PORTS = range(12_000 + _WORKER, 32_000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)))
_ports = iter(random.SystemRandom().sample(_OWN_PORTS, len(_OWN_PORTS)))


def free_port():
    """Return a loopback port that nothing holds, and never the same one twice."""
    for port in _ports:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((HOST, port))
            return port
    raise RuntimeError("No free port is left.")


def eventually(check, timeout=30.0, interval=0.05):
    """Call `check` until it passes, and return its result; fail after `timeout` seconds.

    It passes by returning something true. It has not passed yet if it returns something false
    (None too) or raises AssertionError. Any other exception is raised at once.
    """
    deadline = time.monotonic() + timeout
    while True:
        try:
            if result := check():
                return result
            failure = AssertionError(f"{check} still gives {result!r} after {timeout} s")
        except AssertionError as error:
            failure = error
        if time.monotonic() > deadline:
            raise failure
        time.sleep(interval)


@contextlib.contextmanager
def capped(pid, megabytes, cpu_seconds):
    """Kill a process, and fail, if during the block it passes this size or CPU time."""
    process, done, passed = psutil.Process(pid), threading.Event(), []
    started = sum(process.cpu_times()[:2])

    def watch():
        with contextlib.suppress(psutil.NoSuchProcess):
            while not passed and not done.wait(0.02):
                size, used = process.memory_info().rss >> 20, sum(process.cpu_times()[:2]) - started
                if size > megabytes or used > cpu_seconds:
                    passed.append(f"The process passed its cap, at {size} MB and {used:.1f} s.")
                    process.kill()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        assert not passed, passed[0]


class Process:
    """A command that can be started, ended in several ways, and started again."""

    def __init__(self, command, log, env=None):
        self.command = [str(word) for word in command]
        self.log = Path(log)
        self.env = env
        self._child = None
        self._descendants = set()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def pid(self):
        return self._child.pid

    @property
    def running(self):
        return self._child is not None and self._child.poll() is None

    @property
    def returncode(self):
        """The exit status, or None while it runs."""
        return self._child.poll()

    def output(self):
        """Return all that it wrote, over every run."""
        return self.log.read_text(errors="replace")

    def tail(self, lines=60):
        return "\n".join(self.output().splitlines()[-lines:])

    def ready(self):
        """Tell whether it serves yet. Servers override this."""
        return True

    def start(self, wait=True):
        """Start it, unless it runs already, and return self."""
        if not self.running:
            self.log.parent.mkdir(parents=True, exist_ok=True)
            with self.log.open("ab") as log:
                self._child = subprocess.Popen(
                    self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self.env
                )
        if wait:
            try:
                self.wait_ready()
            except BaseException:
                self.kill_all()
                raise
        return self

    def wait_ready(self, timeout=120.0):
        """Block until it serves. Raises RuntimeError, with its log, if it exits or never does."""
        with contextlib.suppress(AssertionError):
            eventually(lambda: not self.running or self.ready(), timeout, interval=0.02)
            if self.running:
                return self
        state = f"not ready after {timeout} s" if self.running else f"exit {self.returncode}"
        raise RuntimeError(f"{self.log}: {state}\n{self.tail()}")

    def wait(self, timeout=30.0):
        """Block until it exits, and return the exit status."""
        return self._child.wait(timeout)

    def children(self):
        """Return its descendants now, as psutil processes."""
        with contextlib.suppress(psutil.NoSuchProcess):
            if self.running:
                return psutil.Process(self.pid).children(recursive=True)
        return []

    def send_signal(self, number):
        # Noted now: once orphaned, they can no longer be found.
        self._descendants.update(self.children())
        if self.running:
            self._child.send_signal(number)

    def freeze(self):
        self.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.send_signal(signal.SIGCONT)

    @contextlib.contextmanager
    def frozen(self):
        """Hold it still for the block. It runs again afterwards even if the block fails."""
        self.freeze()
        try:
            yield
        finally:
            self.thaw()

    def terminate(self, timeout=30.0):
        """Send SIGTERM, and return the exit status."""
        self.send_signal(signal.SIGTERM)
        self.thaw()
        return self.wait(timeout)

    def kill(self):
        """SIGKILL this process alone, as a crash would."""
        if self.running:
            self.send_signal(signal.SIGKILL)
            self.wait()

    def kill_all(self):
        """SIGKILL it and all that it started, in this run or an earlier one."""
        self.kill()
        while self._descendants:
            with contextlib.suppress(psutil.NoSuchProcess):
                self._descendants.pop().kill()

    def stop(self):
        """End it cleanly if it will, and leave nothing behind."""
        if self.running:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.terminate()
        self.kill_all()
