"""Making the saved form of a decomposition, from the series that was decomposed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..indices.table import IndexTable
from ..series import LaggedCopy, Series
from .climatology import Climatology
from .saved import Reference, SavedModes
from .sums import ProjectionSettings, sum_over_cells

_CHECK_CELLS = 1000  # saved beside those that make the components, to judge new data by
_COMMON_SHARE = 1e-3  # 0 is a common value if more than this share of the values are 0


def make_saved_modes(
    series: Series, record: IndexTable, units: str, filters: np.ndarray
) -> SavedModes:
    """Gather what it takes to find some components in other data.

    Each field is then read as new data would be. That gives the part of the components that came
    from observed cells, and the extremes against which new data are checked.

    series: what was decomposed. It may join several fields, each at the same lags.
    record: the k components, in `units`.
    filters: (columns, k), such that the components are the series times these.
    """
    deviations = record.values.std(axis=0)
    regression = np.linalg.pinv(record.values / deviations)
    members = series.members or [series]
    member_ends = np.cumsum([member.size for member in members], dtype=int)
    member_filters = np.split(filters / deviations, member_ends[:-1])
    lags = {member.copy.lag for member in members if member.copy is not None}
    lag_count = max(len(lags), 1)

    references = []
    observed = np.zeros(record.values.shape)
    for first in range(0, len(members), lag_count):
        of_field = slice(first, first + lag_count)
        copies = members[of_field]
        reference = _make_reference(copies, member_filters[of_field], regression)

        field = copies[0].field
        source = field.source.take(field.rows)
        progress = field.progress.still()
        sums = sum_over_cells(reference, source, ProjectionSettings(), field.workspace, progress)
        for lag, copy in enumerate(copies):
            observed += sums.observed[_as_lagged(copy).rows, lag]
        reference = replace(
            reference,
            zero_is_common=sums.zero_share > _COMMON_SHARE,
            largest_anomaly=np.fmax.reduce(sums.rms_anomalies),
            smallest_size_ratio=np.fmin.reduce(sums.size_ratios, initial=1),
        )
        references.append(reference)
    return SavedModes(record, units, references, observed)


def _as_lagged(series: Series) -> LaggedCopy:
    """Tell what a series is a lagged copy of. Any other series is a copy of itself, at lag 0."""
    if series.copy is not None:
        return series.copy
    rows = np.arange(series.date_count)
    return LaggedCopy(series, 0, rows, np.zeros(series.size))


def _make_reference(
    copies: Sequence[Series], copy_filters: Sequence[np.ndarray], regression: np.ndarray
) -> Reference:
    """Make the reference of one field, from its series at each lag and their filters.

    regression: (k, dates), whose product with a series is its regression on the components.
    """
    origin = _as_lagged(copies[0]).origin
    cells = _cells_to_save(origin, copies, copy_filters)
    shape = (len(copies), len(cells))
    component_count = len(regression)
    means = np.zeros(shape)
    filters = np.zeros((*shape, component_count))
    patterns = np.zeros((*shape, component_count))
    for lag, copy in enumerate(copies):
        _, saved_columns, copy_columns = np.intersect1d(
            cells, copy.cells, assume_unique=True, return_indices=True
        )
        means[lag, saved_columns] = _as_lagged(copy).means[copy_columns]
        filters[lag, saved_columns] = copy_filters[lag][copy_columns]
        slopes = copy.project(regression)[:, copy_columns] * copy.scales[copy_columns]
        patterns[lag, saved_columns] = slopes.T

    columns = np.searchsorted(origin.cells, cells)
    spreads = np.sqrt(origin.squares / origin.date_count) * origin.scales
    field = origin.field
    return Reference(
        name=field.name,
        units=field.source.units,
        grid=field.grid,
        climatology=Climatology.of(origin, columns),
        lags=[_as_lagged(copy).lag for copy in copies],
        spreads=spreads[columns],
        means=means,
        filters=filters,
        patterns=patterns,
    )


def _cells_to_save(
    origin: Series, copies: Sequence[Series], copy_filters: Sequence[np.ndarray]
) -> np.ndarray:
    """List, ascending, the cells that any filter uses, and a random sample of all the cells.

    `stratified_sample` would serve as well, but would change which cells a modes file holds.
    """
    used_cells = []
    for copy, filters in zip(copies, copy_filters):
        used_cells.append(copy.cells[filters.any(axis=1)])
    shuffled = np.random.default_rng(0).permutation(origin.cells)
    return np.unique(np.concatenate([*used_cells, shuffled[:_CHECK_CELLS]]))
