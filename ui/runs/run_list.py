"""The explorer's list of results, with a row of buttons for each run."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from html import escape

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QPoint, QSize, Qt, QUrl, pyqtSignal
from qgis.PyQt.QtGui import QDesktopServices, QIcon
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QHBoxLayout,
    QHeaderView,
    QMenu,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ..dialogs import open_dialog
from .intake import algorithm_of
from .notices import quoted_names
from .rerun import dialog_values
from .run import Run
from .runs import Runs

_MOST_ROWS = 4  # until the user enlarges it; more would crowd a screen that is 768 pixels high
_ICON_SIZE = QSize(16, 16)
_ICONS = {
    "show": "mActionShowSelectedLayers.svg",
    "report": "mActionNewReport.svg",
    "edit": "mActionOptions.svg",
    "remove": "mActionRemoveLayer.svg",
}


class RunRow(QWidget):
    """The buttons of one run.

    buttons: by the names 'show', 'report', 'edit', 'keep' and 'remove'. The tool tip of each says
        what it does, or why it cannot.
    """

    def __init__(self, run: Run, runs: Runs) -> None:
        super().__init__()
        self.run = run
        self.buttons: dict[str, QToolButton] = {}
        self._runs = runs
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        self._add_button("show", "Show only this", partial(runs.show, run))
        self._add_button("report", "Open its report", self._open_document)
        self._add_button("edit", "Edit and run again…", self._edit)
        self._add_button("keep", "Keep", partial(runs.keeper.keep, [run]))
        self._add_button("remove", "Remove from the project", partial(runs.remove, run))
        keep_button = self.buttons["keep"]
        keep_button.setMinimumWidth(keep_button.sizeHint().width())  # 'Kept' is narrower

    def _add_button(self, name: str, text: str, on_click: Callable[[], object]) -> None:
        button = QToolButton()
        button.setText(text)
        button.setAutoRaise(name in _ICONS)
        button.setIconSize(_ICON_SIZE)
        button.setIcon(QgsApplication.getThemeIcon(_ICONS[name]) if name in _ICONS else QIcon())
        button.clicked.connect(lambda: on_click())  # without the signal's argument
        self.buttons[name] = button
        self.layout().addWidget(button)

    def refresh(self) -> None:
        """Enable what can be done with the run now."""
        run = self.run
        self._enable("show", "" if run.has_map else "It has no map.")
        if not run.document:
            self._enable("report", "No report of this run is known.")
        else:
            self._enable("report", "" if os.path.exists(run.document) else "Its report is gone.")
        self._enable("edit", "" if algorithm_of(run) else "Its file does not tell how it was made.")
        self._enable("remove", "")
        self.buttons["remove"].setToolTip("Remove from the project. No file is deleted.")

        keep_button = self.buttons["keep"]
        if run.is_lost:
            keep_button.setText("Gone")
            self._enable("keep", "Its files are no longer there. Run it again.")
        elif run.is_kept:
            keep_button.setText("Kept")
            self._enable("keep", f"It is kept in {run.folder}.")
        else:
            keep_button.setText("Keep")
            self._enable("keep", "")
            tip = "Keep its layers, tables and report beside the project, and save the project."
            if run.is_temporary:
                tip += " Until then, it is lost when QGIS closes."
            keep_button.setToolTip(tip)
        keep_button.setAutoRaise(not keep_button.isEnabled())

    def _enable(self, name: str, obstacle: str) -> None:
        button = self.buttons[name]
        button.setEnabled(not obstacle)
        button.setToolTip(_as_tooltip(obstacle or button.text()))

    def _open_document(self) -> None:
        path = self.run.document
        if not os.path.exists(path):
            self._runs.notices.warn(f"'{path}' is no longer there. Run the analysis again.")
        elif not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            self._runs.notices.warn(f"No program opened '{path}'. Open it from its folder.")

    def _edit(self) -> None:
        values, missing = dialog_values(self.run, algorithm_of(self.run))
        if missing:
            self._runs.notices.warn(
                f"Some inputs of this run were not found. Choose them again: {'; '.join(missing)}."
            )
        open_dialog(self.run.algorithm, values)


class RunList(QWidget):
    """The runs, in the order of the Layers panel. It is hidden while there are none.

    rows: each run's buttons, from the top.
    restore_button: switches on again the user's layers that were switched off for a result.
    refreshed: emitted when `usual_height` may have changed.
    """

    refreshed = pyqtSignal()

    def __init__(self, runs: Runs, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.rows: list[RunRow] = []
        self._runs = runs
        self.view = _new_view()
        self.view.itemClicked.connect(self._show_item)
        self.view.itemActivated.connect(self._activate_item)
        self.view.customContextMenuRequested.connect(self._open_menu)
        self.restore_button = QToolButton()
        self.restore_button.setAutoRaise(True)
        self.restore_button.setText("Switch my layers back on")
        self.restore_button.setIcon(QgsApplication.getThemeIcon("mActionUndo.svg"))
        self.restore_button.setIconSize(_ICON_SIZE)
        self.restore_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.restore_button.clicked.connect(lambda: runs.switch_back_on())
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.view)
        column.addWidget(self.restore_button)
        runs.changed.connect(self._refresh)
        self._refresh()

    def row_of(self, run: Run) -> RunRow:
        """The buttons of a run."""
        return next(row for row in self.rows if row.run is run)

    def _refresh(self) -> None:
        runs = self._runs.listed
        if runs != [row.run for row in self.rows]:
            self._rebuild(runs)
        for number, row in enumerate(self.rows):
            row.refresh()
            self._refresh_item(self.view.topLevelItem(number), row.run)
        names = [node.name() for node in self._runs.switched_off()]
        self.restore_button.setVisible(bool(names))
        self.restore_button.setToolTip(
            _as_tooltip(f"Switched off for a result: {quoted_names(names)}")
        )
        self.view.setVisible(bool(runs))
        self.view.setMinimumHeight(self._height_of_rows(1))
        if self.parentWidget() is not None:  # without a parent, it would open as a window
            self.setVisible(bool(runs or names))
        self.refreshed.emit()

    def _rebuild(self, runs: list[Run]) -> None:
        self.view.clear()
        self.rows = [RunRow(run, self._runs) for run in runs]
        for row in self.rows:
            item = QTreeWidgetItem(self.view)
            item.setSizeHint(1, row.sizeHint())
            self.view.setItemWidget(item, 1, row)

    def _refresh_item(self, item: QTreeWidgetItem, run: Run) -> None:
        is_on_view = run is self._runs.current
        item.setText(0, run.title)
        item.setToolTip(0, _as_tooltip(run.title))
        if is_on_view and not item.font(0).bold():
            self.view.scrollToItem(item)
        font = item.font(0)
        font.setBold(is_on_view)
        item.setFont(0, font)
        item.setBackground(0, self.palette().midlight() if is_on_view else self.palette().base())

    def usual_height(self) -> int:
        """The height, in pixels, of the first few rows and of any button under them."""
        if self.restore_button.isHidden():
            return self._height_of_rows(_MOST_ROWS)
        return self._height_of_rows(_MOST_ROWS - 1) + int(self.restore_button.sizeHint().height())

    def _height_of_rows(self, count: int) -> int:
        row_height = self.view.sizeHintForRow(0) if self.rows else 0
        return int(min(count, len(self.rows)) * row_height + 2 * self.view.frameWidth())

    def _row_at(self, item: QTreeWidgetItem) -> RunRow:
        return self.rows[self.view.indexOfTopLevelItem(item)]

    def _show_item(self, item: QTreeWidgetItem, *_: object) -> None:
        self._runs.show(self._row_at(item).run)

    def _activate_item(self, item: QTreeWidgetItem, *_: object) -> None:
        """Enter or a double click opens the report of a run that has nothing else."""
        row = self._row_at(item)
        if row.run.layers:
            self._runs.show(row.run)
        else:
            row.buttons["report"].click()

    def _open_menu(self, position: QPoint) -> None:
        """The buttons of a row, with their names written out."""
        item = self.view.itemAt(position)
        if item is None:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for name, button in self._row_at(item).buttons.items():
            text = "Keep beside the project" if name == "keep" else button.text()
            action = menu.addAction(button.icon(), text)
            action.setEnabled(button.isEnabled())
            action.triggered.connect(button.click)
        menu.popup(self.view.viewport().mapToGlobal(position))


def _new_view() -> QTreeWidget:
    view = QTreeWidget()
    view.setAccessibleName("Results")
    view.setColumnCount(2)
    view.setHeaderHidden(True)
    view.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # like runs differ at their names' ends
    view.setRootIsDecorated(False)
    view.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
    view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    header = view.header()
    header.setStretchLastSection(False)
    header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    header.setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
    return view


def _as_tooltip(text: str) -> str:
    """Qt takes a tooltip for HTML if it seems to have a tag, as a user's name for a layer may."""
    return f"<p>{escape(text, quote=False)}</p>" if "<" in text else text
