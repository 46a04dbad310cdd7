"""Where each output is to go, from the many ways that QGIS and its users write a destination."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingParameters,
    QgsProcessingUtils,
)

from ...core.errors import TeleconnectError
from ...gis.read.tables import sheet_count
from ...gis.write import geopackage
from ...gis.write.staging import Staging, file_identity
from . import loading
from .layers import location
from .parameters import Definition
from .unwrapping import plain_value

RASTER_SUFFIXES = (".tif", ".tiff")
TABLE_SUFFIXES = (".gpkg", ".csv", ".xlsx", ".ods", ".geojson")
SHAPE_SUFFIXES = (*TABLE_SUFFIXES, ".shp")
_PROVIDER_PREFIX = re.compile(r"[a-z]{2,}:")  # as in "postgres:"; one letter would be a drive
_DATABASE_URI = re.compile(r"[a-z]{2,}:.*\b(dbname|service)=")


@dataclass(frozen=True)
class Destination:
    """Where one output goes.

    path: its file. It is empty if QGIS writes the output in place, as in memory or in a database.
    staged: where the file is written until the run has succeeded.
    table: its table, if the file is a GeoPackage.
    uri: what opens the output afterwards.
    """

    path: str = ""
    staged: str = ""
    table: str = ""
    uri: str = ""


def claim_all(
    definitions: Sequence[Definition],
    parameters: Mapping[str, Any],
    context: QgsProcessingContext,
    staging: Staging,
    suffixes: Mapping[str, tuple[str, ...]],
) -> dict[str, Destination]:
    """Check and reserve the destination of each output that is set, and return them by name.

    suffixes: the endings allowed for those outputs whose type does not tell them.
    """
    destinations = {}
    for definition in definitions:
        name = definition.name()
        value = parameters.get(name)
        if plain_value(value, context) is not None:
            allowed_suffixes = suffixes.get(name) or _suffixes_of_type(definition)
            destinations[name] = _claim(definition, value, context, staging, allowed_suffixes)
    _name_tables_in_shared_files(destinations, context)
    return destinations


def _name_tables_in_shared_files(
    destinations: dict[str, Destination], context: QgsProcessingContext
) -> None:
    """Put the table's name in the URI wherever a GeoPackage will hold several layers."""
    tables = {name: place for name, place in destinations.items() if place.table}
    outputs_per_file = Counter(file_identity(place.path) for place in tables.values())
    for name, place in tables.items():
        has_other_outputs = outputs_per_file[file_identity(place.path)] > 1
        if has_other_outputs or _has_other_layers(place):
            uri = f"{place.path}|layername={place.table}"
            destinations[name] = replace(place, uri=uri)
            loading.redirect(context, place.uri, uri)


def _has_other_layers(destination: Destination) -> bool:
    """Return whether the GeoPackage already holds a layer besides the output and the styles."""
    table_kinds = geopackage.table_kinds(destination.path)
    layers = {name for name, kind in table_kinds.items() if kind != "other"}
    return bool(layers - {destination.table.lower(), "layer_styles"})


def _claim(
    definition: Definition,
    value: Any,
    context: QgsProcessingContext,
    staging: Staging,
    suffixes: tuple[str, ...],
) -> Destination:
    """Check and reserve one output's destination. `value` is still in QGIS's wrapper."""
    name = definition.name()
    text = str(plain_value(value, context))
    file = text
    table = ""
    if ".gpkg" in suffixes:
        file, table = _file_and_table(text)

    if definition.type() == "sink":
        if _appends_to_layer(value):
            layer = QgsProcessingUtils.mapLayerFromString(text, context, False)
            if layer:
                file, layer_table = location(layer)
                table = layer_table or ""
            staging.claim_in_place(file, name, table)
            return Destination()
        if _is_in_memory_or_database(text, file):
            if table:
                staging.claim_in_place(file, name, table)
            return Destination()

    if definition.type() == "fileDestination":
        resolved = QgsProcessingParameters.parameterAsFileOutput(definition, value, context)
    else:
        resolved = QgsProcessingParameters.parameterAsOutputLayer(definition, value, context)
    # QGIS's resolved path serves only where the text was a bare path.
    path = resolved if file == text else file
    path = _with_suffix(path, name, suffixes)
    destination = _claim_file(path, table, name, staging)
    loading.redirect(context, resolved, destination.uri)
    return destination


def _appends_to_layer(value: Any) -> bool:
    """Return whether the user chose to add the rows to a layer that exists."""
    return hasattr(value, "useRemapping") and bool(value.useRemapping())


def _is_in_memory_or_database(text: str, file: str) -> bool:
    if text == QgsProcessing.TEMPORARY_OUTPUT or text.startswith("memory:"):
        return True
    names_provider = bool(_PROVIDER_PREFIX.match(text))
    return names_provider and not file.lower().endswith(SHAPE_SUFFIXES)


def _claim_file(path: str, table: str, name: str, staging: Staging) -> Destination:
    """Reserve a file, or a table in a GeoPackage, unless other data in the file would be lost."""
    stem = Path(path).stem
    if path.lower().endswith(".gpkg"):
        staged = staging.claim(path, name, table)
        uri = f"{path}|layername={table}" if table else path
        return Destination(path, staged, table or stem, uri)

    if table and table != stem:
        raise TeleconnectError(
            f"{name} names the layer '{table}' in '{path}', but only a GeoPackage can take one "
            "more layer. Give the file alone, or use a .gpkg."
        )
    staged = staging.claim(path, name)
    if sheet_count(path) > 1:
        raise TeleconnectError(
            f"{name} is '{path}', whose other sheets would be lost. Choose another file."
        )
    return Destination(path, staged, uri=path)


def _file_and_table(text: str) -> tuple[str, str]:
    """Split a destination into its file or database and its table, which may be empty."""
    if _DATABASE_URI.match(text):
        _, connection = text.split(":", 1)
        uri = QgsDataSourceUri(connection)
        return uri.database() or uri.service(), uri.table()
    file, _, options = text.removeprefix("ogr:").partition("|layername=")
    return file, options.split("|")[0]


def _suffixes_of_type(definition: Definition) -> tuple[str, ...]:
    """Return the endings that an output's file may have. There are none if any will do."""
    if definition.type() == "sink":
        return SHAPE_SUFFIXES if definition.hasGeometry() else TABLE_SUFFIXES
    if definition.type() == "rasterDestination":
        return RASTER_SUFFIXES
    return ()


def _with_suffix(path: str, name: str, suffixes: tuple[str, ...]) -> str:
    """Return the path with an allowed ending. A wrong ending is refused if the user chose it."""
    stem, suffix = os.path.splitext(path)
    suffix = suffix.lower()
    if not suffixes or suffix in suffixes:
        return stem + ".shp" if suffix == ".shp" else path  # as GDAL will spell it
    if path.startswith(QgsProcessingUtils.tempFolder()):  # there, QGIS chose the ending
        return stem + suffixes[0]
    raise TeleconnectError(f"{name} is '{path}'. End its name in {' or '.join(suffixes)}.")
