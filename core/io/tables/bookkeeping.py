"""Columns of numbers that measure nothing: ids, row counters, and copies of the date.

    fid  date        Unnamed: 0  year_2  oni
    1    1982-01-01  0           1982    0.0

An attribute join or an export adds them unasked. As predictors they would stand in for a trend.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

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
_CAMEL_CASE_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LETTERS = re.compile(r"[^\W\d_]+")

_FEWEST_ROWS = 8  # fewer whole numbers may rise by one by chance
_REGULAR_SHARE = 0.8  # of a counter's steps are 1; a filter, a join or a new station makes the rest
_DAYS_BEFORE_MONTH = np.cumsum([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30])


class _DateAsNumbers(NamedTuple):
    """One way to write each row's date as a number, and how far a copy may differ from it."""

    numbers: np.ndarray
    tolerance: float


def is_id(title: str, values: np.ndarray) -> bool:
    """Return whether a column is an id, with any prefix or number that a join gave its title.

    >>> [is_id(title, np.ones(1)) for title in ("fid_2", "soi_fid", "StationID", "humid")]
    [True, True, True, False]
    """
    words = _LETTERS.findall(_CAMEL_CASE_JOINT.sub(" ", title))
    if not words:
        return False
    last_word = words[-1].lower()
    if last_word in _SHORT_ID_WORDS:
        return are_whole(values)
    return last_word in _ID_WORDS


def bookkeeping_columns(
    titles: Sequence[str],
    columns: Sequence[np.ndarray],
    dates: Sequence[Date],
    date_columns: Sequence[np.ndarray] = (),
) -> dict[int, str]:
    """Return the places of the columns that are not series, each with what it is instead.

    If that would leave no series, only ids are returned.

    date_columns: the numbers of the years and months, for a table whose `dates` are not read.
    """
    if dates:
        date_forms = _date_forms(dates)
    else:
        date_forms = [_DateAsNumbers(numbers, 0) for numbers in date_columns]
    reasons = {}
    for place, (title, values) in enumerate(zip(titles, columns)):
        present = values[~np.isnan(values)]
        if len(present) and is_id(title, present):
            reasons[place] = "an id"
        elif _copies_date(values, date_forms):
            reasons[place] = "a copy of the date"
        elif are_whole(present) and _is_row_counter(title, present):
            reasons[place] = "a row counter"
    if len(reasons) == len(columns):
        return {place: reason for place, reason in reasons.items() if reason == "an id"}
    return reasons


def log_left_out(title: str, reasons: Mapping[str, str], progress: Progress) -> None:
    """Log the columns of the table `title` that were not read as series, and why."""
    if reasons:
        columns = listing([f"'{name}' ({reason})" for name, reason in reasons.items()], 30)
        progress.log(f"{title}: not read as series: {columns}.")


def without_bookkeeping(table: IndexTable, progress: Progress = SILENT) -> IndexTable:
    """Drop such columns from a table that did not come from cells, as a NetCDF or a DataFrame."""
    reasons = bookkeeping_columns(table.names, list(table.values.T), table.timeline.dates)
    series_columns = [column for column in range(len(table.names)) if column not in reasons]
    if not reasons or not series_columns:
        return table
    reasons_by_name = {table.names[column]: reason for column, reason in reasons.items()}
    log_left_out(table.title, reasons_by_name, progress)
    names = [table.names[column] for column in series_columns]
    return replace(table, names=names, values=table.values[:, series_columns])


def _is_row_counter(title: str, values: np.ndarray) -> bool:
    """Return whether whole numbers step by one, or go only one way under a counter's title."""
    if len(values) < _FEWEST_ROWS:
        return False
    steps = np.diff(values)
    is_monotonic = (steps > 0).all() or (steps < 0).all()
    if is_monotonic and _COUNTER_TITLE.fullmatch(title):
        return True
    regular_share = max(np.mean(steps == 1), np.mean(steps == -1))
    return regular_share >= _REGULAR_SHARE


def _date_forms(dates: Sequence[Date]) -> list[_DateAsNumbers]:
    """List the ways in which a column of numbers may repeat the dates."""
    year, month, day, _ = np.array(dates).T
    day_of_year = _DAYS_BEFORE_MONTH[month - 1] + day
    yyyymm = 100 * year + month
    yyyymmdd = 100 * yyyymm + day
    return [
        _DateAsNumbers(year, 1),  # also a decimal year or a water year
        _DateAsNumbers(month, 0),
        _DateAsNumbers(day, 0),
        _DateAsNumbers(day_of_year, 1),  # a leap year is a day ahead
        _DateAsNumbers(yyyymm, 0),
        _DateAsNumbers(yyyymmdd, 30),  # any day of the month
    ]


def _copies_date(values: np.ndarray, date_forms: Sequence[_DateAsNumbers]) -> bool:
    valid = ~np.isnan(values)
    if valid.sum() < _FEWEST_ROWS:
        return False
    for numbers, tolerance in date_forms:
        # Small values lie near the first day of a year without being a copy of it.
        is_large = numbers[valid].max() > 100
        is_exact_and_varies = tolerance == 0 and np.ptp(numbers[valid]) != 0
        if not (is_large or is_exact_and_varies):
            continue
        if np.abs(values - numbers)[valid].max() <= tolerance:
            return True
    return False
