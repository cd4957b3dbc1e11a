"""The share of a game that has been played, from ESPN's period and clock."""

import msgspec
import numpy as np
import pytest

from rankwire.readers.formats.espn import read_scoreboard
from rankwire.readers.report import Report


@pytest.mark.parametrize(
    ("sport", "period", "clock", "expected"),
    [
        ("s:600~l:700", 1, 1350, 0.25),
        ("s:600~l:700", 1, 2880, 0.5),  # Stoppage time before the break.
        ("s:600~l:700", 2, 4050, 0.75),
        ("s:600~l:700", 3, 5700, 1),
        ("s:20~l:28", 1, 900, 0),
        ("s:20~l:28", 4, 450, 0.875),
        ("s:20~l:28", 5, 600, 1),
        ("s:40~l:46", 2, 360, 0.375),
        ("s:40~l:41", 2, 600, 0.75),
        ("s:40~l:59", 1, 300, 0.125),
        ("s:70~l:90", 2, 600, 0.5),
        ("s:1~l:10", 5, 0, 0.5),
        ("s:999~l:1", 2, 100, np.nan),
    ],
)
def test_each_sport_has_its_own_clock(sport, period, clock, expected):
    sides = [{"homeAway": s, "team": {"id": s}, "score": "1"} for s in ("home", "away")]
    status = {
        "type": {"name": "STATUS_IN_PROGRESS", "state": "in"},
        "period": period,
        "clock": clock,
    }
    game = {"id": 1, "uid": f"{sport}~e:1", "date": "2024-01-01T12:00Z"}
    game["competitions"] = [{"competitors": sides, "status": status}]
    events = read_scoreboard(
        "board", msgspec.Raw(msgspec.json.encode([game])), Report(), 2 * 10**15
    )
    [found] = events.batch.games.rows["fraction_played"]
    assert found == pytest.approx(expected, nan_ok=True)
