"""Boxes of longitude and latitude in words: as users type them, and as reports state them."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError
from .sphere import widest_gap

BOX_EXAMPLE = "120E,80W,20S,20N or 120,-80,-20,20 (west, east, south, north)"
_EDGE = re.compile(r"(?P<number>[-+]?(?:\d+\.?\d*|\.\d+))[°º]?(?P<letter>[NSEW]?)")
_SEPARATOR = re.compile(
    r"""
      (?<=[\dNSEW°º])-      # a dash after a number or its letter joins a range; others are signs
    | \s-\s
    | \bTO\b | \bAND\b
    | [,;\s–/()]
    """,
    re.VERBOSE,
)
_SPACE_WITHIN_EDGE = re.compile(r"(?<=[\d°º])\s+(?=[°º]|[NSEW]\b)")  # as in '120 ° E'


class Bounds(NamedTuple):
    """A box in degrees. It runs east from `west`, so it crosses the date line if `east` is less."""

    west: float
    east: float
    south: float
    north: float

    def words(self) -> str:
        """Write the box for a reader, in compass words.

        >>> Bounds(120, -80, -20, 20).words(), Bounds(-180, 180, 20, 20).words()
        ('120°E eastward to 80°W, 20°S to 20°N', 'all longitudes, 20°N')
        """
        latitudes = _range_words(self.south, self.north, "NS", "to")
        if self.east - self.west >= 360:
            return f"all longitudes, {latitudes}"
        longitudes = _range_words(self.west, self.east, "EW", "eastward to")
        return f"{longitudes}, {latitudes}"


def _range_words(start: float, end: float, sides: str, link: str) -> str:
    """Write both ends of a range with `link` between them, or one if they read the same."""
    start_text = compass_degrees(start, sides)
    end_text = compass_degrees(end, sides)
    if start_text == end_text:
        return start_text
    return f"{start_text} {link} {end_text}"


class _Edge(NamedTuple):
    """One edge of a box, as it was typed."""

    number: float
    letter: str  # N, S, E, W, or empty

    @property
    def signed(self) -> float:
        """Its degrees, which are negative to the south and the west."""
        return -self.number if self.letter in ("S", "W") else self.number


def compass_degrees(value: float, sides: str) -> str:
    """Write a longitude (`sides` is 'EW') or a latitude ('NS') with its hemisphere.

    >>> compass_degrees(200, "EW"), compass_degrees(-180, "EW"), compass_degrees(-2.5, "NS")
    ('160°W', '180°', '2.5°S')
    """
    value = round((value + 180) % 360 - 180, 6)
    if abs(value) in (0, 180):
        return f"{abs(value):g}°"
    hemisphere = sides[1] if value < 0 else sides[0]
    return f"{abs(value):g}°{hemisphere}"


def bounds_of(longitudes: np.ndarray, latitudes: np.ndarray, spacing: float) -> Bounds:
    """Find the narrowest box around some points, by leaving out their widest gap in longitude.

    A gap of no more than `spacing` degrees lies between neighbouring cells, so it does not count.

    >>> bounds_of(np.array([170.0, -170, 180]), np.array([-5.0, 0, 5]), 10)
    Bounds(west=170.0, east=-170.0, south=-5.0, north=5.0)
    """
    south = float(latitudes.min())
    north = float(latitudes.max())
    meridians = np.unique((longitudes + 180) % 360 - 180)
    gap = widest_gap(meridians)
    if gap.width <= spacing:
        return Bounds(-180, 180, south, north)
    # The region begins where the gap ends.
    return Bounds(float(gap.east), float(gap.west), south, north)


def parse_bounds(text: str, argument: str = "region") -> Bounds | None:
    """Read a typed box. It is None if the text is anything but numbers and compass letters.

    Plain numbers are west, east, south and north. With letters, the latitudes may come first and
    in either order, as papers write them. `argument` names the text in messages.

    >>> parse_bounds("120E,80W,20S,20N") == parse_bounds("120,-80,-20,20")
    True
    >>> parse_bounds("5°N-5°S, 170-120°W"), parse_bounds("Kenya")
    (Bounds(west=-170.0, east=-120.0, south=-5.0, north=5.0), None)
    """
    edges = _parse_edges(text)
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
    west, east = _west_and_east(longitudes, problem)
    south, north = _south_and_north(latitudes, problem)
    return Bounds(west, east, south, north)


def _parse_edges(text: str) -> list[_Edge]:
    """Read each word as a number, with or without a compass letter. Empty if any word is not."""
    text = text.upper().replace("\N{MINUS SIGN}", "-")
    text = _SPACE_WITHIN_EDGE.sub("", text)
    words = [word for word in _SEPARATOR.split(text) if word]
    edges = []
    for word in words:
        match = _EDGE.fullmatch(word)
        if match is None:
            return []
        edges.append(_Edge(float(match["number"]), match["letter"]))
    return edges


def _has_letter(edges: list[_Edge], letters: str) -> bool:
    return any(edge.letter and edge.letter in letters for edge in edges)


def _signed_pair(edges: list[_Edge]) -> tuple[float, float]:
    """Give two edges their signs. In a range such as 170-120W, both take the last letter."""
    first, second = edges
    if not first.letter and 0 < first.number <= 180:
        first = _Edge(first.number, second.letter)
    return first.signed, second.signed


def _west_and_east(edges: list[_Edge], problem: str) -> tuple[float, float]:
    """Check a box's longitudes. `problem` starts any message."""
    west, east = _signed_pair(edges)
    if not (-360 <= west <= 360 and -360 <= east <= 720):
        raise TeleconnectError(
            f"{problem}, whose longitudes are not degrees. Write a box as {BOX_EXAMPLE}."
        )
    # Papers write Niño 3.4 as 120W-170W too. Read eastward, that would be the rest of the world.
    same_hemisphere = east // 180 == (np.ceil(west / 180) - 1)
    if east < west and same_hemisphere and west - east < 180:
        raise TeleconnectError(
            f"{problem}, which would run east from {compass_degrees(west, 'EW')} nearly round the "
            f"world to {compass_degrees(east, 'EW')}. Put the western edge first, or, if you do "
            f"mean that, write the longitudes as {west:g},{east + 360:g}."
        )
    return west, east


def _south_and_north(edges: list[_Edge], problem: str) -> tuple[float, float]:
    """Check a box's latitudes, and put them in order. `problem` starts any message."""
    first, second = _signed_pair(edges)
    if abs(first) > 90 or abs(second) > 90:
        raise TeleconnectError(
            f"{problem}, which has a latitude beyond 90°. Write a box as {BOX_EXAMPLE}."
        )
    # Plain numbers that fall here were probably given as west, south, east, north.
    if first > second and not _has_letter(edges, "NS"):
        raise TeleconnectError(
            f"{problem}, whose southern edge lies north of its northern one. Write a box as "
            f"{BOX_EXAMPLE}."
        )
    south, north = sorted([first, second])
    return south, north
