"""The explorer: a dock that shows the panel that suits the active layer."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from qgis.core import QgsProject
from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QEvent, QObject, Qt, pyqtSlot
from qgis.PyQt.QtGui import QResizeEvent
from qgis.PyQt.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QMenu,
    QScrollArea,
    QSplitter,
    QStackedWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ..gis.geometry.shapes import Place
from .debounced import collect_garbage, single_shot_timer
from .dialogs import open_dialog
from .dock_place import raise_over_processing
from .framing import Framing
from .menus import ExportMenu, ViewMenu
from .overlay import Overlay
from .panel import Panel, button, label
from .pick_tool import PickTool
from .prepared_panels import PreparedPanels
from .runs.run_list import RunList
from .runs.runs import Runs
from .subjects import layer_or_mesh_to_explore, layer_to_explore

# The buttons of the welcome page: each one's text, and the algorithm whose dialog it opens.
_START_BUTTONS = (
    ("Make sample data…", "sampledata"),
    ("Download climate data…", "download"),
    ("Find teleconnections (SATA)…", "sata"),
    ("Sort correlation maps (SOM)…", "correlationsom"),
    ("Map patterns during events (EOMSAP)…", "eomsap"),
)
_WELCOME = "Select a stack or a result in the Layers panel, or start here."
_LEAST_WIDTH = 300  # pixels


class Explorer(QgsDockWidget):
    """The dock: the list of results, and under it the panel of the active layer.

    While there is no panel, a welcome page has a message and buttons to start from.
    """

    def __init__(self, iface: QgisInterface, framing: Framing, runs: Runs) -> None:
        super().__init__("Teleconnect Explorer", iface.mainWindow())
        self.setObjectName("TeleconnectExplorer")
        self._iface = iface
        self._runs = runs
        self.framing = framing
        self.views = framing.views
        self.overlay = Overlay(iface, self.views)
        self.tool = PickTool(iface.mapCanvas())
        self.tool.picked.connect(self._pick)
        self._follow_timer = single_shot_timer(self, self._follow_active_layer)
        self._garbage_timer = single_shot_timer(self, collect_garbage)
        self._build_widgets()
        self._panels = PreparedPanels(self._pages, self.overlay)
        self._panels.prepared.connect(self._show_page)
        self._update_view_controls()
        self.views.changed.connect(self._update_view_controls)
        iface.currentLayerChanged.connect(self._follow_soon)
        QgsProject.instance().layersRemoved.connect(self._forget_layers)
        runs.layer_shown.connect(self._come_to_front)
        runs.changed.connect(self._update_title)
        self.openedStateChanged.connect(self._follow_soon)
        self.visibilityChanged.connect(self._follow_soon)

    @property
    def panel(self) -> Panel | None:
        """The panel of the layer that is being explored, once that has been prepared."""
        return self._panels.current

    def shut_down(self) -> None:
        """Stop all work and release the panels, before the dock is deleted.

        Signals are cut first, so that nothing that follows can start another preparation.
        """
        self._iface.currentLayerChanged.disconnect(self._follow_soon)
        QgsProject.instance().layersRemoved.disconnect(self._forget_layers)
        self.views.changed.disconnect(self._update_view_controls)
        self.blockSignals(True)
        self._follow_timer.stop()
        self.export_menu.shut_down()
        self._panels.shut_down()
        self._iface.mapCanvas().unsetMapTool(self.tool)
        sip.delete(self.tool)  # it belongs to the canvas, so it would outlive the dock
        self.overlay.remove()

    # The widgets

    def _build_widgets(self) -> None:
        body = QWidget()
        self.run_list = RunList(self._runs, body)
        self.title = label()
        self.title.setStyleSheet("font-weight: bold")
        self._welcome_page = self._build_welcome_page()
        self._pages = QStackedWidget()
        self._pages.addWidget(self._welcome_page)
        self.scroll_area = _Scroller(self._pages)
        lower_part = QWidget()
        column = QVBoxLayout(lower_part)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addLayout(self._build_toolbar())
        column.addWidget(self.title)
        column.addWidget(self.scroll_area, 1)
        frame = QVBoxLayout(body)
        frame.setContentsMargins(4, 2, 4, 2)
        frame.addWidget(_Divider(self.run_list, lower_part))
        body.setMinimumWidth(_LEAST_WIDTH)
        self.setWidget(body)

    def _build_welcome_page(self) -> QWidget:
        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(0, 0, 0, 0)
        self.message = label()
        column.addWidget(self.message)
        self.start_buttons = []
        for text, algorithm_id in _START_BUTTONS:
            start_button = button(text, partial(open_dialog, algorithm_id))
            self.start_buttons.append(start_button)
            column.addWidget(start_button)
        column.addStretch()
        return page

    def _build_toolbar(self) -> QHBoxLayout:
        self.pick_button = _toggle_button("Pick", "Click or drag on the map", self._toggle_tool)
        self.tool.setButton(self.pick_button)
        coasts_tip = "Draw coasts and borders, and in a view a graticule"
        self.coasts_button = _toggle_button("Coasts", coasts_tip, self._toggle_coasts)
        self.view_menu = ViewMenu(self)
        self.view_menu.view_chosen.connect(self.framing.choose)
        self.view_button = QToolButton()
        self.view_button.setDefaultAction(self.framing.action)
        self.view_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        view_tip = "Centre the map on an ocean or a pole. It sets the project's CRS"
        self.export_menu = ExportMenu(self, self._iface, self.views)

        toolbar = QHBoxLayout()
        toolbar.addWidget(self.pick_button)
        toolbar.addWidget(self.coasts_button)
        toolbar.addWidget(self.view_button)
        toolbar.addWidget(_menu_button("View", view_tip, self.view_menu))
        toolbar.addWidget(_menu_button("Export", "Save the map or the plot", self.export_menu))
        toolbar.addStretch()
        return toolbar

    def _toggle_tool(self) -> None:
        canvas = self._iface.mapCanvas()
        if canvas.mapTool() is self.tool:
            canvas.unsetMapTool(self.tool)
        else:
            canvas.setMapTool(self.tool)

    def _toggle_coasts(self) -> None:
        self.views.show_coasts(self.coasts_button.isChecked())

    def _update_view_controls(self) -> None:
        self.coasts_button.setChecked(self.views.coasts)
        self.view_menu.check_view(self.views.name)

    def _pick(self, place: Place) -> None:
        if self.panel is not None:
            self.panel.pick(place)

    # Following the active layer

    def _follow_soon(self, *_: object) -> None:
        """Layers come and go in bursts, so follow only once the project has settled."""
        self._follow_timer.start(0)

    def _follow_active_layer(self) -> None:
        if self._keeps_panel():
            return
        layer = layer_or_mesh_to_explore(self._iface.activeLayer()) if self.isVisible() else None
        if layer is not None and self._panels.is_exploring(layer):
            return
        self.overlay.clear()
        self._panels.explore(layer)
        self._update_title()
        self._show_page(_WELCOME if layer is None else "Preparing…")

    def _keeps_panel(self) -> bool:
        """The user may restyle a temporary map, or add a table, without losing the panel."""
        active_layer = self._iface.activeLayer()
        if not self._panels.layer_id or active_layer is None or not self.isVisible():
            return False
        is_table = not active_layer.isSpatial() and layer_to_explore(active_layer) is None
        return is_table or self.overlay.has_layer(active_layer.id())

    def _show_page(self, message: str) -> None:
        """Show the current panel, or if there is none, the welcome page with this message."""
        panel = self.panel
        self.message.setText(message)
        if panel is None:
            self._pages.setCurrentWidget(self._welcome_page)
        else:
            self.overlay.follow(panel.layer)  # before the panel draws
            panel.resume()
            self._pages.setCurrentWidget(panel)
        self.export_menu.set_panel(panel)
        self.pick_button.setEnabled(panel is not None)
        for start_button in self.start_buttons:
            start_button.setVisible(not self._panels.layer_id)
        if not self._panels.layer_id:
            self._iface.mapCanvas().unsetMapTool(self.tool)

    def _forget_layers(self, layer_ids: list[str]) -> None:
        """Close the panels of removed layers at once, before anything can ask for their layer."""
        was_explored = self._panels.layer_id in layer_ids
        self._panels.forget(layer_ids)
        if was_explored:
            self._show_page("")
            self._follow_soon()
        if not all(map(self.overlay.has_layer, layer_ids)):
            self._garbage_timer.start(0)  # a closed panel or dialog may still hold the file open

    @pyqtSlot()
    def _update_title(self) -> None:
        """Name the layer that is explored, unless the list of results does so already."""
        layer = QgsProject.instance().mapLayer(self._panels.layer_id)
        run = self._runs.current
        self.title.setText("Teleconnect" if layer is None else layer.name())
        self.title.setVisible(run is None or layer is None or layer != run.main_layer)

    @pyqtSlot()
    def _come_to_front(self) -> None:
        """A result has come on view, and the user may have started its run from the toolbox."""
        raise_over_processing(self._iface.mainWindow(), self)


class _Divider(QSplitter):
    """Gives the list of results a few rows, until the user drags the handle under it."""

    def __init__(self, run_list: RunList, lower_part: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._run_list = run_list
        self._was_dragged = False
        self.setChildrenCollapsible(False)
        self.addWidget(run_list)
        self.addWidget(lower_part)
        self.setStretchFactor(1, 1)
        self.handle(1).setToolTip("Drag to show more or fewer results")
        self.splitterMoved.connect(self._note_drag)
        run_list.refreshed.connect(self._fit)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Leave the list its height, and the panel the rest."""
        super().resizeEvent(event)
        self._fit()

    @pyqtSlot()
    def _note_drag(self) -> None:
        self._was_dragged = True

    @pyqtSlot()
    def _fit(self) -> None:
        if not self._run_list.rows:  # the next project starts with a few rows again
            self._was_dragged = False
        if not self._was_dragged:
            height = self._run_list.usual_height()
            self.setSizes([height, max(self.height() - self.handleWidth() - height, 1)])


