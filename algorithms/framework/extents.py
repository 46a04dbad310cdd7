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

_WHOLE_WORLD = 355  # degrees; a wider box is a global layer's, not a sliver across the date line
_TYPED_DECIMALS = 3  # a box that was drawn on the canvas has more


def refuse_rewritten(box: Box, name: str) -> None:
    """For a box that QGIS's Extent field wrote. It adds a CRS to those that were not typed."""
    refuse_swapped(box, name)
    if box.crs or not _could_be_degrees(box):
        return
    may_have_lost_letters = min(box[:4]) >= 0
    if may_have_lost_letters or box.west < 0 < box.east:
        raise _ambiguous(box, name)


def refuse_swapped(box: Box, name: str) -> None:
    """Refuse round numbers that span over half the world, as a swapped Pacific box does."""
    if not _could_be_degrees(box) or (box.crs and not is_geographic(box.crs)):
        return
    is_round = all(abs(edge - round(edge, _TYPED_DECIMALS)) < 1e-9 for edge in box[:4])
    if is_round and 180 <= box.east - box.west < _WHOLE_WORLD:
        raise _ambiguous(box, name)


def _could_be_degrees(box: Box) -> bool:
    """A longitude of 180° or more was meant as it stands, since no rewriting leads to one."""
    return box.west > -180 and box.east < 180 and box.south >= -90 and box.north <= 90


def _ambiguous(box: Box, name: str) -> TeleconnectError:
    region = name.replace("EXTENT", "REGION")
    return TeleconnectError(
        f"{name} arrived as {Bounds(*box[:4]).words()}, which may not be the box that you meant: "
        "QGIS puts the smaller number first and drops letters such as W and S. Clear it, and type "
        f"the box in {region}, as in 120E,80W,20S,20N. In a model, feed {region} from a text input."
    )
