"""Chunks as bytes. Each names the one before it, so a reader knows when the list was replaced."""

import secrets
import struct
import threading
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import zstandard

from rankwire.columns.blocks import runs_within
from rankwire.ratings.league import Chunk
from rankwire_services.store.formats import read_bodies, read_format_1, write_body
from rankwire_services.store.layout import FORMAT, check_format

CHUNK_ROWS = 8_192
NO_LINK = 0
_HEADER = struct.Struct("<Bqqq")
_OWN_BITS = 32
"""These low bits of a link are random. The others are its lineage."""
_WEIGHT_OF_A_CHUNK = 32
_RUN_BYTES = 32 << 10
"""Short chunks are unpacked together up to this size, past which nothing more is saved."""


class _PerThread(threading.local):
    """Making a compressor costs more than packing a small chunk, and threads may not share one."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_THREAD = _PerThread()


class Header(NamedTuple):
    format: int
    parent: int
    """The link of the chunk before. In a snapshot's first, that of the list which it replaced."""
    link: int
    version: int

    def continues(self, link: int, version: int) -> bool:
        """For a list's first chunk: whether it may be merged into a copy that has come so far."""
        is_same_lineage = self.link >> _OWN_BITS == link >> _OWN_BITS and self.version >= version
        return link != NO_LINK and (self.parent == link or is_same_lineage)


def new_lineage() -> int:
    """A mark for the links of one league as one processor holds it, whose numbering only grows."""
    return secrets.randbits(63 - _OWN_BITS)


def header(packed: bytes) -> Header:
    check_format(packed[0])
    return Header(*_HEADER.unpack_from(packed))


def weight(chunk: Chunk, pieces: int = 1) -> int:
    """What a chunk that is stored in this many pieces costs to keep and to load, in games."""
    return len(chunk.games) + len(chunk.directives) + pieces * _WEIGHT_OF_A_CHUNK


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

    def finish(self, parent: int, version: int, lineage: int = 0) -> list[bytes]:
        """The packed chunks, as a chain that follows the link `parent`."""
        self._compress()
        packed = []
        for body in self._bodies:
            link = lineage << _OWN_BITS | secrets.randbits(_OWN_BITS) | 1
            packed.append(_HEADER.pack(FORMAT, parent, link, version) + body)
            parent = link
        return packed

    def _compress(self) -> None:
        if self._run:
            self._bodies.append(_THREAD.compressor.compress(write_body(self._run)))
            self.weight += sum(weight(chunk, pieces=0) for chunk in self._run) + _WEIGHT_OF_A_CHUNK
            self._run, self._rows = [], 0


def runs(packed: Sequence[bytes]) -> deque[Sequence[bytes]]:
    """Divide consecutive chunks into runs for `unpack`. Those of an older format stand alone."""
    sizes = [len(each) if each[0] == FORMAT else _RUN_BYTES for each in packed]
    return deque(packed[run] for run in runs_within(sizes, _RUN_BYTES))


def unpack(*run: bytes) -> Chunk:
    """One chunk that does what these do in turn. Raises ZstdError if one is damaged."""
    bodies = [_THREAD.decompressor.decompress(packed[_HEADER.size :]) for packed in run]
    return read_format_1(*bodies) if run[0][0] == 1 else read_bodies(bodies)
