"""The OpenAPI document: Litestar's paths, with schemas from the msgspec types themselves."""

from importlib.metadata import version
from typing import Any

import msgspec
from litestar import Litestar
from litestar.openapi import OpenAPIConfig
from litestar.openapi.spec import Reference, Schema
from litestar.plugins import OpenAPISchemaPlugin
from litestar.typing import FieldDefinition

from rankwire.answers.responses import GameChange, Problem
from rankwire_services.gateway import problems
from rankwire_services.gateway.owner_routes import FILE_TYPE
from rankwire_services.gateway.schemas import Events, components
from rankwire_services.log.messages import Update

_REFERENCE = "#/components/schemas/{name}"
_TEXT = {"schema": {"type": "string"}}


class Structs(OpenAPISchemaPlugin):
    """Leaves Structs to msgspec, as Litestar knows neither UNSET nor `extra_json_schema`."""

    def __init__(self) -> None:
        self.found: dict[type, None] = {}

    @staticmethod
    def is_plugin_supported_type(value: Any) -> bool:
        return isinstance(value, type) and issubclass(value, msgspec.Struct)

    def to_openapi_schema(self, field_definition: FieldDefinition, schema_creator: Any) -> Any:
        self.found[field_definition.annotation] = None
        name = field_definition.annotation.__name__
        return Schema(all_of=[Reference(_REFERENCE.format(name=name))])


def document(routes: list[Any], dependencies: dict[str, Any]) -> dict[str, Any]:
    structs = Structs()
    config = OpenAPIConfig(
        "Rankwire",
        version("rankwire"),
        description="Live game results in, rankings and forecasts out.",
        use_handler_docstrings=True,
        operation_id_creator=lambda handler, *_: handler.handler_name,
    )
    app = Litestar(
        routes,
        dependencies=dependencies,
        plugins=[structs],
        openapi_config=config,
        logging_config=None,
    )
    described: dict[str, Any] = app.openapi_schema.to_schema()
    types = [Events, Problem, GameChange, Update, *structs.found]
    (events, problem, *_), schemas = components(types, _REFERENCE)
    described["components"] = {
        "schemas": schemas,
        "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
    }
    described["security"] = [{}, {"token": []}]

    error = {"description": "A problem.", "content": {problems.MEDIA_TYPE: {"schema": problem}}}
    for path in described["paths"].values():
        for operation in path.values():
            operation["responses"].pop("400", None)
            operation["responses"] |= {"4XX": error, "503": error}
    posting = described["paths"]["/v1/events"]["post"]
    posting["responses"]["200"] = posting["responses"]["202"] | {"description": "Applied."}
    content = {"application/json": {"schema": events}, "application/x-ndjson": _TEXT}
    posting["requestBody"] = {"required": True, "content": content}
    for route in ("preview", "import"):
        content = {FILE_TYPE: {"schema": {"type": "string", "format": "binary"}}}
        uploading = described["paths"][f"/v1/leagues/{{league}}/{route}"]["post"]
        uploading["requestBody"] = {"required": True, "content": content}
    rankings = described["paths"]["/v1/leagues/{league}/rankings"]["get"]
    rankings["responses"]["304"] = {"description": "The page still has this ETag."}
    return described
