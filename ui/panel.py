"""What the explorer's panels share: their base class, and the small widgets that they use."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingException, QgsProject, QgsRasterLayer
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ..algorithms import provider
from ..algorithms.framework.messages import as_messages
from ..gis.geometry.shapes import Place
from .overlay import Overlay
from .subjects import Subject

if TYPE_CHECKING:
    from .plot import Plot


class Panel(QWidget):
    """The explorer's page for one layer. A subclass adds the widgets, `plot` and `show_cell`.

    It keeps its layer's id and never the layer, which may be removed at any time.

    rows: the layout, to which a subclass adds its widgets from the top down.
    status: a label for instructions, findings and errors.
    bands: the widget that chooses the band, or None if the panel has another way to do so.
    """

    plot: Plot

    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__()
        self.layer_id = layer_id
        self.subject = subject
        self.overlay = overlay
        self.grid = subject.stack.grid
        self.status = label()
        self.bands: Any = None
        self.rows = QVBoxLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)

    @property
    def layer(self) -> QgsRasterLayer:
        """The layer that is explored, looked up afresh."""
        return QgsProject.instance().mapLayer(self.layer_id)

    @property
    def plot_to_export(self) -> Plot:
        """The plot that the Export menu saves."""
        return self.plot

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

    def release(self) -> None:
        """Delete the panel, and give back the stack's memory, scratch file and open source."""
        self.subject.workspace.close()
        sip.delete(self)
        self.__dict__.clear()  # frees the stack at once, even if something still refers to us

    def pick(self, place: Place) -> None:
        """Mark a place that the user has picked on the map, and show its cell."""
        with self.showing_errors():
            cell = place.cell(self.grid)
            self.overlay.mark(place, self.grid, cell)
            self.show_cell(cell)

    def show_cell(self, cell: int) -> None:
        """Show what there is to say of a cell of `grid`. -1 is a place off the grid."""
        raise NotImplementedError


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
    widget = QToolButton()
    widget.setArrowType(arrow)
    widget.setToolTip(tip)
    widget.clicked.connect(lambda: on_click())
    return widget


def open_dialog(algorithm_id: str, parameters: dict[str, object] | None = None) -> None:
    """Open the dialog of one of the plugin's algorithms, with these parameters filled in."""
    from qgis import processing

    processing.execAlgorithmDialog(f"{provider.ID}:{algorithm_id}", parameters or {})
