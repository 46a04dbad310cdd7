"""The files and tables that a run reads, and that none of its outputs may therefore overwrite."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import Any

from qgis.core import QgsMapLayer, QgsProcessingContext, QgsProcessingFeedback

from ...gis.read.tables import LAYER_SUFFIXES
from ...gis.read.vectors import layer_name
from ...gis.write.ingredients import Ingredient
from .layer_values import LAYER_TYPES, listed_layers, open_layer_or_text, split_options
from .layers import layer_sources
from .parameters import Definition
from .unwrapping import plain_value

_KINDS_WITH_FILES = (*LAYER_TYPES, "file", "extent", "crs")  # a box or a CRS may be a layer's
_MODEL_FILES_PROPERTY = "teleconnect/sources"


def input_files(
    definitions: Iterable[Definition],
    parameters: dict[str, Any],
    context: QgsProcessingContext,
    feedback: QgsProcessingFeedback | None,
) -> list[Ingredient]:
    """Return the files and tables that the input parameters name, and in a model, the model's."""
    files = []
    for definition in definitions:
        value = plain_value(parameters.get(definition.name()), context)
        files += _files_of_value(definition.type(), value, context)
    return _with_files_of_model(files, context, feedback)


def _files_of_value(kind: str, value: Any, context: QgsProcessingContext) -> list[Ingredient]:
    if value is None or kind not in _KINDS_WITH_FILES:
        return []
    items = listed_layers(value, context) if kind == "multilayer" else [value]
    files = []
    for item in items:
        layer = open_layer_or_text(item, context)
        if not isinstance(layer, str):
            files += layer_sources(layer, context.project())
        elif kind != "file" or not os.path.isdir(layer):
            files.append(_file_of_text(kind, layer))
    return files


def _file_of_text(kind: str, text: str) -> Ingredient:
    """Return the file that a path names, with the table that will be read if that is known."""
    path, options = split_options(text)
    if kind == "raster" or not path.lower().endswith(LAYER_SUFFIXES):
        return Ingredient(path, "")
    if options or kind == "layer":
        return Ingredient(path, layer_name(path, options))
    return Ingredient(path, None)  # the table's reader will choose


def _with_files_of_model(
    step_files: list[Ingredient],
    context: QgsProcessingContext,
    feedback: QgsProcessingFeedback | None,
) -> list[Ingredient]:
    """For a step of a model, add the model's input layers and what its earlier steps read."""
    scopes = context.expressionContext()
    scope_number = scopes.indexOfScope("algorithm_inputs")
    if scope_number < 0 or feedback is None:
        return step_files

    files = list(step_files)
    model_inputs = scopes.scope(scope_number)
    for name in model_inputs.variableNames():
        value = model_inputs.variable(name)
        if isinstance(value, QgsMapLayer):
            files += layer_sources(value, context.project())

    # The steps of one run of a model share their feedback, and nothing else.
    earlier_files = json.loads(feedback.property(_MODEL_FILES_PROPERTY) or "[]")
    files += [Ingredient(path, table) for path, table in earlier_files]
    files = list(dict.fromkeys(files))
    feedback.setProperty(_MODEL_FILES_PROPERTY, json.dumps(files))
    return files
