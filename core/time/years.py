"""Dates from a time axis that counts years, as 2001, 2001.04 or 2001.01."""

from __future__ import annotations

import numpy as np

from .calendars import GREGORIAN, Date, day_of_year, plus_days
from .intervals import Interval
from .stamps import Stamps

_ROUNDING_MARGIN = 0.1  # of a month or a day; it forgives a twelfth written as 0.08
# Limits on the shortest gap between the numbers, in years.
_LEAST_YEARLY_GAP = 0.99
_LEAST_MONTHLY_GAP = 0.07  # a month is 0.083
_MOST_MONTH_NUMBER_GAP = 0.02  # from 2001.01 to 2001.02 is 0.01
# How far a fraction may be from what it is taken for.
_HALF_YEAR_TOLERANCE = 0.002  # years
_MONTH_NUMBER_TOLERANCE = 0.02  # hundredths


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
    could_be_years = (values >= 1000) & (values < 3000)
    if not could_be_years.all():
        return None
    years, fractions = np.divmod(values.astype(np.float64), 1)
    gaps = np.diff(np.sort(values))
    shortest_gap = gaps.min(initial=1)

    if shortest_gap > _LEAST_YEARLY_GAP and _are_starts_or_middles(fractions):
        dates = [Date(int(year)) for year in years]
        intervals = [Interval.of_months(date, 12) for date in dates]
        return Stamps(dates, intervals=intervals)
    if shortest_gap < _MOST_MONTH_NUMBER_GAP and _are_month_numbers(fractions):
        months = np.rint(100 * fractions)
        dates = [Date(int(year), int(month)) for year, month in zip(years, months)]
    elif shortest_gap > _LEAST_MONTHLY_GAP:
        months_since_year_0 = [int(12 * value + _ROUNDING_MARGIN) for value in values]
        dates = [Date(0).plus_months(count) for count in months_since_year_0]
    else:
        dates = [_day_at(int(year), fraction) for year, fraction in zip(years, fractions)]
    return Stamps(dates)


def _are_starts_or_middles(fractions: np.ndarray) -> bool:
    """Tell whether the fractions all mark the start or the middle of a year."""
    nearest_halves = np.rint(2 * fractions) / 2
    errors = np.abs(fractions - nearest_halves)
    return bool((errors < _HALF_YEAR_TOLERANCE).all())


def _are_month_numbers(fractions: np.ndarray) -> bool:
    """Tell whether the fractions are all among 0.01, 0.02 ... 0.12."""
    hundredths = np.rint(100 * fractions)
    errors = np.abs(100 * fractions - hundredths)
    are_exact = bool((errors < _MONTH_NUMBER_TOLERANCE).all())
    are_months = set(hundredths) <= set(range(1, 13))
    return are_exact and are_months


def _day_at(year: int, fraction: float) -> Date:
    """Find the day that holds a fraction of a year."""
    year_length = day_of_year(Date(year, 12, 31), GREGORIAN) + 1
    days = int(fraction * year_length + _ROUNDING_MARGIN)
    return plus_days(Date(year), days, GREGORIAN)
