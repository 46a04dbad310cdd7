"""From any raster and its description to what its map sheet shows. This needs no matplotlib."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase

import numpy as np

from ...core.errors import TeleconnectError
from ...core.runtime.progress import SILENT, Progress
from ...core.runtime.workspace import Workspace
from ...core.units.words import unit_words
from ...gis.geometry.crs import is_georeferenced
from ...gis.geometry.grid import Grid
from ...gis.geometry.outlines import enclosing_lon_lat_grid
from ...gis.read.descriptions import description_of
from ...gis.read.reader import band_names, open_raster, plugin_metadata
from ...gis.read.stack import RasterSource, Stack
from ...maps.frames import frame_around
from ...maps.sheet import Panel, Sheet
from ...results import colours
from ...results.description import Description
from ...results.keys import RUN_KEY
from ...results.looks import Look
from ...results.sentences import same_band
from ...results.stored import read_description
from .guessed_looks import guessed_look
from .sheet_bands import can_share_sheet, chosen_rows, fit_on_one_sheet, usual_rows
from .sheet_options import SheetOptions

# For each cell of the grid.
_PANEL_BYTES = 12
_DRAWING_BYTES = 40

_RESAMPLED_CELLS = 300_000  # of the grid in degrees on which a projected raster is drawn


@dataclass(frozen=True)
class _Result:
    """An opened raster, with the name of each row of its timeline."""

    stack: Stack
    names: Sequence[str]
    description: Description

    def band(self, row: int) -> int:
        """The file's band of a row, from 0."""
        return int(self.stack.bands[row])


def make_sheet(
    source: RasterSource,
    options: SheetOptions = SheetOptions(),
    progress: Progress = SILENT,
    workspace: Workspace | None = None,
) -> Sheet:
    """What the map sheet of a result shows, with the options of *Map sheet*."""
    texts = (options.bands, options.title, options.credit, options.projection)
    return describe(source, *texts, options.stipple, progress, workspace)


def describe(
    source: RasterSource,
    bands: str = "",
    title: str = "",
    credit: str = "",
    projection: str = "auto",
    stipple: bool = True,
    progress: Progress = SILENT,
    workspace: Workspace | None = None,
) -> Sheet:
    """What the map sheet of a raster shows.

    bands: numbers, ranges or names, between commas. If empty, all of a few, or else the first.
    title, credit: if empty, the raster's own.
    stipple: whether significant cells get dots.
    """
    stack = open_raster(source)
    stack.notes.relay(stack.name, progress)
    description = description_of(stack)
    result = _Result(stack, band_names(stack), description)
    rows, values = _read_bands(result, bands, progress, workspace)
    panels = _panels(result, rows, values)
    significance = _significance_map(result, source, progress) if stipple else None
    if significance:
        panels = [_with_dots(*pair, result.names, significance) for pair in zip(panels, rows)]

    grid = stack.grid
    cells = _cells_with_data(values)
    if not grid.geographic and projection not in ("auto", "layer"):
        grid, panels = _in_degrees(grid, panels)
        cells = _cells_with_data([panel.values for panel in panels])
    if description.sparse:
        cells = np.arange(grid.size)
    frame = frame_around(grid, cells, projection)
    if description.blank_as_zero:
        cells = np.arange(grid.size)

    heading = description.heading or description.title
    period = _period(result, rows)
    if title and heading and title != heading:  # the heading has the season, lag and index
        period = f"{heading}; {period}" if period else heading
    test = description.test
    return Sheet(
        title=title or heading or stack.name,
        period=period,
        method=description.method,
        credit=credit or description.credit,
        panels=panels,
        grid=grid,
        cells=cells,
        frame=frame,
        rate=f"{test.level:g}" if test.over_map else "",
        index=description.pairing.index,
        note=description.note,
        blank=description.blank or "no data",
        numbered=description.numbered,
    )


def all_on_one_sheet(metadata: Mapping[str, str], count: int) -> bool:
    """Whether the `count` bands of a raster with this metadata are few and alike."""
    return fit_on_one_sheet(read_description(metadata), count)


def _read_bands(
    result: _Result, bands: str, progress: Progress, workspace: Workspace | None
) -> tuple[list[int], np.ndarray]:
    """The rows to draw, and their values as (rows, cells)."""
    stack = result.stack
    are_chosen = bool(bands.strip())
    if are_chosen:
        rows = chosen_rows(stack, result.names, bands)
    else:
        rows = usual_rows(stack, result.description, progress)
    if workspace:
        needed = stack.grid.size * (_PANEL_BYTES * len(rows) + _DRAWING_BYTES)
        workspace.require(needed, "drawing the sheet", "give fewer `bands`, or use `regridding`")
    values = stack.maps(np.array(rows)).reshape(len(rows), -1)
    has_data = np.isfinite(values).any(axis=1)
    if not has_data.any():
        raise TeleconnectError(_no_data_words(result))
    if are_chosen:
        return rows, values
    # A band may be empty, such as that of a composite's phase with no events.
    return np.compress(has_data, rows).tolist(), values[has_data]


def _no_data_words(result: _Result) -> str:
    """Why there is nothing to draw: the chosen bands are empty, or all are."""
    stack = result.stack
    for row in range(len(stack.bands)):
        if np.isfinite(stack.maps(np.array([row]))).any():
            return f"Those bands of '{stack.name}' hold no data. Choose other `bands`."
    blank = result.description.blank
    cause = f" Every cell is marked '{blank}'." if blank else ""
    return (
        f"'{stack.name}' has no value in any band, so there is nothing to draw.{cause} Choose "
        "another result."
    )


