"""All that a series' preparation took from its cells, so that other dates can be prepared alike."""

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
    """The terms of z = (x - m - a - b t) f - o, which prepares the values x of some cells.

    m, f and o are each (times of year, cells), or have one row that serves the whole year.

    normals: m.
    trend: a and b, (2, cells), with t in steps from the middle of the trend's period.
    factors: f, which is 1 over a standard deviation, or 1.
    offsets: o, by which centring and the filling of gaps moved the means.

    The modes file names its arrays after these fields.
    """

    normals: np.ndarray
    trend: np.ndarray
    factors: np.ndarray
    offsets: np.ndarray


class Part(NamedTuple):
    """A `span` of a climatology's columns, and a function to fetch each of their `Tables`."""

    span: slice
    fetches: Sequence[Fetch]


@dataclass(frozen=True, eq=False)
class Climatology:
    """The `Tables` of some cells, which the workspace keeps in `parts`.

    preparer: the preparation, with the dates that it was fitted on.
    cells: ascending numbers in the flattened grid, one for each column of the tables.
    """

    preparer: Preparer
    cells: np.ndarray
    parts: Sequence[Part]

    @classmethod
    def of(cls, series: Series, columns: np.ndarray) -> Climatology:
        """Gather the tables of some ascending `columns` of a series.

        The field is read again, as a series does not keep its fit.
        """
        field = series.field
        shifts_by_start = {}
        if series.filling is not None:
            shifts_by_start = {span.start: fetch for span, fetch in series.filling.shifts}
        offset_rows = field.preparer.cycle.times if shifts_by_start else 1
        has_seasonal_factors = field.preparation.method == "zscore"

        parts = []
        start = 0
        for means, fit in field.map_fitted(_means_and_fit):
            stop = start + len(means)
            first, end = np.searchsorted(columns, (start, stop))
            if end > first:
                shifts = np.zeros((offset_rows, 1))
                if start in shifts_by_start:
                    shifts = shifts_by_start[start]()
                factors = fit.factors if has_seasonal_factors else fit.factors[:1]
                tables = Tables(fit.normals, fit.trend, factors, means + shifts)
                block_columns = columns[first:end] - start
                fetches = [field.workspace.keep(table[:, block_columns]) for table in tables]
                parts.append(Part(slice(first, end), fetches))
            start = stop
        return cls(field.preparer, series.cells[columns], parts)

    def within(
        self, first: int, end: int, values_per_column: int
    ) -> Iterator[tuple[slice, Tables]]:
        """Yield the tables of the columns from `first` to before `end`, each chunk with its span.

        values_per_column: the size of the caller's working arrays, which sets that of a chunk.
        """
        for span, fetches in self.parts:
            overlap_start = max(first, span.start)
            overlap_stop = min(end, span.stop)
            for chunk in chunk_slices(overlap_stop - overlap_start, values_per_column):
                start = overlap_start + chunk.start
                stop = overlap_start + chunk.stop
                in_part = slice(start - span.start, stop - span.start)
                tables = Tables._make(fetch()[:, in_part] for fetch in fetches)
                yield slice(start, stop), tables

    def at(self, table: np.ndarray, dates: Timeline) -> np.ndarray:
        """Look a table up on `dates` of the same step, to broadcast against (dates, cells)."""
        cycle = self.preparer.cycle
        if len(table) == cycle.times:
            return cycle.at(table, dates)
        return table

    def baseline(self, tables: Tables, dates: Timeline, ticks: np.ndarray) -> np.ndarray:
        """Work out m + a + b t, (dates, cells).

        ticks: those of the `dates`, counted in the calendar of the fit.
        """
        intercept, slope = tables.trend
        time = ticks - self.preparer.middle
        line = intercept + np.outer(time, slope)
        return self.at(tables.normals, dates) + line


def _means_and_fit(fitted: Fitted) -> tuple[np.ndarray, Fit]:
    """Reduce a prepared block to its cells' means over their observed dates, and its fit."""
    block = fitted.block
    counts = len(block.values) if block.gaps is None else (~block.gaps).sum(axis=0)
    return block.values.sum(axis=0) / counts, fitted.fit
