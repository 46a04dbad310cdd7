"""The explorer: a dock that shows the panel that suits the active layer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from qgis.core import QgsApplication, QgsProject, QgsRasterLayer
from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import (
    QHBoxLayout,
    QMenu,
    QStackedWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ..algorithms.framework.layers import raster_source
from ..gis.geometry.shapes import Place
from ..results.exploring import ReadyStack
from ..results.provenance import Provenance
from ..results.sidecar import ModesView, RulesView, SomView
from .debounced import collect_garbage, single_shot_timer
from .menus import ExportMenu, ViewMenu
from .overlay import Overlay
from .panel import Panel, button, label, open_dialog
from .pick_tool import PickTool
from .preparation import PreparationTask
from .standins import modified_time
from .subjects import Subject, layer_to_explore
from .views import Views

# The buttons of the welcome page: each one's text, and the algorithm whose dialog it opens.
_START_BUTTONS = (
    ("Make sample data…", "sampledata"),
    ("Download climate data…", "download"),
    ("Find teleconnections (SATA)…", "sata"),
    ("Sort correlation maps (SOM)…", "correlationsom"),
    ("Map patterns during events (EOMSAP)…", "eomsap"),
)
_MAX_PANELS = 3  # each stack's panel holds the stack, so that going back to it is instant
_TASK_TIMEOUT_MS = 5000  # how long unloading waits for a cancelled preparation


class _LayerState(NamedTuple):
    """All that a layer's preparation depends on. If any of it changes, it is prepared again."""

    layer_id: str
    modified_time: float
    source: str

    @classmethod
    def of(cls, layer: QgsRasterLayer) -> _LayerState:
        """The present state of a layer. Renaming the layer does not change it."""
        unnamed_source = replace(raster_source(layer), name="")
        return cls(layer.id(), modified_time(layer), repr(unnamed_source))


