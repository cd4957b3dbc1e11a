"""The bytes of a file, a URL or standard input, and their text."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from rankwire.errors import RankwireError
from rankwire.readers.formats import espn_urls
from rankwire.readers.options import Location

if TYPE_CHECKING:
    import httpx

MAX_FILE_BYTES = 1 << 32
"""After unpacking."""
_BLOCK = 1 << 24
_TOO_LARGE = f"it is over {MAX_FILE_BYTES >> 30} GB. Split it into several files."
_HEAD_BYTES = 1 << 16
_CONTROLS = re.compile(rb"[\0-\x08]")
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "latin_1"]
"""With more code pages to choose from, short files in the commonest are taken for others."""


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    data: bytes


def is_url(location: Location) -> bool:
    return isinstance(location, str) and location.lower().startswith(("http://", "https://"))


def name_of(location: Location) -> str:
    """What messages call it. A URL's password and query may be secrets."""
    if is_url(location):
        scheme, _, rest = str(location).partition("?")[0].partition("://")
        host, slash, path = rest.partition("/")
        return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"
    return "standard input" if location == "-" else os.fspath(location)


def load(location: Location) -> Source:
    """Raises RankwireError, whose message leaves the name to the caller."""
    if is_url(location):
        return Source(name_of(location), download(str(location))[1])
    try:
        if location == "-":
            return Source(name_of(location), _whole(sys.stdin.buffer))
        if not Path(location).is_file():  # A pipe's size is not known.
            with Path(location).open("rb") as stream:
                return Source(name_of(location), _whole(stream))
        if Path(location).stat().st_size > MAX_FILE_BYTES:
            raise RankwireError(_TOO_LARGE)
        return Source(name_of(location), Path(location).read_bytes())
    except OSError as error:
        raise RankwireError(f"{str(error.strerror).lower()}.") from None


class DownloadError(RankwireError):
    def __init__(self, message: str, response: "httpx.Response | None" = None) -> None:
        super().__init__(message)
        self.response = response


def download(url: str, headers: dict[str, str] | None = None) -> tuple["httpx.Response", bytes]:
    """Return a reply that succeeded or says 304 Not Modified, with its body."""
    from importlib.metadata import version

    import httpx

    # ESPN refuses a bare name. It takes a name and version that come with a link.
    agent = f"rankwire/{version('rankwire')} (+https://github.com/search?q=rankwire)"
    headers = {"User-Agent": agent, **(headers or {})}
    body = io.BytesIO()
    try:
        url = espn_urls.completed(url)
        with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=30) as reply:
            if not reply.is_success and reply.status_code != 304:
                status = f"{reply.status_code} {reply.reason_phrase}"
                raise DownloadError(f"the server answered {status}.", reply)
            for block in reply.iter_bytes():
                if body.tell() + body.write(block) > MAX_FILE_BYTES:
                    raise DownloadError(_TOO_LARGE)
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise DownloadError(f"cannot download it ({error}).") from None
    return reply, body.getvalue()


def unpacked(data: bytes) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        return _whole(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (EOFError, OSError, zlib.error):
        raise RankwireError("the gzip file is cut short or damaged.") from None


def as_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, str | None]:
    """Return text in UTF-8 with no BOM, and the encoding that it had if that was another."""
    if encoding is None and not _is_utf8(data):
        from charset_normalizer import from_bytes

        guess = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0).best()
        encoding = guess.encoding if guess else "latin_1"
    if encoding:
        try:
            data = data.decode(encoding).encode()
        except LookupError:
            raise RankwireError(f"{encoding} is not an encoding. Try utf-8 or cp1252.") from None
        except UnicodeError:
            raise RankwireError(
                f"it is not {encoding} text. If it is text, name its --encoding."
            ) from None
    if b"\0" in data:
        if len(_CONTROLS.findall(data, 0, _HEAD_BYTES)) > 1:
            raise RankwireError("it is a binary file, not CSV, JSON, PGN, xlsx or Parquet.")
        data = data.rstrip(b"\0").replace(b"\0", "\ufffd".encode())
    if b"\n" not in data[:_HEAD_BYTES] and b"\r" in data[:_HEAD_BYTES]:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removeprefix(codecs.BOM_UTF8), encoding


def _is_utf8(data: bytes) -> bool:
    try:
        return data.count(b"\0", 0, 100) < 2 and (data.isascii() or bool(data.decode()))
    except UnicodeDecodeError:
        return False


def _whole(stream: io.BufferedIOBase | BinaryIO) -> bytes:
    whole = io.BytesIO()
    while block := stream.read(_BLOCK):
        if whole.tell() + whole.write(block) > MAX_FILE_BYTES:
            raise RankwireError(_TOO_LARGE)
    return whole.getvalue()
