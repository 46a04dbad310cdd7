"""Widgets for the dialogs: months that can be picked, and a box that may cross the date line.

They use Processing's older `WidgetWrapper`: QGIS frees the objects that a Python factory or wrapper
of the newer kind returns, and then crashes. A QGIS without it ignores them, and shows its own.
"""

from __future__ import annotations

import re
import weakref
from typing import Any

from processing.gui.wrappers import WidgetWrapper
from qgis import utils
from qgis.core import (
    QgsExpression,
    QgsProcessingContext,
    QgsProcessingModelAlgorithm,
    QgsProcessingParameterExtent,
    QgsProcessingParameters,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis.gui import (
    QgsExtentWidget,
    QgsFilterLineEdit,
    QgsGui,
)
from qgis.PyQt.QtGui import QCursor
from qgis.PyQt.QtWidgets import QComboBox, QLineEdit, QMenu, QStackedWidget, QStyle, QWidget

from ..core.dates.seasons import Season

_COMPASS = r"(\d*\.?\d+)\s*°?\s*([{}])"
_SEASONS = (
    [Season(first, 3) for first in (12, 3, 6, 9)],
    [Season(first, 3) for first in range(1, 13) if first % 3],
    [Season(6, 4), Season(12, 4), Season(11, 6), Season(5, 6), Season(1, 12)],
    [Season(first, 1) for first in range(1, 13)],
)


class _Wrapper(WidgetWrapper):
    """The value is the text of a line, so whatever a script or a saved model has stays as it is."""

    def __new__(cls, parameter: Any, dialog: Any, *_: object) -> Any:
        if type(dialog).__name__ != "ModelerParametersDialog":
            return super().__new__(cls)
        # There, QGIS's own widget also offers the model's inputs, and expressions.
        made = QgsGui.processingGuiRegistry().createModelerParameterWidget(
            dialog.model, dialog.childId, parameter, dialog.context
        )
        made.setDialog(dialog)
        cls.in_designer(made, dialog.model)
        return made

    @staticmethod
    def in_designer(widget: Any, model: QgsProcessingModelAlgorithm) -> None:
        """Add to QGIS's own widget."""

    def _watch(self, widget: QWidget, line: QLineEdit, hint: str) -> QWidget:
        self._line = line
        line.setPlaceholderText(hint)
        line.textChanged.connect(self._changed)
        return widget

    def _changed(self, *_: object) -> None:
        self.widgetValueHasChanged.emit(self)

    def createLabel(self) -> Any:
        if (label := super().createLabel()) is not None:
            label.setToolTip(self.parameterDefinition().toolTip())
        return label

    def value(self) -> Any:
        return self._line.text().strip() or None

    def setValue(self, value: Any) -> None:
        items = value if isinstance(value, (list, tuple)) else [value]
        self._line.setText(",".join(str(one) for one in items if one or one == 0))


class Months(_Wrapper):
    def createWidget(self) -> QWidget:
        box = QComboBox()
        box.setEditable(True)
        box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        box.setCompleter(None)  # it would turn a typed DJ into DJF
        box.setMaxVisibleItems(16)
        box.addItem("")
        for group in _SEASONS:
            box.insertSeparator(box.count())
            box.addItems([season.name for season in group])
        return self._watch(box, box.lineEdit(), "pick a season, or type months")

    @staticmethod
    def in_designer(widget: Any, model: QgsProcessingModelAlgorithm) -> None:
        for line in widget.findChildren(QLineEdit):
            if not isinstance(line.parentWidget(), QStackedWidget):  # it is for expressions
                continue
            menu = QMenu(line)
            for group in _SEASONS:
                menu.addSeparator()
                for season in group:
                    menu.addAction(season.name)
            menu.triggered.connect(lambda action, line=line: line.setText(action.text()))
            icon = line.style().standardIcon(QStyle.StandardPixmap.SP_ArrowDown)
            pick = line.addAction(icon, QLineEdit.ActionPosition.TrailingPosition)
            pick.triggered.connect(lambda _=False, menu=menu: menu.popup(QCursor.pos()))


def _box_line(widget: QWidget) -> QgsFilterLineEdit:
    line = widget.findChild(QgsFilterLineEdit, "mCondensedLineEdit")
    line.setValidator(None)  # it would drop the W of 150W as it is typed
    return line


def _signed(text: str) -> str:
    """With signs for compass letters, where each stands in its own place.

    >>> _signed("160E, 150°W, 5s, 5N [EPSG:4326]"), _signed("5S,5N,0,10")
    ('160,-150,-5,5 [EPSG:4326]', '5S,5N,0,10')
    """
    parts = [one.strip() for one in text.split(",", 3)]
    for place, (part, sides) in enumerate(zip(parts, ("EW", "EW", "NS", "NS"))):
        if found := re.match(_COMPASS.format(sides) + r"(?=\s*(\[|$))", part, re.I):
            parts[place] = "-" * (found[2].upper() in "WS") + found[1] + part[found.end() :]
    return ",".join(parts)


def _typed_box(text: str) -> Source:
    if not text or QgsProcessingParameterExtent("box").checkValueIsAcceptable(text):
        return Source.fromStaticValue(text or None)
    # The designer would drop it, and the run take every cell. An expression reaches our refusal.
    return Source.fromExpression(QgsExpression.quotedString(text))


class Box(_Wrapper):
    """QGIS's own widget, read before it puts the smaller longitude first."""

    def createWidget(self) -> QWidget:
        widget = QgsExtentWidget(None, QgsExtentWidget.WidgetStyle.CondensedStyle)
        widget.setNullValueAllowed(True, "")
        if utils.iface is not None:
            widget.setMapCanvas(utils.iface.mapCanvas())
        widget.toggleDialogVisibility.connect(self._show_dialog)
        return self._watch(widget, _box_line(widget), "west, east, south, north")

    def value(self) -> Any:
        return _signed(self._line.text()) or None

    @staticmethod
    def in_designer(widget: Any, model: QgsProcessingModelAlgorithm) -> None:
        """The designer calls these two methods from Python, so the instance can replace them."""
        line = _box_line(widget)
        own, weak = type(widget), weakref.ref(widget)

        def show(source: Any) -> None:
            own.setWidgetValue(weak(), source)
            if isinstance(source, Source) and isinstance(source.staticValue(), str):
                line.setText(source.staticValue())

        def value() -> Any:
            source = own.value(weak())
            if source.source() == Source.fromStaticValue(None).source():
                return _typed_box("" if line.isNull() else _signed(line.text()))
            feeder = model.parameterDefinition(source.parameterName())
            if feeder is not None and feeder.type() == "extent":
                # The model's own dialog then has this widget. Saved models hold its path.
                feeder.setMetadata({"widget_wrapper": {"class": f"{__name__}.Box"}})
            return source

        widget.setWidgetValue, widget.value = show, value

    def _show_dialog(self, shown: bool) -> None:
        """It makes way while a box is drawn."""
        window = self.widget.window()
        if shown:
            window.showNormal()
            window.raise_()
            window.activateWindow()
        else:
            window.showMinimized()

    def setValue(self, value: Any) -> None:
        if isinstance(value, (str, list, tuple)) or not value:
            super().setValue(value)
        else:
            given = self.parameterDefinition(), value, QgsProcessingContext()
            box = QgsProcessingParameters.parameterAsExtent(*given)
            crs = QgsProcessingParameters.parameterAsExtentCrs(*given)
            self.widget.setOutputExtentFromUser(box, crs)
