"""Short ways to write events, and to rate them without a server."""

import numpy as np
import orjson

from rankwire.league.events import INDEX_BITS, PARTITION_BITS
from rankwire.ratings.league import League
from rankwire.ratings.ranking import rank
from rankwire.wire.decoding import Arrivals, decode

NOW_MS = 1_800_000_000_000


def game(number, home, away, home_score=1, away_score=0, **fields):
    """A game of league `x`, by default played on day `number`."""
    day = fields.pop("day", number)
    return {
        "league": "x",
        "game_id": number,
        "played_at": str(np.datetime64("2023-12-31") + day),
        "home": home,
        "away": away,
        "home_score": home_score,
        "away_score": away_score,
    } | fields


def contest(number, *sides, **fields):
    """A game of league `x` whose sides are each a team, or a team and its place. Else in order."""
    listed = [
        each if isinstance(each, tuple) else (each, place) for place, each in enumerate(sides, 1)
    ]
    head = {
        name: game(number, "", "", **fields)[name] for name in ("league", "game_id", "played_at")
    }
    fields.pop("day", None)
    return head | {"sides": [{"team": team, "place": place} for team, place in listed]} | fields


def void(number, **fields):
    return {"league": "x", "game_id": number, "status": "void"} | fields


def team(name, /, **fields):
    return {"type": "team", "league": "x", "team": name} | fields


def settings(**values):
    return {"type": "league", "league": "x", "settings": values}


DELETE = {"type": "delete", "league": "x"}
S = [game(1, "A", "B"), game(2, "B", "C"), game(3, "C", "A")]


def decoded(records, offsets=None, scanned=None):
    """Decode events, arrays of them, or bytes, as records at these offsets of one partition."""
    values = [each if isinstance(each, bytes) else orjson.dumps(each) for each in records]
    offsets = np.array(range(len(values)) if offsets is None else offsets, np.int64)
    sent = np.full(len(values), NOW_MS)
    return decode(values, Arrivals(sent << PARTITION_BITS, offsets << INDEX_BITS, sent), scanned)


def batch(events, offsets=None, league="x"):
    result = decoded(events, offsets)
    assert result.rejects == []
    return result.batches[league]


def league_of(*events):
    """A league that took the events one at a time."""
    league = League("x")
    for offset, event in enumerate(events):
        league.apply(batch([event], [offset]))
    return league


def clean_replay(events):
    """A league that took the events all at once."""
    league = League(events[0]["league"])
    league.apply(batch(events, league=league.id))
    return league


def ratings(league, method="elo", field="rating"):
    table = rank(league, method).table()
    return dict(zip(table["team"], table[field], strict=True))
