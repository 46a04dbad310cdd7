"""Refusing a box whose meaning QGIS may have changed before it reached us.

QGIS's Extent field drops letters and puts the smaller number first. It turns 120,-80,-20,20 (the
Pacific) into the rest of the tropics, and 80W,35W,35S,10N (South America) into India. What was
typed cannot be recovered, so a box that could have come about in either way stops the run.
"""

from __future__ import annotations

from ...core.errors import TeleconnectError
from ...core.space.compass import Bounds
from ...gis.geometry.crs import is_geographic
from ...gis.geometry.shapes import Box

_HALF_WORLD = 180  # degrees
_WHOLE_WORLD = 355  # degrees; a wider box is a global layer's, not a sliver across the date line
_TYPED_DECIMALS = 3  # a box that was drawn on the canvas has more


def refuse_rewritten(box: Box, name: str) -> None:
    """Refuse a box from QGIS's Extent field if it may have been swapped or lost its letters.

    name: the parameter's name, for the message.
    """
    refuse_swapped(box, name)
    was_typed = not box.crs  # the field adds a CRS to every other box
    if not was_typed or not _could_be_degrees(box):
        return
    may_have_lost_letters = min(box[:4]) >= 0
    may_have_been_swapped = box.west < 0 < box.east
    if may_have_lost_letters or may_have_been_swapped:
        raise _ambiguity_error(box, name)


def refuse_swapped(box: Box, name: str) -> None:
    """Refuse round numbers that span over half the world, as a swapped Pacific box does."""
    if not _could_be_degrees(box):
        return
    if box.crs and not is_geographic(box.crs):
        return
    has_round_edges = all(map(_is_round, box[:4]))
    width = box.east - box.west
    if has_round_edges and _HALF_WORLD <= width < _WHOLE_WORLD:
        raise _ambiguity_error(box, name)


def _is_round(edge: float) -> bool:
    return abs(edge - round(edge, _TYPED_DECIMALS)) < 1e-9


def _could_be_degrees(box: Box) -> bool:
    """Return whether the box could be one in degrees that QGIS has rewritten.

    A longitude of 180° or more was meant as it stands, since no rewriting leads to one.
    """
    has_longitudes = box.west > -180 and box.east < 180
    has_latitudes = box.south >= -90 and box.north <= 90
    return has_longitudes and has_latitudes


def _ambiguity_error(box: Box, name: str) -> TeleconnectError:
    region = name.replace("EXTENT", "REGION")
    edges = Bounds(*box[:4]).words()
    return TeleconnectError(
        f"{name} arrived as {edges}, which may not be the box that you meant: "
        "QGIS puts the smaller number first and drops letters such as W and S. Clear it, and type "
        f"the box in {region}, as in 120E,80W,20S,20N. In a model, feed {region} from a text input."
    )
