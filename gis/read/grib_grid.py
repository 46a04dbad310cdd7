"""The longitudes and latitudes that a GRIB file states for its grid.

GDAL spaces Gaussian rows by 90°/N, which is too much, and passes on no corner to correct it by.
"""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from osgeo import gdal

_HEAD_BYTES = 2**17
_LATEST_START = 4096  # bytes that may come before the first message
# By edition: the codes of the regular and the Gaussian grid, without and with a rotated pole.
_UNROTATED_GRIDS = {1: (0, 4), 2: (0, 40)}
_ROTATED_GRIDS = {1: (10, 14), 2: (1, 41)}
_HAS_GRID_SECTION = 0x80  # a flag in GRIB 1's product definition
_SCANS_WESTWARD = 0x80  # a flag in the scanning mode


class GribGrid(NamedTuple):
    """The outermost cell centres of a grid, in degrees. `east` is never less than `west`.

    pole: the longitude and latitude of the grid's north pole, if it is rotated.
    turned_about_pole: whether a rotated grid is also turned about its own axis.
    """

    west: float
    east: float
    south: float
    north: float
    pole: tuple[float, float] | None
    turned_about_pole: bool


def grib_grid(path: str) -> GribGrid | None:
    """Read the grid of the first message, which GDAL takes for all of them.

    The result is None for a projected grid, or if the grid cannot be read.
    """
    head = _read_head(path)
    for start in range(min(len(head) - 8, _LATEST_START)):
        if head.startswith(b"GRIB", start):
            edition = head[start + 7]
            if edition == 1:
                return _first_edition_grid(head[start:])
            if edition == 2:
                return _second_edition_grid(head[start:])
    return None


def _read_head(path: str) -> bytes:
    """Read the start of a file through GDAL, so that its virtual paths work too."""
    file = None
    with suppress(RuntimeError):
        file = gdal.VSIFOpenL(path, "rb")
    if not file:
        return b""
    try:
        return bytes(gdal.VSIFReadL(1, _HEAD_BYTES, file) or b"")
    finally:
        gdal.VSIFCloseL(file)


def _integer(section: bytes, octet: int, size: int) -> int:
    """Read an integer whose first bit is its sign. Octets count from 1, as in the WMO's tables."""
    value = int.from_bytes(section[octet - 1 : octet - 1 + size], "big")
    sign_bit = 1 << (8 * size - 1)
    if value & sign_bit:
        return -(value - sign_bit)
    return value


def _first_edition_grid(message: bytes) -> GribGrid | None:
    """Read GRIB 1's grid description, which follows the indicator and the product definition."""
    product_length = _integer(message, 9, 3)
    section = message[8 + product_length :]
    if len(section) < 42 or not message[15] & _HAS_GRID_SECTION:
        return None
    grid_type = section[5]
    if grid_type not in _UNROTATED_GRIDS[1] + _ROTATED_GRIDS[1]:
        return None
    angles = [_integer(section, octet, 3) / 1e3 for octet in (11, 14, 18, 21, 33, 36)]
    return _grid_from(
        angles,
        scanning_mode=section[27],
        is_rotated=grid_type in _ROTATED_GRIDS[1],
        has_rotation_angle=any(section[39:42]),
    )


def _second_edition_grid(message: bytes) -> GribGrid | None:
    """Read GRIB 2's section 3. A section starts with 4 octets of length, and then its number."""
    section = message[16:]
    while len(section) > 84 and section[4] in (1, 2) and _integer(section, 1, 4) > 0:
        section = section[_integer(section, 1, 4) :]
    if len(section) < 84 or section[4] != 3:
        return None
    template = _integer(section, 13, 2)
    if template not in _UNROTATED_GRIDS[2] + _ROTATED_GRIDS[2]:
        return None
    basic_angle = _integer(section, 39, 4)
    subdivisions = _integer(section, 43, 4)
    unit = basic_angle / subdivisions if basic_angle > 0 and subdivisions > 0 else 1e-6
    angles = [_integer(section, octet, 4) * unit for octet in (47, 51, 56, 60, 73, 77)]
    return _grid_from(
        angles,
        scanning_mode=section[71],
        is_rotated=template in _ROTATED_GRIDS[2],
        has_rotation_angle=any(section[80:84]),
    )


def _grid_from(
    angles: list[float], scanning_mode: int, is_rotated: bool, has_rotation_angle: bool
) -> GribGrid:
    """Make a grid from the first point, the last point and the southern pole, latitudes first."""
    first_lat, first_lon, last_lat, last_lon, south_pole_lat, south_pole_lon = angles
    west = first_lon
    east = last_lon
    if scanning_mode & _SCANS_WESTWARD:
        west, east = east, west
    if east < west:
        east += 360
    south, north = sorted((first_lat, last_lat))
    north_pole = (south_pole_lon + 180, -south_pole_lat) if is_rotated else None
    return GribGrid(west, east, south, north, north_pole, is_rotated and has_rotation_angle)
