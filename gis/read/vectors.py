"""Vector files, read through GDAL: QGIS would write to a GeoPackage just by opening it."""

from __future__ import annotations

import re
import zipfile
from contextlib import suppress
from pathlib import Path

from osgeo import gdal

from ...core.errors import TeleconnectError
from ..gdal_calls import reading
from ..geometry.shapes import Shapes
from .opening import open_dataset
from .tables import cell_text


def layer_name(path: str, options: str = "") -> str:
    """Return the layer that QGIS's options, such as layerid=1, pick; "" if the file has none.

    With no option it is the layer named after the file, as our outputs are, or else the first.
    """
    by_name = re.search(r"layername=([^|]+)", options)
    if by_name:
        return by_name[1]
    by_position = re.search(r"layerid=(\d+)", options)
    with suppress(TeleconnectError), reading(path):
        dataset = open_dataset(path, gdal.OF_VECTOR)
        if not by_position:
            namesake = dataset.GetLayerByName(Path(path).stem)
            if namesake is not None:
                return str(namesake.GetName())
        position = int(by_position[1]) if by_position else 0
        if position < dataset.GetLayerCount():
            return str(dataset.GetLayer(position).GetName())
    return ""


def read_shapes(path: str, table: str, name: str) -> Shapes:
    """Read the features of a layer that have a geometry, with their fields as text.

    table: the layer's name in the file.
    name: what messages call it.
    """
    with reading(name):
        dataset = open_dataset(path, gdal.OF_VECTOR)
        layer = dataset.GetLayerByName(table)
        if layer is None:
            raise TeleconnectError(f"'{path}' has no layer '{table}'. Check its name.")
        features = [feature for feature in layer if feature.GetGeometryRef() is not None]
        fields = {}
        for column, field in enumerate(layer.schema):
            fields[field.GetName()] = [cell_text(feature.GetField(column)) for feature in features]
        reference = layer.GetSpatialRef()
        lacks_crs = reference is None or reference.GetName().startswith("Undefined")
        crs = "" if lacks_crs else reference.ExportToWkt(["FORMAT=WKT2"])
        geometries = [bytes(feature.GetGeometryRef().ExportToIsoWkb()) for feature in features]
    return Shapes(name, crs, geometries, fields, style_beside(path))


def style_beside(path: str) -> str:
    """Return the QML style that lies beside a file under its name, or "" if there is none."""
    style_file = Path(path).with_suffix(".qml")
    return style_file.read_text("utf-8", "replace") if style_file.is_file() else ""


def reads_back_complete(path: str, row_count: int, has_crs: bool) -> bool:
    """Tell whether a file that was just written reads back in full. Call it inside `guarded`.

    row_count: how many rows were written.
    has_crs: whether it was given a coordinate system, which a shapefile keeps in another file.
    """
    if path.lower().endswith((".xlsx", ".ods")) and not zipfile.is_zipfile(path):
        return False
    dataset = open_dataset(path, gdal.OF_VECTOR)
    layer = dataset.GetLayer(0)
    if layer is None:
        return row_count == 0
    lost_crs = has_crs and path.lower().endswith(".shp") and layer.GetSpatialRef() is None
    rows_read = sum(1 for _ in layer)
    return rows_read >= row_count and not lost_crs
