"""The picture of a page, whole or enlarged."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QMouseEvent, QPalette, QPixmap, QResizeEvent
from qgis.PyQt.QtWidgets import QLabel, QScrollArea

_MARGIN = 8  # pixels around the whole page


class PageView(QScrollArea):
    """Shows a page whole. A click enlarges it to the picture's own size, and another undoes that.

    picture: the page, which is null until there is one.
    """

    def __init__(self) -> None:
        super().__init__()
        self.picture = QPixmap()
        self._is_enlarged = False
        self._label = QLabel()
        self.setWidget(self._label)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setBackgroundRole(QPalette.ColorRole.Dark)
        self.setToolTip("Click to zoom in or out")
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)

    def show_png(self, png: bytes) -> None:
        """Show another page."""
        self.picture.loadFromData(png)
        self.picture.setDevicePixelRatio(self.devicePixelRatioF())
        self._label.setEnabled(True)
        self._fit()

    def grey_out(self) -> None:
        """Show that the page is no longer that of the options."""
        self._label.setEnabled(False)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Keep the whole page in view."""
        super().resizeEvent(event)
        self._fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Zoom in on the place that was clicked, or out again."""
        if self.picture.isNull():
            return
        place = self._label.mapFromParent(event.pos())
        small_width = self._label.width()
        self._is_enlarged = not self._is_enlarged
        self._fit()
        place *= self._label.width() / small_width
        self.ensureVisible(place.x(), place.y(), self.width() // 2, self.height() // 2)

    def _fit(self) -> None:
        if self.picture.isNull():
            return
        picture = self.picture
        if not self._is_enlarged:
            room = self.maximumViewportSize()
            ratio = picture.devicePixelRatio()
            picture = picture.scaled(
                round(ratio * (room.width() - 2 * _MARGIN)),
                round(ratio * (room.height() - 2 * _MARGIN)),
                Qt.AspectRatioMode.KeepAspectRatio,
                Qt.TransformationMode.SmoothTransformation,
            )
        self._label.setPixmap(picture)
        self._label.adjustSize()
