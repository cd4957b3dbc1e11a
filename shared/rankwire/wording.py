"""Types put into words, for messages."""

from typing import Any

from msgspec import inspect


def allowed(annotation: Any) -> str:
    """Say in words which values a setting of this type takes."""
    return _describe(inspect.type_info(annotation))


def _describe(kind: inspect.Type) -> str:
    match kind:
        case inspect.UnionType(types=options):
            return " or ".join(filter(None, map(_describe, options)))
        case inspect.FloatType(ge=low, le=high) | inspect.IntType(ge=low, le=high):
            return f"a number from {low:,} to {high:,}"
        case inspect.LiteralType(values=values):
            return "one of " + ", ".join(map(str, values))
        case inspect.VarTupleType(item_type=item):
            return f"a list, in which each is {_describe(item)}"
        case inspect.BoolType():
            return "true or false"
        case inspect.Metadata(extra_json_schema={"description": str(description)}):
            return description
    return ""
