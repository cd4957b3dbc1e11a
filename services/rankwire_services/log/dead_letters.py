"""Rejected events as records of the dead-letter topic."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from rankwire.league.events import Stamp
from rankwire.limits import MAX_LISTED_REJECTS, MAX_RECORD_BYTES
from rankwire.wire.decoding import Decoded
from rankwire.wire.parsing import Reject
from rankwire_services.log.messages import fitting_runs
from rankwire_services.log.protocol import Outgoing, Topic

MAX_DEAD_LETTER_BYTES = 16 << 20
BROKEN_LEAGUE = "the league cannot be rated: see the processor's log"
"""The reason given for a good event whose league's stored data is damaged."""

Facts = Mapping[str, object]
"""A letter's headers. One that is None is left out."""


def dead_letter(key: bytes | None, value: bytes, facts: Facts) -> Outgoing:
    if len(value) > MAX_DEAD_LETTER_BYTES:
        facts = {**facts, "truncated": len(value)}
    headers = {name: str(fact).encode() for name, fact in facts.items() if fact is not None}
    key = key and key[:MAX_RECORD_BYTES]
    return Outgoing(Topic.DEAD_LETTERS, 0, key, value[:MAX_DEAD_LETTER_BYTES], headers)


def dead_letters(
    decoded: Decoded, rejects: Sequence[Reject], key: bytes | None, facts: Callable[[Reject], Facts]
) -> Iterator[Outgoing]:
    """The letters for the rejects of one record or request. `facts` says where each came from.

    Past MAX_LISTED_REJECTS they share letters, as JSON Lines, with the headers of the first. So
    nothing is lost, and a million bad events take no more room than they came in.
    """
    for reject in rejects[:MAX_LISTED_REJECTS]:
        yield dead_letter(key, decoded.original(reject), {"reason": reject.reason, **facts(reject)})
    rest = rejects[MAX_LISTED_REJECTS:]
    originals = list(map(decoded.original, rest))
    for part in fitting_runs(originals):
        first = rest[part.start]
        shared = {"reason": first.reason, "events": part.stop - part.start, **facts(first)}
        yield dead_letter(key, b"\n".join(originals[part]), shared)


def halved(letter: Outgoing) -> Outgoing:
    """The same letter with the longer of its key and value cut by half, for a topic's limit."""
    key, value = letter.key or b"", letter.value or b""
    if len(key) > len(value):
        return letter._replace(key=key[: len(key) // 2])
    headers = {"truncated": str(len(value)).encode(), **(letter.headers or {})}
    return letter._replace(value=value[: len(value) // 2], headers=headers)


def stamp_text(stamp: Iterable[int]) -> str:
    """For the `stamp` header, which says when the event first reached the log."""
    return "/".join(map(str, stamp))


def read_stamp(text: str) -> Stamp:
    return Stamp(*map(int, text.split("/")))
