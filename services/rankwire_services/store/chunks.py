"""Chunks as bytes. Each names the one before it, so a reader knows when the list was replaced."""

import secrets
import struct
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import zstandard

from rankwire.events import Directive, Stamp
from rankwire.ratings.games import GAME, Games
from rankwire.ratings.league import Chunk
from rankwire.ratings.texts import Texts
from rankwire_services.store.layout import FORMAT, check_format

CHUNK_ROWS = 8_192
NO_LINK = 0
_HEADER = struct.Struct("<Bqqq")
_WEIGHT_OF_A_CHUNK = 32


class Header(NamedTuple):
    format: int
    parent: int
    """The link of the chunk before. In a snapshot's first, that of the list which it replaced."""
    link: int
    version: int


class _Body(msgspec.Struct, array_like=True):
    rows: bytes
    """The first byte of every row, then the second, and so on: that packs three times as small."""
    texts: list[tuple[bytearray, bytes]]
    """For ids, teams and stages: their bytes, and the size of each as 16 bits."""
    directives: list[tuple[Stamp, Directive]]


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
            self._bodies.append(_body(self._run))
            self.weight += sum(map(weight, self._run)) - (len(self._run) - 1) * _WEIGHT_OF_A_CHUNK
            self._run, self._rows = [], 0


def _body(run: Sequence[Chunk]) -> bytes:
    games = [chunk.games for chunk in run]
    columns = zip(*((each.ids, each.teams, each.stages) for each in games), strict=True)
    rows = np.concatenate([each.rows.view(np.uint8) for each in games])
    body = (
        rows.reshape(-1, GAME.itemsize).T.tobytes(),
        [_pack_texts(parts) for parts in columns],
        [directive for chunk in run for directive in chunk.directives],
    )
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    return compressor.compress(msgspec.msgpack.encode(body))


def unpack(packed: bytes) -> Chunk:
    body = msgspec.msgpack.decode(zstandard.decompress(packed[_HEADER.size :]), type=_Body)
    texts = (_unpack_texts(*each) for each in body.texts)
    rows = np.frombuffer(body.rows, np.uint8).reshape(GAME.itemsize, -1).T.flatten().view(GAME)
    return Chunk(Games(rows, *texts), body.directives)


def _pack_texts(parts: Sequence[Texts]) -> tuple[bytes, bytes]:
    parts = [part for part in parts if len(part)]
    return (
        b"".join(part.data[part.starts[0] : part.starts[-1]].data for part in parts),
        b"".join((part.starts[1:] - part.starts[:-1]).astype("<u2").data for part in parts),
    )


def _unpack_texts(data: bytearray, sizes: bytes) -> Texts:
    starts = np.zeros(len(sizes) // 2 + 1, np.int64)
    np.cumsum(np.frombuffer(sizes, "<u2"), out=starts[1:])
    return Texts(np.frombuffer(data, np.uint8), starts)
