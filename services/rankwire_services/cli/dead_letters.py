"""`rankwire dead-letters`."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

from typer import Exit, Option

from rankwire.errors import RankwireError
from rankwire_services.cli.options import Format
from rankwire_services.cli.output import print_csv, print_json, print_table, table, tell

_FormatOption = Annotated[Format, Option("--format")]
_RESENT_AT_ONCE = 200
_FIELDS = ("id", "time", "reason", "topic", "partition", "offset", "index", "key", "value")


def dead_letters(
    limit: Annotated[int, Option(min=1, help="How many, from the newest.")] = 20,
    form: _FormatOption = Format.table,
    resend: Annotated[
        list[int] | None, Option(metavar="ID", help="Send this one again. May be repeated.")
    ] = None,
    resend_all: Annotated[
        bool, Option("--resend-all", help="Send again all that --limit selects, oldest first.")
    ] = False,
    as_new: Annotated[
        bool, Option("--as-new", help="Count them as sent now, not when they first were.")
    ] = False,
) -> None:
    """List the events that were rejected, with the reasons, or send them again."""
    if resend and resend_all:
        raise RankwireError("Give --resend or --resend-all, not both.")
    if as_new and not (resend or resend_all):
        raise RankwireError("--as-new goes with --resend or --resend-all.")
    if resend:
        _resend(resend, as_new)
        return
    letters = list(islice(_newest_first(), limit))
    if resend_all:
        _resend([letter["id"] for letter in letters], as_new)
    elif form == Format.json:
        print_json({"dead_letters": letters})
    elif form == Format.csv:
        print_csv([{name: letter.get(name) for name in _FIELDS} for letter in letters], _FIELDS)
    elif letters:
        rows = [
            {name.title(): each[name] for name in _FIELDS[:3]} | {"Event": f"{each['value']:.200}"}
            for each in letters
        ]
        print_table(table(rows))
    else:
        tell("There are no dead letters.")


def _newest_first() -> Iterator[dict[str, Any]]:
    from rankwire_services.cli import client

    cursor = None
    while True:
        page = client.gateway().get("/v1/dead-letters", cursor=cursor)
        yield from page["dead_letters"]
        if (cursor := page["next"]) is None:
            return


def _resend(ids: list[int], as_new: bool) -> None:
    from rankwire_services.cli import client

    ids, failed, stale = sorted(set(ids)), 0, 0
    for start in range(0, len(ids), _RESENT_AT_ONCE):
        part = ids[start : start + _RESENT_AT_ONCE]
        for letter in client.gateway().post("/v1/dead-letters/resend", id=part, as_new=as_new)[
            "resent"
        ]:
            stale += letter["stale"]
            for rejection in letter["rejected"][:1]:
                failed += 1
                tell(f"Dead letter {letter['id']} was rejected again: {rejection['reason']}")
    tell(f"{len(ids) - failed:,} of {len(ids):,} were accepted.")
    if stale:
        tell(
            f"{stale:,} changed nothing, as the league has a later event or a higher revision. "
            "With --as-new, a letter counts as sent now."
        )
    if failed:
        raise Exit(1)
