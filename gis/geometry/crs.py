"""Coordinate systems, given as WKT with x or longitude first. An empty one is unknown."""

from __future__ import annotations

import math
import re
from contextlib import suppress
from functools import lru_cache
from itertools import chain

import numpy as np
from osgeo import osr

from ...core.errors import TeleconnectError
from ...core.space.sphere import EARTH_RADIUS_KM, unit_vectors
from ..gdal_calls import guarded, tolerant

_STRAY_KM = 10  # more than two datums or a rough inverse differ by, and less than any false place
_POINTS_AT_ONCE = 20_000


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
    plain = reference.IsGeographic() and not reference.IsDerivedGeographic()
    return bool(plain and math.isclose(reference.GetAngularUnits(), math.radians(1)))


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


@lru_cache(maxsize=64)
def unit_km(wkt: str) -> float:
    """The nominal length of one unit of the coordinates."""
    reference = spatial_reference(wkt)
    if reference.IsGeographic():
        return float(reference.GetAngularUnits()) * EARTH_RADIUS_KM
    return float(reference.GetLinearUnits()) / 1000


@lru_cache(maxsize=64)
def turn(wkt: str) -> float:
    """How far along x the world repeats: 360 in degrees, a cylindrical map's width, else 0."""
    if not is_earthly(wkt):
        return 0.0
    if spatial_reference(wkt).IsGeographic():
        return round(math.tau * EARTH_RADIUS_KM / unit_km(wkt), 6)
    lon, lat = np.meshgrid(np.arange(-175.0, 180, 10), (5.0, 50.0))
    x = _moved(lon.ravel(), lat.ravel(), wgs84(), wkt)[0].reshape(lon.shape)
    steps = np.diff(x)
    step = np.median(steps)
    # One step in each row may cross the map's edge.
    return float(36 * abs(step)) if np.isclose(steps, step, rtol=1e-4).sum() >= 68 else 0.0


def meant_system(stated: str, own: str, x: np.ndarray, y: np.ndarray) -> str:
    """The system of coordinates that state none: the grid's `own`, unless they must be degrees.

    Nobody means a place within a few hundred metres of a projection's origin, bar the origin.
    """
    if is_earthly(stated):
        return stated
    small = np.abs(x).max() <= 360 and np.abs(y).max() <= 90 and (x.any() or y.any())
    return wgs84() if small and is_earthly(own) and unit_km(own) < 0.002 else own


def ground_areas(x: np.ndarray, y: np.ndarray, crs: str) -> np.ndarray:
    """km² on the sphere for each square unit of a projection, from two short steps at a point."""
    step = 0.1 / unit_km(crs)
    here, east, north = (
        unit_vectors(*_moved(x + dx, y + dy, crs, wgs84()))
        for dx, dy in ((0, 0), (step, 0), (0, step))
    )
    spanned = np.cross(east - here, north - here)
    return np.linalg.norm(spanned, axis=1) * (EARTH_RADIUS_KM / step) ** 2


def transform(
    x: np.ndarray, y: np.ndarray, source: str, target: str
) -> tuple[np.ndarray, np.ndarray]:
    """NaN where a point has no place in the target, or lies off the globe in the source.

    For many such points PROJ gives a false place and no error, so each must find its way back.
    """
    if same_crs(source, target):
        return x, y
    moved = _moved(x, y, source, target)
    back_x, back_y = _moved(*moved, target, source)
    for nudge in (-0.001, 0.001):  # some inverses fail on the very rim of their map
        if (rim := np.isnan(back_x) & ~np.isnan(moved[0])).any():
            inside = moved[0][rim] + nudge / unit_km(target), moved[1][rim] * (1 - 1e-9)
            back_x[rim], back_y[rim] = _moved(*inside, target, source)
    east, width = back_x - x, turn(source)
    if width:
        east = (east + width / 2) % width - width / 2
    if spatial_reference(source).IsGeographic():
        east = east * np.cos(y * math.tau / width)
    returned = np.hypot(east, back_y - y) * unit_km(source) < _STRAY_KM
    return np.where(returned, moved[0], np.nan), np.where(returned, moved[1], np.nan)


def _moved(x: np.ndarray, y: np.ndarray, source: str, target: str) -> tuple[np.ndarray, np.ndarray]:
    """A point fails if PROJ cannot fetch the grid of its datum shift, and then goes without it."""
    systems = [spatial_reference(source), spatial_reference(target)]
    east, north = _moved_between(x, y, systems)
    failed = np.isnan(east) & ~np.isnan(x)
    if failed.any() and not systems[0].IsSameGeogCS(systems[1]):
        with suppress(TeleconnectError):  # not every system can be written without its datum
            bare = [_without_datum(system) for system in systems]
            east[failed], north[failed] = _moved_between(x[failed], y[failed], bare)
    return east, north


def _without_datum(system: osr.SpatialReference) -> osr.SpatialReference:
    with guarded("", ""):
        text = re.sub(r"\+(datum|towgs84|nadgrids)=\S+", "", system.ExportToProj4())
        if not re.search(r"\+(ellps|a|R)=", text):
            text += f" +a={system.GetSemiMajor()} +b={system.GetSemiMinor()}"
        (bare := osr.SpatialReference()).ImportFromProj4(text)
    bare.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return bare


def _moved_between(
    x: np.ndarray, y: np.ndarray, systems: list[osr.SpatialReference]
) -> tuple[np.ndarray, np.ndarray]:
    with guarded("Two coordinate systems cannot be related", "Check the layers' CRS."):
        operation = osr.CoordinateTransformation(*systems)
    moved = np.full((len(x), 3), np.nan)
    finite = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    for first in range(0, len(finite), _POINTS_AT_ONCE):
        run = finite[first : first + _POINTS_AT_ONCE]
        with tolerant():
            points = operation.TransformPoints(list(zip(x[run].tolist(), y[run].tolist())))
        moved[run] = np.fromiter(chain.from_iterable(points), float, 3 * len(run)).reshape(-1, 3)
    moved[~np.isfinite(moved[:, :2]).all(axis=1)] = np.nan
    return moved[:, 0], moved[:, 1]
