"""A plot that can be read, zoomed and clicked. It follows the theme, and can be exported."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Optional

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from qgis.PyQt.QtCore import QEvent, QPoint, QSize, Qt, pyqtSignal
from qgis.PyQt.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QWheelEvent,
)
from qgis.PyQt.QtWidgets import QApplication, QLabel, QSizePolicy, QToolButton, QWidget

from ..algorithms.framework.features import Features
from ..core.errors import TeleconnectError, listing
from ..core.runtime.progress import SILENT
from ..gis.write.staging import Staging
from ..reports.explorer import Trace, hover_lines, show_period
from ..reports.figures import new_figure
from ..reports.saving import save
from ..results import colours
from .plot_zoom import Zoom

# Fills a figure, given the colour of ink. A plot through time returns the series that it drew.
Drawing = Callable[[Figure, str], Optional[Sequence[Trace]]]
FORMATS = {".png": "PNG picture", ".svg": "SVG drawing", ".csv": "CSV data"}
_SCREEN_DPI = 96
_EXPORT_DPI = 300
_EXPORT_WIDTH_INCHES = 7
_EXPORT_HEIGHT_INCHES = 4.5
_WHEEL_NOTCH = 120  # in Qt's eighths of a degree
_ZOOM_PER_NOTCH = 1.4
_HOVER_STYLE = "background: #ffffe8; color: #222222; border: 1px solid #888888; padding: 1px 3px"


class Plot(QWidget):
    """A widget that shows a matplotlib figure as an image.

    It keeps the function that draws, and calls it again at each new size or theme. Nothing is
    drawn until Qt paints, so a plot that is replaced before then costs nothing.

    In a plot through time, the wheel zooms. A drag chooses a period, or pans once it is zoomed.

    clicked: a signal with a click's x and y, in the coordinates of the figure's first axes.
    date_clicked: a signal with the timeline of the first series, and the row that was clicked.
    hovered: a signal for the pointer's coming over a series (True), and for its leaving.
    figure, traces: the figure that was last painted, and its series.
    hover_box: gives the date and the values under the pointer.
    reset_button: undoes the zoom, and shows only while there is one.
    """

    clicked = pyqtSignal(float, float)
    date_clicked = pyqtSignal(object, int)
    hovered = pyqtSignal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMouseTracking(True)
        self._drawing: Drawing | None = None
        self._data: Features | None = None
        self._image: QImage | None = None  # None when it must be rendered again
        self._zoom = Zoom()
        self._marked_date: float | None = None
        self._pointer_x: int | None = None
        self._press_x: int | None = None
        self._is_dragging = False
        self.figure = new_figure(1, 1)
        self.traces: Sequence[Trace] = ()
        # Themes are style sheets, which colour labels but not plain widgets.
        self._themed_label = QLabel(self)
        self._themed_label.hide()
        self.hover_box = QLabel(self)
        self.hover_box.setTextFormat(Qt.TextFormat.PlainText)
        self.hover_box.setStyleSheet(_HOVER_STYLE)
        self.hover_box.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hover_box.hide()
        self.reset_button = QToolButton(self)
        self.reset_button.setText("Show all dates")
        self.reset_button.clicked.connect(self._show_all_dates)
        self.reset_button.hide()

    @property
    def empty(self) -> bool:
        """Whether there is nothing to draw."""
        return self._drawing is None

    def display(self, drawing: Drawing | None, data: Features | None = None) -> None:
        """Show a drawing, or nothing. `data` is the table that is exported as CSV."""
        self._drawing = drawing
        self._data = data
        self.traces = ()
        self._forget_pointer()
        self.updateGeometry()
        self._redraw()

    def mark_date(self, time: float | None) -> None:
        """Draw a line at the date that the map shows, given as its place on `Timeline.axis`."""
        self._marked_date = time
        self._forget_pointer()

    def export(self, path: str) -> None:
        """Save the picture or the data, in the format of the path's suffix.

        Pictures are dark on white, whatever the theme, and of a size fit for a page.
        """
        suffix = Path(path).suffix.lower()
        if suffix not in FORMATS:
            raise TeleconnectError(f"End the file's name in one of: {listing(FORMATS)}.")
        with Staging() as staging:
            staged_path = staging.claim(path, "The plot")
            if suffix != ".csv":
                figure, _ = self._draw_figure(
                    _EXPORT_WIDTH_INCHES, _EXPORT_HEIGHT_INCHES, colours.INK, _EXPORT_DPI
                )
                save(figure, staged_path, suffix[1:])
            elif self._data is not None:
                self._data.save(staged_path, "The plot's data", SILENT)
            staging.commit()

    def sizeHint(self) -> QSize:
        """The size, in pixels, that the plot asks its layout for."""
        return QSize(320, 0 if self.empty else 170)

    def minimumSizeHint(self) -> QSize:
        """An empty plot leaves its room to the panel's words."""
        return QSize(160, 0 if self.empty else 165)

    def resizeEvent(self, _: QEvent) -> None:
        """Draw again at the new size."""
        self._image = None
        self.reset_button.adjustSize()
        self.reset_button.move(self.width() - self.reset_button.width(), 0)

    def changeEvent(self, _: QEvent) -> None:
        """Draw again, as the theme may have changed."""
        self._image = None

    def paintEvent(self, _: QPaintEvent) -> None:
        """Paint the image, rendering it first if it is out of date."""
        if self._image is None:
            self._image = self._render_image()
        painter = QPainter(self)
        painter.drawImage(0, 0, self._image)
        if self.traces:
            self._paint_lines(painter)
        painter.end()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Note where a click or a drag begins."""
        if event.button() == Qt.MouseButton.LeftButton:
            self._press_x = event.pos().x()
            self._is_dragging = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Read the values under the pointer, or go on with a drag."""
        if not self.traces:
            return
        x = event.pos().x()
        self._pointer_x = x
        if self._press_x is not None and abs(x - self._press_x) >= QApplication.startDragDistance():
            self._is_dragging = True
        if not self._is_dragging or self._press_x is None:
            self._show_hover_box(x)
        elif self._zoom.period:
            self._zoom.pan(self._time_at(self._press_x) - self._time_at(x))
            self._press_x = x
            self._redraw()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Zoom to a period that was dragged over, or else report a click."""
        press_x = self._press_x
        was_dragging = self._is_dragging
        self._press_x = None
        self._is_dragging = False
        if press_x is None or not self.figure.axes:
            return
        x, y = self._in_axes(event.pos())
        if not was_dragging:
            self.clicked.emit(x, y)
            if self.traces:
                self.date_clicked.emit(self.traces[0].timeline, self.traces[0].row_near(x))
        elif not self._zoom.period:
            self._zoom.choose(*sorted((self._time_at(press_x), x)))
            self._redraw()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom in or out about the pointer."""
        if not self.traces:
            event.ignore()
            return
        notches = event.angleDelta().y() / _WHEEL_NOTCH
        self._zoom.scale(_ZOOM_PER_NOTCH**-notches, self._time_at(round(event.position().x())))
        self._redraw()

    def leaveEvent(self, _: QEvent) -> None:
        """Take away the values of the pointer."""
        self._forget_pointer()
        self.hovered.emit(False)

    def _forget_pointer(self) -> None:
        """Its line would be taken for the map's date. It comes back when the pointer moves."""
        self._pointer_x = None
        self.hover_box.hide()
        self.update()

    def pixel_of(self, time: float) -> int:
        """The widget's x of a place on the time axis."""
        pixel_x, _ = self.figure.axes[0].transData.transform((time, 0))
        return round(float(pixel_x) / self.devicePixelRatioF())

    def _in_axes(self, position: QPoint) -> tuple[float, float]:
        """A point of the widget in the coordinates of the first axes."""
        # Matplotlib counts device pixels from the bottom, and Qt logical ones from the top.
        pixel_ratio = self.devicePixelRatioF()
        pixel_x = position.x() * pixel_ratio
        pixel_y = (self.height() - position.y()) * pixel_ratio
        pixels_to_data = self.figure.axes[0].transData.inverted()
        x, y = pixels_to_data.transform((pixel_x, pixel_y)).tolist()
        return x, y

    def _time_at(self, x: int) -> float:
        time, _ = self._in_axes(QPoint(x, 0))
        return time

    def _show_all_dates(self) -> None:
        self._zoom.period = None
        self._redraw()

    def _redraw(self) -> None:
        self._image = None
        self.hover_box.hide()
        self.reset_button.setVisible(bool(self._zoom.period) and not self.empty)
        self.update()

    def _show_hover_box(self, x: int) -> None:
        """Put the values above the plot, over the panel's text, so that they hide no data."""
        box = self.hover_box
        if box.parentWidget() is self:
            box.setParent(self.parentWidget())
        box.setText("\n".join(hover_lines(self.traces, self._time_at(x))))
        box.adjustSize()
        left = max(min(x - box.width() // 2, self.width() - box.width()), 0)
        corner = self.mapToParent(QPoint(left, -box.height()))
        box.move(corner.x(), max(corner.y(), 0))
        box.raise_()
        box.show()
        self.hovered.emit(True)

    def _paint_lines(self, painter: QPainter) -> None:
        """Mark the map's date, and the pointer's date or the period that it is dragging over.

        Qt paints these over the image, as drawing the figure anew would be too slow to follow.
        """
        first = self.traces[0]
        pixel_ratio = self.devicePixelRatioF()
        top = self.height() - round(self.figure.axes[0].bbox.y1 / pixel_ratio)
        height = self.height() - round(self.figure.axes[-1].bbox.y0 / pixel_ratio) - top
        left, right = map(self.pixel_of, first.axes.get_xlim())
        painter.setClipRect(left - 1, top, right - left + 2, height)
        if self._marked_date is not None:
            row = abs(first.timeline.axis() - self._marked_date).argmin()
            x = self.pixel_of(first.time[row])
            painter.fillRect(x - 1, top, 2, height, QColor(colours.MISSING))
        if self._pointer_x is None:
            return
        shade = QColor(self._ink_of_theme())
        if not self._is_dragging:
            x = self.pixel_of(first.time[first.row_near(self._time_at(self._pointer_x))])
            painter.fillRect(x, top, 1, height, shade)
        elif self._press_x is not None and not self._zoom.period:
            shade.setAlpha(50)
            start, end = sorted((self._press_x, self._pointer_x))
            painter.fillRect(start, top, end - start, height, shade)

    def _render_image(self) -> QImage:
        """Draw `figure` at the widget's size, on a transparent background."""
        pixel_ratio = self.devicePixelRatioF()
        width = self.width() / _SCREEN_DPI
        height = self.height() / _SCREEN_DPI
        dpi = _SCREEN_DPI * pixel_ratio
        self.figure, self.traces = self._draw_figure(width, height, self._ink_of_theme(), dpi)
        self.figure.patch.set_alpha(0)
        pixels, size = FigureCanvasAgg(self.figure).print_to_buffer()
        # A QImage only borrows the buffer, so it is copied before that is freed.
        image = QImage(pixels, *size, QImage.Format.Format_RGBA8888).copy()
        image.setDevicePixelRatio(pixel_ratio)
        return image

    def _ink_of_theme(self) -> str:
        self._themed_label.ensurePolished()
        text_colour = self._themed_label.palette().color(QPalette.ColorRole.WindowText)
        return str(text_colour.name())

    def _draw_figure(
        self, width: float, height: float, ink: str, dpi: float
    ) -> tuple[Figure, Sequence[Trace]]:
        """Draw a new figure, whose size is in inches, over the period that is zoomed to."""
        figure = new_figure(width, height, dpi)
        traces: Sequence[Trace] = ()
        if self._drawing is not None:
            traces = self._drawing(figure, ink) or ()
        if traces:
            self._zoom.limit_to(traces[0].axes.get_xlim(), len(traces[0].time))
            if self._zoom.period:
                show_period(traces, *self._zoom.period)
        for axes in figure.axes:
            _colour_axes(axes, ink)
        return figure, traces


def _colour_axes(axes: Axes, ink: str) -> None:
    """Make the background transparent, and the frame, ticks and text the colour of ink."""
    axes.patch.set_alpha(0)
    axes.tick_params(colors=ink)
    for spine in axes.spines.values():
        spine.set_color(ink)
    axes.xaxis.label.set_color(ink)
    axes.yaxis.label.set_color(ink)
    legend = axes.get_legend()
    if legend:
        for text in legend.get_texts():
            text.set_color(ink)
