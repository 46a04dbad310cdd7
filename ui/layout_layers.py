"""The layers of a sheet's print layout, in files of their own that a saved project can find."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFillSymbol,
    QgsGeometry,
    QgsMapLayer,
    QgsNullSymbolRenderer,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ..algorithms.framework import settings, styles
from ..algorithms.framework.features import Features, geometry_of
from ..algorithms.framework.layers import crs_text
from ..algorithms.framework.loading import apply_style
from ..core.errors import TeleconnectError
from ..core.runtime.progress import SILENT
from ..gis.geometry.outlines import class_polygons, coastlines
from ..gis.write.staging import Staging
from ..maps.graticule import MERIDIAN, Graticule, meridian, parallel
from ..maps.sheet import Panel, Sheet
from ..results import colours
from ..results.looks import Look
from . import backdrop
from .projections import Projection
from .standins import write_picture
from .subjects import SHEET_PROPERTY

_RIM = backdrop.Pen("Frame", colours.INK, 0.3)
_PICTURE = "panels.tif"


class SheetLayers(NamedTuple):
    """The layers over all panels, those of each panel, and those under all; the uppermost first."""

    above: list[QgsMapLayer]
    of_panels: list[list[QgsMapLayer]]
    below: list[QgsMapLayer]

    def of_map(self, panel_index: int) -> list[QgsMapLayer]:
        """The layers that one panel's map draws."""
        return [*self.above, *self.of_panels[panel_index], *self.below]

    def every_layer(self) -> list[QgsMapLayer]:
        """Each layer once."""
        layers = list(self.above)
        for panel_layers in self.of_panels:
            layers += panel_layers
        return layers + self.below


def new_folder(source_path: str) -> Path:
    """An unused folder's path: beside the project if it is saved, and else beside the source."""
    project_folder = QgsProject.instance().absolutePath()
    parent = Path(project_folder if project_folder else os.path.dirname(source_path))
    stem = re.sub(r"[^\w-]+", "_", Path(source_path).stem)[:60]
    candidates = (parent / f"{stem}_layout_{number}" for number in count(1))
    return next(folder for folder in candidates if not folder.exists())


def write_layers(
    sheet: Sheet, projection: Projection | None, graticule: Graticule, folder: Path
) -> SheetLayers:
    """Write a sheet's maps, marks and lines to a folder, and open them as styled layers.

    projection: None for a projected grid, which is drawn as it is.
    graticule: it becomes a layer on a curved map. A rectangular map draws its own.
    """
    grid: Any = sheet.grid
    crs = projection.crs if projection else QgsCoordinateReferenceSystem.fromWkt(grid.crs)
    maps = np.array([panel.values for panel in sheet.panels])
    picture = projection.picture(grid, maps) if projection else (grid, maps)
    if picture is None:
        raise TeleconnectError("The result lies outside this view. Choose another view.")
    pixels, pixel_values = picture
    names = [_layer_name(panel) for panel in sheet.panels]
    line_layers = _line_layers(sheet, projection, graticule, crs)

    with Staging() as staging:
        picture_path = staging.claim(str(folder / _PICTURE), "The maps")
        write_picture(picture_path, pixels, pixel_values, names)
        # GDAL 3.6 cannot write Equal Earth to a GeoPackage. The project holds each layer's CRS.
        files = _VectorFiles(staging, folder, "" if sheet.frame.kind == "world" else crs_text(crs))
        for layer in line_layers:
            files.save_lines(layer)
        for band, panel in enumerate(sheet.panels, 1):
            files.save(f"dots_{band}", "MultiPolygon", _significant_area(sheet, panel, projection))
            files.save(f"numbers_{band}", "Point", _number_points(sheet, panel, projection))
        if projection and sheet.frame.curved:
            ring = [QgsPointXY(x, y) for x, y in projection.rim().tolist()]
            files.save("ground", "Polygon", [("", QgsGeometry.fromPolygonXY([ring]))])
        staging.commit()

    paths = files.paths
    layers = SheetLayers([], [], [])
    for layer in line_layers:
        if layer.name().lower() in paths:
            layers.above.append(_open_like(layer, paths[layer.name().lower()]))
    for band, (panel, name) in enumerate(zip(sheet.panels, names), 1):
        marks = []
        if f"dots_{band}" in paths:
            marks.append(_open_dots(paths[f"dots_{band}"], name))
        if f"numbers_{band}" in paths:
            marks.append(_open_numbers(paths[f"numbers_{band}"], name))
        layers.of_panels.append([*marks, _open_picture(folder / _PICTURE, name, panel.look, band)])
    if "ground" in paths:
        layers.below.append(_open_ground(paths["ground"]))
    for layer in layers.every_layer():
        layer.setCrs(crs)
        layer.setCustomProperty(SHEET_PROPERTY, "yes")
    return layers


