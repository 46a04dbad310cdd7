"""The panel of a stack: the series and correlation map of a cell or an area, and a date's map."""

from __future__ import annotations

from concurrent.futures import Future
from functools import partial

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedPointXY,
)
from qgis.PyQt.QtCore import pyqtSlot
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QHBoxLayout

from ..algorithms.framework.features import Features
from ..algorithms.framework.subjects import stack_variable
from ..core.indices.table import IndexTable
from ..core.time.seasons import Season
from ..core.timeline import Timeline
from ..core.units.numbers import number_words, percent_words
from ..gis.geometry.crs import is_georeferenced, wgs84
from ..gis.read.descriptions import description_of
from ..reports.explorer import series_plot
from ..results.description import Description, Mark
from ..results.exploring import Area
from ..results.live_maps import LiveMap, LiveMaps, date_words
from ..results.run_settings import stack_credit
from ..results.stack_views import StackViews, Switches
from .date_player import DatePlayer
from .debounced import DebouncedTask, single_shot_timer
from .dialog_inputs import likeliest_stack
from .dialogs import open_dialog
from .layer_bands import displayed_band
from .linked_stacks import spare_workspace
from .notes import Note
from .overlay import Overlay
from .panel import Panel, keep_narrow, tool_button
from .readings import cell_count_words
from .subjects import Subject, cell_values

# The four usual seasons, the other runs of three months, two monsoons, the year, and each month.
_SEASONS = (
    [Season(first, 3) for first in (12, 3, 6, 9)],
    [Season(first, 3) for first in (1, 2, 4, 5, 7, 8, 10, 11)],
    [Season(6, 4), Season(11, 6), Season(1, 12)],
    [Season(first, 1) for first in range(1, 13)],
)


