"""Paints the plan of a sheet's page with matplotlib. `maps/page_plan.py` says what goes where."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text as TextArtist

from ..maps.drawing_parts import Lines, Markers, Part, Polygons, Tags, Text
from ..maps.page_parts import PlacedPanel
from ..maps.page_plan import DPI, plan_page
from ..maps.sheet import NO_POINTS, Sheet
from ..results import colours
from . import figures
from .atlas import Atlas, Quality
from .lettering import Lettering
from .ramps import Stepped
from .saving import save

_MARKERS = {
    "circle": "o",
    "square": "s",
    "star": "*",
    "triangle": "^",
    "triangle down": "v",
    "cross": "X",
}
_DASHES = (0, (4, 2.5))
_OVER_DOTS = 2.2  # the z-order between a map's dots and its rim
_OVER_RIM = 3
_Projection = Callable[[np.ndarray], np.ndarray]  # of points, (points, 2)


@contextmanager
def missing_letters_allowed() -> Iterator[None]:
    """Silence matplotlib's warning for each letter. `Lettering` names them all at once."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        yield


def preview_png(sheet: Sheet, size: str, dpi: int = 70) -> bytes:
    """The page as a small PNG. The caller must have the sole use of matplotlib."""
    file = io.BytesIO()
    with missing_letters_allowed():
        save(draw_sheet(sheet, size, Lettering(sheet.texts), dpi), file, "png")
    return file.getvalue()


def draw_sheet(sheet: Sheet, size: str, lettering: Lettering, dpi: int = DPI) -> Figure:
    """Draw a sheet on a page of one of the `SIZES`."""
    plan = plan_page(sheet, size, lettering)
    quality = Quality(dpi, most_cells=10 * dpi, font_size=plan.small_font, for_print=True)
    atlas = Atlas(
        sheet.grid,
        sheet.cells,
        NO_POINTS,
        lines=sheet.grid_lines,
        frame=sheet.frame,
        quality=quality,
    )
    figure = figures.new_figure(plan.width, plan.height, dpi)
    for placed in plan.panels:
        _draw_map(figure, atlas, sheet, placed, lettering)

    def upwards(points: np.ndarray) -> np.ndarray:
        return np.column_stack([points[:, 0], plan.height - points[:, 1]])

    for group in plan.groups:
        for part in group.parts:
            if isinstance(part, Text):
                lettering.write(figure, part)
                continue
            for artist in _artists(part, upwards, lettering):
                artist.set(transform=figure.dpi_scale_trans, zorder=1)
                figure.add_artist(artist)
    return figure


def _draw_map(
    figure: Figure, atlas: Atlas, sheet: Sheet, placed: PlacedPanel, lettering: Lettering
) -> None:
    """Draw a panel's cells, its dots of significance and its overlays."""
    panel, box, overlays = placed
    cells = sheet.cells
    bottom = figure.get_figheight() - box.bottom
    axes = figures.add_axes(figure, box.left, bottom, box.width, box.height)
    no_result = np.zeros(len(cells), bool) if panel.no_result is None else panel.no_result[cells]
    ramp = Stepped(panel.look)
    atlas.draw(axes, panel.values[cells], ramp=ramp, blank=sheet.ground, no_result=no_result)
    if panel.dots is not None:
        atlas.stipple(axes, panel.dots[cells])

    def projected(points: np.ndarray) -> np.ndarray:
        return np.column_stack(sheet.frame.project(*points.T))

    for group in overlays:
        for part in group.parts:
            for artist in _artists(part, projected, lettering):
                zorder = _OVER_RIM if isinstance(part, Tags) else _OVER_DOTS
                axes.add_artist(artist).set(zorder=zorder, clip_on=False)


def _artists(part: Part, project: _Projection, lettering: Lettering) -> list[Artist]:
    """The artists of any part but a text of the page, the lowest first."""
    if isinstance(part, Lines):
        return _lines(part, project(part.points))
    if isinstance(part, Polygons):
        return _polygons(part, project)
    if isinstance(part, Markers):
        markers = Line2D(*project(part.points).T, linestyle="none", marker=_MARKERS[part.shape])
        markers.set(markersize=part.size, markerfacecolor=part.fill, markeredgecolor=part.edge)
        markers.set_markeredgewidth(min(part.size / 10, 0.7))
        return [markers]
    if isinstance(part, Tags):
        return _tags(part, project(part.points), lettering)
    return []


def _lines(lines: Lines, points: np.ndarray) -> list[Artist]:
    line = Line2D(*points.T, color=lines.colour, linewidth=lines.width, solid_capstyle="butt")
    if lines.dashed:
        line.set_linestyle(_DASHES)
    if not lines.halo:
        return [line]
    return [Line2D(*points.T, color="white", linewidth=2 * lines.width, alpha=0.5), line]


def _polygons(polygons: Polygons, project: _Projection) -> list[Artist]:
    rings = [ring for polygon in polygons.polygons for ring in polygon]
    if not rings:
        return []
    ends = np.cumsum([len(ring) for ring in rings])
    codes = np.full(ends[-1], Path.LINETO)
    codes[np.append(0, ends[:-1])] = Path.MOVETO
    codes[ends - 1] = Path.CLOSEPOLY
    patch = PathPatch(Path(project(np.concatenate(rings)), codes), facecolor=polygons.fill)
    patch.set(edgecolor=polygons.edge or "none", linewidth=polygons.width, joinstyle="round")
    return [patch]


def _tags(tags: Tags, points: np.ndarray, lettering: Lettering) -> list[Artist]:
    """On pale boxes, as a halo would turn a PDF's text into outlines."""
    box = {"boxstyle": "round,pad=0.1", "color": "white", "alpha": 0.8, "linewidth": 0}
    artists: list[Artist] = []
    for (x, y), text in zip(points, tags.texts):
        tag = TextArtist(x, y, figures.escape_dollars(text), color=colours.INK, usetex=False)
        tag.set(fontproperties=lettering.font(tags.size), ha="center", va="center", bbox=box)
        artists.append(tag)
    return artists
