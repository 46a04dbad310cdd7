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


@dataclass(frozen=True)
class Box:
    """A grid of cells of so many `degrees`, which gives their places as a raster's does."""

    west: float
    east: float
    south: float
    north: float
    degrees: float

    @property
    def lon(self) -> np.ndarray:
        return np.arange(self.west + self.degrees / 2, self.east, self.degrees)

    @property
    def lat(self) -> np.ndarray:
        return np.arange(self.north - self.degrees / 2, self.south, -self.degrees)

    @property
    def centres(self) -> np.ndarray:
        return np.reshape(np.meshgrid(self.lon, self.lat), (2, -1))

    @property
    def size(self) -> int:
        return len(self.lon) * len(self.lat)

    def places(
        self, cells: np.ndarray | slice = slice(None), progress: object = None
    ) -> np.ndarray:
        return EARTH_RADIUS_KM * unit_vectors(*self.centres)[cells]

    def bump(self, lon: float, lat: float, km: float) -> np.ndarray:
        """A map that is 1 at a place, and 1/e so many `km` from it."""
        centre = EARTH_RADIUS_KM * unit_vectors(np.array([lon]), np.array([lat]))
        return np.exp(-((self.places() - centre) ** 2).sum(axis=1) / km**2)


NORTH = Box(0, 360, 20, 90, 5)
GLOBE = Box(0, 360, -90, 90, 7.5)
ATLANTIC = Box(-80, 40, 20, 80, 4)


@cache
def mixing(box: Box, km: float, kernel: str = "gaussian", flattening: float = 1) -> np.ndarray:
    """(cells, cells): independent noise times this has the `kernel` as its correlation."""
    places = box.places() * [1, 1, flattening]
    correlations = KERNELS[kernel](cdist(places, places) / km)
    return np.linalg.cholesky(correlations + 1e-6 * np.eye(box.size)).T.astype(np.float32)


def local_noise(
    random: np.random.Generator,
    box: Box,
    km: float,
    dates: int,
    kernel: str = "gaussian",
    memory: float = 0,
    flattening: float = 1,
) -> np.ndarray:
    """(dates, cells) of variance 1, and AR(1) in time. `flattening` shortens it north to south."""
    shocks = random.standard_normal((dates + 50, box.size), np.float32)
    red = lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks, axis=0)[50:]
    return red.astype(np.float32) @ mixing(box, km, kernel, flattening)


@dataclass(frozen=True, eq=False)
class _PlacedSource(ArraySource):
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
    weights = np.maximum(np.cos(np.radians(box.centres[1])), 1e-9)
    return Series.of(Field(source, Preparation(method, detrend, 30), weigh=lambda: weights))
