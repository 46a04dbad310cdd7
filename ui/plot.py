"""A plot that follows the theme, and exports its picture and its data."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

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
_DOTS_PER_INCH = 96


class Plot(QWidget):
    clicked = pyqtSignal(float, float)  # in the first axes' coordinates

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(160, 170)
        self._drawing: Drawing | None = None
        self._data: Features | None = None
        self._image: QImage | None = None
        self.figure = new_figure(1, 1)
        self._sample = QLabel(self)
        self._sample.hide()

    def sizeHint(self) -> QSize:
        return QSize(320, 300)

    @property
    def empty(self) -> bool:
        return self._drawing is None

    def display(self, drawing: Drawing | None, data: Features | None = None) -> None:
        self._drawing, self._data, self._image = drawing, data, None
        self.update()

    def _drawn(self, width: float, height: float, ink: str, dpi: float = 300) -> Figure:
        figure = new_figure(width, height, dpi)
        if self._drawing is not None:
            self._drawing(figure, ink)
        for axes in figure.axes:
            axes.patch.set_alpha(0)
            axes.tick_params(colors=ink)
            for part in (*axes.spines.values(), axes.xaxis.label, axes.yaxis.label):
                part.set_color(ink)
            for text in axes.get_legend().get_texts() if axes.get_legend() else ():
                text.set_color(ink)
        return figure

    def _ink(self) -> str:
        """Themes are style sheets, which colour labels but not plain widgets."""
        self._sample.ensurePolished()
        return str(self._sample.palette().color(QPalette.ColorRole.WindowText).name())

    def resizeEvent(self, _: QEvent) -> None:
        self._image = None

    def changeEvent(self, _: QEvent) -> None:
        self._image = None

    def paintEvent(self, _: QPaintEvent) -> None:
        if self._image is None:
            ink, scale = (
                self._ink(),
                self.devicePixelRatioF(),
            )
            self.figure = self._drawn(
                self.width() / _DOTS_PER_INCH,
                self.height() / _DOTS_PER_INCH,
                ink,
                _DOTS_PER_INCH * scale,
            )
            self.figure.patch.set_alpha(0)
            pixels, size = FigureCanvasAgg(self.figure).print_to_buffer()
            self._image = QImage(pixels, *size, QImage.Format.Format_RGBA8888).copy()
            self._image.setDevicePixelRatio(scale)
        QPainter(self).drawImage(0, 0, self._image)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.figure.axes:
            scale, at = self.devicePixelRatioF(), event.pos()
            pixel = (at.x() * scale, (self.height() - at.y()) * scale)
            self.clicked.emit(*self.figure.axes[0].transData.inverted().transform(pixel).tolist())

    def export(self, path: str) -> None:
        """Pictures are dark on white at a size fit for a page, whatever the theme."""
        suffix = Path(path).suffix.lower()
        if suffix not in FORMATS:
            raise TeleconnectError(f"End the file's name in one of: {listing(FORMATS)}.")
        with Staging() as staging:
            staged = staging.claim(path, "The plot")
            if suffix != ".csv":
                self._drawn(7, 4.5, colours.INK).savefig(staged, dpi="figure")
            elif self._data is not None:
                self._data.save(staged, "The plot's data", SILENT)
            staging.commit()
