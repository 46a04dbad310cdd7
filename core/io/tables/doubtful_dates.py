"""Refusing tables whose dates would be read as series, or would fall in the wrong year."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np

from ...errors import TeleconnectError
from ...time.calendars import Date
from .numbers import numbers_or_nan

_FEWEST_ROWS = 8  # fewer values may rise evenly by chance
_MOST = 0.8  # of the cells or steps; the rest may be gaps, or rows that are no dates
_WRITTEN_DATE = re.compile(r"(?<![\d.])(1[6-9]|2[0-2])\d\d(?![\d.])|\d+([-/:.])\w+\2\d")
_TITLE_THE_DATES = (
    "Give it a column titled date, with dates as 1982-01-31, or columns titled year, month and "
    "day, with years of four digits."
)


def _are_dates(values: np.ndarray) -> bool:
    """Whether numbers go on as years, months or days do, or as a count of days from an origin."""
    values = values[~np.isnan(values)]
    if len(values) < _FEWEST_ROWS or (values % 1).any():
        return False
    steps = np.diff(values)
    if values.min() == 1 and values.max() in (12, 31, 365, 366):
        starts_again = (steps < 0) & (values[1:] == 1)
        return bool(starts_again.any() and (starts_again | np.isin(steps, (0, 1))).all())
    usual = np.median(steps)
    # Months of 28 to 31 days differ by a tenth.
    even = usual != 0 and np.mean(np.abs(steps - usual) <= 0.11 * abs(usual)) >= _MOST
    return bool(even and np.median(values) > 1600 and abs(usual) < np.median(values) / 50)


def refuse_unread_dates(columns: Mapping[str, Sequence[str]]) -> None:
    """For a table in which no dates were found: none of these columns may look like them."""
    for title, texts in columns.items():
        numbers = numbers_or_nan(texts)
        unread = [text for text, number in zip(texts, numbers) if np.isnan(number)]
        written = sum(bool(_WRITTEN_DATE.search(text)) for text in unread)
        if (written > _MOST * len(texts) and len(set(unread)) > 2) or _are_dates(numbers):
            raise TeleconnectError(
                f"The column '{title}' ({texts[0]} to {texts[-1]}) probably holds dates, but they "
                f"cannot be read. {_TITLE_THE_DATES} If it holds no dates, remove it."
            )


def refuse_years_alone(dates: Sequence[Date]) -> None:
    """For rows of which only the year was found, though most years have several."""
    if 2 * len(set(dates)) <= len(dates):
        raise TeleconnectError(
            f"The year {dates[0].year} and others have several rows, and no column was found that "
            f"tells them apart. {_TITLE_THE_DATES} Stations need a column of their names."
        )


def refuse_water_years(dates: Sequence[Date], lines: Sequence[int]) -> None:
    """For rows that keep their year from December to January, and change it at another month."""
    # Such a January is dated 11 months before its December, and the change is 13 months on.
    steps = np.diff([date.month_count for date in dates])
    back = [row for row in np.flatnonzero(steps == -11).tolist() if dates[row].month == 12]
    on = [row for row in np.flatnonzero(steps == 13).tolist() if dates[row].month != 12]
    if back and on:
        raise TeleconnectError(
            f"January in line {lines[back[0] + 1]} has the same year as the December before it, "
            "as in a water year, so it is not clear which year each month belongs to. Give each "
            "row its calendar year."
        )
