"""The games that a season lacks, if each pair of teams in a group is to meet equally often."""

import numpy as np

from rankwire.columns.arrays import Bools, Ints
from rankwire.forecasts.season import Season


class RoundRobin:
    """For a season whose games are all between two single teams. Hidden teams are left out."""

    def __init__(self, season: Season) -> None:
        count, (home, away) = len(season.groups), season.contests.teams.reshape(-1, 2).T
        met, hosted = np.zeros((2, len(season.teams), len(season.teams)), np.int64)
        np.add.at(met, (home, away), 1)
        np.add.at(hosted, (home, away), ~season.view.plays["neutral"])
        one, other = np.triu_indices(count, 1)
        together = season.groups[one] == season.groups[other]
        self._one, self._other = one, other = one[together], other[together]
        self._met = met[one, other] + met[other, one]
        self._owed = hosted[other, one] - hosted[one, other]
        """How many more times the pair's second team has been the host than its first."""
        self._has_hosts = bool(hosted.any())

    @staticmethod
    def suits(season: Season) -> bool:
        return len(season.contests.teams) == 2 * season.contests.size

    @property
    def meetings(self) -> int:
        """The most that any pair has, played or not."""
        return int(self._met.max(initial=1))

    def count_missing(self, meetings: int) -> int:
        return int(np.maximum(meetings - self._met, 0).sum())

    def missing(self, meetings: int) -> tuple[Ints, Ints, Bools]:
        """Each game's home team, its away team, and whether it is on neutral ground.

        A pair's venues are evened out. An odd game that neither side is owed is neutral.
        """
        counts = np.maximum(meetings - self._met, 0)
        first_hosts = np.clip((counts + self._owed) // 2, 0, counts)
        second_hosts = np.clip((counts - self._owed) // 2, 0, counts)
        repeats = np.concatenate([first_hosts, second_hosts, counts - first_hosts - second_hosts])
        one, other = self._one, self._other
        neutral = np.repeat([not self._has_hosts, not self._has_hosts, True], len(one))
        home, away = np.concatenate([one, other, one]), np.concatenate([other, one, other])
        return home.repeat(repeats), away.repeat(repeats), neutral.repeat(repeats)