class _VectorFiles:
    """Stages GeoPackages of labelled shapes in a folder. `paths` has each one's, by its name."""

    def __init__(self, staging: Staging, folder: Path, crs: str) -> None:
        self._staging = staging
        self._folder = folder
        self._crs = crs
        self.paths: dict[str, str] = {}

    def save(self, name: str, kind: str, shapes: Sequence[tuple[str, QgsGeometry]]) -> None:
        """Write shapes, each a label and a geometry. With no shapes there is no file."""
        if not shapes:
            return
        labels = [label for label, _ in shapes]
        geometries = [geometry for _, geometry in shapes]
        features = Features({"label": labels}, geometries, kind, crs=self._crs)
        self.paths[name] = str(self._folder / f"{name}.gpkg")
        features.save(self._staging.claim(self.paths[name], name), name, SILENT)

    def save_lines(self, layer: QgsVectorLayer) -> None:
        """Write a layer of `backdrop.line_layer`, under its name in lower case."""
        shapes = [(feature["label"], feature.geometry()) for feature in layer.getFeatures()]
        self.save(layer.name().lower(), "LineString", shapes)


def _layer_name(panel: Panel) -> str:
    return next(name for name in (panel.caption, panel.label, "Map") if name)


def _line_layers(
    sheet: Sheet,
    projection: Projection | None,
    graticule: Graticule,
    crs: QgsCoordinateReferenceSystem,
) -> list[QgsVectorLayer]:
    """The coasts in memory, and for a curved map its rim and graticule too."""
    grid: Any = sheet.grid
    if projection:
        coast = backdrop.coast_points(projection)
    else:
        coast = coastlines(settings.world_map(), grid)
    layers = [backdrop.line_layer(backdrop.COASTS, crs, [("", coast)])]
    if projection and sheet.frame.curved:
        lines = []
        for line in graticule.lines:
            trace = meridian if line.kind == MERIDIAN else parallel
            in_metres = trace(sheet.frame, line.angle, projection.in_metres, backdrop.DETAIL)
            lines.append((line.text, in_metres.points))
        layers.append(backdrop.line_layer(_RIM, crs, [("", projection.rim())]))
        layers.append(backdrop.line_layer(backdrop.GRATICULE, crs, lines))
    return layers


def _significant_area(
    sheet: Sheet, panel: Panel, projection: Projection | None
) -> list[tuple[str, QgsGeometry]]:
    """The area to fill with dots, as one unlabelled shape, or none if there is none on the map."""
    if panel.dots is None or not panel.dots.any():
        return []
    grid: Any = sheet.grid
    area = geometry_of(class_polygons(grid, panel.dots, 1)[0])
    if projection:
        area = projection.shape(area)
    return [("", area)] if area.convertToMultiType() else []


def _number_points(
    sheet: Sheet, panel: Panel, projection: Projection | None
) -> list[tuple[str, QgsGeometry]]:
    """The number of each numbered class, and the point to write it at."""
    grid: Any = sheet.grid
    points = []
    for text, cell in sheet.class_numbers(panel):
        x, y = grid.centres(np.array([cell]))
        if projection:
            x, y = projection.forward(sheet.frame.wrap_longitudes(x), y)
        points.append((text, QgsGeometry.fromPointXY(QgsPointXY(x[0], y[0]))))
    return points


def _open_picture(path: Path, name: str, look: Look, band: int) -> QgsRasterLayer:
    layer = QgsRasterLayer(str(path), name, "gdal")
    apply_style(layer, styles.raster_qml(styles.raster_renderer(_on_white(look), "", band)))
    return layer


def _on_white(look: Look) -> Look:
    """A look with opaque colours, as the grey of no data would show through clear ones."""
    opaque = []
    for colour in look.colours:
        opacity = np.array([QColor(colour).alphaF()])
        opaque += colours.sampled(["#ffffff", f"#{colour[-6:]}"], opacity)
    return replace(look, colours=opaque)


def _open_vector(path: str, name: str) -> QgsVectorLayer:
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    return QgsVectorLayer(path, name, "ogr", options)


def _open_like(model: QgsVectorLayer, path: str) -> QgsVectorLayer:
    """Open a file with the name and symbols of the layer that it was written from."""
    layer = _open_vector(path, model.name())
    layer.setRenderer(model.renderer().clone())
    return layer


def _open_ground(path: str) -> QgsVectorLayer:
    """The grey of no data within a curved rim."""
    layer = _open_vector(path, "No data")
    fill = QgsFillSymbol.createSimple({"color": colours.NO_DATA, "outline_style": "no"})
    layer.setRenderer(QgsSingleSymbolRenderer(fill))
    return layer


def _open_dots(path: str, panel_name: str) -> QgsVectorLayer:
    """The canvas's dots of significance, but finer, and over every feature."""
    layer = _open_vector(path, f"Dots: {panel_name}")
    renderer = styles.stipple_renderer([""])
    (rule,) = renderer.rootRule().children()
    rule.setFilterExpression("")
    dots = rule.symbol().symbolLayer(0)
    dots.setDistanceX(1.4)
    dots.setDistanceY(1.4)
    dots.subSymbol().setSize(0.45)
    layer.setRenderer(renderer)
    return layer


def _open_numbers(path: str, panel_name: str) -> QgsVectorLayer:
    layer = _open_vector(path, f"Numbers: {panel_name}")
    layer.setRenderer(QgsNullSymbolRenderer())
    labels = styles.haloed_labels("label")
    labels.placement = labels.Placement.OverPoint
    labels.displayAll = True
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    layer.setLabelsEnabled(True)
    return layer
