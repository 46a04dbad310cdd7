"""Each component's latest value, and how unusual it is in the saved record."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .applying import Projection
from .saved import Saved


class Latest(NamedTuple):
    """On the last date that has a value; `date` is empty and the numbers NaN if none has.

    `percentile` is the percent of the saved record's values that are lower; a tie counts half.
    """

    component: str
    date: str
    value: float
    standardized: float
    percentile: float
    cover_percent: float

    def rank(self) -> str:
        """How unusual it is.

        >>> Latest("SC1", "", 2.0, 2.0, 97.2, 100).rank()
        'unusually high: above 97% of the saved record'
        """
        side, word = ("high", "above") if self.percentile >= 50 else ("low", "below")
        share = max(self.percentile, 100 - self.percentile)
        if share == 100:
            return f"{side}er than anything in the saved record"
        size = f"unusually {side}" if share >= 95 else side if share >= 80 else "ordinary"
        return f"{size}: {word} {int(share)}% of the saved record"


def latest_of(saved: Saved, found: Projection) -> list[Latest]:
    """One for each component."""
    rows, table = [], found.table
    for number, (name, deviation) in enumerate(zip(table.names, saved.deviations)):
        if not len(present := np.flatnonzero(~np.isnan(table.values[:, number]))):
            rows.append(Latest(name, "", np.nan, np.nan, np.nan, found.cover[-1, number]))
            continue
        value, cover = table.values[present[-1], number], found.cover[present[-1], number]
        sides = np.sign(((value - saved.record.values[:, number]) / deviation).round(4))
        date = table.timeline.labels[present[-1]]
        rows.append(Latest(name, date, value, value / deviation, 50 * (1 + sides.mean()), cover))
    return rows
