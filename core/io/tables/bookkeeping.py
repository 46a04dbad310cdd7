"""Columns of numbers that measure nothing: ids, row counters, and copies of the date.

An attribute join or an export adds them unasked. As predictors they would stand in for a trend.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...errors import listing
from ...indices.table import IndexTable
from ...runtime.progress import SILENT, Progress
from ...time.calendars import Date
from .numbers import are_whole

_ID_WORDS = ("fid", "objectid", "rowid", "ogcfid")
_SHORT_ID_WORDS = ("id", "oid", "gid", "uid", "pk")  # ID is also Idaho, and an index of ice days
# What pandas, R and QGIS call row numbers, and dates as numbers. Some also title measurements.
_COUNTER_TITLE = re.compile(
    r"(unnamed|field|level|index|row|no|nr|n|x|v|.*date|time(stamp)?)?[\W\d_]*", re.IGNORECASE
)
_FEWEST_ROWS = 8  # fewer whole numbers may rise by one by chance
_REGULAR_SHARE = 0.8  # of a counter's steps are 1; a filter, a join or a new station makes the rest


def is_id(title: str, values: np.ndarray) -> bool:
    """Whether a column is an id, with any prefix or number that a join gave its title.

    >>> [is_id(title, np.ones(1)) for title in ("fid_2", "soi_fid", "StationID", "humid")]
    [True, True, True, False]
    """
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title))
    word = words[-1].lower() if words else ""
    return word in _ID_WORDS or (word in _SHORT_ID_WORDS and are_whole(values))


def _counts_rows(title: str, values: np.ndarray) -> bool:
    if len(values) < _FEWEST_ROWS:
        return False
    steps = np.diff(values)
    if _COUNTER_TITLE.fullmatch(title) and ((steps > 0).all() or (steps < 0).all()):
        return True
    return max(np.mean(steps == 1), np.mean(steps == -1)) >= _REGULAR_SHARE


def _date_numbers(dates: Sequence[Date]) -> list[tuple[np.ndarray, float]]:
    """The ways in which a number may repeat each date, and how far it may be off."""
    if not dates:
        return []
    year, month, day, _ = np.array(dates).T
    days_before_month = np.cumsum([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30])
    return [
        (year, 1),  # also a decimal year or a water year
        (month, 0),
        (day, 0),
        (days_before_month[month - 1] + day, 1),  # a leap year is a day ahead
        (100 * year + month, 0),
        (10_000 * year + 100 * month + day, 30),  # any day of the month
    ]


def _repeats_date(values: np.ndarray, date_numbers: Sequence[tuple[np.ndarray, float]]) -> bool:
    present = ~np.isnan(values)
    if present.sum() < _FEWEST_ROWS:
        return False
    for numbers, tolerance in date_numbers:
        # Small values lie near the first day of a year without being a copy of it.
        distinctive = numbers[present].max() > 100 or (not tolerance and np.ptp(numbers[present]))
        if distinctive and np.abs(values - numbers)[present].max() <= tolerance:
            return True
    return False


def bookkeeping_columns(
    titles: Sequence[str],
    columns: Sequence[np.ndarray],
    dates: Sequence[Date],
    date_columns: Sequence[np.ndarray] = (),
) -> dict[int, str]:
    """The places of the columns that are no series, each with what it is instead.

    A table's only column is a series, whatever it holds. Where `dates` are not read, `date_columns`
    still have the numbers of the years and months.
    """
    date_numbers = _date_numbers(dates) or [(numbers, 0) for numbers in date_columns]
    reasons = {}
    for place, (title, values) in enumerate(zip(titles, columns)):
        present = values[~np.isnan(values)]
        if len(present) and is_id(title, present):
            reasons[place] = "an id"
        elif _repeats_date(values, date_numbers):
            reasons[place] = "a copy of the date"
        elif are_whole(present) and _counts_rows(title, present):
            reasons[place] = "a row counter"
    if len(reasons) == len(columns):
        return {place: reason for place, reason in reasons.items() if reason == "an id"}
    return reasons


def log_left_out(title: str, reasons: Mapping[str, str], progress: Progress) -> None:
    """Name the columns of a table that were not read as series, and why."""
    if reasons:
        columns = listing([f"'{name}' ({reason})" for name, reason in reasons.items()], 30)
        progress.log(f"{title}: not read as series: {columns}.")


def without_bookkeeping(table: IndexTable, progress: Progress = SILENT) -> IndexTable:
    """For a table that did not come from rows of cells, such as a NetCDF or a DataFrame."""
    reasons = bookkeeping_columns(table.names, list(table.values.T), table.timeline.dates)
    series = [place for place in range(len(table.names)) if place not in reasons]
    if not reasons or not series:
        return table
    log_left_out(table.title, {table.names[place]: reasons[place] for place in reasons}, progress)
    names = [table.names[place] for place in series]
    return replace(table, names=names, values=table.values[:, series])
