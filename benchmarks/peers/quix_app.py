"""Ratings in arrival order on Quix Streams: Elo or, for line-ups, openskill's Plackett-Luce.

Arguments: broker, topic, name, state folder, events.
"""

import sys

from openskill.models import PlackettLuce
from quixstreams import Application, State

broker, topic, name, folder = sys.argv[1:5]
total = int(sys.argv[5])
applied, model = 0, PlackettLuce()


def rate(game: dict, state: State) -> None:
    global applied
    if "home" in game:
        (rate_lineups if isinstance(game["home"], list) else rate_teams)(game, state)
    applied += 1
    if applied % 1_000 == 0 or applied == total:
        print("applied", applied, flush=True)


def rate_lineups(game: dict, skill: State) -> None:
    sides = [
        [model.rating(*skill.get(name, ()), name=name) for name in game[side]]
        for side in ("home", "away")
    ]
    for side in model.rate(sides, scores=[game["home_score"], game["away_score"]]):
        for player in side:
            skill.set(player.name, [player.mu, player.sigma])


def rate_teams(game: dict, elo: State) -> None:
    home, away = game["home"], game["away"]
    home_elo, away_elo = elo.get(home, 1500.0), elo.get(away, 1500.0)
    margin = game["home_score"] - game["away_score"]
    result = 1.0 if margin > 0 else 0.0 if margin < 0 else 0.5
    gain = 32 * (result - 1 / (1 + 10 ** ((away_elo - home_elo) / 400)))
    elo.set(home, home_elo + gain)
    elo.set(away, away_elo - gain)


app = Application(
    broker_address=broker,
    consumer_group=name,
    auto_offset_reset="earliest",
    state_dir=folder,
    # librdkafka otherwise rests for a second whenever its queue has been full.
    consumer_extra_config={"fetch.queue.backoff.ms": 10},
    loglevel="WARNING",
)
app.dataframe(app.topic(topic, value_deserializer="json")).update(rate, stateful=True)
app.run()
