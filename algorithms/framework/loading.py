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

Placing = Callable[[QgsMapLayer, Any], None]  # given a loaded layer and its project, if any


def is_raster_file(path: str) -> bool:
    return path.lower().endswith(tuple(RASTER_SUFFIXES))


def layer_hint(path: str) -> object:
    """Without one, QGIS first tries a raster as a vector layer and logs a warning."""
    hints = QgsProcessingUtils.LayerHint
    return hints.Raster if is_raster_file(path) else hints.UnknownType


def apply_style(layer: QgsMapLayer, qml: str) -> None:
    document = QDomDocument()
    document.setContent(qml)
    layer.importNamedStyle(document)
    layer.triggerRepaint()


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, qml: str, place: Placing) -> None:
        super().__init__()
        self._qml, self._place = qml, place

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        if layer.providerType() == "ogr" and layer.source().lower().endswith(".gpkg"):
            # With a bare path, the layer would turn to another table once the file has several.
            source = f"{layer.source()}|layername={layer_name(layer.source())}"
            layer.setDataSource(source, layer.name(), "ogr", QgsDataProvider.ProviderOptions())
        if self._qml:
            apply_style(layer, self._qml)
        self._qml = ""
        self._place(layer, context.project())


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
    """An empty `title` keeps the name that a model gave. Greater `height` lies on top."""
    if not context.willLoadLayerOnCompletion(destination):
        return
    details = context.layerToLoadOnCompletionDetails(destination)
    if title:
        details.name = title
    if hasattr(details, "layerSortKey"):  # QGIS 3.32
        details.layerSortKey = height
    _stylers.append(_Styler(qml, place))
    details.setPostProcessor(_stylers[-1])


def load_like(context: QgsProcessingContext, path: str, like: str) -> None:
    """Load a further file only if a declared output is to be loaded."""
    if context.willLoadLayerOnCompletion(like):
        model = context.layerToLoadOnCompletionDetails(like)
        details = QgsProcessingContext.LayerDetails(
            model.name, model.project, model.outputName, layer_hint(path)
        )
        context.addLayerToLoadOnCompletion(path, details)


def redirect(context: QgsProcessingContext, destination: str, written: str) -> None:
    """Have QGIS load what was written in place of what it expects; nothing, if that is empty."""
    if destination != written and context.willLoadLayerOnCompletion(destination):
        loads = context.layersToLoadOnCompletion()
        details = loads.pop(destination)
        context.setLayersToLoadOnCompletion({**loads, written: details} if written else loads)


def load_file(context: QgsProcessingContext, path: str, output: str, given: object) -> None:
    """Dialogs offer no 'open afterwards' box for a file output, so it loads unless in a model."""
    in_model = context.expressionContext().hasVariable("model_name")
    project = getattr(given, "destinationProject", None) or (
        None if in_model else context.project()
    )
    if project is not None:
        context.addLayerToLoadOnCompletion(
            path, QgsProcessingContext.LayerDetails(output, project, output, layer_hint(path))
        )