def _cells_with_data(maps: np.ndarray | Sequence[np.ndarray]) -> np.ndarray:
    return np.flatnonzero(np.isfinite(maps).any(axis=0))


def _panels(result: _Result, rows: Sequence[int], values: np.ndarray) -> list[Panel]:
    band_looks = _looks(result, rows, values)
    if result.description.blank_as_zero:
        values = np.nan_to_num(values)
    panels = []
    for letter, row, band_values, look in zip(ascii_lowercase, rows, values, band_looks):
        if look.kind == "significance":  # its veil would show as white on white
            look = replace(look, kind="classes", colours=[colours.NEUTRAL, colours.DROP])
        caption = _caption(result, row)
        if len(rows) > 1:
            caption = f"({letter}) {caption or _band_name(result, row)}"
        label = _colour_bar_label(result, row, rows[0])
        panels.append(Panel(result.band(row) + 1, caption, band_values, look, label))
    return panels


def _looks(result: _Result, rows: Sequence[int], values: np.ndarray) -> list[Look]:
    description = result.description
    stored_looks = [description.look(result.band(row)) for row in rows]
    band_looks = [look for look in stored_looks if look is not None]
    if not band_looks:
        return [guessed_look(result.stack, description, values)] * len(rows)
    if not can_share_sheet(description, band_looks):
        raise TeleconnectError(
            "Those `bands` hold different measures, which cannot share a colour bar. Make a sheet "
            "of each."
        )
    return band_looks


def _band_name(result: _Result, row: int) -> str:
    return result.names[row] or f"Band {result.band(row) + 1}"


def _caption(result: _Result, row: int) -> str:
    """The band's own caption, or else its name if it is one of several."""
    caption = result.description.caption(result.band(row))
    if not caption and len(result.names) > 1:
        return _band_name(result, row)
    return caption


def _colour_bar_label(result: _Result, row: int, first_row: int) -> str:
    """The measure and the unit. A band's name is its measure, unless the bands share one look."""
    description = result.description
    measure = description.measure(result.band(row))
    is_named_by_band = len(description.looks) > 1 or len(result.names) == 1
    if not measure and is_named_by_band and not result.stack.timeline.dated:
        measure = result.names[first_row]
    units = unit_words(description.units)
    if not (measure and units):
        return measure or units
    if units.startswith("("):
        return f"{measure} {units}"
    if "(" in units:  # as 'days (mean per month)'
        return f"{measure}, in {units}"
    return f"{measure} ({units})"


def _period(result: _Result, rows: Sequence[int]) -> str:
    """The dates of the panels, with their letters if they differ."""
    if result.stack.timeline.dated:  # its panels show their own dates, not the whole record
        return result.names[0] if len(result.names) == 1 else ""
    letters_by_period: dict[str, list[str]] = {}
    for letter, row in zip(ascii_lowercase, rows):
        period = result.description.period_words(result.names[row])
        letters_by_period.setdefault(period, []).append(letter)
    if len(letters_by_period) == 1:
        return next(iter(letters_by_period))
    return "; ".join(
        f"({', '.join(letters)}) {period}" for period, letters in letters_by_period.items()
    )


def _significance_map(result: _Result, source: RasterSource, progress: Progress) -> Stack | None:
    """The raster of the cells that pass the test, if there is one and it is still the run's."""
    link = result.description.test.significance_map
    if not link:
        return None
    path = os.path.normpath(os.path.join(os.path.dirname(source.uri), link))
    if plugin_metadata(path).get(RUN_KEY, "") == result.stack.metadata.get(RUN_KEY):
        significance = open_raster(RasterSource(path, os.path.basename(path), source.crs))
        if significance.grid.matches(result.stack.grid):
            return significance
    progress.warn(
        f"There are no dots for significance: '{link}' is gone, is another run's, or has another "
        "grid. Put it back, or run the analysis again."
    )
    return None


def _with_dots(panel: Panel, row: int, names: Sequence[str], significance: Stack) -> Panel:
    """Bands are paired by name; a lone band, such as tau, with a lone test."""
    tested_names = band_names(significance)
    if tested_names != names:  # equal lists are paired by position, as names may repeat
        row = same_band(names[row], names, tested_names)
        if row < 0:
            return panel
    flags = significance.maps(np.array([row])).ravel()
    if np.isnan(flags).all():
        return panel
    return replace(panel, dots=flags == 1)


def _in_degrees(grid: Grid, panels: Sequence[Panel]) -> tuple[Grid, list[Panel]]:
    """A projected grid's panels on a fine one of longitudes and latitudes, by the nearest cell."""
    if not is_georeferenced(grid.crs):
        raise TeleconnectError(
            "The raster has no coordinate system. Assign it one, or set `projection` to auto."
        )
    target = enclosing_lon_lat_grid(grid, _RESAMPLED_CELLS)
    # A place off the grid is located at -1, and so takes the value that is appended.
    source_cells = grid.locate(*target.centres(np.arange(target.size)), target.crs)
    resampled = []
    for panel in panels:
        values = np.append(panel.values, np.nan)[source_cells]
        dots = None if panel.dots is None else np.append(panel.dots, False)[source_cells]
        resampled.append(replace(panel, values=values, dots=dots))
    return target, resampled
