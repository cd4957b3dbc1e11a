import contextlib
import json
from pathlib import Path
from unittest import SkipTest

import jsonschema_rs
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from rankwire_services.gateway import schemas
from tests.gateway.api import League, first

FOLDER = Path(__file__).parents[2] / "docs" / "schemas"
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


def test_the_published_schemas_are_current():
    published = {path.name: path.read_bytes() for path in FOLDER.iterdir()}
    assert published == schemas.files(), schemas.__doc__


def test_real_records_match_their_schemas(league):
    def matches(topic, record):
        return jsonschema_rs.is_valid(json.loads((FOLDER / f"{topic}.json").read_text()), record)

    events = [league.game(1), league.event("team", team="A"), league.event("league", preset="nfl")]
    assert matches("events", events) and matches("events", events[0])
    assert not matches("events", league.game(1, score=(-1, 0)))
    league.post(*events)
    with league.subscribe(method="massey") as stream:
        assert matches("rankings", first(stream, "ranking"))
        league.post(league.game(1, status="void"))
        assert matches("updates", first(stream, "update"))


@pytest.mark.parametrize("mode", list(GenerationMode))
def test_schemathesis_finds_no_5xx_and_no_mismatch(embedded, http, mode):
    league = League(http)
    league.post(
        *(league.game(n, "A", "BCD"[n % 3], (n % 4, 1), n + 1, season=2024) for n in range(12)),
        league.game("live", status="in_progress"),
        league.game("next", "new", status="scheduled", stage="cup"),
        {"league": league.id, "game_id": "gone", "status": "void"},
    )
    api = schemathesis.openapi.from_dict(http.get("/openapi.json").json())
    succeeded = set()
    for operation in (found.ok() for found in api.get_all_operations()):

        @seed(1)
        @settings(max_examples=20, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode), st.booleans())
        def check(case, real):
            # Made-up names only ever get 404, so some cases take real ones. A stream never ends.
            if real and "{league}" in case.path and not case.path.endswith("/stream"):
                names = {"league": league.id, "team": "A", "id": "A", "home": "A", "away": "B"}
                names |= {"game": "1"} | ({"id": "1"} if case.path.endswith("/game") else {})
                for given_ in (case.path_parameters, case.query):
                    if isinstance(given_, dict):
                        given_.update({name: names[name] for name in names.keys() & given_.keys()})
                if case.path.endswith(("/preview", "/import")):
                    case.body = b"date,home,away,home_score,away_score\n2025-01-01,A,B,1,0\n"
            elif case.path.endswith("/stream"):
                case.path_parameters = {"league": "no-such"}
            if case.call_and_validate(embedded.url, checks=CHECKS).status_code < 300:
                succeeded.add(case.path)

        with contextlib.suppress(SkipTest, Unsatisfiable):  # It takes nothing that can be wrong.
            check()
    if mode == GenerationMode.POSITIVE:
        assert api.raw_schema["paths"].keys() - succeeded == {"/v1/leagues/{league}/stream"}
