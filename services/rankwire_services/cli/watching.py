"""Files and URLs that are looked at again and again, and say when they have changed."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path

from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential, wait_random

from rankwire.errors import RankwireError
from rankwire.readers.formats.sources import DownloadError, Source, download, is_url, name_of
from rankwire_services.cli.output import tell

_SETTLING_SECONDS = 0.2
_LONGEST_BACKOFF_SECONDS = 300
_LONGEST_RETRY_AFTER_SECONDS = 86_400


class WatchedFile:
    """A file or a folder."""

    def __init__(self, path: str) -> None:
        if path == "-":
            raise RankwireError("--follow needs a file or a URL, not standard input.")
        self.content = path
        self._seen: object = None

    def changed(self) -> bool:
        """Whether it differs from the last call's. Waits while it is being written."""
        state = self._state()
        if state == self._seen:
            return False
        while state != self._seen:
            self._seen = state
            time.sleep(_SETTLING_SECONDS)
            state = self._state()
        return True

    def _state(self) -> list[tuple[int, ...]]:
        path, state = Path(self.content), []
        with suppress(OSError):  # Reading it will say what is wrong.
            for stat in map(Path.stat, sorted(path.iterdir()) if path.is_dir() else [path]):
                state.append((stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
        return list(state)


class WatchedUrl:
    def __init__(self, url: str) -> None:
        self._url = url
        self.content = Source(name_of(url), b"")
        self._tag: str | None = None
        self._made = float("-inf")

    def changed(self) -> bool:
        """Whether the server has a newer body than the last. Raises DownloadError."""
        try:
            reply, body = download(self._url, {"If-None-Match": self._tag} if self._tag else {})
        except DownloadError as error:
            raise DownloadError(f"{self.content.name}: {error}", error.response) from None
        age = reply.headers.get("age", "")
        made = time.monotonic() - (float(age) if age.isdecimal() else 0)
        # Age counts whole seconds. Beyond that, one cache has served an older copy than another.
        if reply.status_code == 304 or made < self._made - 1:
            return False
        is_new = body != self.content.data or self._made == float("-inf")
        self._made, self._tag = max(made, self._made), reply.headers.get("etag")
        self.content = Source(self.content.name, body)
        return is_new


def fetched(url: str) -> Source:
    """What the URL holds now. Raises DownloadError."""
    once = WatchedUrl(url)
    once.changed()
    return once.content


def watch(path: str) -> WatchedFile | WatchedUrl:
    return WatchedUrl(path) if is_url(path) else WatchedFile(path)


def retrying(worth_it: Callable[[BaseException], bool], interval: float) -> Retrying:
    """Wait twice as long for each failure in a row, and no less than a server asks."""
    longest = max(interval, _LONGEST_BACKOFF_SECONDS)
    doubling = wait_exponential(2 * interval, longest) + wait_random(0, interval / 2)
    return Retrying(
        retry=retry_if_exception(worth_it),
        wait=lambda state: max(doubling(state), _retry_after(_error_of(state))),
        before_sleep=lambda state: tell(
            f"{_error_of(state)} Trying again in {state.upcoming_sleep:.1f} s."
        ),
    )


def _error_of(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _retry_after(error: BaseException | None) -> float:
    """The seconds that the server asked for, as a number or as a date."""
    reply = error.response if isinstance(error, DownloadError) else None
    asked = reply.headers.get("retry-after", "") if reply is not None else ""
    seconds = float(asked) if asked.isdecimal() else 0
    with suppress(ValueError, TypeError):
        seconds = (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
    return min(seconds, _LONGEST_RETRY_AFTER_SECONDS)
