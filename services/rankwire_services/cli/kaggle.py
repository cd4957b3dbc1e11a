"""`rankwire kaggle`: a submission to March Machine Learning Mania."""

from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from rankwire.errors import RankwireError
from rankwire_services.cli.inputs import Division, Inputs, reads_files
from rankwire_services.cli.output import tell, write_file

if TYPE_CHECKING:
    from rankwire.ratings.league import League

SeasonsOption = Annotated[
    list[int], Option("--season", metavar="YEAR", help="The tournament's year. May repeat.")
]
OutOption = Annotated[
    Path | None, Option("--out", metavar="FILE", help="Write here, not to standard output.")
]


@reads_files
def kaggle(inputs: Inputs, seasons: SeasonsOption, out: OutOption = None) -> None:
    """Write a March Madness submission from what was known before the tournament.

    PATH is the competition's folder. Unless settings are given, the preset is ncaa.
    """
    from rankwire.forecasts.bracket import chances
    from rankwire.readers.formats.kaggle import divisions

    folder = Path(inputs.paths[0])
    chosen = [inputs.division.value] if inputs.division else divisions(folder)
    if not chosen:
        raise RankwireError(
            f"{folder} is not a Kaggle folder: it has no RegularSeasonCompactResults."
        )
    if not inputs.settings:
        inputs.preset = inputs.preset or "ncaa"
    sample, lines = _sample(folder), []
    for division in chosen:
        inputs.division = Division(division)
        league = inputs.load()
        for season in set(seasons):
            pairs = _pairs(league, folder, division, season, sample)
            tell(f"{season}: {len(pairs):,} pairs, from the games before the tournament.")
            found = zip(pairs, chances(league, season, pairs).tolist(), strict=True)
            for team in {team for pair in pairs for team in pair if not team.isdecimal()}:
                raise RankwireError(f"{folder} has the team {team!r:.80}; Kaggle's are numbers.")
            lines += [f"{season}_{low}_{high},{chance:.8f}\n" for (low, high), chance in found]
    text = "".join(["ID,Pred\n", *sorted(lines)])
    if out:
        write_file(out, text)
    else:
        print(text, end="")


def _sample(folder: Path) -> set[tuple[str, ...]]:
    """The season and two teams of each row in the competition's sample submissions."""
    import polars as pl

    ids: set[str] = set()
    for path in folder.glob("*[Ss]ample*[Ss]ubmission*.csv*"):
        try:
            ids.update(pl.read_csv(path, infer_schema=False, glob=False).to_series().drop_nulls())
        except (OSError, pl.exceptions.PolarsError):
            raise RankwireError(f"{path} is not a sample submission as Kaggle gives it.") from None
    return {tuple(each.split("_")) for each in ids if each.count("_") == 2}


def _pairs(
    league: "League", folder: Path, division: str, season: int, sample: set[tuple[str, ...]]
) -> list[tuple[str, str]]:
    """Those that a sample asks for, or else all of the seeded teams, or else of all teams."""
    from rankwire.forecasts.bracket import entrants
    from rankwire.readers.formats.kaggle import Competition

    own = set(league.ledger.teams.texts.tolist())
    if asked := [(low, high) for year, low, high in sample if year == str(season) and low in own]:
        return asked
    seeds = Competition(folder, division).frame("NCAATourneySeeds", "Season", "TeamID").drop_nulls()
    teams = {team for year, team in seeds.iter_rows() if year == str(season)}
    in_order = sorted(teams or entrants(league, season), key=lambda team: (len(team), team))
    return list(combinations(in_order, 2))
