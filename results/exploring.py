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


def _has_cycle(timeline: Timeline) -> bool:
    """Whether a seasonal cycle can be removed: most times of year must occur twice or more."""
    if not timeline.dated:
        return False
    occurrences = [len(rows) for rows in timeline.seasons()]
    return bool(np.median(occurrences) >= 2)


class ReadyStack:
    """A stack that is prepared and stored, so that any cell's correlation map takes one pass.

    seasonal: whether its seasonal cycle could be removed.
    series: its anomalies, or its departures from the mean if it is not `seasonal`.
    """

    def __init__(self, source: Source, workspace: Workspace, progress: Progress = SILENT) -> None:
        self.seasonal = _has_cycle(source.timeline)
        preparation = Preparation("anomalies" if self.seasonal else "none")
        field = Field(source, preparation, workspace=workspace, progress=progress)
        self._normals_by_block: list[Fetch] = []

        def blocks() -> Iterator[Centred]:
            for block, fit, _ in field.fitted():
                self._normals_by_block.append(workspace.keep(fit.normals))
                yield block

        self.series = Series.collect(field, field.timeline, blocks())
        self._time_of_year = field.preparer.cycle.index  # each date's row among the normals

    def column(self, cell: int) -> int | None:
        """The series' column for a cell of the grid; None if the cell was left out."""
        cells = self.series.cells
        column = int(np.searchsorted(cells, cell))
        if column < len(cells) and cells[column] == cell:
            return column
        return None

    def history(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """A column's values and its anomalies, each (dates,) with NaN in gaps."""
        block, fetch_normals = self._block_of(column)
        block_column = column - block.span.start
        anomalies = block.values[:, block_column].astype(np.float64) * block.scales[block_column]
        gaps = block.gaps()
        if gaps is not None:
            anomalies[gaps[:, block_column]] = np.nan
        normals = fetch_normals()[self._time_of_year, block_column]
        return anomalies + normals, anomalies

    def _block_of(self, column: int) -> tuple[Stored, Fetch]:
        """The block that holds a column, and the way to its normals."""
        blocks = self.series.map(lambda block: block)
        for block, fetch_normals in zip(blocks, self._normals_by_block):
            if column < block.span.stop:
                return block, fetch_normals
        raise IndexError(column)

    def correlation_map(self, column: int) -> np.ndarray:
        """One column's correlation with every column, on the dates that both have."""
        _, anomalies = self.history(column)
        unit_series = anomalies / np.sqrt(np.nansum(anomalies**2))
        return self.series.join(partial(_correlations, unit_series)).clip(-1, 1)

    def significant(self, column: int, r: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """Flags where a column's `correlation_map` passes at the usual false discovery rate."""
        _, anomalies = self.history(column)
        tests = CorrelationTests(anomalies[:, None], self.series.timeline)
        p = self.series.join(lambda block: tests(block.with_gaps(), r[None, block.span]), progress)
        return benjamini_hochberg(p[0], FALSE_DISCOVERY_RATE)


def _correlations(unit_series: np.ndarray, block: Stored) -> np.ndarray:
    """r of a block's cells with a centred series of length 1. Without gaps, r = x·y / |y|."""
    if block.packed_gaps is None and not np.isnan(unit_series).any():
        return product(unit_series.astype(np.float32), block.values) / np.sqrt(block.squares)
    return correlate(block.with_gaps(), unit_series[:, None]).r[0]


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
        cell = self.cell
        if cell.timeline.step == dates.step and cell.timeline.calendar == dates.calendar:
            values = _values_at(cell, dates.ticks - lag * dates.step.stride)
        else:
            values = cell.lagged(dates, cell.title, [lag])[0]
        name = cell.names[0]
        if lag:
            steps = "steps" if abs(lag) > 1 else "step"
            direction = "earlier" if lag > 0 else "later"
            name = f"{name}, {abs(lag)} {steps} {direction}"
        return replace(self, cell=IndexTable(cell.title, dates, [name], values))

    def table(self) -> IndexTable:
        """Both side by side on the cell's dates; the cell's alone if the index has other dates."""
        cell = self.cell
        index = self.index
        if index is None or index.timeline.step != cell.timeline.step:
            return cell
        if cell.timeline.stated_intervals and season_of(cell.timeline) != season_of(index.timeline):
            return cell
        values = np.hstack([cell.values, _values_at(index, cell.timeline.ticks)])
        return replace(cell, names=distinct([*cell.names, *index.names]), values=values)


def _values_at(table: IndexTable, ticks: np.ndarray) -> np.ndarray:
    """A table's row at each tick, or NaN where it has none."""
    rows = table.timeline.rows_at(ticks)
    return np.where(rows[:, None] >= 0, table.values[rows], np.nan)


def history(
    provenance: Provenance,
    link: StackLink,
    source: Source,
    cell: int,
    band: str,
    pairing: tuple[str, int] | None = None,
    progress: Progress = SILENT,
) -> History:
    """A cell of the `source` that `link` names, as the run prepared it.

    band: the name of the band on view. The index is the series of that name, if the run had one,
        or else its only one.
    pairing: a season, and the months by which the index leads it, where the run tried several.
    """
    season = pairing[0] if pairing else link.season
    quantity = "value"
    if season:
        source = seasonal(source, season)
        quantity = source.summary.word
    if link.years:
        source = source.take(np.isin(source.timeline.ticks, link.years))
    preparation = link.preparation
    if preparation is None:
        preparation = Preparation("anomalies" if _has_cycle(source.timeline) else "none")
    field = Field(source, preparation, progress=progress)
    name = _series_name(season, quantity, preparation)
    series = replace(cell_series(field, cell, "this place"), title=source.name, names=[name])

    index = _series_of_band(provenance.index, band)
    if index and pairing:
        lag = pairing[1]
        means = leading_means(index, series.timeline, source.name, [lag])[0]
        index = IndexTable(index.title, series.timeline, [f"{index.names[0]} lag {lag}"], means)
    return History(series, field.units, index, np.array(provenance.events, int))


def _series_name(season: str, quantity: str, preparation: Preparation) -> str:
    """As 'SON anomaly, detrended'. `quantity` is what the values are before their preparation."""
    name = quantity if preparation.method == "none" else "anomaly"
    if season:
        name = f"{Season.of(season).name} {name}"
    if preparation.detrend:
        name += ", detrended"
    return name


def _series_of_band(index: IndexTable | None, band: str) -> IndexTable | None:
    if index is None:
        return None
    if band in index.names:
        return replace(index, names=[band], values=index.values[:, [index.names.index(band)]])
    return index if len(index.names) == 1 else None
