"""Boxes of longitude and latitude in words: as users type them, and as reports state them."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError

BOX_EXAMPLE = "120E,80W,20S,20N or 120,-80,-20,20 (west, east, south, north)"
_EDGE = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+))[°º]?([NSEW]?)")
# A dash joins the ends of a range if it follows a number or its letter. Otherwise it is a sign.
_SEPARATOR = re.compile(r"(?<=[\dNSEW°º])-|\s-\s|\bTO\b|\bAND\b|[,;\s–/()]")


class Bounds(NamedTuple):
    """A box in degrees. It runs east from `west`, so it crosses the date line if `east` is less."""

    west: float
    east: float
    south: float
    north: float

    def words(self) -> str:
        """For a reader.

        >>> Bounds(120, -80, -20, 20).words(), Bounds(-180, 180, 20, 20).words()
        ('120°E eastward to 80°W, 20°S to 20°N', 'all longitudes, 20°N')
        """
        latitudes = dict.fromkeys([degrees(self.south, "NS"), degrees(self.north, "NS")])
        longitudes = dict.fromkeys([degrees(self.west, "EW"), degrees(self.east, "EW")])
        across = " eastward to ".join(longitudes)
        if self.east - self.west >= 360:
            across = "all longitudes"
        return f"{across}, {' to '.join(latitudes)}"


class _Edge(NamedTuple):
    number: float
    letter: str  # N, S, E, W, or empty

    @property
    def signed(self) -> float:
        return -self.number if self.letter in ("S", "W") else self.number


def degrees(value: float, sides: str) -> str:
    """A longitude (`sides` is 'EW') or a latitude ('NS') with its hemisphere.

    >>> degrees(200, "EW"), degrees(-180, "EW"), degrees(-2.5, "NS")
    ('160°W', '180°', '2.5°S')
    """
    value = round((value + 180) % 360 - 180, 6)
    return f"{abs(value):g}°{'' if abs(value) in (0, 180) else sides[int(value < 0)]}"


def bounds_of(longitudes: np.ndarray, latitudes: np.ndarray, spacing: float) -> Bounds:
    """The narrowest box that holds some points, which leaves out their widest gap in longitude.

    A gap of no more than `spacing` degrees lies between neighbouring cells, so it does not count.

    >>> bounds_of(np.array([170.0, -170, 180]), np.array([-5.0, 0, 5]), 10)
    Bounds(west=170.0, east=-170.0, south=-5.0, north=5.0)
    """
    south = float(latitudes.min())
    north = float(latitudes.max())
    meridians = np.unique((longitudes + 180) % 360 - 180)
    gaps = np.diff(meridians, append=meridians[0] + 360)
    widest = int(gaps.argmax())
    if gaps[widest] <= spacing:
        return Bounds(-180, 180, south, north)
    west = float(meridians[(widest + 1) % len(meridians)])
    return Bounds(west, float(meridians[widest]), south, north)


def parse_bounds(text: str, argument: str = "region") -> Bounds | None:
    """The box that a text gives, or None if the text is anything but numbers and compass letters.

    Plain numbers are west, east, south and north. With letters, the latitudes may come first and
    in either order, as papers write them.

    >>> parse_bounds("120E,80W,20S,20N") == parse_bounds("120,-80,-20,20")
    True
    >>> parse_bounds("5°N-5°S, 170-120°W"), parse_bounds("Kenya")
    (Bounds(west=-170.0, east=-120.0, south=-5.0, north=5.0), None)
    """
    edges = _edges(text)
    if not edges:
        return None
    problem = f"`{argument}` is '{text}'"
    if len(edges) != 4:
        raise TeleconnectError(
            f"{problem}, which has {len(edges)} numbers and not 4. Write a box as {BOX_EXAMPLE}, "
            "with points for decimals."
        )
    longitudes = edges[:2]
    latitudes = edges[2:]
    if _has_letter(longitudes, "NS") or _has_letter(latitudes, "EW"):
        longitudes = edges[2:]
        latitudes = edges[:2]
    if _has_letter(longitudes, "NS") or _has_letter(latitudes, "EW"):
        raise TeleconnectError(
            f"{problem}. Give the two longitudes together and then the two latitudes, as in "
            f"{BOX_EXAMPLE}."
        )
    if any(edge.letter and edge.number < 0 for edge in edges):
        raise TeleconnectError(
            f"{problem}, which has both a minus sign and a letter on one number. Write a box as "
            f"{BOX_EXAMPLE}."
        )
    return Bounds(*_west_and_east(longitudes, problem), *_south_and_north(latitudes, problem))


def _edges(text: str) -> list[_Edge]:
    """Empty unless every word of the text is a number, with or without a compass letter."""
    compact = text.upper().replace("\N{MINUS SIGN}", "-")
    compact = re.sub(r"(?<=[\d°º])\s+(?=[°º]|[NSEW]\b)", "", compact)
    matches = [_EDGE.fullmatch(word) for word in _SEPARATOR.split(compact) if word]
    edges = [_Edge(float(match[1]), match[2]) for match in matches if match]
    return edges if len(edges) == len(matches) else []


def _has_letter(edges: list[_Edge], letters: str) -> bool:
    return any(edge.letter and edge.letter in letters for edge in edges)


def _signed_pair(edges: list[_Edge]) -> list[float]:
    """In a range such as 170-120W, the first number takes the letter of the second."""
    first, second = edges
    if not first.letter and 0 < first.number <= 180:
        first = _Edge(first.number, second.letter)
    return [first.signed, second.signed]


def _west_and_east(edges: list[_Edge], problem: str) -> list[float]:
    west, east = _signed_pair(edges)
    if not (-360 <= west <= 360 and -360 <= east <= 720):
        raise TeleconnectError(
            f"{problem}, whose longitudes are not degrees. Write a box as {BOX_EXAMPLE}."
        )
    # Papers write Niño 3.4 as 120W-170W too. Read eastward, that would be the rest of the world.
    same_hemisphere = east // 180 == (np.ceil(west / 180) - 1)
    if east < west and same_hemisphere and west - east < 180:
        raise TeleconnectError(
            f"{problem}, which would run east from {degrees(west, 'EW')} nearly round the world "
            f"to {degrees(east, 'EW')}. Put the western edge first, or, if you do mean that, "
            f"write the longitudes as {west:g},{east + 360:g}."
        )
    return [west, east]


def _south_and_north(edges: list[_Edge], problem: str) -> list[float]:
    latitudes = _signed_pair(edges)
    if max(map(abs, latitudes)) > 90:
        raise TeleconnectError(
            f"{problem}, which has a latitude beyond 90°. Write a box as {BOX_EXAMPLE}."
        )
    # Plain numbers that fall here were probably given as west, south, east, north.
    if latitudes[0] > latitudes[1] and not _has_letter(edges, "NS"):
        raise TeleconnectError(
            f"{problem}, whose southern edge lies north of its northern one. Write a box as "
            f"{BOX_EXAMPLE}."
        )
    return sorted(latitudes)
