"""From a request's body to records on the log."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import repeat

import numpy as np
from msgspec import UNSET

from rankwire.answers.responses import Accepted, Rejection
from rankwire.columns.arrays import Ints
from rankwire.league.events import INDEX_BITS, TeamEvent
from rankwire.league.games import Batch
from rankwire.limits import MAX_LISTED_REJECTS
from rankwire.ratings.queries import OPAQUE, OPAQUE_ID
from rankwire.wire.decoding import Decoded, decode_at
from rankwire.wire.parsing import Reject
from rankwire_services.gateway.bodies import values_of
from rankwire_services.log.dead_letters import Facts, dead_letters, stamp_text
from rankwire_services.log.messages import RECEIPT_HEADER, STAMPS_HEADER, arrays
from rankwire_services.log.protocol import Outgoing, Topic
from rankwire_services.runtime import metrics
from rankwire_services.runtime.context import Context
from rankwire_services.tokens import OWNER, Grant

_OPAQUE_REASON = (
    f"a game_id of the form {OPAQUE}N only stands in for one that names a hidden player; "
    "send the real id, which reading the game with event=true gives"
)

FirstStamps = Callable[[str | None, Ints], Ints]
"""For a body that is sent again: given a league and its events' places, the stamps to give them."""


@dataclass(slots=True)
class Parcel:
    """A body that has been read. Once it is delivered, the log holds it."""

    answer: Accepted
    letters: list[Outgoing]
    """The dead letters for the events that were rejected."""
    records: list[Outgoing]
    places: list[Ints]
    """By record, the place in the body of each of its events."""
    batches: dict[str, Batch]
    """By league, the events that were sent."""
    forbidden: bool
    """Whether some event was rejected because the token may not send it."""
    offsets: list[int] = field(default_factory=list)
    """By record, once it is delivered."""
    notices: int = -1
    """The count of `Receipts.notices` before it was sent, if that is known."""

    def games(self) -> list[tuple[str, str]]:
        """Each game's league and id, once, in the order of the body."""
        found: list[tuple[int, str, str]] = []
        for league, batch in self.batches.items():
            ids = batch.games.ids.take(batch.games.rows["game"]).tolist()
            found += zip(batch.games.rows["position"].tolist(), repeat(league), ids)
        return list(dict.fromkeys((league, game) for _, league, game in sorted(found)))


def read(
    context: Context,
    body: bytes,
    *,
    lines: bool,
    receipts: bool,
    grant: Grant = OWNER,
    first_stamps: FirstStamps | None = None,
) -> Parcel:
    """Make records of the valid events, and dead letters of the others.

    `lines` says that the body was declared to be JSON Lines.
    """
    values = values_of(body, lines)
    decoded = decode_at(values, time.time())
    forbidden = not grant.owner and _reject_forbidden(decoded, grant)
    if OPAQUE.encode() in body:
        _keep_only(decoded, _without_opaque_ids, _OPAQUE_REASON)
    records, places = [], []
    for league, batch in decoded.batches.items():
        positions, shard = np.sort(batch.stamps()[:, 1]), context.store.shard_of(league)
        for part, array in arrays(decoded.originals(positions)):
            places.append(positions[part] >> INDEX_BITS if len(values) > 1 else positions[part])
            headers = {RECEIPT_HEADER: b"1"} if receipts else {}
            if first_stamps:
                headers[STAMPS_HEADER] = first_stamps(league, places[-1]).astype("<i8").tobytes()
            records.append(Outgoing(Topic.EVENTS, shard, league.encode(), array, headers))

    def place(reject: Reject) -> int:
        return reject.record if len(values) > 1 else reject.index or 0

    def rejection(reject: Reject) -> Rejection:
        within = f"element {reject.index}: " * (len(values) > 1 and reject.index is not None)
        return Rejection(place(reject), within + reject.reason)

    def facts(reject: Reject) -> Facts:
        stamp = first_stamps and stamp_text(first_stamps(None, np.array([place(reject)]))[0])
        # If the owner sends the letter again, it must still do no more than its token could.
        scope = {} if grant.owner else {"leagues": grant.leagues, "teams": grant.teams or None}
        return {"index": place(reject), "stamp": stamp, **scope}

    metrics.EVENTS["rejected"].inc(len(decoded.rejects))
    listed = list(map(rejection, decoded.rejects[:MAX_LISTED_REJECTS]))
    answer = Accepted(sum(map(len, places)), listed, len(decoded.rejects) - len(listed) or UNSET)
    letters = list(dead_letters(decoded, decoded.rejects, None, facts))
    return Parcel(answer, letters, records, places, decoded.batches, forbidden)


def deliver(context: Context, parcels: Sequence[Parcel]) -> None:
    """Block until the log holds them all, and note their offsets."""
    # The letters go first. Their time is then no later than that of a correction in the same body.
    context.log.send([letter for each in parcels for letter in each.letters])
    offsets = iter(context.log.send([record for each in parcels for record in each.records]))
    for parcel in parcels:
        parcel.offsets = [next(offsets) for _ in parcel.records]


def _reject_forbidden(decoded: Decoded, grant: Grant) -> bool:
    """Take out the events that a league token may not send. Return whether there were any."""

    def allowed(league: str, batch: Batch) -> Batch:
        teams = [
            each for each in batch.directives if grant.teams and isinstance(each[1], TeamEvent)
        ]
        return Batch(batch.games, teams) if grant.covers(league) else Batch()

    kinds = "games and team events" if grant.teams else "games"
    reason = f"the token may send only {kinds}, and only to {grant.leagues}"
    return _keep_only(decoded, allowed, reason)


def _without_opaque_ids(_league: str, batch: Batch) -> Batch:
    """A void or a correction under such an id would make a new game, and leave the real one."""
    ids = batch.games.ids.take(batch.games.rows["game"]).tolist()
    real = np.flatnonzero([not OPAQUE_ID.fullmatch(each) for each in ids])
    return Batch(batch.games.take(real), batch.directives)


def _keep_only(decoded: Decoded, kept_of: Callable[[str, Batch], Batch], reason: str) -> bool:
    """Reject the events that `kept_of` leaves out. Return whether there were any."""
    rejected = len(decoded.rejects)
    for league, batch in list(decoded.batches.items()):
        if len(kept := kept_of(league, batch)) < len(batch):
            decoded.reject(np.setdiff1d(batch.stamps()[:, 1], kept.stamps()[:, 1]), reason)
            decoded.batches[league] = kept
        if not len(kept):
            del decoded.batches[league]
    decoded.rejects.sort(key=lambda reject: (reject.record, reject.index or 0))
    return len(decoded.rejects) > rejected
