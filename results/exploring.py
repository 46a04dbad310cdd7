"""What the explorer shows of a cell: a stack's series and correlation map, a result's history."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..core.field import Field, Source
from ..core.indices.table import IndexTable
from ..core.methods.links.maps import cell_series
from ..core.names import distinct
from ..core.prepare import Preparation
from ..core.runtime.blocks import Centred
from ..core.runtime.linalg import product
from ..core.runtime.progress import SILENT, Progress
from ..core.runtime.stored import Stored
from ..core.runtime.workspace import Fetch, Workspace
from ..core.seasonal import leading_means, seasonal
from ..core.series import Series
from ..core.stats.correlation import correlate
from ..core.stats.multiple_testing import FALSE_DISCOVERY_RATE, benjamini_hochberg
from ..core.stats.significance import CorrelationTests
from ..core.time.seasons import Season, season_of
from ..core.timeline import Timeline
from .provenance import Provenance, StackLink


def _has_cycle(dates: Timeline) -> bool:
    return dates.dated and bool(np.median([len(rows) for rows in dates.seasons()]) >= 2)


class ReadyStack:
    """The anomalies of a source, or its departures from the mean if it is not `seasonal`.

    It is seasonal if it has dates, and most of its times of year occur twice or more.
    """

    def __init__(self, source: Source, workspace: Workspace, progress: Progress = SILENT) -> None:
        self.seasonal = _has_cycle(source.timeline)
        preparation = Preparation("anomalies" if self.seasonal else "none")
        field = Field(source, preparation, workspace=workspace, progress=progress)
        self._normals: list[Fetch] = []

        def blocks() -> Iterator[Centred]:
            for block, fit, _ in field.fitted():
                self._normals.append(workspace.keep(fit.normals))
                yield block

        self.series = Series.collect(field, field.timeline, blocks())
        self._seasons = field.preparer.cycle.index

    def column(self, cell: int) -> int | None:
        """The series' column for a cell of the grid; None if the cell was left out."""
        column = int(np.searchsorted(self.series.cells, cell))
        return column if cell in self.series.cells[column : column + 1] else None

    def history(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """A column's values and its anomalies, each (dates,) with NaN in gaps."""
        blocks = zip(self.series.map(lambda block: block), self._normals)
        block, normals = next(pair for pair in blocks if column < pair[0].span.stop)
        inside, gaps = column - block.span.start, block.gaps()
        anomalies = block.values[:, inside].astype(np.float64) * block.scales[inside]
        if gaps is not None:
            anomalies[gaps[:, inside]] = np.nan
        return anomalies + normals()[self._seasons, inside], anomalies

    def correlation_map(self, column: int) -> np.ndarray:
        """One column's correlation with every column, on the dates that both have."""
        base = self.history(column)[1]
        unit = base / np.sqrt(np.nansum(base**2))
        return self.series.join(partial(_correlations, unit)).clip(-1, 1)

    def significant(self, column: int, r: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """Flags where a column's `correlation_map` passes at the usual false discovery rate."""
        tests = CorrelationTests(self.history(column)[1][:, None], self.series.timeline)
        p = self.series.join(lambda block: tests(block.with_gaps(), r[None, block.span]), progress)
        return benjamini_hochberg(p[0], FALSE_DISCOVERY_RATE)


def _correlations(unit: np.ndarray, block: Stored) -> np.ndarray:
    if block.packed_gaps is None and not np.isnan(unit).any():
        return product(unit.astype(np.float32), block.values) / np.sqrt(block.squares)
    return correlate(block.with_gaps(), unit[:, None]).r[0]


@dataclass(frozen=True, eq=False)
class History:
    """A cell's series, named for what it is, and the index that goes with it.

    `events` is +1, 0 or -1 for each of the index's dates, or is empty.
    """

    cell: IndexTable
    units: str
    index: IndexTable | None
    events: np.ndarray

    def on_dates(self, dates: Timeline, lag: int = 0) -> History:
        """With the cell's value of `lag` steps before each of these dates, or else NaN."""
        own = self.cell
        if (own.timeline.step, own.timeline.calendar) == (dates.step, dates.calendar):
            rows = own.timeline.rows_at(dates.ticks - lag * dates.step.stride)
            values = np.where(rows[:, None] >= 0, own.values[rows], np.nan)
        else:
            values = own.lagged(dates, own.title, [lag])[0]
        way = "earlier" if lag > 0 else "later"
        name = own.names[0] + f", {abs(lag)} step{'s' * (abs(lag) > 1)} {way}" * bool(lag)
        return replace(self, cell=IndexTable(own.title, dates, [name], values))

    def table(self) -> IndexTable:
        """Side by side on the cell's dates; the cell's alone if the index has other dates."""
        own, index = self.cell, self.index
        if index is None or index.timeline.step != own.timeline.step:
            return own
        if own.timeline.stated_intervals and season_of(own.timeline) != season_of(index.timeline):
            return own
        rows = index.timeline.rows_at(own.timeline.ticks)
        values = np.hstack([own.values, np.where(rows[:, None] >= 0, index.values[rows], np.nan)])
        return replace(own, names=distinct([*own.names, *index.names]), values=values)


def history(
    trail: Provenance,
    link: StackLink,
    source: Source,
    cell: int,
    band: str,
    pairing: tuple[str, int] | None = None,
    progress: Progress = SILENT,
) -> History:
    """A cell of the `source` that `link` names, as the run prepared it.

    The index is the series named `band`, if the run had one, or else its only one. `pairing` is a
    season, and the months by which the index leads it, where the run tried several.
    """
    season, index = pairing[0] if pairing else link.season, trail.index
    plain = "value"
    if season:
        source = seasonal(source, season)
        plain = source.summary.word
    if link.years:
        source = source.take(np.isin(source.timeline.ticks, link.years))
    steps = link.preparation or Preparation("anomalies" if _has_cycle(source.timeline) else "none")
    field = Field(source, steps, progress=progress)
    words = [Season.of(season).name] if season else []
    words.append("anomaly" if steps.method != "none" else plain)
    name = " ".join(words) + ", detrended" * steps.detrend
    own = replace(cell_series(field, cell, "this place"), title=source.name, names=[name])
    if index and band in index.names:
        index = replace(index, names=[band], values=index.values[:, [index.names.index(band)]])
    if index and len(index.names) > 1:
        index = None
    if index and pairing:
        values = leading_means(index, own.timeline, source.name, [pairing[1]])[0]
        index = IndexTable(
            index.title, own.timeline, [f"{index.names[0]} lag {pairing[1]}"], values
        )
    return History(own, field.units, index, np.array(trail.events, int))
