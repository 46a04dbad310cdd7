"""From any raster and its description to the panels and the texts of its sheet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.errors import TeleconnectError
from ...core.runtime.progress import Progress
from ...core.runtime.workspace import Workspace
from ...gis.geometry.crs import is_georeferenced, transform, wgs84
from ...gis.geometry.grid import Grid
from ...gis.geometry.outlines import enclosing_lon_lat_grid
from ...gis.read.cell_status import cell_status
from ...gis.read.descriptions import description_of
from ...gis.read.reader import band_names, open_raster
from ...gis.read.stack import RasterSource, Stack
from ...maps.cutting import cut_points
from ...maps.drawing_parts import Markers
from ...maps.frames import Frame, frame_around
from ...maps.placement import CellPlacement, deepest_cell
from ...maps.sheet import NO_POINTS, Key, Panel, Place, SeriesPlot, Sheet
from ...results import colours
from ...results.description import Description
from ...results.facts import Facts, band_label, facts_of
from ...results.looks import Look
from . import sheet_words
from .guessed_looks import guessed_look
from .sheet_bands import can_share_sheet, chosen_rows, usual_rows
from .sheet_options import SheetOptions
from .sheet_overlays import with_world_lines
from .sheet_range import with_range
from .sheet_series import stored_plots, table_plots, with_plots

# For each cell of the grid.
_PANEL_BYTES = 14
_DRAWING_BYTES = 40

_RESAMPLED_CELLS = 300_000  # of the grid in degrees on which a projected raster is drawn
_MOST_CELLS_ACROSS = 3000  # that are searched for one without a value
_DOT_KEY = Key(Markers(NO_POINTS, "#000000", "#ffffff", size=2.4), "significant")


@dataclass(frozen=True)
class _Result:
    """An opened raster, with the name of each row of its timeline."""

    stack: Stack
    names: Sequence[str]
    description: Description

    def band(self, row: int) -> int:
        """The file's band of a row, from 0."""
        return int(self.stack.bands[row])

    def facts(self, row: int) -> Facts:
        """The unit, dates, pairing, test and warnings of a row."""
        return facts_of(self.description, self.names[row])


def raster_sheet(
    source: RasterSource, options: SheetOptions, progress: Progress, workspace: Workspace | None
) -> tuple[Sheet, list[str], Grid]:
    """The sheet with its coasts, the name of each panel's band, and the panels' grid."""
    if options.field:
        raise TeleconnectError(
            f"'{source.name}' is a raster, which has no `field`. Choose its `bands` instead."
        )
    stack = open_raster(source)
    stack.notes.relay(stack.name, progress)
    description = description_of(stack)
    result = _Result(stack, band_names(stack), description)
    rows, values = _read_bands(result, options.bands, progress, workspace)
    names = [result.names[row] for row in rows]
    panels = with_range(_panels(result, rows, values), options.range)
    # A map of the significant cells needs no dots on them.
    is_of_significance = any(look.kind == "significance" for look in description.looks)
    stipple = options.stipple and not is_of_significance
    panels, problems = _with_cell_status(panels, source.uri, stipple)
    for problem in problems:
        progress.warn(problem)
    panels = sheet_words.with_users_words(panels, options)

    grid = stack.grid
    if not grid.geographic and options.projection not in ("auto", "layer"):
        grid, panels = _in_degrees(grid, panels)
    cells = _analysed_cells(panels, description)
    frame = frame_around(grid, cells, options.projection)
    if description.blank_as_zero:
        panels = [_blank_as_zero(panel) for panel in panels]
        cells = _analysed_cells(panels, description)
    panels = [_with_places(*pair, description, grid, frame) for pair in zip(panels, names)]

    facts = [result.facts(row) for row in rows]
    title, period = sheet_words.head(description, facts, options.title, stack.name)
    notes = sheet_words.foot(description, facts, panels, options.credit)
    due = {warning for panel_facts in facts for warning in panel_facts.warnings}
    warnings = [warning for warning in description.warnings if warning in due] + list(problems)
    sheet = Sheet(title, period, notes, panels, grid, cells, frame, warnings)
    sheet = replace(sheet, keys=_keys(sheet, description.blank))
    sheet = with_plots(sheet, _plots(result, names, options, progress))
    return with_world_lines(sheet, grid, options), names, grid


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


def _panels(result: _Result, rows: Sequence[int], values: np.ndarray) -> list[Panel]:
    panels = []
    for row, band_values, look in zip(rows, values, _looks(result, rows, values)):
        if look.kind == "significance":  # its veil would show as white on white
            look = replace(look, kind="classes", colours=[colours.NEUTRAL, colours.DROP])
        label = _colour_bar_label(result, row, rows[0])
        panels.append(Panel(result.band(row) + 1, _caption(result, row), band_values, look, label))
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


def _caption(result: _Result, row: int) -> str:
    """The band's own caption, or else its name if it is a date or one of several."""
    caption = result.description.caption(result.band(row))
    if caption or (len(result.names) == 1 and not result.stack.timeline.dated):
        return caption
    return band_label(result.description, result.names[row]) or f"Band {result.band(row) + 1}"


