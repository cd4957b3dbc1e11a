"""Late, repeated, corrected, voided and bad contests, in arrays or not, on any partition."""

import threading
from collections import defaultdict
from contextlib import contextmanager

import orjson

from tests.core import feeds

LEAGUES = [f"league-{number}" for number in range(6)]
BAD = "bad-on-purpose"
"""Every bad event holds this, so that the witness need not ask the code which are bad."""


class Feed:
    """It keeps the order of sending, which is what the ratings must follow.

    Kafka keeps that order within a partition. So a league moves to another only once all its
    records are acknowledged, as a careful client's would, and not while the clock is behind.
    """

    def __init__(self, stack, random):
        self.sent = defaultdict(list)
        """Each league's good events, in the order of sending."""
        self.may_move = True
        self.partitions = stack.settings["shards"]
        self._producer = stack.kafka.producer({"topic.metadata.refresh.interval.ms": 500})
        self._topic = stack.topic("events")
        self._random = random
        self._places = dict.fromkeys(LEAGUES, 0)
        self._unacknowledged = set()
        self._count = 0
        self._lost = []

    @contextmanager
    def flowing(self):
        done = threading.Event()
        thread = threading.Thread(target=self._flow, args=[done])
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
        assert not self._producer.flush(60) and not self._lost

    def _flow(self, done):
        random = self._random
        # The wait comes after the acknowledgements, so the next record has a later millisecond.
        while self._producer.poll(0) >= 0 and not done.wait(0.005):
            league = random.choice(LEAGUES)
            is_settled = all(league not in leagues for _, leagues in self._unacknowledged)
            if self.may_move and is_settled and random.random() < 0.3:
                self._places[league] = random.randrange(self.partitions)
            beside = [each for each in LEAGUES if self._places[each] == self._places[league]]
            if random.random() < 0.01:
                events, record = [], f'{{"{BAD}'.encode()
            elif random.random() < 0.15:
                events = [self._event(random.choice(beside)) for _ in range(random.randrange(8))]
                record = orjson.dumps(events)
            else:
                events = [self._event(league)]
                record = orjson.dumps(events[0])
            self._send(record, self._places[league], events)

    def _send(self, record, partition, events):
        waiting = self._count, frozenset(event["league"] for event in events)

        def delivered(error, _):
            self._unacknowledged.discard(waiting)
            self._lost += [error] if error else []

        self._unacknowledged.add(waiting)
        self._producer.produce(self._topic, record, partition=partition, on_delivery=delivered)
        for event in events:
            if event.get("note") != BAD:
                self.sent[event["league"]].append(event)

    def _event(self, league):
        random, self._count = self._random, self._count + 1
        number = self._count // 8 - random.randrange(30)
        names = [f"t{each}" for each in random.sample(range(12), 2)]
        game = feeds.game(
            number,
            *names,
            *random.choices(range(5), k=2),
            day=number // 20 - 3000,
            revision=random.randrange(3),
            season=number // 300,
            status=random.choice(["final"] * 8 + ["in_progress", "void"]),
        )
        players = [f"t{each}" for each in random.sample(range(12), 6)]
        sides = [
            {"team": team, "place": random.randrange(4)} for team in (players[:2], *players[2:])
        ]
        race = game | dict.fromkeys(["home", "away", "home_score", "away_score"]) | {"sides": sides}
        methods = random.choice([["elo", "massey"], ["skill", "massey", "elo"]])
        others = [
            (0.1, game | {"home": players[:2], "away": players[2:5], "game_weight": 2}),
            (0.05, race),
            (0.005, race | {"sides": sides * 2, "status": "final", "note": BAD}),
            (0.02, game | {"home_score": -1, "note": BAD}),
            (0.02, feeds.team(names[0], aliases=names[1 : random.randrange(3)], group=number % 2)),
            (
                0.005,
                feeds.settings(
                    elo={"k": random.choice([20, 32]), "regress": 0.25}, methods=methods
                ),
            ),
            (0.001, feeds.DELETE),
        ]
        event = next((other for chance, other in others if random.random() < chance), game)
        return event | {"league": league}
