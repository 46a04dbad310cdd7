"""What a user may choose of a map sheet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...gis.geometry.shapes import Shapes
from ...gis.read.stack import RasterSource

BORDER_CHOICES = ("auto", "on", "off")


@dataclass(frozen=True)
class SheetOptions:
    """The parameters of *Map sheet*, each under its name in lower case, and with its default.

    An empty text leaves the choice to the result. The algorithm's help says what each one takes.
    """

    bands: str = ""
    field: str = ""
    title: str = ""
    captions: str = ""
    credit: str = ""
    label: str = ""
    range: str = ""
    projection: str = "auto"
    stipple: bool = True
    series: bool = True
    borders: str = "auto"
    contours: RasterSource | None = None
    contour_band: str = ""
    contour_interval: float = 0.0
    overlay: Sequence[Shapes] = ()
