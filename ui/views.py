"""The canvas's views of the globe. A view is the project's CRS, so it is saved with the project."""

from __future__ import annotations

from contextlib import suppress
from html import escape

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, Qt, pyqtSignal, pyqtSlot

from ..algorithms.framework.layers import crs_text
from ..algorithms.framework.styles import RUN_PROPERTY, STYLED_PROPERTY
from ..core.errors import TeleconnectError
from ..gis.geometry.crs import is_georeferenced
from ..maps.frames import Frame
from . import backdrop
from .debounced import single_shot_timer
from .projections import Projection
from .runs.tree import is_data
from .standins import LIVE_MAP, LIVE_PROPERTY, StandIn, needs_stand_in, would_streak

PACIFIC = "Pacific-centred"
ATLANTIC = "Atlantic-centred"
EQUAL_EARTH = "Equal Earth, Pacific"
NORTH_POLAR = "North polar"
SOUTH_POLAR = "South polar"
VIEWS = {
    PACIFIC: Projection(Frame("flat", 0, 360, -90, 90), name=PACIFIC),
    ATLANTIC: Projection(Frame("flat", -180, 180, -90, 90), name=ATLANTIC),
    EQUAL_EARTH: Projection(Frame("world", -30, 330, -90, 90), code="EPSG:8859"),
    NORTH_POLAR: Projection(Frame("north polar", -180, 180, 0, 90), name=NORTH_POLAR),
    SOUTH_POLAR: Projection(Frame("south polar", -180, 180, -90, 0), name=SOUTH_POLAR),
}
# The entries in the project's file.
_SCOPE = "teleconnect"
_HOME_CRS_KEY = "home_crs"  # its CRS from before the view
_AUTOMATIC_KEY = "automatic_view"  # the plugin set a view unasked, and has not ended it itself
_COASTS_KEY = "coasts"  # the user's choice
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


def _has_automatic_entry() -> bool:
    return bool(QgsProject.instance().readBoolEntry(_SCOPE, _AUTOMATIC_KEY, False)[0])


def _is_result_on_earth(layer: QgsMapLayer) -> bool:
    return bool(layer.customProperty(STYLED_PROPERTY)) and is_georeferenced(crs_text(layer.crs()))


def _to_draw(layers: list[QgsMapLayer]) -> list[QgsMapLayer]:
    """Under the explorer's map, no stack or result, whose colours would show through its gaps.

    Without that map, not its dots or its fill.
    """
    if not any(layer.customProperty(LIVE_PROPERTY) == LIVE_MAP for layer in layers):
        return [layer for layer in layers if not layer.customProperty(LIVE_PROPERTY)]
    return [layer for layer in layers if not (is_data(layer) or layer.customProperty(RUN_PROPERTY))]


