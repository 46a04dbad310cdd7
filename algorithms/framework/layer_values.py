"""The values of the parameters that take layers, as sources that our own readers can open.

A `kind` here is QGIS's name for a type of parameter: "raster", "vector" for a table, or "layer" for
either a raster or shapes, as a mask may be.
"""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ...core.errors import TeleconnectError
from ...gis.geometry.shapes import Shapes
from ...gis.read.reader import is_raster, split_uri
from ...gis.read.stack import RasterSource
from ...gis.read.tables import TableSource
from ...gis.read.vectors import layer_name, read_shapes, style_beside
from ...gis.write.ingredients import file_in
from .layers import is_bare_geopackage, location, raster_source, shapes_of, table_source
from .loading import is_raster_file, layer_hint
from .parameters import Definition, Source
from .text_tables import TEXT_PREFIX, text_table_in
from .unopened import refuse_unsafe_path
from .unwrapping import as_list, plain_value

LAYER_TYPES = ("raster", "vector", "layer", "multilayer")
_KINDS_OF_LISTS = {Source.TypeRaster: "raster", Source.TypeVectorAnyGeometry: "layer"}
_READABLE_OPTIONS = re.compile(r"(layer(name|id)=[^|]*)?")  # none, or only the choice of a table


def read_layers(definition: Definition, value: Any, context: QgsProcessingContext) -> Any:
    """Return a RasterSource, a TableSource or Shapes; for a list parameter, a list of them."""
    name = definition.name()
    if definition.type() != "multilayer":
        return _read_layer(name, definition.type(), value, context)
    kind = _KINDS_OF_LISTS.get(definition.layerType(), "vector")
    return [_read_layer(name, kind, item, context) for item in listed_layers(value, context)]


def listed_layers(value: Any, context: QgsProcessingContext) -> list[Any]:
    """Return the items of a list parameter, which may be nested once or joined by semicolons."""
    items = []
    for entry in as_list(value):
        items += [plain_value(item, context) for item in as_list(entry)]
    is_single_text = len(items) == 1 and isinstance(items[0], str)
    if is_single_text and not os.path.exists(items[0]):
        return list(items[0].split(";"))
    return items


def split_options(text: str) -> tuple[str, str]:
    """Return a path, and the options that QGIS writes after it, such as "layername=sites"."""
    if os.path.exists(text):
        return text, ""
    path, _, options = text.partition("|")
    return path, options


def open_layer_or_text(value: Any, context: QgsProcessingContext) -> QgsMapLayer | str:
    """Return the layer that a value names if it is already open, and otherwise the value as text.

    The bare path of a GeoPackage with several tables stays text, as QGIS has only guessed at its
    table.
    """
    layer = value
    if isinstance(value, str):
        if value.startswith(TEXT_PREFIX) and text_table_in(value):
            return text_table_in(value)
        layer = QgsProcessingUtils.mapLayerFromString(value, context, False)  # loads nothing
    if not isinstance(layer, QgsMapLayer):
        return str(value)

    was_named_by_path = layer.project() is None or value == layer.source()
    if was_named_by_path and is_bare_geopackage(layer):
        tables = layer.dataProvider().subLayers()
        if len(tables) > 1:
            return str(layer.source())
    return layer


def _read_layer(name: str, kind: str, value: Any, context: QgsProcessingContext) -> Any:
    """Return the source for one layer or file.

    A file that is not in the project goes straight to our readers, which explain its faults.
    """
    layer: Any = open_layer_or_text(value, context)
    if isinstance(layer, str):
        source = _source_of_file(kind, layer)
        if source:
            return source
        refuse_unsafe_path(name, layer)
        path, _ = split_options(layer)
        layer = QgsProcessingUtils.mapLayerFromString(layer, context, True, layer_hint(path))
    if layer is None:
        raise TeleconnectError(
            f"{name} is '{value}', which cannot be found or opened. Check the path."
        )
    source = _source_of_layer(name, kind, layer)
    if isinstance(source, Shapes) and context.temporaryLayerStore().mapLayer(layer.id()):
        # Processing opened this layer itself, which it does without the file's style.
        path = file_in(location(layer).path)
        style = style_beside(path) if path else ""
        return replace(source, style=style or source.style)
    return source


def _source_of_layer(name: str, kind: str, layer: QgsMapLayer) -> Any:
    """Return the source for a layer that QGIS has open. A layer of the wrong kind is refused."""
    needs_table = kind == "vector"
    if isinstance(layer, QgsRasterLayer) and not needs_table:
        return raster_source(layer)

    # QGIS may have chosen the layer's type, as when it takes a NetCDF for a mesh or a table.
    path = file_in(location(layer).path)
    if isinstance(layer, QgsVectorLayer):
        if needs_table:
            return table_source(layer)
        if kind == "layer" and (layer.isSpatial() or not is_raster(path)):
            return shapes_of(layer)
    if path and needs_table and not is_raster_file(path):
        return _source_of_file("vector", path)
    if path and not needs_table and is_raster(path):
        return _source_of_file("raster", path)

    expected = "a table" if needs_table else "a raster"
    raise TeleconnectError(
        f"{name} is '{layer.name()}', which is not {expected}. Choose {expected}."
    )


def _source_of_file(kind: str, text: str) -> RasterSource | TableSource | Shapes | None:
    """Return the source for a path, or None for what only QGIS can open.

    That is a database, for example, or a file with a filter among its options.
    """
    uri, options = split_options(text)
    path, variable = split_uri(uri)
    if not os.path.exists(path) or not _READABLE_OPTIONS.fullmatch(options):
        return None

    stem = Path(path).stem
    may_hold_shapes = kind == "layer" and not is_raster_file(path)
    table = ""
    if options or may_hold_shapes:
        table = layer_name(path, options)

    if kind == "vector":
        if options and not table:
            return None
        return TableSource(table or stem, path, table)
    if may_hold_shapes and table:
        title = table if options else stem
        return read_shapes(path, table, title)
    return RasterSource(uri, variable or stem)
