"""The parameters of *Map sheet* for what is on screen, and the sheet that they make."""

from __future__ import annotations

from collections.abc import Mapping
from tempfile import mkdtemp
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsRuleBasedRenderer,
    QgsVectorLayer,
)

from ...algorithms import provider
from ...algorithms.framework import settings
from ...algorithms.framework.missing import with_missing_codes
from ...algorithms.framework.sheet_options import SheetOptions
from ...algorithms.framework.sheets import make_sheet
from ...algorithms.framework.styles import RUN_PROPERTY
from ...algorithms.framework.values import read_value
from ...algorithms.impacts.mapsheet import MapSheet
from ...core.runtime.progress import SILENT, Progress
from ...core.runtime.workspace import Workspace
from ...gis.read.archives import unpacking_in
from ...maps.sheet import Sheet
from ..layer_bands import displayed_band
from ..panel import Panel
from ..standins import in_degrees
from ..subjects import SHEET_PROPERTY
from ..temporary_map import LIVE_PROPERTY

ALGORITHM_ID = f"{provider.ID}:mapsheet"
_MOST_UNASKED_FEATURES = 5000
# The sheet's projection for each view of the canvas.
_PROJECTIONS = {
    "Pacific-centred": "pacific",
    "Equal Earth, Pacific": "pacific",
    "Atlantic-centred": "atlantic",
    "North polar": "north polar",
    "South polar": "south polar",
}


def parameters_on_screen(panel: Panel, view: str) -> dict[str, Any]:
    """The parameters of the sheet of the map that a panel has on the canvas, in a view.

    A live map is replaced at the next click, so the sheet is made from a copy of it. The copy is
    among Processing's temporary files, from where History can repeat the run.
    """
    panel.pause()
    live_layer = panel.overlay.live_layer()
    if live_layer is None:
        return parameters_of_layer(panel.layer, view)
    folder = mkdtemp(prefix="sheet_", dir=QgsProcessingUtils.tempFolder())
    return {**parameters_of_layer(live_layer, view), "INPUT": panel.overlay.save_live_map(folder)}


def parameters_of_layer(layer: QgsMapLayer, view: str) -> dict[str, Any]:
    """The parameters of the sheet of a raster or a vector layer, as the canvas has it in a view."""
    parameters = {
        "INPUT": layer.id(),
        "PROJECTION": _PROJECTIONS.get(view, "auto") if in_degrees(layer) else "auto",
        "OVERLAY": [overlay.id() for overlay in _shapes_over(layer)],
    }
    if isinstance(layer, QgsRasterLayer) and layer.bandCount() > 1:
        parameters["BANDS"] = str(displayed_band(layer))
    return parameters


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


def project_context() -> QgsProcessingContext:
    """A context in which a parameter may name any layer of the project by its id."""
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    return context


class ParameterReader:
    """Reads parameters as a run of *Map sheet* does. Use it on the main thread only.

    definitions: the algorithm's input parameters, in the order of its dialog.
    labels: the label of each, by its name.
    """

    def __init__(self) -> None:
        self._algorithm = MapSheet()  # it owns the definitions
        self._algorithm.initAlgorithm()
        every_definition = self._algorithm.parameterDefinitions()
        self.definitions = [item for item in every_definition if not item.isDestination()]
        self.labels = {item.name(): item.description() for item in self.definitions}
        self._parameters: dict[str, Any] = {}
        self._values: dict[str, Any] = {}

    def read(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Each parameter's value as plain data, which a thread may use.

        Only what has changed is read again, as an overlay may have many features.
        """
        context = project_context()
        for definition in self.definitions:
            name = definition.name()
            if name not in self._values or parameters.get(name) != self._parameters[name]:
                self._values[name] = read_value(definition, parameters, context)
                self._parameters[name] = parameters.get(name)
        return with_missing_codes(self._values, self.definitions)


def sheet_of(values: Mapping[str, Any], progress: Progress = SILENT) -> Sheet:
    """The sheet that *Map sheet* draws for these values. Any thread may call this."""
    folder = QgsProcessingUtils.tempFolder()
    with unpacking_in(folder), Workspace(settings.memory_budget(), folder) as workspace:
        return make_sheet(values["INPUT"], SheetOptions.of(values), progress, workspace)
