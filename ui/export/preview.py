"""The window that shows a sheet as its options are edited, and saves it or makes it a layout."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from qgis.core import QgsProcessingException, QgsProject
from qgis.gui import QgsScrollArea
from qgis.PyQt.QtCore import Qt, QUrl, pyqtSignal, pyqtSlot
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QPushButton,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from ...algorithms.framework.messages import as_messages
from ...algorithms.framework.reporting import sole_use_of_matplotlib
from ...core.runtime.progress import Progress
from ...gis.geometry.shapes import Shapes
from ...gis.read.reader import band_names, open_raster
from ...gis.read.stack import RasterSource
from ...maps.sheet import SIZES, Sheet
from ..debounced import DebouncedTask, single_shot_timer
from ..layout import add_layout
from ..panel import button, label
from .file_dialogs import ask_for_path
from .form import OptionsForm
from .page_view import PageView
from .request import ParameterReader, sheet_of
from .sheet_run import SheetRun

_WINDOW_SIZE = (1240, 650)  # pixels; with its title bar it fits a screen of 1366 by 768
_FORM_WIDTH = 420
_PAGE_PIXELS = 1000  # across the page's narrow side, at which its smallest text can be read
_MM_PER_INCH = 25.4
_TYPING_REST_MS = 400
_LONGEST_FILE_STEM = 60
_FORMATS = {".pdf": "PDF document", ".svg": "SVG drawing", ".png": "PNG image"}
_CREDIT_TOPIC = "Data: "
_ERROR_STYLE = "background: #fde3e0; color: #7a1008; padding: 6px"


class _Drawing(NamedTuple):
    """A sheet, the name of its size, its picture, and what drawing it warned of."""

    sheet: Sheet
    size: str
    png: bytes
    warnings: Sequence[str]
    band_names: Sequence[str]


class SheetPreview(QDialog):
    """The preview of *Map sheet* for some of its parameters, which must include INPUT.

    layout_added: emitted with a print layout, once that is in the project.
    message: a label for what is going on, and for errors.
    """

    layout_added = pyqtSignal(object)

    def __init__(self, parent: QWidget | None, parameters: Mapping[str, Any]) -> None:
        super().__init__(parent)
        self._reader = ParameterReader()
        self._drawing: _Drawing | None = None  # None while it is not that of the options
        self._drawer = DebouncedTask(self, _TYPING_REST_MS)
        self._run: SheetRun | None = None
        self.form = OptionsForm(self._reader.definitions, parameters)
        self.form.changed.connect(self._redraw)
        self._build_widgets()
        self.finished.connect(self._drawer.cancel)
        # A layer gets its place in the Layers panel only after the project has announced it.
        self._project_timer = single_shot_timer(self, self._follow_project)
        QgsProject.instance().layersAdded.connect(self._follow_project_soon)
        QgsProject.instance().layersRemoved.connect(self._note_removal)
        self._redraw()

    @property
    def sheet(self) -> Sheet | None:
        """The sheet of the options as they are now, once it has been drawn."""
        return self._drawing.sheet if self._drawing else None

    @property
    def is_saving(self) -> bool:
        """Whether a run is writing the sheet. It goes on if the window is closed."""
        return self._run is not None and self._run.is_running

    def save(self, path: str) -> None:
        """Run *Map sheet* in the background, and then open its file."""
        self._run = SheetRun(self)
        self._run.saved.connect(self._open_file)
        self._run.failed.connect(self._show_failure)
        self._run.start({**self.form.parameters(), "OUTPUT": path})
        self._show_message("Saving…")

    def shut_down(self) -> None:
        """Stop all work, before the window is deleted."""
        self._drawer.close()
        if self._run is not None:
            self._run.abandon()

    def _build_widgets(self) -> None:
        self.setWindowTitle("Map sheet")
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self.page = PageView()
        form_area = QgsScrollArea()  # the wheel scrolls it, and does not change the fields in it
        form_area.setWidget(self.form)
        form_area.setWidgetResizable(True)
        form_area.setVerticalOnly(True)
        halves = QSplitter()
        halves.addWidget(form_area)
        halves.addWidget(self.page)
        halves.setChildrenCollapsible(False)
        halves.setStretchFactor(1, 1)
        halves.setSizes([_FORM_WIDTH, _WINDOW_SIZE[0] - _FORM_WIDTH])

        self.message = label()
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.save_button = button("Save as PDF, SVG or PNG…", self._ask_and_save)
        self.layout_button = button("Open as print layout", self._open_layout)
        foot = QHBoxLayout()
        foot.addWidget(self.message, 1)
        for widget in (self.save_button, self.layout_button, button("Close", self.close)):
            foot.addWidget(widget)

        column = QVBoxLayout(self)
        column.addWidget(halves, 1)
        column.addLayout(foot)
        for widget in self.findChildren(QPushButton):
            widget.setAutoDefault(False)  # Enter ends a line of text, and must not press one
        self.resize(*_WINDOW_SIZE)

    def _redraw(self) -> None:
        self._drawing = None
        self._drawer.cancel()
        self._show_message("Drawing…")
        with self._showing_errors():
            values = self._reader.read(self.form.parameters())
            pixels = _PAGE_PIXELS * self.devicePixelRatioF()
            self._drawer.start(partial(_draw, values, pixels), self._show_drawing)

    def _show_drawing(self, outcome: Future[_Drawing]) -> None:
        with self._showing_errors():
            drawing = outcome.result()
            self._drawing = drawing
            self.page.show_png(drawing.png)
            self.form.offer_bands(drawing.band_names)
            self.form.suggest(_automatic_texts(drawing.sheet, self.form.parameters()))
            self._show_message(" ".join(drawing.warnings))

    @contextmanager
    def _showing_errors(self) -> Iterator[None]:
        """Show an error with its remedy. One of the plugin's own is raised too, for QGIS's log."""
        try:
            with as_messages(self._reader.labels):
                yield
        except QgsProcessingException as error:
            self._show_message(str(error), is_error=True)
        except Exception as error:
            text = f"The sheet cannot be made ({error}). Try other options, and report this."
            self._show_message(text, is_error=True)
            raise

    def _show_message(self, text: str, is_error: bool = False) -> None:
        self.message.setText(text)
        self.message.setStyleSheet(_ERROR_STYLE if is_error else "")
        is_drawn = self._drawing is not None
        self.save_button.setEnabled(is_drawn and not self.is_saving)
        self.layout_button.setEnabled(is_drawn)
        if is_error and not is_drawn:
            self.page.grey_out()

    def _ask_and_save(self) -> None:
        title = self.sheet.title if self.sheet else ""
        stem = re.sub(r"[^\w-]+", "_", title)[:_LONGEST_FILE_STEM].strip("_")
        path = ask_for_path(self, "Save the sheet", _FORMATS, stem)
        if path:
            self.save(path)

    def _open_file(self, path: str, warnings: Sequence[str]) -> None:
        sentences = [f"Saved as {path}.", *warnings]
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            sentences.append("No program was found to open it.")
        self._show_message(" ".join(sentences))

    def _show_failure(self, text: str) -> None:
        self._show_message(text, is_error=True)
        self.show()  # the user may have closed the window, trusting that the file was saved

    def _open_layout(self) -> None:
        if self._drawing is None:
            return
        with self._showing_errors():
            layout = add_layout(self._drawing.sheet, self._drawing.size)
            self._show_message(f"The project now has the layout '{layout.name()}'.")
            self.layout_added.emit(layout)

    @pyqtSlot("QStringList")
    def _note_removal(self, layer_ids: list[str]) -> None:
        if self.form.parameters().get("INPUT") in layer_ids:
            self.close()
        self._follow_project_soon()

    @pyqtSlot()
    def _follow_project_soon(self) -> None:
        self._project_timer.start(0)

    def _follow_project(self) -> None:
        if self.isVisible():
            self.form.follow_project()


def _draw(values: Mapping[str, Any], pixels: float, progress: Progress) -> _Drawing:
    """Make a sheet and its picture, so many `pixels` across. This runs in a thread."""
    from ...reports.sheet_drawing import preview_png

    warnings: list[str] = []
    sheet = sheet_of(values, replace(progress, warn=warnings.append))
    size = values["SIZE"]
    dpi = round(pixels * _MM_PER_INCH / SIZES[size][0])
    with sole_use_of_matplotlib(progress):
        progress.check()
        png = preview_png(sheet, size, dpi)
    return _Drawing(sheet, size, png, warnings, _names_in_file_order(values["INPUT"]))


def _names_in_file_order(source: RasterSource | Shapes) -> list[str]:
    """A raster's bands by name. A stack's dates may lie in its file in any order."""
    if isinstance(source, Shapes):
        return []
    stack = open_raster(source)
    name_by_band = dict(zip(stack.bands.tolist(), band_names(stack)))
    return [name_by_band.get(band, "") for band in range(max(name_by_band) + 1)]


def _automatic_texts(sheet: Sheet, parameters: Mapping[str, Any]) -> dict[str, str]:
    """What the sheet says for each text that the user has left empty, by the parameter's name."""
    captions = [re.sub(r"^\([a-z]\) ", "", panel.caption) for panel in sheet.panels]
    labels = {panel.label for panel in sheet.panels}
    credit_notes = [note for note in sheet.notes if note.startswith(_CREDIT_TOPIC)]
    separator = " | " if any(";" in caption for caption in captions) else "; "
    texts = {
        "TITLE": sheet.title,
        "CAPTIONS": separator.join(captions),
        "CREDIT": credit_notes[0].removeprefix(_CREDIT_TOPIC) if credit_notes else "",
        "LABEL": labels.pop() if len(labels) == 1 else "",
    }
    return {name: text for name, text in texts.items() if name not in parameters}
