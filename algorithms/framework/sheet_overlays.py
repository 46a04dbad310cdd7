"""What a sheet draws over its maps: coasts, borders, and vector layers, each with its keys."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.errors import TeleconnectError, listing
from ...core.runtime.progress import Progress
from ...gis.geometry import outlines
from ...gis.geometry.crs import is_georeferenced
from ...gis.geometry.grid import Grid
from ...gis.geometry.shapes import Shapes
from ...maps.cutting import cut_lines, cut_points
from ...maps.drawing_parts import Lines, Markers, Part
from ...maps.frames import Frame
from ...maps.sheet import NO_POINTS, Key, Overlay, Sheet
from ...results import colours
from . import settings
from .vector_styles import FeatureClass, is_result, styled_classes

_COAST = Lines(NO_POINTS, "#222222", 0.45, halo=True)
_BORDER = Lines(NO_POINTS, "#444444", 0.3, halo=True)
_WIDEST_REGION = 150  # degrees of longitude; on a wider map, borders are clutter
_LAYER_WIDTH = 1.2  # points; far bolder than a coast
_LAYER_COLOURS = ("#000000", "#cc79a7", "#e69f00", "#009e73")  # from Okabe and Ito's palette
_MARKER_SIZES = {"cross": 3.5, "circle": 4.5, "square": 4.5}  # in points
_OTHER_MARKER_SIZE = 5.5


def with_world_lines(sheet: Sheet, grid: Grid, border_choice: str) -> Sheet:
    """Add the coasts, any borders and a projected grid's graticule to a sheet on a `grid`."""
    frame = sheet.frame
    world_map = settings.world_map()
    overlays = list(sheet.overlays)
    notes = list(sheet.notes)
    if _wants_borders(sheet, border_choice):
        borders = cut_lines(frame, outlines.borders(world_map, grid))
        if len(borders):
            overlays.append(Overlay("Borders", [_BORDER._replace(points=borders)]))
            notes.append("Borders: Natural Earth")
    coast = cut_lines(frame, outlines.coastlines(world_map, grid))
    if len(coast):
        overlays.append(Overlay("Coasts", [_COAST._replace(points=coast)], has_specks=True))
    return replace(sheet, overlays=overlays, notes=notes, grid_lines=outlines.graticule(grid))


def with_overlays(sheet: Sheet, grid: Grid, layers: Sequence[Shapes], progress: Progress) -> Sheet:
    """Draw layers on top: our own results in their colours, and any other in one colour."""
    _check_layers(layers, grid, progress)
    overlays = list(sheet.overlays)
    keys = list(sheet.keys)
    for number, layer in enumerate(layers):
        classes = styled_classes(layer) if is_result(layer) else []
        if not classes:
            colour = _LAYER_COLOURS[number % len(_LAYER_COLOURS)]
            classes = [FeatureClass(layer.name, colour, range(len(layer.geometries)))]
        parts, layer_keys = lines_and_markers(layer, classes, grid, sheet.frame, progress)
        if not parts:
            progress.warn(f"'{layer.name}' lies outside the map, and is not drawn.")
            continue
        overlays.append(Overlay(layer.name, parts))
        keys += layer_keys
    return replace(sheet, overlays=overlays, keys=keys)


def lines_and_markers(
    shapes: Shapes, classes: Sequence[FeatureClass], grid: Grid, frame: Frame, progress: Progress
) -> tuple[list[Part], list[Key]]:
    """A layer's lines, outlines and points, and a key for each class that is on the map."""
    parts: list[Part] = []
    keys = []
    for kind in classes:
        geometries = [shapes.geometries[feature] for feature in kind.features]
        lines, points = outlines.trace_shapes(
            replace(shapes, geometries=geometries), grid, progress
        )
        samples = _line_and_marker(kind, cut_lines(frame, lines), cut_points(frame, points))
        visible = [sample for sample in samples if len(sample.points)]
        parts += visible
        if visible:
            keys.append(Key(visible[0], kind.label))
    return parts, keys


def _line_and_marker(
    kind: FeatureClass, lines: np.ndarray, points: np.ndarray
) -> tuple[Lines, Markers]:
    """Both have an edge, so that they show on any colour."""
    is_black = kind.colour == "#000000"
    edge = "#ffffff" if is_black else colours.INK
    size = _MARKER_SIZES.get(kind.shape, _OTHER_MARKER_SIZE)
    return (
        Lines(lines, kind.colour, _LAYER_WIDTH, kind.dashed, halo=True),
        Markers(points, kind.colour, edge, size, kind.shape),
    )


def _wants_borders(sheet: Sheet, choice: str) -> bool:
    """Left to itself, a map has them if it is of a region, or of an outlook's odds."""
    if choice != "auto":
        return choice == "on"
    frame = sheet.frame
    is_region = frame.kind == "layer" or frame.east - frame.west <= _WIDEST_REGION
    return is_region or any(panel.look.ramps for panel in sheet.panels)


def _check_layers(layers: Sequence[Shapes], grid: Grid, progress: Progress) -> None:
    raster_names = [layer.name for layer in layers if not isinstance(layer, Shapes)]
    if raster_names:
        raise TeleconnectError(
            f"`overlay` has the raster {listing(raster_names)}. Choose points, lines or polygons, "
            "or give a raster as `contours`."
        )
    if layers and not is_georeferenced(grid.crs):
        progress.warn("The raster has no coordinate system, so `overlay` is not reprojected.")
