"""The map projections of the frames, computed by PROJ.

PROJ takes about half a microsecond for a point through GDAL's bindings. That suits lines, but not
every pixel of a picture. So each inverse looks up a table of parallels that PROJ has projected.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Protocol

import numpy as np
from osgeo import osr

Coordinates = tuple[np.ndarray, np.ndarray]  # x and y, or longitudes and latitudes in degrees

_TABLE_ROWS = 7201  # a parallel every 0.025°
# PROJ refuses longitudes beyond 10 radians, and the pole opposite a stereographic map's centre.
_FARTHEST_LONGITUDE = 540
_FARTHEST_LATITUDE = 89.9


class MapProjection(Protocol):
    """Converts between degrees and the coordinates of a map. The arguments broadcast."""

    def forward(self, lon: np.ndarray, lat: np.ndarray) -> Coordinates:
        """The x and y of places. Longitudes are not wrapped, so a line may run off the map."""

    def inverse(self, x: np.ndarray, y: np.ndarray) -> Coordinates:
        """The longitudes and latitudes of points, which need not lie on the map."""


class Unprojected:
    """A map whose coordinates are those of its grid."""

    def forward(self, lon: np.ndarray, lat: np.ndarray) -> Coordinates:
        """Return the coordinates as they are."""
        return lon, lat

    def inverse(self, x: np.ndarray, y: np.ndarray) -> Coordinates:
        """Return the coordinates as they are."""
        return x, y


@dataclass(frozen=True)
class Equirectangular:
    """Degrees scaled to lengths on a sphere, so that the scale is true along `true_parallel`."""

    central_meridian: float
    true_parallel: float
    radius: float

    @property
    def definition(self) -> str:
        """The projection as a PROJ string."""
        centre = _lon_0(self.central_meridian)
        return f"+proj=eqc {centre} +lat_ts={self.true_parallel:.10g} +R={self.radius}"

    @property
    def degree_lengths(self) -> tuple[float, float]:
        """The length on the map of a degree of longitude, and of a degree of latitude."""
        degree = math.radians(self.radius)
        return degree * math.cos(math.radians(self.true_parallel)), degree

    def forward(self, lon: np.ndarray, lat: np.ndarray) -> Coordinates:
        """The x and y of places, in the units of the radius."""
        x_scale, y_scale = self.degree_lengths
        return (lon - self.central_meridian) * x_scale, lat * y_scale

    def inverse(self, x: np.ndarray, y: np.ndarray) -> Coordinates:
        """The longitudes and latitudes of points."""
        x_scale, y_scale = self.degree_lengths
        return x / x_scale + self.central_meridian, y / y_scale


@dataclass(frozen=True)
class EqualEarth:
    """The equal-area world map of Šavrič, Patterson and Jenny (2019).

    earth: the figure of the Earth in PROJ's terms; by default a sphere of radius 1.
    """

    central_meridian: float
    earth: str = "+R=1"

    @property
    def definition(self) -> str:
        """The projection as a PROJ string."""
        return f"+proj=eqearth {_lon_0(self.central_meridian)} {self.earth}"

    def forward(self, lon: np.ndarray, lat: np.ndarray) -> Coordinates:
        """The x and y of places. Latitudes beyond a pole are taken to be at the pole."""
        offset = np.clip(lon - self.central_meridian, -_FARTHEST_LONGITUDE, _FARTHEST_LONGITUDE)
        return _project(f"+proj=eqearth +over {self.earth}", offset, np.clip(lat, -90, 90))

    def inverse(self, x: np.ndarray, y: np.ndarray) -> Coordinates:
        """The places of points. Parallels are straight, and meridians divide each one evenly."""
        latitudes, degree_widths, northings = _parallels(EqualEarth(0, self.earth))
        lon = self.central_meridian + x / np.interp(y, northings, degree_widths)
        return lon, np.interp(y, northings, latitudes)


@dataclass(frozen=True)
class PolarStereographic:
    """A sphere seen from over a pole, with Greenwich below the North Pole and above the South Pole.

    pole: 1 for the North Pole, and -1 for the South Pole.
    radius: of the sphere. The default makes the equator a circle of radius 1.
    """

    pole: int
    radius: float = 0.5

    @property
    def definition(self) -> str:
        """The projection as a PROJ string."""
        return f"+proj=stere +lat_0={90 * self.pole} +R={self.radius}"

    def forward(self, lon: np.ndarray, lat: np.ndarray) -> Coordinates:
        """The x and y of places, in the units of the radius."""
        poleward = np.clip(self.pole * lat, -_FARTHEST_LATITUDE, 90)
        return _project(self.definition, lon % 360, self.pole * poleward)

    def inverse(self, x: np.ndarray, y: np.ndarray) -> Coordinates:
        """The places of points. Meridians radiate from the pole, and parallels are circles."""
        latitudes, eastings, northings = _parallels(self)
        radii = np.hypot(eastings, northings)
        outwards = slice(None, None, -self.pole)
        lat = np.interp(np.hypot(x, y), radii[outwards], latitudes[outwards])
        return np.degrees(np.arctan2(x, -self.pole * y)), lat


def _lon_0(central_meridian: float) -> str:
    """PROJ's parameter for a central meridian, which must lie between -180 and 180."""
    return f"+lon_0={180 - (180 - central_meridian) % 360:.10g}"


@lru_cache(maxsize=8)
def _parallels(projection: EqualEarth | PolarStereographic) -> np.ndarray:
    """A table of the meridian 1°E from south to north: (3, rows) of latitude, x and y."""
    latitudes = np.linspace(-90, 90, _TABLE_ROWS)
    return np.array([latitudes, *projection.forward(np.array(1.0), latitudes)])


def _project(definition: str, lon: np.ndarray, lat: np.ndarray) -> Coordinates:
    """Apply a PROJ string to places in degrees. A place with a NaN gives NaN.

    PROJ gets only places that it accepts, so it is no matter whether GDAL's exceptions are on.
    Each call makes a transformation, which is quick, since threads may not share one.
    """
    options = osr.CoordinateTransformationOptions()
    options.SetOperation(
        f"+proj=pipeline +step +proj=unitconvert +xy_in=deg +xy_out=rad +step {definition}"
    )
    transformation = osr.CoordinateTransformation(None, None, options)
    lon, lat = np.broadcast_arrays(lon, lat)
    valid = np.isfinite(lon) & np.isfinite(lat)
    x = np.full(valid.shape, np.nan)
    y = np.full(valid.shape, np.nan)
    if valid.any():
        places = list(zip(lon[valid].tolist(), lat[valid].tolist()))
        triples = transformation.TransformPoints(places)
        xyz = np.fromiter(chain.from_iterable(triples), float, 3 * len(places))
        x[valid] = xyz[0::3]
        y[valid] = xyz[1::3]
    return x, y
