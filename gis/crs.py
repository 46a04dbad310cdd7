"""Coordinate systems, given as WKT with x or longitude first. An empty one is unknown."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache

import numpy as np
from osgeo import osr

from ..core.errors import TeleconnectError
from .gdal_calls import guarded

EARTH_RADIUS_KM = 6371.0072  # the sphere with the area of WGS 84


def spatial_reference(wkt: str) -> osr.SpatialReference:
    reference = osr.SpatialReference()
    with guarded("A coordinate system cannot be read", "Assign the layer another in QGIS."):
        reference.ImportFromWkt(wkt)
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference


@lru_cache(maxsize=1)
def wgs84() -> str:
    reference = osr.SpatialReference()
    with guarded("PROJ's database cannot be read", "Repair the QGIS installation."):
        reference.ImportFromEPSG(4326)
    return str(reference.ExportToWkt())


@lru_cache(maxsize=64)
def is_geographic(wkt: str) -> bool:
    """Plain longitude and latitude; a rotated pole is treated as a projection."""
    if not wkt:
        return False
    reference = spatial_reference(wkt)
    return bool(reference.IsGeographic() and not reference.IsDerivedGeographic())


@lru_cache(maxsize=64)
def is_earthly(wkt: str) -> bool:
    """Whether it can be tied to longitude and latitude. TerrSet's 'plane' cannot."""
    return bool(wkt) and not spatial_reference(wkt).IsLocal()


@lru_cache(maxsize=64)
def same_crs(first: str, second: str) -> bool:
    """An unknown system is taken to be the other."""
    if first == second or not is_earthly(first) or not is_earthly(second):
        return True
    options = ["CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS"]
    return bool(spatial_reference(first).IsSame(spatial_reference(second), options))


def transform(
    x: np.ndarray, y: np.ndarray, source: str, target: str
) -> tuple[np.ndarray, np.ndarray]:
    """NaN where a point has no place in the target."""
    if same_crs(source, target):
        return x, y
    with guarded("Two coordinate systems cannot be related", "Check the layers' CRS."):
        operation = osr.CoordinateTransformation(*map(spatial_reference, (source, target)))
    points = np.column_stack([x, y])
    moved = np.full(points.shape, np.nan)
    rows = np.flatnonzero(np.isfinite(points).all(axis=1))
    for run in np.array_split(rows, len(rows) // 100_000 + 1) if len(rows) else ():
        with suppress(TeleconnectError), guarded("", ""):  # points off the globe are expected
            moved[run] = np.array(operation.TransformPoints(points[run].tolist()))[:, :2]
    moved[~np.isfinite(moved).all(axis=1)] = np.nan
    return moved[:, 0], moved[:, 1]
