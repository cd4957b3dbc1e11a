"""One league's rankings: computed from its copy, and put on the rankings topic."""

import orjson
import structlog

from rankwire.forecasts import elo_log_loss
from rankwire.limits import MAX_RECORD_BYTES
from rankwire.ratings.league import League
from rankwire.ratings.ranking import METHODS, Method, Ranking, rank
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
                overwritten = self._whole and request.seen >= self._offset
                if league.version != self._version or overwritten:
                    self._publish(league)
        except FatalError:
            raise
        except Exception:
            metrics.SOLVE_FAILURES.inc()
            logger.exception("a league cannot be loaded", league=self._replica.league.id)
            self._replica = Replica(self._context.store, self._replica.league.id)

    def _publish(self, league: League) -> None:
        shard, records = self._context.store.shard_of(league.id), []
        for method in METHODS:
            try:
                value = _fitted(_ranking(league, method)) if league.exists else None
                records.append(
                    Outgoing(Topic.RANKINGS, shard, f"{league.id}/{method}".encode(), value)
                )
            except Exception:  # The method's last good ranking stays published.
                metrics.SOLVE_FAILURES.inc()
                logger.exception("a ranking cannot be computed", league=league.id, method=method)
        self._offset = max(self._context.log.send(records), default=self._offset)
        self._version, self._whole = league.version, len(records) == len(METHODS)
        metrics.REBUILDS.inc()
        if (loss := elo_log_loss(league)) is not None:
            metrics.FORECAST_LOG_LOSS.observe(loss)


def _ranking(league: League, method: Method) -> Ranking:
    if method == "elo":
        return rank(league, method)
    with metrics.SOLVE.time():
        ranking = rank(league, method)
    assert ranking.fit is not None
    metrics.SOLVE_ITERATIONS.observe(ranking.fit.iterations)
    metrics.SOLVE_RESIDUAL.observe(ranking.fit.residual)
    return ranking


def _fitted(ranking: Ranking) -> bytes:
    """The document, cut to the top teams and to the record limit."""
    document = ranking.document(limit=PUBLISHED_TEAMS)
    while len(value := orjson.dumps(document)) > MAX_RECORD_BYTES:
        del document["rankings"][len(document["rankings"]) * 9 // 10 :]
    return value
