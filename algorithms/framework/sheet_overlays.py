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
from ...maps.page_keys import abridged
from ...maps.sheet import NO_POINTS, Key, Overlay, Sheet
from ...results import colours
from . import settings
from .sheet_bands import component_of
from .sheet_options import SheetOptions
from .vector_styles import FeatureClass, is_result, style_groups, styled_classes

_COAST = Lines(NO_POINTS, "#222222", 0.35, halo=True)
_COAST_AMONG_BORDERS = 0.6  # points wide
_UNDER_CONTOURS = "#6b6b6b"  # for coasts and borders, which must not be taken for contours
_BORDER = Lines(NO_POINTS, "#333333", 0.4, halo=True)
_WIDEST_REGION = 150  # degrees of longitude; on a wider map, borders are clutter
_LAYER_WIDTH = 1.2  # points; far bolder than a coast
_LAYER_COLOURS = ("#000000", "#cc79a7", "#e69f00", "#009e73")  # from Okabe and Ito's palette
_MARKER_SIZES = {"cross": 3.5, "circle": 4.5, "square": 4.5}  # in points
_OTHER_MARKER_SIZE = 5.5


def with_world_lines(sheet: Sheet, grid: Grid, options: SheetOptions) -> Sheet:
    """Add the coasts, any borders and a projected grid's graticule to a sheet on a `grid`."""
    world_map = settings.world_map()
    coast = _COAST._replace(points=cut_lines(sheet.frame, outlines.coastlines(world_map, grid)))
    borders = _BORDER
    if _wants_borders(sheet, options.borders):
        borders = borders._replace(points=cut_lines(sheet.frame, outlines.borders(world_map, grid)))
    if options.contours:
        coast = coast._replace(colour=_UNDER_CONTOURS)
        borders = borders._replace(colour=_UNDER_CONTOURS)

    overlays = list(sheet.overlays)
    notes = list(sheet.notes)
    if len(borders.points):
        overlays.append(Overlay("Borders", [borders]))
        notes.append("Borders: Natural Earth")
        coast = coast._replace(width=_COAST_AMONG_BORDERS)
    if len(coast.points):
        overlays.append(Overlay("Coasts", [coast], has_specks=True))
    return replace(sheet, overlays=overlays, notes=notes, grid_lines=outlines.graticule(grid))


def with_overlays(
    sheet: Sheet, grid: Grid, names: Sequence[str], layers: Sequence[Shapes], progress: Progress
) -> Sheet:
    """Draw layers on top: our own results in their colours, and any other in one colour.

    names: that of each panel's band. A result's centres of action go only on their own band.
    """
    _check_layers(layers, grid, progress)
    for number, layer in enumerate(layers):
        colour = _LAYER_COLOURS[number % len(_LAYER_COLOURS)]
        plain = [FeatureClass(layer.name, colour, range(len(layer.geometries)))]
        groups = [component_of(name) for name in names]
        if not is_result(layer):
            drawn = with_features(sheet, layer, plain, grid, progress)
        elif set(groups) <= set(style_groups(layer)):
            drawn = with_groups(sheet, layer, groups, grid, progress)
        else:
            drawn = with_features(sheet, layer, styled_classes(layer) or plain, grid, progress)
        if drawn is sheet:
            progress.warn(f"'{layer.name}' lies outside the map, and is not drawn.")
        sheet = drawn
    return sheet


def with_features(
    sheet: Sheet, shapes: Shapes, classes: Sequence[FeatureClass], grid: Grid, progress: Progress
) -> Sheet:
    """Draw classes of lines and points on every panel. With none there, it is the same sheet."""
    parts, keys = _lines_and_markers(shapes, classes, grid, sheet.frame, progress)
    if not parts:
        return sheet
    overlays = [*sheet.overlays, Overlay(shapes.name, parts)]
    return replace(sheet, overlays=overlays, keys=[*sheet.keys, *abridged(keys)])


def with_groups(
    sheet: Sheet, shapes: Shapes, groups: Sequence[str], grid: Grid, progress: Progress
) -> Sheet:
    """As `with_features`, but each panel gets one of the groups of the layer's style."""
    panels = []
    key_by_label = {}
    for panel, group in zip(sheet.panels, groups):
        classes = styled_classes(shapes, group)
        parts, keys = _lines_and_markers(shapes, classes, grid, sheet.frame, progress)
        panels.append(replace(panel, overlays=[*panel.overlays, Overlay(shapes.name, parts)]))
        key_by_label.update({key.label: key for key in keys})
    if not key_by_label:
        return sheet
    return replace(sheet, panels=panels, keys=[*sheet.keys, *key_by_label.values()])


def _lines_and_markers(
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
        if visible and kind.label:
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
