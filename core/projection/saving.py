"""From a decomposed series to its `Saved` form."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..indices.table import IndexTable
from ..series import Series
from .climatology import Climatology
from .saved import Reference, Saved
from .sums import Applying, sums_of

_WITNESSES = 1000  # cells kept beside those that make the components, to judge new data by
_COMMON = 1e-3  # a share of the values


def saved_of(series: Series, record: IndexTable, units: str, filters: np.ndarray) -> Saved:
    """For components that are the `series` times `filters`, (columns, k)."""
    deviations = record.values.std(axis=0)
    duals = np.linalg.pinv(record.values / deviations)
    references, observed, start = [], np.zeros(record.values.shape), 0
    for member in series.members or [series]:
        own = filters[start : (start := start + member.size)] / deviations
        reference, field = _reference(member, own, duals), member.field
        source = field.source.take(field.rows)
        sums = sums_of(reference, source, Applying(), field.workspace, field.progress.still())
        observed += sums.observed[:, 0]
        largest, faintest = np.fmax.reduce(sums.departures), np.fmin.reduce(sums.sizes, initial=1)
        references.append(
            replace(reference, zeros=sums.zeros > _COMMON, largest=largest, faintest=faintest)
        )
    return Saved(record, units, references, observed)


def _reference(series: Series, filters: np.ndarray, duals: np.ndarray) -> Reference:
    kept, field = filters.any(axis=1), series.field
    kept[np.random.default_rng(0).permutation(series.size)[:_WITNESSES]] = True
    columns = np.flatnonzero(kept)
    patterns = (series.project(duals) * series.scales).T
    spreads = np.sqrt(series.squares / series.date_count) * series.scales
    return Reference(
        field.name,
        field.source.units,
        field.grid,
        Climatology.of(series, columns),
        [0],
        spreads[columns],
        np.zeros((1, len(columns))),
        filters[None, columns],
        patterns[None, columns],
    )
