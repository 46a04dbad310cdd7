"""Which part of the world a map shows, and in which projection. The Earth is a sphere here."""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

import numpy as np

from ..core.errors import TeleconnectError
from ..core.space.compass import compass_degrees

PROJECTIONS = ("auto", "pacific", "atlantic", "north polar", "south polar", "layer")
_POLES = {"north polar": 1, "south polar": -1}
# Equal Earth (Šavrič, Patterson and Jenny, 2019): y as a polynomial of the parametric latitude.
_NORTHING = np.poly1d([0.003796, 0, 0.000893, 0, 0, 0, -0.081106, 0, 1.340264, 0])
_SINE = math.sqrt(3) / 2


class Cells(Protocol):
    """What a map needs to know of a grid."""

    @property
    def geotransform(self) -> tuple[float, ...]: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def geographic(self) -> bool: ...
    @property
    def wraps(self) -> bool: ...


class Frame(NamedTuple):
    """Bounds in degrees, where `east` may pass 180, or for a `kind` of 'layer' in the grid's units.

    The other kinds are 'flat' (equirectangular), 'world' (Equal Earth), and 'north polar' and
    'south polar' (stereographic, with Greenwich below the North Pole and above the South Pole).
    """

    kind: str
    west: float
    east: float
    south: float
    north: float

    @property
    def pole(self) -> int:
        return _POLES.get(self.kind, 0)

    @property
    def curved(self) -> bool:
        return self.kind not in ("flat", "layer")

    @property
    def middle(self) -> float:
        return (self.west + self.east) / 2

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top on the map."""
        x, y = self.rim()
        return x.min(), x.max(), y.min(), y.max()

    @property
    def aspect(self) -> float:
        """Height over width. A flat map is true to scale along its middle."""
        left, right, bottom, top = self.extent
        squeeze = math.cos(math.radians((top + bottom) / 2)) if self.kind == "flat" else 1
        return (top - bottom) / (right - left) / max(squeeze, 0.3)

    def rim(self) -> tuple[np.ndarray, np.ndarray]:
        """The map's outline."""
        if self.pole:
            edge = self.south if self.pole > 0 else self.north
            return self.project(np.linspace(0, 360, 181), np.full(181, edge))
        up = np.linspace(self.south, self.north, 61 if self.curved else 2)
        lon = np.repeat([self.west, self.east, self.west], [len(up), len(up), 1])
        return self.project(lon, np.concatenate([up, up[::-1], up[:1]]))

    def project(self, lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Longitudes are taken as they are, not moved into the frame.

        >>> x, y = Frame("world", -180, 180, -90, 90).project(np.array([180, 0]), np.array([0, 90]))
        >>> round(float(x[0]), 4), round(float(y[1]), 4)
        (2.7066, 1.3174)
        """
        if self.pole:
            radius, angle = np.tan(np.radians(90 - self.pole * lat) / 2), np.radians(lon)
            return radius * np.sin(angle), -self.pole * radius * np.cos(angle)
        if self.kind == "world":
            angle = np.arcsin(_SINE * np.sin(np.radians(np.clip(lat, -90, 90))))
            return np.radians(lon - self.middle) * _spacing(angle), _NORTHING(angle)
        return lon, lat

    def unproject(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`x` and `y` broadcast. Beyond the rim, places lie beyond the bounds."""
        if self.pole:
            lat = self.pole * (90 - 2 * np.degrees(np.arctan(np.hypot(x, y))))
            return np.degrees(np.arctan2(x, -self.pole * y)), lat
        if self.kind == "world":
            angles = np.linspace(-math.pi / 3, math.pi / 3, 4001)
            angle = np.interp(y, _NORTHING(angles), angles)
            lat = np.degrees(np.arcsin(np.clip(np.sin(angle) / _SINE, -1, 1)))
            return self.middle + np.degrees(x / _spacing(angle)), lat
        return x, y

    def inward(self, lon: np.ndarray) -> np.ndarray:
        """Longitudes moved by whole turns to lie nearest the middle."""
        return lon if self.kind == "layer" else (lon - self.middle + 180) % 360 - 180 + self.middle


def place_words(x: float, y: float, geographic: bool) -> str:
    """For a reader.

    >>> place_words(337.5, 65, True), place_words(500250, -3.5, False)
    ('65°N, 22.5°W', '500250, -3.5')
    """
    return (
        f"{compass_degrees(y, 'NS')}, {compass_degrees(x, 'EW')}"
        if geographic
        else f"{x:.8g}, {y:.8g}"
    )


def deepest(inside: np.ndarray) -> int:
    """The number of the cell deepest within a map's flagged ones, for a label."""
    from scipy.ndimage import distance_transform_cdt

    depth = distance_transform_cdt(np.pad(inside, 1))[1:-1, 1:-1]
    cells = np.flatnonzero(depth == depth.max())
    return int(cells[len(cells) // 2])


def _spacing(angle: np.ndarray) -> np.ndarray:
    return np.asarray(np.cos(angle) / (_SINE * _NORTHING.deriv()(angle)))


def fitting(grid: Cells, cells: np.ndarray, projection: str = "auto") -> Frame:
    """The frame around these cells. A projected grid keeps its own projection."""
    left, width, _, top, _, step = grid.geotransform
    rows, columns = np.divmod(cells, grid.shape[1])
    north, south = top + step * float(rows.min()), top + step * float(rows.max() + 1)
    used = np.flatnonzero(np.bincount(columns))
    west, east = left + width * float(used[0]), left + width * float(used[-1] + 1)
    if not grid.geographic:
        return Frame("layer", west, east, south, north)
    north, south = min(north, 90), max(south, -90)
    if projection == "layer":
        return Frame("flat", west, east, south, north)
    gaps = np.diff(used, append=used[0] + 360 / width)
    whole = gaps.max() * width <= max(30, 1.01 * width) and (grid.wraps or east - west > 330)
    if whole and projection == "auto":
        if south > -10 and north > 70:
            projection = "north polar"
        elif north < 10 and south < -60:
            projection = "south polar"
    if projection in _POLES:
        return _polar(projection, south, north)
    if grid.wraps and gaps.argmax() < len(used) - 1:
        west = left + width * float(used[gaps.argmax() + 1])
        east = west + 360 - width * float(gaps.max() - 1)
    cut = _cut(left + width * (columns + 0.5), top + step * (rows + 0.5), projection)
    if not whole and (
        projection == "auto" or (west - cut + width) % 360 + east - west <= 360 + 2 * width
    ):
        return Frame("flat", west, east, south, north)
    if north - south > 120:
        return Frame("world", cut, cut + 360, -90, 90)
    return Frame("flat", cut, cut + 360, south, north)


def _polar(kind: str, south: float, north: float) -> Frame:
    if north <= 0 if _POLES[kind] > 0 else south >= 0:
        raise TeleconnectError(
            f"`projection` is {kind}, but the map has no data in that hemisphere. Choose auto."
        )
    south, north = (max(south, 0), 90) if _POLES[kind] > 0 else (-90, min(north, 0))
    return Frame(kind, -180, 180, south, north)


def _cut(lon: np.ndarray, lat: np.ndarray, projection: str) -> float:
    """Where a map round the world is cut: one of land in the Pacific, one of the oceans through
    Africa, and any other in the Atlantic."""
    lon = lon % 360
    pacific = ((np.abs(lon - 225) < 10) & (np.abs(lat - 10) < 25)).any()
    africa = ((np.abs(lon - 22) < 7) & (np.abs(lat - 12) < 14)).any()
    if projection == "atlantic" or (projection == "auto" and africa and not pacific):
        return -180
    return 20 if pacific and not africa else -30
