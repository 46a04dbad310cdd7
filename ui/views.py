"""The canvas's views of the globe. A view is the project's CRS, so it is saved with the project."""

from __future__ import annotations

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal, pyqtSlot

from ..algorithms.framework.layers import crs_text
from ..algorithms.framework.styles import STYLED_PROPERTY
from ..core.errors import TeleconnectError
from ..gis.geometry.crs import is_earthly
from ..maps.frames import Frame
from . import backdrop
from .projections import Projection
from .standins import StandIn, needs_one

VIEWS = {
    name: Projection(frame, code=code, name="" if code else name)
    for name, frame, code in (
        ("Pacific-centred", Frame("flat", 0, 360, -90, 90), ""),
        ("Atlantic-centred", Frame("flat", -180, 180, -90, 90), ""),
        ("Equal Earth, Pacific", Frame("world", -30, 330, -90, 90), "EPSG:8859"),
        ("North polar", Frame("north polar", -180, 180, 0, 90), ""),
        ("South polar", Frame("south polar", -180, 180, -90, 0), ""),
    )
}
_SCOPE, _HOME, _COASTS, _NONE = "teleconnect", "home_crs", "coasts", "none"


def _with_code(crs: QgsCoordinateReferenceSystem, name: str) -> QgsCoordinateReferenceSystem:
    """As one of the user's custom CRSs, since QGIS's dialogs and status bar know a CRS by code."""
    if crs.authid().startswith("EPSG"):
        return crs
    registry = QgsApplication.coordinateReferenceSystemRegistry()
    known = [one.id for one in registry.userCrsList() if one.crs.toProj() == crs.toProj()]
    number = known[0] if known else registry.addUserCrs(crs, name)
    coded = QgsCoordinateReferenceSystem(f"USER:{number}")
    return coded if coded.isValid() else crs


def _is_placed_result(layer: QgsMapLayer) -> bool:
    return bool(layer.customProperty(STYLED_PROPERTY)) and is_earthly(crs_text(layer.crs()))


class Views(QObject):
    """Hands the canvas stand-ins and a backdrop, and leaves the project's layers as they are."""

    changed = pyqtSignal()

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self._iface, self._canvas, self._busy = iface, iface.mapCanvas(), False
        self.name, self._wanted = "", [layer.id() for layer in self._canvas.layers()]
        self._stand_ins: dict[str, StandIn] = {}
        self._backdrop: list[QgsVectorLayer] = []
        self._had_result = any(map(_is_placed_result, self._canvas.layers()))
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._draw)
        self._canvas.layersChanged.connect(self._take_layers)
        self._canvas.temporalRangeChanged.connect(self._soon)
        project = QgsProject.instance()
        project.cleared.connect(self._start_afresh)
        for signal in (project.crsChanged, iface.projectRead):
            signal.connect(self._read_project)
        self._read_project()

    @property
    def projection(self) -> Projection | None:
        return VIEWS.get(self.name)

    @property
    def coasts(self) -> bool:
        """Until the user chooses, they come with a view or with the project's first result."""
        project = QgsProject.instance()
        usual = bool(self.name) or (self._had_result and project.crs().isValid())
        return bool(project.readBoolEntry(_SCOPE, _COASTS, usual)[0])

    def show_coasts(self, shown: bool = True) -> None:
        QgsProject.instance().writeEntry(_SCOPE, _COASTS, int(shown))
        self._read_project()

    def choose(self, name: str, layer: QgsMapLayer | None = None) -> None:
        """One of `VIEWS`, or with no name the CRS from before. It then frames the `layer`."""
        project = QgsProject.instance()
        if name:
            if not self.name:
                project.writeEntry(_SCOPE, _HOME, crs_text(project.crs()) or _NONE)
            project.setCrs(_with_code(VIEWS[name].crs, name))
        elif self.name:
            home = project.readEntry(_SCOPE, _HOME, "EPSG:4326")[0]
            project.removeEntry(_SCOPE, _HOME)
            project.setCrs(QgsCoordinateReferenceSystem("" if home == _NONE else home))
        self._read_project()
        self._frame(layer)

    def _frame(self, layer: QgsMapLayer | None) -> None:
        own = self._stand_ins.get(layer.id()) if layer else None
        box = self.projection.extent() if self.projection else QgsRectangle()
        if (
            drawn := own.layer
            if own
            else None
            if self.projection and layer and needs_one(layer)
            else layer
        ):
            whole, box = (
                box,
                self._canvas.mapSettings().layerExtentToOutputExtent(drawn, drawn.extent()),
            )
            box = box if box.isFinite() and not box.isEmpty() else whole
        if box.isEmpty():
            self._canvas.zoomToFullExtent()
        else:
            box.scale(1.05)
            self._canvas.setExtent(box)
        self._canvas.refresh()

    @pyqtSlot()
    def _read_project(self) -> None:
        crs = QgsProject.instance().crs()
        text = crs.toProj() if crs.isValid() and not crs.isGeographic() else ""
        self.name = next((n for n, one in VIEWS.items() if text and text == one.crs.toProj()), "")
        layers = backdrop.coasts(self.projection, crs) if self.coasts else []
        if layers and self.projection:
            layers.append(backdrop.graticule(self.projection))
        before, self._backdrop = self._backdrop, layers
        self._draw(bool(before))
        self.changed.emit()

    @pyqtSlot()
    def _take_layers(self) -> None:
        if not self._busy:
            self._wanted = [layer.id() for layer in self._canvas.layers()]
            if self._had_result or not any(map(_is_placed_result, self._canvas.layers())):
                self._draw()
            else:
                self._had_result = True
                self._read_project()

    @pyqtSlot()
    def _start_afresh(self) -> None:
        self._had_result = False
        self._read_project()

    @pyqtSlot()
    def _soon(self) -> None:
        self._timer.start(0)

    def _draw(self, anyway: bool = False) -> None:
        if not (anyway or self.name or self._backdrop or self._stand_ins):
            return
        layers = [
            one for one in map(QgsProject.instance().mapLayer, self._wanted) if one is not None
        ]
        before, self._stand_ins, self._busy = self._stand_ins, {}, True
        try:
            drawn = [self._drawn(layer, before) for layer in layers]
            self._canvas.setLayers([*self._backdrop, *(one for one in drawn if one is not None)])
        finally:
            self._busy = False
        for unused in before.values():
            unused.close()
            sip.delete(unused)

    def _drawn(self, layer: QgsMapLayer, before: dict[str, StandIn]) -> QgsMapLayer | None:
        if self.projection is None or not needs_one(layer):
            return layer
        if layer.id() in before and before[layer.id()].projection == self.projection:
            own = before.pop(layer.id())
        else:
            own = StandIn(layer, self.projection)
            own.stale.connect(self._soon)
        self._stand_ins[layer.id()] = own
        timed = self._canvas.mapSettings().isTemporal()
        try:
            own.update(layer, self._canvas.temporalRange() if timed else None)
        except TeleconnectError as error:
            self._iface.messageBar().pushWarning("Teleconnect", str(error))
            return layer
        return own.layer

    def remove(self) -> None:
        """Deleting it then ends its connections."""
        had, self.name, self._backdrop = bool(self._backdrop), "", []
        self._draw(had)
