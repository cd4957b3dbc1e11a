"""A Faust app that follows Rankwire's rankings, and announces each new leader.

RANKWIRE_KAFKA=localhost:9092 python examples/follow_rankings.py worker --without-web
"""

import os

import faust

PREFIX = os.environ.get("RANKWIRE_PREFIX", "rankwire")

app = faust.App(
    "rankings-follower",
    broker=[f"kafka://{server}" for server in os.environ["RANKWIRE_KAFKA"].split(",")],
    topic_disable_leader=True,
)
rankings = app.topic(
    f"{PREFIX}.rankings", key_serializer="raw", value_serializer="json", allow_empty=True
)
latest = {}
"""By `LEAGUE/METHOD`, the version and the leader of the last ranking."""


@app.agent(rankings)
async def announce(records):
    async for key, ranking in records.items():
        version, leader = latest.get(key, (0, None))
        if ranking is None:  # A tombstone: the league was deleted, or dropped the method.
            latest.pop(key, None)
        elif ranking["version"] > version:  # A record may come twice, or after a later one.
            first = next((entry["name"] for entry in ranking["rankings"]), None)
            latest[key] = ranking["version"], first
            if first not in (None, leader):
                print(f"{first} now leads {key.decode()}", flush=True)


if __name__ == "__main__":
    app.main()
