"""One pass over new data, for what their cells add to the components and how usual they are.

The symbols are those of `Reference`: z the prepared values, s a cell's saved standard deviation of
z, F the filters, and P the patterns of the k components.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..field import Source
from ..prepare import Preparer
from ..runtime.linalg import column_squares, product, safe_divide
from ..runtime.progress import SILENT, Progress
from ..runtime.workspace import Workspace
from .climatology import Tables
from .saved import Reference

CLIMATOLOGIES = ("stored", "own", "own, rescaled")
MIN_COVER = 70.0
_FLOAT_BYTES = 8
_WORKING_COPIES = 5  # of (dates, k, k), beside one for each lag


@dataclass(frozen=True)
class ProjectionSettings:
    """How new data are prepared, and how much of them may be missing.

    climatology: 'stored' takes the saved means, trend and deviations. 'own' takes the new data's
        means and trend, with the saved deviations. 'own, rescaled' also gives each cell the
        variance that it had in the saved analysis.
    min_cover: the percent of a component's weight that must have data on a date.
    base: the first and last date behind the new data's own means, as text.
    """

    climatology: str = "stored"
    min_cover: float = MIN_COVER
    base: tuple[str, str] = ("", "")


class Sums(NamedTuple):
    """The sums over the cells of one field of new data.

    For the components:

    observed: Σ (z - mean) F over the cells that have data, (dates, lags, k).
    missing_weight: Σ |F| s over the missing cells, (dates, lags, k).
    missing_response: Σ F Pᵀ over those, (dates, lags, k, k). It is what they would have added for
        one unit of each component.

    For the checks:

    rms_anomalies: the r.m.s. of z / s over the cells, (dates,).
    size_ratios: the r.m.s. of the raw values over that of the climatology, (dates,). It is NaN
        unless the climatology is larger than the cells' deviations, which that of anomalies is not.
    bias: the r.m.s. over the cells of their mean z / s.
    zero_share: the share of the values that are exactly 0.
    """

    observed: np.ndarray
    missing_weight: np.ndarray
    missing_response: np.ndarray
    rms_anomalies: np.ndarray
    size_ratios: np.ndarray
    bias: float
    zero_share: float


def sum_over_cells(
    reference: Reference,
    source: Source,
    settings: ProjectionSettings,
    workspace: Workspace,
    progress: Progress = SILENT,
) -> Sums:
    """Read the saved cells of a `source` that has the reference's grid, units and step."""
    climatology = reference.climatology
    date_count = len(source.timeline)
    lag_count, _, component_count = reference.filters.shape
    matrix_size = component_count**2
    workspace.require_temporary(
        _FLOAT_BYTES * date_count * matrix_size * (lag_count + _WORKING_COPIES),
        f"{component_count} components on {date_count:,} dates",
        "use fewer dates, through `start` and `end`",
    )
    keep = np.zeros(source.grid.size, bool)
    keep[climatology.cells] = True
    values_per_column = max(date_count, matrix_size)

    totals = _Totals(reference, source, settings)
    start = 0
    for cells, values in source.blocks(workspace, keep, progress):
        stop = start + len(cells)
        for span, tables in climatology.within(start, stop, values_per_column):
            progress.check()
            raw = values[:, span.start - start : span.stop - start].astype(np.float64)
            totals.add(span, np.where(np.isfinite(raw), raw, np.nan), tables)
        start = stop
    return totals.sums()


