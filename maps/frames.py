"""Which part of the world a map shows, and in which projection. The Earth is a sphere here."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from ..core.errors import TeleconnectError
from ..core.space.compass import compass_degrees
from .projections import Coordinates, EqualEarth, MapProjection, PolarStereographic, Unprojected

PROJECTIONS = ("auto", "pacific", "atlantic", "north polar", "south polar", "layer")
_POLES = {"north polar": 1, "south polar": -1}

_LEAST_COSINE = 0.3  # a flat map near a pole is narrowed no further than this
_WIDEST_GAP = 30  # degrees of longitude that cells may leave empty, and still circle the globe
_WIDEST_BELT = 120  # degrees of latitude; a wider belt round the globe is drawn as a world map
# The western edges of maps round the world.
_CUT_IN_THE_PACIFIC = -180
_CUT_IN_THE_ATLANTIC = -30
_CUT_THROUGH_AFRICA = 20


class Cells(Protocol):
    """What a map needs to know of a grid."""

    @property
    def geotransform(self) -> tuple[float, ...]:
        """As in GDAL: the west edge, a cell's width, 0, the north edge, 0, and minus its height."""

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""

    @property
    def geographic(self) -> bool:
        """Whether the coordinates are longitudes and latitudes."""

    @property
    def wraps(self) -> bool:
        """Whether the last column adjoins the first."""


class Extent(NamedTuple):
    """A rectangle in the coordinates of a map, in the order that matplotlib takes."""

    left: float
    right: float
    bottom: float
    top: float

    @property
    def width(self) -> float:
        """The distance from left to right."""
        return self.right - self.left

    @property
    def height(self) -> float:
        """The distance from bottom to top."""
        return self.top - self.bottom


