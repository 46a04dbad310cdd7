"""The sheet of a vector layer: in the colours of its style, or of one of its fields."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.errors import TeleconnectError, listing
from ...core.runtime.progress import Progress
from ...gis.geometry import frame_shapes
from ...gis.geometry.grid import Grid
from ...gis.geometry.outlines import trace_shapes, without_cuts
from ...gis.geometry.shapes import Shapes
from ...maps.drawing_parts import Lines, Part, Polygons
from ...maps.frames import frame_around
from ...maps.page_keys import abridged
from ...maps.sheet import Key, Overlay, Panel, Place, Sheet
from ...results import colours, looks
from ...results.facts import facts_of
from ...results.looks import Look
from . import sheet_words
from .sheet_bands import MOST_PANELS
from .sheet_options import SheetOptions
from .sheet_overlays import with_features, with_groups, with_world_lines
from .sheet_range import with_range
from .sheet_series import table_plots, with_plots
from .vector_styles import (
    FeatureClass,
    description_in,
    feature_labels,
    is_result,
    style_groups,
    styled_classes,
)

_PAPER = "#ffffff"
_NO_VALUE_WORDS = "no value"
_PLAIN_COLOUR = colours.category(2)
_NO_BAR = Look("classes", [0], [_PAPER], [""])  # of a map whose keys are all in the legend
_MOST_NUMBERED_CLASSES = 12  # more whole numbers than this are amounts
_MOST_LABELS = 60
_LESSER_SIDE = 0.15  # values have two signs if the lesser side reaches this share of the greater
_OUTLINE_WIDTH = 0.3  # points
_BREAK = np.full((1, 2), np.nan)
_FeaturePolygons = Sequence[Sequence[Sequence[np.ndarray]]]  # for each feature, as in `Polygons`


def vector_sheet(
    shapes: Shapes, options: SheetOptions, progress: Progress
) -> tuple[Sheet, list[str], Grid]:
    """The sheet with its coasts, the name of each panel, and a grid in degrees that holds it.

    A result whose style has groups, such as the centres of each component, gets a panel for each.
    """
    if options.bands:
        raise TeleconnectError(
            f"'{shapes.name}' is a vector layer, which has no `bands`. Choose a `field` instead."
        )
    field = _field(shapes, options.field)
    amounts = _amounts(shapes.fields[field]) if field else None
    groups = style_groups(shapes) if is_result(shapes) and not field else []
    if len(groups) > MOST_PANELS:
        groups = []
    names = groups or [""]
    sheet, grid = _blank_sheet(shapes, names, amounts, field, options, progress)
    if options.series and options.series_table:
        sheet = with_plots(sheet, table_plots(options.series_table, names, "", progress))
    if groups:
        sheet = with_world_lines(sheet, grid, options)
        return with_groups(sheet, shapes, groups, grid, progress), names, grid

    classes = _classes(shapes, field, amounts, sheet.look)
    polygons = frame_shapes.framed_polygons(shapes, sheet.frame)
    areas, keys = _areas(classes, polygons)
    if areas:
        panel = replace(sheet.panels[0], places=_labels(shapes, classes, polygons))
        overlay = Overlay(shapes.name, areas)
        sheet = replace(sheet, panels=[panel], overlays=[overlay], keys=abridged(keys))
    sheet = with_world_lines(sheet, grid, options)
    other_classes = [_without_polygons(kind, polygons) for kind in classes]
    other_classes = [kind for kind in other_classes if kind.features]
    return with_features(sheet, shapes, other_classes, grid, progress), names, grid


def _blank_sheet(
    shapes: Shapes,
    names: Sequence[str],
    amounts: np.ndarray | None,
    field: str,
    options: SheetOptions,
    progress: Progress,
) -> tuple[Sheet, Grid]:
    """The layer's texts, and for each of the `names` an empty map that holds its features."""
    frame_shapes.require_place_on_earth(shapes)
    lines, points = trace_shapes(shapes, frame_shapes.globe(), progress)
    grid = frame_shapes.grid_around(np.vstack([lines, points]), shapes.name)
    cells = np.arange(grid.size)
    frame = frame_around(grid, cells, options.projection)
    look = _NO_BAR if amounts is None else _look_of_amounts(amounts)
    panels = [Panel(1, name, np.full(grid.size, np.nan), look, field) for name in names]
    panels = sheet_words.with_users_words(with_range(panels, options.range, amounts), options)

    description = description_in(shapes)
    facts = [facts_of(description)]
    name = f"{shapes.name}: {field}" if field else shapes.name
    title, period = sheet_words.head(description, facts, options.title, name)
    notes = sheet_words.foot(description, facts, panels, options.credit)
    warnings = list(facts[0].warnings)
    return Sheet(title, period, notes, panels, grid, cells, frame, warnings, ground=_PAPER), grid


