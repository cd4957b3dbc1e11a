"""The JSON Schema of each topic's records, from the types that read and write them.

`python -m rankwire_services.gateway.schemas docs/schemas` writes them.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import orjson

from rankwire.answers.responses import RankingPage
from rankwire.league.events import Event
from rankwire_services.log.messages import Rebuild, Update
from rankwire_services.log.protocol import Topic

Events = Event | list[Event]
_RECORDS = {
    Topic.EVENTS: Events,
    Topic.UPDATES: Update,
    Topic.RANKINGS: RankingPage,
    Topic.REBUILDS: Rebuild,
}


def components(types: Sequence[Any], reference: str) -> tuple[list[Any], dict[str, Any]]:
    """A schema for each type, and the definitions that they refer to."""
    schemas, definitions = msgspec.json.schema_components(types, ref_template=reference)
    if "GameEvent" in definitions:  # msgspec requires the tag, but an event without one is a game.
        definitions["GameEvent"]["required"].remove("type")
    return list(map(_without_discriminators, schemas)), definitions


def files() -> dict[str, bytes]:
    """Each file's name and text."""
    written = {}
    for topic, record in _RECORDS.items():
        (schema,), definitions = components([record], "#/$defs/{name}")
        head = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
        whole = head | {"title": f"rankwire.{topic}"} | schema | {"$defs": definitions}
        options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
        written[f"{topic}.json"] = orjson.dumps(whole, option=options)
    return written


def _without_discriminators(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_without_discriminators, schema))
    if isinstance(schema, dict):
        return {k: _without_discriminators(v) for k, v in schema.items() if k != "discriminator"}
    return schema


if __name__ == "__main__":
    for name, text in files().items():
        Path(sys.argv[1], name).write_bytes(text)
