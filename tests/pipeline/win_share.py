"""A toy method, to show that a new one takes one file and one line in the registry."""

import numpy as np

from rankwire.methods.protocols import Method, Rated


class WinShare(Method):
    name = "win-share"
    title = "Win share"

    def rate(self, history):
        plays, count = history.plays, len(history.teams)
        teams = np.concatenate([plays["home"], plays["away"]])
        wins = np.concatenate([plays["outcome"], 1 - plays["outcome"]])
        games = np.bincount(teams, minlength=count)
        return Rated(np.bincount(teams, wins, count) / np.maximum(games, 1))
