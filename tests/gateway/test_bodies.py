"""The blocks of JSON Lines that `feed`, `export` and an import pass around."""

import orjson
import pytest

from rankwire.league.games import Batch
from rankwire.ratings.league import League
from rankwire.wire import encoding
from tests.core import feeds


def test_a_block_fits_a_request_however_large_its_games_and_reads_back_from_any_cut():
    players, league = [f"{n:0200}" for n in range(2000)], League("x")
    league.add(feeds.batch([feeds.contest(n, *players) for n in range(1, 13)], range(12)))
    blocks = list(encoding.export(league))
    assert len(blocks) > 1 and max(map(len, blocks)) < 5_000_000

    whole = b"".join(blocks)
    parts = (whole[start : start + 300_000] for start in range(0, len(whole), 300_000))
    batches = encoding.read_export(parts, feeds.NOW_MS / 1000)
    events = [event for batch in batches for event in encoding.encode("x", batch)]
    assert events == encoding.encode("x", Batch(league.ledger.games()))


@pytest.mark.parametrize(
    "time",
    [
        "0001-01-01T00:00:00Z",
        "1969-12-31T23:59:59.250000Z",
        "2024-02-29T19:30:00.000001Z",
        "9999-12-31T23:59:59.999999Z",
    ],
)
def test_any_time_is_written_as_it_was_sent(time):
    batch = feeds.batch([feeds.game(1, "A", "B", status="scheduled", played_at=time)], [0])
    assert orjson.loads(encoding.encode("x", batch)[0])["played_at"] == time