class StackPanel(Panel):
    """Plots the series of a cell or an area, and maps its correlations or else one date.

    Every map is a temporary layer, so the user's own layer is never changed. A correlation map is
    drawn at once, even during a drag. Its test is slower, and follows when the pointer rests.

    view: the stack under the two switches, which the plot and all maps come from.
    area: the chosen cells that have a series, or None.
    """

    PURPOSE = "to see its series and its correlation map"

    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        stack = subject.stack
        # A stack that a run wrote has facts of its own, and its warnings bear on its live maps.
        self._description = description_of(stack) if subject.run else Description()
        about = Description(
            title=stack_variable(stack),
            meaning=subject.meaning,
            warnings=self._description.warnings,
            credit=stack_credit(stack.metadata, stack.name),
        )
        self._views = StackViews(subject.content, spare_workspace(), about)
        self._switches = Switches()
        self.view: LiveMaps = self._views.view(self._switches)
        self.area: Area | None = None
        self._chosen_area: Area | None = None  # with any cells that have no series
        self._is_drawn_area = False
        self._maps_date = False
        self._has_map = False
        self._preparation = DebouncedTask(self, rest_ms=0)
        self._significance_task = DebouncedTask(self)
        # A dragged slider passes many dates, and only the latest is worth a map.
        self._date_timer = single_shot_timer(self, self._show_date)

        self.anomalies_box = QCheckBox("Anomalies")
        self.anomalies_box.setToolTip("Take off each cell's normal for the time of year")
        self.anomalies_box.setChecked(True)
        self.season_box = _new_season_box(subject.stack.timeline)
        tip = "Run 'Point correlation map' for the clicked cell, to get files and a report"
        self.keep_button = tool_button("Keep map…", tip, self._open_correlation_dialog)
        self.plot = self.new_plot(self._choose_date)
        self.player = DatePlayer(overlay.canvas.isDrawing)
        self.slider = self.player.slider
        self.date_label = self.player.label
        self.sentence = Note()
        self.remark = Note()
        self.remark.setText(subject.note)

        switches = QHBoxLayout()
        switches.addWidget(self.anomalies_box)
        switches.addWidget(self.season_box, 1)
        switches.addWidget(self.keep_button)
        paragraphs = [self.sentence, self.status, self.remark]
        self.lay_out([switches], paragraphs, [self.plot, self.player])
        self.anomalies_box.toggled.connect(self._switch)
        self.season_box.currentIndexChanged.connect(self._switch)
        self.player.date_chosen.connect(self._show_date_soon)
        self.layer.rendererChanged.connect(self._follow_band)
        QgsProject.instance().layersRemoved.connect(self._follow_removal)

    def resume(self) -> None:
        """Start afresh, at the date that the layer displays."""
        self.clear()

    def pause(self) -> None:
        """Stop playing through time."""
        self.player.pause()

    def clear(self) -> None:
        """Take the live map off, so that the layer is seen again."""
        super().clear()
        self._chosen_area = None
        self._plot_series()
        self._forget_map()

    @pyqtSlot()
    def _follow_removal(self) -> None:
        """The live map also goes when the project is saved, or when the user removes it."""
        if self._has_map and self.overlay.correlation_map.layer is None:
            self._forget_map()

    def _forget_map(self) -> None:
        self._stop_mapping()
        self._has_map = False
        self._maps_date = False
        self.status.clear()
        self.plot.mark_date(None)
        self.show_facts(self._description)
        self._follow_band()

    def release(self) -> None:
        """Wait for any thread to stop, before the stack that it reads is released."""
        QgsProject.instance().layersRemoved.disconnect(self._follow_removal)
        self._preparation.close()
        self._significance_task.close()
        super().release()

    def _stop_mapping(self) -> None:
        self.pause()
        self._date_timer.stop()
        self._significance_task.cancel()

    # The layer itself

    def _displayed_row(self) -> int:
        """The row of the stack's timeline that the layer displays, or else the first."""
        if not isinstance(self.layer, QgsRasterLayer):
            return 0
        return int(np.argmax(self.subject.stack.bands == displayed_band(self.layer) - 1))

    @pyqtSlot()
    def _follow_band(self) -> None:
        if not self._maps_date:
            time = self.subject.stack.timeline.axis()[self._displayed_row()]
            self.player.go_to(self.view.timeline, time)

    def value_words_at(self, cell: int) -> str:
        """The value of the date that the layer displays."""
        if not self._views.reading.acquire(blocking=False):
            return "…"
        row = self._displayed_row()
        stack = self.subject.stack.take(np.array([row]))
        try:
            (value,) = cell_values(stack, cell)
        finally:
            self._views.reading.release()
        return f"{number_words(value, units=stack.units)} in {date_words(stack.timeline, 0)}"

    # The switches

    def _switch(self, *_: object) -> None:
        """Apply the switches, in a thread if the stack must be read again for them."""
        self._preparation.cancel()
        switches = Switches(self.anomalies_box.isChecked(), self.season_box.currentData())
        if self._views.is_ready(switches):
            self._show_view(switches, self._views.view(switches))
            return
        self.status.setText("Preparing…")
        prepare = partial(self._views.view, switches)
        self._preparation.start(prepare, partial(self._receive_view, switches))

    def _receive_view(self, switches: Switches, outcome: Future[LiveMaps]) -> None:
        with self.showing_errors():
            self._show_view(switches, outcome.result())
        # If the stack refused them, the switches go back to what the plot and the map still show.
        for widget in (self.anomalies_box, self.season_box):
            widget.blockSignals(True)
        self.anomalies_box.setChecked(self._switches.anomalies)
        self.season_box.setCurrentIndex(self.season_box.findData(self._switches.season))
        for widget in (self.anomalies_box, self.season_box):
            widget.blockSignals(False)

    def _show_view(self, switches: Switches, view: LiveMaps) -> None:
        self._switches = switches
        self.view = view
        self.player.go_to(view.timeline, self.player.time)
        if self._maps_date or self._chosen_area is None:
            self._plot_series()
            self._show_date()
        else:
            self._show_correlations()

    # A place

    def show_cell(self, cell: int) -> None:
        """Plot a cell's series, and map its correlations."""
        self._chosen_area = Area.of_cell(cell)
        self._is_drawn_area = False
        self._show_correlations()

    def show_area(self, area: Area) -> None:
        """Plot an area's mean series, and map its correlations."""
        self._chosen_area = area
        self._is_drawn_area = True
        self._show_correlations()

    def _show_correlations(self) -> None:
        """Plot the chosen place's series, map its correlations, and start to test them."""
        self._stop_mapping()
        self._maps_date = False
        self.status.clear()
        self.plot.mark_date(None)
        self._plot_series()
        if self.area is None:
            self.overlay.hide_map()
            self._forget_map()
            return
        keeps_cycle = self._views.keeps_cycle(self._switches)
        name = self._place_name()
        series = self.view.correlated_mean(self.area)
        live_map = self.view.of_correlations(series, name, self._marks(name), keeps_cycle)
        self._show_live_map(live_map)
        self._significance_task.start(live_map.tested, self._show_significance)

    def _show_live_map(self, live_map: LiveMap) -> None:
        with self.showing_errors():
            self.overlay.show_map(live_map)
            self._has_map = True
            self.show_facts(live_map.description)

    def _show_significance(self, outcome: Future[LiveMap]) -> None:
        with self.showing_errors():
            tested_map = outcome.result()
            if self.overlay.live_map is None:  # it was cleared during the test
                return
            self.overlay.show_significance(tested_map)
            self.show_facts(tested_map.description)
            verdicts = tested_map.verdicts
            if verdicts is not None:
                share = np.average(verdicts == 1, weights=self.cell_areas[tested_map.cells])
                percent = percent_words(100 * share)
                self.status.setText(f"Dots mark significant correlations: {percent} of the area.")

    def _place_name(self) -> str:
        if self._is_drawn_area or self.area is None:
            return "the drawn area"
        return self.cell_words(self.area.cells[0])

    def _marks(self, name: str) -> list[Mark]:
        """The base point for a sheet: the clicked cell, or the cell nearest an area's middle."""
        if self.area is None or not is_georeferenced(self.grid.crs):
            return []
        points = self.grid.places(self.area.cells)
        middle = self.area.cells[np.argmax(points @ points.mean(axis=0))]
        longitude, latitude = self.grid.transformed_centres(np.array([middle]), wgs84())
        label = "middle of the drawn area" if self._is_drawn_area else name
        return [Mark(label, float(longitude[0]), float(latitude[0]))]

    def _plot_series(self) -> None:
        """Plot the chosen place under the switches."""
        view = self.view
        chosen = self._chosen_area
        area = None if chosen is None else chosen.among(view.ready.series.cells)
        self.area = area if area is not None and len(area.cells) else None
        self.keep_button.setEnabled(self.area is not None and not self._is_drawn_area)
        self.sentence.setText(self._place_sentence())
        if self.area is None:
            self.plot.display(None)
            return
        values, anomalies = view.ready.mean_history(self.area)
        plotted = anomalies if view.as_anomalies else values
        series = IndexTable(self._place_name(), view.timeline, [view.quantity], plotted[:, None])
        drawing = partial(series_plot, series, view.units, view.as_anomalies, self.subject.meaning)
        columns = {"value": values}
        if not self._views.keeps_cycle(self._switches):
            columns["anomaly"] = anomalies
        matrix = np.column_stack(list(columns.values()))
        table = IndexTable(self.subject.stack.name, view.timeline, list(columns), matrix)
        self.plot.display(drawing, Features.of_index(table))

    def _place_sentence(self) -> str:
        if self._chosen_area is None:
            return ""
        if self.area is None:
            return "No series here: the place is off the stack, or mostly missing, or constant."
        if not self._is_drawn_area:
            return f"The cell at {self._place_name()}."
        sentence = f"The mean of {cell_count_words(self.area)}, weighted by area."
        left_out = len(self._chosen_area.cells) - len(self.area.cells)
        if left_out:
            sentence += f" Left out as missing or constant: {left_out:,}."
        return sentence

    # A date

    def _choose_date(self, timeline: Timeline, row: int) -> None:
        self.pause()
        self.player.go_to(self.view.timeline, timeline.axis()[row])
        self._show_date()

    def _show_date_soon(self) -> None:
        self._date_timer.start(0)

    def _show_date(self) -> None:
        """Map the slider's date under the switches, in place of any correlation map."""
        self._significance_task.cancel()
        self._maps_date = True
        live_map = self.view.of_date(self.player.row)
        self.status.setText(f"The map shows the {self.view.quantity} in {live_map.band}.")
        self.plot.mark_date(self.player.time)
        self._show_live_map(live_map)

    def _open_correlation_dialog(self) -> None:
        """Open the algorithm that saves this correlation map, with its parameters filled in."""
        if self.area is None:
            return
        x, y = self.grid.centres(self.area.cells[0])
        crs = QgsCoordinateReferenceSystem.fromWkt(self.grid.crs)
        parameters = {
            "INPUT": likeliest_stack(self.layer),
            "POINT": QgsReferencedPointXY(QgsPointXY(float(x), float(y)), crs),
            "PREPROCESS": "anomalies" if self.view.ready.seasonal else "none",
            "SEASON": self._switches.season,
        }
        open_dialog("pointcorrelation", parameters)


def _new_season_box(timeline: Timeline) -> QComboBox:
    """List the seasons. A stack without dates, or with one value a year, has none to choose."""
    box = QComboBox()
    keep_narrow(box)
    box.setToolTip("Take one value a year: the season's mean, or its total for amounts")
    box.addItem("All dates", "")
    for seasons in _SEASONS:
        box.insertSeparator(box.count())
        for season in seasons:
            box.addItem(season.words, season.name)
    box.setEnabled(timeline.dated and timeline.step.name != "year")
    return box