class Views(QObject):
    """Hands the canvas stand-ins and a backdrop, and leaves the project's layers as they are.

    name: that of the current view, or empty if the project's CRS is not a view's.
    changed: emitted when the view or the coasts may have changed.
    layer_appeared: emitted with each layer of the project that comes onto the canvas.
    """

    changed = pyqtSignal()
    layer_appeared = pyqtSignal(QgsMapLayer)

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
        self._is_concealing = False  # whether the canvas lacks some of those layers
        self._backdrop_crs = QgsCoordinateReferenceSystem()
        self._had_result = any(map(_is_result_on_earth, self._layers()))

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
    def earlier_crs(self) -> QgsCoordinateReferenceSystem:
        """The project's CRS from before the view, or outside a view its present one."""
        project = QgsProject.instance()
        if not self.name:
            return project.crs()
        home = project.readEntry(_SCOPE, _HOME_CRS_KEY, "EPSG:4326")[0]
        return QgsCoordinateReferenceSystem("" if home == _NO_CRS else home)

    @property
    def is_automatic(self) -> bool:
        """Whether the project is in a view that the plugin has set unasked."""
        return bool(self.name) and _has_automatic_entry()

    @property
    def was_undone(self) -> bool:
        """Whether the user has left such a view, by whatever means, and has chosen none since."""
        return not self.name and _has_automatic_entry()

    @property
    def coasts(self) -> bool:
        """Whether coasts are drawn. Until the user chooses, they come with a view or a result."""
        project = QgsProject.instance()
        default = bool(self.name) or (self._had_result and self._crs_of_map().isValid())
        return bool(project.readBoolEntry(_SCOPE, _COASTS_KEY, default)[0])

    def show_coasts(self, visible: bool = True) -> None:
        """Switch the coasts on or off, and record the choice in the project."""
        QgsProject.instance().writeEntry(_SCOPE, _COASTS_KEY, int(visible))
        self._follow_project()

    def choose(self, name: str, automatic: bool = False) -> None:
        """Switch to one of `VIEWS`, or with no name back to the earlier CRS.

        automatic: whether the user has not asked for it.
        """
        project = QgsProject.instance()
        earlier_crs = self.earlier_crs
        if name and automatic:
            project.writeEntry(_SCOPE, _AUTOMATIC_KEY, 1)
        elif name or automatic:
            project.removeEntry(_SCOPE, _AUTOMATIC_KEY)
        if name:
            project.writeEntry(_SCOPE, _HOME_CRS_KEY, crs_text(earlier_crs) or _NO_CRS)
            project.setCrs(_with_code(VIEWS[name].crs, name))
        elif self.name:
            project.removeEntry(_SCOPE, _HOME_CRS_KEY)
            project.setCrs(earlier_crs)
        self._follow_project()

    def remove(self) -> None:
        """Give the canvas the project's layers back. Deleting this then ends its connections."""
        had_backdrop = bool(self._backdrop)
        self.name = ""
        self._backdrop = []
        self._redraw(force=had_backdrop)

    def _layers(self) -> list[QgsMapLayer]:
        """Those that QGIS means the canvas to draw, from the top."""
        layers = map(QgsProject.instance().mapLayer, self._layer_ids)
        return [layer for layer in layers if layer is not None]

    def _crs_of_map(self) -> QgsCoordinateReferenceSystem:
        """The project's. Without one, QGIS draws a result as it is, so it is then the result's."""
        crs = QgsProject.instance().crs()
        results = list(filter(_is_result_on_earth, self._layers()))
        return results[0].crs() if results and not crs.isValid() else crs

    @pyqtSlot()
    def _follow_project(self) -> None:
        """Take the view and the coasts from the project, and redraw."""
        self.name = _view_name(QgsProject.instance().crs())
        self._backdrop_crs = self._crs_of_map()
        layers = []
        if self.coasts:
            layers = backdrop.coasts_and_borders(self.projection, self._backdrop_crs)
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
        earlier_ids = self._layer_ids
        self._layer_ids = [layer.id() for layer in self._canvas.layers()]
        layers = self._layers()
        is_first_result = not self._had_result and any(map(_is_result_on_earth, layers))
        self._had_result = self._had_result or is_first_result
        if is_first_result or self._crs_of_map() != self._backdrop_crs:
            self._follow_project()  # the first result brings the coasts
        else:
            self._redraw()
        for layer in layers:
            if layer.id() not in earlier_ids:
                self.layer_appeared.emit(layer)

    @pyqtSlot()
    def _on_project_cleared(self) -> None:
        if self.name:  # QGIS would leave the canvas in the view
            self._canvas.setDestinationCrs(QgsProject.instance().crs())
        self._had_result = False
        self._follow_project()

    @pyqtSlot()
    def _redraw_soon(self) -> None:
        self._timer.start(0)

    def _redraw(self, force: bool = False) -> None:
        """Set the canvas's layers. Unless forced, leave a canvas that has nothing of ours."""
        if self._is_concealing:  # the canvas has told nothing if one of those was switched off
            checked_layers = QgsProject.instance().layerTreeRoot().checkedLayers()
            self._layer_ids = [layer.id() for layer in self._layers() if layer in checked_layers]
        layers = _to_draw(self._layers())
        was_concealing = self._is_concealing
        self._is_concealing = len(layers) < len(self._layers())
        has_ours = self.name or self._backdrop or self._stand_ins
        if not (force or has_ours or was_concealing or self._is_concealing):
            return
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
        if self.projection is None:
            return layer
        if isinstance(layer, QgsVectorLayer) and layer.isEditable():
            with suppress(TypeError):  # it is connected already
                layer.editingStopped.connect(self._redraw_soon, Qt.ConnectionType.UniqueConnection)
            return layer
        if not (needs_stand_in(layer) or would_streak(layer, self.projection)):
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
            self._iface.messageBar().pushWarning("Teleconnect", escape(str(error)))
            return layer
        return stand_in.layer
