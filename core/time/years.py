"""Dates from a time axis that counts years, as 2001, 2001.04 or 2001.01."""

from __future__ import annotations

import numpy as np

from .calendars import GREGORIAN, Date, day_of_year, plus_days
from .intervals import Interval
from .stamps import Stamps

_ROUNDING_MARGIN = 0.1  # of a month or a day; it forgives a twelfth written as 0.08


def year_stamps(values: np.ndarray) -> Stamps | None:
    """Read numbers as years with a fraction. It is None unless all lie from 1000 to 2999.

    The shortest gap between them tells what the fraction means:

    | Numbers | Are |
    |---|---|
    | 2001, 2002 or 2001.5, 2002.5 | whole years |
    | 2001.01, 2001.02 ... 2001.12 | a year and the number of a month |
    | 2001.042, 2001.125 | the months that hold those times |
    | anything closer | the days that hold them |

    >>> [date.iso() for date in year_stamps(np.array([2001.875, 2001.958, 2002.042])).dates]
    ['2001-11-01', '2001-12-01', '2002-01-01']
    """
    if not ((values >= 1000) & (values < 3000)).all():
        return None
    years, fractions = np.divmod(values.astype(np.float64), 1)
    shortest_gap = np.diff(np.sort(values)).min(initial=1)

    if shortest_gap > 0.99 and _are_starts_or_middles(fractions):
        dates = [Date(int(year)) for year in years]
        return Stamps(dates, intervals=[Interval.of_months(date, 12) for date in dates])
    if shortest_gap < 0.02 and _are_month_numbers(fractions):
        months = np.rint(100 * fractions)
        return Stamps([Date(int(year), int(month)) for year, month in zip(years, months)])
    if shortest_gap > 0.07:
        month_counts = [int(12 * value + _ROUNDING_MARGIN) for value in values]
        return Stamps([Date(0).plus_months(count) for count in month_counts])
    return Stamps([_day_at(int(year), fraction) for year, fraction in zip(years, fractions)])


def _are_starts_or_middles(fractions: np.ndarray) -> bool:
    nearest_halves = np.rint(2 * fractions) / 2
    return bool((np.abs(fractions - nearest_halves) < 0.002).all())


def _are_month_numbers(fractions: np.ndarray) -> bool:
    """Tell whether the fractions are all among 0.01, 0.02 ... 0.12."""
    hundredths = np.rint(100 * fractions)
    are_exact = (np.abs(100 * fractions - hundredths) < 0.02).all()
    return bool(are_exact) and set(hundredths) <= set(range(1, 13))


def _day_at(year: int, fraction: float) -> Date:
    """Find the day that holds a fraction of a year."""
    year_length = day_of_year(Date(year, 12, 31), GREGORIAN) + 1
    days = int(fraction * year_length + _ROUNDING_MARGIN)
    return plus_days(Date(year), days, GREGORIAN)
