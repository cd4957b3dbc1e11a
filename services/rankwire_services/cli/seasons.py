"""`rankwire standings` and `rankwire simulate`: a season's table, now and at its end."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Annotated, Any

from typer import Option

from rankwire_services.cli.inputs import Inputs, reads_files
from rankwire_services.cli.options import (
    BeforeOption,
    Format,
    FormatOption,
    PlotOption,
    StagesOption,
)
from rankwire_services.cli.output import (
    Share,
    numbered,
    print_csv,
    print_json,
    print_table,
    some_of,
    table,
    tell,
)

SeasonOption = Annotated[int | None, Option(metavar="YEAR", help="By default, the latest.")]


@reads_files
def standings(
    inputs: Inputs,
    season: SeasonOption = None,
    stages: StagesOption = None,
    before: BeforeOption = None,
    top: Annotated[int, Option(min=1, help="How many of each group the table shows.")] = 50,
    form: FormatOption = Format.table,
) -> None:
    """Show a season's table: by points, then score difference, then scores made."""
    from rankwire.answers import standings as tables
    from rankwire.answers.shapes import Standing
    from rankwire.forecasts.season import Scope

    def rows(group: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        headings = {"Rank": "rank", "Team": "name", "Games": "games", "W": "wins", "D": "draws"}
        headings |= {"L": "losses", "For": "scored", "Against": "conceded", "Points": "points"}
        return [{head: _plain(row[name]) for head, name in headings.items()} for row in group[:top]]

    scope = Scope.of(season, stages, before)
    document = _told(tables.standings(inputs.load(), scope))
    if form == Format.json:
        print_json(document)
    elif form == Format.csv:
        print_csv(document["standings"], Standing.__struct_fields__)
    else:
        _print_groups(document, document["standings"], rows)


@reads_files
def simulate(
    inputs: Inputs,
    runs: Annotated[int, Option(help="How many times to play the season.")] = 10_000,
    seed: Annotated[int, Option(help="One seed gives one answer.")] = 0,
    season: SeasonOption = None,
    stages: StagesOption = None,
    before: Annotated[
        str | None, Option(metavar="DATE", help="Count games from this time on as unplayed.")
    ] = None,
    round_robin: Annotated[
        int | None, Option(metavar="N", help="Add games until each pair in a group meets N times.")
    ] = None,
    top: Annotated[int, Option(min=0, help="Show the chance of the first N places.")] = 4,
    bottom: Annotated[int, Option(min=0, help="Show the chance of the last N places.")] = 3,
    plot: PlotOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Play a season's open games many times, for each team's final points and place."""
    from rankwire.answers.shapes import Prospect
    from rankwire.answers.simulation import Sampling, simulator
    from rankwire.forecasts.forecaster import Forecaster
    from rankwire.forecasts.season import Scope

    def row(team: dict[str, Any]) -> dict[str, Any]:
        places = team["places"]
        spans = {
            "First": places[:1],
            f"Top {top}": places[:top],
            f"Bottom {bottom}": places[::-1][:bottom],
        }
        return {
            "Team": team["name"],
            "Points": _plain(team["points"]),
            "Expected": team["expected_points"],
            "80% from": _plain(team["points_low"]),
            "to": _plain(team["points_high"]),
        } | {
            head: Share(sum(span))
            for head, span in spans.items()
            if has_odds and 0 < len(span) < len(places)  # Every team is among all the places.
        }

    scope, league = Scope.of(season, stages, before), inputs.load()
    found = simulator(league, scope, Sampling(runs, seed, round_robin), partial(Forecaster, league))
    document = _told(found.run())
    # Without its fixtures, a season that is under way would show its leader at 100%.
    has_odds = document["open_games"] or not document["missing_games"]
    if form == Format.json:
        print_json(document)
    elif form == Format.csv:
        print_csv(numbered(document["teams"], "places", "place"), Prospect.__struct_fields__[:-1])
    else:
        count = document["open_games"]
        played = f", {some_of(count, count, 'game')} played {runs:,} times"
        played = played if count else ", with no open games"
        _print_groups(document, document["teams"], lambda group: list(map(row, group)), played)
    if plot:
        from rankwire.forecasts.plots import plot_places

        plot_places(document["teams"], plot)


def _told(answer: Any) -> dict[str, Any]:
    """Tell the answer's notices, and return it as a document."""
    import msgspec

    for notice in answer.notices:
        tell(notice)
    return dict(msgspec.to_builtins(answer))


def _print_groups(
    document: dict[str, Any],
    teams: Sequence[dict[str, Any]],
    rows: Callable[[list[dict[str, Any]]], list[dict[str, Any]]],
    remark: str = "",
) -> None:
    title = document["league"] + ("" if document["season"] is None else f" {document['season']}")
    for number, (group, members) in enumerate(groupby(teams, lambda team: team["group"])):
        shown = rows(listed := list(members))
        count = some_of(len(shown), len(listed), "team")
        print(end="\n" * bool(number), flush=True)
        print_table(table(shown, f"{title}{f', {group}' if group else ''}: {count}{remark}", 1))
    if not teams:
        tell(f"{title} has no games to count.")


def _plain(value: Any) -> Any:
    """A whole number without its point."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
