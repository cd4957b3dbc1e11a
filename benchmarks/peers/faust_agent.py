"""Elo as a Faust tutorial would write it. Arguments: broker, topic, name, Redis URL, events.

It stops applying after that many events, and then notes how many each league had.
"""

import asyncio
import sys
from collections import Counter

import faust
import uvloop
from redis.asyncio import Redis

broker, topic, name, redis_url = sys.argv[1:5]
total = int(sys.argv[5])

asyncio.set_event_loop(uvloop.new_event_loop())
app = faust.App(name, broker=f"kafka://{broker}", web_enabled=False, topic_disable_leader=True)
redis = Redis.from_url(redis_url)


@app.agent(app.topic(topic, key_serializer="raw", value_serializer="json"))
async def rate(games):
    counts = Counter()
    async for applied, game in games.enumerate(start=1):
        key, home, away = f"elo:{game['league']}", game["home"], game["away"]
        home_elo = float(await redis.hget(key, home) or 1500)
        away_elo = float(await redis.hget(key, away) or 1500)
        margin = game["home_score"] - game["away_score"]
        result = 1.0 if margin > 0 else 0.0 if margin < 0 else 0.5
        gain = 32 * (result - 1 / (1 + 10 ** ((away_elo - home_elo) / 400)))
        await redis.hset(key, mapping={home: home_elo + gain, away: away_elo - gain})
        counts[game["league"]] += 1
        if applied == total:
            await redis.hset("counts", mapping=counts)
            print("applied", applied, flush=True)
            await asyncio.Event().wait()
        elif applied % 100 == 0:
            print("applied", applied, flush=True)


faust.Worker(app, loglevel="warning", redirect_stdouts=False).execute_from_commandline()