class Frame(NamedTuple):
    """The part of the world that a map shows.

    kind: 'flat' (equirectangular), 'world' (Equal Earth), 'north polar' or 'south polar'
        (stereographic), or 'layer' for a projected grid as it is.
    west, east, south, north: in degrees, where `east` may pass 180. For 'layer', in the grid's
        units.
    """

    kind: str
    west: float
    east: float
    south: float
    north: float

    @property
    def pole(self) -> int:
        """1 for a map of the North Pole, -1 for one of the South Pole, and else 0."""
        return _POLES.get(self.kind, 0)

    @property
    def curved(self) -> bool:
        """Whether the map's outline is anything but a rectangle."""
        return self.kind not in ("flat", "layer")

    @property
    def central_meridian(self) -> float:
        """The longitude halfway between the western and the eastern edge."""
        return (self.west + self.east) / 2

    @property
    def projection(self) -> MapProjection:
        """The projection, in units of no set size. A flat map is drawn in degrees."""
        if self.pole:
            return PolarStereographic(self.pole)
        if self.kind == "world":
            return EqualEarth(self.central_meridian)
        return Unprojected()

    @property
    def extent(self) -> Extent:
        """The rectangle that holds the map."""
        x, y = self.rim()
        return Extent(x.min(), x.max(), y.min(), y.max())

    @property
    def aspect(self) -> float:
        """The map's height over its width. A flat map is true to scale along its middle."""
        extent = self.extent
        aspect = extent.height / extent.width
        if self.kind != "flat":
            return aspect
        middle_latitude = (extent.top + extent.bottom) / 2
        return aspect / max(math.cos(math.radians(middle_latitude)), _LEAST_COSINE)

    def rim_in_degrees(self) -> Coordinates:
        """The longitudes and latitudes of the map's outline, as a closed ring."""
        if self.pole:
            edge = self.south if self.pole > 0 else self.north
            return np.linspace(0, 360, 181), np.full(181, edge)
        side = np.linspace(self.south, self.north, 61 if self.curved else 2)
        lon = np.repeat([self.west, self.east, self.west], [len(side), len(side), 1])
        return lon, np.concatenate([side, side[::-1], side[:1]])

    def rim(self) -> Coordinates:
        """The x and y of the map's outline. The arrays are shared, so do not change them."""
        return _projected_rim(self)

    def project(self, lon: np.ndarray, lat: np.ndarray) -> Coordinates:
        """The x and y of places. Longitudes are taken as they are, not moved into the frame.

        >>> x, y = Frame("world", -180, 180, -90, 90).project(np.array([180, 0]), np.array([0, 90]))
        >>> round(float(x[0]), 4), round(float(y[1]), 4)
        (2.7066, 1.3174)
        """
        return self.projection.forward(lon, lat)

    def unproject(self, x: np.ndarray, y: np.ndarray) -> Coordinates:
        """The places of points, whose `x` and `y` broadcast. Off the map they pass the bounds."""
        return self.projection.inverse(x, y)

    def wrap_longitudes(self, lon: np.ndarray) -> np.ndarray:
        """Move longitudes by multiples of 360° to lie nearest the central meridian."""
        if self.kind == "layer":
            return lon
        return (lon - self.central_meridian + 180) % 360 - 180 + self.central_meridian

    def contains(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Whether each place lies within the bounds, or on them."""
        between_meridians = (lon >= self.west) & (lon <= self.east)
        return np.asarray(between_meridians & (lat >= self.south) & (lat <= self.north))


@lru_cache(maxsize=16)
def _projected_rim(frame: Frame) -> Coordinates:
    return frame.project(*frame.rim_in_degrees())


def place_words(x: float, y: float, geographic: bool, cell_size: float = 0) -> str:
    """A place as a reader would write it.

    cell_size: if given, degrees have two decimals, or as many as tell such cells apart.

    >>> place_words(337.5, 65, True), place_words(500250, -3.5, False)
    ('65°N, 22.5°W', '500250, -3.5')
    >>> place_words(24.1078, -8.52083, True, 3.75), place_words(24.1078, -8.52083, True, 0.002)
    ('8.52°S, 24.11°E', '8.521°S, 24.108°E')
    """
    if geographic and cell_size:
        decimals = max(2, math.ceil(-math.log10(cell_size)))
        x = round(x, decimals)
        y = round(y, decimals)
    if geographic:
        return f"{compass_degrees(y, 'NS')}, {compass_degrees(x, 'EW')}"
    return f"{x:.8g}, {y:.8g}"


def frame_around(grid: Cells, cells: np.ndarray, projection: str = "auto") -> Frame:
    """Choose the frame that holds some cells of a grid.

    With 'auto', a region or a belt is flat, a hemisphere is polar, and the globe is Equal Earth.
    A projected grid always keeps its projection.

    cells: their numbers, counted along the rows.
    projection: one of `PROJECTIONS`.
    """
    grid_west, cell_width, _, grid_north, _, row_step = grid.geotransform
    rows, columns = np.divmod(cells, grid.shape[1])
    used_columns = np.flatnonzero(np.bincount(columns))
    west = grid_west + cell_width * float(used_columns[0])
    east = grid_west + cell_width * float(used_columns[-1] + 1)
    south = grid_north + row_step * float(rows.max() + 1)
    north = grid_north + row_step * float(rows.min())
    if not grid.geographic:
        return Frame("layer", west, east, south, north)

    south = max(south, -90)
    north = min(north, 90)
    if projection == "layer":
        return Frame("flat", west, east, south, north)

    # The number of columns from each used one to the next, eastward and round the globe.
    gaps = np.diff(used_columns, append=used_columns[0] + 360 / cell_width)
    gaps_are_narrow = gaps.max() * cell_width <= max(_WIDEST_GAP, 1.01 * cell_width)
    circles_globe = gaps_are_narrow and (grid.wraps or east - west > 360 - _WIDEST_GAP)
    if circles_globe and projection == "auto":
        projection = _polar_if_hemisphere(south, north)
    if projection in _POLES:
        return _polar_frame(projection, south, north)

    if grid.wraps and gaps.argmax() < len(used_columns) - 1:  # the region crosses the grid's edge
        west = grid_west + cell_width * float(used_columns[gaps.argmax() + 1])
        east = west + 360 - cell_width * float(gaps.max() - 1)
    lon = grid_west + cell_width * (columns + 0.5)
    lat = grid_north + row_step * (rows + 0.5)
    cut = _cut_meridian(lon, lat, projection)
    clear_of_cut = (west - cut + cell_width) % 360 + east - west <= 360 + 2 * cell_width
    if not circles_globe and (projection == "auto" or clear_of_cut):
        return Frame("flat", west, east, south, north)
    if north - south > _WIDEST_BELT:
        return Frame("world", cut, cut + 360, -90, 90)
    return Frame("flat", cut, cut + 360, south, north)


def _polar_if_hemisphere(south: float, north: float) -> str:
    """The projection of a belt: polar if it nears one pole and hardly crosses the equator."""
    if south > -10 and north > 70:
        return "north polar"
    if north < 10 and south < -60:
        return "south polar"
    return "auto"


def _polar_frame(kind: str, south: float, north: float) -> Frame:
    """The cap from a pole to the farthest data, or to the equator if that is nearer."""
    if kind == "north polar" and north > 0:
        return Frame(kind, -180, 180, max(south, 0), 90)
    if kind == "south polar" and south < 0:
        return Frame(kind, -180, 180, -90, min(north, 0))
    raise TeleconnectError(
        f"`projection` is {kind}, but the map has no data in that hemisphere. Choose auto."
    )


def _cut_meridian(lon: np.ndarray, lat: np.ndarray, projection: str) -> float:
    """Where to cut a map round the world, so that the cut avoids the data at these places.

    A map of land alone is cut in the Pacific, one of the oceans alone through Africa, and any
    other in the Atlantic.
    """
    lon = lon % 360
    in_open_pacific = ((np.abs(lon - 225) < 10) & (np.abs(lat - 10) < 25)).any()
    in_inner_africa = ((np.abs(lon - 22) < 7) & (np.abs(lat - 12) < 14)).any()
    land_alone = in_inner_africa and not in_open_pacific
    if projection == "atlantic" or (projection == "auto" and land_alone):
        return _CUT_IN_THE_PACIFIC
    if in_open_pacific and not in_inner_africa:
        return _CUT_THROUGH_AFRICA
    return _CUT_IN_THE_ATLANTIC
