import csv
import gzip
from collections import Counter

import pytest


@pytest.fixture(scope="session")
def internationals(data):
    """Every international as an event, read without the product's readers."""
    with gzip.open(data / "intl_football" / "results.csv.gz", "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 49_520
    that_day = Counter()
    events = []
    for number, row in enumerate(rows):
        that_day[row["date"]] += 1
        events.append(
            {
                "league": "intl",
                "game_id": number,
                "played_at": row["date"],
                "sequence": that_day[row["date"]],
                "home": row["home_team"],
                "away": row["away_team"],
                "home_score": int(row["home_score"]),
                "away_score": int(row["away_score"]),
            }
        )
    return events
