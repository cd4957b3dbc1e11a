"""Holds the processor's progress against the log: for lag, health, and a log made anew."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from rankwire_services.log.protocol import Topic
from rankwire_services.processor.recovery import check_log
from rankwire_services.runtime import metrics
from rankwire_services.runtime.context import Context
from rankwire_services.store.layout import ShardState


@dataclass(frozen=True, slots=True)
class Position:
    """How far one partition had come."""

    state: ShardState | None
    """None while its shard is not loaded."""
    offset: int
    time: float
    """Of the last record applied, or 0."""


class Watch:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._last: Mapping[int, Position] = {}
        self._level_at: dict[int, float] = {}
        """When each partition was last seen to have no lag."""

    def check(self, partitions: Mapping[int, Position] | None) -> None:
        """`partitions` is None until the processor has joined its group."""
        if partitions is None:
            return
        identity = self._context.log.identity()
        bounds = self._context.log.bounds(Topic.EVENTS, partitions)
        now, lags = time.time(), {}
        for number, progress in partitions.items():
            if progress.state:
                check_log(self._context.log, number, progress.state, identity, bounds[number].stop)
            lags[number] = max(0, bounds[number].stop - progress.offset)
        self._level_at = {n: self._level_at.get(n, 0) if lag else now for n, lag in lags.items()}
        read_up_to = (max(partitions[n].time, self._level_at[n]) or now for n in lags)
        metrics.LAG_RECORDS.set(sum(lags.values()))
        metrics.LAG_SECONDS.set(max(0, now - min(read_up_to, default=now)))

        last, self._last = self._last, partitions
        if all(progress.state for progress in partitions.values()) and (
            not any(lags.values()) or partitions != last
        ):
            self._context.progressed("processor")
