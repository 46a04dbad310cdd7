"""What the explorer shows of a cell: a stack's series and correlation map, a result's history."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.field import Field, Source
from ..core.indices.table import IndexTable
from ..core.names import distinct
from ..core.prepare import Preparation
from ..core.runtime.blocks import Centred
from ..core.runtime.linalg import product, safe_divide
from ..core.runtime.progress import SILENT, Progress
from ..core.runtime.stored import Stored
from ..core.runtime.workspace import Fetch, Workspace
from ..core.seasonal import leading_means, seasonal
from ..core.series import Series
from ..core.stats.correlation import correlate
from ..core.stats.multiple_testing import FALSE_DISCOVERY_RATE, benjamini_hochberg
from ..core.stats.significance import CorrelationTests
from ..core.time.seasons import Season, season_of
from ..core.time.wording import lag_words
from ..core.timeline import Timeline
from .description import DatesUsed, Description
from .provenance import Provenance, StackLink

_SAMPLED_DATES = 23  # a prime, so that the dates seldom fall on one time of year
_SAMPLED_CELLS = 5000


def _has_cycle(timeline: Timeline) -> bool:
    """Whether a seasonal cycle can be removed: most times of year must occur twice or more."""
    if not timeline.dated:
        return False
    occurrences = [len(rows) for rows in timeline.seasons()]
    return bool(np.median(occurrences) >= 2)


def _usual_preparation(timeline: Timeline) -> Preparation:
    return Preparation("anomalies" if _has_cycle(timeline) else "none")


class Area(NamedTuple):
    """Cells of a grid in ascending order, and the weight of each in a mean, which is its area."""

    cells: np.ndarray
    weights: np.ndarray

    @classmethod
    def of_cell(cls, cell: int) -> Area:
        """The area of a single cell."""
        return cls(np.array([cell]), np.ones(1))

    def among(self, cells: np.ndarray) -> Area:
        """The part of the area that lies among some cells."""
        is_among = np.isin(self.cells, cells)
        return Area(self.cells[is_among], self.weights[is_among])

    def sums(self, cells: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Σ w x and Σ w over the values that exist, (2, dates). Their ratio is the mean.

        cells: some of the area's. values: theirs, (dates, cells), with NaN in gaps.
        """
        weights = self.weights[np.searchsorted(self.cells, cells)]
        exists = ~np.isnan(values)
        return np.array([np.where(exists, values, 0) @ weights, exists @ weights])


