"""From a decomposed series to its `Saved` form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..indices.table import IndexTable
from ..series import LaggedCopy, Series
from .climatology import Climatology
from .saved import Reference, Saved
from .sums import Applying, sums_of

_WITNESSES = 1000  # cells kept beside those that make the components, to judge new data by
_COMMON = 1e-3  # a share of the values


def saved_of(series: Series, record: IndexTable, units: str, filters: np.ndarray) -> Saved:
    """For components that are the `series` times `filters`, (columns, k)."""
    deviations = record.values.std(axis=0)
    duals = np.linalg.pinv(record.values / deviations)
    members = series.members or [series]
    each = len({one.copy.lag for one in members if one.copy}) or 1
    own = np.split(filters / deviations, np.cumsum([one.size for one in members[:-1]], dtype=int))
    references, observed = [], np.zeros(record.values.shape)
    for first in range(0, len(members), each):
        copies, field = members[first : first + each], members[first].field
        reference = _reference(copies, own[first : first + each], duals)
        source = field.source.take(field.rows)
        sums = sums_of(reference, source, Applying(), field.workspace, field.progress.still())
        for lag, one in enumerate(copies):
            observed += sums.observed[_as_copy(one).rows, lag]
        largest, faintest = np.fmax.reduce(sums.departures), np.fmin.reduce(sums.sizes, initial=1)
        references.append(
            replace(reference, zeros=sums.zeros > _COMMON, largest=largest, faintest=faintest)
        )
    return Saved(record, units, references, observed)


def _as_copy(series: Series) -> LaggedCopy:
    return series.copy or LaggedCopy(series, 0, np.arange(series.date_count), np.zeros(series.size))


def _reference(
    copies: Sequence[Series], filters: Sequence[np.ndarray], duals: np.ndarray
) -> Reference:
    """Of one field, from its series at each lag."""
    origin = _as_copy(copies[0]).origin
    used = [one.cells[own.any(axis=1)] for one, own in zip(copies, filters)]
    witnesses = np.random.default_rng(0).permutation(origin.cells)[:_WITNESSES]
    cells = np.unique(np.concatenate([*used, witnesses]))
    means = np.zeros((len(copies), len(cells)))
    weights, patterns = np.zeros((2, *means.shape, len(duals)))
    for lag, (one, own) in enumerate(zip(copies, filters)):
        _, here, there = np.intersect1d(cells, one.cells, True, return_indices=True)
        means[lag, here], weights[lag, here] = _as_copy(one).means[there], own[there]
        patterns[lag, here] = (one.project(duals)[:, there] * one.scales[there]).T
    columns, field = np.searchsorted(origin.cells, cells), origin.field
    return Reference(
        field.name,
        field.source.units,
        field.grid,
        Climatology.of(origin, columns),
        [_as_copy(one).lag for one in copies],
        (np.sqrt(origin.squares / origin.date_count) * origin.scales)[columns],
        means,
        weights,
        patterns,
    )
