"""Events that arrive on the wrong partition go on to the right one, keeping their stamps.

So the order of the log is kept, and a forward that is sent twice, or late, undoes nothing.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from rankwire.columns.arrays import Ints
from rankwire.league.events import INDEX_BITS, Stamp
from rankwire.league.games import Batch
from rankwire_services.log.messages import STAMPS_HEADER, arrays
from rankwire_services.log.protocol import Outgoing, Records, Topic

_STAMP = np.dtype(("<i8", 2))


def forwards(
    league: str, owner: int, batch: Batch, originals: Sequence[bytes]
) -> Iterator[Outgoing]:
    """The records that carry a batch to its owner. `originals` are in the order of its stamps."""
    stamps = batch.stamps().astype("<i8")
    for part, array in arrays(originals):
        headers = {STAMPS_HEADER: stamps[part].tobytes()}
        yield Outgoing(Topic.EVENTS, owner, league.encode(), array, headers)


class OriginalStamps:
    """The stamps that the forwarded ones among some records carry."""

    def __init__(self, records: Records) -> None:
        positions, stamps = [], []
        for place, headers in records.headers.items():
            packed = headers.get(STAMPS_HEADER)
            if packed and len(packed) % _STAMP.itemsize == 0:
                stamps.append(np.frombuffer(packed, _STAMP))
                positions.append(
                    (records.offsets[place] << INDEX_BITS) + np.arange(len(stamps[-1]))
                )
        self._carried = (np.concatenate(positions), np.concatenate(stamps)) if stamps else None

    def of(self, stamps: Ints) -> Ints:
        """Given a row for each of some events' stamps here, return those that they first had."""
        if self._carried is None:
            return stamps
        positions, originals = self._carried
        places = np.searchsorted(positions, stamps[:, 1]).clip(max=len(positions) - 1)
        forwarded = positions[places] == stamps[:, 1]
        return np.where(forwarded[:, None], originals[places], stamps)

    def restore(self, batch: Batch) -> None:
        """Give each forwarded event of the batch the stamp that it first had."""
        if self._carried is None:
            return
        stamps = self.of(batch.stamps())
        rows = batch.games.rows
        rows["appended"], rows["position"] = stamps[: len(rows)].T
        batch.directives[:] = [
            (Stamp(*stamp), event)
            for stamp, (_, event) in zip(
                stamps[len(rows) :].tolist(), batch.directives, strict=True
            )
        ]
