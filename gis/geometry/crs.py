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

# More than two datums or a rough inverse differ by, and less than any false place is off.
_ROUND_TRIP_TOLERANCE_KM = 10
_POINTS_AT_ONCE = 20_000
_SHORT_UNIT_KM = 0.002  # metres and feet are below it
_AREA_STEP_KM = 0.1
_RIM_NUDGE_KM = 0.001


def spatial_reference(wkt: str) -> osr.SpatialReference:
    """Return GDAL's object for a coordinate system, with x or longitude first."""
    reference = osr.SpatialReference()
    with guarded("A coordinate system cannot be read", "Assign the layer another in QGIS."):
        reference.ImportFromWkt(wkt)
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference


@lru_cache(maxsize=1)
def wgs84() -> str:
    """Return the WKT of longitude and latitude on WGS 84."""
    reference = osr.SpatialReference()
    with guarded("PROJ's database cannot be read", "Repair the QGIS installation."):
        reference.ImportFromEPSG(4326)
    return str(reference.ExportToWkt())


@lru_cache(maxsize=64)
def is_geographic(wkt: str) -> bool:
    """Tell whether a system is plain longitude and latitude in degrees.

    A rotated pole is treated as a projection.
    """
    if not wkt:
        return False
    reference = spatial_reference(wkt)
    if not reference.IsGeographic() or reference.IsDerivedGeographic():
        return False
    return math.isclose(reference.GetAngularUnits(), math.radians(1))


@lru_cache(maxsize=64)
def is_georeferenced(wkt: str) -> bool:
    """Tell whether a system can be tied to longitude and latitude. TerrSet's 'plane' cannot."""
    return bool(wkt) and not spatial_reference(wkt).IsLocal()


@lru_cache(maxsize=64)
def same_crs(first: str, second: str) -> bool:
    """Tell whether two systems are equivalent. An unknown system is taken to be the other."""
    if first == second:
        return True
    if not is_georeferenced(first) or not is_georeferenced(second):
        return True
    options = ["CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS"]
    reference = spatial_reference(first)
    return bool(reference.IsSame(spatial_reference(second), options))


@lru_cache(maxsize=64)
def unit_km(wkt: str) -> float:
    """Return the nominal length of one unit of the coordinates, in km."""
    reference = spatial_reference(wkt)
    if reference.IsGeographic():
        radians = float(reference.GetAngularUnits())
        return radians * EARTH_RADIUS_KM
    metres = float(reference.GetLinearUnits())
    return metres / 1000


@lru_cache(maxsize=64)
def x_period(wkt: str) -> float:
    """Return how far along x the world repeats: 360 in degrees, a cylindrical map's width, or 0.

    A map is taken for cylindrical if 10° of longitude is the same step in x all along two
    parallels.
    """
    if not is_georeferenced(wkt):
        return 0.0
    if spatial_reference(wkt).IsGeographic():
        circumference_km = math.tau * EARTH_RADIUS_KM
        return round(circumference_km / unit_km(wkt), 6)
    meridians = np.arange(-175.0, 180, 10)
    parallels = (5.0, 50.0)
    lon, lat = np.meshgrid(meridians, parallels)
    x, _ = _transform_unchecked(lon.ravel(), lat.ravel(), wgs84(), wkt)
    steps = np.diff(x.reshape(lon.shape))
    step = np.median(steps)
    equal_steps = np.isclose(steps, step, rtol=1e-4).sum()
    if equal_steps < steps.size - len(parallels):  # one on each parallel may cross the map's edge
        return 0.0
    return float(len(meridians) * abs(step))


def intended_crs(stated_crs: str, grid_crs: str, x: np.ndarray, y: np.ndarray) -> str:
    """Return the system that the user's coordinates `x` and `y` are in.

    If none is stated, it is the grid's, unless they must be degrees: nobody means a place within a
    few hundred metres of a projection's origin, except the origin itself.
    """
    if is_georeferenced(stated_crs):
        return stated_crs
    could_be_degrees = np.abs(x).max() <= 360 and np.abs(y).max() <= 90
    at_origin = not (x.any() or y.any())
    if not could_be_degrees or at_origin:
        return grid_crs
    if is_georeferenced(grid_crs) and unit_km(grid_crs) < _SHORT_UNIT_KM:
        return wgs84()
    return grid_crs


