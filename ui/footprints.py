"""Where on the globe a layer's cells lie, and whether a map shows them in one piece."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)

from ..algorithms.framework.layers import crs_text
from ..algorithms.framework.result_inputs import is_result_map
from ..core.errors import TeleconnectError
from ..gis.geometry.crs import is_georeferenced, transform, wgs84
from ..gis.geometry.grid import Grid
from ..gis.read.cell_status import cell_status
from ..maps.frames import Frame
from ..maps.projections import Coordinates
from .layer_bands import displayed_band
from .projected import frame_of_places, sample_points
from .projections import Projection
from .standins import grid_of, in_degrees, read_band
from .subjects import metadata_of

_PACIFIC = (100, 290)  # degrees east; a map that is cut between these splits the ocean
_SLACK = 1e-3  # degrees, for rounding
_PAST_EQUATOR = 2.5  # degrees; a row of cells that is centred on it still counts as a hemisphere's
_MERCATOR_LIMIT = 85  # degrees of latitude, where web maps end
_PAST_AREA = 5  # degrees; a CRS still draws well this far outside its area, as in the next zone
_REGIONAL = re.compile(r"\+proj=(utm|tmerc|omerc|aea|lcc|laea|aeqd|sterea?|cass|poly)\b")
_REGIONAL_REACH = 40  # degrees from its meridian, for such a CRS that does not state its area
_LATTICE = 72  # rows and columns that stand for a layer whose cells are not looked at
_MOST_VERTICES = 20_000


@dataclass(frozen=True, eq=False)
class Footprint:
    """Points that span a result's analysed cells, or all of any other layer.

    crs: the layer's, which may be invalid.
    is_in_degrees: whether the layer's coordinates are longitudes and latitudes.
    x, y: the points in the layer's coordinates.
    lon, lat: the same in degrees.
    frame: the map that holds them. None if the layer has no place on Earth.
    """

    crs: QgsCoordinateReferenceSystem
    is_in_degrees: bool
    x: np.ndarray
    y: np.ndarray
    lon: np.ndarray
    lat: np.ndarray
    frame: Frame | None

    @classmethod
    def of(cls, layer: QgsMapLayer) -> Footprint | None:
        """The footprint of a layer, or None if it has nothing to draw."""
        is_in_degrees = in_degrees(layer)
        if isinstance(layer, QgsVectorLayer):
            x, y = _vertices(layer)
        elif layer.isValid() and not layer.extent().isEmpty():
            x, y = sample_points(*_cells_to_show(layer))
        else:
            return None
        if not len(x):
            return None
        lon = np.full(len(x), np.nan)
        lat = lon
        if is_in_degrees:
            lon = x
            lat = np.clip(y, -90, 90)
        elif is_georeferenced(crs_text(layer.crs())):
            with suppress(TeleconnectError):  # a map of another planet
                lon, lat = transform(x, y, crs_text(layer.crs()), wgs84())
        is_on_globe = np.isfinite(lon)
        lon = lon[is_on_globe]
        lat = lat[is_on_globe]
        frame = frame_of_places(lon, lat) if len(lon) else None
        return cls(layer.crs(), is_in_degrees, x, y, lon, lat, frame)

    @property
    def circles_globe(self) -> bool:
        """Whether it goes all round the globe, or round a pole."""
        return self.frame is not None and self.frame.east - self.frame.west > 360 - _SLACK

    @property
    def pole(self) -> int:
        """1 for a cap round the North Pole, -1 for one round the South Pole, and else 0."""
        if self.frame is None or not self._is_in_hemisphere(self.frame.pole):
            return 0
        return self.frame.pole

    def is_all_on(self, projection: Projection) -> bool:
        """Whether a view has a place for all of it, in however many pieces."""
        return self._is_in_hemisphere(projection.frame.pole)

    def is_whole_on(self, projection: Projection) -> bool:
        """Whether a view shows all of it, in one piece."""
        if projection.frame.pole:
            return self.is_all_on(projection)
        return self._survives_cut(projection.frame.west)

    def is_whole_in(self, crs: QgsCoordinateReferenceSystem) -> bool:
        """Whether QGIS itself draws it in one piece, in a system that is not a view's."""
        if self.frame is None:
            return True
        if self._is_drawn_as_it_is(crs):
            return self._is_whole_as_it_is(self.frame)
        if not self.crs.isValid():  # QGIS takes its degrees for metres
            return False
        if self.is_in_degrees and np.abs(self.x).max() > 180 and not self.circles_globe:
            return False  # QGIS drops what lies past 180°
        pole = _pole_of(crs)
        if pole:
            return self._is_in_hemisphere(pole) or not self.circles_globe
        if self.circles_globe:  # QGIS would streak the dots that lie across the map's edge
            return False
        x, _ = self._transformed(crs)
        return bool(np.isfinite(x).all()) and self._survives_cut(_central_meridian(crs) + 180)

    def is_foreign_to(self, crs: QgsCoordinateReferenceSystem) -> bool:
        """Whether most of a region lies outside the area for which a projected CRS is made.

        Such a CRS draws it askew, or even upside down.
        """
        if self.frame is None or self.circles_globe:
            return False
        if crs.isGeographic() or self._is_drawn_as_it_is(crs):
            return False
        west, east, south, north = _area_of_use(crs)
        width = (east - west) % 360 or 360  # the area may cross the date line
        is_inside = (self.lon - west + _PAST_AREA) % 360 <= width + 2 * _PAST_AREA
        is_inside &= (south - _PAST_AREA <= self.lat) & (self.lat <= north + _PAST_AREA)
        return bool(is_inside.mean() < 0.5)

    def extent_on(self, projection: Projection) -> QgsRectangle:
        """The rectangle that holds what a view shows of it. It is empty if that is nothing."""
        frame = projection.frame
        lon = frame.wrap_longitudes(self.lon)
        is_on_map = frame.contains(lon, self.lat)
        return _bounds(*projection.forward(lon[is_on_map], self.lat[is_on_map]))

    def extent_in(self, crs: QgsCoordinateReferenceSystem) -> QgsRectangle:
        """The rectangle that holds it where QGIS itself draws it."""
        if self.frame is None or not self.crs.isValid() or self._is_drawn_as_it_is(crs):
            return _bounds(self.x, self.y)
        return _bounds(*self._transformed(crs))

    def _is_in_hemisphere(self, pole: int) -> bool:
        """Without a pole, the whole globe is meant."""
        return bool((pole * self.lat >= -_PAST_EQUATOR).all())

    def _survives_cut(self, meridian: float) -> bool:
        """What circles the globe must be cut somewhere, but not in the Pacific."""
        if self.frame is None:
            return True
        if self.circles_globe:
            return not _PACIFIC[0] < meridian % 360 < _PACIFIC[1]
        degrees_inside = (meridian - self.frame.west) % 360
        return not _SLACK < degrees_inside < self.frame.east - self.frame.west - _SLACK

    def _is_drawn_as_it_is(self, crs: QgsCoordinateReferenceSystem) -> bool:
        if not crs.isValid() or crs == self.crs:
            return True
        has_same_degrees = not self.crs.isValid() or self.crs.toProj() == crs.toProj()
        return bool(self.is_in_degrees and crs.isGeographic() and has_same_degrees)

    def _is_whole_as_it_is(self, frame: Frame) -> bool:
        if not self.is_in_degrees:
            return bool(_pole_of(self.crs)) or self._survives_cut(_central_meridian(self.crs) + 180)
        if self.circles_globe:
            return self._survives_cut(self.x.min())
        return bool(np.ptp(self.x) < frame.east - frame.west + _SLACK)

    def _transformed(self, crs: QgsCoordinateReferenceSystem) -> Coordinates:
        """The points in another system, with NaN for those that have no place there."""
        lon = (self.lon + 180) % 360 - 180
        lat = self.lat
        if "+proj=merc" in crs.toProj():
            lat = np.clip(lat, -_MERCATOR_LIMIT, _MERCATOR_LIMIT)
        try:
            return transform(lon, lat, wgs84(), crs_text(crs))
        except TeleconnectError:
            return lon * np.nan, lat * np.nan


