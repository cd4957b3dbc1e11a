"""The gateway's metrics. `route` is a path's template, so the series stay few."""

from prometheus_client import Counter, Gauge, Histogram

REQUESTS = Counter("rankwire_http_requests", "HTTP requests answered.", ["route", "status"])
REQUEST_SECONDS = Histogram(
    "rankwire_http_request_seconds",
    "From a request's arrival to the start of its answer.",
    ["route"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
)
SUBSCRIBERS = Gauge("rankwire_subscribers", "Open event streams.")
SUBSCRIBER_RESETS = Counter(
    "rankwire_subscriber_resets", "Times that a subscriber got a ranking in place of a gap."
)
