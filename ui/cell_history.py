"""The base of every result's panel: the words for a cell or an area, and the series behind it."""

from __future__ import annotations

from concurrent.futures import Future
from dataclasses import replace
from functools import partial

import numpy as np
from qgis.core import QgsProcessingException, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import pyqtSlot
from qgis.PyQt.QtGui import QHideEvent
from qgis.PyQt.QtWidgets import QPushButton

from ..algorithms.framework.features import Features
from ..algorithms.framework.messages import as_messages
from ..core.timeline import Timeline
from ..gis.geometry.shapes import Place
from ..gis.read.reader import split_uri
from ..reports.explorer import history_plot
from ..results import colours
from ..results.description import UNNAMED_PHASES
from ..results.exploring import Area, History
from ..results.live_maps import LiveMap
from .debounced import DebouncedTask, collect_garbage
from .layer_bands import displayed_band
from .linked_stacks import LinkedStacks, SeriesRequest
from .notes import Note
from .overlay import Overlay
from .panel import Panel, button
from .plot import Plot
from .readings import BandMap, area_sentence, sentence_at, value_words
from .subjects import Subject

_REST_MS = 30  # after a click, before the stack is read


class HistoryPanel(Panel):
    """A panel that reads the series behind a clicked cell or a drawn area, in a thread.

    cell: the one that was clicked, or -1.
    area: the one that was drawn, or None.
    history: the series of either, once that has been read.
    sentence: what the result says there.
    remark: says why there is no series, or what its colours mean.
    back_button: shows while a date of the stack lies over the result, and takes it off.
    """

    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self.cell = -1
        self.area: Area | None = None
        self.history: History | None = None
        self.sentence = Note()
        self.remark = Note()
        self.series_plot = self.new_plot(self._map_date)
        self.back_button: QPushButton = button("", self.hide_date)
        self.back_button.hide()
        self._is_date_mapped = False
        self._band_map: BandMap | None = None
        self._stacks = LinkedStacks(subject)
        self._meanings: dict[int, str] = {}
        self._reading = DebouncedTask(self, rest_ms=_REST_MS)
        QgsProject.instance().layersRemoved.connect(self._follow_removal)

    def band_index(self) -> int:
        """The band on view, from 0."""
        return displayed_band(self.layer) - 1

    def band_map(self) -> BandMap:
        """The values and the test of the band on view."""
        band = self.band_index()
        if self._band_map is None or self._band_map.band != band:
            self._band_map = BandMap.read(self.subject, band)
        return self._band_map

    def series_request(self) -> SeriesRequest:
        """Which series goes with the map. By default, that of the stack that the band maps."""
        band = self.band_index()
        return SeriesRequest(self.subject.description.stack(band), self.subject.bands[band])

    def place(self) -> Place:
        """The centre of the clicked cell."""
        x, y = self.grid.centres(np.array(self.cell))
        return Place(float(x), float(y), self.grid.crs)

    def value_words_at(self, cell: int) -> str:
        """The value of the band on view."""
        band_map = self.band_map()
        return value_words(self.subject.description, band_map.band, float(band_map.values[cell]))

    def resume(self) -> None:
        """Start afresh, as the marks of the last place have left the map."""
        super().resume()
        self.clear()

    def clear(self) -> None:
        """Go back to having no place, and only the result on the map."""
        super().clear()
        self.forget_history()
        self.sentence.clear()
        self.remark.setText(self.subject.note)
        self.show_again()

    def show_again(self, *_: object) -> None:
        """Show the facts and the chosen place anew, after another band or stack is chosen."""
        self.hide_date()
        self.show_facts(self.subject.description, self.subject.bands[self.band_index()])
        with self.showing_errors():
            if self.area is not None:
                self.show_area(self.area)
            elif self.cell >= 0:
                self.show_cell(self.cell)

    def show_cell(self, cell: int) -> None:
        """Speak of a cell, and start to read its series. -1 is a place off the map."""
        self.hide_date()
        if cell < 0:
            self.forget_history()
            self.sentence.setText("That place is off the map.")
            return
        self.cell = cell
        self.area = None
        self.sentence.setText(f"{self.cell_words(cell)}. {self.cell_sentence(cell)}")
        self._read_history(Area.of_cell(cell))

    def cell_sentence(self, cell: int) -> str:
        """What the result says of a cell."""
        return sentence_at(self.subject, cell, self.band_map())

    def show_area(self, area: Area) -> None:
        """Give an area's mean value, and start to read the mean series of its analysed cells."""
        self.hide_date()
        self.forget_history()
        self.area = area
        description = self.subject.description
        self.sentence.setText(area_sentence(description, self.band_map(), area))
        analysed = self.band_map().analysed_part(area)
        if description.pairing.by_cell:
            self.remark.setText("Each cell has its own season, so an area has no series.")
        elif len(analysed.cells):
            self._read_history(analysed)

    def forget_history(self) -> None:
        """Go back to having no chosen place."""
        self._reading.cancel()
        self.cell = -1
        self.area = None
        self.history = None
        self.remark.clear()
        self.draw_history()

    def _read_history(self, area: Area) -> None:
        """Start to read an area's mean series. `draw_history` is called when it has come."""
        self._reading.cancel()
        self.history = None
        request = self._request_with_stack()
        if request is None:
            self.draw_history()
            return
        read = partial(self._stacks.history, request, area, _raster_files_of_project())
        self._reading.start(read, self._receive)

    def _request_with_stack(self) -> SeriesRequest | None:
        """The `series_request`. If the result has no such stack, this says so and gives None."""
        request = self.series_request()
        if 0 <= request.stack < len(self.subject.provenance.stacks):
            return request
        self.remark.setText(
            self.subject.note or "This map has no link to a stack, so no series can be shown."
        )
        return None

    def _receive(self, outcome: Future[History]) -> None:
        self.remark.clear()
        try:
            with as_messages():
                place_history = outcome.result()
                if self.area is not None:
                    cell = place_history.cell
                    cell = replace(cell, names=[f"area's {cell.names[0]}"])
                    place_history = replace(place_history, cell=cell)
                self._meanings.update(self._stacks.meanings)
                self.history = self.arranged(place_history)
        except QgsProcessingException as error:
            self.remark.setText(str(error))
        self.draw_history()

    # A date of the stack

    def stack_lag(self) -> int:
        """By how many steps the stack's date comes before the plot's."""
        return 0

    def _map_date(self, timeline: Timeline, row: int) -> None:
        """Start to map the stack, as the run prepared it, at a date of the plot."""
        if self.history is None:  # the plot may be an earlier place's, which nothing will replace
            self.draw_history()
        request = self._request_with_stack()
        if request is None:
            return
        self.series_plot.mark_date(timeline.axis()[row])
        self._show_back_button("Reading the stack… Cancel")
        files = _raster_files_of_project()
        read = partial(self._stacks.date_map, request, timeline, row, self.stack_lag(), files)
        self._reading.start(read, self._receive_date_map)

    def _receive_date_map(self, outcome: Future[LiveMap]) -> None:
        try:
            with as_messages():
                live_map = outcome.result()
                self.overlay.show_map(live_map)
                self._is_date_mapped = True
                self._show_back_button(f"The map shows {live_map.band}. Back to the result")
        except QgsProcessingException as error:
            self.hide_date()
            self.remark.setText(str(error))

    def _show_back_button(self, text: str) -> None:
        self.back_button.setText(text)
        self.back_button.show()

    def hide_date(self) -> None:
        """Take any date of the stack off the map."""
        if self.back_button.isHidden():
            return
        self._reading.cancel()
        self._is_date_mapped = False
        self.back_button.hide()
        self.series_plot.mark_date(None)
        self.overlay.hide_map()

    # Plotting

    def arranged(self, cell_history: History) -> History:
        """A history as this panel shows it. A subclass may rename it, or put it on other dates."""
        return cell_history

    def draw_history(self) -> None:
        """Draw `history`. It is called whenever that has come, or gone."""
        raise NotImplementedError

    def meaning_in(self, stack: int) -> str:
        """What one of the provenance's stacks is of. It is empty until that has been read."""
        return self._meanings.get(stack, "")

    def plot_history(
        self, plot: Plot, meaning: str, phases: tuple[str, str] = UNNAMED_PHASES, caption: str = ""
    ) -> None:
        """Show `history` in a plot, or clear that if there is none.

        phases, caption: for an index with events, their names, and a remark that has {red} and
            {blue} for those.
        """
        if self.history is None:
            plot.display(None)
            return
        red, blue = colours.by_phase(phases, *phases)
        has_events = len(self.history.events) > 0
        self.remark.setText(caption.format(red=red, blue=blue) if has_events else "")
        draw = partial(history_plot, self.history, meaning, phases=phases)
        plot.display(draw, Features.of_index(self.history.table()))

    # Letting go of the stacks

    def hideEvent(self, event: QHideEvent) -> None:
        """Close the stacks' files, which Windows would not let anyone replace."""
        super().hideEvent(event)
        self._close_stacks()

    @pyqtSlot()
    def _follow_removal(self) -> None:
        """Close a stack's file when its layer goes, and notice if the map of a date has gone."""
        if self._stacks.files_with_layers - set(_raster_files_of_project()):
            self._close_stacks()
        if self.overlay.live_map is None and self._is_date_mapped:
            self._is_date_mapped = False
            self.back_button.hide()
            self.series_plot.mark_date(None)

    def _close_stacks(self) -> None:
        """A reading that is under way keeps the old stacks until it ends."""
        had_files = bool(self._stacks.meanings)
        self._stacks = LinkedStacks(self.subject)
        if had_files:
            collect_garbage()

    def release(self) -> None:
        """Stop any reading, before the panel is deleted."""
        QgsProject.instance().layersRemoved.disconnect(self._follow_removal)
        self._reading.close()
        super().release()


def _raster_files_of_project() -> list[str]:
    """Where a stack that has been moved may be found."""
    layers = QgsProject.instance().mapLayers().values()
    return [split_uri(layer.source())[0] for layer in layers if isinstance(layer, QgsRasterLayer)]