def _cells_to_show(layer: QgsMapLayer) -> tuple[Grid, np.ndarray]:
    """A grid over a raster or a mesh, and flags (rows, columns) for the cells that are of interest.

    Of a result, those are the analysed cells, or if it does not tell, those with a value.
    """
    if isinstance(layer, QgsRasterLayer) and is_result_map(metadata_of(layer)):
        grid = grid_of(layer)
        band = displayed_band(layer)
        flags = None
        with suppress(TeleconnectError):
            flags = cell_status(layer.source(), band - 1).analysed
        if flags is None:
            flags = np.isfinite(read_band(layer, band))
        if flags.size == grid.size and flags.any():
            return grid, flags.reshape(grid.shape)
    extent = layer.extent()
    cell_size = (extent.width() / _LATTICE, extent.height() / _LATTICE)
    lattice = Grid(extent.xMinimum(), extent.yMaximum(), *cell_size, _LATTICE, _LATTICE, "")
    return lattice, np.ones(lattice.shape, bool)


def _vertices(layer: QgsVectorLayer) -> Coordinates:
    features = (feature for feature in layer.getFeatures() if feature.hasGeometry())
    vertices = (vertex for feature in features for vertex in feature.geometry().vertices())
    points = [(vertex.x(), vertex.y()) for vertex in islice(vertices, _MOST_VERTICES)]
    x, y = np.reshape(points, (-1, 2)).T
    return x, y


def _bounds(x: np.ndarray, y: np.ndarray) -> QgsRectangle:
    is_finite = np.isfinite(x) & np.isfinite(y)
    if not is_finite.any():
        return QgsRectangle()
    x = x[is_finite]
    y = y[is_finite]
    return QgsRectangle(x.min(), y.min(), x.max(), y.max())


def _proj_number(crs: QgsCoordinateReferenceSystem, name: str) -> float:
    match = re.search(rf"\+{name}=(-?[\d.]+)", crs.toProj())
    return float(match[1]) if match else 0.0


def _central_meridian(crs: QgsCoordinateReferenceSystem) -> float:
    zone = _proj_number(crs, "zone")
    return 6 * zone - 183 if zone else _proj_number(crs, "lon_0")


def _area_of_use(crs: QgsCoordinateReferenceSystem) -> tuple[float, float, float, float]:
    """Its west, east, south and north in degrees, as the CRS states them or its kind implies."""
    area = crs.bounds()
    if area.yMaximum() > area.yMinimum():
        return area.xMinimum(), area.xMaximum(), area.yMinimum(), area.yMaximum()
    pole = _pole_of(crs)
    if pole:
        return -180, 180, min(0, 90 * pole), max(0, 90 * pole)
    if _REGIONAL.search(crs.toProj()):
        meridian = _central_meridian(crs)
        return meridian - _REGIONAL_REACH, meridian + _REGIONAL_REACH, -90, 90
    return -180, 180, -90, 90


def _pole_of(crs: QgsCoordinateReferenceSystem) -> int:
    """1 or -1 for a map that is centred on the North or the South Pole, and else 0."""
    latitude = _proj_number(crs, "lat_0")
    is_azimuthal = re.search(r"\+proj=(stere|laea|aeqd|ortho)\b", crs.toProj())
    return int(np.sign(latitude)) if is_azimuthal and abs(latitude) == 90 else 0
