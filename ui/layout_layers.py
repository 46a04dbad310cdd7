"""The layers that a print layout's maps draw: a sheet's cells, dots, graticule and overlays.

They are written in the map's own projection, as QGIS would lose what lies beyond 180°.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsCoordinateReferenceSystem,
    QgsFeatureRenderer,
    QgsGeometry,
    QgsLineString,
    QgsMapLayer,
    QgsNullSymbolRenderer,
    QgsPoint,
    QgsPolygon,
    QgsRasterLayer,
    QgsRendererCategory,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)

from ..algorithms.framework import styles
from ..algorithms.framework.features import Features, geometry_of
from ..algorithms.framework.layers import crs_text
from ..algorithms.framework.loading import apply_style
from ..core.errors import TeleconnectError
from ..core.runtime.progress import SILENT
from ..gis.geometry.outlines import class_polygons
from ..gis.write.staging import Staging
from ..maps.drawing_parts import Group, Lines, Markers, Polygons, Tags, on_paper
from ..maps.graticule import MERIDIAN, Graticule, meridian, parallel
from ..maps.page_parts import PagePlan
from ..maps.sheet import Panel, Sheet
from ..results import colours
from ..results.looks import Look
from . import backdrop
from .layout_painter import pieces_of
from .layout_storage import LayoutStorage
from .layout_symbols import symbol_of, tag_labels
from .projections import Projection
from .standins import write_picture

_RIM_WIDTH = 0.8  # points
_DOT_SPACING_MM = 1.4
_DOT_SIZE_MM = 0.45
_SHAPE_KINDS = {Lines: "LineString", Polygons: "Polygon", Markers: "Point", Tags: "Point"}

_Opener = Callable[[], QgsMapLayer]  # opens a styled layer, once its file is in place


def write_layers(
    sheet: Sheet,
    plan: PagePlan,
    projection: Projection | None,
    graticule: Graticule,
    storage: LayoutStorage,
) -> list[list[QgsMapLayer]]:
    """Write what a sheet's maps draw, and give each map's layers, the uppermost first.

    What several maps share is written once, and is one layer.

    projection: None for a projected grid, which is drawn as it is.
    graticule: it becomes a layer on a curved map. A rectangular map draws its own.
    """
    with Staging() as staging:
        writer = _Writer(sheet, projection, staging, storage)
        openers_of_maps = writer.write(plan, graticule)
        staging.commit()
    layers: dict[_Opener, QgsMapLayer] = {}
    for openers in openers_of_maps:
        for opener in openers:
            if opener not in layers:
                layers[opener] = opener()
                layers[opener].setCrs(writer.crs)
    return [[layers[opener] for opener in reversed(openers)] for openers in openers_of_maps]


class _Writer:
    """Stages one raster, with a band for each map, and one GeoPackage with all the shapes."""

    def __init__(
        self, sheet: Sheet, projection: Projection | None, staging: Staging, storage: LayoutStorage
    ) -> None:
        self._sheet = sheet
        self._grid: Any = sheet.grid
        self._projection = projection
        self._staging = staging
        self._raster_path = storage.new_file(".tif")
        self._shapes_path = storage.new_file(".gpkg")
        self._table_count = 0
        if projection:
            self.crs = projection.crs
        else:
            self.crs = QgsCoordinateReferenceSystem.fromWkt(self._grid.crs)

    def write(self, plan: PagePlan, graticule: Graticule) -> list[list[_Opener]]:
        """Write everything, and give the openers of each map's layers, the lowest first."""
        ground, rim_and_graticule = self._write_curved_frame(graticule)
        pictures = self._write_cells([placed.panel for placed in plan.panels])
        overlays: dict[int, list[_Opener]] = {}  # by the group's identity, as maps may share one
        openers_of_maps = []
        for placed, picture in zip(plan.panels, pictures):
            openers = [*ground, *picture, *rim_and_graticule, *self._write_dots(placed.panel)]
            for group in placed.overlays:
                if id(group) not in overlays:
                    overlays[id(group)] = self._write_group(group)
                openers += overlays[id(group)]
            openers_of_maps.append(openers)
        return openers_of_maps

    def _write_cells(self, panels: Sequence[Panel]) -> list[list[_Opener]]:
        """Each panel's values, over its cells that were analysed and have no result."""
        maps = []
        names = []
        openers_of_panels = []
        for panel in panels:
            bands = [(_layer_name(panel), panel.values, panel.look)]
            if panel.no_result is not None and panel.no_result.any():
                look = Look("classes", [1], [colours.NO_RESULT], [colours.NO_RESULT_WORDS])
                flags = np.where(panel.no_result, 1, np.nan)
                bands.insert(0, (f"No result: {_layer_name(panel)}", flags, look))
            openers = []
            for name, values, look in bands:
                maps.append(values)
                names.append(name)
                openers.append(self._band_opener(name, look, band=len(maps)))
            openers_of_panels.append(openers)

        picture = (self._grid, np.array(maps))
        if self._projection:
            projected = self._projection.picture(*picture)
            if projected is None:
                raise TeleconnectError("The result lies outside this projection. Choose another.")
            picture = projected
        write_picture(self._staging.claim(self._raster_path, "The maps"), *picture, names)
        return openers_of_panels

    def _band_opener(self, name: str, look: Look, band: int) -> _Opener:
        # The map's ground would show through a clear colour.
        opaque_look = replace(look, colours=[on_paper(colour) for colour in look.colours])

        def open_band() -> QgsMapLayer:
            layer = QgsRasterLayer(self._raster_path, name, "gdal")
            apply_style(layer, styles.raster_qml(styles.raster_renderer(opaque_look, "", band)))
            return layer

        return open_band

    def _write_curved_frame(self, graticule: Graticule) -> tuple[list[_Opener], list[_Opener]]:
        """The ground within a curved rim; and the graticule and the rim. Other maps need none."""
        projection = self._projection
        frame = self._sheet.frame
        if projection is None or not frame.curved:
            return [], []
        lines = []
        for line in graticule.lines:
            trace = meridian if line.kind == MERIDIAN else parallel
            in_metres = trace(frame, line.angle, projection.in_metres, backdrop.DETAIL)
            lines += map(_line_string, pieces_of(in_metres.points))
        renderer = QgsSingleSymbolRenderer(backdrop.GRATICULE.symbol())
        grid_lines = self._write_table("Graticule", "LineString", lines, renderer)

        rim = np.column_stack(frame.rim_in_degrees())
        ground = Group("No data", [Polygons([[rim]], self._sheet.ground)])
        outline = Group("Frame", [Lines(rim, colours.INK, _RIM_WIDTH)])
        return self._write_group(ground), [*grid_lines, *self._write_group(outline)]

    def _write_dots(self, panel: Panel) -> list[_Opener]:
        """The significant area as one shape, to be filled with dots."""
        if panel.dots is None or not panel.dots.any():
            return []
        area = geometry_of(class_polygons(self._grid, panel.dots, 1)[0])
        if self._projection:
            area = self._projection.shape(area)
        areas = [area] if area.convertToMultiType() else []  # it fails if nothing is on the map
        name = f"Dots: {_layer_name(panel)}"
        return self._write_table(name, "MultiPolygon", areas, _dots_renderer())

    def _write_group(self, group: Group) -> list[_Opener]:
        """A layer for each run of parts of one kind. Its features are labelled with their part."""
        openers = []
        for kind, run in groupby(group.parts, type):
            parts: list[Any] = list(run)
            if kind is Tags:
                for tags in parts:
                    openers += self._write_tags(group.name, tags)
                continue
            shapes = []
            labels = []
            categories = []
            for number, part in enumerate(parts, 1):
                part_shapes = self._shapes_of(part)
                shapes += part_shapes
                labels += [str(number)] * len(part_shapes)
                categories.append(QgsRendererCategory(str(number), symbol_of(part), str(number)))
            if len(parts) == 1:
                renderer = QgsSingleSymbolRenderer(symbol_of(parts[0]))
            else:
                renderer = QgsCategorizedSymbolRenderer("label", categories)
            openers += self._write_table(group.name, _SHAPE_KINDS[kind], shapes, renderer, labels)
        return openers

    def _write_tags(self, name: str, tags: Tags) -> list[_Opener]:
        labelling = QgsVectorLayerSimpleLabeling(tag_labels("label", tags.size))
        points = self._shapes_of(tags)
        renderer = QgsNullSymbolRenderer()
        return self._write_table(name, "Point", points, renderer, list(tags.texts), labelling)

    def _shapes_of(self, part: Lines | Polygons | Markers | Tags) -> list[QgsGeometry]:
        """A part's lines, polygons or points, in the map's coordinates."""
        if isinstance(part, Polygons):
            return [_polygon([self._project(ring) for ring in rings]) for rings in part.polygons]
        points = self._project(part.points)
        if isinstance(part, Lines):
            return [_line_string(piece) for piece in pieces_of(points)]
        return [QgsGeometry(QgsPoint(x, y)) for x, y in points.tolist()]

    def _project(self, points: np.ndarray) -> np.ndarray:
        if self._projection is None:
            return points
        return np.column_stack(self._projection.forward(points[:, 0], points[:, 1]))

    def _write_table(
        self,
        name: str,
        kind: str,
        shapes: Sequence[QgsGeometry],
        renderer: QgsFeatureRenderer,
        labels: Sequence[str] = (),
        labelling: QgsVectorLayerSimpleLabeling | None = None,
    ) -> list[_Opener]:
        """Stage a table of shapes, each with a label. With no shapes there is no layer."""
        if not shapes:
            return []
        self._table_count += 1
        table = f"shapes_{self._table_count}"
        # GDAL 3.6 cannot write Equal Earth to a GeoPackage. The project holds each layer's CRS.
        crs = "" if self._sheet.frame.kind == "world" else crs_text(self.crs)
        features = Features({"label": list(labels) or [""] * len(shapes)}, shapes, kind, crs=crs)
        features.save(self._staging.claim(self._shapes_path, name, table), name, SILENT, table)

        def open_table() -> QgsMapLayer:
            options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
            options.skipCrsValidation = True
            layer = QgsVectorLayer(f"{self._shapes_path}|layername={table}", name, "ogr", options)
            layer.setRenderer(renderer)
            if labelling:
                layer.setLabeling(labelling)
                layer.setLabelsEnabled(True)
            return layer

        return [open_table]


def _layer_name(panel: Panel) -> str:
    return next(name for name in (panel.caption, panel.label, "Map") if name)


def _line_string(points: np.ndarray) -> QgsGeometry:
    return QgsGeometry(QgsLineString(*points.T.tolist()))


def _polygon(rings: Sequence[np.ndarray]) -> QgsGeometry:
    polygon = QgsPolygon()
    outer, *holes = (QgsLineString(*ring.T.tolist()) for ring in rings)
    polygon.setExteriorRing(outer)
    for hole in holes:
        polygon.addInteriorRing(hole)
    return QgsGeometry(polygon)


def _dots_renderer() -> QgsFeatureRenderer:
    """The canvas's dots of significance, but finer, and over every feature."""
    on_canvas = styles.stipple_renderer([""])
    (rule,) = on_canvas.rootRule().children()
    fill = rule.symbol().clone()
    dots = fill.symbolLayer(0)
    dots.setDistanceX(_DOT_SPACING_MM)
    dots.setDistanceY(_DOT_SPACING_MM)
    dots.subSymbol().setSize(_DOT_SIZE_MM)
    return QgsSingleSymbolRenderer(fill)
