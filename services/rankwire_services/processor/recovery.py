"""Where a shard carries on from, and whether Redis and the log still agree on that."""

import structlog

from rankwire_services.errors import FatalError
from rankwire_services.log.protocol import Log, Topic
from rankwire_services.runtime.context import Context
from rankwire_services.store.commit import Commit
from rankwire_services.store.layout import ShardState

logger = structlog.get_logger()


def recover(context: Context, shard: int, reached: int) -> ShardState | None:
    """Return the shard's state, or None if another owner is writing it. Raises FatalError.

    `reached` is an offset known to have been committed. If Redis is behind it, it lost data.
    The state's `time` is 0 unless the log still holds the last record applied.
    """
    store, log = context.store, context.log
    store.check_shape()
    state = store.states([shard])[shard]
    identity, held = log.identity(), log.bounds(Topic.EVENTS, [shard])[shard]
    check_log(log, shard, state, identity, held.stop)
    if state.offset < held.start:
        if not context.config.accept_truncated_log:
            raise FatalError(
                f"The log no longer reaches back far enough: partition {shard} starts at offset "
                f"{held.start}, and Redis needs it from {state.offset}. Restore a newer copy of "
                "Redis, or set RANKWIRE_ACCEPT_TRUNCATED_LOG=true to go on without those events."
            )
        logger.error("events are lost", shard=shard, start=state.offset, end=held.start)
    if state.last < held.start:
        state.offset, state.time = max(state.offset, held.start), 0
    is_new = not state.log
    redis_lost_data = state.offset < reached
    loss_is_noted = reached <= state.replay_until
    if is_new or (redis_lost_data and not loss_is_noted):
        state.log, state.replay_until = identity, min(reached, held.stop)
        if state.stale:
            logger.warning("Redis lost data; replaying", shard=shard, start=state.offset)
        commit = Commit(store.keys(shard), state.fence)
        commit.set_state(
            log=identity, replay_until=state.replay_until, offset=state.offset, time=state.time
        )
        if not all(store.commit([commit])):
            return None
        state.fence = commit.fence
    return state


def check_log(log: Log, partition: int, state: ShardState, identity: str, end: int) -> None:
    """Raises FatalError if the log is not the one that the stored state was read from."""
    if state.log not in ("", identity):
        raise other_log(partition, state)
    if state.offset > end:
        log.confirm_loss(partition)
        raise other_log(partition, state)


def other_log(partition: int, state: ShardState) -> FatalError:
    return FatalError(
        f"The events topic was made anew, or lost its tail: Redis holds partition {partition} "
        f"up to offset {state.offset} of another log. To keep the leagues, export them through "
        "a gateway, start again under a new RANKWIRE_PREFIX, and feed the exports."
    )
