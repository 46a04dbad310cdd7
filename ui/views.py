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
from qgis.PyQt.QtCore import QObject, pyqtSignal, pyqtSlot

from ..algorithms.framework.layers import crs_text
from ..algorithms.framework.styles import STYLED_PROPERTY
from ..core.errors import TeleconnectError
from ..gis.geometry.crs import is_georeferenced
from ..maps.frames import Frame
from . import backdrop
from .debounced import single_shot_timer
from .projections import Projection
from .standins import StandIn, needs_stand_in

VIEWS = {
    "Pacific-centred": Projection(Frame("flat", 0, 360, -90, 90), name="Pacific-centred"),
    "Atlantic-centred": Projection(Frame("flat", -180, 180, -90, 90), name="Atlantic-centred"),
    "Equal Earth, Pacific": Projection(Frame("world", -30, 330, -90, 90), code="EPSG:8859"),
    "North polar": Projection(Frame("north polar", -180, 180, 0, 90), name="North polar"),
    "South polar": Projection(Frame("south polar", -180, 180, -90, 0), name="South polar"),
}
# The entries in the project's file: its CRS from before the view, and the user's choice of coasts.
_SCOPE = "teleconnect"
_HOME_CRS_KEY = "home_crs"
_COASTS_KEY = "coasts"
_NO_CRS = "none"


def _with_code(crs: QgsCoordinateReferenceSystem, name: str) -> QgsCoordinateReferenceSystem:
    """Register a CRS as one of the user's, as QGIS's dialogs and status bar know a CRS by code."""
    if crs.authid().startswith("EPSG"):
        return crs
    registry = QgsApplication.coordinateReferenceSystemRegistry()
    numbers = [entry.id for entry in registry.userCrsList() if entry.crs.toProj() == crs.toProj()]
    number = numbers[0] if numbers else registry.addUserCrs(crs, name)
    registered = QgsCoordinateReferenceSystem(f"USER:{number}")
    return registered if registered.isValid() else crs


def _view_name(crs: QgsCoordinateReferenceSystem) -> str:
    """The name of the view that has a CRS, or empty if none has."""
    definition = crs.toProj() if crs.isValid() and not crs.isGeographic() else ""
    for name, projection in VIEWS.items():
        if definition and definition == projection.crs.toProj():
            return name
    return ""


def _is_result_on_earth(layer: QgsMapLayer) -> bool:
    return bool(layer.customProperty(STYLED_PROPERTY)) and is_georeferenced(crs_text(layer.crs()))


