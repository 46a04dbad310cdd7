"""The options of a sheet, as a form. Their names, labels and help are those of *Map sheet*."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

from qgis.core import QgsApplication, QgsMapLayer, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.gui import QgsDoubleSpinBox
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QWidget,
)

from ...algorithms.framework.parameters import Definition, without_example
from ...algorithms.framework.sheet_bands import MOST_PANELS
from ..panel import narrow_combo_box
from ..subjects import SHEET_PROPERTY

_LIST_HEIGHT = 72  # pixels, for about four layers
_LAYER_ID = Qt.ItemDataRole.UserRole
_AT_THE_END = QLineEdit.ActionPosition.TrailingPosition


class _Field(NamedTuple):
    """A parameter's widget, the call that gives its value, and the signal that this has changed."""

    widget: QWidget
    value: Callable[[], Any]
    changed: Any


class OptionsForm(QWidget):
    """A row for each parameter. `changed` is emitted at every edit.

    widgets: each parameter's widget, by its name.
    """

    changed = pyqtSignal()

    def __init__(self, definitions: Sequence[Definition], parameters: Mapping[str, Any]) -> None:
        super().__init__()
        self._fields: dict[str, _Field] = {}
        self._band_names: Sequence[str] = ()
        rows = QFormLayout(self)
        rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        rows.setVerticalSpacing(4)
        for definition in definitions:
            start = parameters.get(definition.name(), definition.defaultValue())
            field = _FIELD_MAKERS[definition.type()](definition, start)
            field.changed.connect(self.changed)
            self._fields[definition.name()] = field
            _add_row(rows, definition, field.widget)
        self.widgets: dict[str, Any] = {name: field.widget for name, field in self._fields.items()}
        icon = QgsApplication.getThemeIcon("/mIconRaster.svg")
        choose = self.widgets["BANDS"].addAction(icon, _AT_THE_END)
        choose.setToolTip("Choose the bands from a list")
        choose.triggered.connect(self._show_band_menu)

    def parameters(self) -> dict[str, Any]:
        """The values as Processing takes them. A layer is given by its id."""
        return {name: field.value() for name, field in self._fields.items()}

    def suggest(self, texts: Mapping[str, str]) -> None:
        """Show in grey what the sheet says where a field is empty, with a button to edit that."""
        for name, text in texts.items():
            self.widgets[name].suggest(text)

    def offer_bands(self, names: Sequence[str]) -> None:
        """Put the raster's bands, in the file's order, in the list that they are chosen from."""
        self._band_names = names

    def band_menu(self) -> QMenu:
        """A new menu of the bands, whose entries fill in their field."""
        menu = QMenu(self)
        menu.setStyleSheet("menu-scrollable: 1")  # a stack has hundreds of dates
        edit = self.widgets["BANDS"]
        count = len(self._band_names)
        entries = []
        if 1 < count <= MOST_PANELS:
            entries.append((f"All {count} bands", f"1-{count}"))
        for number, name in enumerate(self._band_names, 1):
            entries.append((f"{number}: {name}" if name else f"Band {number}", str(number)))
        for text, bands in entries:
            action = menu.addAction(text.replace("&", "&&"))
            action.triggered.connect(lambda _=False, bands=bands: edit.setText(bands))
        return menu

    def _show_band_menu(self) -> None:
        edit = self.widgets["BANDS"]
        menu = self.band_menu()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.popup(edit.mapToGlobal(edit.rect().bottomLeft()))


