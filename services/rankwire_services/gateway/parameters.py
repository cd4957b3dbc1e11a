"""What routes are given, and how they answer."""

from typing import Annotated, Any

import msgspec
import orjson
from litestar import Response
from litestar.di import NamedDependency
from litestar.params import QueryParameter, SkipValidation

from rankwire.ratings.ranking import Method
from rankwire_services.gateway.copies import Copy
from rankwire_services.gateway.state import Gateway

MAX_LIMIT = 10_000
MAX_INTEGER = 2**53

TheGateway = NamedDependency[SkipValidation[Gateway]]
TheCopy = NamedDependency[SkipValidation[Copy]]
"""That of the league in the path."""

Limit = Annotated[int, QueryParameter(ge=1, le=MAX_LIMIT, description="The size of a page.")]
SmallLimit = Annotated[int, QueryParameter(ge=1, le=1000, description="How many to give.")]
Offset = Annotated[int, QueryParameter(ge=0, le=MAX_INTEGER, description="How many to skip.")]
RatingMethod = Annotated[Method, QueryParameter(description="The rating method.")]
Other = Annotated[bool, QueryParameter(description="Add each team's standing by the other method.")]
Search = Annotated[str, QueryParameter(max_length=256, description="A part of an id or a name.")]
TeamId = Annotated[str, QueryParameter(description="A team's id, or an alias.")]
OptionalTeamId = Annotated[str | None, QueryParameter(description="A team's id, or an alias.")]


def answer(body: Any, status: int = 200) -> Response[Any]:
    content = orjson.dumps(body if isinstance(body, dict) else msgspec.to_builtins(body))
    return Response(content, status_code=status, media_type="application/json")