def _colour_bar_label(result: _Result, row: int, first_row: int) -> str:
    """The measure and the unit. A band's name is its measure, unless the bands share one look."""
    description = result.description
    measure = description.measure(result.band(row))
    is_named_by_band = len(description.looks) > 1 or len(result.names) == 1
    if not measure and is_named_by_band and not result.stack.timeline.dated:
        measure = result.names[first_row]
    return sheet_words.with_unit(measure, result.facts(row).unit)


def _with_cell_status(
    panels: Sequence[Panel], path: str, stipple: bool
) -> tuple[list[Panel], list[str]]:
    """Add the dots, and the cells that have no result. Also gives why any dots are lost."""
    marked = []
    problems = []
    for panel in panels:
        status = cell_status(path, panel.band - 1)
        no_result = None if status.analysed is None else status.analysed & np.isnan(panel.values)
        marked.append(replace(panel, dots=status.passed if stipple else None, no_result=no_result))
        if stipple and status.problem and status.problem not in problems:
            problems.append(status.problem)
    return marked, problems


def _analysed_cells(panels: Sequence[Panel], description: Description) -> np.ndarray:
    """Those with a value, or analysed without one. If a sparse map does not tell those, all."""
    analysed = np.zeros(len(panels[0].values), bool)
    for panel in panels:
        analysed |= np.isfinite(panel.values)
        if panel.no_result is not None:
            analysed |= panel.no_result
        elif description.sparse:
            analysed[:] = True
    return np.flatnonzero(analysed)


def _blank_as_zero(panel: Panel) -> Panel:
    """Cells without a value take the class 0, but not those known to lie outside the analysis."""
    blank = np.isnan(panel.values) if panel.no_result is None else panel.no_result
    return replace(panel, values=np.where(blank, 0, panel.values), no_result=None)


def _keys(sheet: Sheet, blank_words: str) -> list[Key]:
    """The keys to the dots and to the two kinds of cells without a value, where a map has them."""
    placement = CellPlacement(sheet.grid, sheet.cells, sheet.frame, _MOST_CELLS_ACROSS)
    in_frame = sheet.cells[np.unique(placement.flat_image[placement.flat_image >= 0])]
    has_outside = bool((placement.flat_image < 0).any())
    has_no_result = False
    for panel in sheet.panels:
        blank = np.isnan(panel.values[in_frame])
        if panel.no_result is not None:
            has_no_result |= panel.no_result[in_frame].any()
            blank &= ~panel.no_result[in_frame]
        has_outside |= blank.any()

    keys = []
    if any(panel.dots is not None and panel.dots.any() for panel in sheet.panels):
        keys.append(_DOT_KEY)
    if has_no_result:
        keys.append(Key.of_colour(colours.NO_RESULT, blank_words or colours.NO_RESULT_WORDS))
    if has_outside:
        # A result of an earlier release does not tell the two kinds apart.
        are_mixed = blank_words and sheet.panels[0].no_result is None
        words = f"{blank_words}, or outside" if are_mixed else colours.NO_DATA_WORDS
        keys.append(Key.of_colour(colours.NO_DATA, words))
    return keys


def _with_places(
    panel: Panel, name: str, description: Description, grid: Grid, frame: Frame
) -> Panel:
    """Add the result's marks, and the numbers of its classes in place of marks of the same."""
    marks = description.marks_of(name)
    places = []
    if description.numbered:
        marks = [mark for mark in marks if mark.kind != "label"]
        places = _class_numbers(panel, grid, frame)
    for mark in marks if is_georeferenced(grid.crs) else ():
        point = transform(np.array([mark.longitude]), np.array([mark.latitude]), wgs84(), grid.crs)
        for x, y in cut_points(frame, np.column_stack(point)).tolist():
            places.append(Place(mark.label, x, y, has_symbol=mark.kind == "point"))
    return replace(panel, places=places)


def _class_numbers(panel: Panel, grid: Grid, frame: Frame) -> list[Place]:
    """Each class's number, at the cell deepest inside the part of it that is on the map."""
    classes = panel.values.reshape(grid.shape)
    x = frame.wrap_longitudes(grid.x)
    west_to_east = np.argsort(x)
    classes = classes[:, west_to_east]
    in_frame = frame.contains(x[None, west_to_east], grid.y[:, None])  # a polar map shows one half
    places = []
    for value in panel.look.values:
        inside = (classes == value) & in_frame
        if inside.any():
            row, column = divmod(deepest_cell(inside), grid.columns)
            places.append(Place(f"{value:g}", x[west_to_east[column]], grid.y[row]))
    return places


def _plots(
    result: _Result, names: Sequence[str], options: SheetOptions, progress: Progress
) -> list[SeriesPlot | None]:
    if not options.series:
        return [None] * len(names)
    if options.series_table:
        return table_plots(options.series_table, names, result.description.meaning, progress)
    return stored_plots(result.stack, result.description, names, options, progress)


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
        dots, no_result = (
            None if flags is None else np.append(flags, False)[source_cells]
            for flags in (panel.dots, panel.no_result)
        )
        resampled.append(replace(panel, values=values, dots=dots, no_result=no_result))
    return target, resampled
