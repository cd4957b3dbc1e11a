"""A Faust app that maps a studio's own match reports to Rankwire's events.

    RANKWIRE_KAFKA=localhost:9092 python examples/studio_events.py worker --without-web

A report on `studio.matches` looks like this:

    {"match": "m-81", "mode": "duos", "ended": "2024-09-05T20:20:00Z",
     "squads": [{"players": ["u1", "u2"], "finish": 2}, {"players": ["u3", "u4"], "finish": 1}]}
"""

import json
import logging
import os

import faust

PREFIX = os.environ.get("RANKWIRE_PREFIX", "rankwire")

app = faust.App(
    "studio-to-rankwire",
    broker=[f"kafka://{server}" for server in os.environ["RANKWIRE_KAFKA"].split(",")],
    topic_disable_leader=True,
)
matches = app.topic("studio.matches", value_serializer="raw")
events = app.topic(f"{PREFIX}.events", key_serializer="raw", value_serializer="json")


def as_event(report):
    """The match's own id and time make a report that is read twice count once."""
    return {
        "league": f"title-{report['mode']}",
        "game_id": report["match"],
        "played_at": report["ended"],
        "sides": [{"team": each["players"], "place": each["finish"]} for each in report["squads"]],
    }


@app.agent(matches)
async def forward(reports):
    async for report in reports:
        try:
            event = as_event(json.loads(report))
        except (ValueError, LookupError, TypeError):
            logging.exception("Skipping a report that cannot be mapped: %.200r", report)
            continue
        # The league is the key. The second await is for Kafka's acknowledgement, which must come
        # before Faust commits the report's offset.
        await (await events.send(key=event["league"].encode(), value=event))


if __name__ == "__main__":
    app.main()
