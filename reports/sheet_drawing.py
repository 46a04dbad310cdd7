"""Paints the plan of a sheet's page with matplotlib. `maps/page_plan.py` says what goes where."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from ..maps.graticule import Line
from ..maps.page_parts import Box, Key, LegendEntry
from ..maps.page_plan import DPI, plan_page
from ..maps.sheet import Panel, Sheet
from ..results import colours
from . import figures
from .atlas import Atlas, Quality
from .lettering import Lettering
from .ramps import Stepped, on_white

_OVERLAY_WIDTH = 1.2  # points; far bolder than a coast
_OVERLAY_COLOURS = ("#000000", "#cc79a7", "#e69f00", "#009e73")  # from Okabe and Ito's palette


class Overlay(NamedTuple):
    """A vector layer to draw over every map.

    lines, points: each (points, 2) in the grid's coordinates. The lines have NaN between them.
    """

    name: str
    lines: np.ndarray
    points: np.ndarray


def draw_sheet(
    sheet: Sheet,
    size: str,
    coast: np.ndarray,
    grid_lines: Sequence[Line],
    overlays: Sequence[Overlay],
    lettering: Lettering,
) -> Figure:
    """Draw a sheet on a page of one of the `SIZES`.

    coast, grid_lines: the coast, and a projected grid's graticule, in the grid's coordinates.
    """
    overlay_keys = [_overlay_key(overlay, number) for number, overlay in enumerate(overlays)]
    plan = plan_page(sheet, size, lettering, overlay_keys)
    quality = Quality(
        pixels_per_inch=DPI,
        line_points_per_inch=200,
        most_cells=3000,
        font_size=plan.small_font,
        for_print=True,
    )
    atlas = Atlas(
        sheet.grid, sheet.cells, coast, lines=grid_lines, frame=sheet.frame, quality=quality
    )

    figure = figures.new_figure(plan.width, plan.height, DPI)
    lettering.write(figure, plan.title)
    lettering.write(figure, plan.period)
    for placed in plan.panels:
        axes = _add_axes(figure, placed.box)
        _draw_panel(atlas, axes, sheet, placed.panel, plan.small_font)
        for overlay, key in zip(overlays, overlay_keys):
            _draw_overlay(atlas, axes, overlay, key.colour)
        lettering.write(figure, placed.caption)
    for bar in plan.colour_bars:
        axes = _add_axes(figure, bar.box)
        figures.draw_step_bar(axes, bar.look, upright=False, font_size=plan.small_font)
        lettering.write(figure, bar.label)
    for entry in plan.legend:
        _draw_symbol(figure, entry)
        lettering.write(figure, entry.label)
    lettering.write(figure, plan.notes)
    return figure


def _overlay_key(overlay: Overlay, number: int) -> Key:
    symbol = "line" if len(overlay.lines) else "point"
    return Key(symbol, _OVERLAY_COLOURS[number % len(_OVERLAY_COLOURS)], overlay.name)


def _add_axes(figure: Figure, box: Box) -> Axes:
    bottom = figure.get_figheight() - box.bottom
    return figures.add_axes(figure, box.left, bottom, box.width, box.height)


def _draw_panel(atlas: Atlas, axes: Axes, sheet: Sheet, panel: Panel, font_size: float) -> None:
    """Draw a panel's map, its dots of significance, and the numbers of its classes."""
    atlas.draw(axes, panel.values[sheet.cells], ramp=Stepped(panel.look))
    if panel.dots is not None:
        atlas.stipple(axes, panel.dots[sheet.cells])
    for text, cell in sheet.class_numbers(panel):
        place = atlas.cell_centres(np.searchsorted(sheet.cells, np.array(cell)))
        figures.add_tag(axes, place, text, font_size)


def _draw_overlay(atlas: Atlas, axes: Axes, overlay: Overlay, colour: str) -> None:
    """Draw lines and points with a white edge, so that they show on any colour."""
    frame = atlas.frame
    lines = atlas.place_lines(overlay.lines, figures.size_in_inches(axes)[0])
    points = frame.project(frame.wrap_longitudes(overlay.points[:, 0]), overlay.points[:, 1])
    artists = axes.plot(*lines, color="white", linewidth=2 * _OVERLAY_WIDTH, zorder=4)
    artists += axes.plot(*lines, color=colour, linewidth=_OVERLAY_WIDTH, zorder=4)
    artists += axes.plot(
        *points, "o", color=colour, markersize=4, markeredgecolor="white", mew=0.6, zorder=4
    )
    atlas.clip(axes, *artists)


def _draw_symbol(figure: Figure, entry: LegendEntry) -> None:
    key, box, _ = entry
    bottom = figure.get_figheight() - box.bottom
    middle = bottom + box.height / 2
    symbol: Artist
    if key.symbol == "box":
        symbol = Rectangle((box.left, bottom), box.width, box.height, linewidth=0.3)
        symbol.set(facecolor=on_white(key.colour), edgecolor=colours.INK)
    elif key.symbol == "line":
        ends = [box.left, box.left + box.width]
        symbol = Line2D(ends, [middle, middle], color=key.colour, linewidth=_OVERLAY_WIDTH)
    elif key.symbol == "point":
        symbol = Line2D([box.centre[0]], [middle], color=key.colour, marker="o", markersize=3.5)
    else:
        return
    symbol.set_transform(figure.dpi_scale_trans)
    figure.add_artist(symbol)
