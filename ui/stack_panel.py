"""The panel of a stack: a cell's series and correlation map, and stepping through the dates."""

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
from .debounced import DebouncedTask
from .layer_bands import display_band
from .overlay import Overlay
from .panel import Panel, button, label, open_dialog, stepper
from .plot import Plot
from .subjects import Subject


class StackPanel(Panel):
    """Plots a clicked cell's series, and maps its correlation with every other cell.

    The map is drawn at once, even during a drag. Its test of significance is slower, and follows
    from a thread when the pointer rests.
    """

    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self._prepared: ReadyStack = subject.content
        self._column: int | None = None  # the clicked cell's, in the prepared series
        self._significance_task = DebouncedTask(self)

        self.status.setText(
            "Click or drag on the map to see a cell's series and its correlation map. "
            f"{subject.note}"
        )
        self.plot = Plot()
        self.date_label = label(self._date_words(0))
        self.date_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(len(subject.stack.timeline) - 1)
        self.slider.valueChanged.connect(self._show_date)
        self._keep_button = button("Keep this correlation map…", self._open_correlation_dialog)
        self._keep_button.setEnabled(False)

        self.rows.addWidget(self.status)
        self.rows.addWidget(self.plot, 1)
        self.rows.addWidget(self.date_label)
        self.rows.addLayout(stepper(self.slider, self._step_date))
        self.rows.addWidget(self._keep_button)

    def show_cell(self, cell: int) -> None:
        """Plot a cell's series, map its correlations, and start to test them."""
        self._significance_task.cancel()
        column = self._prepared.column(cell)
        self._column = column
        self._keep_button.setEnabled(column is not None)
        self._plot_series()
        if column is None:
            self.status.setText(
                "No series here: the place is off the stack, or mostly missing, or constant."
            )
            return
        x, y = self._centre(column)
        place = place_words(x, y, self.grid.geographic)
        self.status.setText(f"The cell at {place}. {self.subject.note}")
        r = self._prepared.correlation_map(column)
        cells = self._prepared.series.cells
        self.overlay.show_map(self.grid, cells, r, f"Correlation with {place}")
        test = partial(self._prepared.significant, column, r)
        self._significance_task.start(test, self._show_significance)

    def release(self) -> None:
        """Wait for any test to stop, before the stack that it reads is released."""
        self._significance_task.close()
        super().release()

    def _centre(self, column: int) -> tuple[float, float]:
        """The x and y of the centre of a column's cell."""
        cell = self._prepared.series.cells[column]
        x, y = self.grid.centres(cell)
        return float(x), float(y)

    def _show_significance(self, outcome: Future[np.ndarray]) -> None:
        with self.showing_errors():
            flags = outcome.result()
            if not self.overlay.correlation_map.layer_id:  # it was cleared during the test
                return
            if np.isnan(flags).all():
                finding = "The record is too short to test its correlations."
            else:
                self.overlay.show_significance(self.grid, self._prepared.series.cells, flags)
                share = np.nanmean(flags)
                finding = f"{share:.0%} of the cells are significant; the rest are pale."
            self.status.setText(f"{self.status.text().strip()} {finding}")

    def _plot_series(self) -> None:
        """Plot the clicked cell's values and anomalies, with a line at the slider's date."""
        if self._column is None:
            self.plot.display(None)
            return
        stack = self.subject.stack
        timeline = self._prepared.series.timeline
        history = self._prepared.history(self._column)
        slider_time = stack.timeline.axis()[self.slider.value()]
        meaning = self.subject.meaning
        drawing = partial(cell_plot, timeline, history, stack.units, meaning, slider_time)
        table = IndexTable(stack.name, timeline, ["value", "anomaly"], np.column_stack(history))
        self.plot.display(drawing, Features.of_index(table))

    def _step_date(self, offset: int) -> None:
        self.slider.setValue(self.slider.value() + offset)

    def _show_date(self, row: int) -> None:
        """Display the stack at a row of its timeline. A correlation map would hide it, and goes."""
        self._significance_task.cancel()
        self.overlay.hide_map()
        band = int(self.subject.stack.bands[row]) + 1
        display_band(self.layer, band, self.subject.meaning)
        self.date_label.setText(self._date_words(row))
        self._plot_series()

    def _date_words(self, row: int) -> str:
        """A season's or a year's date only stands for it, so those are named by their months."""
        timeline = self.subject.stack.timeline
        if timeline.step.name in ("season", "year") and not timeline.has_unknown_months:
            return timeline.words(row)
        return timeline.labels[row]

    def _open_correlation_dialog(self) -> None:
        """Open the algorithm that saves this correlation map, with its parameters filled in."""
        if self._column is None:
            return
        x, y = self._centre(self._column)
        crs = QgsCoordinateReferenceSystem.fromWkt(self.grid.crs)
        parameters = {
            "INPUT": self.layer,
            "POINT": QgsReferencedPointXY(QgsPointXY(x, y), crs),
            "PREPROCESS": "anomalies" if self._prepared.seasonal else "none",
        }
        open_dialog("pointcorrelation", parameters)
