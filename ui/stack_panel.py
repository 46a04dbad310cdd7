"""On a stack: a cell's series and correlation map, and stepping through the dates."""

from __future__ import annotations

from concurrent.futures import Future
from functools import partial

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsPointXY, QgsReferencedPointXY
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QSlider

from ..algorithms.framework.features import Features
from ..core.indices.table import IndexTable
from ..maps.frames import place_words
from ..reports.explorer import cell_plot
from ..results.exploring import ReadyStack
from .canvas import Overlay, show_band
from .debounced import DebouncedTask
from .panel import Panel, button, label, open_dialog, stepper
from .plot import Plot
from .subjects import Subject


class StackPanel(Panel):
    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self._ready: ReadyStack = subject.content
        self._column: int | None = None
        self._test = DebouncedTask(self)
        self.plot, self.date = Plot(), label(self._date_words(0))
        self.date.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(len(subject.stack.timeline) - 1)
        self.slider.valueChanged.connect(self._show_date)
        self._keep = button("Keep this correlation map…", self._open_algorithm)
        self._keep.setEnabled(False)
        self.status.setText(
            "Click or drag on the map to see a cell's series and its correlation map. "
            f"{subject.note}"
        )
        self.rows.addWidget(self.status)
        self.rows.addWidget(self.plot, 1)
        self.rows.addWidget(self.date)
        self.rows.addLayout(
            stepper(self.slider, lambda move: self.slider.setValue(self.slider.value() + move))
        )
        self.rows.addWidget(self._keep)

    def _date_words(self, row: int) -> str:
        """A season's or a year's date only stands for it, so those are named by their months."""
        dates = self.subject.stack.timeline
        spans = dates.step.name in ("season", "year") and not dates.has_unknown_months
        return dates.words(row) if spans else dates.labels[row]

    def _centre(self, column: int) -> tuple[float, float]:
        x, y = self.grid.centres(self._ready.series.cells[column])
        return float(x), float(y)

    def show_cell(self, cell: int) -> None:
        self._test.cancel()
        self._column = self._ready.column(cell)
        self._keep.setEnabled(self._column is not None)
        self._draw()
        if self._column is None:
            self.status.setText(
                "No series here: the place is off the stack, or mostly missing, or constant."
            )
            return
        place = place_words(*self._centre(self._column), self.grid.geographic)
        self.status.setText(f"The cell at {place}. {self.subject.note}")
        r = self._ready.correlation_map(self._column)
        self.overlay.show_map(self.grid, self._ready.series.cells, r, f"Correlation with {place}")
        self._test.start(partial(self._ready.significant, self._column, r), self._show_test)

    def _show_test(self, outcome: Future[np.ndarray]) -> None:
        with self.explaining():
            flags, words = outcome.result(), "The record is too short to test its correlations."
            if not self.overlay.map.layer_id:
                return
            if not np.isnan(flags).all():
                self.overlay.show_significance(self.grid, self._ready.series.cells, flags)
                words = f"{np.nanmean(flags):.0%} of the cells are significant; the rest are pale."
            self.status.setText(f"{self.status.text().strip()} {words}")

    def release(self) -> None:
        self._test.close()
        super().release()

    def _draw(self) -> None:
        if self._column is None:
            self.plot.display(None)
            return
        stack, timeline, history = (
            self.subject.stack,
            self._ready.series.timeline,
            self._ready.history(self._column),
        )
        now = stack.timeline.axis()[self.slider.value()]
        data = IndexTable(stack.name, timeline, ["value", "anomaly"], np.column_stack(history))
        self.plot.display(
            partial(cell_plot, timeline, history, stack.units, self.subject.meaning, now),
            Features.of_index(data),
        )

    def _show_date(self, row: int) -> None:
        self._test.cancel()
        self.overlay.hide_map()
        show_band(self.layer, int(self.subject.stack.bands[row]) + 1, self.subject.meaning)
        self.date.setText(self._date_words(row))
        self._draw()

    def _open_algorithm(self) -> None:
        if self._column is not None:
            crs = QgsCoordinateReferenceSystem.fromWkt(self.grid.crs)
            point = QgsReferencedPointXY(QgsPointXY(*self._centre(self._column)), crs)
            method = "none" if self.subject.note else "anomalies"
            open_dialog(
                "pointcorrelation", {"INPUT": self.layer, "POINT": point, "PREPROCESS": method}
            )
