"""A gateway as its users call it."""

import contextlib
import secrets

import httpx
import orjson
from httpx_sse import EventSource


def client(server, **options):
    return httpx.Client(base_url=server.url, trust_env=False, timeout=60, **options)


class League:
    """A league of the test's own."""

    def __init__(self, http):
        self.http, self.id = http, f"t{secrets.token_hex(4)}"
        self.path = f"/v1/leagues/{self.id}"

    def game(self, game_id, home="A", away="B", score=(1, 0), day=1, **fields):
        return {
            "league": self.id, "game_id": game_id, "played_at": f"2024-01-{day:02}", "home": home,
            "away": away, "home_score": score[0], "away_score": score[1],
        } | fields  # fmt: skip

    def event(self, kind, **fields):
        return {"type": kind, "league": self.id} | fields

    def post(self, *events):
        """Send events, and return the answer once they are applied."""
        return self.http.post("/v1/events?wait=true", json=events).raise_for_status().json()

    def ask(self, route, headers=None, **parameters):
        return self.http.get(f"{self.path}/{route}", params=parameters, headers=headers)

    def get(self, route, **parameters):
        return self.ask(route, **parameters).raise_for_status().json()

    def ratings(self, **parameters):
        entries = self.get("rankings", limit=10_000, **parameters)["rankings"]
        return {entry["team"]: entry["rating"] for entry in entries}

    @contextlib.contextmanager
    def subscribe(self, after=None, **parameters):
        """Give an iterator of each event's name, id and data."""
        headers = {} if after is None else {"Last-Event-ID": str(after)}
        path = f"{self.path}/stream"
        with self.http.stream("GET", path, params=parameters, headers=headers) as response:
            events = EventSource(response.raise_for_status()).iter_sse()
            yield ((e.event, int(e.id), orjson.loads(e.data)) for e in events if e.data)


def first(events, name, **fields):
    """The data of the next event that has this name and these fields."""
    return next(d for kind, _, d in events if kind == name and fields.items() <= d.items())


def detail(response, status):
    """The text of a problem, which must have this status."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]
