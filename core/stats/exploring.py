"""A stack held ready for the explorer: any cell's series and correlation map at once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..field import Field, Source
from ..prepare import Preparation
from ..runtime.blocks import Centred
from ..runtime.linalg import product
from ..runtime.progress import SILENT, Progress
from ..runtime.workspace import Fetch, Workspace
from ..series import Series, Stored
from .correlation import correlate
from .significance import FALSE_DISCOVERY_RATE, LinkTests, discoveries


class ReadyStack:
    """The anomalies of a source, or its departures from the mean if it is not `seasonal`.

    It is seasonal if it has dates, and most of its times of year occur twice or more.
    """

    def __init__(self, source: Source, workspace: Workspace, progress: Progress = SILENT) -> None:
        dates = source.timeline
        self.seasonal = dates.dated and bool(np.median([len(s) for s in dates.seasons()]) >= 2)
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
        tests = LinkTests(self.history(column)[1][:, None], self.series.timeline)
        p = self.series.join(lambda block: tests(block.with_gaps(), r[None, block.span]), progress)
        return discoveries(p[0], FALSE_DISCOVERY_RATE)


def _correlations(unit: np.ndarray, block: Stored) -> np.ndarray:
    if block.packed_gaps is None and not np.isnan(unit).any():
        return product(unit.astype(np.float32), block.values) / np.sqrt(block.squares)
    return correlate(block.with_gaps(), unit[:, None]).r[0]
