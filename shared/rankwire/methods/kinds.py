"""The registered methods of each kind. Importing this loads them all."""

from typing import Any

from rankwire.methods.protocols import Forecasting, Method, Sequential
from rankwire.methods.registry import METHODS, method_class


def _of(kind: Any) -> dict[str, Any]:
    return {name: method_class(name) for name in METHODS if issubclass(method_class(name), kind)}


EVERY_METHOD: dict[str, type[Method]] = _of(Method)
FORECASTING: dict[str, type[Forecasting]] = _of(Forecasting)
SEQUENTIAL: dict[str, type[Sequential]] = _of(Sequential)
