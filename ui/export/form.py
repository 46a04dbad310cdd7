"""The options of a sheet, as a form. Their names, labels and help are those of *Map sheet*."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from qgis.core import QgsApplication, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QFormLayout, QLabel, QMenu, QWidget

from ...algorithms.framework.parameters import Definition, without_example
from ...algorithms.framework.sheet_bands import MOST_PANELS
from .fields import AT_THE_END, Field, LayerBox, LayerList, field_for


class OptionsForm(QWidget):
    """A row for each parameter. `changed` is emitted at every edit.

    widgets: each parameter's widget, by its name.
    """

    changed = pyqtSignal()

    def __init__(self, definitions: Sequence[Definition], parameters: Mapping[str, Any]) -> None:
        super().__init__()
        self._fields: dict[str, Field] = {}
        self._band_names: Sequence[str] = ()
        self._rows = QFormLayout(self)
        self._rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._rows.setVerticalSpacing(4)
        for definition in definitions:
            start = parameters.get(definition.name(), definition.defaultValue())
            field = field_for(definition, start)
            field.changed.connect(self._note_change)
            self._fields[definition.name()] = field
            self._add_row(definition, field.widget)
        self.widgets: dict[str, Any] = {name: field.widget for name, field in self._fields.items()}
        self._fields["INPUT"].changed.connect(self._forget_bands)

        icon = QgsApplication.getThemeIcon("/mActionArrowDown.svg")
        choose = self.widgets["BANDS"].addAction(icon, AT_THE_END)
        choose.setToolTip("Choose a band from the list, or all of them")
        choose.triggered.connect(self._show_band_menu)
        self._enable_what_applies()

    def parameters(self) -> dict[str, Any]:
        """The values as Processing takes them, less those that are unset or do not apply."""
        fields = self._fields.items()
        values = {name: field.value() for name, field in fields if field.widget.isEnabled()}
        return {name: value for name, value in values.items() if value is not None}

    def follow_project(self) -> None:
        """Offer the layers that the project has now. It is a change if a chosen one has gone."""
        before = self.parameters()
        for widget in self.widgets.values():
            if isinstance(widget, (LayerBox, LayerList)):
                widget.follow_project()
        if self.parameters() != before:
            self._note_change()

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
        menu.setStyleSheet("QMenu { menu-scrollable: 1 }")  # a stack has hundreds of dates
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

    def _add_row(self, definition: Definition, widget: QWidget) -> None:
        help_html = f"<p>{escape(definition.help())}</p>"  # Qt wraps only a tip that is rich text
        widget.setToolTip(help_html)
        if isinstance(widget, QCheckBox):
            self._rows.addRow(widget)
            return
        label = QLabel(without_example(definition.description()))
        label.setToolTip(help_html)
        self._rows.addRow(label, widget)

    def _note_change(self) -> None:
        self._enable_what_applies()
        self.changed.emit()

    def _enable_what_applies(self) -> None:
        result = QgsProject.instance().mapLayer(self.widgets["INPUT"].currentData())
        is_vector = isinstance(result, QgsVectorLayer)
        has_contours = self.widgets["CONTOURS"].currentData() is not None
        applies = {
            "BANDS": not is_vector,
            "FIELD": is_vector,
            "INDEX_COLUMN": self.widgets["INDICES"].ticked_ids() is not None,
            "CONTOUR_BAND": has_contours,
            "CONTOUR_INTERVAL": has_contours,
        }
        for name, is_enabled in applies.items():
            self.widgets[name].setEnabled(is_enabled)
            self._rows.labelForField(self.widgets[name]).setEnabled(is_enabled)

    def _forget_bands(self) -> None:
        """Those that were chosen were another result's."""
        self._band_names = ()
        self.widgets["BANDS"].clear()
        self.widgets["FIELD"].clear()

    def _show_band_menu(self) -> None:
        edit = self.widgets["BANDS"]
        menu = self.band_menu()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.popup(edit.mapToGlobal(edit.rect().bottomLeft()))
