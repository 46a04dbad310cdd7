"""Maps of one grid, drawn with matplotlib in the frame that fits its cells, with coastlines."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch, Polygon
from matplotlib.transforms import offset_copy

from ..maps.frames import Cells, Frame, frame_around
from ..maps.graticule import Label, Line, graticule_of
from ..maps.placement import CellPlacement, place_lines
from ..results import colours
from .figures import FONT_SIZE, add_axes, draw_colour_bar, figure_text, new_figure, size_in_inches
from .page import FULL_WIDTH
from .ramps import DIVERGING, Stepped, stepped

_DOT_SPACING = 0.07  # inches, at the usual size of font
_LINE_DENSITY = 65  # points an inch; with more, coastlines would be most of a report
_SPECK_POINTS = 5  # islands with no more points than this only blur a map
_LEAST_ASPECT = 0.24  # a thinner map is stretched upwards, so that it can be read
# A label's alignment, by the sign of its offset.
_HORIZONTAL = {-1: "right", 0: "center", 1: "left"}
_VERTICAL = {-1: "top", 0: "center", 1: "bottom"}


class Quality(NamedTuple):
    """How finely maps are drawn. The defaults are for a report on a screen.

    most_cells: along a side. A finer grid is thinned.
    for_print: large cells then take many pixels, as some PDF viewers blur a small image.
    """

    pixels_per_inch: int = 110
    most_cells: int = 900
    font_size: float = FONT_SIZE
    for_print: bool = False


_SCREEN = Quality()


class Atlas:
    """Draws any number of maps of some cells of a grid.

    Values and flags to draw come one for each of `cells`.

    coast: (points, 2) in the grid's coordinates, with NaN between lines.
    pacific: whether to keep the Pacific in one piece on a map that would be cut there.
    meaning: what the data are of, such as 'rain', which chooses the colours.
    borders: those between countries, as `coast` is.
    lines: the graticule of a projected grid.
    frame: by default the one that fits the cells.
    """

    def __init__(
        self,
        grid: Cells,
        cells: np.ndarray,
        coast: np.ndarray,
        pacific: bool = False,
        *,
        meaning: str = "",
        borders: np.ndarray | None = None,
        lines: Sequence[Line] = (),
        frame: Frame | None = None,
        quality: Quality = _SCREEN,
    ) -> None:
        if frame is None:
            frame = frame_around(grid, cells)
        if pacific and not frame.pole and (frame.west, frame.east) == (-180, 180):
            frame = frame_around(grid, cells, "pacific")
        self.frame = frame
        self.meaning = meaning
        self._coast = coast
        self._borders = borders
        self._grid_lines = lines
        self._quality = quality
        self._placement = CellPlacement(grid, cells, frame, quality.most_cells)
        self._coast_by_width: dict[float, np.ndarray] = {}

    def size(self, width: float, tallest: float) -> tuple[float, float]:
        """The width and height of the largest map that fits, in inches."""
        aspect = self.frame.aspect
        height = width * max(aspect, _LEAST_ASPECT)
        if height <= tallest:
            return width, height
        return max(tallest / aspect, 1), tallest

    def draw(
        self,
        axes: Axes,
        values: np.ndarray,
        limits: tuple[float, float] = (-1, 1),
        ramp: Colormap = DIVERGING,
        labelled: bool = True,
        blank: str = colours.NO_DATA,
        no_result: np.ndarray | None = None,
    ) -> AxesImage:
        """Draw a map with its coast, graticule and rim. The coast is the first of the axes' lines.

        ramp: a smooth one is drawn in round steps that hold the `limits`.
        labelled: whether the graticule has labels.
        blank: the colour of no data.
        no_result: flags the cells that were analysed and have no value, which get a colour of
            their own. By default it is all that are NaN, unless another `blank` is given.
        """
        frame = self.frame
        extent = frame.extent
        image = axes.imshow(
            np.zeros((1, 1)),
            cmap=stepped(ramp, limits, values, self.meaning),
            vmin=limits[0],
            vmax=limits[1],
            extent=extent if frame.curved else self._placement.flat_extent,
            origin="upper",
            interpolation="none",
            aspect="auto",
        )
        self.redraw(image, values, blank, no_result)
        self.clip(axes, image)
        self._draw_coast(axes)
        self._draw_graticule(axes, labelled)
        axes.add_artist(self._rim(axes)).set_clip_on(False)
        axes.set_axis_off()
        axes.set_xlim(extent.left, extent.right)
        axes.set_ylim(extent.bottom, extent.top)
        return image

    def redraw(
        self,
        image: AxesImage,
        values: np.ndarray,
        blank: str = colours.NO_DATA,
        no_result: np.ndarray | None = None,
    ) -> None:
        """Give a map that `draw` made other values, in the same colours."""
        ramp = image.get_cmap()
        values = np.append(np.asarray(values, float), np.nan)  # the last is for where no cell is
        if isinstance(ramp, Stepped):
            rgba = ramp.paint(values)
        else:
            rgba = ramp(image.norm(np.ma.masked_invalid(values)), bytes=True)
        rgba[rgba[:, 3] == 0] = [*bytes.fromhex(blank[1:]), 255]
        if no_result is None and blank == colours.NO_DATA:
            no_result = np.isnan(values[:-1])
        if no_result is not None:
            rgba[np.flatnonzero(no_result)] = [*bytes.fromhex(colours.NO_RESULT[1:]), 255]
        # Each colour is looked up as one number, which is quicker than as four.
        packed = np.ascontiguousarray(rgba).view(np.uint32).ravel()
        pixels = packed[self._index_image(image.axes)]
        image.set_data(pixels.view(np.uint8).reshape(*pixels.shape, 4))

    def outline(self, chosen: np.ndarray) -> np.ndarray:
        """The edges around the chosen cells, as x and y (2, points) with NaN between pieces."""
        return self._placement.outline(chosen)

    def draw_outline(self, axes: Axes, chosen: np.ndarray, colour: str) -> None:
        """Outline the chosen cells in a colour, with a dark edge."""
        points = self.outline(chosen)
        axes.plot(*points, color=colours.INK, linewidth=2.0)
        axes.plot(*points, color=colour, linewidth=1.1)

    def stipple(self, axes: Axes, chosen: np.ndarray) -> None:
        """Draw evenly spaced dots over the chosen cells."""
        scale = self._quality.font_size / FONT_SIZE
        spacing = _DOT_SPACING * scale
        width, height = size_in_inches(axes)
        axes.plot(
            *self._placement.dots(chosen, height / spacing, width / spacing),
            "o",
            markersize=1.6 * scale,
            color="black",
            markeredgecolor="white",
            markeredgewidth=0.25 * scale,
        )

    def label_point(self, chosen: np.ndarray) -> tuple[float, float]:
        """The x and y of the place deepest inside the chosen cells, for a label."""
        return self._placement.label_point(chosen)

    def cell_centres(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The x and y on the map of the cells at these positions among `cells`."""
        return self._placement.centres(chosen)

    def clip(self, axes: Axes, *artists: Artist) -> None:
        """Keep artists within the rim of a curved map."""
        if self.frame.curved:
            for artist in artists:
                artist.set_clip_path(self._rim(axes))

    def _rim(self, axes: Axes) -> Polygon:
        points = np.transpose(self.frame.rim())
        return Polygon(points, transform=axes.transData, fill=False, linewidth=0.6, zorder=2.5)

    def _index_image(self, axes: Axes) -> np.ndarray:
        """For each pixel of a map in these axes, the position of its cell among `cells`, or -1."""
        pixels_across = math.ceil(size_in_inches(axes)[0] * self._quality.pixels_per_inch)
        if self.frame.curved:
            return self._placement.curved_image(pixels_across)
        image = self._placement.flat_image
        if not self._quality.for_print:
            return image
        rows, columns = image.shape
        repeats = max(min(pixels_across // columns, 4 * pixels_across // rows), 1)
        return image.repeat(repeats, axis=0).repeat(repeats, axis=1)

    def _draw_coast(self, axes: Axes) -> None:
        width = round(size_in_inches(axes)[0], 2)
        if width not in self._coast_by_width:
            points = place_lines(self.frame, self._coast, width, _LINE_DENSITY, _SPECK_POINTS)
            self._coast_by_width[width] = points.T
        x, y = self._coast_by_width[width]
        self.clip(axes, *axes.plot(x, y, color="#333333", linewidth=0.4))
        if self._borders is not None and len(self._borders):
            x, y = place_lines(self.frame, self._borders, width, _LINE_DENSITY).T
            self.clip(axes, *axes.plot(x, y, color="#444444", linewidth=0.3))

    def _draw_graticule(self, axes: Axes, labelled: bool) -> None:
        """No part of it goes among the axes' `lines` or `texts`."""
        size = size_in_inches(axes)
        graticule = graticule_of(self.frame, size, self._quality.font_size, self._grid_lines)
        lines = LineCollection(
            [line.points for line in graticule.lines],
            colors="#555555",
            linewidths=0.3,
            alpha=0.45,
            zorder=1,
        )
        axes.add_collection(lines, autolim=False)
        self.clip(axes, lines)
        if labelled:
            for label in graticule.labels:
                _write_label(axes, label)


def _write_label(axes: Axes, label: Label) -> None:
    style: dict[str, Any] = {}
    if label.over_data:
        style["bbox"] = {"boxstyle": "round,pad=0.1", "color": "white", "alpha": 0.7, "lw": 0}
    axes.figure.text(
        *label.anchor,
        label.line.text,
        transform=offset_copy(axes.transData, axes.figure, label.right, label.up, "points"),
        ha=_HORIZONTAL[int(np.sign(label.right))],
        va=_VERTICAL[int(np.sign(label.up))],
        fontsize=label.size,
        **style,
    )


def map_figure(
    atlas: Atlas,
    values: np.ndarray,
    label: str,
    limits: tuple[float, float] = (-1, 1),
    ramp: Colormap = DIVERGING,
    inches: float = FULL_WIDTH,
    no_result_words: str = colours.NO_RESULT_WORDS,
) -> tuple[Figure, Axes]:
    """A report's figure of one map and its colour bar, so many inches wide, and the map's axes.

    no_result_words: the key to cells that are NaN. If empty, they are drawn as outside, unkeyed.
    """
    no_result = np.isnan(np.asarray(values, float)) & bool(no_result_words)
    width, height = atlas.size(inches - 1.7, 3.8)
    bottom = 0.5 if no_result.any() else 0.3
    figure = new_figure(inches, bottom + height + 0.15)
    left = (inches - 0.6 - width) / 2
    axes = add_axes(figure, left, bottom, width, height)
    image = atlas.draw(axes, values, limits, ramp, no_result=no_result)
    draw_colour_bar(
        add_axes(figure, left + width + 0.12, bottom, 0.12, height), image, figure_text(label)
    )
    if no_result.any():
        key = Patch(facecolor=colours.NO_RESULT, label=figure_text(no_result_words, 80))
        figure.legend(
            handles=[key], loc="lower center", fontsize=FONT_SIZE, frameon=False, borderaxespad=0
        )
    return figure, axes
