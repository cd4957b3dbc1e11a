"""What reading found out: how each file was read, and the rows that could not be."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

EXAMPLES = 5
"""Rows that are named of each kind of fault. The rest are counted."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One kind of fault, and the rows of one file that were left out for it."""

    source: str
    examples: list[str]
    """Each says where and what: `line 212: home_score is "3-1", not a number`."""
    count: int = 1

    def __str__(self) -> str:
        lines = [f"{self.source} {example}" for example in self.examples]
        if self.count > len(lines):
            lines.append(f"{self.source}: and {self.count - len(lines):,} more like that.")
        return "\n".join(lines)


@dataclass(slots=True)
class Report:
    summaries: list[str] = field(default_factory=list)
    """How each file was read."""
    notices: list[str] = field(default_factory=list)
    """What the user may want to check. Nothing was lost."""
    problems: list[Problem] = field(default_factory=list)

    def reject(self, source: str, examples: Iterable[str], count: int) -> None:
        if count:
            self.problems.append(Problem(source, list(islice(examples, EXAMPLES)), count))


def quoted(value: object) -> str:
    text = str(value).replace("\n", "\\n")
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], count: int, most: int = EXAMPLES) -> str:
    """The first few of `count` items."""
    shown = ", ".join(map(str, islice(items, most)))
    return shown if count <= most else f"{shown} and {count - most:,} more"
