"""Columns of dates and times as people write them, to microseconds since 1970."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from rankwire.columns.times import BAD_TIME, DAY, HOUR, NO_TIME, SECOND
from rankwire.errors import RankwireError
from rankwire.readers.tables.cells import Array, Cells
from rankwire.readers.tables.table import Table
from rankwire.readers.tables.vocabulary import VOCABULARY, any_of

_ORDERS = {"dmy": "%d %m {}", "mdy": "%m %d {}", "ymd": "{} %m %d"}
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_CLOCK = (
    r"(?<hour>[0-9]{1,2})(?:[:.h](?<minute>[0-5][0-9])(?::(?<second>[0-6][0-9](?:[.,][0-9]+)?))?)?"
    r" ?(?:(?<half>[ap])\.?m?\.?)? ?(?<zone>[a-z]{1,4})?"
    r" ?(?:(?<sign>[+-])(?<hours>[01]?[0-9]):?(?<minutes>[0-5][0-9])?)?"
)
_TRAILING_CLOCK = r"^(.*?[0-9a-z])\.?(?:t|,? at |,? (?:- )?)([0-9]{1,2}(?::[0-9]| ?[ap]\.?m\b).*)$"
_BESIDE_CLOCK = r"^[0-9-]{10}[t ]| ?\(.*\)$"
_HOUR_SIGN = r" ?(?:uhr|hrs?|hs?)\.?$"
_NOISE = rf"\b{any_of(VOCABULARY['dates']['idle'])}\b"
_MONTHS = {name: month for month, names in VOCABULARY["months"].items() for name in names}
_NUMERIC_DATE = r"^[0-9]{1,2}[-/.][0-9]{1,2}[-/.]"
_EXCEL_EPOCH = 25_569
_YEARS_AHEAD = 5
"""A two-digit year that would be further ahead than this is in the last century."""

_text = pl.col("text")


def read_times(table: Table, order: str | None) -> Array | None:
    """When each row was played, or None if the table does not say. Rejects unreadable rows."""
    if "day" in table.cells:
        _join_parts(table)
    if "date" not in table.cells and "time" in table.cells:
        if not table.cells["time"].values.str.contains("[0-9]{4}|[/-].+[/-]").any():
            table.drop("time")
            return None
        table.cells["date"], table.layout.places["date"] = (
            table.cells.pop("time"),
            table.layout.places.pop("time"),
        )
    if "date" in table.cells and table.cells["date"].blank.all():
        table.drop("date")
    if "date" not in table.cells:
        return None
    dates = table.cells["date"]
    moments = _moments(table, order)
    table.reject_cells("date", moments == BAD_TIME, "not a whole date such as 2024-09-05")
    times = dates.spread(moments)
    if clocks := table.cells.get("time"):
        offsets = _clock_times(clocks.words.str.replace_all(_BESIDE_CLOCK, ""))
        wrong = (offsets == BAD_TIME) & ~clocks.blank
        if table.understood("time", wrong, "not a time such as 20:30 or 8:30 PM", optional=True):
            at_midnight = dates.spread((moments % DAY == 0) & (moments > BAD_TIME))
            times += clocks.spread(np.where(offsets == BAD_TIME, 0, offsets)) * at_midnight
    return times


def _join_parts(table: Table) -> None:
    parts = [table.cells.pop(part) for part in ("year", "month", "day")]
    year, month, day = (part.by_row() for part in parts)
    table.cells["date"] = Cells.of((year + "-" + month + "-" + day).replace("--", ""))
    table.layout.places["date"] = table.layout.places.pop("day")


def _moments(table: Table, order: str | None) -> Array:
    """The time that each distinct cell of the date column stands for."""
    dates = table.cells["date"]
    moments = np.where(dates.blank, NO_TIME, _machine_times(dates.values))
    unread = np.flatnonzero(moments == BAD_TIME)
    if len(unread):
        text = dates.words.gather(unread).str.strip_chars("'")
        parts = text.str.extract_groups(_TRAILING_CLOCK).struct
        days = Cells.of(parts.field("1").fill_null(text))
        clocks = Cells.of(parts.field("2").fill_null("0:00"))
        of_value = np.full(len(moments), -1)
        of_value[unread] = days.codes
        day = days.spread(_days(table, days.values, of_value, order))
        clock = clocks.spread(_clock_times(clocks.values))
        moments[unread] = np.where((day == BAD_TIME) | (clock == BAD_TIME), BAD_TIME, day + clock)
        if order is None:
            _refuse_half_converted(table, moments, unread)
    return moments


def _refuse_half_converted(table: Table, moments: Array, typed: Array) -> None:
    """A spreadsheet set to another country turns 03/09 into March 9, and leaves 13/09 as text."""
    dates, is_typed = table.cells["date"], np.isin(np.arange(len(moments)), typed)
    read = moments > BAD_TIME
    if is_typed[read].all() or not is_typed[read].any():
        return
    if not dates.values.gather(typed).str.contains(_NUMERIC_DATE).all():
        return
    days = pl.Series(moments[read]).cast(pl.Datetime("us")).dt.date()
    if ((days.dt.day().to_numpy() > 12) != is_typed[read]).any():
        return
    swapped = days.dt.strftime("%Y-%d-%m").str.to_date("%F", strict=False).fill_null(days)
    if np.ptp(swapped.to_numpy()) < np.ptp(days.to_numpy()):
        row = int(dates.rows(read & ~is_typed)[0])
        raise RankwireError(
            f"{table.place(row)}: {table.shown('date', row)}, but dates after the 12th are written "
            "another way, so a spreadsheet may have swapped its day and month. Correct them, or "
            "give the others' --date-order to take them as they stand."
        )


def _machine_times(values: pl.Series) -> Array:
    """Read what programs write: ISO 8601, Unix time and a spreadsheet's day numbers."""
    moments = np.full(len(values), BAD_TIME)
    number = _text.cast(pl.Float64, strict=False)
    readings = {
        r"[0-9]{4}-..-..": _parsed(_text, "%Y-%m-%d"),
        r"[0-9]{4}-..-..T..:..:[0-5].(?:\.[0-9]+)?Z": _parsed(_text, "%Y-%m-%dT%H:%M:%S%.fZ"),
        r"[0-9]{4}-..-.. ..:..:[0-5].(?:\.[0-9]+)?": _parsed(_text, "%Y-%m-%d %H:%M:%S%.f"),
        r"[1-7][0-9]{4}(?:\.[0-9]+)?": ((number - _EXCEL_EPOCH) * 86_400).round() * SECOND,
        r"1?[0-9]{9}(?:\.[0-9]+)?|1\.[0-9]+[eE]\+09": (number * SECOND).round(),
        r"[3-9][0-9]{11}|1[0-9]{12}|1\.[0-9]+[eE]\+12": number * 1000,
    }
    left = pl.DataFrame({"text": values}).with_row_index().filter(_text != "")
    for shape, reading in readings.items():
        if len(left):
            fits = left["text"].str.contains(f"^(?:{shape})$")
            found, left = left.filter(fits), left.filter(~fits)
            moments[found["index"].to_numpy()] = _evaluated(found["text"], reading)
    return moments


