"""Synthetic fields on the sphere whose cells are alike only because they are near."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

from teleconnect.core.field import ArraySource, Field
from teleconnect.core.prepare import Preparation
from teleconnect.core.series import Series
from teleconnect.core.space.sphere import EARTH_RADIUS_KM, unit_vectors
from teleconnect.core.timeline import Timeline

# Correlation against the distance through the Earth, in units of the smoothing length.
KERNELS = {
    "gaussian": lambda d: np.exp(-(d**2)),
    "exponential": lambda d: np.exp(-d),
    "heavy tail": lambda d: 1 / (1 + 1.72 * d**2),
    "negative lobe": lambda d: (1 - 2 * d**2 / 3) * np.exp(-(d**2)),
}
_SPIN_UP_DATES = 50  # dropped from the start of an AR(1) series
_RIDGE = 1e-6  # lets a nearly singular correlation matrix be factorised


@dataclass(frozen=True)
class Box:
    """A longitude-latitude grid of square cells, `degrees` wide. It stands in for a raster's."""

    west: float
    east: float
    south: float
    north: float
    degrees: float

    @property
    def lon(self) -> np.ndarray:
        """The longitudes of the cells' centres, from west to east."""
        return np.arange(self.west + self.degrees / 2, self.east, self.degrees)

    @property
    def lat(self) -> np.ndarray:
        """The latitudes of the cells' centres, from north to south."""
        return np.arange(self.north - self.degrees / 2, self.south, -self.degrees)

    @property
    def centres(self) -> np.ndarray:
        """The longitude and the latitude of every cell, (2, cells), row after row."""
        return np.reshape(np.meshgrid(self.lon, self.lat), (2, -1))

    @property
    def size(self) -> int:
        """The number of cells."""
        return len(self.lon) * len(self.lat)

    def places(
        self, cells: np.ndarray | slice = slice(None), progress: object = None
    ) -> np.ndarray:
        """The positions of some `cells` from the Earth's centre, (cells, 3), in km."""
        return EARTH_RADIUS_KM * unit_vectors(*self.centres)[cells]

    def bump(self, lon: float, lat: float, km: float) -> np.ndarray:
        """A map that is 1 at a place, and 1/e so many `km` from it."""
        centre = EARTH_RADIUS_KM * unit_vectors(np.array([lon]), np.array([lat]))
        squared_km = ((self.places() - centre) ** 2).sum(axis=1)
        return np.exp(-squared_km / km**2)


NORTH = Box(0, 360, 20, 90, 5)
GLOBE = Box(0, 360, -90, 90, 7.5)
ATLANTIC = Box(-80, 40, 20, 80, 4)


@cache
def mixing(box: Box, km: float, kernel: str = "gaussian", flattening: float = 1) -> np.ndarray:
    """The matrix, (cells, cells), that gives independent noise the `kernel` as its correlation.

    km: the smoothing length.
    flattening: stretches distances along the Earth's axis, so that the correlation falls faster
        from north to south.
    """
    places = box.places() * [1, 1, flattening]
    correlations = KERNELS[kernel](cdist(places, places) / km)
    factor = np.linalg.cholesky(correlations + _RIDGE * np.eye(box.size))
    return factor.T.astype(np.float32)


def local_noise(
    random: np.random.Generator,
    box: Box,
    km: float,
    dates: int,
    kernel: str = "gaussian",
    autocorrelation: float = 0,
    flattening: float = 1,
) -> np.ndarray:
    """Noise of variance 1, (dates, cells), smoothed in space as `mixing` describes.

    In time it is AR(1), with this `autocorrelation` at lag 1.
    """
    shocks = random.standard_normal((dates + _SPIN_UP_DATES, box.size), np.float32)
    shock_scale = np.sqrt(1 - autocorrelation**2)
    red_noise = lfilter([shock_scale], [1, -autocorrelation], shocks, axis=0)
    red_noise = red_noise[_SPIN_UP_DATES:].astype(np.float32)
    return red_noise @ mixing(box, km, kernel, flattening)


@dataclass(frozen=True, eq=False)
class _PlacedSource(ArraySource):
    """An array whose cells have the places of a `box`."""

    box: Box = NORTH

    @property
    def grid(self) -> Any:
        return self.box


def placed_series(
    values: np.ndarray,
    box: Box,
    timeline: Timeline,
    method: str = "standardized",
    detrend: bool = False,
) -> Series:
    """A `Series` of (dates, cells) whose grid is the `box`, weighted by area."""
    source = _PlacedSource(values, timeline, box=box)
    latitudes = np.radians(box.centres[1])
    weights = np.maximum(np.cos(latitudes), 1e-9)
    preparation = Preparation(method, detrend, min_valid=30)
    return Series.of(Field(source, preparation, weigh=lambda: weights))