class _TextEdit(QLineEdit):
    """A line of text that may offer a suggestion to start from, while it is empty."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._suggestion = ""
        icon = QgsApplication.getThemeIcon("/mActionToggleEditing.svg")
        self.edit_action = self.addAction(icon, _AT_THE_END)
        self.edit_action.setToolTip("Edit the text that is on the sheet")
        self.edit_action.setVisible(False)
        self.edit_action.triggered.connect(self._take_suggestion)
        self.textChanged.connect(self._update_action)

    def suggest(self, text: str) -> None:
        """Offer this text from now on."""
        self._suggestion = text
        self.setPlaceholderText(text)
        self._update_action()

    def _update_action(self) -> None:
        self.edit_action.setVisible(bool(self._suggestion) and not self.text())

    def _take_suggestion(self) -> None:
        self.setText(self._suggestion)
        self.setFocus()


def _add_row(rows: QFormLayout, definition: Definition, widget: QWidget) -> None:
    label_text = without_example(definition.description())
    help_html = f"<p>{escape(definition.help())}</p>"  # Qt wraps only a tip that is rich text
    widget.setToolTip(help_html)
    if isinstance(widget, QCheckBox):
        widget.setText(label_text)
        rows.addRow(widget)
        return
    label = QLabel(label_text)
    label.setToolTip(help_html)
    label.setBuddy(widget)
    rows.addRow(label, widget)


def _text_field(definition: Definition, start: Any) -> _Field:
    edit = _TextEdit(start or "")
    description = definition.description()
    example = description[len(without_example(description)) :]
    edit.setPlaceholderText(example.lstrip(", "))
    return _Field(edit, edit.text, edit.textChanged)


def _choice_field(definition: Definition, start: Any) -> _Field:
    box = narrow_combo_box(definition.options())
    box.setCurrentText(start)
    return _Field(box, box.currentText, box.currentIndexChanged)


def _flag_field(_: Definition, start: Any) -> _Field:
    box = QCheckBox()
    box.setChecked(bool(start))
    return _Field(box, box.isChecked, box.toggled)


def _number_field(definition: Definition, start: Any) -> _Field:
    """A number whose least value leaves the choice to the sheet."""
    box = QgsDoubleSpinBox()
    box.setDecimals(definition.metadata()["widget_wrapper"]["decimals"])
    box.setRange(definition.minimum(), definition.maximum())
    box.setSpecialValueText("auto")
    box.setValue(start or definition.minimum())
    box.setMinimumWidth(1)  # or it is as wide as its greatest value

    def value() -> float | None:
        return None if box.value() == box.minimum() else float(box.value())

    return _Field(box, value, box.valueChanged)


def _raster_field(_: Definition, start: Any) -> _Field:
    box = narrow_combo_box(["none"])
    for layer in _project_layers(QgsRasterLayer):
        if layer.providerType() == "gdal":
            box.addItem(layer.name(), layer.id())
    box.setCurrentIndex(max(box.findData(start), 0))
    return _Field(box, box.currentData, box.currentIndexChanged)


def _vectors_field(_: Definition, start: Any) -> _Field:
    layer_list = QListWidget()
    layer_list.setFixedHeight(_LIST_HEIGHT)
    layer_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    for layer in _project_layers(QgsVectorLayer):
        item = QListWidgetItem(layer.name(), layer_list)
        item.setData(_LAYER_ID, layer.id())
        item.setToolTip(f"<p>{escape(layer.name())}</p>")
        is_chosen = layer.id() in (start or ())
        item.setCheckState(Qt.CheckState.Checked if is_chosen else Qt.CheckState.Unchecked)

    def ticked_ids() -> list[str] | None:
        items = map(layer_list.item, range(layer_list.count()))
        ticked = [item for item in items if item.checkState() == Qt.CheckState.Checked]
        return [item.data(_LAYER_ID) for item in ticked] or None

    return _Field(layer_list, ticked_ids, layer_list.itemChanged)


def _project_layers(kind: type) -> list[QgsMapLayer]:
    """The layers of a kind that can be drawn, as the Layers panel lists them."""
    layers = []
    for node in QgsProject.instance().layerTreeRoot().findLayers():
        layer: Any = node.layer()
        is_drawable = isinstance(layer, kind) and node.layer().isValid() and layer.isSpatial()
        if is_drawable and not layer.customProperty(SHEET_PROPERTY):
            layers.append(layer)
    return layers


_FIELD_MAKERS: dict[str, Callable[[Definition, Any], _Field]] = {
    "string": _text_field,
    "enum": _choice_field,
    "boolean": _flag_field,
    "number": _number_field,
    "raster": _raster_field,
    "multilayer": _vectors_field,
}