class Explorer(QgsDockWidget):
    """The dock. It follows the active layer, prepares it in a task, and then shows its panel.

    While there is no panel, a welcome page has a message and buttons to start from. The latest
    few panels are kept, so that their layers need not be prepared again.
    """

    def __init__(self, iface: QgisInterface, views: Views) -> None:
        super().__init__("Teleconnect Explorer", iface.mainWindow())
        self.setObjectName("TeleconnectExplorer")
        self._iface = iface
        self.views = views
        self.overlay = Overlay(iface, views)
        self._panels: dict[_LayerState, Panel] = {}  # the oldest first
        self._state: _LayerState | None = None  # of the layer that is being explored
        self._tasks: list[PreparationTask] = []  # Python must hold a task for as long as it runs
        self.tool = PickTool(iface.mapCanvas())
        self.tool.picked.connect(self._pick)
        self._follow_timer = single_shot_timer(self, self._follow_active_layer)
        self._build_widgets()
        self._update_view_controls()
        views.changed.connect(self._update_view_controls)
        iface.currentLayerChanged.connect(self._follow_soon)
        QgsProject.instance().layersRemoved.connect(self._forget_layers)
        self.openedStateChanged.connect(self._follow_soon)
        self.visibilityChanged.connect(self._follow_soon)

    @property
    def panel(self) -> Panel | None:
        """The panel of the layer that is being explored, once that has been prepared."""
        if self._state is None:
            return None
        return self._panels.get(self._state)

    def shut_down(self) -> None:
        """Stop all work and release the panels, before the dock is deleted.

        Signals are cut first, so that nothing that follows can start another preparation.
        """
        self._iface.currentLayerChanged.disconnect(self._follow_soon)
        QgsProject.instance().layersRemoved.disconnect(self._forget_layers)
        self.views.changed.disconnect(self._update_view_controls)
        self.blockSignals(True)
        self._follow_timer.stop()
        self._abandon_tasks()
        for task in self._tasks:
            task.waitForFinished(_TASK_TIMEOUT_MS)
        for state in list(self._panels):
            self._close_panel(state)
        self._iface.mapCanvas().unsetMapTool(self.tool)
        sip.delete(self.tool)  # it belongs to the canvas, so it would outlive the dock
        self.overlay.remove()

    # The widgets

    def _build_widgets(self) -> None:
        self.title = label()
        self.title.setStyleSheet("font-weight: bold")
        self._welcome_page = self._build_welcome_page()
        self._pages = QStackedWidget()
        self._pages.addWidget(self._welcome_page)
        body = QWidget()
        column = QVBoxLayout(body)
        column.setContentsMargins(6, 6, 6, 6)
        column.addWidget(self.title)
        column.addLayout(self._build_toolbar())
        column.addWidget(self._pages, 1)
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
        self.view_menu.view_chosen.connect(self._choose_view)
        view_tip = "Centre the map on an ocean or a pole. It sets the project's CRS"
        self.export_menu = ExportMenu(self, self._iface, self.views)

        toolbar = QHBoxLayout()
        toolbar.addWidget(self.pick_button)
        toolbar.addWidget(self.coasts_button)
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

    def _choose_view(self, name: str) -> None:
        panel = self.panel
        layer = self._iface.activeLayer() if panel is None else panel.layer
        self.views.choose(name, layer)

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
        if self._is_temporary_map_active():
            return  # the user may inspect or restyle it without losing its panel
        layer = None
        if self.isVisible():
            layer = layer_to_explore(self._iface.activeLayer())
        if layer is None:
            self._switch_to(None, "Teleconnect")
            self._show_page("Select a stack or a result in the Layers panel, or start here.")
            return
        state = _LayerState.of(layer)
        if state == self._state:
            return
        self._switch_to(state, layer.name())
        if state not in self._panels:
            self._start_preparation(layer, state)
        self._show_page("Preparing…")

    def _is_temporary_map_active(self) -> bool:
        active_layer = self._iface.activeLayer()
        if self._state is None or active_layer is None or not self.isVisible():
            return False
        return self.overlay.has_layer(active_layer.id())

    def _switch_to(self, state: _LayerState | None, title: str) -> None:
        self._abandon_tasks()
        self.overlay.clear()
        self._state = state
        self.title.setText(title)

    def _start_preparation(self, layer: QgsRasterLayer, state: _LayerState) -> None:
        collect_garbage()
        task = PreparationTask(layer, partial(self._receive_preparation, state))
        self._tasks.append(task)
        QgsApplication.taskManager().addTask(task)

    def _receive_preparation(self, state: _LayerState, outcome: Subject | str) -> None:
        """Show the prepared layer's panel, or the message that says why there is none."""
        if isinstance(outcome, str):
            self._show_page(outcome)
            return
        panel_class = _panel_class(outcome)
        panel = panel_class(state.layer_id, outcome, self.overlay)
        self._panels[state] = panel
        self._pages.addWidget(panel)
        for old_state in list(self._panels)[:-_MAX_PANELS]:
            self._close_panel(old_state)
        self._show_page("")

    def _show_page(self, message: str) -> None:
        """Show the current panel, or if there is none, the welcome page with this message."""
        panel = self.panel
        self.message.setText(message)
        if panel is None:
            self._pages.setCurrentWidget(self._welcome_page)
        else:
            self.overlay.follow(panel.layer, panel.subject.meaning)  # before the panel draws
            panel.resume()
            self._pages.setCurrentWidget(panel)
        self.export_menu.set_panel(panel)
        self.pick_button.setEnabled(panel is not None)
        for start_button in self.start_buttons:
            start_button.setVisible(self._state is None)
        if self._state is None:
            self._iface.mapCanvas().unsetMapTool(self.tool)

    def _abandon_tasks(self) -> None:
        # The task manager deletes a task that has finished, and any call on it would then fail.
        self._tasks = [task for task in self._tasks if not sip.isdeleted(task)]
        for task in self._tasks:
            task.abandon()

    def _close_panel(self, state: _LayerState) -> None:
        panel = self._panels.pop(state)
        self._pages.removeWidget(panel)
        panel.release()

    def _forget_layers(self, layer_ids: list[str]) -> None:
        """Close the panels of removed layers at once, before anything can ask for their layer."""
        for state in list(self._panels):
            if state.layer_id in layer_ids:
                self._close_panel(state)
        if self._state is not None and self._state.layer_id in layer_ids:
            self._abandon_tasks()
            self._state = None
            self._show_page("")
            self._follow_soon()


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


def _panel_class(subject: Subject) -> type[Panel]:
    """The panel that suits a subject. The panels need matplotlib, so they are imported late."""
    from .modes_panel import ModesPanel
    from .result_panel import ResultPanel
    from .rules_panel import RulesPanel
    from .som_panel import SomPanel
    from .stack_panel import StackPanel

    panel_by_content = {
        ReadyStack: StackPanel,
        ModesView: ModesPanel,
        SomView: SomPanel,
        RulesView: RulesPanel,
        Provenance: ResultPanel,
    }
    return panel_by_content[type(subject.content)]
