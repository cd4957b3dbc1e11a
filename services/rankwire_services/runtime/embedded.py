"""The private Redis of embedded mode: the only copy of the data, so it syncs every write."""

import errno
import fcntl
import os
import re
import signal
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from rankwire.errors import RankwireError
from rankwire_services.runtime import conda

_SETTINGS = {
    "port": "0",
    "unixsocketperm": "700",
    "save": "",
    "appendonly": "yes",
    "appendfsync": "always",
    "aof-use-rdb-preamble": "no",  # Plain commands open under any version of Redis.
    "maxmemory-policy": "noeviction",
}
# Waits for a line on its standard input. If that closes first, `rankwire up` has been killed, and
# the Redis whose id is $1 must not outlive it. The shell leaves it running in the background.
_WATCHDOG = 'exec 3<&0; (read -r _ <&3 || kill "$1") &'


class EmbeddedRedis:
    """A Redis on a Unix socket, started again if it is killed."""

    def __init__(self, directory: Path, socket: Path, lock: IO[str]) -> None:
        self.url = f"unix://{socket}"
        self.failure: RankwireError | None = None
        self.on_failure: Callable[[], None] = lambda: None
        self._directory = directory
        self._lock = lock
        settings = _SETTINGS | {"dir": str(directory), "unixsocket": str(socket)}
        words = [word for name, value in settings.items() for word in (f"--{name}", value)]
        self._command = [str(_redis_server()), *words]
        self._stopping = False
        self._changing = threading.Lock()
        self._process = self._start()
        self._watcher = threading.Thread(target=self._watch, name="redis", daemon=True)
        self._watcher.start()

    def stop(self) -> None:
        with self._changing:
            self._stopping = True
            self._process.terminate()
        self._watcher.join()

    def _start(self) -> "subprocess.Popen[str]":
        # In a session of its own, Ctrl-C does not stop it before the services' last commit.
        process = subprocess.Popen(
            self._command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
            pass_fds=[self._lock.fileno()],
        )
        with suppress(OSError):  # If the disk is full, Redis says so.
            os.pwrite(self._lock.fileno(), f"{process.pid:<12}".encode(), 0)
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, "sh", str(process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._watchdog.wait()
        return process

    def _watch(self) -> None:
        while True:
            with self._process as process:
                last_lines = "".join(deque(process.stdout or (), maxlen=6))
            with suppress(OSError), self._watchdog.stdin as dismissal:  # type: ignore[union-attr]
                dismissal.write(b"\n")
            with self._changing:
                if self._stopping:
                    return
                if process.returncode not in (0, -signal.SIGKILL):
                    break
                self._process = self._start()
        if re.search("No space left|quota exceeded|Short write", last_lines):
            self.failure = _disk_full(self._directory)
        else:
            self.failure = RankwireError(f"The Redis in {self._directory} stopped:\n{last_lines}")
        self.on_failure()


@contextmanager
def embedded_redis(directory: Path) -> Iterator[EmbeddedRedis]:
    """Hold the folder and run its Redis, which may still be loading. Raises RankwireError."""
    with ExitStack() as stack:
        try:
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            own_lock, redis_lock = (
                stack.enter_context(os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600)))
                for path in (directory / "rankwire.lock", directory / "redis.lock")
            )
            # The socket is elsewhere because its path may be only about 100 bytes long.
            sockets = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rankwire-")))
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise _disk_full(directory) from None
            raise RankwireError(f"Cannot keep data in {directory}: {error.strerror}.") from None
        if not _try_lock(own_lock):
            raise RankwireError(
                f"Another `rankwire up` is using {directory}. Stop it, or give another --data."
            )
        # Redis inherits this lock. If it is held, a Redis outlived a `rankwire up` that was killed.
        if not _try_lock(redis_lock):
            with suppress(ProcessLookupError, ValueError):
                os.kill(int(redis_lock.read()), signal.SIGTERM)
            fcntl.flock(redis_lock, fcntl.LOCK_EX)
        redis = EmbeddedRedis(directory.resolve(), sockets / "redis.sock", redis_lock)
        stack.callback(redis.stop)
        yield redis
        if redis.failure:
            raise redis.failure


def _try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _disk_full(directory: Path) -> RankwireError:
    return RankwireError(
        f"The disk that holds {directory} is full. Free some space and start again: "
        "every event that was accepted is safe."
    )


def _redis_server() -> Path:
    try:
        found = conda.program("redis-server", "redis-server>=7")
        banner = subprocess.run([found, "--version"], capture_output=True, text=True).stdout
        too_old = re.search(r" v=[1-6]\.", banner)
        return conda.installed("redis-server", "redis-server>=7") if too_old else found
    except RuntimeError as error:
        raise RankwireError(str(error)) from None
