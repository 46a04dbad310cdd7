"""A stack held ready for the explorer: any cell's series and correlation map at once."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..prepare import Prepared
from ..runtime.blocks import Block, Centred
from ..runtime.linalg import product
from ..runtime.workspace import Kept
from ..series import Series
from .correlation import correlate


class ReadyStack:
    def __init__(self, prepared: Prepared) -> None:
        self._seasons = np.empty(len(prepared.timeline), int)
        for season, rows in enumerate(prepared.seasons):
            self._seasons[rows] = season
        self._climatologies: list[Kept] = []

        def blocks() -> Iterator[Centred]:
            for block, climatology in prepared.anomalies():
                self._climatologies.append(prepared.workspace.keep(climatology))
                yield block

        self.series = Series.collect(blocks(), prepared.timeline, prepared.workspace)
        self._scale = (1 / np.sqrt(self.series.squares)).astype(np.float32)

    def column(self, cell: int) -> int | None:
        """None if the cell was left out."""
        column = int(np.searchsorted(self.series.cells, cell))
        return column if cell in self.series.cells[column : column + 1] else None

    def history(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """The cell's values and its anomalies, NaN in gaps."""
        series = self.series
        number = next(n for n, span in enumerate(series.spans) if column < span.stop)
        inside, anomalies = column - series.spans[number].start, series.column(column)
        if (gaps := series.parts[number].gap_mask(series.dates)) is not None:
            anomalies[gaps[:, inside]] = np.nan
        return anomalies + self._climatologies[number]()[self._seasons, inside], anomalies

    def correlation_map(self, column: int) -> np.ndarray:
        """As `pointcorrelation` gives it: on the dates that both cells have."""
        series, base = self.series, self.history(column)[1] / self.series.scales[column]
        whole, unit = not np.isnan(base).any(), (base * self._scale[column]).astype(np.float32)
        r = np.empty(len(series.cells), np.float32)
        for span, part in zip(series.spans, series.parts):
            if whole and part.gaps is None:
                r[span] = product(unit, part.values()) * self._scale[span]
            else:
                block = Block(
                    series.cells[span],
                    part.values().astype(float),
                    part.gap_mask(series.dates),
                )
                r[span] = correlate(block, base[:, None]).r[0]
        return r.clip(-1, 1, out=r)
