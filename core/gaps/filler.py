"""Filling any block of a field from modes that are already learned, within plausible limits."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..prepare import Fit
from ..runtime.linalg import safe_divide
from ..runtime.progress import SILENT, Progress
from ..timeline import Timeline
from .reconstruction import TemporalModes

# The margin around a month's n values, in widths of their range, is max(2, 20 / (n - 1)).
_NARROWEST_MARGIN = 2
_MARGIN_OF_TWO_VALUES = 20


class ValueRange(NamedTuple):
    """The least and the greatest observed value, in the data's units. By default it is empty."""

    least: float = np.inf
    greatest: float = -np.inf

    @classmethod
    def of(cls, fit: Fit) -> ValueRange:
        """Find the range of all the cells of a fit."""
        return cls(fit.extremes.min(), fit.extremes.max())

    def union(self, other: ValueRange) -> ValueRange:
        """Widen the range to hold another."""
        least = min(self.least, other.least)
        greatest = max(self.greatest, other.greatest)
        return ValueRange(least, greatest)


class Filler(NamedTuple):
    """Fills the gaps of any block from a field's `modes`, within the field's `value_range`."""

    modes: TemporalModes
    value_range: ValueRange

    def __call__(self, prepared: np.ndarray, fit: Fit, progress: Progress = SILENT) -> np.ndarray:
        """Return a copy of the prepared values with their gaps filled.

        The estimates are limited in the data's units. None lies outside the observed range, so
        rain is never negative, nor far outside its month's range; see `clip_to_season`. A time of
        year that a cell never has stays NaN: nothing could show an estimate for the polar night to
        be right.

        prepared: (dates, cells of the `fit`), with NaN in gaps.
        """
        gaps = np.isnan(prepared)
        valid = ~gaps
        centred = np.where(gaps, 0.0, prepared)
        means = safe_divide(centred.sum(axis=0), valid.sum(axis=0), 0.0)
        centred -= means * valid
        estimates = self.modes.estimate(centred, gaps, progress) + means

        baseline, factors = fit.baseline_and_factors()
        estimates = baseline + safe_divide(estimates, factors, 0.0)
        observed = baseline + safe_divide(prepared, factors, 0.0)
        observed[gaps] = np.nan
        clip_to_season(estimates, observed, fit.preparer.timeline)
        np.clip(estimates, *self.value_range, out=estimates)

        estimates -= baseline
        estimates *= factors
        return np.where(gaps, estimates, prepared)


def clip_to_season(estimates: np.ndarray, observed: np.ndarray, timeline: Timeline) -> None:
    """Clip estimates, in place, to near what each cell has had in the same calendar month.

    Modes that are learned from a wet season would otherwise put rain in a month that is always
    dry. The range of the month's n observed values is widened on each side by twice its width, or
    by 20 / (n - 1) widths if that is more, so a month that varies is hardly ever clipped. A month
    with under two values sets no limit.

    estimates, observed: (dates, cells), in the data's units. `observed` has NaN in gaps.
    """
    months = np.array([date.month for date in timeline.dates])
    for month in np.unique(months):
        rows = np.flatnonzero(months == month)
        values = observed[rows].astype(np.float64, copy=False)
        least = np.fmin.reduce(values)
        greatest = np.fmax.reduce(values)
        counts = (~np.isnan(values)).sum(axis=0)

        widths = safe_divide(np.array(_MARGIN_OF_TWO_VALUES), counts - 1)
        widths = np.maximum(widths, _NARROWEST_MARGIN)
        margin = widths * (greatest - least)
        unlimited = np.isnan(margin)
        lower = np.where(unlimited, -np.inf, least - margin)
        upper = np.where(unlimited, np.inf, greatest + margin)
        estimates[rows] = np.clip(estimates[rows], lower, upper)
