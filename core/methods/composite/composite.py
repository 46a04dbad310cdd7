"""The maps of a composite: the typical season in each phase of an index."""

from __future__ import annotations

import numpy as np

from ...runtime.blocks import Block
from ...runtime.linalg import column_squares, product, safe_divide
from ...stats.detrending import FEWEST_FREE, DeseasonDetrend
from ...stats.ranking import quantiles
from ..links.shared_trend import slow_measures, swing_share
from .phases import PHASES, Phases
from .surrogate_test import CompositeTest

RESAMPLES = 3999
BANDS = [*PHASES, "difference"]
TERCILES = ("below", "near", "above")
_LEAST_MEDIAN = 0.1  # of the mean; under it the "normal" is made by a few wet years
_LEAST_MINIMUM = -0.01  # of the mean; a cell that goes further below zero does not hold amounts
_COUNT_ROUNDING = 1e-9  # so that a cell with exactly `min_valid` percent of the events passes


class Composite:
    """Makes the maps of a composite from a block of seasonal means, (seasons, cells).

    For each cell, let m be the mean of all its seasons, and m₊ and m₋ the means of its seasons in
    the positive and the negative phase. A call gives these maps by name:

    anomaly: (3, cells), in the data's units: m₊ - m, m₋ - m, and the difference m₊ - m₋.
    percent_of_normal: (2, cells), 100 + 100 anomaly / m for each phase. It is NaN for values that
        go below zero, and where most years are dry.
    terciles: (6, cells), the percent of each phase's seasons in the lowest, middle and highest
        third of all. It is NaN where equal values leave no such thirds.
    p_value: (3, cells), two-sided, for each anomaly. `CompositeTest` has the formula. A cell needs
        10 years for it.
    link_squares, slow_products: (3, cells), for the share of the anomaly that is a shared trend:
        see `slow_measures`.

    detrend: take each cell's least-squares line out first. The test always takes out more.
    standardized: give the anomalies in each cell's standard deviations.
    resamples, seed: for the test. With no resamples there is no `p_value`.
    min_valid: the percent of a phase's events in which a cell must have a value.

    >>> from teleconnect.core.methods.composite.phases import phases_of_years
    >>> from teleconnect.core.timeline import Timeline
    >>> phases = phases_of_years("2001,2002,2003", "", Timeline.starting("JJA 2001", "year", 6))
    >>> rain = Block.of(np.arange(1), np.array([[1.0, 2, 3, 6, 6, 6]]).T)
    >>> maps = Composite(phases, resamples=0)(rain)
    >>> maps["anomaly"][0].tolist(), maps["percent_of_normal"][0].tolist()
    ([-2.0], [50.0])
    """

    def __init__(
        self,
        phases: Phases,
        detrend: bool = False,
        standardized: bool = False,
        resamples: int = RESAMPLES,
        seed: int = 0,
        min_valid: float = 50,
    ) -> None:
        self._removes_line = detrend
        self._standardized = standardized
        self._is_event = phases.event_flags.astype(float)
        event_counts = phases.event_flags.sum(axis=1, keepdims=True)
        self._fewest_events = min_valid / 100 * event_counts

        index = phases.values[:, None]
        self._without_line = DeseasonDetrend(phases.timeline)
        self._without_slow_change = DeseasonDetrend.for_test(phases.timeline, index)
        self._swing_share = swing_share(index, self._without_slow_change, phases.timeline)
        self._test = None
        if resamples:
            self._test = CompositeTest(phases, self._without_slow_change, resamples, seed)

    def __call__(self, block: Block) -> dict[str, np.ndarray]:
        valid = ~np.isnan(block.values)
        valid_if_gaps = None if block.gaps is None else valid
        year_counts = valid.sum(axis=0)
        event_counts = self._event_counts(valid)

        if self._removes_line:
            centred = self._without_line(block.values, valid_if_gaps)
        else:
            centred = block.centred().values
        anomaly = self._phase_means(centred, event_counts)
        deviations = np.sqrt(column_squares(centred) / year_counts)
        standardized_anomaly = safe_divide(anomaly, deviations)

        residuals = self._without_slow_change(block.values, valid_if_gaps)
        slow_part = anomaly - self._phase_means(residuals, event_counts)
        standardized_slow_part = safe_divide(slow_part, deviations)

        maps = {
            "anomaly": standardized_anomaly if self._standardized else anomaly,
            "percent_of_normal": _percent_of_normal(anomaly[:2], block.values, year_counts),
            "terciles": self._tercile_percents(centred, valid, event_counts),
            **slow_measures(standardized_anomaly, standardized_slow_part, self._swing_share),
        }
        if self._test is not None:
            # This only decides which cells get a p, which itself uses no degrees of freedom. As in
            # the test of a correlation, the parabola and the steps are not counted against a cell.
            spare_years = year_counts - self._without_line.parameter_count
            is_tested = ~np.isnan(anomaly) & (spare_years >= FEWEST_FREE)
            p = self._test(residuals, anomaly)
            maps["p_value"] = np.where(is_tested, p, np.nan)
        return maps

    def _event_counts(self, valid: np.ndarray) -> np.ndarray:
        """How many events of each phase have a value, (2, cells); 0 where they are too few."""
        counts = product(self._is_event, valid.astype(float))
        counts *= counts >= self._fewest_events - _COUNT_ROUNDING
        return counts

    def _phase_means(self, values: np.ndarray, event_counts: np.ndarray) -> np.ndarray:
        """Each phase's mean of `values` that are 0 in gaps, and the difference, (3, cells)."""
        sums = product(self._is_event, values)
        positive, negative = safe_divide(sums, event_counts)
        return np.array([positive, negative, positive - negative])

    def _tercile_percents(
        self, centred: np.ndarray, valid: np.ndarray, event_counts: np.ndarray
    ) -> np.ndarray:
        """The percent of events in each tercile, (6, cells), the positive phase first."""
        values = np.where(valid, centred, np.nan)
        lower, upper = quantiles(values, valid.sum(axis=0), (1 / 3, 2 / 3))
        is_below = values < lower
        is_near = (values >= lower) & (values <= upper)
        is_above = values > upper
        has_thirds = is_below.any(axis=0) & is_above.any(axis=0)
        event_counts = event_counts * has_thirds

        percents = []
        for is_in_third in (is_below, is_near, is_above):
            events_in_third = product(self._is_event, is_in_third.astype(float))
            percents.append(100 * safe_divide(events_in_third, event_counts))
        by_phase = np.stack(percents, axis=1)
        return by_phase.reshape(len(PHASES) * len(TERCILES), -1)


def _percent_of_normal(
    anomaly: np.ndarray, values: np.ndarray, year_counts: np.ndarray
) -> np.ndarray:
    """Each phase's mean as a percent of the mean of all years; NaN where that would mislead.

    anomaly: (2, cells). values: (seasons, cells), with NaN in gaps. year_counts: (cells,).
    """
    normal = np.nanmean(values, axis=0)
    minimum, median = quantiles(values, year_counts, (0, 0.5))
    is_amount = minimum >= _LEAST_MINIMUM * normal
    normal_is_typical = median > _LEAST_MEDIAN * normal
    is_meaningful = is_amount & normal_is_typical
    return 100 + 100 * safe_divide(anomaly, normal * is_meaningful)
