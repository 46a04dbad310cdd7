"""The search among a sample of cells for a series' most significant distant link.

The test is our own. docs/significance.md describes it, docs/significance-formulas.md has its
formulas, and docs/calibration.md its measured size and power.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..runtime.linalg import column_squares, product, project_out, unit_columns
from ..runtime.progress import SILENT, Progress
from ..runtime.stored import Stored
from ..series import Series
from ..space.sphere import map_order
from ..stats.autocorrelation import autocorrelation_by_row, lag_one_by_pairs
from ..stats.detrending import DeseasonDetrend
from ..stats.polynomials import polynomial_basis
from ..stats.sampling import draw_by_weight
from ..stats.step_change import shared_step_squares
from ..stats.time_shapes import TREND_SHARE
from ..timeline import Timeline
from .t_test import ExcessTest, Removed, column_chunks, first_lobe, winsorised

FEWEST_DATES = 20
FEWEST_YEARS = 5
_MOST_CELLS = 3000
_FEWEST_CELLS = 300
_MOST_VALUES = 2**21  # of all the samples; fixed, so that the memory budget changes no result
_DEGREE = 3  # of the polynomial in time that is removed
_HIGH_DEGREE = 7  # where trends dominate, as what a cubic leaves of an S-curve passed for a link
_MOST_STEPS = 3
_FURTHER_STEP = 0.1  # of the cells' variance; what a step after the first must explain
_LEAST_PERSISTENCE = 0.3  # lag-1 r; with less, prewhitening gains no power
_MOST_PERSISTENCE = 0.99
# For the second test; and where there is none, for the methods' leaning to cells with chance links.
# Without it, up to 6% of the components of white local noise north of 20°N had p < 0.05.
_MARGIN = 2
_LEAST_SINGULAR_VALUE = 1e-6  # under it, a slow term is part of the cycle and line
_ROUNDING = 1e-10  # of a sum of squares; what single precision leaves of a pure cycle or trend


class CellSample(NamedTuple):
    """Some rising `columns` of one field.

    values: (dates, columns), with any gaps filled. gaps: flags for those. places: (columns, 3), km.
    """

    columns: np.ndarray
    values: np.ndarray
    gaps: np.ndarray
    places: np.ndarray


class Link(NamedTuple):
    """The most significant link of a series.

    p: corrected for the search; NaN where nothing could be tested.
    cell: its number among the search's cells; -1 where none is a candidate.
    r, km: the cell's correlation with the series, and its distance.
    """

    p: float
    cell: int = -1
    r: float = np.nan
    km: float = np.nan


def is_long_enough(timeline: Timeline) -> bool:
    """Whether a record has `FEWEST_DATES` for the test, in `FEWEST_YEARS` different years."""
    if len(timeline) < FEWEST_DATES:
        return False
    return not timeline.dated or len({date.year for date in timeline.dates}) >= FEWEST_YEARS


def sample_cells(
    series: Series,
    places: np.ndarray,
    field_count: int = 1,
    most: int = _MOST_CELLS,
    progress: Progress = SILENT,
) -> CellSample:
    """Read cells that are spread evenly over the area of one of `field_count` fields.

    places: those of all the series' columns, (columns, 3). A cell with none is left out.
    """
    count = min(most, _MOST_VALUES // (series.date_count * field_count))
    count = max(count, _FEWEST_CELLS)
    columns = np.arange(series.size)
    if series.size > count:
        order = map_order(places)
        drawn = draw_by_weight(series.weights[order], count, np.random.default_rng(0))
        columns = np.unique(order[drawn])
    has_place = ~np.isnan(places[columns]).any(axis=1)
    columns = columns[has_place]
    values, gaps = zip(*series.map(partial(_values_and_gaps, columns), progress))
    return CellSample(columns, np.hstack(values), np.hstack(gaps), places[columns])


def _values_and_gaps(columns: np.ndarray, block: Stored) -> tuple[np.ndarray, np.ndarray]:
    span, values = block.select_columns(columns)
    gaps = block.gaps()
    if gaps is None:
        return values.astype(np.float32), np.zeros(values.shape, bool)
    return values.astype(np.float32), gaps[:, columns[span] - block.span.start]


class LinkSearch:
    """Looks for the most significant link of a series among the distant cells of some fields.

    Every series first loses its seasonal cycle of mean and variance, a cubic in time, and the
    steps that explain most of the cells. So a trend, a curve or a step that places share is no
    link. Filled gaps count as zero, since they were made from the field's own patterns.

    A cell is distant beyond the reach of the field's `Smoothness`, and gets an `ExcessTest`.
    A short record of a persistent field holds few swings: ten years of SST cannot prove ENSO's
    links. So such a field is tested a second time, prewhitened. The least p is multiplied by the
    number of distinct cells (Bonferroni's correction), and doubled.

    for_regions: the series are means of cells that were grouped by these very correlations, as a
        SOM's regions are. That gathers chance links, so they get only the first test, with the
        autocorrelation at every lag. Otherwise a third of the SOMs of oscillating noise had a link.

    cells: (dates, cells), the samples side by side as `residuals`, with their `places`.
    fields, columns: for each cell, the number of its sample, and its column in that field.
    smoothness: that of each sample.
    """

    def __init__(
        self, samples: Sequence[CellSample], timeline: Timeline, for_regions: bool = False
    ) -> None:
        sizes = [len(sample.columns) for sample in samples]
        self.fields = np.repeat(np.arange(len(samples)), sizes)
        self.columns = np.concatenate([sample.columns for sample in samples])
        self.places = np.vstack([sample.places for sample in samples])
        values = np.hstack([sample.values for sample in samples])
        self._detrend = DeseasonDetrend(timeline)
        self._slow_changes = self._slow_basis(values, timeline)
        self.cells = self.residuals(values, np.hstack([sample.gaps for sample in samples]))

        # The line is counted with the slow terms, though `DeseasonDetrend` removes it.
        removed = Removed(self._detrend.cycle.parameter_count, len(self._slow_changes) + 1)
        estimator = autocorrelation_by_row if for_regions else first_lobe
        test = partial(
            ExcessTest, self.cells, self.fields, self.places, timeline, removed, estimator
        )
        self._tests = [test(persistence=0.0)]
        lag_one = lag_one_by_pairs(self.cells, timeline.neighbours())
        persistence = min(float(np.median(lag_one)), _MOST_PERSISTENCE)
        if persistence >= _LEAST_PERSISTENCE and not for_regions:
            self._tests.append(test(persistence=persistence))
        self.smoothness = self._tests[0].smoothness

    def _slow_basis(self, values: np.ndarray, timeline: Timeline) -> np.ndarray:
        """Orthonormal rows for what `DeseasonDetrend` leaves of the polynomial and the steps.

        Every cell has a say. Where no step stands out, a sample of the cells would date the best
        one by chance, and p would depend on that sample.
        """
        basis = polynomial_basis(timeline, _DEGREE)
        trend_squares = 0.0
        for anomalies in self._anomaly_chunks(values):
            trend_squares += column_squares(product(basis, unit_columns(anomalies))).sum()
        if trend_squares >= TREND_SHARE * values.shape[1]:
            basis = polynomial_basis(timeline, _HIGH_DEGREE)
        basis = self._with_shared_steps(basis, values)
        vectors, singular_values, _ = np.linalg.svd(self._detrend(basis.T), full_matrices=False)
        return vectors.T[singular_values > _LEAST_SINGULAR_VALUE]

    def _with_shared_steps(self, basis: np.ndarray, values: np.ndarray) -> np.ndarray:
        """An orthonormal `basis`, (terms, dates), with up to three steps that the cells share.

        The best step is always taken. A further one must explain a tenth of what is left.
        """
        date_count, cell_count = values.shape
        for number in range(_MOST_STEPS):
            squares = np.zeros(date_count)
            for anomalies in self._anomaly_chunks(values):
                residuals = unit_columns(project_out(basis, anomalies))
                squares += shared_step_squares(residuals, basis)
            explained = squares.max()
            if not explained or (number > 0 and explained < _FURTHER_STEP * cell_count):
                break
            is_after_step = np.arange(date_count) >= squares.argmax()
            step = project_out(basis, is_after_step.astype(float))
            basis = np.vstack([basis, step / np.linalg.norm(step)])
        return basis

    def _anomaly_chunks(self, values: np.ndarray) -> Iterator[np.ndarray]:
        """The cells without their seasonal cycle, a few at a time, as they are then in float64."""
        for span in column_chunks(values):
            yield self._detrend.without_cycle(values[:, span])

    def residuals(self, values: np.ndarray, gaps: np.ndarray | None = None) -> np.ndarray:
        """Series, (dates, k), as they are tested: in float32 at unit length, and 0 in the `gaps`.

        They lose their cycles of mean and variance and their slow change, and are `winsorised`.
        """
        result = np.empty(values.shape, np.float32)
        for span in column_chunks(values):
            residuals = project_out(self._slow_changes, self._detrend(values[:, span]))
            residuals *= column_squares(residuals) > _ROUNDING * column_squares(values[:, span])
            if gaps is not None:
                residuals[gaps[:, span]] = 0
            result[:, span] = winsorised(residuals / self._detrend.relative_deviations(residuals))
        return result

    def reach_km(self, home: int) -> np.ndarray:
        """For each field, how far its cells must lie from a place in the field `home`."""
        reaches = np.array([smoothness.reach_km for smoothness in self.smoothness])
        return np.maximum(reaches, reaches[home])

    def most_significant(
        self, series: np.ndarray, km: np.ndarray, pattern: np.ndarray, home: int = 0
    ) -> Link:
        """The link with the least p, for a `series`, (dates,), that `residuals` gave.

        km: each cell's distance from the place of the series, which lies in the field `home`.
        pattern: for each cell, the sign that a link must have, and the most that its r counts for.
        """
        distant = np.flatnonzero(km > self.reach_km(home)[self.fields])
        if not len(distant):
            return Link(1.0 if self.smoothness[home].spans_reach else np.nan)
        corrected = []
        for test in self._tests:
            cell_p = test.p(series, km, pattern, home)[distant]
            corrected.append(cell_p * test.distinct_among(distant))
        p = np.min(corrected, axis=0)
        cell = int(distant[p.argmin()])
        link_p = min(float(p.min()) * _MARGIN, 1.0)
        r = float(series @ self.cells[:, cell])
        return Link(link_p, cell, r, float(km[cell]))
