"""The explorer: a dock that shows the panel that suits the active layer."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace
from functools import partial

from qgis.core import QgsApplication, QgsMapLayer, QgsProject, QgsRasterLayer
from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import (
    QFileDialog,
    QHBoxLayout,
    QStackedWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ..algorithms.framework.layers import raster_source
from ..core.formats.companion import ModesView, RulesView, SomView
from ..core.stats.exploring import ReadyStack
from ..gis.geometry.shapes import Place
from ..gis.read.reader import split_uri
from .canvas import Overlay, PickTool
from .panel import Panel, button, label, open_dialog
from .subjects import Preparing, Subject, explorable

_STARTS = (
    ("Make sample data…", "sampledata"),
    ("Download climate data…", "download"),
    ("Find teleconnections (SATA)…", "sata"),
    ("Sort correlation maps (SOM)…", "correlationsom"),
    ("Map ENSO patterns (EOMSAP)…", "eomsap"),
)
_PANELS_KEPT = 3  # each stack's panel holds the stack, so that going back to it is instant


class Explorer(QgsDockWidget):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__("Teleconnect Explorer", iface.mainWindow())
        self.setObjectName("TeleconnectExplorer")
        self._iface, self.overlay = iface, Overlay(iface)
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
        bar = QHBoxLayout()
        self.picking, self._export, coasts = tools = [QToolButton() for _ in range(3)]
        for tool, text, tip, action in zip(
            tools,
            ("Pick", "Export…", "Coasts"),
            (
                "Click or drag on the map",
                "Save the plot as PNG or SVG, or its data as CSV",
                "Add country outlines",
            ),
            (self._toggle_tool, self._export_plot, self.overlay.add_coastlines),
        ):
            tool.setText(text)
            tool.setToolTip(tip)
            tool.clicked.connect(lambda _=False, action=action: action())
            bar.addWidget(tool)
        bar.addStretch()
        self.picking.setCheckable(True)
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
        self._panels[self._key] = _panel_class(outcome)(str(self._key[0]), outcome, self.overlay)
        self._pages.addWidget(self._panels[self._key])
        for key in list(self._panels)[:-_PANELS_KEPT]:
            self._close(key)
        self._show("")

    def _show(self, message: str) -> None:
        panel = self.panel
        self.message.setText(message)
        self._pages.setCurrentWidget(panel or self._welcome)
        for start in self.starts:
            start.setVisible(not self._key)
        self._export.setEnabled(hasattr(panel, "plot"))
        self.picking.setEnabled(bool(panel and panel.picks))
        if not self.picking.isEnabled() and (panel or not self._key):
            self._iface.mapCanvas().unsetMapTool(self.tool)

    def _toggle_tool(self) -> None:
        canvas = self._iface.mapCanvas()
        (canvas.unsetMapTool if canvas.mapTool() is self.tool else canvas.setMapTool)(self.tool)

    def _pick(self, place: Place) -> None:
        if self.panel is not None and self.panel.picks:
            self.panel.pick(place)

    def _export_plot(self) -> None:
        from .plot import FORMATS

        panel, filters = (
            self.panel,
            {f"{name} (*{suffix})": suffix for suffix, name in FORMATS.items()},
        )
        if panel is None or panel.plot.empty:
            self._iface.messageBar().pushInfo("Teleconnect", "Click the map first, to get a plot.")
            return
        dialog = QFileDialog(self, "Export the plot", "", ";;".join(filters))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(".png")
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
        if dialog.exec():
            with panel.explaining():
                panel.plot.export(dialog.selectedFiles()[0])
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


def _state(layer: QgsRasterLayer) -> tuple[object, ...]:
    """What a preparation depends on, the layer's id first."""
    changed = 0.0
    with suppress(OSError):
        changed = os.path.getmtime(split_uri(layer.source())[0])
    return layer.id(), changed, repr(replace(raster_source(layer), name=""))


def _panel_class(subject: Subject) -> type[Panel]:
    """Imported only now, since they need matplotlib."""
    from .modes_panel import ModesPanel
    from .rules_panel import RulesPanel
    from .som_panel import SomPanel
    from .stack_panel import StackPanel

    kinds = {
        ReadyStack: StackPanel,
        ModesView: ModesPanel,
        SomView: SomPanel,
        RulesView: RulesPanel,
    }
    return kinds[type(subject.content)]
