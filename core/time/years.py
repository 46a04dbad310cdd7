"""Dates from a time axis that counts years, as 2001, 2001.04 or 2001.01."""

from __future__ import annotations

import numpy as np

from .calendars import GREGORIAN, Date, day_of_year, plus_days
from .intervals import Interval
from .stamps import Stamps


def year_stamps(values: np.ndarray) -> Stamps | None:
    """None if the numbers cannot be years.

    >>> [date.iso() for date in year_stamps(np.array([2001.875, 2001.958, 2002.042])).dates]
    ['2001-11-01', '2001-12-01', '2002-01-01']
    """
    if not ((values >= 1000) & (values < 3000)).all():
        return None
    years, shares = np.divmod(values.astype(np.float64), 1)
    gap = np.diff(np.sort(values)).min(initial=1)
    hundredths = np.rint(100 * shares)
    if gap > 0.99 and (np.abs(shares - np.rint(2 * shares) / 2) < 0.002).all():
        dates = [Date(int(year)) for year in years]
        return Stamps(dates, intervals=[Interval.of_months(date, 12) for date in dates])
    if (
        gap < 0.02
        and (np.abs(100 * shares - hundredths) < 0.02).all()
        and set(hundredths) <= set(range(1, 13))
    ):
        return Stamps([Date(int(year), int(month)) for year, month in zip(years, hundredths)])
    if gap > 0.07:  # the margin forgives a twelfth written as 0.08
        return Stamps([Date(0).plus_months(int(12 * value + 0.1)) for value in values])
    lengths = [day_of_year(Date(int(year), 12, 31), GREGORIAN) + 1 for year in years]
    days = np.floor(shares * lengths + 0.1)
    return Stamps(
        [plus_days(Date(int(year)), int(day), GREGORIAN) for year, day in zip(years, days)]
    )
