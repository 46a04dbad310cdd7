"""The explorer: a dock that shows the panel that suits the active layer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from qgis.core import QgsApplication, QgsMapLayer, QgsProject, QgsRasterLayer
from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import (
    QFileDialog,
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
from .bands import Bands
from .canvas import Overlay, PickTool
from .debounced import collect_garbage
from .panel import Panel, button, label, open_dialog
from .standins import modified_time
from .subjects import Preparing, Subject, explorable
from .views import VIEWS, Views

_STARTS = (
    ("Make sample data…", "sampledata"),
    ("Download climate data…", "download"),
    ("Find teleconnections (SATA)…", "sata"),
    ("Sort correlation maps (SOM)…", "correlationsom"),
    ("Map patterns during events (EOMSAP)…", "eomsap"),
)
_PANELS_KEPT = 3  # each stack's panel holds the stack, so that going back to it is instant


class Explorer(QgsDockWidget):
    def __init__(self, iface: QgisInterface, views: Views) -> None:
        super().__init__("Teleconnect Explorer", iface.mainWindow())
        self.setObjectName("TeleconnectExplorer")
        self._iface, self.views, self.overlay = iface, views, Overlay(iface, views)
        self._panels: dict[tuple[object, ...], Panel] = {}
        self._key: tuple[object, ...] = ()
        self._tasks: list[Preparing] = []
        self.tool = PickTool(iface.mapCanvas())
        self.tool.picked.connect(self._pick)
        # Layers come and go in bursts; follow once the project has settled.
        self._settling = QTimer(self)
        self._settling.setSingleShot(True)
        self._settling.timeout.connect(self._follow)
        self._build()
        self._show_view()
        views.changed.connect(self._show_view)
        iface.currentLayerChanged.connect(self._follow_soon)
        QgsProject.instance().layersRemoved.connect(self._forget)
        self.openedStateChanged.connect(self._follow_soon)
        self.visibilityChanged.connect(self._follow_soon)

    def _build(self) -> None:
        self.title, self.message, self._pages = label(), label(), QStackedWidget()
        self.title.setStyleSheet("font-weight: bold")
        self._welcome = QWidget()
        column = QVBoxLayout(self._welcome)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.message)
        self.starts = [button(text, partial(open_dialog, name)) for text, name in _STARTS]
        for start in self.starts:
            column.addWidget(start)
        column.addStretch()
        self._pages.addWidget(self._welcome)
        self.picking = _tool("Pick", "Click or drag on the map", self._toggle_tool)
        self.coasts = _tool(
            "Coasts",
            "Draw coasts and borders, and in a view a graticule",
            lambda: self.views.show_coasts(self.coasts.isChecked()),
        )
        self.view_menu, self.export_menu = QMenu(self), QMenu(self)
        for name in (*VIEWS, ""):
            action = self.view_menu.addAction(name or "Back to the earlier CRS")
            action.setCheckable(bool(name))
            action.triggered.connect(lambda _=False, name=name: self._choose_view(name))
        self.view_menu.insertSeparator(action)
        self._sheets = [
            self.export_menu.addAction(text, slot)
            for text, slot in (
                ("Map sheet as PDF, SVG or PNG…", self._open_mapsheet),
                ("Map sheet as a print layout", self._open_layout),
            )
        ]
        self._export = self.export_menu.addAction("Plot as PNG, SVG or CSV…", self._export_plot)
        bar = QHBoxLayout()
        for tool in (
            self.picking,
            self.coasts,
            _tool(
                "View",
                "Centre the map on an ocean or a pole. It sets the project's CRS",
                self.view_menu,
            ),
            _tool("Export", "Save the map or the plot", self.export_menu),
        ):
            bar.addWidget(tool)
        bar.addStretch()
        self.tool.setButton(self.picking)
        body = QWidget()
        column = QVBoxLayout(body)
        column.setContentsMargins(6, 6, 6, 6)
        column.addWidget(self.title)
        column.addLayout(bar)
        column.addWidget(self._pages, 1)
        self.setWidget(body)

    @property
    def panel(self) -> Panel | None:
        return self._panels.get(self._key)

    def _follow_soon(self, *_: object) -> None:
        self._settling.start(0)

    def _follow(self) -> None:
        active: QgsMapLayer | None = self._iface.activeLayer()
        if (
            self._key
            and self.isVisible()
            and active is not None
            and active.id() in (self.overlay.map.layer_id, self.overlay.veil.layer_id)
        ):
            return
        layer = explorable(active) if self.isVisible() else None
        key = _state(layer) if layer is not None else ()
        if key and key == self._key:
            return
        self._abandon_tasks()
        self.overlay.clear()
        self._key = key
        self.title.setText(layer.name() if layer is not None else "Teleconnect")
        if key and key not in self._panels:
            collect_garbage()
            self._tasks.append(Preparing(layer, self._prepared))
            QgsApplication.taskManager().addTask(self._tasks[-1])
        self._show(
            "Preparing…"
            if key
            else "Select a stack or a result in the Layers panel, or start here."
        )

    def _prepared(self, outcome: Subject | str) -> None:
        if isinstance(outcome, str):
            self._show(outcome)
            return
        panel = _panel_class(outcome)(str(self._key[0]), outcome, self.overlay)
        if isinstance(outcome.content, RulesView):
            panel.bands = Bands(panel.layer_id, outcome)
            panel.rows.insertWidget(0, panel.bands)
        self._panels[self._key] = panel
        self._pages.addWidget(panel)
        for key in list(self._panels)[:-_PANELS_KEPT]:
            self._close(key)
        self._show("")

    def _show(self, message: str) -> None:
        panel = self.panel
        self.message.setText(message)
        if panel is not None:
            self.overlay.follow(panel.layer, panel.subject.meaning)
            panel.resume()
        for action in self._sheets:
            action.setEnabled(panel is not None)
        self._pages.setCurrentWidget(panel or self._welcome)
        for start in self.starts:
            start.setVisible(not self._key)
        self._export.setEnabled(hasattr(panel, "plot"))
        self.picking.setEnabled(panel is not None)
        if not self._key:
            self._iface.mapCanvas().unsetMapTool(self.tool)

    def _toggle_tool(self) -> None:
        canvas = self._iface.mapCanvas()
        (canvas.unsetMapTool if canvas.mapTool() is self.tool else canvas.setMapTool)(self.tool)

    def _pick(self, place: Place) -> None:
        if self.panel is not None:
            self.panel.pick(place)

    def _show_view(self) -> None:
        self.coasts.setChecked(self.views.coasts)
        *choices, _, back = self.view_menu.actions()
        for action, name in zip(choices, VIEWS):
            action.setChecked(name == self.views.name)
        back.setEnabled(bool(self.views.name))

    def _choose_view(self, name: str) -> None:
        self.views.choose(name, self.panel.layer if self.panel else self._iface.activeLayer())

    def _open_mapsheet(self) -> None:
        from .layout import sheet_parameters

        if (panel := self.panel) is not None:
            open_dialog(
                "mapsheet", {"INPUT": panel.layer, **sheet_parameters(panel.layer, self.views.name)}
            )

    def _open_layout(self) -> None:
        from .layout import add_layout

        if (panel := self.panel) is not None:
            with panel.explaining():
                layout, folder = add_layout(panel.layer, self.views.name)
                panel.status.setText(f"The layout's layers are saved in {folder}.")
                self._iface.openLayoutDesigner(layout)

    def _export_plot(self) -> None:
        from .plot import FORMATS

        panel, filters = (
            self.panel,
            {f"{name} (*{suffix})": suffix for suffix, name in FORMATS.items()},
        )
        if panel is None or (plot := panel.exported).empty:
            self._iface.messageBar().pushInfo("Teleconnect", "Click the map first, to get a plot.")
            return
        dialog = QFileDialog(self, "Export the plot", "", ";;".join(filters))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(".png")
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
        if dialog.exec():
            with panel.explaining():
                plot.export(dialog.selectedFiles()[0])
        dialog.deleteLater()

    def _abandon_tasks(self) -> None:
        self._tasks = [task for task in self._tasks if not sip.isdeleted(task)]
        for task in self._tasks:
            task.abandon()

    def _close(self, key: tuple[object, ...]) -> None:
        panel = self._panels.pop(key)
        self._pages.removeWidget(panel)
        panel.release()

    def _forget(self, layer_ids: list[str]) -> None:
        for key in [key for key in self._panels if key[0] in layer_ids]:
            self._close(key)
        if self._key and self._key[0] in layer_ids:
            self._abandon_tasks()
            self._key = ()
            self._show("")
            self._follow_soon()

    def shut_down(self) -> None:
        self._iface.currentLayerChanged.disconnect(self._follow_soon)
        QgsProject.instance().layersRemoved.disconnect(self._forget)
        self.views.changed.disconnect(self._show_view)
        self.blockSignals(True)
        self._settling.stop()
        self._abandon_tasks()
        for task in self._tasks:
            task.waitForFinished(5000)
        for key in list(self._panels):
            self._close(key)
        self._iface.mapCanvas().unsetMapTool(self.tool)
        sip.delete(self.tool)
        self.overlay.remove()


def _tool(text: str, tip: str, action: Callable[[], None] | QMenu) -> QToolButton:
    """A switch, or a button that opens a menu."""
    tool = QToolButton()
    tool.setText(text)
    tool.setToolTip(tip)
    if isinstance(action, QMenu):
        tool.setMenu(action)
        tool.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    else:
        tool.setCheckable(True)
        tool.clicked.connect(lambda: action())
    return tool


def _state(layer: QgsRasterLayer) -> tuple[object, ...]:
    """What a preparation depends on, the layer's id first."""
    return layer.id(), modified_time(layer), repr(replace(raster_source(layer), name=""))


def _panel_class(subject: Subject) -> type[Panel]:
    """Imported only now, since they need matplotlib."""
    from .modes_panel import ModesPanel
    from .result_panel import ResultPanel
    from .rules_panel import RulesPanel
    from .som_panel import SomPanel
    from .stack_panel import StackPanel

    kinds = {
        ReadyStack: StackPanel,
        ModesView: ModesPanel,
        SomView: SomPanel,
        RulesView: RulesPanel,
        Provenance: ResultPanel,
    }
    return kinds[type(subject.content)]
