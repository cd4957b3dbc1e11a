"""Rows of bytes turned into one run of bytes for each place in a row, and back."""

import numpy as np

from rankwire.columns.arrays import Bytes, Ints, kernel

_TILE = 256
"""So many rows stay in the fastest cache while each of their bytes is visited in turn."""


@kernel
def to_planes(rows: Bytes, places: Ints) -> Bytes:
    planes = np.empty((len(places), len(rows)), np.uint8)
    for start in range(0, len(rows), _TILE):
        tile = rows[start : start + _TILE]
        for number, place in enumerate(places):
            plane = planes[number, start : start + _TILE]
            for i in range(len(tile)):
                plane[i] = tile[i, np.uint64(place)]
    return planes


@kernel
def from_planes(planes: Bytes, places: Ints, rows: Bytes) -> None:
    for start in range(0, len(rows), _TILE):
        tile = rows[start : start + _TILE]
        for number, place in enumerate(places):
            plane = planes[number, start : start + _TILE]
            for i in range(len(tile)):
                tile[i, np.uint64(place)] = plane[i]
