"""All that a series' preparation took from its cells, kept so that other dates can lose it too."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..prepare import Fit, Fitted, Preparer
from ..runtime.blocks import chunk_slices
from ..runtime.workspace import Fetch
from ..series import Series
from ..timeline import Timeline


class Tables(NamedTuple):
    """Of some cells, whose prepared values are z = (x - m - a - b t) f - o.

    m, f and o are each (times of year, cells), or one row that serves the whole year.

    normals: m. trend: a and b, (2, cells). factors: f.
    offsets: o, by which centring and the filling of gaps moved the means.
    """

    normals: np.ndarray
    trend: np.ndarray
    factors: np.ndarray
    offsets: np.ndarray


@dataclass(frozen=True, eq=False)
class Climatology:
    """The `Tables` of the rising `cells`, in `parts` that the workspace keeps."""

    preparer: Preparer
    cells: np.ndarray
    parts: Sequence[tuple[slice, Sequence[Fetch]]]

    @classmethod
    def of(cls, series: Series, columns: np.ndarray) -> Climatology:
        """For some rising `columns`. The field is read again, as a series does not keep its fit."""
        field, filling = series.field, series.filling
        shifts = {span.start: fetch for span, fetch in filling.shifts} if filling else {}
        factor_rows = slice(None if field.preparation.method == "zscore" else 1)
        seasonal = field.preparer.cycle.times if shifts else 1
        parts, start = [], 0
        for means, fit in field.map_fitted(_means_and_fit):
            offsets = means + (shifts[start]() if start in shifts else np.zeros((seasonal, 1)))
            first, end = np.searchsorted(columns, (start, start + len(means)))
            tables = fit.normals, fit.trend, fit.factors[factor_rows], offsets
            if end > first:
                kept = [field.workspace.keep(one[:, columns[first:end] - start]) for one in tables]
                parts.append((slice(first, end), kept))
            start += len(means)
        return cls(field.preparer, series.cells[columns], parts)

    def within(self, first: int, end: int, each: int) -> Iterator[tuple[slice, Tables]]:
        """The columns from `first` to `end`, in runs small enough for `each` values a column."""
        for span, fetches in self.parts:
            low, high = max(first, span.start), min(end, span.stop)
            for run in chunk_slices(high - low, each):
                own = slice(low + run.start - span.start, low + run.stop - span.start)
                tables = Tables._make(fetch()[:, own] for fetch in fetches)
                yield slice(low + run.start, low + run.stop), tables

    def at(self, table: np.ndarray, dates: Timeline) -> np.ndarray:
        """A table on `dates` of the same step, to broadcast against (dates, cells)."""
        cycle = self.preparer.cycle
        return cycle.at(table, dates) if len(table) == cycle.times else table

    def usual(self, tables: Tables, dates: Timeline, ticks: np.ndarray) -> np.ndarray:
        """m + a + b t, (dates, cells). `ticks` are the dates' in the calendar of the fit."""
        line = tables.trend[0] + np.outer(ticks - self.preparer.middle, tables.trend[1])
        return self.at(tables.normals, dates) + line


def _means_and_fit(fitted: Fitted) -> tuple[np.ndarray, Fit]:
    _, values, gaps, _ = fitted.block
    return values.sum(axis=0) / (len(values) if gaps is None else (~gaps).sum(axis=0)), fitted.fit