def ground_areas(x: np.ndarray, y: np.ndarray, crs: str) -> np.ndarray:
    """Return the km² on the sphere that one square unit of a projection covers at each point.

    It is the area of the parallelogram that a short step along x and one along y span.
    """

    def on_sphere(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        lon, lat = _transform_unchecked(x, y, crs, wgs84())
        return unit_vectors(lon, lat)

    step = _AREA_STEP_KM / unit_km(crs)
    origins = on_sphere(x, y)
    along_x = on_sphere(x + step, y) - origins
    along_y = on_sphere(x, y + step) - origins
    areas = np.linalg.norm(np.cross(along_x, along_y), axis=1)
    return areas * (EARTH_RADIUS_KM / step) ** 2


def transform(
    x: np.ndarray, y: np.ndarray, source: str, target: str
) -> tuple[np.ndarray, np.ndarray]:
    """Transform points from the `source` system to the `target`.

    The result is NaN where a point has no place in the target, or lies off the globe in the source.
    For many such points PROJ gives a false place and no error, so each point is transformed back,
    and must return to where it began.
    """
    if same_crs(source, target):
        return x, y
    target_x, target_y = _transform_unchecked(x, y, source, target)
    back_x, back_y = _transform_back(target_x, target_y, source, target)

    x_error = back_x - x
    period = x_period(source)
    if period:
        x_error = (x_error + period / 2) % period - period / 2
    if spatial_reference(source).IsGeographic():
        x_error = x_error * np.cos(y * math.tau / period)  # meridians converge
    error_km = np.hypot(x_error, back_y - y) * unit_km(source)
    returns = error_km < _ROUND_TRIP_TOLERANCE_KM
    return (
        np.where(returns, target_x, np.nan),
        np.where(returns, target_y, np.nan),
    )


def _transform_back(
    x: np.ndarray, y: np.ndarray, source: str, target: str
) -> tuple[np.ndarray, np.ndarray]:
    """Take points in the `target` system back to the `source`.

    Some inverses fail on the very rim of their map, so such points are tried a little to each side.
    """
    back_x, back_y = _transform_unchecked(x, y, target, source)
    for nudge_km in (-_RIM_NUDGE_KM, _RIM_NUDGE_KM):
        failed = np.isnan(back_x) & ~np.isnan(x)
        if failed.any():
            nudged_x = x[failed] + nudge_km / unit_km(target)
            nudged_y = y[failed] * (1 - 1e-9)
            retried = _transform_unchecked(nudged_x, nudged_y, target, source)
            back_x[failed], back_y[failed] = retried
    return back_x, back_y


def _transform_unchecked(
    x: np.ndarray, y: np.ndarray, source: str, target: str
) -> tuple[np.ndarray, np.ndarray]:
    """Transform points, without the check that they return.

    A point fails if PROJ cannot fetch the grid of its datum shift. It then goes without the shift.
    """
    source_system = spatial_reference(source)
    target_system = spatial_reference(target)
    new_x, new_y = _call_proj(x, y, source_system, target_system)
    failed = np.isnan(new_x) & ~np.isnan(x)
    if failed.any() and not source_system.IsSameGeogCS(target_system):
        with suppress(TeleconnectError):  # not every system can be written without its datum
            bare_source = _without_datum(source_system)
            bare_target = _without_datum(target_system)
            retried = _call_proj(x[failed], y[failed], bare_source, bare_target)
            new_x[failed], new_y[failed] = retried
    return new_x, new_y


def _without_datum(system: osr.SpatialReference) -> osr.SpatialReference:
    """Return the same projection on the same ellipsoid, but with no datum."""
    with guarded("", ""):
        definition = system.ExportToProj4()
        definition = re.sub(r"\+(datum|towgs84|nadgrids)=\S+", "", definition)
        has_ellipsoid = re.search(r"\+(ellps|a|R)=", definition)
        if not has_ellipsoid:
            definition += f" +a={system.GetSemiMajor()} +b={system.GetSemiMinor()}"
        bare = osr.SpatialReference()
        bare.ImportFromProj4(definition)
    bare.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return bare


def _call_proj(
    x: np.ndarray, y: np.ndarray, source: osr.SpatialReference, target: osr.SpatialReference
) -> tuple[np.ndarray, np.ndarray]:
    """Return the points as PROJ transforms them, with NaN for those that it cannot."""
    with guarded("Two coordinate systems cannot be related", "Check the layers' CRS."):
        operation = osr.CoordinateTransformation(source, target)
    xyz = np.full((len(x), 3), np.nan)
    finite = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    for start in range(0, len(finite), _POINTS_AT_ONCE):
        chunk = finite[start : start + _POINTS_AT_ONCE]
        pairs = zip(x[chunk].tolist(), y[chunk].tolist())
        with tolerant():
            points = operation.TransformPoints(list(pairs))
        coordinates = np.fromiter(chain.from_iterable(points), float, 3 * len(chunk))
        xyz[chunk] = coordinates.reshape(-1, 3)
    succeeded = np.isfinite(xyz[:, :2]).all(axis=1)
    xyz[~succeeded] = np.nan
    return xyz[:, 0], xyz[:, 1]