def _days(table: Table, values: pl.Series, of_value: Array, order: str | None) -> Array:
    """Read dates without times. `of_value` gives the one in each of the column's values, or -1."""
    text = (
        values.str.replace_all(r"([0-9])(?:st|nd|rd|th)\b", "$1")
        .str.replace_all(_NOISE, "")
        .str.replace_all(r"\pL+", "<$0>")
        .str.replace_many({f"<{name}>": month for name, month in _MONTHS.items()})
        .str.replace_all("[<>]", "")
        .str.replace(r"^([0-9]{4})([0-9]{2})([0-9]{2})(?:\.0)?$", "$1 $2 $3")
        .str.replace(r"^([0-9]+)([a-z]+)([0-9]+)$", "$1 $2 $3")
        .str.replace_all(r"[-–/.,()年月日\s]+", " ")
        .str.strip_chars()
    )
    ends_in_year, starts_with_year = (_text.str.contains(p) for p in (r" \d{4}$", r"^\d{4} "))
    plain = pl.coalesce(
        pl.when(starts_with_year).then(_parsed(_text, "%Y %m %d", "%Y %B %d")),
        pl.when(ends_in_year).then(_parsed(_text, "%d %B %Y", "%B %d %Y")),
        _in_short_years("%d %B {}", "%B %d {}"),
    )
    days = _evaluated(text, plain)
    readings = {}
    for name in [order] if order else _ORDERS:
        long = pl.when(ends_in_year).then(_parsed(_text, _ORDERS[name].format("%Y")))
        readings[name] = _evaluated(text, pl.coalesce(long, _in_short_years(_ORDERS[name])))
    if all((reading == BAD_TIME).all() for reading in readings.values()):
        return days
    order = order or _settle(table, readings, of_value)
    table.how.append(f"dates {_ORDER_NAMES[order]}")
    return np.where(days == BAD_TIME, readings[order], days)


