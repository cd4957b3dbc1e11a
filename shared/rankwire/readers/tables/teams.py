"""One team for each name, however its case, spacing, quotes, dashes or a last full stop vary."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from rankwire.readers.report import Report, counted, listed, quoted
from rankwire.readers.tables.cells import Array, Cells
from rankwire.readers.tables.spelling import folded, tidied
from rankwire.readers.tables.vocabulary import WORDS

_SEED = r"^[(\[][0-9]{1,3}[)\]] ?| ?[(\[](?:[0-9]{1,3}|q|wc|ll)[)\]]$"
"""As in "(3) Ash" or "Ana [1]". Tennis also marks qualifiers, wild cards and lucky losers."""


@dataclass(frozen=True, slots=True)
class Teams:
    """Numbered in the order of their folded names, so the same files give the same numbers."""

    names: pl.Series
    keys: pl.Series
    numbers: list[Array]
    """For each column that was given, the team of each of its values."""


def unite(columns: Sequence[Cells], known: Sequence[str], report: Report) -> Teams:
    """Give each team its `known` spelling, or else its most common."""
    spellings = tidied(pl.concat([cells.values for cells in columns]))
    frame = pl.DataFrame({"name": spellings, "key": folded(spellings)})
    frame = frame.with_columns(team=pl.col("key").rank("dense").cast(pl.Int32) - 1)
    teams = frame.unique("name").sort("team")
    if teams["team"].is_duplicated().any():
        uses = [np.bincount(cells.codes, minlength=len(cells.values)) for cells in columns]
        name = pl.col("name")
        plain = (name == name.str.to_lowercase()) | (name == name.str.to_uppercase())
        teams = (
            frame.with_columns(uses=pl.Series(np.concatenate(uses)))
            .group_by("team", "key", "name")
            .agg(pl.sum("uses"))
            .sort("team", plain, -pl.col("uses"), "name")
        )
        varied = teams.filter(pl.col("team").is_duplicated())
        groups = varied.group_by("team", maintain_order=True).agg("name")["name"]
        shown = (" = ".join(map(quoted, names[:4])) for names in groups)
        report.notices.append(
            f"Names that differ only in case, spacing or punctuation are one team "
            f"({counted(len(groups), 'team')}): {listed(shown, len(groups))}."
        )
        teams = teams.unique("team", keep="first", maintain_order=True)
    _notice_seeds(teams, report)
    names = _respelt(teams, pl.Series(known), report) if known else teams["name"]
    ends = np.cumsum([len(cells.values) for cells in columns])
    return Teams(names, teams["key"], np.split(frame["team"].to_numpy(), ends[:-1]))


def _notice_seeds(teams: pl.DataFrame, report: Report) -> None:
    """They are not united, since "Ash (2)" may be Ash's second team."""
    if not teams["key"].str.contains(_SEED).any():
        return
    bare = teams.with_columns(pl.col("key").str.replace(_SEED, ""))
    alike = bare.filter(pl.col("key").is_duplicated()).group_by("key", maintain_order=True)
    if len(groups := alike.agg("name")["name"]):
        shown = (" and ".join(map(quoted, names[:2])) for names in groups)
        report.notices.append(
            f"Names that differ by a seed or a rank are separate teams: "
            f"{listed(shown, len(groups))}. If they are one, take the brackets out of the file."
        )


def _respelt(teams: pl.DataFrame, known: pl.Series, report: Report) -> pl.Series:
    stored = pl.DataFrame({"stored": known, "key": folded(known)}).unique("key", keep="first")
    teams = teams.join(stored, "key", "left", maintain_order="left")
    differs = pl.col("stored").is_not_null() & ~pl.col("name").is_in(known.implode())
    if len(changed := teams.filter(differs).select("name", "stored")):
        shown = (" = ".join(map(quoted, names)) for names in changed.iter_rows())
        report.notices.append(
            f"Spelt as the league has them: {listed(shown, len(changed))}. "
            "To show another spelling, send a team event with a name."
        )
    return teams.select(pl.when(differs).then("stored").otherwise("name")).to_series()


def stand_ins(names: Cells) -> pl.Series:
    """For each value, the word such as "bye" or "tba" that it is, or else ""."""
    letters = names.values.str.to_lowercase().str.replace_all(r"\W", "")
    return letters.set(~letters.is_in(WORDS["nobody"]), "")
