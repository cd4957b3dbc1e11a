"""One league's rankings: computed from its copy, and put on the rankings topic."""

import time
from collections.abc import Collection
from typing import Any

import orjson
import structlog

from rankwire.errors import UnsupportedError
from rankwire.forecasts.forecaster import recent_log_loss
from rankwire.limits import MAX_RECORD_BYTES
from rankwire.ratings.league import League
from rankwire.ratings.live import leaders
from rankwire.ratings.ranking import refusal
from rankwire_services.errors import FatalError
from rankwire_services.log.messages import Rebuild
from rankwire_services.log.protocol import Outgoing, Topic
from rankwire_services.runtime import metrics
from rankwire_services.runtime.context import Context
from rankwire_services.store.replica import Replica

PUBLISHED_TEAMS = 1000
logger = structlog.get_logger()


class Publisher:
    def __init__(self, context: Context, league: str) -> None:
        self._context = context
        self._replica = Replica(context.store, league)
        self._version = self._offset = -1
        """The version last published from here, and the offset of its last record."""
        self._methods: tuple[str, ...] = ()
        self._whole = True
        """Whether that version had every method."""

    def rebuild(self, request: Rebuild) -> None:
        """Publish the league, unless that is done or must wait. Raises only FatalError."""
        try:
            with self._context.riding_outages():
                self._replica.sync()
                league = self._replica.league
                if self._replica.stale or league.version < request.version:
                    return
                # A request made after seeing our records means that they were overwritten.
                overwritten = (self._whole or request.retired) and request.seen >= self._offset
                if league.version != self._version or overwritten:
                    self._publish(league, request.retired)
        except FatalError:
            raise
        except Exception:
            metrics.SOLVE_FAILURES.inc()
            logger.exception("a league cannot be loaded", league=self._replica.league.id)
            self._replica = Replica(self._context.store, self._replica.league.id)

    def _publish(self, league: League, retired: Collection[str]) -> None:
        methods = league.settings.methods if league.exists else ()
        values: dict[str, bytes | None] = {
            name: None for name in (*self._methods, *retired) if name not in methods
        }
        failures = 0
        for method in methods:
            try:
                values[method] = _within_record(_document(league, method))
            except Exception:  # The method's last good ranking stays published.
                failures += 1
                logger.exception("a ranking cannot be computed", league=league.id, method=method)
        shard = self._context.store.shard_of(league.id)
        records = [
            Outgoing(Topic.RANKINGS, shard, f"{league.id}/{name}".encode(), value)
            for name, value in values.items()
        ]
        self._offset = max(self._context.log.send(records), default=self._offset)
        self._version, self._methods, self._whole = league.version, methods, not failures
        metrics.SOLVE_FAILURES.inc(failures)
        metrics.REBUILDS.inc()
        if (loss := recent_log_loss(league)) is not None:
            metrics.FORECAST_LOG_LOSS.observe(loss)


def _document(league: League, method: str) -> dict[str, Any]:
    started = time.perf_counter()
    try:
        ranking = leaders(league, method, PUBLISHED_TEAMS)
    except UnsupportedError as error:
        return refusal(league, method, error)
    if ranking.effort:
        metrics.SOLVE.observe(time.perf_counter() - started)
        metrics.SOLVE_ITERATIONS.observe(ranking.effort.iterations)
        metrics.SOLVE_RESIDUAL.observe(ranking.effort.residual)
    return ranking.document()


def _within_record(document: dict[str, Any]) -> bytes:
    while len(value := orjson.dumps(document)) > MAX_RECORD_BYTES:
        del document["rankings"][len(document["rankings"]) * 9 // 10 :]
    return value
