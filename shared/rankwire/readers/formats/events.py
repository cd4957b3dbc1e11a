"""Files of Rankwire's own events, such as `rankwire export` writes."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from rankwire.columns.times import SECOND
from rankwire.errors import RankwireError
from rankwire.league.games import Batch
from rankwire.readers.report import Report, counted, listed
from rankwire.wire.decoding import decode_at

_SAMPLE = 50


@dataclass(frozen=True, slots=True)
class Events:
    league: str | None
    """None for a scoreboard."""
    batch: Batch
    unrated: Sequence[str] = ()
    """The ids of games that were left out because they do not count."""


def are_events(records: Sequence[bytes], now: int) -> bool:
    return bool(decode_at(records[:_SAMPLE], now / SECOND).batches)


def read_events(
    source: str,
    records: Sequence[bytes],
    places: Sequence[int],
    unit: str,
    league: str | None,
    report: Report,
    now: int,
) -> Events:
    """Decode the records. `league` chooses among several, and is not needed for one."""
    decoded = decode_at(records, now / SECOND)
    kinds = defaultdict(list)
    for reject in decoded.rejects:
        kinds[re.sub(r"[0-9]+|'.*'|\".*\"", "", reject.reason)].append(reject)
    for rejects in kinds.values():
        examples = (
            f"{unit} {places[each.record]}"
            f"{'' if each.index is None else f', element {each.index + 1}'}: {each.reason}."
            for each in rejects
        )
        report.reject(source, examples, len(rejects))
    leagues = sorted(decoded.batches)
    if len(leagues) == 1:
        league = leagues[0]
    elif league is None or league not in leagues:
        raise RankwireError(
            f"it holds the leagues {listed(leagues, len(leagues))}. Choose one with --league."
        )
    else:
        report.notices.append(f"{source}: of its {len(leagues):,} leagues, only {league} is read.")
    batch = decoded.batches[league]
    report.summaries.append(f"{source}: {counted(len(batch), 'event')} of league {league}.")
    return Events(league, batch)
