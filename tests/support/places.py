"""Grids whose cells hold their own place, as a unit vector in three bands.

Places are worked out with rasterio, not with the plugin's code.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from osgeo import osr
from rasterio import warp
from rasterio.crs import CRS

from .files import write_tif

RADIUS_KM = 6371


def moved(source, target, x, y):
    """NaN where a point has no place."""
    x, y = np.ravel(x), np.ravel(y)
    try:
        out = np.array(warp.transform(_crs(source), _crs(target), x, y))
    except Exception:  # rasterio gives up on all for the sake of one
        if len(x) == 1:
            return np.full((2, 1), np.nan)
        halves = np.array_split(np.arange(len(x)), 2)
        return np.hstack([moved(source, target, x[half], y[half]) for half in halves])
    return np.where(np.isfinite(out).all(axis=0), out, np.nan)


@lru_cache
def _crs(name):
    return CRS.from_user_input(name)


def vectors(lon, lat):
    lon, lat = np.radians(lon), np.radians(lat)
    return np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def degrees(vector):
    x, y, z = vector
    return np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])


def km_between(first, second):
    first, second = (one / np.linalg.norm(one, axis=0) for one in (first, second))
    return 2 * RADIUS_KM * np.arcsin(np.minimum(np.linalg.norm(first - second, axis=0) / 2, 1))


@dataclass(frozen=True)
class Layout:
    crs: str
    west: float
    north: float
    size: float
    columns: int
    rows: int

    @classmethod
    def of(cls, raster):
        step, crs = raster.profile["transform"], raster.profile["crs"]
        name = "EPSG:4326" if crs.is_geographic else crs.to_wkt()
        return cls(name, step.c, step.f, step.a, len(raster.x), len(raster.y))

    def places(self, east=0.0, north=0.0):
        """(3, cells): the centres, or points that far from them in cells; NaN off the globe."""
        x, y = np.meshgrid(
            self.west + (np.arange(self.columns) + 0.5 + east) * self.size,
            self.north - (np.arange(self.rows) + 0.5 - north) * self.size,
        )
        return self.vectors_at(x.ravel(), y.ravel())

    def vectors_at(self, x, y):
        if self.crs == "EPSG:4326":
            return vectors(x, np.clip(y, -90, 90))
        lon, lat = moved(self.crs, "EPSG:4326", x, y)
        back = moved("EPSG:4326", self.crs, np.nan_to_num(lon), np.nan_to_num(lat))
        return np.where(np.hypot(*(back - (x, y))) < 1000, vectors(lon, lat), np.nan)

    @cached_property
    def centres(self):
        return self.places()

    @cached_property
    def reach_km(self):
        """From each centre to its farthest corner, and generously where one is off the globe."""
        corners = [self.places(east, north) for east in (-0.5, 0.5) for north in (-0.5, 0.5)]
        far = np.array([km_between(corner, self.centres) for corner in corners])
        return np.fmax.reduce(far) * np.where(np.isnan(far).any(axis=0), 3, 1)

    def position(self, places):
        """Columns from the west and rows from the north, as fractions."""
        x, y = moved("EPSG:4326", self.crs, *np.nan_to_num(degrees(places)))
        if self.crs == "EPSG:4326":
            middle = self.west + self.columns * self.size / 2
            x = (x - middle + 180) % 360 + middle - 180
        else:  # a projection may put a far place anywhere
            back = moved(self.crs, "EPSG:4326", *np.nan_to_num([x, y]) * (1 - 1e-9))  # off the rim
            true = km_between(vectors(*back), places) < 1
            x = np.where(true, x, np.nan)
        found = np.array([(x - self.west) / self.size, (self.north - y) / self.size])
        return np.where(np.isnan(places[0]), np.nan, found)

    def cells(self, places):
        """The cell under each place, -1 if none, and -2 if it is too near an edge to tell."""
        across, down = position = self.position(places)
        inside = (across > 0) & (across < self.columns) & (down > 0) & (down < self.rows)
        cells = np.where(inside, np.floor(down) * self.columns + np.floor(across), -1)
        on_pole = np.abs(places[2]) > 1 - 1e-12
        unsure = (np.abs(position - np.rint(position)) < 1e-4).any(axis=0) | on_pole
        return np.where(unsure, -2, cells).astype(int)

    def write(self, path, values=None):
        values = self.centres if values is None else values
        transform = (self.west, self.size, 0, self.north, 0, -self.size)
        return write_tif(path, values.reshape(-1, self.rows, self.columns), transform, crs=self.crs)

    def wkt(self):
        system = osr.SpatialReference()
        system.SetFromUserInput(self.crs)
        return system.ExportToWkt()


LAYOUTS = {
    "global": Layout("EPSG:4326", -180, 90, 6, 60, 30),
    "pole-centred": Layout("EPSG:4326", -182.5, 92.5, 5, 72, 37),
    "regional": Layout("EPSG:4326", 10.3, 20.1, 1.5, 30, 28),
    "date line": Layout("EPSG:4326", 140, 70, 3, 40, 34),
    "arctic": Layout("EPSG:3413", -4.1e6, 4.1e6, 2e5, 41, 41),
    "antarctic": Layout("EPSG:3031", -3.9e6, 4.3e6, 2.5e5, 32, 33),
    "Mollweide": Layout("ESRI:54009", -1.82e7, 9.1e6, 7e5, 52, 26),
    "Equal Earth": Layout("EPSG:8859", -1.74e7, 8.4e6, 6e5, 58, 28),
    "EASE": Layout("EPSG:6933", -17367530.445, 7236471.02, 723647.10188, 48, 20),
    "UTM": Layout("EPSG:32737", -3e5, 1.05e7, 6e4, 26, 30),
    "UTM at 180": Layout("EPSG:32660", 2e5, 7.7e6, 5e4, 24, 28),
}
