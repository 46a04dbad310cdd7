"""The map tool with which the user draws an area for the explorer."""

from __future__ import annotations

from qgis.core import QgsGeometry, QgsPointXY, QgsRectangle, QgsWkbTypes
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsRubberBand
from qgis.PyQt.QtCore import QPoint, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent
from qgis.PyQt.QtWidgets import QApplication

from ..algorithms.framework.layers import crs_text
from ..gis.geometry.shapes import Shapes

_POLYGON = QgsWkbTypes.GeometryType.PolygonGeometry
_FEWEST_CORNERS = 3


class AreaTool(QgsMapTool):
    """Emits `drawn` with `Shapes`: a box that is dragged, or a polygon whose corners are clicked.

    A right click or a double click ends the polygon, and Esc drops it. The shape stays in the
    canvas's coordinates, so it selects the cells that are seen inside it, in any view.
    """

    drawn = pyqtSignal(object)

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._corners: list[QgsPointXY] = []
        self._press: tuple[QPoint, QgsPointXY] | None = None
        self.sketch = QgsRubberBand(canvas, _POLYGON)
        self.sketch.setFillColor(QColor(255, 255, 255, 70))
        self.sketch.setStrokeColor(QColor("black"))

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        """Note where a drag or a click begins."""
        if event.button() == Qt.MouseButton.LeftButton:
            self._press = (event.pos(), event.mapPoint())

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        """Sketch the shape as it would be if it ended here."""
        shape = self._dragged_box(event)
        if shape is None and self._corners:
            shape = QgsGeometry.fromPolygonXY([[*self._corners, event.mapPoint()]])
        if shape is not None:
            self.sketch.setToGeometry(shape, None)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        """End a box, add a corner, or with the right button end a polygon."""
        box = self._dragged_box(event)
        if box is not None:
            self._finish(box)
        elif event.button() == Qt.MouseButton.RightButton:
            self._finish_polygon()
        elif self._press is not None:
            self._corners.append(event.mapPoint())
        self._press = None

    def canvasDoubleClickEvent(self, _: QgsMapMouseEvent) -> None:
        """End a polygon. The first of the two clicks has added its last corner."""
        self._finish_polygon()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Drop the shape at Esc."""
        if event.key() == Qt.Key.Key_Escape:
            self._start_afresh()

    def deactivate(self) -> None:
        """Drop any unfinished shape when another tool is chosen."""
        self._start_afresh()
        super().deactivate()

    def _dragged_box(self, event: QgsMapMouseEvent) -> QgsGeometry | None:
        if self._press is None or self._corners:
            return None
        pixel, point = self._press
        if (event.pos() - pixel).manhattanLength() < QApplication.startDragDistance():
            return None
        return QgsGeometry.fromRect(QgsRectangle(point, event.mapPoint()))

    def _finish_polygon(self) -> None:
        if len(self._corners) >= _FEWEST_CORNERS:
            self._finish(QgsGeometry.fromPolygonXY([self._corners]))
        else:
            self._start_afresh()

    def _finish(self, shape: QgsGeometry) -> None:
        self._start_afresh()
        crs = crs_text(self.canvas().mapSettings().destinationCrs())
        self.drawn.emit(Shapes("the drawn area", crs, [bytes(shape.asWkb())], {}))

    def _start_afresh(self) -> None:
        self._corners = []
        self._press = None
        self.sketch.reset(_POLYGON)
