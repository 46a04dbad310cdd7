"""What a run knows of each of its outputs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.timeline import Timeline
from ...gis.geometry.grid import Grid
from ...results.description import Description
from .destinations import Destination
from .features import Features


@dataclass
class Entry:
    """An output that the run is to write, and what is known of it so far.

    beside: for a further raster, the name of the file that it accompanies.
    features: rows that wait for QGIS to write them in place.
    title, qml, height: its layer's name and style. A greater height lies on top.
    declared, grid: for a raster, what its algorithm said of it, and where it lies.
    described: the description that its file holds.
    timeline: for a stack, its dates.
    bands, analysed, blank: for a map, its bands' names, and flags for the cells that were analysed
        and for those of them that lack a value in some band.
    """

    destination: Destination
    beside: str = ""
    is_written: bool = False
    features: Features | None = None
    title: str = ""
    qml: str = ""
    height: int = 0
    declared: Description | None = None
    grid: Grid | None = None
    described: Description | None = None
    timeline: Timeline | None = None
    bands: Sequence[str] = ()
    analysed: np.ndarray | None = None
    blank: np.ndarray | None = None
