"""Writes the dashboards: `python -m deploy.grafana.generate`.

Every process exports every metric, so each query sums over instances or takes the worst.
"""

from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.common import (
    BigValueColorMode,
    BigValueGraphMode,
    DataSourceRef,
    TooltipDisplayMode,
)
from grafana_foundation_sdk.models.dashboard import (
    DashboardCursorSync,
    DashboardLinkType,
    Threshold,
    ThresholdsMode,
)

FOLDER = Path(__file__).with_name("dashboards")
_SOURCE = DataSourceRef(type_val="prometheus", uid="prometheus")
_Rows = Mapping[str, Sequence[stat.Panel | timeseries.Panel]]


def rate(counter: str, by: str = "") -> str:
    grouping = f" by ({by}) " if by else ""
    return f"sum{grouping}(rate({counter}[$__rate_interval]))"


def quantiles(histogram: str, labels: str = "") -> dict[str, str]:
    buckets = rate(f"{histogram}_bucket{labels}", by="le")
    return {
        "median": f"histogram_quantile(0.5, {buckets})",
        "99th percentile": f"histogram_quantile(0.99, {buckets})",
    }


def mean(histogram: str) -> str:
    return f"{rate(f'{histogram}_sum')} / {rate(f'{histogram}_count')}"


def figure(
    title: str, meaning: str, query: str, unit: str = "short", *, colors: Mapping[int, str] = {}
) -> stat.Panel:
    """One number. `colors` gives the color from each value up, the lowest first."""
    steps = [Threshold(value or None, color) for value, color in (colors or {0: "blue"}).items()]
    return (
        stat.Panel()
        .title(title)
        .description(meaning)
        .datasource(_SOURCE)
        .with_target(prometheus.Dataquery().ref_id("A").expr(query).instant())
        .unit(unit)
        .thresholds(dashboard.ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps(steps))
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .color_mode(BigValueColorMode.BACKGROUND if colors else BigValueColorMode.VALUE)
        .graph_mode(BigValueGraphMode.NONE)
        .span(4)
        .height(4)
    )


def chart(title: str, meaning: str, queries: Mapping[str, str], unit: str) -> timeseries.Panel:
    """Lines over time. `queries` is by legend."""
    panel = (
        timeseries.Panel()
        .title(title)
        .description(meaning)
        .datasource(_SOURCE)
        .unit(unit)
        .min(0)
        .fill_opacity(10)
        .legend(common.VizLegendOptions().show_legend(True))
        .tooltip(common.VizTooltipOptions().mode(TooltipDisplayMode.MULTI))
        .span(8)
        .height(8)
    )
    for letter, (legend, query) in zip("ABCD", queries.items(), strict=False):
        panel.with_target(prometheus.Dataquery().ref_id(letter).expr(query).legend_format(legend))
    return panel


def board(name: str, rows: _Rows) -> str:
    """The dashboard as JSON. `rows` is by title."""
    others = dashboard.DashboardLink("Rankwire").type(DashboardLinkType.DASHBOARDS)
    # The SDK's default hides the link in a menu.
    others.build().placement = None  # type: ignore[assignment]
    result = (
        dashboard.Dashboard(f"Rankwire {name}")
        .uid(f"rankwire-{name}")
        .tags(["rankwire"])
        .link(others.tags(["rankwire"]).keep_time(True))
        .tooltip(DashboardCursorSync.CROSSHAIR)
        .time("now-30m", "now")
        .refresh("10s")
    )
    ids = count(1)
    for title, panels in rows.items():
        result.with_row(dashboard.Row(title).id(next(ids)))
        for panel in panels:
            result.with_panel(panel.id(next(ids)))
    return JSONEncoder(sort_keys=True, indent=2).encode(result.build()) + "\n"


_NONE_IS_GOOD = {0: "green", 1: "red"}
_API = '{route=~"/v1/.+"}'
_LAG = "max(rankwire_lag_seconds)"
_UNPUBLISHED = "max(rankwire_unpublished_age_seconds)"

