"""One pass over new data: what its cells add to the components, and how it sits with the saved."""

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


@dataclass(frozen=True)
class Applying:
    """How new data are treated.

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
    """Of one field, with its dates first.

    observed: (dates, lags, k), Σ z F over the cells that have data.
    missing: (dates, lags, k), Σ |F| s over the others, where s is the cell's spread.
    lost: (dates, lags, k, k), Σ F Pᵀ over those: what they would have added for each component.
    departures: the r.m.s. over the cells of z / s.
    sizes: the r.m.s. of the values over that of the climatology; NaN unless that outweighs s.
    bias: the r.m.s. over the cells of their mean z / s.
    zeros: the share of the values that are exactly 0.
    """

    observed: np.ndarray
    missing: np.ndarray
    lost: np.ndarray
    departures: np.ndarray
    sizes: np.ndarray
    bias: float
    zeros: float


def sums_of(
    reference: Reference,
    source: Source,
    settings: Applying,
    workspace: Workspace,
    progress: Progress = SILENT,
) -> Sums:
    """Read a `source` that has the reference's grid, units and step."""
    cells, dates = reference.climatology.cells, len(source.timeline)
    lags, _, count = reference.filters.shape
    what = f"{count} components on {dates:,} dates"
    size = 8 * dates * count**2 * (lags + 5)
    workspace.require_temporary(size, what, "use fewer dates, through `start` and `end`")
    keep = np.zeros(source.grid.size, bool)
    keep[cells] = True
    totals, start = _Totals(reference, source, settings), 0
    for own, values in source.blocks(workspace, keep, progress):
        for span, tables in reference.climatology.within(
            start, start + len(own), max(dates, count**2)
        ):
            progress.check()
            raw = values[:, span.start - start : span.stop - start].astype(np.float64)
            totals.add(span, np.where(np.isfinite(raw), raw, np.nan), tables)
        start += len(own)
    return totals.sums()


class _Totals:
    def __init__(self, reference: Reference, source: Source, settings: Applying) -> None:
        self._reference, self._dates = reference, source.timeline
        self._climatology, fitted = reference.climatology, reference.climatology.preparer
        self._ticks = fitted.aligned(source.timeline).ticks
        self._own, self._rescaled = None, settings.climatology == "own, rescaled"
        if settings.climatology != "stored":
            method = fitted.settings.method
            method = method if self._rescaled or method == "none" else "anomalies"
            own = replace(fitted.settings, method=method, base=settings.base, period=("", ""))
            self._own = Preparer(own, source.timeline, source.name)
        lags, _, count = reference.filters.shape
        self._observed, self._missing = np.zeros((2, len(self._dates), lags, count))
        self._lost = np.zeros((len(self._dates), lags, count, count))
        self._by_date, self._overall = np.zeros((5, len(self._dates))), np.zeros(3)

    def add(self, span: slice, raw: np.ndarray, tables: Tables) -> None:
        reference, spreads = self._reference, self._reference.spreads[span]
        usual = self._climatology.usual(tables, self._dates, self._ticks)
        factors = self._climatology.at(tables.factors, self._dates)
        if self._own is None:
            z = (raw - usual) * factors - self._climatology.at(tables.offsets, self._dates)
        else:
            z = _own_anomalies(self._own, raw)
            sizes = np.sqrt(
                safe_divide(column_squares(np.nan_to_num(z)), np.isfinite(z).sum(axis=0))
            )
            z *= safe_divide(spreads, sizes) if self._rescaled else factors
        # A time of year that a cell never had counted as zero anomaly, and is no gap.
        never = np.isnan(usual)
        seen = ~np.isnan(z) & ~never
        gaps, z = ~seen & ~never, np.where(seen, z, 0.0)
        holed = np.flatnonzero(gaps.any(axis=0))
        holes = gaps[:, holed].astype(np.float64)
        for lag, (means, filters, patterns) in enumerate(
            zip(reference.means[:, span], reference.filters[:, span], reference.patterns[:, span])
        ):
            self._observed[:, lag] += product(z - means * ~gaps, filters)
            if len(holed):
                self._missing[:, lag] += product(holes, abs(filters[holed]) * spreads[holed, None])
                pairs = (filters[holed, :, None] * patterns[holed, None]).reshape(len(holed), -1)
                self._lost[:, lag] += product(holes, pairs).reshape(self._lost[:, lag].shape)
        z /= spreads
        measures = z, raw, usual, safe_divide(spreads, factors, 0.0)
        self._by_date[0] += seen.sum(axis=1)
        self._by_date[1:] += [column_squares(np.where(seen, one, 0.0).T) for one in measures]
        means = safe_divide(z.sum(axis=0), seen.sum(axis=0), 0.0)
        self._overall += (means**2).sum(), seen.any(axis=0).sum(), (raw == 0).sum()

    def sums(self) -> Sums:
        count, departures, values, usual, spread = self._by_date
        bias, cells, zeros = self._overall
        return Sums(
            self._observed,
            self._missing,
            self._lost,
            np.sqrt(safe_divide(departures, count)),
            np.sqrt(safe_divide(values, usual * (usual > spread))),
            float(np.sqrt(bias / max(cells, 1))),
            float(zeros / max(count.sum(), 1)),
        )


def _own_anomalies(preparer: Preparer, raw: np.ndarray) -> np.ndarray:
    """NaN in the gaps, and for the cells that the preparation leaves out."""
    cells, values, gaps, _ = preparer((np.arange(raw.shape[1]), raw)).block
    found = np.full(raw.shape, np.nan)
    found[:, cells] = values if gaps is None else np.where(gaps, np.nan, values)
    return found
