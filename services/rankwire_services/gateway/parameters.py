"""What routes are given, and how they answer."""

from collections import Counter
from functools import cache
from typing import Annotated, Any

import msgspec
import orjson
from litestar import Request, Response
from litestar.di import NamedDependency
from litestar.exceptions import ClientException
from litestar.params import QueryParameter, SkipValidation

from rankwire.columns.times import parse_time
from rankwire.errors import RankwireError, unknown
from rankwire.limits import MAX_PLAYERS
from rankwire.settings import MethodName
from rankwire_services.gateway.copies import Copy
from rankwire_services.gateway.state import Gateway

MAX_LIMIT = 10_000
MAX_INTEGER = 2**53

TheGateway = NamedDependency[SkipValidation[Gateway]]
TheRequest = Request[Any, Any, Any]
TheCopy = NamedDependency[SkipValidation[Copy]]
"""That of the league in the path."""

Limit = Annotated[int, QueryParameter(ge=1, le=MAX_LIMIT, description="The size of a page.")]
SmallLimit = Annotated[int, QueryParameter(ge=1, le=1000, description="How many to give.")]
Offset = Annotated[int, QueryParameter(ge=0, le=MAX_INTEGER, description="How many to skip.")]
RatingMethod = Annotated[
    MethodName | None, QueryParameter(description="By default, the league's first.")
]
Other = Annotated[bool, QueryParameter(description="Add each team's rating by the next method.")]
Search = Annotated[str, QueryParameter(max_length=256, description="A part of an id or a name.")]
TeamId = Annotated[str, QueryParameter(description="A team's id, or an alias.")]
Lineup = Annotated[
    list[str], QueryParameter(max_items=MAX_PLAYERS, description="A team. Repeat it for a line-up.")
]
OptionalTeamId = Annotated[str | None, QueryParameter(description="A team's id, or an alias.")]
Before = Annotated[str | None, QueryParameter(description="Leave out games from this time on.")]


async def refuse_unasked_parameters(request: Request[Any, Any, Any]) -> None:
    """A parameter that is ignored, or all but its last value, would change the question."""
    may_repeat = _query_parameters(request.route_handler)
    for name, count in Counter(name for name, _ in request.query_params.multi_items()).items():
        if name not in may_repeat and not name.startswith("_"):
            taken = ", ".join(may_repeat) or "none"
            problem = unknown("query parameter", name, may_repeat)
            raise ClientException(f"{problem} This route takes {taken}.")
        if count > 1 and not may_repeat.get(name, True):
            raise ClientException(f"{name} is given {count} times, and may not repeat.")


@cache
def _query_parameters(route: Any) -> dict[str, bool]:
    """Each one's name, and whether it may repeat."""
    # A dependency may take parameters of its own.
    providers = route.resolve_dependencies()
    parameters = dict(route.parsed_fn_signature.parameters)
    for name in parameters.keys() & providers.keys():
        parameters |= providers[name].parsed_fn_signature.parameters
    return {
        name: field.is_non_string_sequence
        or any(inner.is_non_string_sequence for inner in field.inner_types)
        for name, field in parameters.items()
        if isinstance(field.kwarg_definition, QueryParameter)
    }


def time_of(before: str | None) -> int | None:
    try:
        return None if before is None else parse_time(before)
    except RankwireError as error:
        raise ClientException(f"before is not valid: {error}") from None


def answer(body: Any, status: int = 200) -> Response[Any]:
    content = orjson.dumps(body if isinstance(body, dict) else msgspec.to_builtins(body))
    return Response(content, status_code=status, media_type="application/json")
