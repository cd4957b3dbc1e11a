"""`rankwire feed`: files and live scoreboards into a running Rankwire."""

from contextlib import suppress
from typing import Annotated

from typer import Option

from rankwire.errors import RankwireError
from rankwire_services.cli.inputs import Inputs, reads_files
from rankwire_services.cli.rate import DryRunOption, preview, without_collecting


@reads_files
def feed(
    inputs: Inputs,
    replace: Annotated[
        bool, Option("--replace", help="Void stored games that the files lack within their dates.")
    ] = False,
    replace_all: Annotated[
        bool, Option("--replace-all", help="Void all stored games that the files lack.")
    ] = False,
    add: Annotated[bool, Option("--add", help="Keep stored games that the files lack.")] = False,
    follow: Annotated[
        bool, Option("--follow", help="Feed again at each change. Replaces, unless --add.")
    ] = False,
    interval: Annotated[
        float | None,
        Option(min=0.05, max=86_400, metavar="SECONDS", help="Between looks: 15 for a URL."),
    ] = None,
    speed: Annotated[
        float | None,
        Option(min=0.001, metavar="TIMES", help="Replay by the clock; 86400 is a day a second."),
    ] = None,
    dry_run: DryRunOption = False,
) -> None:
    """Send files or a live scoreboard to the gateway at RANKWIRE_URL. Safe to repeat."""
    replace |= replace_all
    if replace and add:
        raise RankwireError("Give --replace or --add, not both.")
    if follow and speed:
        raise RankwireError("Give --follow or --speed, not both.")
    if interval and not follow:
        raise RankwireError("--interval goes with --follow.")
    inputs.league_event()  # A mistake in the options should not wait for a long read.
    if dry_run:
        preview(inputs)
        return
    with without_collecting():
        from rankwire.columns.pages import keep_freed_memory
        from rankwire.feeding.mirror import Policy
        from rankwire_services.cli.feeding import Feeder

        keep_freed_memory()
        policy = Policy(replace or (follow and not add), add, replace_all, own_only=not replace)
        feeder = Feeder(inputs, policy)
        if not follow:
            feeder.feed(inputs.paths, speed)
            return
    with suppress(KeyboardInterrupt):
        feeder.follow(interval)
    inputs.failed = False  # Each bad row was named as it came, and may be long since mended.
