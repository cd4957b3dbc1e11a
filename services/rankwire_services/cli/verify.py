"""`rankwire verify`."""

from typing import Annotated

from typer import Exit, Option

from rankwire_services.cli.options import Format, LeagueArgument
from rankwire_services.cli.output import print_csv, print_json, print_table, table, tell

_VERDICTS = {True: "agrees", False: "WRONG", None: "not checked"}


def verify(
    league: LeagueArgument, form: Annotated[Format, Option("--format")] = Format.table
) -> None:
    """Recompute a league from its ledger, and compare that with what is served.

    Exits with 1 if anything differs, and with 2 if something is at another version.
    """
    from rankwire_services.cli import client

    verdict = client.gateway().get(client.league_path(league, "verify"))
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