def _settle(table: Table, readings: dict[str, Array], of_value: Array) -> str:
    """Return the one order that reads every date that any does. Raises if there is not one."""
    read = {name: reading != BAD_TIME for name, reading in readings.items()}
    spans = {name: np.ptp(readings[name][read[name]]) for name in read if read[name].any()}
    # Nearly any 19/08/01 can be read year first, but then its days become decades.
    rivals = [span for name, span in spans.items() if name != "ymd"]
    if rivals and spans.get("ymd", min(rivals)) >= min(rivals):
        del read["ymd"]
    readable = np.logical_or.reduce(list(read.values()))
    fitting = [name for name in read if (read[name] == readable).all()]

    def example(marked: Array) -> str:
        row = int(table.cells["date"].rows(np.append(marked, False)[of_value])[0])
        return f"{table.place(row)}: {table.shown('date', row)}"

    if not fitting:
        first, second = sorted(read, key=lambda name: -read[name].sum())[:2]
        raise RankwireError(
            f"the dates are not all written one way ({example(readable & ~read[second])}; "
            f"{example(readable & ~read[first])}). Correct them, or give --date-order {first} "
            f"or --date-order {second} to leave out those that do not fit."
        )
    for other in fitting[1:]:
        if (differs := readings[other] != readings[fitting[0]]).any():
            ways = " or ".join(_ORDER_NAMES[name] for name in fitting)
            raise RankwireError(
                f"{example(differs)}, which may be {ways}, and no other date settles it. "
                f"Give --date-order {' or --date-order '.join(fitting)}."
            )
    return fitting[0]


def _clock_times(text: pl.Series) -> Array:
    """Microseconds from midnight in UTC, or BAD_TIME."""
    text = text.str.replace(f"^([0-9]+){_HOUR_SIGN}", "$1:00").str.replace(_HOUR_SIGN, "")
    parts = text.str.extract_groups(f"^{_CLOCK}$").struct.unnest()

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".").cast(pl.Float64).fill_null(0)

    half, hour = pl.col("half"), number("hour")
    is_clock = pl.when(half.is_null()).then(pl.col("minute").is_not_null() & (hour <= 24))
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    zone = pl.col("zone").fill_null("z").replace_strict(VOCABULARY["zones"], default=None)
    east = (number("hours") + number("minutes") / 60) * (1 - 2 * pl.col("sign").eq_missing("-"))
    time = (hour - zone - east) * HOUR + (number("minute") * 60 + number("second")) * SECOND
    valid = pl.when(is_clock.otherwise(number("hour") <= 12)).then(time.round().cast(pl.Int64))
    return parts.select(valid.fill_null(BAD_TIME)).to_series().to_numpy()


def _in_short_years(*formats: str) -> pl.Expr:
    short = pl.coalesce(_text.str.to_date(form.format("%y"), strict=False) for form in formats)
    ahead = short.dt.year() > datetime.now(UTC).year + _YEARS_AHEAD
    return pl.when(ahead).then(short.dt.offset_by("-100y")).otherwise(short).dt.epoch("us")


def _parsed(text: pl.Expr, *formats: str) -> pl.Expr:
    times = (text.str.to_datetime(form, time_unit="us", strict=False) for form in formats)
    return pl.coalesce(time.dt.epoch("us") for time in times)


def _evaluated(text: pl.Series, time: pl.Expr) -> Array:
    if text.is_empty():
        return np.empty(0, np.int64)
    frame = pl.DataFrame({"text": text})
    return frame.select(time.cast(pl.Int64).fill_null(BAD_TIME)).to_series().to_numpy()
