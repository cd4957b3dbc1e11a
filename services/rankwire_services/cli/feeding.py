"""Bringing a league into line with files, once or for as long as they change."""

import math
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date

from rankwire.errors import RankwireError, UnavailableError
from rankwire.feeding import scoreboards
from rankwire.feeding.mirror import Changes, Mirror, Policy
from rankwire.ids import check_league
from rankwire.league.games import Games
from rankwire.readers import Reading
from rankwire.readers.formats import espn_urls
from rankwire.readers.formats.sources import DownloadError, Source, is_url
from rankwire.readers.report import counted
from rankwire.readers.tables.meetings import UNDATED
from rankwire_services.cli.inputs import Inputs
from rankwire_services.cli.output import tell
from rankwire_services.cli.sending import Sender, fetch_mirror
from rankwire_services.cli.watching import fetched, retrying, watch

_NO_LEAGUE = "Name the league to feed with --league."
_FILE_SECONDS, _URL_SECONDS = 0.5, 15.0
_AWAY_SECONDS = 3600
"""After this long without a look, a scoreboard may have moved on to another day."""
_LOST_GAME_LOOKS = 4
"""A live game that has left the scoreboard is asked for once in this many looks."""


@dataclass
class Feeder:
    inputs: Inputs
    policy: Policy
    _mirror: Mirror | None = None
    _listed: Collection[str] | None = None
    """The ids that the files had last time."""
    _shown: Collection[str] = ()
    """The ids that the scoreboards had last time."""
    _said: set[str] = field(default_factory=set)
    _rounds: int = 0

    def feed(
        self, paths: Sequence[str | Source], speed: float | None = None
    ) -> tuple[Reading, Changes]:
        """Read, send what differs from the league, and say what that was."""
        inputs, mirror = self.inputs, self._mirror
        self._mirror = None  # It would be ahead of the league if sending failed.
        if inputs.league and not mirror:
            mirror = fetch_mirror(inputs.league)
        teams, season_start = (mirror.teams(), mirror.season_start) if mirror else ((), None)
        reading = inputs.read(paths, teams, self._said, season_start)
        league = inputs.league or reading.league
        if league is None:
            raise RankwireError(_NO_LEAGUE)
        mirror = mirror or fetch_mirror(check_league(league))
        if not self._rounds:
            reading.configure(inputs.league_event())
        changes = mirror.changes(reading, self.policy, self._listed)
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
        self._rounds += 1
        return reading, changes

    def follow(self, interval: float | None) -> None:
        """Feed at each change, until interrupted. Only the first round can end in an error."""
        watched = list(map(watch, self.inputs.paths))
        remote = any(map(is_url, self.inputs.paths))
        interval = interval or (_URL_SECONDS if remote else _FILE_SECONDS)
        # A URL may show only the latest games, and the others have not been withdrawn.
        self.policy = self.policy._replace(scrolling=remote)
        boards = [url for url in self.inputs.paths if is_url(url) and espn_urls.moves_on(url)]
        pending, caught_up_at, looked_at = False, -math.inf, -math.inf

        def look(has_failed: bool) -> None:
            nonlocal pending, caught_up_at, looked_at
            for each in watched:
                pending |= each.changed()
            # The wall clock also runs while the machine sleeps.
            was_away = has_failed or time.time() - looked_at > max(_AWAY_SECONDS, 2 * interval)
            if boards and was_away:
                # First, as a later result would hide which days a crash had left unread.
                self._feed_days(boards, scoreboards.missed_days(self._stored(), time.time()))
            if pending:
                self._remember(*self.feed([each.content for each in watched]))
            if boards and time.time() - caught_up_at > _LOST_GAME_LOOKS * interval:
                self._feed_days(boards, scoreboards.days_of_lost_games(self._stored(), self._shown))
                caught_up_at = time.time()
            looked_at = time.time()

        def worth_retrying(error: BaseException) -> bool:
            """A URL that has once been read may serve something better next time."""
            was_read = remote and self._rounds > 0
            return _may_pass(error) or (was_read and isinstance(error, RankwireError))

        while True:
            try:
                for attempt in retrying(worth_retrying, interval):
                    with attempt:
                        look(has_failed=attempt.retry_state.attempt_number > 1)
            except RankwireError as error:
                if not self._rounds:
                    raise
                tell(f"{error} Waiting for the next change.")
            pending = False
            time.sleep(interval)

    def _remember(self, reading: Reading, changes: Changes) -> None:
        """Keep the ids of this round's games, to tell which have gone by the next."""
        self._listed = [*changes.listed.tolist(), *reading.withheld]
        self._shown = {
            game
            for batch, origin in zip(reading.batches, reading.origins, strict=True)
            if origin == "scoreboard"
            for game in batch.games.ids.tolist()
        }

    def _stored(self) -> Games:
        if not self.inputs.league:
            raise RankwireError(_NO_LEAGUE)
        self._mirror = self._mirror or fetch_mirror(self.inputs.league)
        return self._mirror.games

    def _feed_days(self, boards: Sequence[str], days: Sequence[date]) -> None:
        """Feed what the scoreboards show for earlier days."""
        kept = self._listed, self.policy
        self._listed, self.policy = None, Policy(adding=True)  # No table is among these.
        try:
            for day in days:
                try:
                    self.feed([fetched(espn_urls.completed(board, day)) for board in boards])
                except DownloadError as error:
                    if _may_pass(error):
                        raise
                    tell(f"{error} The games of {day} may be missing.")
        finally:
            self._listed, self.policy = kept


def _may_pass(error: BaseException) -> bool:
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
