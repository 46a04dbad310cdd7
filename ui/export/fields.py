"""A widget for each type of parameter that *Map sheet* has. A layer is given by its id."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from html import escape
from typing import Any, NamedTuple

from qgis.core import QgsApplication, QgsMapLayer, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from ...algorithms.framework.parameters import Definition, without_example
from ...algorithms.framework.table_parameters import Tables
from ..panel import keep_narrow, narrow_combo_box
from ..standins import LIVE_PROPERTY
from ..subjects import SHEET_PROPERTY

AT_THE_END = QLineEdit.ActionPosition.TrailingPosition
_LIST_HEIGHT = 64  # pixels, for three or four layers
_LAYER_ID = Qt.ItemDataRole.UserRole


class Field(NamedTuple):
    """A parameter's widget, the call that gives its value, and the signal that this has changed."""

    widget: QWidget
    value: Callable[[], Any]
    changed: Any


def field_for(definition: Definition, start: Any) -> Field:
    """The field of a parameter, with the value to `start` from."""
    kind = definition.type()
    if kind == "enum":
        choices = narrow_combo_box(definition.options())
        choices.setCurrentText(start)
        return Field(choices, choices.currentText, choices.currentIndexChanged)
    if kind == "boolean":
        flag = QCheckBox(definition.description())
        flag.setChecked(bool(start))
        return Field(flag, flag.isChecked, flag.toggled)
    if kind in _TAKES_LAYER:
        box = LayerBox(start, _TAKES_LAYER[kind])
        return Field(box, box.currentData, box.currentIndexChanged)
    if kind == "multilayer":
        layer_list = LayerList(
            start or (), _is_table if isinstance(definition, Tables) else _has_shapes
        )
        return Field(layer_list, layer_list.ticked_ids, layer_list.itemChanged)
    # A number is typed too: it may be of any size, and the algorithm says what is wrong with it.
    description = definition.description()
    example = description[len(without_example(description)) :].lstrip(", ")
    edit = TextEdit(str(start) if start else "", "auto" if kind == "number" else example)
    return Field(edit, lambda: edit.text().strip() or None, edit.textChanged)


class TextEdit(QLineEdit):
    """A line of text that may offer a suggestion to start from, while it is empty."""

    def __init__(self, text: str, example: str) -> None:
        super().__init__(text)
        self._example = example
        self._suggestion = ""
        self.setPlaceholderText(example)
        icon = QgsApplication.getThemeIcon("/mActionToggleEditing.svg")
        self.edit_action = self.addAction(icon, AT_THE_END)
        self.edit_action.setToolTip("Edit the text that is on the sheet")
        self.edit_action.setVisible(False)
        self.edit_action.triggered.connect(self._take_suggestion)
        self.textChanged.connect(self._update_action)

    def suggest(self, text: str) -> None:
        """Offer this text from now on."""
        self._suggestion = text
        self.setPlaceholderText(text or self._example)
        self._update_action()

    def _update_action(self) -> None:
        self.edit_action.setVisible(bool(self._suggestion) and not self.text())

    def _take_suggestion(self) -> None:
        self.setText(self._suggestion)
        self.setFocus()


class LayerBox(QComboBox):
    """A choice of one of the project's layers that a parameter `takes`.

    start: a layer's id. None, or the path of the explorer's map, is a choice of its own.
    """

    def __init__(self, start: str | None, takes: Callable[[QgsMapLayer], bool]) -> None:
        super().__init__()
        keep_narrow(self)
        self._takes = takes
        self._other_choices: list[tuple[str, str | None]] = []
        if start is None:
            self._other_choices = [("none", None)]
        elif QgsProject.instance().mapLayer(start) is None:
            self._other_choices = [("The explorer's map", start)]
        self._fill(start)

    def follow_project(self) -> None:
        """List the project's layers anew, without a signal."""
        self._fill(self.currentData())

    def _fill(self, chosen: str | None) -> None:
        layer_choices = [(layer.name(), layer.id()) for layer in _project_layers(self._takes)]
        self.blockSignals(True)
        self.clear()
        for name, value in [*self._other_choices, *layer_choices]:
            self.addItem(name, value)
        self.setCurrentIndex(max(self.findData(chosen), 0))
        self.blockSignals(False)


class LayerList(QListWidget):
    """The project's layers that a parameter `takes`, each with a box to tick."""

    def __init__(self, ticked_ids: Sequence[str], takes: Callable[[QgsMapLayer], bool]) -> None:
        super().__init__()
        self._takes = takes
        self.setFixedHeight(_LIST_HEIGHT)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._fill(ticked_ids)

    def ticked_ids(self) -> list[str] | None:
        """The ids of the layers that are ticked, or None if none is."""
        items = map(self.item, range(self.count()))
        ticked = [item for item in items if item.checkState() == Qt.CheckState.Checked]
        return [item.data(_LAYER_ID) for item in ticked] or None

    def follow_project(self) -> None:
        """List the project's layers anew, without a signal."""
        self._fill(self.ticked_ids() or ())

    def _fill(self, ticked_ids: Sequence[str]) -> None:
        self.clear()
        for layer in _project_layers(self._takes):
            item = QListWidgetItem(layer.name())
            item.setData(_LAYER_ID, layer.id())
            item.setToolTip(f"<p>{escape(layer.name())}</p>")
            is_ticked = layer.id() in ticked_ids
            item.setCheckState(Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)
            self.addItem(item)


def _project_layers(takes: Callable[[QgsMapLayer], bool]) -> list[QgsMapLayer]:
    """As the Layers panel lists them, but for a layout's copies and the explorer's live maps."""
    layers = [node.layer() for node in QgsProject.instance().layerTreeRoot().findLayers()]
    return [
        layer
        for layer in layers
        if layer is not None
        and layer.isValid()
        and takes(layer)
        and not layer.customProperty(SHEET_PROPERTY)
        and not layer.customProperty(LIVE_PROPERTY)
    ]


def _is_raster_file(layer: QgsMapLayer) -> bool:
    return isinstance(layer, QgsRasterLayer) and layer.providerType() == "gdal"


def _is_table(layer: QgsMapLayer) -> bool:
    return isinstance(layer, QgsVectorLayer) and not layer.isSpatial()


def _has_shapes(layer: QgsMapLayer) -> bool:
    return isinstance(layer, QgsVectorLayer) and layer.isSpatial()


# For each type of parameter that is one layer, the test of whether a layer will do.
_TAKES_LAYER: dict[str, Callable[[QgsMapLayer], bool]] = {
    "raster": _is_raster_file,
    "vector": _is_table,
    "layer": lambda layer: _is_raster_file(layer) or _has_shapes(layer),
}
