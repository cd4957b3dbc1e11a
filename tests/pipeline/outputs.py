"""What a stack has published, as a plain Kafka client sees it."""

import orjson

from tests.servers import eventually


def by_team(document):
    return {entry["team"]: entry["rating"] for entry in document["rankings"]}


def published(stack, key):
    """Every record with this key on the rankings topic; None for a tombstone."""
    records = [each for each in stack.read("rankings") if each.key() == key.encode()]
    return [each.value() and orjson.loads(each.value()) for each in records]


def updates(stack, league):
    return [orjson.loads(r.value()) for r in stack.read("updates") if r.key() == league.encode()]


def current_ranking(stack, league, method):
    """Wait until all is applied and published, and return the newest ranking."""
    stack.wait_applied()
    version = max(update["version"] for update in updates(stack, league))

    def newest():
        documents = published(stack, f"{league}/{method}")
        return documents and documents[-1] and documents[-1]["version"] == version and documents[-1]

    return eventually(newest)


def refusal(stack, role="processor", **settings):
    """Start a service that must stop by itself, and return what it said."""
    service = stack.serve(role, wait=False, **settings)
    assert service.wait(60) == 1
    assert "Traceback" not in service.output()
    return service.output()
