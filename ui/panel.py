"""What the explorer's panels share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from qgis.core import QgsProcessingException, QgsProject, QgsRasterLayer
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ..algorithms.framework.messages import as_messages
from ..algorithms.provider import ID
from ..gis.geometry.shapes import Place
from .canvas import Overlay
from .subjects import Subject


def label(text: str = "") -> QLabel:
    """Never rich text, as it may hold users' names."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(True)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget


def button(text: str, action: Callable[[], object]) -> QPushButton:
    widget = QPushButton(text)
    widget.clicked.connect(lambda: action())
    return widget


def stepper(middle: QWidget, step: Callable[[int], None]) -> QHBoxLayout:
    """A widget between a back and a forward button."""
    row = QHBoxLayout()
    for move, arrow, tip in (
        (-1, Qt.ArrowType.LeftArrow, "Previous"),
        (1, Qt.ArrowType.RightArrow, "Next"),
    ):
        tool = QToolButton()
        tool.setArrowType(arrow)
        tool.setToolTip(tip)
        tool.clicked.connect(lambda _=False, move=move: step(move))
        row.addWidget(tool)
    row.insertWidget(1, middle, 1)
    return row


def open_dialog(algorithm_id: str, parameters: dict[str, object] | None = None) -> None:
    from qgis import processing

    processing.execAlgorithmDialog(f"{ID}:{algorithm_id}", parameters or {})


class Panel(QWidget):
    """It keeps its layer's id, never the layer, which may be removed at any time."""

    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__()
        self.layer_id, self.subject, self.overlay = layer_id, subject, overlay
        self.grid = subject.stack.grid
        self.status = label()
        self.bands: Any = None  # a stepper, unless the panel has a way of its own
        self.rows = QVBoxLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)

    @property
    def layer(self) -> QgsRasterLayer:
        return QgsProject.instance().mapLayer(self.layer_id)

    @property
    def exported(self) -> Any:
        """The plot that the Export menu saves."""
        return self.plot

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            with as_messages():
                yield
        except QgsProcessingException as error:
            self.status.setText(str(error))

    def resume(self) -> None:
        """When its layer becomes the active one again."""
        if self.bands is not None:
            self.bands.follow()

    def release(self) -> None:
        """Give back the stack's memory, scratch file and open source now."""
        self.subject.workspace.close()
        sip.delete(self)
        self.__dict__.clear()

    def pick(self, place: Place) -> None:
        with self.explaining():
            self.overlay.mark(place, self.grid, cell := place.cell(self.grid))
            self.show_cell(cell)

    def show_cell(self, cell: int) -> None:
        """-1 is off the grid."""
        raise NotImplementedError
