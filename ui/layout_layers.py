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
from ..core.runtime.progress import SILENT
from ..gis.geometry.outlines import class_polygons
from ..gis.write.compression import write_compressed_copy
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
from .standins import discard, temporary_raster, write_picture

_RIM_WIDTH = 0.8  # points
# In mm for each point of the font's size, as the saved sheet has them.
_DOT_SPACING = 0.21
_DOT_SIZE = 0.066
_SHAPE_KINDS = {Lines: "LineString", Polygons: "Polygon", Markers: "Point", Tags: "Point"}

_Opener = Callable[[], QgsMapLayer]  # opens a styled layer, once its file is in place


def crs_of(sheet: Sheet, projection: Projection | None) -> QgsCoordinateReferenceSystem:
    """The coordinate system of the maps and their layers: the projection's, or else the grid's."""
    grid: Any = sheet.grid
    return projection.crs if projection else QgsCoordinateReferenceSystem.fromWkt(grid.crs)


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
                layers[opener].setCrs(crs_of(sheet, projection))
    return [[layers[opener] for opener in reversed(openers)] for openers in openers_of_maps]


class _Writer:
    """Stages a raster for each map, and one GeoPackage with all the shapes."""

    def __init__(
        self, sheet: Sheet, projection: Projection | None, staging: Staging, storage: LayoutStorage
    ) -> None:
        self._sheet = sheet
        self._grid: Any = sheet.grid
        self._projection = projection
        self._staging = staging
        self._storage = storage
        self._shapes_path = storage.new_file(".gpkg")
        self._table_count = 0
        self._crs = crs_of(sheet, projection)

    def write(self, plan: PagePlan, graticule: Graticule) -> list[list[_Opener]]:
        """Write everything, and give the openers of each map's layers, the lowest first."""
        ground, rim_and_graticule = self._write_curved_frame(graticule)
        overlays: dict[int, list[_Opener]] = {}  # by the group's identity, as maps may share one
        openers_of_maps = []
        for placed in plan.panels:
            cells = self._write_cells(placed.panel)
            dots = self._write_dots(placed.panel, plan.small_font)
            openers = [*ground, *cells, *rim_and_graticule, *dots]
            for group in placed.overlays:
                if id(group) not in overlays:
                    overlays[id(group)] = self._write_group(group)
                openers += overlays[id(group)]
            openers_of_maps.append(openers)
        return openers_of_maps

    def _write_cells(self, panel: Panel) -> list[_Opener]:
        """A panel's cells that were analysed and have no result, and then its values."""
        openers = []
        if panel.no_result is not None:
            look = Look("classes", [1], [colours.NO_RESULT], [colours.NO_RESULT_WORDS])
            flags = np.where(panel.no_result, 1, np.nan)
            openers += self._write_raster(f"No result: {_layer_name(panel)}", flags, look)
        return openers + self._write_raster(_layer_name(panel), panel.values, panel.look)

    def _write_raster(self, name: str, values: np.ndarray, look: Look) -> list[_Opener]:
        """Stage a value for each cell. If none of them lies on the map, there is no layer."""
        if np.isnan(values).all():
            return []
        maps = values[None]
        projection = self._projection
        picture = projection.picture(self._grid, maps) if projection else (self._grid, maps)
        if picture is None or np.isnan(picture[1]).all():
            return []
        pixels, pixel_values = picture
        path = self._storage.new_file(".tif")
        scratch_path = temporary_raster()
        try:
            write_picture(scratch_path, pixels, pixel_values, [name])
            write_compressed_copy(scratch_path, self._staging.claim(path, name))
        finally:
            discard(scratch_path)
        # The map's ground would show through a clear colour.
        opaque_look = replace(look, colours=[on_paper(colour) for colour in look.colours])

        def open_raster() -> QgsMapLayer:
            layer = QgsRasterLayer(path, name, "gdal")
            apply_style(layer, styles.raster_qml(styles.raster_renderer(opaque_look)))
            return layer

        return [open_raster]

    def _write_curved_frame(self, graticule: Graticule) -> tuple[list[_Opener], list[_Opener]]:
        """The ground within a curved rim; and the graticule and the rim. Other maps need none."""
        projection = self._projection
        frame = self._sheet.frame
        if projection is None or not frame.curved:
            return [], []
        lines: list[QgsGeometry] = []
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

    def _write_dots(self, panel: Panel, font_size: float) -> list[_Opener]:
        """The significant area as one shape, to be filled with dots."""
        if panel.dots is None or not panel.dots.any():
            return []
        area = geometry_of(class_polygons(self._grid, panel.dots, 1)[0])
        if self._projection:
            area = self._projection.shape(area)
        areas = [area] if area.convertToMultiType() else []  # it fails if nothing is on the map
        name = f"Dots: {_layer_name(panel)}"
        return self._write_table(name, "MultiPolygon", areas, _dots_renderer(font_size))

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
            renderer.setUsingSymbolLevels(kind is Lines)  # or a halo would cover earlier lines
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
        crs = "" if self._sheet.frame.kind == "world" else crs_text(self._crs)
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


def _dots_renderer(font_size: float) -> QgsFeatureRenderer:
    """The canvas's dots of significance, but finer, and over every feature."""
    on_canvas = styles.stipple_renderer([""])
    (rule,) = on_canvas.rootRule().children()
    fill = rule.symbol().clone()
    dots = fill.symbolLayer(0)
    dots.setDistanceX(_DOT_SPACING * font_size)
    dots.setDistanceY(_DOT_SPACING * font_size)
    dots.subSymbol().setSize(_DOT_SIZE * font_size)
    return QgsSingleSymbolRenderer(fill)