def _field(shapes: Shapes, typed: str) -> str:
    """The field of that name, in any case. It is empty if none was typed."""
    if not typed or typed in shapes.fields:
        return typed
    for name in shapes.fields:
        if name.lower() == typed.lower():
            return name
    remedy = f"Choose one of {listing(shapes.fields, 30)}." if shapes.fields else "Clear it."
    raise TeleconnectError(f"`field` is '{typed}', which '{shapes.name}' lacks. {remedy}")


def _amounts(texts: Sequence[str]) -> np.ndarray | None:
    """A field's numbers, or None if it holds classes: words, or a few whole numbers."""
    try:
        numbers = np.array([float(text or math.nan) for text in texts])
    except ValueError:
        return None
    distinct = np.unique(numbers[np.isfinite(numbers)])
    are_whole = (distinct == np.rint(distinct)).all()
    return None if are_whole and len(distinct) <= _MOST_NUMBERED_CLASSES else numbers


def _look_of_amounts(amounts: np.ndarray) -> Look:
    finite = amounts[np.isfinite(amounts)]
    below = -finite.min()
    above = finite.max()
    has_two_signs = min(below, above) > _LESSER_SIDE * max(below, above)
    style = looks.diverging() if has_two_signs else looks.sequential()
    return style(finite, "")


def _classes(
    shapes: Shapes, field: str, amounts: np.ndarray | None, look: Look
) -> list[FeatureClass]:
    """The features by colour. Those that a colour bar keys have no label."""
    if not field:
        everything = FeatureClass(shapes.name, _PLAIN_COLOUR, range(len(shapes.geometries)))
        return styled_classes(shapes) or [everything]
    texts = shapes.fields[field]
    if amounts is None:
        has_value = np.array([bool(text) for text in texts])
        features_by_text: dict[str, list[int]] = {}
        for feature in np.flatnonzero(has_value).tolist():
            features_by_text.setdefault(texts[feature], []).append(feature)
        ordered = sorted(features_by_text, key=_natural_order)
        classes = [
            FeatureClass(text, colours.category(number), features_by_text[text])
            for number, text in enumerate(ordered)
        ]
    else:
        has_value = np.isfinite(amounts)
        steps = np.searchsorted(look.values[1:-1], amounts)
        classes = [
            FeatureClass("", colour, np.flatnonzero(has_value & (steps == step)).tolist())
            for step, colour in enumerate(look.colours)
        ]
    if not has_value.any():
        raise TeleconnectError(
            f"'{field}' is empty in all of '{shapes.name}'. Choose another `field`."
        )
    blank = FeatureClass(_NO_VALUE_WORDS, colours.NO_RESULT, np.flatnonzero(~has_value).tolist())
    return [kind for kind in (*classes, blank) if kind.features]


def _natural_order(text: str) -> tuple[float, str]:
    """Numbers by their size, and then words."""
    is_number = text.lstrip("-").isdecimal() and text.count("-") <= 1
    return (float(text), "") if is_number else (math.inf, text.lower())


def _areas(
    classes: Sequence[FeatureClass], polygons: _FeaturePolygons
) -> tuple[list[Part], list[Key]]:
    """The filled polygons of each class, and over them all their outlines."""
    parts: list[Part] = []
    keys = []
    outlines = []
    for kind in classes:
        filled = [polygon for feature in kind.features for polygon in polygons[feature]]
        if not filled:
            continue
        parts.append(Polygons(filled, kind.colour, kind.colour, width=0.1))
        if kind.label:
            keys.append(Key.of_colour(kind.colour, kind.label))
        for polygon in filled:
            for ring in polygon:
                outlines += [without_cuts(ring), _BREAK]
    if outlines:
        parts.append(Lines(np.concatenate(outlines), colours.INK, _OUTLINE_WIDTH))
    return parts, keys


def _without_polygons(kind: FeatureClass, polygons: _FeaturePolygons) -> FeatureClass:
    return kind._replace(features=[feature for feature in kind.features if not polygons[feature]])


def _labels(
    shapes: Shapes, classes: Sequence[FeatureClass], polygons: _FeaturePolygons
) -> list[Place]:
    """The labels of the style within their polygons, if they are few enough to be read."""
    texts = feature_labels(shapes)
    features = sorted({feature for kind in classes for feature in kind.features})
    labelled = [feature for feature in features if texts and texts[feature] and polygons[feature]]
    if len(labelled) > _MOST_LABELS:
        return []
    return [Place(texts[row], *frame_shapes.inner_point(polygons[row])) for row in labelled]
