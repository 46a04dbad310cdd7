"""Each component's latest value, and how unusual it is in the saved record."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .projection import Projection
from .saved import SavedModes

# The percent of the saved record that a value must lie beyond, to be called unusual, or else high
# or low.
_UNUSUAL_PERCENT = 95
_NOTABLE_PERCENT = 80
_TIE_DECIMALS = 4  # values are tied if they agree to so many decimals of a standard deviation


class Latest(NamedTuple):
    """A component on the last date that has a value. The fields name the columns of a table.

    date: that date's label. If there is none it is empty, and the next three fields are NaN.
    value: in the saved units.
    standardized: in standard deviations of the saved record.
    percentile: the percent of the saved record's values that are lower; a tie counts half.
    cover_percent: of its weight that had data on that date, or else on the last of all.
    """

    component: str
    date: str
    value: float
    standardized: float
    percentile: float
    cover_percent: float

    def rank_words(self) -> str:
        """Say how unusual the value is.

        >>> Latest("SC1", "", 2.0, 2.0, 97.2, 100).rank_words()
        'unusually high: above 97% of the saved record'
        """
        is_high = self.percentile >= 50
        side = "high" if is_high else "low"
        percent_beyond = max(self.percentile, 100 - self.percentile)
        if percent_beyond == 100:
            return f"{side}er than anything in the saved record"

        if percent_beyond >= _UNUSUAL_PERCENT:
            verdict = f"unusually {side}"
        elif percent_beyond >= _NOTABLE_PERCENT:
            verdict = side
        else:
            verdict = "ordinary"
        direction = "above" if is_high else "below"
        return f"{verdict}: {direction} {int(percent_beyond)}% of the saved record"


def latest_values(saved: SavedModes, projection: Projection) -> list[Latest]:
    """Find the latest value of each component, and place it in the saved record."""
    table = projection.table
    deviations = saved.deviations
    latest = []
    for number, name in enumerate(table.names):
        values = table.values[:, number]
        cover = projection.cover[:, number]
        rows_with_values = np.flatnonzero(~np.isnan(values))
        if not len(rows_with_values):
            latest.append(Latest(name, "", np.nan, np.nan, np.nan, cover[-1]))
            continue
        row = rows_with_values[-1]
        value = values[row]
        deviation = deviations[number]
        percentile = _percentile(value, saved.record.values[:, number], deviation)
        date = table.timeline.labels[row]
        latest.append(Latest(name, date, value, value / deviation, percentile, cover[row]))
    return latest


def _percentile(value: float, record: np.ndarray, deviation: float) -> float:
    """Work out the percent of the `record` that is below a value, with ties counting half."""
    differences = (value - record) / deviation
    signs = np.sign(differences.round(_TIE_DECIMALS))
    return 50 * (1 + signs.mean())
