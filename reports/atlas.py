"""Maps of one grid, framed on the cells that were analysed, with coastlines."""

from __future__ import annotations

from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import FuncFormatter, MaxNLocator

from . import colours
from .figures import DIVERGING, colour_bar, panel, plain, sheet

_MOST_PIXELS = 900  # across
_COAST_STEP = 1 / 65  # inches; coastlines are thinned to it, or they would be most of a report
_DOT_SPACING = 0.07  # inches


class Cells(Protocol):
    """What a map needs to know of a grid."""

    @property
    def geotransform(self) -> tuple[float, ...]: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def geographic(self) -> bool: ...
    @property
    def wraps(self) -> bool: ...


class Atlas:
    """Values to draw come one for each of `cells`."""

    def __init__(
        self, grid: Cells, cells: np.ndarray, coast: np.ndarray, pacific: bool = False
    ) -> None:
        west, self._width, _, north, _, step = grid.geotransform
        self._geographic, self._height = grid.geographic, -step
        rows, columns = np.divmod(cells, grid.shape[1])
        first = _first_column(grid, rows, columns, pacific)
        self._rows, self._columns = rows - rows.min(), (columns - first) % grid.shape[1]
        self._shape = (self._rows.max() + 1, self._columns.max() + 1)
        left, top = west + first * self._width, north - rows.min() * self._height
        self._extent = (
            left, left + self._shape[1] * self._width, top - self._shape[0] * self._height, top
        )  # fmt: skip
        south, top = self._extent[2:]
        self._span = (max(south, -90), min(top, 90)) if grid.geographic else (south, top)
        self._coast = coast
        self._thinned_coasts: dict[float, np.ndarray] = {}

    @property
    def aspect(self) -> float:
        """Height over width."""
        return (self._span[1] - self._span[0]) / (self._extent[1] - self._extent[0])

    def size(self, width: float, tallest: float) -> tuple[float, float]:
        """In inches. A thin strip is stretched upwards, so that it can be read."""
        height = width * max(self.aspect, 0.24)
        return (width, height) if height <= tallest else (max(tallest / self.aspect, 1), tallest)

    def _thinned(self, inches: float) -> np.ndarray:
        (left, right, bottom, top), coast = self._extent, self._coast
        step = (right - left) / inches * _COAST_STEP
        snapped = np.rint(coast / step)
        coast = coast[(snapped != np.roll(snapped, 1, axis=0)).any(axis=1)]
        turns = (-360, 0, 360) if self._geographic else (0,)
        points = np.concatenate([coast + (turn, 0) for turn in turns])
        margin = 40 * step
        near = (
            (points > (left - margin, bottom - margin)) & (points < (right + margin, top + margin))
        ).all(axis=1)
        stretch = np.cumsum(~near)
        near &= np.bincount(stretch, minlength=1)[stretch] > 5  # specks of islands only blur a map
        points[~near] = np.nan
        return points[near | np.roll(near, 1)]

    def _image(self, values: np.ndarray, fill: float = np.nan) -> np.ndarray:
        image = np.full(self._shape, fill, np.float32)
        image[self._rows, self._columns] = values
        step = max(self._shape) // _MOST_PIXELS + 1
        return image[step // 2 :: step, step // 2 :: step] if min(self._shape) > step else image

    def draw(
        self,
        axes: Axes,
        values: np.ndarray,
        limits: tuple[float, float] = (-1, 1),
        ramp: Colormap = DIVERGING,
        labelled: bool = True,
    ) -> AxesImage:
        axes.set_facecolor("#d9d9d9")
        image = axes.imshow(
            self._image(values),
            cmap=ramp,
            vmin=limits[0],
            vmax=limits[1],
            extent=self._extent,
            interpolation="none",
            aspect="auto",
        )
        inches = round(axes.get_position().width * axes.figure.get_figwidth(), 2)
        if inches not in self._thinned_coasts:
            self._thinned_coasts[inches] = self._thinned(inches)
        axes.plot(*self._thinned_coasts[inches].T, color="#444444", linewidth=0.4)
        axes.set_xlim(self._extent[:2])
        axes.set_ylim(self._span)
        for axis, sides in ((axes.xaxis, "EW"), (axes.yaxis, "NS")):
            if labelled and self._geographic:
                axis.set_major_locator(
                    MaxNLocator(6 if sides == "EW" else 4, steps=[1, 1.5, 3, 6, 10])
                )
                axis.set_major_formatter(FuncFormatter(lambda at, _, s=sides: _degrees(at, s)))
            else:
                axis.set_visible(False)
        return image

    def redraw(self, image: AxesImage, values: np.ndarray) -> None:
        image.set_data(self._image(values))

    def outline(self, chosen: np.ndarray) -> np.ndarray:
        """The edges around the chosen cells, as points (2, n) with NaN between them."""
        inside = np.pad(self._image(chosen, 0) > 0, 1)
        pieces = []
        for axis, along in ((0, (0, 1)), (1, (1, 0))):
            edges = np.diff(inside, axis=axis)[:, 1:] if axis == 0 else np.diff(inside, axis=1)[1:]
            # Edges that continue one another are drawn as one.
            starts = edges & ~np.roll(edges, 1, 1 - axis)
            ends = edges & ~np.roll(edges, -1, 1 - axis)
            first, last = (
                np.argwhere(e) if axis == 0 else np.argwhere(e.T)[:, ::-1] for e in (starts, ends)
            )
            pieces.append(np.stack([first, last + along, np.full(first.shape, np.nan)], axis=1))
        rows, columns = np.concatenate(pieces).reshape(-1, 2).T / (
            np.array(inside.shape)[:, None] - 2
        )
        left, right, bottom, top = self._extent
        return np.array([left + columns * (right - left), top - rows * (top - bottom)])

    def draw_outline(self, axes: Axes, chosen: np.ndarray, colour: str) -> None:
        points = self.outline(chosen)
        axes.plot(*points, color=colours.INK, linewidth=2.0)
        axes.plot(*points, color=colour, linewidth=1.1)

    def stipple(self, axes: Axes, chosen: np.ndarray) -> None:
        """Dots over the chosen cells: one on each, or evenly spaced where cells are small."""
        image = self._image(chosen, 0) > 0
        inches = axes.get_position().size[::-1] * axes.figure.get_size_inches()[::-1]
        steps = np.ceil(_DOT_SPACING * np.array(image.shape) / inches).astype(int)
        spots = np.argwhere(image[steps[0] // 2 :: steps[0], steps[1] // 2 :: steps[1]])
        down, across = ((spots * steps + steps // 2 + 0.5) / image.shape).T
        left, right, bottom, top = self._extent
        axes.plot(
            left + across * (right - left), top - down * (top - bottom), "o", markersize=1.7,
            color="black", markeredgecolor="white", markeredgewidth=0.25,
        )  # fmt: skip

    def heart(self, chosen: np.ndarray) -> tuple[float, float]:
        """The place deepest inside the chosen cells, for a label."""
        from scipy.ndimage import distance_transform_cdt

        depth = distance_transform_cdt(np.pad(self._image(chosen, 0), 1))[1:-1, 1:-1]
        deepest = np.argwhere(depth == depth.max())
        down, across = (deepest[len(deepest) // 2] + 0.5) / depth.shape
        left, right, bottom, top = self._extent
        return left + across * (right - left), top - down * (top - bottom)

    def places(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where these of the cells lie on the map."""
        x = self._extent[0] + (self._columns[chosen] + 0.5) * self._width
        return x, self._extent[3] - (self._rows[chosen] + 0.5) * self._height


def map_sheet(
    atlas: Atlas,
    values: np.ndarray,
    label: str,
    limits: tuple[float, float] = (-1, 1),
    ramp: Colormap = DIVERGING,
    inches: float = 10.6,
) -> tuple[Figure, Axes]:
    """One map and its colour bar, on a sheet so wide."""
    width, height = atlas.size(inches - 1.7, 3.8)
    figure, left = sheet(inches, height + 0.45), (inches - 0.6 - width) / 2
    image = atlas.draw(axes := panel(figure, left, 0.3, width, height), values, limits, ramp)
    colour_bar(panel(figure, left + width + 0.12, 0.3, 0.12, height), image, plain(label))
    return figure, axes


def _first_column(grid: Cells, rows: np.ndarray, columns: np.ndarray, pacific: bool) -> int:
    """A world map is cut in its widest gap; one of the oceans or the Pacific at 20°E."""
    used = np.flatnonzero(np.bincount(columns))
    if not grid.wraps:
        return int(used[0])
    gaps = np.diff(used, append=used[0] + grid.shape[1])
    if gaps.max() > max(grid.shape[1] // 12, 1):
        return int(used[(gaps.argmax() + 1) % len(used)])
    masked = len(columns) < 0.9 * (np.ptp(rows) + 1) * grid.shape[1]
    return round((20 - grid.geotransform[0]) / grid.geotransform[1]) if masked or pacific else 0


def _degrees(value: float, sides: str) -> str:
    value = round((value + 180) % 360 - 180, 6)
    return f"{abs(value):g}°{'' if abs(value) in (0, 180) else sides[int(value < 0)]}"
