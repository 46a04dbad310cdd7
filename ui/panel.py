"""What the explorer's panels share: their base class, and the small widgets that they use."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from qgis.core import QgsPointXY, QgsProcessingException, QgsProject, QgsRasterLayer
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, pyqtSlot
from qgis.PyQt.QtGui import QHideEvent, QShowEvent
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ..algorithms.framework.layers import crs_text
from ..algorithms.framework.messages import as_messages
from ..core.errors import TeleconnectError
from ..core.runtime.progress import SILENT
from ..core.timeline import Timeline
from ..gis.geometry.shapes import Place, Shapes
from ..maps.frames import place_words
from ..results.description import Description
from ..results.exploring import Area
from ..results.facts import facts_of
from .debounced import single_shot_timer
from .notes import Note, Notes
from .overlay import Overlay
from .pick_tool import PickTool
from .readings import value_words
from .subjects import Subject

if TYPE_CHECKING:
    from .plot import Plot

_HOVER_INTERVAL_MS = 50
_WARNING_STYLE = "background: #fff0c2; color: #222222; border-left: 4px solid #d55e00; padding: 2px"
_AREA_INSTRUCTION = "Drag a box on the map, or click its corners and then right-click."
_PLOT_HELP = "Scroll or drag to zoom. Click a date to map it."


class Panel(QWidget):
    """The explorer's page for one layer. A subclass makes `plot`, and calls `lay_out`.

    It keeps its layer's id and never the layer, which may be removed at any time.

    PURPOSE: what a click on the map is for, as the end of a sentence.
    hint: says how to begin, until a place has been chosen.
    status: for findings and errors.
    warnings, facts: those of the map, in the words that every surface has.
    readout: the value under the pointer.
    bands: the widget that chooses the band, or None if the panel has another way to do so.
    """

    PURPOSE = "to read a cell's value, and to see the series behind it"
    plot: Plot

    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__()
        self.layer_id = layer_id
        self.subject = subject
        self.overlay = overlay
        self.grid = subject.stack.grid
        self.hint = Note()
        self.status = Note()
        self.warnings = Note()
        self.warnings.setStyleSheet(_WARNING_STYLE)
        self.facts = Note()
        self.readout = label()
        self.readout.setWordWrap(False)
        self.area_button = tool_button("Area", "Draw an area, for its mean", self._toggle_area_tool)
        self.area_button.setCheckable(True)
        self.clear_button = tool_button(
            "Clear", "Take the explorer's marks and maps off", self.clear
        )
        self.bands: Any = None
        self._has_place = False
        self._pointer = QgsPointXY()
        self._is_listening = False
        self._hover_timer = single_shot_timer(self, self._read_under_pointer)
        self._tool_timer = single_shot_timer(self, self._follow_tool)

    def lay_out(
        self,
        controls: Sequence[QWidget | QLayout],
        paragraphs: Sequence[Note],
        plots: Sequence[QWidget | QLayout],
    ) -> None:
        """Arrange the panel from the top down. The warnings have a place of their own."""
        rows = QVBoxLayout(self)
        rows.setContentsMargins(0, 0, 0, 0)
        rows.setSpacing(3)
        foot = QHBoxLayout()
        foot.addWidget(self.readout, 1)
        foot.addWidget(self.area_button)
        foot.addWidget(self.clear_button)
        notes = Notes([self.hint, *paragraphs, self.facts])
        for part in (Notes([self.warnings]), *controls, notes, *plots, foot):
            if isinstance(part, QLayout):
                rows.addLayout(part)
            else:
                rows.addWidget(part)

    @property
    def layer(self) -> QgsRasterLayer:
        """The layer that is explored, looked up afresh."""
        return QgsProject.instance().mapLayer(self.layer_id)

    @property
    def plot_to_export(self) -> Plot:
        """The plot that the Export menu saves."""
        return self.plot

    def sheet_parameters(self) -> dict[str, Any]:
        """The parameters of *Map sheet* for what the panel shows and the layer does not store."""
        return {}

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """Catch an error that the user can act on, and put its message in `status`."""
        try:
            with as_messages():
                yield
        except QgsProcessingException as error:
            self.status.setText(str(error))

    def resume(self) -> None:
        """Catch up with the layer. This is called whenever it becomes the active one."""
        if self.bands is not None:
            self.bands.follow_layer()

    def pause(self) -> None:
        """Stop any playing through time."""

    def clear(self) -> None:
        """Forget the chosen place, and take all that the explorer has drawn off the map."""
        self.overlay.clear()
        self._has_place = False
        self._follow_tool()

    def release(self) -> None:
        """Delete the panel, and give back the stack's memory, scratch file and open source."""
        self._listen(False)
        self.subject.workspace.close()
        sip.delete(self)
        self.__dict__.clear()  # frees the stack at once, even if something still refers to us

    def show_facts(self, description: Description, band_name: str = "") -> None:
        """Show a map's warnings, and its unit, dates, pairing and test."""
        if self.overlay.canvas.underMouse():  # the value that is being read was of another map
            self._hover_timer.start(0)
        elif self.readout.text() != _PLOT_HELP:
            self.readout.clear()
        facts = facts_of(description, band_name)
        self.warnings.setText("\n".join(f"Warning: {warning}" for warning in facts.warnings))
        self.facts.setText(" · ".join(f"{name}: {words}" for name, words in facts.rows()))

    # Choosing a place

    def pick(self, place: Place) -> None:
        """Mark a place that the user has picked on the map, and show its cell."""
        with self.showing_errors():
            cell = place.cell(self.grid)
            self._begin_with_place()
            self.overlay.mark(place, self.grid, cell)
            self.show_cell(cell)

    @pyqtSlot(object)
    def pick_area(self, shapes: Shapes) -> None:
        """Show the mean of the cells whose centres lie in a shape that the user has drawn."""
        with self.showing_errors():
            (cells,) = shapes.cells(self.grid, SILENT, at_least_one=True)
            self._begin_with_place()
            if len(cells):
                self.overlay.outline(self.grid, cells)
            self.show_area(Area(cells, self.cell_areas[cells]))

    def _begin_with_place(self) -> None:
        self.overlay.clear_marks()
        self._has_place = True
        self._follow_tool()

    @cached_property
    def cell_areas(self) -> np.ndarray:
        """The weight of each cell in a mean. Without a coordinate system, all are alike."""
        return np.nan_to_num(self.grid.areas(), nan=1.0)

    def show_cell(self, cell: int) -> None:
        """Show what there is to say of a cell of `grid`. -1 is a place off the grid."""
        raise NotImplementedError

    def show_area(self, area: Area) -> None:
        """Show what there is to say of some cells of `grid`. There may be none."""
        raise NotImplementedError

    def cell_words(self, cell: int) -> str:
        """The centre of a cell of `grid`, for a reader."""
        x, y = self.grid.centres(np.array(cell))
        return place_words(float(x), float(y), self.grid.geographic, self.grid.width)

    def _toggle_area_tool(self) -> None:
        canvas = self.overlay.canvas
        if canvas.mapTool() is self.overlay.area_tool:
            canvas.unsetMapTool(self.overlay.area_tool)
        else:
            canvas.setMapTool(self.overlay.area_tool)
        self._follow_tool()

    @pyqtSlot()
    def _follow_tool(self) -> None:
        """Ask for a click on the map only while one would do something."""
        tool = self.overlay.canvas.mapTool()
        is_drawing = tool is self.overlay.area_tool
        self.area_button.setChecked(is_drawing)
        if self._has_place:
            self.hint.clear()
        elif is_drawing:
            self.hint.setText(_AREA_INSTRUCTION)
        elif isinstance(tool, PickTool):
            self.hint.setText(f"Click the map {self.PURPOSE}.")
        else:
            self.hint.setText(f"Press Pick, and choose a place on the map, {self.PURPOSE}.")

    # The pointer

    def showEvent(self, _: QShowEvent) -> None:
        """Begin to follow the pointer and the map tool."""
        self._listen(True)
        self._follow_tool()

    def hideEvent(self, _: QHideEvent) -> None:
        """Leave the pointer and the area tool to the panel that is on view."""
        self.pause()
        self._listen(False)
        self.overlay.canvas.unsetMapTool(self.overlay.area_tool)

    def _listen(self, listening: bool) -> None:
        if listening == self._is_listening:
            return
        self._is_listening = listening
        self._hover_timer.stop()
        canvas = self.overlay.canvas
        for signal, slot in (
            (canvas.xyCoordinates, self._note_pointer),
            (canvas.mapToolSet, self._follow_tool_soon),
            (self.overlay.area_tool.drawn, self.pick_area),
        ):
            if listening:
                signal.connect(slot)
            else:
                signal.disconnect(slot)

    def _follow_tool_soon(self, *_: object) -> None:
        """QGIS announces that a tool is put down while the canvas still has it."""
        self._tool_timer.start(0)

    def _note_pointer(self, point: QgsPointXY) -> None:
        self._pointer = QgsPointXY(point)
        if not self._hover_timer.isActive():  # restarting it would put off the reading
            self._hover_timer.start(_HOVER_INTERVAL_MS)

    def _read_under_pointer(self) -> None:
        """Give the value of the live map, or else of the layer, under the pointer."""
        crs = crs_text(self.overlay.canvas.mapSettings().destinationCrs())
        place = Place(self._pointer.x(), self._pointer.y(), crs)
        live_map = self.overlay.live_map
        grid = live_map.grid if live_map else self.grid
        self.readout.clear()
        with suppress(TeleconnectError):  # a click tells why a place cannot be read
            cell = place.cell(grid)
            if cell < 0:
                return
            if live_map:
                words = value_words(live_map.description, 0, live_map.value_at(cell))
            else:
                words = self.value_words_at(cell)
            x, y = grid.centres(np.array(cell))
            where = place_words(float(x), float(y), grid.geographic, grid.width)
            self.readout.setText(f"{words} ({where})")

    def value_words_at(self, cell: int) -> str:
        """The value that the layer displays at a cell of `grid`, with its unit."""
        raise NotImplementedError

    def new_plot(self, on_date: Callable[[Timeline, int], None]) -> Plot:
        """Make a plot through time, which calls `on_date` with a date that is clicked."""
        from .plot import Plot  # it needs matplotlib, which the dock does without

        plot = Plot()
        plot.date_clicked.connect(on_date)
        plot.hovered.connect(self._explain_plot)
        return plot

    def _explain_plot(self, is_hovered: bool) -> None:
        self.readout.setText(_PLOT_HELP if is_hovered else "")


