"""A plot that follows the theme, and exports its picture and its data."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from qgis.PyQt.QtCore import QEvent, QSize, pyqtSignal
from qgis.PyQt.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPalette
from qgis.PyQt.QtWidgets import QLabel, QSizePolicy, QWidget

from ..algorithms.framework.features import Features
from ..core.errors import TeleconnectError, listing
from ..core.runtime.progress import SILENT
from ..gis.write.staging import Staging
from ..reports.figures import new_figure
from ..results import colours

Drawing = Callable[[Figure, str], None]  # fills a figure, given the colour of ink
FORMATS = {".png": "PNG picture", ".svg": "SVG drawing", ".csv": "CSV data"}
_SCREEN_DPI = 96
_EXPORT_DPI = 300
_EXPORT_WIDTH_INCHES = 7
_EXPORT_HEIGHT_INCHES = 4.5


class Plot(QWidget):
    """A widget that shows a matplotlib figure as an image.

    It keeps the function that draws, and calls it again at each new size or theme. Nothing is
    drawn until Qt paints, so a plot that is replaced before then costs nothing.

    clicked: a signal with a click's x and y, in the coordinates of the figure's first axes.
    figure: the figure that was last painted.
    """

    clicked = pyqtSignal(float, float)

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(160, 170)
        self._drawing: Drawing | None = None
        self._data: Features | None = None
        self._image: QImage | None = None  # None when it must be rendered again
        self.figure = new_figure(1, 1)
        # Themes are style sheets, which colour labels but not plain widgets.
        self._themed_label = QLabel(self)
        self._themed_label.hide()

    @property
    def empty(self) -> bool:
        """Whether there is nothing to draw."""
        return self._drawing is None

    def display(self, drawing: Drawing | None, data: Features | None = None) -> None:
        """Show a drawing, or nothing. `data` is the table that is exported as CSV."""
        self._drawing = drawing
        self._data = data
        self._image = None
        self.update()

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
                figure = self._draw_figure(
                    _EXPORT_WIDTH_INCHES, _EXPORT_HEIGHT_INCHES, colours.INK, _EXPORT_DPI
                )
                figure.savefig(staged_path, dpi="figure")
            elif self._data is not None:
                self._data.save(staged_path, "The plot's data", SILENT)
            staging.commit()

    def sizeHint(self) -> QSize:
        """The size, in pixels, that the plot asks its layout for."""
        return QSize(320, 300)

    def resizeEvent(self, _: QEvent) -> None:
        """Draw again at the new size."""
        self._image = None

    def changeEvent(self, _: QEvent) -> None:
        """Draw again, as the theme may have changed."""
        self._image = None

    def paintEvent(self, _: QPaintEvent) -> None:
        """Paint the image, rendering it first if it is out of date."""
        if self._image is None:
            self._image = self._render_image()
        QPainter(self).drawImage(0, 0, self._image)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Emit `clicked`, if anything has been drawn."""
        if not self.figure.axes:
            return
        # Matplotlib counts device pixels from the bottom, and Qt logical ones from the top.
        pixel_ratio = self.devicePixelRatioF()
        position = event.pos()
        pixel_x = position.x() * pixel_ratio
        pixel_y = (self.height() - position.y()) * pixel_ratio
        pixels_to_data = self.figure.axes[0].transData.inverted()
        x, y = pixels_to_data.transform((pixel_x, pixel_y)).tolist()
        self.clicked.emit(x, y)

    def _render_image(self) -> QImage:
        """Draw `figure` at the widget's size, on a transparent background."""
        pixel_ratio = self.devicePixelRatioF()
        width = self.width() / _SCREEN_DPI
        height = self.height() / _SCREEN_DPI
        dpi = _SCREEN_DPI * pixel_ratio
        self.figure = self._draw_figure(width, height, self._ink_of_theme(), dpi)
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

    def _draw_figure(self, width: float, height: float, ink: str, dpi: float) -> Figure:
        """Draw a new figure, whose size is in inches."""
        figure = new_figure(width, height, dpi)
        if self._drawing is not None:
            self._drawing(figure, ink)
        for axes in figure.axes:
            _colour_axes(axes, ink)
        return figure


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
