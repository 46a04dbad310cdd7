"""The layers of a sheet's print layout, in files of their own that a saved project can find."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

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
from qgis.PyQt.QtXml import QDomDocument

from ..algorithms.framework import settings, styles
from ..algorithms.framework.features import Features, geometry_of
from ..algorithms.framework.layers import crs_text
from ..algorithms.framework.loading import apply_style
from ..core.errors import TeleconnectError
from ..core.runtime.progress import SILENT
from ..gis.geometry.outlines import class_polygons, coastlines
from ..gis.write.staging import Staging
from ..maps.sheet import Sheet
from ..results import colours
from ..results.looks import Look
from . import backdrop
from .projections import Projection
from .standins import write_picture
from .subjects import SHEET_PROPERTY


def new_folder(beside: str) -> Path:
    """Beside the project if it has been saved, and else beside the file `beside`."""
    home = Path(QgsProject.instance().absolutePath() or os.path.dirname(beside))
    stem = re.sub(r"[^\w-]+", "_", Path(beside).stem)[:60]
    return next(one for n in count(1) if not (one := home / f"{stem}_layout_{n}").exists())


def panel_layers(
    sheet: Sheet, projection: Projection | None, folder: Path
) -> tuple[list[QgsMapLayer], list[list[QgsMapLayer]], list[QgsMapLayer]]:
    """Those over all panels, those of each, and those under all; the uppermost first."""
    grid: Any = sheet.grid
    crs = projection.crs if projection else QgsCoordinateReferenceSystem.fromWkt(grid.crs)
    if projection:
        lines = backdrop.coasts(projection)[:1]
        lines += _frame_and_graticule(projection) if projection.frame.curved else []
    else:
        coast = coastlines(settings.world_map(), grid)
        lines = [backdrop.line_layer("Coasts", crs, [("", coast)], "#333333", 0.16)]
    maps = np.array([panel.values for panel in sheet.panels])
    if (picture := projection.picture(grid, maps) if projection else (grid, maps)) is None:
        raise TeleconnectError("The result lies outside this view. Choose another view.")
    captions = [panel.caption or panel.label or "Map" for panel in sheet.panels]
    # GDAL 3.6 cannot write Equal Earth to a GeoPackage. The project holds each layer's CRS anyway.
    dots, tags, stated = {}, {}, "" if sheet.frame.kind == "world" else crs_text(crs)
    with Staging() as staging:
        staged = staging.claim(str(folder / "panels.tif"), "The maps")
        write_picture(staged, picture[0], picture[1], captions)

        def save(name: str, shapes: list[Any], kind: str, labels: list[str]) -> str:
            path, table = str(folder / f"{name}.gpkg"), Features({"label": labels}, shapes, kind)
            replace(table, crs=stated).save(staging.claim(path, name), name, SILENT)
            return path

        paths = []
        for layer in lines:
            features = list(layer.getFeatures())
            shapes, labels = [one.geometry() for one in features], [one[0] for one in features]
            paths.append(save(layer.name().lower(), shapes, "LineString", labels) * bool(shapes))
        for number, panel in enumerate(sheet.panels):
            if panel.dots is not None and panel.dots.any():
                shape = geometry_of(class_polygons(grid, panel.dots, 1)[0])
                shape = projection.shape(shape) if projection else shape
                if shape.convertToMultiType():
                    dots[number] = save(f"dots_{number + 1}", [shape], "MultiPolygon", [""])
            if numbers := sheet.numbers(panel):
                x, y = grid.centres(np.array([cell for _, cell in numbers]))
                x, y = projection.forward(sheet.frame.inward(x), y) if projection else (x, y)
                shapes = [QgsGeometry.fromPointXY(QgsPointXY(*at)) for at in zip(x, y)]
                labels = [text for text, _ in numbers]
                tags[number] = save(f"numbers_{number + 1}", shapes, "Point", labels)
        ground = []
        if projection and projection.frame.curved:
            rim = QgsGeometry.fromPolygonXY([[QgsPointXY(*at) for at in projection.rim().tolist()]])
            ground.append(save("ground", [rim], "Polygon", [""]))
        staging.commit()
    below = [_ground(path) for path in ground]
    shared = [_like(layer, path) for layer, path in zip(lines, paths) if path]
    own = []
    for number, caption in enumerate(captions):
        raster = QgsRasterLayer(str(folder / "panels.tif"), caption, "gdal")
        look = _on_white(sheet.panels[number].look)
        apply_style(raster, styles.raster_qml(styles.raster_renderer(look, "", number + 1)))
        marks = ((_stipple, dots), (_numbers, tags))
        own.append([*(make(at[number], caption) for make, at in marks if number in at), raster])
    for layer in (*shared, *(one for layers in own for one in layers), *below):
        layer.setCrs(crs)
        layer.setCustomProperty(SHEET_PROPERTY, "yes")
    return shared, own, below


def _frame_and_graticule(projection: Projection) -> list[QgsVectorLayer]:
    """Only a polar map's latitudes are labelled on the map. The layout labels the rim."""
    net = backdrop.graticule(projection, 60, 7)
    labels = net.labeling().settings()
    labels.fieldName, labels.isExpression = "if(right(label, 1) in ('N', 'S'), label, '')", True
    net.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    net.setLabelsEnabled(bool(projection.frame.pole))
    rim = [("", projection.rim())]
    return [backdrop.line_layer("Frame", projection.crs, rim, colours.INK, 0.3), net]


def _ground(path: str) -> QgsVectorLayer:
    layer = _opened(path, "No data")
    fill = QgsFillSymbol.createSimple({"color": colours.NO_DATA, "outline_style": "no"})
    layer.setRenderer(QgsSingleSymbolRenderer(fill))
    return layer


def _on_white(look: Look) -> Look:
    """Or the grey of no data would show through its clear colours."""
    covers = [np.array([QColor(one).alphaF()]) for one in look.colours]
    mixed = [
        colours.sampled(["#ffffff", f"#{one[-6:]}"], at)[0] for one, at in zip(look.colours, covers)
    ]
    return replace(look, colours=mixed)


def _opened(path: str, name: str) -> QgsVectorLayer:
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    return QgsVectorLayer(path, name, "ogr", options)


def _like(model: QgsVectorLayer, path: str) -> QgsVectorLayer:
    layer, style = _opened(path, model.name()), QDomDocument()
    model.exportNamedStyle(style)
    layer.importNamedStyle(style)
    return layer


def _stipple(path: str, caption: str) -> QgsVectorLayer:
    layer, renderer = _opened(path, f"Dots: {caption}"), styles.stipple_renderer([""])
    (rule,) = renderer.rootRule().children()
    rule.setFilterExpression("")
    dots = rule.symbol().symbolLayer(0)
    dots.setDistanceX(1.4)
    dots.setDistanceY(1.4)
    dots.subSymbol().setSize(0.45)
    layer.setRenderer(renderer)
    return layer


def _numbers(path: str, caption: str) -> QgsVectorLayer:
    layer = _opened(path, f"Numbers: {caption}")
    layer.setRenderer(QgsNullSymbolRenderer())
    labels = styles.haloed_labels("label")
    labels.placement, labels.displayAll = labels.Placement.OverPoint, True
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    layer.setLabelsEnabled(True)
    return layer
