"""The map tool with which the user picks a place for the explorer."""

from __future__ import annotations

from qgis.core import QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool
from qgis.PyQt.QtCore import Qt, pyqtSignal

from ..algorithms.framework.layers import crs_text
from ..gis.geometry.shapes import Place
from .debounced import single_shot_timer

_DRAG_INTERVAL_MS = 40


class PickTool(QgsMapTool):
    """Emits `picked` with a `Place` at a click, and at short intervals during a drag.

    A drag reports only the pointer's latest position, so that the explorer never lags behind it.
    """

    picked = pyqtSignal(object)

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._point = QgsPointXY()
        self._is_dragging = False
        self._timer = single_shot_timer(self, self._emit_place)

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        """Report a press of the left button at once, and begin a drag."""
        self._point = event.mapPoint()
        self._is_dragging = event.button() == Qt.MouseButton.LeftButton
        if self._is_dragging:
            self._emit_place()

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        """During a drag, note the position for the next report."""
        if not self._is_dragging:
            return
        self._point = event.mapPoint()
        if not self._timer.isActive():  # restarting it would put off the report at every move
            self._timer.start(_DRAG_INTERVAL_MS)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        """End the drag. A report that is still due gives its last position."""
        self._is_dragging = False

    def _emit_place(self) -> None:
        canvas_crs = self.canvas().mapSettings().destinationCrs()
        place = Place(self._point.x(), self._point.y(), crs_text(canvas_crs))
        self.picked.emit(place)