class ReadyStack:
    """A stack that is prepared and stored, so that a date's map or a correlation map takes a pass.

    preparation: by default, the seasonal cycle is removed if the record allows that.

    seasonal: whether its seasonal cycle was removed.
    series: its anomalies, or its departures from the mean if it is not `seasonal`.
    """

    def __init__(
        self,
        source: Source,
        workspace: Workspace,
        progress: Progress = SILENT,
        preparation: Preparation | None = None,
    ) -> None:
        if preparation is None:
            preparation = _usual_preparation(source.timeline)
        self.seasonal = preparation.method != "none"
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
        return self.mean_history(Area.of_cell(self.series.cells[column]))

    def mean_history(self, area: Area) -> tuple[np.ndarray, np.ndarray]:
        """The weighted mean of an area's values, and that of its anomalies, each (dates,).

        Each date's mean is over the cells that have a value then, and is NaN if none has.
        """
        value_sums = np.zeros((2, len(self.series.timeline)))
        anomaly_sums = np.zeros_like(value_sums)
        for block, fetch_normals in self._blocks():
            start, stop = np.searchsorted(area.cells, (block.cells[0], block.cells[-1] + 1))
            if start == stop:
                continue
            columns = np.flatnonzero(np.isin(block.cells, area.cells[start:stop]))
            anomalies = block.values[:, columns].astype(np.float64) * block.scales[columns]
            gaps = block.gaps()
            if gaps is not None:
                anomalies[gaps[:, columns]] = np.nan
            normals = fetch_normals()[:, columns][self._time_of_year]
            value_sums += area.sums(block.cells[columns], anomalies + normals)
            anomaly_sums += area.sums(block.cells[columns], anomalies)
        return safe_divide(*value_sums), safe_divide(*anomaly_sums)

    def date_map(self, row: int, as_anomalies: bool) -> np.ndarray:
        """Every column's anomaly, or else its value, at one date. NaN in gaps."""
        pieces = []
        for block, fetch_normals in self._blocks():
            piece = block.values[row] * block.scales
            if not as_anomalies:
                piece += fetch_normals()[self._time_of_year[row]]
            piece[_gaps_at(block, row)] = np.nan
            pieces.append(piece)
        return np.concatenate(pieces)

    def sample(self, as_anomalies: bool, date_count: int = _SAMPLED_DATES) -> np.ndarray:
        """Values (dates, cells) from all through the record, by which to choose colours."""
        rows = np.linspace(0, len(self.series.timeline) - 1, date_count).astype(int)
        stride = self.series.size // _SAMPLED_CELLS + 1
        maps = [self.date_map(row, as_anomalies)[::stride] for row in np.unique(rows)]
        return np.array(maps)

    def _blocks(self) -> Iterator[tuple[Stored, Fetch]]:
        """Each block, and the way to its normals."""
        return zip(self.series.map(lambda block: block), self._normals_by_block)

    def correlation_map(self, column: int) -> np.ndarray:
        """One column's correlation with every column, on the dates that both have."""
        _, anomalies = self.history(column)
        return self.correlations_with(anomalies)

    def correlations_with(self, series: np.ndarray) -> np.ndarray:
        """A series' correlation with every column, on the dates that both have."""
        centred = series - np.nanmean(series)
        unit_series = safe_divide(centred, np.sqrt(np.nansum(centred**2)))
        return self.series.join(partial(_correlations, unit_series)).clip(-1, 1)

    def p_values(
        self, series: np.ndarray, r: np.ndarray, progress: Progress = SILENT
    ) -> np.ndarray:
        """The p of each of a series' `correlations_with` the columns."""
        tests = CorrelationTests(series[:, None], self.series.timeline)
        p = self.series.join(lambda block: tests(block.with_gaps(), r[None, block.span]), progress)
        return np.asarray(p[0])

    def significant(self, column: int, r: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """Flags where a column's `correlation_map` passes at the usual false discovery rate."""
        _, anomalies = self.history(column)
        return benjamini_hochberg(self.p_values(anomalies, r, progress), FALSE_DISCOVERY_RATE)


def _gaps_at(block: Stored, row: int) -> np.ndarray:
    """Flags the columns of a block that were not observed at one date."""
    if block.packed_gaps is None:
        return np.zeros(len(block.cells), bool)
    byte, bit = divmod(row, 8)
    return np.unpackbits(block.packed_gaps()[byte : byte + 1], axis=0)[bit].view(bool)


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
            name = f"{name}, {lag_words(lag, dates.step.name)}"
        return replace(self, cell=IndexTable(cell.title, dates, [name], values))

    def on_dates_used(self, dates: DatesUsed | None) -> History:
        """Without the dates that the run did not use.

        Those lie outside `dates`, or have no value of an index that is on the cell's own dates.
        """
        timeline = self.cell.timeline
        is_used = np.ones(len(timeline), bool)
        if dates and timeline.dated:
            days = np.array([date.iso(False) for date in timeline.dates])
            is_used = (days >= dates.first) & (days <= dates.last)
        index = self.index
        if index and self._shares_dates():
            is_used &= ~np.isnan(_values_at(index, timeline.ticks)[:, 0])
        if not is_used.any():
            return self
        cell = self.cell.take(is_used)
        if index is None:
            return replace(self, cell=cell)
        if self._shares_dates():
            is_paired = np.isin(index.timeline.ticks, cell.timeline.ticks)
        else:  # a predictor's season lies up to a year before the season that it is paired with
            first, last = cell.timeline.axis()[[0, -1]]
            time = index.timeline.axis()
            is_paired = (time > first - 1) & (time <= last)
        if not is_paired.any():
            return replace(self, cell=cell)
        events = self.events[is_paired] if len(self.events) else self.events
        return History(cell, self.units, index.take(is_paired), events)

    def _shares_dates(self) -> bool:
        """Whether there is an index, with the same step and the same season as the cell."""
        timeline = self.cell.timeline
        if self.index is None or self.index.timeline.step != timeline.step:
            return False
        if not timeline.stated_intervals:
            return True
        return season_of(timeline) == season_of(self.index.timeline)

    def table(self) -> IndexTable:
        """Both side by side on the cell's dates; the cell's alone if the index has other dates."""
        cell = self.cell
        index = self.index
        if index is None or not self._shares_dates():
            return cell
        values = np.hstack([cell.values, _values_at(index, cell.timeline.ticks)])
        return replace(cell, names=distinct([*cell.names, *index.names]), values=values)


def _values_at(table: IndexTable, ticks: np.ndarray) -> np.ndarray:
    """A table's row at each tick, or NaN where it has none."""
    rows = table.timeline.rows_at(ticks)
    return np.where(rows[:, None] >= 0, table.values[rows], np.nan)


def dates_of(description: Description, band: str, stack: int) -> DatesUsed | None:
    """The dates of one of a run's stacks that went into a band, if they are known."""
    if band in description.band_dates:
        return description.band_dates[band]
    if not description.dates:
        return None
    return description.dates[min(stack, len(description.dates) - 1)]


def analysed_field(
    link: StackLink, source: Source, season: str = "", progress: Progress = SILENT
) -> tuple[Field, str]:
    """The `source` that `link` names, as the run prepared it, and a name for its values.

    season: the one to take, where the run tried several.
    """
    season = season or link.season
    quantity = "value"
    if season:
        source = seasonal(source, season)
        quantity = source.summary.word
    if link.years:
        source = source.take(np.isin(source.timeline.ticks, link.years))
    preparation = link.preparation or _usual_preparation(source.timeline)
    field = Field(source, preparation, progress=progress)
    return field, series_name(season, quantity, preparation)


def history(
    provenance: Provenance,
    link: StackLink,
    source: Source,
    cell: int | Area,
    band: str,
    pairing: tuple[str, int] | None = None,
    progress: Progress = SILENT,
) -> History:
    """A cell of the `source` that `link` names, or an area's mean, as the run prepared it.

    band: the name of the band on view. The index is the series of that name, if the run had one,
        or else its only one.
    pairing: a season, and the months by which the index leads it, where the run tried several.
    """
    area = cell if isinstance(cell, Area) else Area.of_cell(cell)
    field, name = analysed_field(link, source, pairing[0] if pairing else "", progress)
    is_in_area = np.zeros(field.grid.size, bool)
    is_in_area[area.cells] = True
    field = replace(field, keep=is_in_area)
    sums = field.sum(lambda block: area.sums(block.cells, block.values))
    series = IndexTable(source.name, field.timeline, [name], safe_divide(*sums)[:, None])

    index = _series_of_band(provenance.index, band)
    if index and pairing:
        lag = pairing[1]
        means = leading_means(index, series.timeline, source.name, [lag])[0]
        index = IndexTable(index.title, series.timeline, [f"{index.labels[0]} lag {lag}"], means)
    return History(series, field.units, index, np.array(provenance.events, int))


def series_name(season: str, quantity: str, preparation: Preparation) -> str:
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
