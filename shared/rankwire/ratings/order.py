"""A long list of teams, in which a few can be moved without shifting all the others."""

import numpy as np

from rankwire.columns.arrays import Ints, Numbers, kernel, starts_of

BLOCK_TEAMS = 1024
"""How many teams a block starts with. It has room for twice as many."""


class Order:
    """The teams stand in blocks. If one would overflow or be left empty, all are laid out anew."""

    blocks: Numbers
    starts: Ints
    """The place of each block's first team, and then the end."""
    _sizes: Ints

    def __init__(self) -> None:
        self._lay_out(np.empty(0, np.int32))

    def __len__(self) -> int:
        return int(self.starts[-1])

    def __getitem__(self, places: slice | Ints) -> Numbers:
        if isinstance(places, slice):
            places = np.arange(*places.indices(len(self)))
        blocks = self.starts.searchsorted(places, side="right") - 1
        return self.blocks[blocks, places - self.starts[blocks]]  # type: ignore[no-any-return]

    def remove(self, places: Ints) -> None:
        """Take out the teams at these places, which must ascend."""
        left = _remove(self.blocks, self._sizes, self.starts, places)
        self.starts = starts_of(self._sizes)
        if left:
            self._lay_out(np.delete(self._teams(), places[:left]))

    def insert(self, places: Ints, teams: Numbers) -> None:
        """Put each team before the one that is now at its place. The places must ascend."""
        left = _insert(self.blocks, self._sizes, self.starts, places, teams)
        self.starts = starts_of(self._sizes)
        if left:
            self._lay_out(np.insert(self._teams(), places[:left], teams[:left]))

    def _teams(self) -> Numbers:
        return self.blocks[np.arange(2 * BLOCK_TEAMS) < self._sizes[:, None]]

    def _lay_out(self, teams: Numbers) -> None:
        self.starts = np.append(np.arange(0, len(teams) or 1, BLOCK_TEAMS), len(teams))
        self._sizes = np.diff(self.starts)
        self.blocks = np.empty((len(self._sizes), 2 * BLOCK_TEAMS), np.int32)
        self.blocks[np.arange(2 * BLOCK_TEAMS) < self._sizes[:, None]] = teams


# Both kernels start with the last place, so that no change shifts a place that is still to come.
# They return how many places they have left undone.


@kernel
def _remove(blocks: Numbers, sizes: Ints, starts: Ints, places: Ints) -> int:
    block = len(blocks) - 1
    for i in range(len(places) - 1, -1, -1):
        while starts[block] > places[i]:
            block -= 1
        if sizes[block] == 1:
            return i + 1
        sizes[block] -= 1
        rest = blocks[block, places[i] - starts[block] : sizes[block] + 1]
        for at in range(len(rest) - 1):
            rest[at] = rest[at + 1]
    return 0


@kernel
def _insert(blocks: Numbers, sizes: Ints, starts: Ints, places: Ints, teams: Numbers) -> int:
    block = len(blocks) - 1
    for i in range(len(places) - 1, -1, -1):
        while starts[block] > places[i]:
            block -= 1
        if sizes[block] == blocks.shape[1]:
            return i + 1
        sizes[block] += 1
        rest = blocks[block, places[i] - starts[block] : sizes[block]]
        for at in range(len(rest) - 1, 0, -1):
            rest[np.uint64(at)] = rest[np.uint64(at - 1)]  # Unsigned, this becomes a block copy.
        rest[0] = teams[i]
    return 0
