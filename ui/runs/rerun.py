"""The values with which a run's dialog opens again."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
)

from ...algorithms.framework.parameters import Definition, without_example
from ...algorithms.framework.text_tables import text_table_in
from ...algorithms.framework.values import read_value
from ...core.errors import TeleconnectError
from ..index_layers import index_layer
from .run import Run, Source


def dialog_values(run: Run, algorithm: QgsProcessingAlgorithm) -> tuple[dict[str, Any], list[str]]:
    """The run's values, and words for each input that is gone and must be chosen again.

    The outputs are temporary, so that the new run replaces nothing of the old one.
    """
    values: dict[str, Any] = {}
    missing = []
    for definition in algorithm.parameterDefinitions():
        name = definition.name()
        if name in run.settings:
            values[name] = _widget_value(definition, run.settings[name])
        elif name in run.inputs:
            addresses = [_address(source, definition) for source in run.inputs[name]]
            label = without_example(definition.description())
            for source, address in zip(run.inputs[name], addresses):
                if not address:
                    missing.append(f"{label} ({source.name})" if source.name else label)
            is_list = definition.type() == "multilayer"
            values[name] = list(filter(None, addresses)) if is_list else next(iter(addresses), "")
        elif name in run.outputs:
            values[name] = _temporary_output(definition)
    return values, missing


def _widget_value(definition: Definition, value: Any) -> Any:
    """A run takes '3', 'yes' or an option's name, but QGIS's widgets would take them wrongly."""
    if definition.type() not in ("number", "boolean", "enum"):
        return value
    with suppress(TeleconnectError):
        value = read_value(definition, {definition.name(): value}, QgsProcessingContext())
        if definition.type() == "enum" and not definition.usesStaticStrings():
            return definition.options().index(value)
    return value


def _address(source: Source, definition: Definition) -> str:
    """A layer's id, or failing that a file. Empty if neither is to be found."""
    has_file = os.path.exists(source.path)
    if definition.type() == "file":
        return source.path if has_file else ""
    layer = source.layer
    if layer is not None and layer.isValid():
        return source.layer_id
    if text_table_in(source.path):  # a dialog drops a file that QGIS cannot open
        with suppress(TeleconnectError):
            return str(index_layer(source.path).id())
    if has_file:
        return source.uri
    if not source.path and not source.layer_id and definition.type() not in ("point", "extent"):
        namesakes = QgsProject.instance().mapLayersByName(source.name)
        if len(namesakes) == 1:  # a file that was dragged in knows its inputs only by name
            return str(namesakes[0].id())
    return ""


def _temporary_output(definition: Definition) -> Any:
    if definition.type() == "fileDestination":
        return QgsProcessing.TEMPORARY_OUTPUT
    return QgsProcessingOutputLayerDefinition(QgsProcessing.TEMPORARY_OUTPUT, QgsProject.instance())
