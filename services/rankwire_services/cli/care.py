"""`rankwire verify` and `rankwire dead-letters`."""

from base64 import b64decode
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

from typer import Exit, Option

from rankwire.errors import RankwireError
from rankwire_services.cli.options import Format, LeagueArgument
from rankwire_services.cli.output import print_csv, print_json, print_table, table, tell

_FormatOption = Annotated[Format, Option("--format")]
_VERDICTS = {True: "agrees", False: "WRONG", None: "not checked"}
_FIELDS = ("id", "time", "reason", "topic", "partition", "offset", "index", "key", "value")


def verify(league: LeagueArgument, form: _FormatOption = Format.table) -> None:
    """Recompute a league from its ledger, and compare that with what is served.

    Exits with 1 if anything differs, and with 2 if something is at another version.
    """
    from rankwire_services.cli import client

    verdict = client.get(client.league_path(league, "verify"))
    checks = verdict["checks"]
    if form == Format.json:
        print_json(verdict)
    elif form == Format.csv:
        print_csv(checks)
    else:
        rows = [
            {"What": each["subject"], "Verdict": _VERDICTS[each["agrees"]], "": each["detail"]}
            for each in checks
        ]
        title = f"{league}: version {verdict['version']}, {verdict['games']:,} games"
        print_table(table(rows, title))
    answers = {each["agrees"] for each in checks}
    if False in answers:
        raise Exit(1)
    if None in answers:
        tell(
            "The league is changing, or a service is behind. If a ranking stays behind on the "
            "topic, check that a worker is running."
        )
        raise Exit(2)


def dead_letters(
    limit: Annotated[int, Option(min=1, help="How many, from the newest.")] = 20,
    form: _FormatOption = Format.table,
    resend: Annotated[
        list[int] | None, Option(metavar="ID", help="Send this one again. May be repeated.")
    ] = None,
    resend_all: Annotated[
        bool, Option("--resend-all", help="Send again all that --limit selects, oldest first.")
    ] = False,
) -> None:
    """List the events that were rejected, with the reasons, or send them again."""
    if resend:
        _resend(_with_ids(set(resend)))
        return
    letters = list(islice(_newest_first(), limit))
    if resend_all:
        _resend(letters)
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
        page = client.get("/v1/dead-letters", cursor=cursor)
        yield from page["dead_letters"]
        if (cursor := page["next"]) is None:
            return


def _with_ids(ids: set[int]) -> list[dict[str, Any]]:
    letters = []
    for letter in _newest_first():
        if letter["id"] in ids:
            letters.append(letter)
            ids.remove(letter["id"])
        if not ids or letter["id"] < min(ids):
            break
    if ids:
        raise RankwireError(f"There is no dead letter with the id {min(ids)}.")
    return letters


def _resend(newest_first: list[dict[str, Any]]) -> None:
    from rankwire_services.cli import client

    failed = 0
    for letter in reversed(newest_first):
        encoded = letter.get("value_base64")
        value = b64decode(encoded) if encoded else letter["value"].encode()
        # An empty body would be refused whole, with no reason given for this letter.
        rejected = client.post_events([value.strip() or b"null"], wait=True)["rejected"]
        if rejected:
            failed += 1
            tell(f"Dead letter {letter['id']} was rejected again: {rejected[0]['reason']}")
    tell(f"{len(newest_first) - failed:,} of {len(newest_first):,} were accepted.")
    if failed:
        raise Exit(1)