# fmt: off
_PIPELINE: _Rows = {
    "Are the rankings fresh?": [
        figure("Alerts firing", "Each has an entry in docs/runbook.md.",
               'count(ALERTS{alertname=~"Rankwire.+", alertstate="firing"}) or vector(0)',
               colors=_NONE_IS_GOOD),
        figure("Behind the log", "How far behind the slowest partition is. Elo is this old.",
               _LAG, "s", colors={0: "green", 5: "orange", 30: "red"}),
        figure("Oldest unpublished change", "How long a change has waited for a worker.",
               _UNPUBLISHED, "s", colors={0: "green", 10: "orange", 60: "red"}),
        figure("Partitions replaying", "Redis lost data, and is being rebuilt from the log.",
               "sum(rankwire_partitions_replaying)", colors=_NONE_IS_GOOD),
        figure("Dead letters, last hour", "List them with `rankwire dead-letters`.",
               'round(sum(increase(rankwire_events_total{outcome="rejected"}[1h])))',
               colors={0: "green", 1: "orange"}),
        figure("Events a second", "Each counts once, where its league is owned.",
               rate('rankwire_events_total{outcome!="forwarded"}')),
    ],
    "Events": [
        chart("Events by outcome", "Forwarded events came on another league's partition.",
              {"{{outcome}}": rate("rankwire_events_total", by="outcome")}, "ops"),
        chart("Records waiting", "On the events topic. One record may hold many events.",
              {"records": "sum(rankwire_lag_records)"}, "short"),
        chart("Freshness", "A ranking on the topic is behind by the sum of the two.",
              {"behind the log": _LAG, "oldest unpublished change": _UNPUBLISHED}, "s"),
    ],
    "Commits": [
        chart("Event to commit", "From the append of a batch's oldest record to its commit.",
              quantiles("rankwire_event_to_commit_seconds"), "s"),
        chart("Commit time", "Writing one batch to Redis.",
              quantiles("rankwire_commit_seconds"), "s"),
        chart("Failed commits and rebalances", "A batch that fails is read again, not lost.",
              {"{{cause}}": rate("rankwire_commit_failures_total", by="cause"),
               "rebalance": rate("rankwire_rebalances_total")}, "ops"),
    ],
    "Gateway": [
        chart("Requests by status", "Calls to the API, over all gateways.",
              {"{{status}}": rate(f"rankwire_http_requests_total{_API}", by="status")}, "reqps"),
        chart("Request time", "A request that asks to wait includes its wait.",
              quantiles("rankwire_http_request_seconds", _API), "s"),
        chart("Subscribers", "Open streams of server-sent events.",
              {"subscribers": "sum(rankwire_subscribers)"}, "short"),
    ],
    "Processes": [
        chart("Instances and partitions", "Every partition should be loaded by one processor.",
              {"{{service}}": 'sum by (service) (up{job="rankwire"})',
               "partitions loaded": "sum(rankwire_partitions)"}, "short"),
        chart("CPU of the busiest instance", "A processor near one core needs another beside it.",
              {"{{service}}": "max by (service) "
               '(rate(process_cpu_seconds_total{job="rankwire"}[$__rate_interval]))'},
              "percentunit"),
        chart("Memory of the largest instance", "Each holds the leagues that it works on.",
              {"{{service}}": 'max by (service) (process_resident_memory_bytes{job="rankwire"})'},
              "bytes"),
    ],
}

_MODELS: _Rows = {
    "Are the rankings right?": [
        figure("Leagues", "Over all processors.", "sum(rankwire_leagues)"),
        figure("Broken leagues", "Their events go to the dead letters.",
               "sum(rankwire_leagues_broken)", colors=_NONE_IS_GOOD),
        figure("Failed solves, last hour", "The last good ranking stays published.",
               "round(sum(increase(rankwire_solve_failures_total[1h])))", colors=_NONE_IS_GOOD),
        figure("Rebuilds, last hour", "Each publishes one league's Elo and Massey rankings.",
               "round(sum(increase(rankwire_rebuilds_total[1h])))"),
        figure("Corrections, last hour", "Events that changed a game already known.",
               'round(sum(increase(rankwire_events_total{outcome="corrected"}[1h])))'),
        figure("Stale events, last hour", "They lost to a higher revision, and changed nothing.",
               'round(sum(increase(rankwire_events_total{outcome="stale"}[1h])))'),
    ],
    "Elo": [
        chart("Forecast log loss", "Over each league's latest games. Lower is better.",
              {"mean of rebuilt leagues": mean("rankwire_forecast_log_loss"),
               "a coin toss": "ln(vector(2))"}, "none").span(12).decimals(3),
        chart("Games refolded", "A late or changed game has all later ones rated again.",
              {"games": rate("rankwire_games_refolded_total")}, "ops").span(12),
    ],
    "Massey": [
        chart("Solve time", "Ranking one league.", quantiles("rankwire_solve_seconds"), "s"),
        chart("Iterations", "Conjugate gradient steps. Loosely connected leagues take more.",
              quantiles("rankwire_solve_iterations"), "short"),
        chart("Residual", "Relative, at the end of a solve.",
              quantiles("rankwire_solve_residual"), "sci"),
    ],
}
# fmt: on


def dashboards() -> dict[Path, str]:
    boards = {"pipeline": _PIPELINE, "models": _MODELS}
    return {FOLDER / f"{name}.json": board(name, rows) for name, rows in boards.items()}


if __name__ == "__main__":
    for path, text in dashboards().items():
        path.write_text(text)