class _Scroller(QScrollArea):
    """Gives the current page all the room that there is, and scrolls if that is less than it needs.

    Left to itself, Qt would make room for the largest page, and for all of its wrapped text.
    """

    def __init__(self, pages: QStackedWidget) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWidget(pages)  # which makes this the filter of the pages' events
        pages.currentChanged.connect(self._fit)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Fit the page again when its needs have changed."""
        if event.type() == QEvent.Type.LayoutRequest:
            self._fit()
        return bool(super().eventFilter(watched, event))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the page to the new room."""
        super().resizeEvent(event)
        self._fit()

    def _fit(self, *_: object) -> None:
        page = self.widget().currentWidget()
        if page is not None:
            self.widget().resize(self.viewport().size().expandedTo(page.minimumSizeHint()))


def _tool_button(text: str, tip: str) -> QToolButton:
    tool_button = QToolButton()
    tool_button.setText(text)
    tool_button.setToolTip(tip)
    return tool_button


def _toggle_button(text: str, tip: str, on_click: Callable[[], None]) -> QToolButton:
    tool_button = _tool_button(text, tip)
    tool_button.setCheckable(True)
    tool_button.clicked.connect(lambda: on_click())  # without the signal's argument
    return tool_button


def _menu_button(text: str, tip: str, menu: QMenu) -> QToolButton:
    tool_button = _tool_button(text, tip)
    tool_button.setMenu(menu)
    tool_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return tool_button
