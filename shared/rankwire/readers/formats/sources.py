"""The bytes of a file, a URL or standard input, and their text."""

import codecs
import gzip
import io
import math
import os
import re
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from charset_normalizer import CharsetMatch, from_bytes

from rankwire.errors import RankwireError
from rankwire.readers.formats import espn_urls
from rankwire.readers.options import MAX_FILE_BYTES, Location

if TYPE_CHECKING:
    import httpx

_BLOCK = 1 << 24
_BINARY = "it is a binary file, not CSV, JSON, PGN, xlsx or Parquet."
_HEAD_BYTES = 1 << 16
_CONTROLS = re.compile(rb"[\0-\x08]")
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "cp1251"]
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
        check_size(Path(location).stat().st_size)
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
                check_size(body.tell() + body.write(block))
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise DownloadError(f"cannot download it ({error}).") from None
    return reply, body.getvalue()


def check_size(size: int, most: int = MAX_FILE_BYTES) -> None:
    if size > most:
        limit = f"{most >> 30} GB" if most >> 30 else f"{most >> 20} MB"
        raise RankwireError(f"it is over {limit} unpacked. Split it into several files.")


def unpacked(data: bytes, most: int = MAX_FILE_BYTES) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        return _whole(gzip.GzipFile(fileobj=io.BytesIO(data)), most)
    except (EOFError, OSError, zlib.error):
        raise RankwireError("the gzip file is cut short or damaged.") from None


def as_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, str | None]:
    """Return text in UTF-8 with no BOM, and the encoding that it had if that was another."""
    encoding = encoding or _encoding_of(data)
    try:
        if encoding:
            data = data.decode(encoding).encode()
    except LookupError:
        raise RankwireError(f"{encoding} is not an encoding. Try utf-8 or cp1252.") from None
    except UnicodeError:
        raise RankwireError(
            f"it is not {encoding} text. If it is text, name its --encoding."
        ) from None
    return _in_lines(data.removeprefix(codecs.BOM_UTF8)), encoding


def _encoding_of(data: bytes) -> str | None:
    """None for UTF-8."""
    # A table is mostly digits and punctuation, so no encoding is ruled out for looking messy.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    if not matches:
        raise RankwireError(f"{_BINARY} If it is text, name its --encoding.")
    return None if any(map(_is_plain_utf8, matches)) else matches[0].encoding


def _is_plain_utf8(match: CharsetMatch) -> bool:
    """Of several readings this one is surest. UTF-16 read as UTF-8 is full of zero bytes."""
    return "utf_8" in match.could_be_from_charset and match.raw.count(b"\0", 0, 100) < 2


def _in_lines(text: bytes) -> bytes:
    """End each line in a line feed, and take out the zero bytes that a crash leaves."""
    if b"\0" in text:
        if len(_CONTROLS.findall(text, 0, _HEAD_BYTES)) > 1:
            raise RankwireError(_BINARY)
        text = re.sub(rb'\0++(?=[,;\t|"\r\n]|\Z)', b"", text).replace(b"\0", "\ufffd".encode())
    if b"\n" not in text[:_HEAD_BYTES] and b"\r" in text[:_HEAD_BYTES]:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text


def _whole(stream: io.BufferedIOBase | BinaryIO, most: int = MAX_FILE_BYTES) -> bytes:
    whole = io.BytesIO()
    while block := stream.read(_BLOCK):
        check_size(whole.tell() + whole.write(block), most)
    return whole.getvalue()
