"""Changing some fields of a game, when an event must give the whole of it."""

from typing import Any

from rankwire.league.fields import STATUSES
from rankwire.league.ledger import revision_to_beat

_OUTCOME = {"home_score", "away_score", "result"}
_TWO_SIDES = {"home", "away", *_OUTCOME}


def corrected(
    event: dict[str, Any], changes: dict[str, Any], low_score_wins: bool
) -> dict[str, Any]:
    """The event that replaces `event`, with these fields changed.

    New scores replace a `result`, and a new `result` alone replaces scores that disagree with it.
    """
    held, event = STATUSES.index(event.get("status", "final")), dict(event)
    if changes.get("sides") is not None:
        event |= dict.fromkeys([*_TWO_SIDES, "status"])
    elif changes.keys() >= {"home", "away"}:
        event["sides"] = None
    if changes.keys() & _OUTCOME:
        lead = (event.get("home_score") or 0) - (event.get("away_score") or 0)
        won = "home" if (lead > 0) != low_score_wins else "away"
        if lead and changes.get("result") not in (None, won):
            event |= {"home_score": None, "away_score": None}
        event |= {"result": None, "status": None}
    if changes.get("status") in STATUSES:
        revision = revision_to_beat(
            event.get("revision", 0), held, STATUSES.index(changes["status"])
        )
        event["revision"] = revision
    return event | changes
