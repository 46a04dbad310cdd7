"""What a user may choose of a map sheet."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from ...gis.geometry.shapes import Shapes
from ...gis.read.stack import RasterSource
from ...gis.read.tables import TableSource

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
    series_table: TableSource | None = None
    indices: Sequence[TableSource] = ()
    index_column: str = ""
    borders: str = "auto"
    contours: RasterSource | None = None
    contour_band: str = ""
    contour_interval: float = 0.0
    overlay: Sequence[Shapes] = ()

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> SheetOptions:
        """From the plain values of the algorithm's parameters, by name. Any may be absent."""
        chosen = {field.name: values.get(field.name.upper()) for field in fields(cls)}
        return cls(**{name: value for name, value in chosen.items() if value is not None})
