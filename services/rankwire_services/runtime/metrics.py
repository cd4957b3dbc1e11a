"""The pipeline's metrics. No label holds a league or a team, so the series stay few."""

from prometheus_client import Counter, Gauge, Histogram

from rankwire.league.ledger import OUTCOMES

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)

_EVENTS = Counter("rankwire_events", "Events, by what became of them.", ["outcome"])
EVENTS = {outcome: _EVENTS.labels(outcome) for outcome in (*OUTCOMES, "forwarded")}
LAG_RECORDS = Gauge("rankwire_lag_records", "Records on this processor's partitions not yet read.")
LAG_SECONDS = Gauge("rankwire_lag_seconds", "How far behind the log the slowest partition is.")
EVENT_TO_COMMIT = Histogram(
    "rankwire_event_to_commit_seconds",
    "From the append of a batch's oldest record to the batch's commit.",
    buckets=_SECONDS,
)
REFOLDED = Counter("rankwire_games_refolded", "Games rated again after a late or changed one.")
COMMIT = Histogram("rankwire_commit_seconds", "Time to commit a batch to Redis.", buckets=_SECONDS)
_FAILURES = Counter("rankwire_commit_failures", "Batches that were not committed.", ["cause"])
COMMIT_FAILURES = {cause: _FAILURES.labels(cause) for cause in ("fenced", "outage")}
OUTAGES = Counter("rankwire_outages", "Steps that failed as Redis or the log was unavailable.")
REBALANCES = Counter("rankwire_rebalances", "Changes to this processor's partitions.")
PARTITIONS = Gauge("rankwire_partitions", "Partitions that this processor has loaded.")
REPLAYING = Gauge("rankwire_partitions_replaying", "Partitions being rebuilt from the log.")
LEAGUES = Gauge("rankwire_leagues", "Leagues on this processor's partitions.")
BROKEN_LEAGUES = Gauge("rankwire_leagues_broken", "Leagues whose events go to the dead letters.")
UNPUBLISHED = Gauge(
    "rankwire_unpublished_age_seconds", "Age of the oldest change that no ranking shows yet."
)

REBUILDS = Counter("rankwire_rebuilds", "Leagues whose rankings were published.")
SOLVE = Histogram(
    "rankwire_solve_seconds", "Time to rank a league by a fitted method.", buckets=_SECONDS
)
SOLVE_FAILURES = Counter("rankwire_solve_failures", "Rankings that could not be computed.")
SOLVE_ITERATIONS = Histogram(
    "rankwire_solve_iterations",
    "Conjugate gradient steps in a solve.",
    buckets=(1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 100_000),
)
SOLVE_RESIDUAL = Histogram(
    "rankwire_solve_residual",
    "Relative residual at the end of a solve.",
    buckets=(1e-16, 1e-15, 1e-14, 1e-13, 1e-12, 1e-11, 1e-10, 1e-8, 1e-6),
)
FORECAST_LOG_LOSS = Histogram(
    "rankwire_forecast_log_loss",
    "Log loss of Elo's pre-game forecasts over a league's recent games, at each rebuild.",
    buckets=(0.3, 0.4, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 1, 2),
)
