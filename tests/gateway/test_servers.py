"""A gateway on real Kafka and Redis, with the processor as another process."""

from rankwire.limits import MAX_RECORD_BYTES
from rankwire_services.log.protocol import shard_of
from tests.gateway.api import League, client, detail, first
from tests.servers import Redis, Stack, eventually


def test_records_fit_and_the_status_follows_a_processor_elsewhere(stack):
    gateway = stack.serve("gateway")
    with client(gateway) as http:
        league = League(http)
        games = [league.game(n, f"h{n % 50}", f"a{n % 50}") for n in range(20_000)]
        padded = league.game("padded", notes="x" * 2_000_000)
        assert http.post("/v1/events", json=[*games, padded, {}]).status_code == 202
        behind = http.get("/v1/status").json()
        assert 0 < behind["lag_seconds"] < 60
        stack.serve("processor")
        sizes = [len(record.value()) for record in stack.read("events")]
        assert max(sizes) <= MAX_RECORD_BYTES < sum(sizes)
        assert (behind["lag_records"], behind["events"]) == (len(sizes), 0)

        stack.send([b"oops"])
        league.post(league.game("last"))
        stack.wait_applied()
        status = http.get("/v1/status").json()
        assert (status["lag_records"], status["lag_seconds"]) == (0, 0)
        assert (status["events"], status["dead_letters"]) == (20_002, 2)
        assert league.ratings() == stack.elo(league.id)
        letters = http.get("/v1/dead-letters").json()["dead_letters"]
        assert [(each["value"], each["topic"]) for each in letters] == [
            ("oops", stack.topic("events")),
            ("{}", None),
        ]


def test_an_outage_is_a_503_and_subscribers_outlast_it(tmp_path, kafka):
    with Redis(tmp_path / "redis") as redis, Stack(tmp_path / "stack", kafka, redis) as stack:
        processor, gateway = stack.serve("processor", wait=False), stack.serve("gateway")
        with client(gateway) as http:
            league = League(http)
            league.post(league.game(1))
            with league.subscribe() as events:
                next(events)
                redis.terminate()
                answer = league.ask("rankings")
                assert "unavailable" in detail(answer, 503)
                assert answer.headers["retry-after"] == "1"
                browser = league.ask("stream", headers={"Accept": "text/event-stream"})
                assert browser.status_code == 200, "Or an EventSource would give up for good."
                assert browser.text.startswith("retry: 1000\n: Redis is unavailable")
                assert "Redis" in detail(http.get("/readyz"), 503)
                assert http.get("/healthz").status_code == 200
                redis.start()
                league.post(league.game(2, "C", "D"))
                assert first(events, "ranking", total=4)

                processor.kill()
                state = f"{stack.prefix}:{{{shard_of(league.id, 12)}}}:state"
                stack.store.hset(state, "replay_until", 10**6)
                assert league.get("rankings")["stale"] is league.get("games")["stale"] is True
                assert first(events, "ranking", stale=True)
                detail(league.ask("export"), 503)
                names = (f"x{n}" for n in range(1000))
                neighbour = next(n for n in names if shard_of(n, 12) == shard_of(league.id, 12))
                assert "replayed" in detail(http.get(f"/v1/leagues/{neighbour}/rankings"), 503)

                gateway.terminate()
                assert all(name == "ranking" for name, _, _ in events), "The stream ends cleanly."


def test_a_post_that_the_log_refuses_is_a_503(stack):
    with client(stack.serve("gateway")) as http:
        stack.kafka.delete_topics(stack.topic("events"))
        eventually(lambda: not stack.kafka.end_offsets(stack.topic("events")))
        answer = http.post("/v1/events", json=League(http).game(1))
        assert "unavailable" in detail(answer, 503)
        assert answer.headers["retry-after"] == "1"
