"""Widgets for the dialogs: months that can be picked, and a box that may cross the date line."""

from __future__ import annotations

from typing import Any

from qgis import utils
from qgis.core import QgsProcessingParameters
from qgis.gui import (
    QgsAbstractProcessingParameterWidgetWrapper,
    QgsExtentWidget,
    QgsGui,
    QgsProcessingGui,
)
from qgis.PyQt.QtGui import QCursor
from qgis.PyQt.QtWidgets import QComboBox, QLineEdit, QMenu, QStackedWidget, QStyle, QWidget

from ..core.dates.seasons import Season

_SEASONS = (
    [Season(first, 3) for first in (12, 3, 6, 9)],
    [Season(first, 3) for first in range(1, 13) if first % 3],
    [Season(6, 4), Season(12, 4), Season(11, 6), Season(5, 6), Season(1, 12)],
    [Season(first, 1) for first in range(1, 13)],
)


class _Wrapper(QgsAbstractProcessingParameterWidgetWrapper):
    """The value is the text of a line, so whatever a script or a saved model has stays as it is."""

    line: QLineEdit

    def _watch(self, line: QLineEdit, hint: str) -> None:
        self.line = line
        line.setPlaceholderText(hint)
        line.parentWidget().setToolTip(self.parameterDefinition().toolTip())
        line.textChanged.connect(lambda _: self.widgetValueHasChanged.emit(self))

    def widgetValue(self) -> Any:
        return self.line.text().strip() or None


class _Months(_Wrapper):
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
        self._watch(box.lineEdit(), "pick a season, or type months")
        return box

    def setWidgetValue(self, value: Any, context: Any) -> None:
        value = ",".join(map(str, value)) if isinstance(value, list) else value
        self.line.setText(
            QgsProcessingParameters.parameterAsString(self.parameterDefinition(), value, context)
        )


class _Box(_Wrapper):
    """QGIS's own widget, read before it puts the smaller longitude first."""

    def createWidget(self) -> QWidget:
        self._widget = QgsExtentWidget(None, QgsExtentWidget.WidgetStyle.CondensedStyle)
        self._widget.setNullValueAllowed(True, "")
        if utils.iface is not None:
            self._widget.setMapCanvas(utils.iface.mapCanvas())
        self._widget.toggleDialogVisibility.connect(self._show_dialog)
        self._watch(
            self._widget.findChild(QLineEdit, "mCondensedLineEdit"), "west, east, south, north"
        )
        return self._widget

    def _show_dialog(self, shown: bool) -> None:
        """It makes way while a box is drawn."""
        window = self._widget.window()
        if shown:
            window.showNormal()
            window.raise_()
            window.activateWindow()
        else:
            window.showMinimized()

    def setWidgetValue(self, value: Any, context: Any) -> None:
        definition = self.parameterDefinition()
        if isinstance(value, str) or not value:
            self.line.setText(value or "")
        else:
            box = QgsProcessingParameters.parameterAsExtent(definition, value, context)
            crs = QgsProcessingParameters.parameterAsExtentCrs(definition, value, context)
            self._widget.setOutputExtentFromUser(box, crs)


class _Chooser:
    """What Processing makes a parameter's widget with.

    A factory in QGIS's registry would be the newer way, but one written in Python crashes it.
    """

    wrapper: type[_Wrapper]

    def __new__(cls, parameter: Any, dialog: Any, *_: object) -> Any:
        kind, types = type(dialog).__name__, QgsProcessingGui.WidgetType
        if kind == "ModelerParametersDialog":  # QGIS's own also offers inputs and expressions
            made = QgsGui.processingGuiRegistry().createModelerParameterWidget(
                dialog.model, dialog.childId, parameter, dialog.context
            )
            cls.in_designer(made)
        else:
            made = cls.wrapper(parameter, types.Batch if "Batch" in kind else types.Standard)
        made.setDialog(dialog)
        return made

    @staticmethod
    def in_designer(widget: QWidget) -> None:
        """Add to QGIS's own widget."""


class Months(_Chooser):
    wrapper = _Months

    @staticmethod
    def in_designer(widget: QWidget) -> None:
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


class Box(_Chooser):
    wrapper = _Box
