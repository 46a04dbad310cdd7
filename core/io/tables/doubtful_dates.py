"""Refusing tables whose dates would be read as series, or would fall in the wrong year."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np

from ...errors import TeleconnectError
from ...time.calendars import Date
from .numbers import are_whole, numbers_or_nan

_FEWEST_ROWS = 8  # fewer values may rise evenly by chance
_MAJORITY = 0.8  # of the cells or steps; the rest may be gaps, or rows that are no dates
_STEP_TOLERANCE = 0.11  # months of 28 to 31 days differ by a tenth
_CYCLE_LENGTHS = (12, 31, 365, 366)
_EARLIEST_YEAR = 1600
# A year from 1600 to 2299 within a text, or three parts such as 31/Jan/82.
_WRITTEN_DATE = re.compile(r"(?<![\d.])(1[6-9]|2[0-2])\d\d(?![\d.])|\d+([-/:.])\w+\2\d")
_REMEDY = (
    "Give it a column titled date, with dates as 1982-01-31, or columns titled year, month and "
    "day, with years of four digits."
)


def refuse_unread_dates(columns: Mapping[str, Sequence[str]]) -> None:
    """Refuse a table in which no dates were found, if one of its columns looks like them.

        when   soi
        29952  1.2
        29983  0.3

    columns: the cells of each column, by its title.
    """
    for title, cells in columns.items():
        numbers = numbers_or_nan(cells)
        texts = [cell for cell, number in zip(cells, numbers) if np.isnan(number)]
        date_count = sum(bool(_WRITTEN_DATE.search(text)) for text in texts)
        has_written_dates = date_count > _MAJORITY * len(cells) and len(set(texts)) > 2
        if has_written_dates or _advance_as_dates(numbers):
            raise TeleconnectError(
                f"The column '{title}' ({cells[0]} to {cells[-1]}) probably holds dates, but they "
                f"cannot be read. {_REMEDY} If it holds no dates, remove it."
            )


def refuse_years_alone(dates: Sequence[Date]) -> None:
    """Refuse rows of which only the year was found, though most years have several.

    year  part   soi
    1982  early  1.2
    1982  late   0.3
    """
    if 2 * len(set(dates)) <= len(dates):
        raise TeleconnectError(
            f"The year {dates[0].year} and others have several rows, and no column was found that "
            f"tells them apart. {_REMEDY} Stations need a column of their names."
        )


def refuse_water_years(dates: Sequence[Date], lines: Sequence[int]) -> None:
    """Refuse rows that keep their year from December to January, and change it at another month.

        1982  12  40.2
        1982  1   38.0

    Such a January is dated 11 months before its December, and the change is a step of 13 months.
    """
    steps = np.diff([date.month_count for date in dates])
    steps_back = np.flatnonzero(steps == -11).tolist()
    steps_forward = np.flatnonzero(steps == 13).tolist()
    decembers = [row for row in steps_back if dates[row].month == 12]
    year_changes_elsewhere = any(dates[row].month != 12 for row in steps_forward)
    if decembers and year_changes_elsewhere:
        january = decembers[0] + 1
        raise TeleconnectError(
            f"January in line {lines[january]} has the same year as the December before it, "
            "as in a water year, so it is not clear which year each month belongs to. Give each "
            "row its calendar year."
        )


def _advance_as_dates(values: np.ndarray) -> bool:
    """Return whether numbers cycle as months or days do, or step evenly as years or day counts."""
    values = values[~np.isnan(values)]
    if len(values) < _FEWEST_ROWS or not are_whole(values):
        return False
    steps = np.diff(values)
    if values.min() == 1 and values.max() in _CYCLE_LENGTHS:
        restarts = (steps < 0) & (values[1:] == 1)
        counts_on = np.isin(steps, (0, 1))
        return bool(restarts.any() and (restarts | counts_on).all())

    usual_step = np.median(steps)
    if usual_step == 0:
        return False
    is_usual = np.abs(steps - usual_step) <= _STEP_TOLERANCE * abs(usual_step)
    level = np.median(values)
    is_far_from_origin = level > _EARLIEST_YEAR and abs(usual_step) < level / 50
    return bool(is_usual.mean() >= _MAJORITY and is_far_from_origin)