class _Totals:
    """The running totals behind `Sums`, to which chunks of cells are added one by one."""

    def __init__(self, reference: Reference, source: Source, settings: ProjectionSettings) -> None:
        self._reference = reference
        self._dates = source.timeline
        self._ticks = reference.climatology.preparer.aligned(source.timeline).ticks
        self._rescale = settings.climatology == "own, rescaled"
        self._new_preparer = _preparer_for_new_data(reference, source, settings)

        date_count = len(source.timeline)
        lag_count, _, component_count = reference.filters.shape
        shape = (date_count, lag_count, component_count)
        self._observed = np.zeros(shape)
        self._missing_weight = np.zeros(shape)
        self._missing_response = np.zeros((*shape, component_count))

        # For each date, over the cells that have data.
        self._counts = np.zeros(date_count)
        self._anomaly_squares = np.zeros(date_count)
        self._raw_squares = np.zeros(date_count)
        self._baseline_squares = np.zeros(date_count)
        self._deviation_squares = np.zeros(date_count)

        self._bias_squares = 0.0
        self._cells_with_data = 0
        self._zero_count = 0

    def add(self, span: slice, raw: np.ndarray, tables: Tables) -> None:
        """Add a `span` of the saved cells, whose `raw` values have NaN in gaps."""
        climatology = self._reference.climatology
        spreads = self._reference.spreads[span]
        baseline = climatology.baseline(tables, self._dates, self._ticks)
        factors = climatology.at(tables.factors, self._dates)
        if self._new_preparer is None:
            offsets = climatology.at(tables.offsets, self._dates)
            z = (raw - baseline) * factors - offsets
        else:
            z = _prepare_by_itself(self._new_preparer, raw)
            z *= _rescaling_factors(z, spreads) if self._rescale else factors

        # A time of year that a cell never had counted as zero anomaly, and is no gap.
        has_baseline = ~np.isnan(baseline)
        valid = ~np.isnan(z) & has_baseline
        gaps = ~valid & has_baseline
        z = np.where(valid, z, 0.0)
        self._add_observed(span, z, gaps)
        self._add_missing(span, gaps)

        z /= spreads
        raw_deviations = safe_divide(spreads, factors, 0.0)
        self._counts += valid.sum(axis=1)
        self._anomaly_squares += _squares_by_date(z, valid)
        self._raw_squares += _squares_by_date(raw, valid)
        self._baseline_squares += _squares_by_date(baseline, valid)
        self._deviation_squares += _squares_by_date(raw_deviations, valid)

        cell_means = safe_divide(z.sum(axis=0), valid.sum(axis=0), 0.0)
        self._bias_squares += (cell_means**2).sum()
        self._cells_with_data += int(valid.any(axis=0).sum())
        self._zero_count += int((raw == 0).sum())

    def _add_observed(self, span: slice, z: np.ndarray, gaps: np.ndarray) -> None:
        """Add Σ (z - mean) F at each lag. `z` is zero in the `gaps`."""
        reference = self._reference
        for lag in range(len(reference.lags)):
            centred = z - reference.means[lag, span] * ~gaps
            self._observed[:, lag] += product(centred, reference.filters[lag, span])

    def _add_missing(self, span: slice, gaps: np.ndarray) -> None:
        """Add Σ |F| s and Σ F Pᵀ over the `gaps`, at each lag."""
        columns = np.flatnonzero(gaps.any(axis=0))
        if not len(columns):
            return
        reference = self._reference
        is_missing = gaps[:, columns].astype(np.float64)
        spreads = reference.spreads[span][columns]
        for lag in range(len(reference.lags)):
            filters = reference.filters[lag, span][columns]
            patterns = reference.patterns[lag, span][columns]
            weights = abs(filters) * spreads[:, None]
            self._missing_weight[:, lag] += product(is_missing, weights)

            outer_products = filters[:, :, None] * patterns[:, None]
            flat_products = outer_products.reshape(len(columns), -1)
            response = self._missing_response[:, lag]
            response += product(is_missing, flat_products).reshape(response.shape)

    def sums(self) -> Sums:
        """Finish the sums, once every cell has been added."""
        mean_squares = safe_divide(self._anomaly_squares, self._counts)
        baseline_is_large = self._baseline_squares > self._deviation_squares
        large_squares = np.where(baseline_is_large, self._baseline_squares, 0.0)
        squared_ratios = safe_divide(self._raw_squares, large_squares)
        squared_bias = self._bias_squares / max(self._cells_with_data, 1)
        value_count = max(self._counts.sum(), 1)
        return Sums(
            observed=self._observed,
            missing_weight=self._missing_weight,
            missing_response=self._missing_response,
            rms_anomalies=np.sqrt(mean_squares),
            size_ratios=np.sqrt(squared_ratios),
            bias=float(np.sqrt(squared_bias)),
            zero_share=float(self._zero_count / value_count),
        )


def _preparer_for_new_data(
    reference: Reference, source: Source, settings: ProjectionSettings
) -> Preparer | None:
    """Make the preparation that new data fit to themselves, or None if they take the stored one."""
    if settings.climatology == "stored":
        return None
    stored = reference.climatology.preparer.settings
    method = stored.method
    if settings.climatology != "own, rescaled" and method != "none":
        method = "anomalies"  # which the saved deviations then divide
    preparation = replace(stored, method=method, base=settings.base, period=("", ""))
    return Preparer(preparation, source.timeline, source.name)


def _prepare_by_itself(preparer: Preparer, raw: np.ndarray) -> np.ndarray:
    """Prepare `raw` values, with NaN in gaps and for the cells that the preparation leaves out."""
    columns = np.arange(raw.shape[1])
    block = preparer((columns, raw)).block
    values = block.values
    if block.gaps is not None:
        values = np.where(block.gaps, np.nan, values)
    prepared = np.full(raw.shape, np.nan)
    prepared[:, block.cells] = values
    return prepared


def _rescaling_factors(z: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Find the factors that give each cell of `z` its saved spread as its r.m.s."""
    squares = column_squares(np.nan_to_num(z))
    counts = np.isfinite(z).sum(axis=0)
    rms = np.sqrt(safe_divide(squares, counts))
    return safe_divide(spreads, rms)


def _squares_by_date(values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Sum the squared `values` over each date's `valid` cells."""
    return column_squares(np.where(valid, values, 0.0).T)
