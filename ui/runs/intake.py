"""Making a `Run` of what an algorithm has announced, or of a file that the user has added."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsPointXY,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsProject,
    QgsRectangle,
)
from qgis.PyQt import sip

from ...algorithms import provider
from ...algorithms.framework.grouping import Group
from ...algorithms.framework.layer_values import LAYER_TYPES, listed_layers
from ...algorithms.framework.styles import RUN_PROPERTY
from ...gis.write.relinking import linked_files, linked_stacks
from ...results import keys
from ...results.decoding import parse_json
from ..subjects import metadata_of
from .run import Run, Source, is_temporary_file
from .tree import is_explorers_map

ANALYSIS_PROPERTY = "teleconnect/analysis"  # marks a table that is an analysis's, and no index
_INDEX_GROUP = "prepare"  # its tables are indices: imported, downloaded or the sample's
_FILE_TYPES = (*LAYER_TYPES, "file")
_PLACE_TYPES = ("point", "extent")  # a raster's metadata has these without their CRS


def algorithm_of(run: Run) -> QgsProcessingAlgorithm | None:
    """The algorithm that made a run, if this release has it."""
    return QgsApplication.processingRegistry().algorithmById(f"{provider.ID}:{run.algorithm}")


def mark_if_analysis(layer: QgsMapLayer, writer: Run | None) -> None:
    """Mark a table that an analysis has written. The mark is saved with the project."""
    algorithm = None if writer is None else algorithm_of(writer)
    if algorithm is not None and algorithm.groupId() != _INDEX_GROUP and not layer.isSpatial():
        layer.setCustomProperty(ANALYSIS_PROPERTY, 1)


def announced_run(group: Group) -> Run:
    """The run that has just finished. Its layers are not in the project yet."""
    run = Run(group.run, group.algorithm, group.title, main=group.main)
    run.files = [os.path.abspath(path) for path in group.files if path]
    for name in dict.fromkeys([*group.from_top(), *group.uris]):
        run.outputs[name] = Source.of_uri(group.uris[name])
    algorithm = algorithm_of(run)
    if algorithm is None:  # a script has run it without registering it
        return run
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    for name, value in group.values.items():
        kind = algorithm.parameterDefinition(name).type()
        if kind in _FILE_TYPES:
            items = listed_layers(value, context) if kind == "multilayer" else [value]
            run.inputs[name] = [_input_source(item, context) for item in items]
        else:
            run.settings[name] = _plain_setting(value)
    if not run.title and not group.heights:
        run.title = _title_without_layers(run, algorithm)
    return run


def _title_without_layers(run: Run, algorithm: QgsProcessingAlgorithm) -> str:
    if run.document and not is_temporary_file(run.document):
        return f"{algorithm.displayName()}: {Path(run.document).name}"
    first_input = next(run.all_inputs(), Source())
    if first_input.name:
        return f"{algorithm.displayName()}: {first_input.name}"
    return str(algorithm.displayName())


def _input_source(value: Any, context: QgsProcessingContext) -> Source:
    if isinstance(value, QgsMapLayer):
        return Source() if sip.isdeleted(value) else Source.of_layer(value)
    layer = QgsProcessingUtils.mapLayerFromString(str(value), context, False)  # loads nothing
    return Source.of_uri(str(value)) if layer is None else Source.of_layer(layer)


def _plain_setting(value: Any) -> Any:
    """A value as JSON can hold it, and as a dialog takes it. Scripts may pass QGIS's objects."""
    if isinstance(value, (str, int, float)):
        return value
    if isinstance(value, (list, tuple)):
        return [_plain_setting(item) for item in value]
    if isinstance(value, QgsCoordinateReferenceSystem):
        return value.authid() or f"WKT:{value.toWkt()}"
    if isinstance(value, QgsPointXY):
        numbers = [value.x(), value.y()]
    elif isinstance(value, QgsRectangle):
        numbers = [value.xMinimum(), value.xMaximum(), value.yMinimum(), value.yMaximum()]
    else:
        return str(value)
    text = ",".join(map(str, numbers))
    return f"{text} [{value.crs().authid()}]" if hasattr(value, "crs") else text


def run_id_of(layer: QgsMapLayer) -> str:
    """The id of the run that wrote a layer's file, as its metadata or its style tells."""
    if is_explorers_map(layer):
        return ""
    return str(metadata_of(layer).get(keys.RUN_KEY) or layer.customProperty(RUN_PROPERTY) or "")


def add_dragged_layer(run: Run, layer: QgsMapLayer) -> None:
    """Add to a run that `is_dragged_in` one of its layers, and all that the layer's file tells."""
    metadata = metadata_of(layer)
    source = Source.of_layer(layer)
    name = metadata.get(keys.OUTPUT_KEY, "")
    if not name or name in run.outputs:
        name = layer.id()
    run.outputs[name] = source
    paths = [source.path]
    if metadata:
        paths += linked_files(source.path)
    run.files = [path for path in dict.fromkeys([*run.files, *paths]) if path]
    if metadata and not run.algorithm:
        run.main = name
        run.algorithm = metadata.get(keys.ALGORITHM_KEY, "")
        _recover_values(run, metadata, linked_stacks(source.path))


def _recover_values(run: Run, metadata: dict[str, str], stack_paths: list[str]) -> None:
    """A raster has its parameters as words for a reader, and so its inputs only by their names."""
    algorithm = algorithm_of(run)
    texts = {}
    with suppress(ValueError):
        texts = parse_json(metadata.get(keys.PARAMETERS_KEY, ""))
    if algorithm is None or not isinstance(texts, dict):
        return
    stacks = [Source.of_uri(path) for path in stack_paths if os.path.exists(path)]
    for name, text in texts.items():
        definition = algorithm.parameterDefinition(name)
        if definition is None or not isinstance(text, str):
            continue
        kind = definition.type()
        if kind in _PLACE_TYPES:
            run.inputs[name] = [Source(name=text)]  # the user is asked to choose it again
        elif kind in _FILE_TYPES:
            names = text.split(", ") if kind == "multilayer" else [text]
            run.inputs[name] = [Source(name=Path(name).name) for name in names]
        else:
            run.settings[name] = text.split(", ") if kind == "field" else text
    for name in ("INPUT", "INPUTS"):
        if stacks and len(run.inputs.get(name, ())) == len(stacks):
            run.inputs[name] = stacks
