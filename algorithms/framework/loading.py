"""Naming, ordering and styling the outputs that the user asked QGIS to load."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from qgis.core import (
    QgsDataProvider,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
)
from qgis.PyQt.QtXml import QDomDocument

from ...gis.read.file_lists import RASTER_SUFFIXES
from ...gis.read.vectors import layer_name
from .layers import is_bare_geopackage

Placing = Callable[[QgsMapLayer, Any], None]  # takes a loaded layer and its project, if any


def is_raster_file(path: str) -> bool:
    """Return whether a path ends as a raster's does. The file is not opened."""
    return path.lower().endswith(tuple(RASTER_SUFFIXES))


def layer_hint(path: str) -> object:
    """Return the hint that tells QGIS what type of layer a file holds.

    Without one, QGIS first tries a raster as a vector layer and logs a warning.
    """
    hints = QgsProcessingUtils.LayerHint
    return hints.Raster if is_raster_file(path) else hints.UnknownType


def apply_style(layer: QgsMapLayer, qml: str) -> None:
    """Give a layer the style in a QML text, and redraw it."""
    document = QDomDocument()
    document.setContent(qml)
    layer.importNamedStyle(document)
    layer.triggerRepaint()


class _Styler(QgsProcessingLayerPostProcessorInterface):
    """Styles an output's layer and places it in the layer tree, once QGIS has loaded it."""

    def __init__(self, qml: str, place: Placing) -> None:
        super().__init__()
        self._qml = qml
        self._place: Placing | None = place

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        if is_bare_geopackage(layer):
            # With a bare path, the layer would turn to another table once the file has several.
            path = layer.source()
            source = f"{path}|layername={layer_name(path)}"
            layer.setDataSource(source, layer.name(), "ogr", QgsDataProvider.ProviderOptions())
        if self._qml:
            apply_style(layer, self._qml)
        if self._place is not None:
            self._place(layer, context.project())
        # This object lives on in `_stylers`, and must not keep the run's inputs alive.
        self._qml = ""
        self._place = None


# QGIS does not keep the Python side of a post-processor alive, and a batch loads its layers late.
_stylers: deque[_Styler] = deque(maxlen=10_000)


def present(
    context: QgsProcessingContext,
    destination: str,
    title: str,
    qml: str,
    height: int,
    place: Placing,
) -> None:
    """Have an output named, styled and placed when QGIS loads it, if it is to be loaded.

    title: the layer's name. An empty one keeps the name that a model gave.
    height: its place among the run's layers, of which the greater lie on top.
    place: called with the layer once it has its style.
    """
    if not context.willLoadLayerOnCompletion(destination):
        return
    details = context.layerToLoadOnCompletionDetails(destination)
    if title:
        details.name = title
    if hasattr(details, "layerSortKey"):  # from QGIS 3.32
        details.layerSortKey = height
    styler = _Styler(qml, place)
    _stylers.append(styler)
    details.setPostProcessor(styler)


def load_like(context: QgsProcessingContext, path: str, main_path: str) -> None:
    """Have QGIS load a further file if it is to load the declared output at `main_path`."""
    if not context.willLoadLayerOnCompletion(main_path):
        return
    main = context.layerToLoadOnCompletionDetails(main_path)
    details = QgsProcessingContext.LayerDetails(
        main.name, main.project, main.outputName, layer_hint(path)
    )
    context.addLayerToLoadOnCompletion(path, details)


def redirect(context: QgsProcessingContext, destination: str, written: str) -> None:
    """Have QGIS load what was written in place of what it expects; nothing, if that is empty."""
    if destination == written or not context.willLoadLayerOnCompletion(destination):
        return
    layers_to_load = context.layersToLoadOnCompletion()
    details = layers_to_load.pop(destination)
    if written:
        layers_to_load[written] = details
    context.setLayersToLoadOnCompletion(layers_to_load)


def load_file(context: QgsProcessingContext, path: str, output: str, value: object) -> None:
    """Have QGIS load a file output, for which dialogs offer no 'open afterwards' box.

    It goes to the project that the parameter's `value` names. If that names none, it goes to the
    current project, except in a model.
    """
    project = getattr(value, "destinationProject", None)
    is_in_model = context.expressionContext().hasVariable("model_name")
    if not project and not is_in_model:
        project = context.project()
    if project is not None:
        details = QgsProcessingContext.LayerDetails(output, project, output, layer_hint(path))
        context.addLayerToLoadOnCompletion(path, details)
