"""The contours of a second raster over a sheet's maps, with their key."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.errors import TeleconnectError
from ...core.runtime.progress import Progress
from ...core.runtime.workspace import Workspace
from ...core.units.numbers import number_words
from ...gis.geometry.contours import contour_lines
from ...gis.geometry.crs import is_georeferenced
from ...gis.geometry.grid import Grid
from ...gis.read.descriptions import description_of
from ...gis.read.reader import band_names, open_raster
from ...gis.read.stack import RasterSource, Stack
from ...maps.cutting import cut_lines
from ...maps.drawing_parts import Lines
from ...maps.frames import Frame
from ...maps.graticule import multiples
from ...maps.sheet import NO_POINTS, Contour, Key, Sheet
from ...results.facts import band_label, facts_of
from ...results.looks import round_step
from .sheet_bands import chosen_rows
from .sheet_options import SheetOptions
from .sheet_words import page_title

_LINE = Lines(NO_POINTS, "#000000", 0.65, halo=True)
_ZERO_WIDTH = 1.1  # points
_USUAL_LEVELS = 10
_MOST_LEVELS = 50
_FIGURES = 7
_CELL_BYTES = 24  # for each cell of each band
_MOST_SAMPLED = 100_000  # cells, whose values choose the levels


def with_contours(
    sheet: Sheet,
    grid: Grid,
    panel_names: Sequence[str],
    options: SheetOptions,
    progress: Progress,
    workspace: Workspace | None,
) -> Sheet:
    """Add the contours of `options.contours` to a sheet whose maps are on a `grid`.

    panel_names: the name of each panel's band.
    """
    if options.contours is None:
        if options.contour_band or options.contour_interval:
            progress.warn("No raster is given as `contours`, so no contours are drawn.")
        return sheet
    stack = _opened(options.contours, grid, progress)
    names = band_names(stack)
    rows = _rows(stack, names, panel_names, options.contour_band, progress)
    distinct_rows = list(dict.fromkeys(rows))
    if workspace:
        needed = stack.grid.size * _CELL_BYTES * len(distinct_rows)
        workspace.require(needed, "tracing the contours", "use `regridding`")
    maps = stack.maps(np.array(distinct_rows)).reshape(len(distinct_rows), -1)
    on_map = _values_in_frame(maps, stack, grid, sheet.frame)
    interval, levels = _levels(on_map, options.contour_interval, stack.name)

    contours_by_row = {}
    for row, values in zip(distinct_rows, maps):
        lines_by_level = contour_lines(values, stack.grid, levels, grid)
        contours = [_contour(*pair, sheet.frame) for pair in lines_by_level.items()]
        contours_by_row[row] = [contour for contour in contours if len(contour.lines.points)]
    panels = [
        replace(panel, contours=contours_by_row[row]) for panel, row in zip(sheet.panels, rows)
    ]

    description = description_of(stack)
    facts = facts_of(description, names[rows[0]] if len(distinct_rows) == 1 else "")
    subject = page_title(description) or stack.name
    if len(names) > 1 and list(panel_names) != [names[row] for row in rows]:
        labels = [band_label(description, names[row]) or f"band {row + 1}" for row in distinct_rows]
        subject += f", {', '.join(labels)}"
    label = f"{subject}: every {number_words(interval, _FIGURES, description.units)}"
    if levels[0] < 0:
        label += ", dashed below 0"
    dates = "" if stack.timeline.dated else facts.dates
    source = "; ".join(filter(None, (facts.pairing, dates, description.credit)))
    if description.note and description.note not in sheet.notes:  # such as another threshold
        source = ". ".join(filter(None, (source, description.note)))
    warnings = [warning for warning in facts.warnings if warning not in sheet.warnings]
    return replace(
        sheet,
        panels=panels,
        keys=[*sheet.keys, Key(_LINE, label)],
        notes=[*sheet.notes, f"Contours: {source}"] if source else sheet.notes,
        warnings=[*sheet.warnings, *(f"Of the contours: {warning}" for warning in warnings)],
    )


def _opened(source: RasterSource, grid: Grid, progress: Progress) -> Stack:
    stack = open_raster(source)
    stack.notes.relay(stack.name, progress)
    if is_georeferenced(stack.grid.crs) != is_georeferenced(grid.crs):
        raise TeleconnectError(
            "Only one of `input` and `contours` has a coordinate system, so they cannot be laid "
            "over each other. Assign the other one its own."
        )
    return stack


def _rows(
    stack: Stack, names: Sequence[str], panel_names: Sequence[str], text: str, progress: Progress
) -> list[int]:
    """The row of the timeline for each panel: as chosen, or of the panel's name, or the first."""
    count = len(panel_names)
    if text.strip():
        rows = chosen_rows(stack, names, text, "contour_band")
        if len(rows) not in (1, count):
            raise TeleconnectError(
                f"`contour_band` names {len(rows)} bands. Give one, or one for each panel."
            )
        return rows * (count // len(rows))
    if all(name and name in names for name in panel_names):
        return [list(names).index(name) for name in panel_names]
    if len(names) > 1:
        progress.log(f"The contours are of the first of {len(names):,} bands. See `contour_band`.")
    return [0] * count


def _values_in_frame(maps: np.ndarray, stack: Stack, grid: Grid, frame: Frame) -> np.ndarray:
    """The values under the frame: at the raster's own cells, and at places all over the frame."""
    cells = np.arange(0, stack.grid.size, stack.grid.size // _MOST_SAMPLED + 1)
    x, y = stack.grid.transformed_centres(cells, grid.crs)
    inside = cells[frame.contains(frame.wrap_longitudes(x), y)]
    # A small map may lie between the centres of a coarse raster.
    x, y = np.meshgrid(np.linspace(frame.west, frame.east), np.linspace(frame.south, frame.north))
    under = stack.grid.locate(x.ravel(), y.ravel(), grid.crs)
    values = maps[:, np.union1d(inside, under[under >= 0])]
    values = values[np.isfinite(values)]
    if not len(values):
        raise TeleconnectError(
            f"'{stack.name}' has no values where the map is. Choose other `contours`, or another "
            "`contour_band`."
        )
    return np.asarray(values, float)


def _levels(values: np.ndarray, interval: float, name: str) -> tuple[float, list[float]]:
    """The interval, which is chosen here if it is 0, and its multiples among the values."""
    low = float(values.min())
    high = float(values.max())
    if low == high:
        raise TeleconnectError(
            f"'{name}' is {number_words(low)} all over the map, so it has no contours there. "
            "Choose other `contours`, or another `contour_band`."
        )
    usual_interval = round_step((high - low) / _USUAL_LEVELS)
    interval = interval or usual_interval
    levels: list[float] = []
    if (high - low) / interval <= _MOST_LEVELS:
        levels = multiples(float(interval), low, high).tolist()
    if not levels:
        raise TeleconnectError(
            f"`contour_interval` is {number_words(interval)}, and '{name}' runs from "
            f"{number_words(low, 4)} to {number_words(high, 4)} on the map. Give one that makes 1 "
            f"to {_MOST_LEVELS} contours, such as {usual_interval:g}."
        )
    return interval, levels


def _contour(level: float, points: np.ndarray, frame: Frame) -> Contour:
    lines = _LINE._replace(points=cut_lines(frame, points), dashed=level < 0)
    if level == 0:
        lines = lines._replace(width=_ZERO_WIDTH)
    return Contour(number_words(level, _FIGURES), lines)
