"""The three methods of *Fill gaps*, which estimate any value of a cell in the data's units.

eof: the values that a `Series` of the field holds, with the preparation undone. Modes cannot tell
    of a date with no data at all, which gets its normal and trend, and `fading_anomalies`.
linear: the straight line in time between the values before and after. With two years of dates it
    is held near the cell's values of that calendar month; see `clip_to_season`.
climatology: the cell's mean for that time of year, whatever the preparation. With the preparation
    'none', a source that is undated or under two years long gets the cell's overall mean. If the
    preparation removes the trend, the cell's line is added.
"""

from __future__ import annotations

import numpy as np

from ..field import Field
from ..runtime.blocks import RawBlock
from ..stats.interpolation import fading_anomalies, straight_lines
from ..stats.smooth_cycle import cycle_of
from ..timeline import Timeline
from .filler import Filler, ValueRange, clip_to_season
from .learning import normal_values
from .reconstruction import TemporalModes


def months_repeat(timeline: Timeline) -> bool:
    """Tell whether the median calendar month occurs in two years or more, as a cycle needs."""
    if not timeline.dated:
        return False
    median_years = np.median(list(timeline.years_by_month().values()))
    return bool(median_years >= 2)


class GapEstimator:
    """Estimates values of a field's cells. All values are (dates of `timeline`, cells).

    timeline: the dates to estimate, among which may be some with no data at all.
    field_rows: where the field's dates, which are those that have data, lie in it.
    value_range: that of the field's analysed cells.

    `seasonal` tells whether the climatology has a seasonal cycle, or is one mean.
    """

    def __init__(
        self, field: Field, timeline: Timeline, field_rows: np.ndarray, value_range: ValueRange
    ) -> None:
        self._field = field
        self._timeline = timeline
        self._field_rows = field_rows
        self._value_range = value_range
        self._months_repeat = months_repeat(timeline)

        in_base = timeline.select(*field.preparation.base, prefix="base_")
        deseasoned = field.preparation.method != "none"
        self.seasonal = deseasoned or self._months_repeat
        self._preparation_cycle = cycle_of(timeline, in_base, deseasoned)
        self._climatology_cycle = cycle_of(timeline, in_base, self.seasonal)

    def estimate(
        self, method: str, block: RawBlock, modes: TemporalModes | None, in_trial: bool = False
    ) -> np.ndarray:
        """Estimate each date of each cell of a `block`, or give NaN where the method cannot.

        modes: for 'eof', unless its only gaps are whole dates. The other methods ignore them.
        in_trial: whether values have been hidden to measure the error. No cell is then left out
            for being under `min_valid`, and dates with no data are not worked on.
        """
        _, values = block
        if method == "linear":
            estimates = straight_lines(values, self._timeline.ticks)
            if self._months_repeat:
                clip_to_season(estimates, values, self._timeline)
            return estimates

        if method == "climatology":
            estimates = self.climatology(values, with_trend=self._field.preparation.detrend)
        elif modes is None:
            estimates = self._from_neighbouring_dates(values)
        else:
            estimates = self._from_modes(block, modes, in_trial)
        clip_to_season(estimates, values, self._timeline)
        return self._clip_to_range(estimates, values)

    def climatology(self, values: np.ndarray, with_trend: bool) -> np.ndarray:
        """Give each date its cell's normal, and if asked, the cell's least-squares line too."""
        cycle = self._climatology_cycle
        if not with_trend:
            return normal_values(values, cycle)
        valid = ~np.isnan(values)
        anomalies = np.where(valid, values, 0).astype(np.float64)
        normals = cycle.remove_means(anomalies, valid)
        in_period = self._timeline.select(*self._field.preparation.period)
        line = cycle.remove_line(anomalies, valid, normals, in_period)
        time = self._timeline.ticks[:, None] - line.middle
        return normals[cycle.index] + line.level + line.slope * time

    def _from_neighbouring_dates(self, values: np.ndarray) -> np.ndarray:
        """Add to the normal and trend the anomalies of the dates before and after, faded."""
        baseline = self.climatology(values, with_trend=True)
        steps = self._timeline.ticks / self._timeline.step.stride
        return baseline + fading_anomalies(values - baseline, steps)

    def _from_modes(self, block: RawBlock, modes: TemporalModes, in_trial: bool) -> np.ndarray:
        """Prepare the cells, fill them from the modes, and undo the preparation.

        A cell that the preparation leaves out, such as a constant one, gets its normals.
        """
        cells, values = block
        rows = self._field_rows
        estimates = normal_values(values, self._preparation_cycle)
        preparer = self._field.preparer
        if in_trial:
            preparer = preparer.lenient()

        prepared, fit, _ = preparer((cells, values[rows]))
        if prepared.gaps is not None and len(prepared.cells):
            prepared.values[prepared.gaps] = np.nan
            filler = Filler(modes, self._value_range)
            filled = filler(prepared.values, fit, self._field.progress)
            columns = np.searchsorted(cells, prepared.cells)
            estimates[np.ix_(rows, columns)] = fit.restore(filled)

        has_empty_dates = len(rows) < len(values)
        if has_empty_dates and not in_trial:
            self._estimate_empty_dates(values, estimates)
        return estimates

    def _estimate_empty_dates(self, values: np.ndarray, estimates: np.ndarray) -> None:
        """Set the `estimates` of the dates with no data from the other dates, once filled."""
        rows = self._field_rows
        filled = values.astype(np.float64)
        gaps = np.isnan(values[rows])
        filled[rows] = np.where(gaps, estimates[rows], values[rows])
        empty_rows = np.setdiff1d(np.arange(len(values)), rows)
        estimates[empty_rows] = self._from_neighbouring_dates(filled)[empty_rows]

    def _clip_to_range(self, estimates: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Clip to the field's range, or to a cell's where that reaches further.

        Cells that the analyses leave out as constant may lie beyond the range of the others.
        """
        cell_least = np.fmin.reduce(values).astype(np.float64)
        cell_greatest = np.fmax.reduce(values).astype(np.float64)
        least = np.fmin(self._value_range.least, cell_least)
        greatest = np.fmax(self._value_range.greatest, cell_greatest)
        return np.clip(estimates, least, greatest)
