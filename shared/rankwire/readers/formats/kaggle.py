"""A folder of Kaggle's March Machine Learning Mania, men's or women's."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from rankwire.errors import RankwireError
from rankwire.ids import UNNAMED_LEAGUE
from rankwire.league.events import TeamEvent
from rankwire.readers.formats import sources
from rankwire.readers.options import ReadOptions
from rankwire.readers.report import Report
from rankwire.readers.tables.groups import group_events
from rankwire.readers.tables.listing import Listing, read_listing
from rankwire.readers.tables.skipping import NoRowPickedError
from rankwire.readers.tables.table import Table

# The men's files had no prefix until 2020.
_PREFIXES = {"men": ("M", ""), "women": ("W",)}
_REGULAR, _TOURNAMENT = "RegularSeasonCompactResults", "NCAATourneyCompactResults"
_RESULTS = ("Season", "DayNum", "WTeamID", "WScore", "LTeamID", "LScore", "WLoc")
_ROLES = {
    "winner": "WTeamID",
    "loser": "LTeamID",
    "winner_score": "WScore",
    "loser_score": "LScore",
    "venue": "WLoc",
    "date": "DayNum",
}
_MAIN_DRAW_DAY = 136


def divisions(folder: Path) -> list[str]:
    """Those of `men` and `women` whose games the folder holds."""
    return [each for each in _PREFIXES if _find(folder, each, _REGULAR)]


class Competition:
    """One division's files. Raises RankwireError if the folder has both and none is chosen."""

    def __init__(self, folder: Path, division: str | None = None) -> None:
        found = divisions(folder)
        if division is None and len(found) > 1:
            raise RankwireError(
                "it holds the men's and the women's games. Give --division men or --division women."
            )
        if not found or (division and division not in found):
            raise RankwireError(f"it has no {_REGULAR}.csv for the {division or 'men'}.")
        self.folder, self.division = folder, division or found[0]

    def path(self, name: str) -> Path | None:
        return _find(self.folder, self.division, name)

    def frame(self, name: str, *columns: str) -> pl.DataFrame:
        """Columns of a file such as `NCAATourneySeeds`, as text. Empty if there is no such file."""
        if not (path := self.path(name)):
            return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
        try:
            text, _ = sources.as_utf8(sources.unpacked(sources.load(path).data))
            frame = pl.read_csv(text, infer_schema=False).select(columns)
        except (RankwireError, pl.exceptions.PolarsError) as error:
            cause = str(error).partition("\n")[0]
            raise RankwireError(f"{path.name} is not as Kaggle gives it: {cause}") from None
        return frame.select(pl.all().str.strip_chars())


def read_kaggle(folder: Path, options: ReadOptions, report: Report) -> list[Listing]:
    competition = Competition(folder, options.division)
    seasons = competition.frame("Seasons", "Season", "DayZero")
    if seasons.is_empty():
        raise RankwireError("it has no Seasons.csv, which gives the games their dates.")
    day_zero = pl.col("DayZero").str.extract(r"^(\S+)")
    days_zero = seasons.select(
        "Season",
        DayZero=pl.coalesce(day_zero.str.to_date(f, strict=False) for f in ("%m/%d/%Y", "%F")),
    ).unique("Season")
    day = pl.col("DayNum").cast(pl.Int16, strict=False)
    date = (pl.col("DayZero") + pl.duration(days=day)).cast(pl.String).fill_null(pl.col("DayNum"))

    listings, unpicked = [], None
    for name, stage in ((_REGULAR, pl.lit("regular")), (_TOURNAMENT, _stage(competition, day))):
        games = competition.frame(name, *_RESULTS)
        if len(games):
            games = games.join(days_zero, "Season", "left", maintain_order="left")
            games = games.with_columns(DayNum=date, stage=stage).drop("DayZero")
            source = str(competition.path(name))
            table = Table.of_own(source, games, replace(options, columns=_ROLES), report)
            table.lines, table.how = range(2, len(games) + 2), [f"Kaggle, {competition.division}"]
            try:
                listings.append(read_listing(table, options))
            except NoRowPickedError as error:
                unpicked = error
    if unpicked and not listings:
        raise unpicked
    if listings:
        listings[0].team_events = _team_events(competition)
    return listings


def _stage(competition: Competition, day: pl.Expr) -> pl.Expr:
    """A play-in is between teams that share a seed, W16a and W16b. Its day has varied."""
    seeds = competition.frame("NCAATourneySeeds", "Season", "Seed", "TeamID").drop_nulls()
    lines = {f"{season} {team}": seed[:3] for season, seed, team in seeds.iter_rows()}
    winner, loser = (
        pl.format("{} {}", "Season", side).replace_strict(
            lines, default=None, return_dtype=pl.String
        )
        for side in ("WTeamID", "LTeamID")
    )
    play_in = (winner == loser).fill_null(day < _MAIN_DRAW_DAY)
    return pl.when(play_in).then(pl.lit("play-in")).otherwise(pl.lit("tournament"))


def _team_events(competition: Competition) -> list[TeamEvent]:
    names = competition.frame("Teams", "TeamID", "TeamName").drop_nulls()
    conferences = competition.frame("TeamConferences", "Season", "TeamID", "ConfAbbrev").select(
        team="TeamID", season=pl.col("Season").cast(pl.Int16, strict=False), group="ConfAbbrev"
    )
    try:
        named = [TeamEvent(UNNAMED_LEAGUE, team, name=name) for team, name in names.iter_rows()]
    except ValueError as error:
        raise RankwireError(f"Teams.csv: {error}.") from None
    return named + group_events(conferences.drop_nulls())


def _find(folder: Path, division: str, name: str) -> Path | None:
    paths = (folder / f"{p}{name}.csv{end}" for p in _PREFIXES[division] for end in ("", ".gz"))
    return next(filter(Path.is_file, paths), None)