def label(text: str = "") -> QLabel:
    """Make a label that wraps, and never widens the dock.

    Its text is never taken for rich text, as it may hold names that a user has chosen.
    """
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(True)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget


def button(text: str, on_click: Callable[[], object]) -> QPushButton:
    """Make a button that calls `on_click`, without the argument that Qt's signal has."""
    widget = QPushButton(text)
    widget.clicked.connect(lambda: on_click())
    return widget


def tool_button(text: str, tip: str, on_click: Callable[[], object]) -> QToolButton:
    """Make a button that is no wider than its text."""
    widget = QToolButton()
    widget.setText(text)
    widget.setToolTip(tip)
    widget.clicked.connect(lambda: on_click())
    return widget


def keep_narrow(box: QComboBox) -> None:
    """Stop a drop-down list from widening the dock to fit its longest item."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)


def narrow_combo_box(items: Sequence[str] = ()) -> QComboBox:
    """Make a drop-down list whose items, however long, do not widen the dock."""
    box = QComboBox()
    box.addItems(items)
    keep_narrow(box)
    return box


def stepper(widget: QWidget, step: Callable[[int], None]) -> QHBoxLayout:
    """Put a widget between a back and a forward arrow, which call `step` with -1 and 1."""
    row = QHBoxLayout()
    row.setSpacing(2)
    row.addWidget(_arrow_button(Qt.ArrowType.LeftArrow, "Previous", lambda: step(-1)))
    row.addWidget(widget, 1)
    row.addWidget(_arrow_button(Qt.ArrowType.RightArrow, "Next", lambda: step(1)))
    return row


def item_stepper(box: QComboBox) -> QHBoxLayout:
    """Put a drop-down list between arrows that step through it, and wrap round at its ends."""

    def step(offset: int) -> None:
        index = box.currentIndex() + offset
        box.setCurrentIndex(index % box.count())

    return stepper(box, step)


def _arrow_button(arrow: Qt.ArrowType, tip: str, on_click: Callable[[], None]) -> QToolButton:
    widget = tool_button("", tip, on_click)
    widget.setArrowType(arrow)
    return widget