class Views(QObject):
    """Hands the canvas stand-ins and a backdrop, and leaves the project's layers as they are.

    name: that of the current view, or empty if the project's CRS is not a view's.
    changed: emitted when the view or the coasts may have changed.
    """

    changed = pyqtSignal()

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self.name = ""
        self._iface = iface
        self._canvas = iface.mapCanvas()
        # The layers that QGIS means the canvas to draw, and the stand-ins by those layers' ids.
        self._layer_ids = [layer.id() for layer in self._canvas.layers()]
        self._stand_ins: dict[str, StandIn] = {}
        self._backdrop: list[QgsVectorLayer] = []
        self._setting_layers = False
        self._had_result = self._canvas_has_result()

        self._timer = single_shot_timer(self, self._redraw)
        self._canvas.layersChanged.connect(self._on_layers_changed)
        self._canvas.temporalRangeChanged.connect(self._redraw_soon)
        project = QgsProject.instance()
        project.cleared.connect(self._on_project_cleared)
        project.crsChanged.connect(self._follow_project)
        iface.projectRead.connect(self._follow_project)
        self._follow_project()

    @property
    def projection(self) -> Projection | None:
        """The projection of the current view, if there is one."""
        return VIEWS.get(self.name)

    @property
    def coasts(self) -> bool:
        """Whether coasts are drawn. Until the user chooses, they come with a view or a result."""
        project = QgsProject.instance()
        default = bool(self.name) or (self._had_result and project.crs().isValid())
        return bool(project.readBoolEntry(_SCOPE, _COASTS_KEY, default)[0])

    def show_coasts(self, visible: bool = True) -> None:
        """Switch the coasts on or off, and record the choice in the project."""
        QgsProject.instance().writeEntry(_SCOPE, _COASTS_KEY, int(visible))
        self._follow_project()

    def choose(self, name: str, layer: QgsMapLayer | None = None) -> None:
        """Switch to one of `VIEWS`, or with no name back to the earlier CRS. Zoom to the layer."""
        project = QgsProject.instance()
        if name:
            if not self.name:
                home = crs_text(project.crs())
                project.writeEntry(_SCOPE, _HOME_CRS_KEY, home if home else _NO_CRS)
            project.setCrs(_with_code(VIEWS[name].crs, name))
        elif self.name:
            home = project.readEntry(_SCOPE, _HOME_CRS_KEY, "EPSG:4326")[0]
            project.removeEntry(_SCOPE, _HOME_CRS_KEY)
            project.setCrs(QgsCoordinateReferenceSystem("" if home == _NO_CRS else home))
        self._follow_project()
        self._zoom_to(layer)

    def remove(self) -> None:
        """Give the canvas the project's layers back. Deleting this then ends its connections."""
        had_backdrop = bool(self._backdrop)
        self.name = ""
        self._backdrop = []
        self._redraw(force=had_backdrop)

    def _canvas_has_result(self) -> bool:
        return any(map(_is_result_on_earth, self._canvas.layers()))

    def _zoom_to(self, layer: QgsMapLayer | None) -> None:
        """Zoom to what the canvas draws of a layer, or failing that to the entire view."""
        extent = self.projection.extent() if self.projection else QgsRectangle()
        drawn = self._drawn_for(layer) if layer else None
        if drawn:
            settings = self._canvas.mapSettings()
            layer_extent = settings.layerExtentToOutputExtent(drawn, drawn.extent())
            if layer_extent.isFinite() and not layer_extent.isEmpty():
                extent = layer_extent
        if extent.isEmpty():
            self._canvas.zoomToFullExtent()
        else:
            extent.scale(1.05)
            self._canvas.setExtent(extent)
        self._canvas.refresh()

    def _drawn_for(self, layer: QgsMapLayer) -> QgsMapLayer | None:
        """A layer's stand-in, or the layer if it needs none. None if it needs one that it lacks."""
        if layer.id() in self._stand_ins:
            return self._stand_ins[layer.id()].layer
        if self.projection and needs_stand_in(layer):
            return None
        return layer

    @pyqtSlot()
    def _follow_project(self) -> None:
        """Take the view and the coasts from the project, and redraw."""
        crs = QgsProject.instance().crs()
        self.name = _view_name(crs)
        layers = backdrop.coasts_and_borders(self.projection, crs) if self.coasts else []
        if layers and self.projection:
            layers.append(backdrop.canvas_graticule(self.projection))
        previous = self._backdrop  # it stays alive until the canvas has its successor
        self._backdrop = layers
        self._redraw(force=bool(previous))
        self.changed.emit()

    @pyqtSlot()
    def _on_layers_changed(self) -> None:
        if self._setting_layers:
            return
        self._layer_ids = [layer.id() for layer in self._canvas.layers()]
        if not self._had_result and self._canvas_has_result():
            self._had_result = True
            self._follow_project()  # the first result brings the coasts
        else:
            self._redraw()

    @pyqtSlot()
    def _on_project_cleared(self) -> None:
        self._had_result = False
        self._follow_project()

    @pyqtSlot()
    def _redraw_soon(self) -> None:
        self._timer.start(0)

    def _redraw(self, force: bool = False) -> None:
        """Set the canvas's layers. Unless forced, leave a canvas that has nothing of ours."""
        if not (force or self.name or self._backdrop or self._stand_ins):
            return
        project_layers = map(QgsProject.instance().mapLayer, self._layer_ids)
        layers = [layer for layer in project_layers if layer is not None]
        spare = self._stand_ins
        self._stand_ins = {}
        self._setting_layers = True
        try:
            substitutes = [self._substitute(layer, spare) for layer in layers]
            visible = [layer for layer in substitutes if layer is not None]
            self._canvas.setLayers([*self._backdrop, *visible])
        finally:
            self._setting_layers = False
        for stand_in in spare.values():
            stand_in.close()
            sip.delete(stand_in)

    def _substitute(self, layer: QgsMapLayer, spare: dict[str, StandIn]) -> QgsMapLayer | None:
        """What to draw for a layer. A stand-in that still suits is taken out of `spare`."""
        if self.projection is None or not needs_stand_in(layer):
            return layer
        if layer.id() in spare and spare[layer.id()].projection == self.projection:
            stand_in = spare.pop(layer.id())
        else:
            stand_in = StandIn(layer, self.projection)
            stand_in.stale.connect(self._redraw_soon)
        self._stand_ins[layer.id()] = stand_in
        is_temporal = self._canvas.mapSettings().isTemporal()
        try:
            stand_in.update(layer, self._canvas.temporalRange() if is_temporal else None)
        except TeleconnectError as error:
            self._iface.messageBar().pushWarning("Teleconnect", str(error))
            return layer
        return stand_in.layer
