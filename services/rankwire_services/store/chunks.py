"""Chunks as bytes. Each names the one before it, so a reader knows when the list was replaced."""

import secrets
import struct
import threading
from collections.abc import Iterable
from typing import NamedTuple

import zstandard

from rankwire.ratings.league import Chunk
from rankwire_services.store.formats import read_body, write_body
from rankwire_services.store.layout import FORMAT, check_format

CHUNK_ROWS = 8_192
NO_LINK = 0
_HEADER = struct.Struct("<Bqqq")
_WEIGHT_OF_A_CHUNK = 32


class _PerThread(threading.local):
    """Making a compressor costs more than packing a small chunk, and threads may not share one."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)


_THREAD = _PerThread()


class Header(NamedTuple):
    format: int
    parent: int
    """The link of the chunk before. In a snapshot's first, that of the list which it replaced."""
    link: int
    version: int


def header(packed: bytes) -> Header:
    check_format(packed[0])
    return Header(*_HEADER.unpack_from(packed))


def weight(chunk: Chunk) -> int:
    """What a chunk costs to keep and to load, in games."""
    return len(chunk.games) + len(chunk.directives) + _WEIGHT_OF_A_CHUNK


class Packer:
    """Compresses chunks as they come, while they are in the cache, about CHUNK_ROWS at a time."""

    def __init__(self, chunks: Iterable[Chunk] = ()) -> None:
        self.weight = 0
        self._bodies: list[bytes] = []
        self._run: list[Chunk] = []
        self._rows = 0
        for chunk in chunks:
            self.add(chunk)

    def add(self, chunk: Chunk) -> None:
        self._run.append(chunk)
        self._rows += len(chunk.games) + len(chunk.games.teams) + len(chunk.directives)
        if self._rows >= CHUNK_ROWS:
            self._compress()

    def finish(self, parent: int, version: int) -> list[bytes]:
        """The packed chunks, as a chain that follows the link `parent`."""
        self._compress()
        packed = []
        for body in self._bodies:
            link = secrets.randbits(63) | 1
            packed.append(_HEADER.pack(FORMAT, parent, link, version) + body)
            parent = link
        return packed

    def _compress(self) -> None:
        if self._run:
            self._bodies.append(_THREAD.compressor.compress(write_body(self._run)))
            self.weight += sum(map(weight, self._run)) - (len(self._run) - 1) * _WEIGHT_OF_A_CHUNK
            self._run, self._rows = [], 0


def unpack(packed: bytes) -> Chunk:
    return read_body(packed[0], zstandard.decompress(packed[_HEADER.size :]))
