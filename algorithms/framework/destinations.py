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
from .values import plain

RASTER_SUFFIXES = (".tif", ".tiff")
TABLE_SUFFIXES = (".gpkg", ".csv", ".xlsx", ".ods", ".geojson")
SHAPE_SUFFIXES = (*TABLE_SUFFIXES, ".shp")


@dataclass(frozen=True)
class Destination:
    """With no `path`, QGIS writes it in place. `uri` is what opens it afterwards."""

    path: str = ""
    staged: str = ""
    table: str = ""
    uri: str = ""


def claim_all(
    definitions: Sequence[Definition],
    given: Mapping[str, Any],
    context: QgsProcessingContext,
    staging: Staging,
    suffixes: Mapping[str, tuple[str, ...]],
) -> dict[str, Destination]:
    """For the outputs that are wanted. `suffixes` has those that an output's type does not tell."""
    places = {
        one.name(): _claim(one, value, context, staging, suffixes.get(one.name(), ()))
        for one in definitions
        if plain(value := given.get(one.name()), context) is not None
    }
    files = Counter(file_identity(place.path) for place in places.values() if place.table)
    for name, place in places.items():
        if place.table and (files[file_identity(place.path)] > 1 or _has_others(place)):
            places[name] = replace(place, uri=f"{place.path}|layername={place.table}")
            loading.redirect(context, place.uri, places[name].uri)
    return places


def _has_others(place: Destination) -> bool:
    layers = {name for name, kind in geopackage.table_kinds(place.path).items() if kind != "other"}
    return bool(layers - {place.table.lower(), "layer_styles"})


def _claim(
    definition: Definition,
    given: Any,
    context: QgsProcessingContext,
    staging: Staging,
    suffixes: tuple[str, ...],
) -> Destination:
    name, value = definition.name(), str(plain(given, context))
    suffixes = suffixes or _suffixes(definition)
    file, table = _file_and_table(value) if ".gpkg" in suffixes else (value, "")
    if definition.type() == "sink":
        if getattr(given, "useRemapping", bool)():  # rows added to a layer
            layer = QgsProcessingUtils.mapLayerFromString(value, context, False)
            place, own = location(layer) if layer else (file, table)
            staging.claim_in_place(place, name, own or "")
            return Destination()
        in_database = re.match(r"[a-z]{2,}:", value) and not file.lower().endswith(SHAPE_SUFFIXES)
        if value == QgsProcessing.TEMPORARY_OUTPUT or value.startswith("memory:") or in_database:
            if table:
                staging.claim_in_place(file, name, table)
            return Destination()
    resolve = (
        QgsProcessingParameters.parameterAsFileOutput
        if definition.type() == "fileDestination"
        else QgsProcessingParameters.parameterAsOutputLayer
    )
    resolved = resolve(definition, given, context)
    path = _with_suffix(file if file != value else resolved, name, suffixes)
    destination = _claim_file(path, table, name, staging)
    loading.redirect(context, resolved, destination.uri)
    return destination


def _claim_file(path: str, table: str, name: str, staging: Staging) -> Destination:
    if not path.lower().endswith(".gpkg"):
        if table and table != Path(path).stem:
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
    uri = f"{path}|layername={table}" if table else path
    return Destination(path, staging.claim(path, name, table), table or Path(path).stem, uri)


def _file_and_table(value: str) -> tuple[str, str]:
    if re.match(r"[a-z]{2,}:.*\b(dbname|service)=", value):
        uri = QgsDataSourceUri(value.split(":", 1)[1])
        return uri.database() or uri.service(), uri.table()
    file, _, table = value.removeprefix("ogr:").partition("|layername=")
    return file, table.split("|")[0]


def _suffixes(definition: Definition) -> tuple[str, ...]:
    """Empty if any will do."""
    if definition.type() == "sink":
        return SHAPE_SUFFIXES if definition.hasGeometry() else TABLE_SUFFIXES
    return RASTER_SUFFIXES if definition.type() == "rasterDestination" else ()


def _with_suffix(path: str, name: str, suffixes: tuple[str, ...]) -> str:
    stem, suffix = os.path.splitext(path)
    if not suffixes or suffix.lower() in suffixes:
        return stem + ".shp" if suffix.lower() == ".shp" else path  # as GDAL will spell it
    if not path.startswith(QgsProcessingUtils.tempFolder()):  # there, QGIS chose the ending
        raise TeleconnectError(f"{name} is '{path}'. End its name in {' or '.join(suffixes)}.")
    return stem + suffixes[0]
