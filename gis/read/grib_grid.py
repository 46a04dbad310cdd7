"""The longitudes and latitudes that a GRIB file states for its grid.

GDAL spaces Gaussian rows by 90°/N, which is too much, and passes on no corner to correct it by.
"""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from osgeo import gdal

_HEAD_BYTES = 2**17
_PLAIN = {1: (0, 4), 2: (0, 40)}  # by edition: the codes of regular and of Gaussian grids
_ROTATED = {1: (10, 14), 2: (1, 41)}


class GribGrid(NamedTuple):
    """The outermost centres. `pole` is the north pole's place, if the grid is rotated."""

    west: float
    east: float
    south: float
    north: float
    pole: tuple[float, float] | None
    spun: bool  # about its own axis too


def grib_grid(path: str) -> GribGrid | None:
    """That of the first message, as GDAL takes it; None for a projected one."""
    file = None
    with suppress(RuntimeError):
        file = gdal.VSIFOpenL(path, "rb")
    if not file:
        return None
    try:
        head = bytes(gdal.VSIFReadL(1, _HEAD_BYTES, file) or b"")
    finally:
        gdal.VSIFCloseL(file)
    starts = [at for at in range(min(len(head) - 8, 4096)) if head.startswith(b"GRIB", at)]
    start = next((at for at in starts if head[at + 7] in (1, 2)), None)
    if start is None:
        return None
    return (_first_edition if head[start + 7] == 1 else _second_edition)(head[start:])


def _number(section: bytes, octet: int, size: int) -> int:
    """Octets count from 1, as in the WMO's tables. The first bit is the sign."""
    value, sign = int.from_bytes(section[octet - 1 : octet - 1 + size], "big"), 1 << (8 * size - 1)
    return sign - value if value & sign else value


def _first_edition(message: bytes) -> GribGrid | None:
    grid = message[8 + _number(message, 9, 3) :]
    if len(grid) < 42 or not message[15] & 0x80 or grid[5] not in _PLAIN[1] + _ROTATED[1]:
        return None
    angles = [_number(grid, octet, 3) / 1e3 for octet in (11, 14, 18, 21, 33, 36)]
    return _described(angles, grid[27], grid[5] in _ROTATED[1], any(grid[39:42]))


def _second_edition(message: bytes) -> GribGrid | None:
    grid = message[16:]
    while len(grid) > 84 and grid[4] in (1, 2) and _number(grid, 1, 4) > 0:
        grid = grid[_number(grid, 1, 4) :]
    if len(grid) < 84 or grid[4] != 3 or _number(grid, 13, 2) not in _PLAIN[2] + _ROTATED[2]:
        return None
    basic, parts = _number(grid, 39, 4), _number(grid, 43, 4)
    unit = basic / parts if basic > 0 and parts > 0 else 1e-6
    angles = [_number(grid, octet, 4) * unit for octet in (47, 51, 56, 60, 73, 77)]
    return _described(angles, grid[71], _number(grid, 13, 2) in _ROTATED[2], any(grid[80:84]))


def _described(angles: list[float], scanning: int, rotated: bool, spun: bool) -> GribGrid:
    first_lat, first_lon, last_lat, last_lon, pole_lat, pole_lon = angles
    west, east = (last_lon, first_lon) if scanning & 0x80 else (first_lon, last_lon)
    south, north = sorted((first_lat, last_lat))
    pole = (pole_lon + 180, -pole_lat) if rotated else None  # GRIB gives the southern one
    return GribGrid(west, east + 360 * (east < west), south, north, pole, rotated and spun)
