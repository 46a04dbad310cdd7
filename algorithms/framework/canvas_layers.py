"""The layers that show on the canvas what a raster's own style cannot draw.

They are the dots of significance, the analysed cells that have no result, and a map's marks.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from qgis.core import QgsGeometry, QgsMarkerSymbol, QgsPointXY, QgsRuleBasedRenderer

from ...core.runtime.progress import Progress
from ...gis.geometry.crs import transform, wgs84
from ...gis.geometry.grid import Grid
from ...gis.geometry.outlines import class_polygons
from ...gis.write.canvas_files import MARKS_SUFFIX, NO_RESULT_SUFFIX, STIPPLE_SUFFIX
from ...results.cell_status import CellTest, MapCells
from ...results.description import Description, Mark
from . import grouping, styles
from .features import Features, geometry_of

_MOST_STIPPLED_BANDS = 100
_STAR = {"name": "star", "color": "white", "outline_color": "black", "size": "4.5"}
_NO_SYMBOL = {"color": "0,0,0,0", "outline_style": "no", "size": "0.1"}


@dataclass(frozen=True, eq=False)
class LoadedMap:
    """A map that QGIS is to load.

    output: the name of its output.
    blank: flags the analysed cells that have no value in some band.
    """

    output: str
    grid: Grid
    description: Description
    cells: MapCells
    blank: np.ndarray


class CanvasLayer(NamedTuple):
    """A layer to write beside a map, with `suffix` in place of the ending of that map's file.

    output: the name of that map's output.
    role: a few words that tell it from the map's other layers.
    """

    output: str
    role: str
    suffix: str
    features: Features
    title: str
    qml: str
    height: int = grouping.OVERLAY_HEIGHT

    @property
    def name(self) -> str:
        """Its name among the run's outputs."""
        return f"{self.output} ({self.role})"


def canvas_layers(
    maps: Sequence[LoadedMap], significance_output: str, run: str, progress: Progress
) -> Iterator[CanvasLayer]:
    """Yield the layers that a run's loaded `maps` need. The main map comes first among those.

    significance_output: the name of the output that maps the significant cells, if there is one.
    """
    for loaded in sorted(maps, key=lambda loaded: loaded.output != significance_output):
        test = loaded.cells.test
        if test and test.dotted and max(test.bands_for(loaded.cells.bands)) >= 0:
            yield _dots(loaded, test, maps[0].description.title, run, progress)
            break
    for loaded in maps:
        is_only_test = loaded.output == significance_output and len(maps) > 1
        if is_only_test:
            continue
        if loaded.blank.any():
            yield _no_result(loaded, run)
        if loaded.description.marks:
            yield _marks(loaded, run)


def _outline_of(grid: Grid, cells: np.ndarray) -> QgsGeometry:
    classes = np.zeros(grid.size, np.int32)
    classes[cells] = 1
    (shape,) = class_polygons(grid, classes, 1)
    return geometry_of(shape)


def _dots(
    loaded: LoadedMap, test: CellTest, subject: str, run: str, progress: Progress
) -> CanvasLayer:
    """A polygon of the significant cells for each band, which the style fills with dots."""
    names = loaded.cells.bands[:_MOST_STIPPLED_BANDS]
    shapes = []
    for band in progress.still().each(test.bands_for(loaded.cells.bands)[: len(names)]):
        passed = test.passed(band) if band >= 0 else np.empty(0, int)
        shapes.append(_outline_of(loaded.grid, passed))
    columns = {"band": np.arange(1, len(names) + 1)}
    features = Features(columns, shapes, "MultiPolygon", loaded.grid.crs)
    qml = styles.vector_qml(styles.stipple_renderer(names), run)
    title = loaded.description.title
    if title.startswith("Significance"):
        title = title.replace("Significance", "Significant cells", 1)
    else:
        title = f"Significant cells: {subject}"
    return CanvasLayer(loaded.output, "dots", STIPPLE_SUFFIX, features, title, qml)


def _no_result(loaded: LoadedMap, run: str) -> CanvasLayer:
    """An opaque polygon under the map, so that nothing else shows through its blank cells."""
    shape = _outline_of(loaded.grid, np.flatnonzero(loaded.blank))
    columns = {"cells": np.array([np.count_nonzero(loaded.blank)])}
    features = Features(columns, [shape], "MultiPolygon", loaded.grid.crs)
    qml = styles.vector_qml(styles.no_result_renderer(loaded.description.blank), run)
    title = f"No result: {loaded.description.title}"
    return CanvasLayer(
        loaded.output, "no result", NO_RESULT_SUFFIX, features, title, qml, grouping.UNDERLAY_HEIGHT
    )


def _marks(loaded: LoadedMap, run: str) -> CanvasLayer:
    """A labelled point for each mark, in the map's coordinates. Band 0 stands for all bands."""
    marks = loaded.description.marks
    longitudes = np.array([mark.longitude for mark in marks])
    latitudes = np.array([mark.latitude for mark in marks])
    x, y = transform(longitudes, latitudes, wgs84(), loaded.grid.crs)
    if loaded.grid.geographic:
        x = loaded.grid.west + (x - loaded.grid.west) % 360
    points = [QgsGeometry.fromPointXY(QgsPointXY(*place)) for place in zip(x, y)]
    band_numbers = {name: number for number, name in enumerate(loaded.cells.bands, 1)}
    columns = {
        "label": [mark.label for mark in marks],
        "band": np.array([band_numbers.get(mark.band, 0) for mark in marks]),
    }
    features = Features(columns, points, "Point", loaded.grid.crs)
    # A star is named in the key, as a label would hide the strongest part of its map.
    kind, label_field = ("Base point", "") if marks[0].kind == "point" else ("Numbers", "label")
    qml = styles.vector_qml(_marks_renderer(marks, loaded.cells.bands), run, label_field)
    title = f"{kind}: {loaded.description.title}"
    return CanvasLayer(loaded.output, "marks", MARKS_SUFFIX, features, title, qml)


def _marks_renderer(marks: Sequence[Mark], bands: Sequence[str]) -> QgsRuleBasedRenderer:
    """Marks that belong to single bands get a rule for each, of which the first is switched on."""
    properties = _STAR if marks[0].kind == "point" else _NO_SYMBOL
    root = QgsRuleBasedRenderer.Rule(None)
    if not any(mark.band for mark in marks):
        symbol = QgsMarkerSymbol.createSimple(properties)
        root.appendChild(QgsRuleBasedRenderer.Rule(symbol, label=marks[0].label))
        return QgsRuleBasedRenderer(root)
    for number, name in enumerate(bands, 1):
        symbol = QgsMarkerSymbol.createSimple(properties)
        rule = QgsRuleBasedRenderer.Rule(symbol, filterExp=f'"band" IN (0, {number})', label=name)
        rule.setActive(number == 1)
        root.appendChild(rule)
    return QgsRuleBasedRenderer(root)
