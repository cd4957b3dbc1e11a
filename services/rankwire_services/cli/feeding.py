"""Bringing a league into line with files, once or for as long as they change."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from rankwire.errors import RankwireError
from rankwire.events import check_league
from rankwire.readers.meetings import UNDATED
from rankwire.readers.mirror import Changes, Mirror
from rankwire.readers.report import counted
from rankwire.readers.sources import DownloadError, Source, is_url
from rankwire_services.cli.client import UnavailableError
from rankwire_services.cli.inputs import Inputs
from rankwire_services.cli.output import tell
from rankwire_services.cli.sending import Sender, fetch_mirror
from rankwire_services.cli.watching import backoff, watch

_FILE_SECONDS, _URL_SECONDS = 0.5, 15.0


@dataclass
class Feeder:
    inputs: Inputs
    replacing: bool
    adding: bool
    whole: bool
    _mirror: Mirror | None = None
    _listed: Collection[str] = ()
    """The ids that the files had last time."""
    _scrolling: bool = False
    _said: set[str] = field(default_factory=set)
    _rounds: int = 0

    def feed(self, paths: Sequence[str | Source], speed: float | None = None) -> None:
        """Read, send what differs from the league, and say what that was."""
        inputs, mirror = self.inputs, self._mirror
        self._mirror = None  # It would be ahead of the league if sending failed.
        if inputs.league and not mirror:
            mirror = fetch_mirror(inputs.league)
        reading = inputs.read(paths, mirror.teams() if mirror else (), self._said)
        league = inputs.league or reading.league
        if league is None:
            raise RankwireError("Name the league to feed with --league.")
        mirror = mirror or fetch_mirror(check_league(league))
        if not self._rounds:
            reading.configure(inputs.league_event())
        changes = mirror.changes(
            reading, replacing=self.replacing, adding=self.adding,
            listed=self._listed, scrolling=self._scrolling, whole=self.whole,
        )  # fmt: skip
        times = changes.games.rows["played_at"]
        if speed and len(times) > 1 and (times == UNDATED).all():
            raise RankwireError("--speed needs games with dates.")
        sender = Sender(league)
        sender.send(changes, speed)
        inputs.failed |= bool(sender.rejected)
        if not self._rounds or len(changes.games) or changes.directives:
            tell(_summary(league, changes, hint="table" in reading.origins))
        # Only a scoreboard changes so often that the league is not worth fetching each time.
        self._mirror = mirror if set(reading.origins) == {"scoreboard"} else None
        self._listed = [*changes.listed.tolist(), *reading.withheld]
        self._rounds += 1

    def follow(self, interval: float | None) -> None:
        """Feed at each change, until interrupted. Only the first round can end in an error."""
        watched = list(map(watch, self.inputs.paths))
        remote = any(map(is_url, self.inputs.paths))
        interval = interval or (_URL_SECONDS if remote else _FILE_SECONDS)
        # A URL may show only the latest games, and the others have not been withdrawn.
        self._scrolling = remote
        failures, pending = 0, False
        while True:
            try:
                for each in watched:
                    pending |= each.changed()
                if pending:
                    self.feed([each.content for each in watched])
                failures, pending, wait = 0, False, interval
            except RankwireError as error:
                passing = _may_pass(error)
                if not (passing or self._rounds):
                    raise
                if remote or passing:
                    failures += 1
                    wait = backoff(error, failures, interval)
                    tell(f"{error} Trying again in {wait:.1f} s.")
                else:
                    pending, wait = False, interval
                    tell(f"{error} Waiting for the next change.")
            time.sleep(wait)


def _may_pass(error: RankwireError) -> bool:
    if isinstance(error, DownloadError):
        reply = error.response
        return reply is None or reply.is_server_error or reply.status_code in (408, 429)
    return isinstance(error, UnavailableError)


def _summary(league: str, changes: Changes, *, hint: bool) -> str:
    parts = [f"{count:,} {kind}" for kind, count in changes.counts.items() if count]
    text = f"{league}: {counted(sum(changes.counts.values()), 'game')}"
    text += f" ({', '.join(parts)})" if parts else ""
    text += f", {counted(len(changes.directives), 'other event')}." if changes.directives else "."
    if changes.counts["stale"] and hint:
        text += " The league has a later state of each stale game; --replace overrules it."
    if changes.later:
        text += (
            f" It keeps {counted(changes.later, 'game')} from after these files' last date;"
            " if the files are the whole league, give --replace-all."
        )
    return text
