"""The figures that benchmarks report, each beside its target."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from benchmarks.samples import Sample


@dataclass(frozen=True)
class Row:
    """The median `figure` of some runs, and their `spread`. With no target, `met` is None."""

    name: str
    figure: float
    target: str | None
    met: bool | None
    unit: str
    spread: tuple[float, float]

    def __str__(self) -> str:
        low, high = self.spread
        text = f"{self.name}: {_amount(self.figure, self.unit)}"
        if low != high:
            text += f" ({_number(low, self.unit)} to {_number(high, self.unit)})"
        if self.target:
            text += f"; target {self.target}: {'met' if self.met else 'MISSED'}"
        return text


def figure(
    name: str,
    values: float | Sequence[float],
    unit: str,
    *,
    at_least: float | None = None,
    at_most: float | None = None,
) -> Row:
    """Report a value, or one from each run, against at most one bound."""
    values = [float(value) for value in (values if hasattr(values, "__len__") else [values])]
    middle, target, met = median(values), None, None
    if at_least is not None:
        target, met = f"at least {_amount(at_least, unit)}", bool(middle >= at_least)
    elif at_most is not None:
        target, met = f"at most {_amount(at_most, unit)}", bool(middle <= at_most)
    return Row(name, middle, target, met, unit, (min(values), max(values)))


def speedup(
    name: str, ours: Sequence[Sample], peer: Sequence[Sample], *, at_least: float | None = None
) -> Row:
    """Report how many times as fast `ours` was, from the ratio within each round."""
    ratios = [mine.rate / theirs.rate for mine, theirs in zip(ours, peer, strict=True)]
    return figure(name, ratios, "x", at_least=at_least)


def _amount(value: float, unit: str) -> str:
    return _number(value, unit) + (unit if unit in ("", "x", "%") else f" {unit}")


def _number(value: float, unit: str) -> str:
    """A figure without a unit is a score, such as a log loss, whose fourth decimal counts."""
    return f"{value:.4f}" if not unit else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
