"""Loads, or on the first run compiles, the kernels, so that no user waits for that."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import orjson
from aiokafka.record.default_records import DefaultRecordBatchBuilder

from rankwire.answers.games import describe_games, describe_history
from rankwire.answers.simulation import Sampling, simulator
from rankwire.forecasts.forecaster import Forecaster
from rankwire.forecasts.season import Scope
from rankwire.league.fields import STATUSES
from rankwire.methods.registry import ELO, METHODS
from rankwire.ratings.league import League
from rankwire.ratings.live import live_ranking
from rankwire.ratings.ranking import rank
from rankwire.wire import scanner
from rankwire.wire.decoding import decode_at
from rankwire_services.log import record_batches
from rankwire_services.log.messages import RECEIPT_HEADER
from rankwire_services.store.chunks import CHUNK_ROWS, NO_LINK, Packer, unpack

_GAME = {"league": "a", "played_at": "1970-01-01", "home_score": 1, "away_score": 0}


def warm_up() -> None:
    for step in steps():
        step()


def steps(
    *, fetches: bool = True, ranks: bool = True, answers: bool = True
) -> Iterator[Callable[[], object]]:
    """Take each before asking for the next. The first is all that it takes to apply an event.

    A processor on Kafka `fetches`, a worker `ranks`, and a gateway ranks and also `answers`.
    """
    league = League()

    def first() -> None:
        _apply(league, home=0)
        if fetches:
            _fetch()

    yield first
    yield partial(_copy, league)
    yield from _reads(league, ranks, answers)
    yield scanner.load
    yield partial(_apply, league, home=[20, 21])
    yield from _reads(league, ranks, answers)


def _apply(league: League, home: object) -> None:
    games = (
        _GAME | {"game_id": n, "home": home, "away": n, "status": STATUSES[n % 3]}
        for n in range(1, 20)
    )
    applied = league.add(decode_at(list(map(orjson.dumps, games)), now=0).batches["a"])
    assert applied.chunk
    Packer([applied.chunk]).finish(NO_LINK, 0)
    league.changes()


def _fetch() -> None:
    batch = DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, batch_size=1000)
    batch.append(0, None, None, b"{}", [(RECEIPT_HEADER, b"")])
    list(record_batches.unpack(0, 0, bytes(batch.build()), []))


def _copy(league: League) -> None:
    copy = League()
    for packed in Packer(league.snapshot(CHUNK_ROWS)).finish(NO_LINK, 0):
        copy.restore(unpack(packed))
    copy.ledger.ids.number("1")


def _reads(league: League, ranks: bool, answers: bool) -> Iterator[Callable[[], object]]:
    for method in METHODS if ranks else ():
        yield lambda method=method: rank(league, method).document()  # type: ignore[misc]
    if not answers:
        return
    yield partial(describe_games, league, np.arange(19), partial(Forecaster, league), ratings=True)
    yield partial(describe_history, league, league.team(2), 0, 1)
    yield lambda: live_ranking(league, ELO).part(slice(1))
    yield lambda: simulator(league, Scope(), Sampling(runs=1), partial(Forecaster, league)).run()
