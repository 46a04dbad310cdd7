"""From what the canvas shows to the parameters of *Map sheet*."""

from __future__ import annotations

from tempfile import mkdtemp
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsMapSettings,
    QgsMeshLayer,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsRuleBasedRenderer,
    QgsVectorLayer,
)

from ...algorithms.framework.styles import RUN_PROPERTY
from ..layer_bands import drawn_band
from ..panel import Panel
from ..standins import LIVE_PROPERTY, in_degrees
from ..subjects import SHEET_PROPERTY, source_of
from ..views import ATLANTIC, EQUAL_EARTH, NORTH_POLAR, PACIFIC, SOUTH_POLAR

_MOST_UNASKED_FEATURES = 5000
# The sheet's projection for each view of the canvas.
_PROJECTIONS = {
    PACIFIC: "pacific",
    EQUAL_EARTH: "pacific",
    ATLANTIC: "atlantic",
    NORTH_POLAR: "north polar",
    SOUTH_POLAR: "south polar",
}


def parameters_of_panel(panel: Panel, view: str, canvas: QgsMapSettings) -> dict[str, Any]:
    """As `parameters_of_layer`, for a panel's live map if one shows, and else for its layer.

    A live map is replaced at the next click, so the sheet is made from a copy of it. The copy is
    among Processing's temporary files, from where History can repeat the run.
    """
    panel.pause()
    live_layer = panel.overlay.live_layer()
    if live_layer is None:
        return {**parameters_of_layer(panel.layer, view, canvas), **panel.sheet_parameters()}
    folder = mkdtemp(prefix="sheet_", dir=QgsProcessingUtils.tempFolder())
    copy = panel.overlay.save_live_map(folder)
    return {**parameters_of_layer(live_layer, view, canvas), "INPUT": copy}


def parameters_of_layer(layer: QgsMapLayer, view: str, canvas: QgsMapSettings) -> dict[str, Any]:
    """The parameters of the sheet of a raster, mesh or vector layer, as the canvas draws it.

    view: the name of the view that the user has chosen, if any.
    canvas: its settings, which hold the time of the Temporal Controller.
    """
    parameters = {
        "INPUT": layer.id(),
        "PROJECTION": _PROJECTIONS.get(view, "auto") if in_degrees(layer) else "auto",
        "OVERLAY": [overlay.id() for overlay in _shapes_over(layer)],
    }
    if isinstance(layer, QgsMeshLayer):
        parameters["INPUT"] = source_of(layer).uri
        parameters["BANDS"] = str(_band_of_mesh(layer, canvas))
    elif isinstance(layer, QgsRasterLayer) and layer.bandCount() > 1:
        parameters["BANDS"] = str(drawn_band(layer, canvas))
    return parameters


def _band_of_mesh(mesh: QgsMeshLayer, canvas: QgsMapSettings) -> int:
    """The number, from 1, of the time step that a mesh draws."""
    if canvas.isTemporal() and mesh.temporalProperties().isActive():
        index = mesh.activeScalarDatasetAtTime(canvas.temporalRange())
    else:
        index = mesh.staticScalarDatasetIndex()
    return max(int(index.dataset()), 0) + 1


def _shapes_over(layer: QgsMapLayer) -> list[QgsVectorLayer]:
    """The vector layers that the canvas draws over a layer, and that suit a sheet of any band."""
    root = QgsProject.instance().layerTreeRoot()
    order = root.layerOrder()
    layers_above = order[: order.index(layer)] if layer in order else []
    shapes = [other for other in layers_above if isinstance(other, QgsVectorLayer)]
    return [other for other in shapes if root.findLayer(other).isVisible() and _suits_sheet(other)]


def _suits_sheet(layer: QgsVectorLayer) -> bool:
    """Whether it is quick to read, and does not belong to one band.

    Those of our layers that follow the band do so by rules: the centres of action, and the dots and
    marks that a sheet takes from the result itself.
    """
    if layer.customProperty(SHEET_PROPERTY) or layer.customProperty(LIVE_PROPERTY):
        return False
    if layer.customProperty(RUN_PROPERTY) and isinstance(layer.renderer(), QgsRuleBasedRenderer):
        return False
    return bool(0 < layer.featureCount() <= _MOST_UNASKED_FEATURES)
