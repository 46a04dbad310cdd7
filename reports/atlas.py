"""Maps of one grid, in the projection that fits the cells that were analysed, with coastlines."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Polygon

from ..maps.frames import Cells, Frame, deepest, fitting
from ..results import colours
from . import graticule
from .figures import SIZE, colour_bar, inches, panel, plain, sheet
from .ramps import DIVERGING, Stepped, stepped

NO_DATA = colours.NO_DATA
_DOT_SPACING = 0.07  # inches


class Finish(NamedTuple):
    """Pixels and points of a coast to the inch, the most cells across, and the size of labels.

    With `crisp`, large cells take many pixels, as some PDF viewers blur a small image, and coasts
    get a pale edge.
    """

    pixels: int = 110
    coast: int = 65  # thinned, or coastlines would be most of a report
    cells: int = 900
    font: float = SIZE
    crisp: bool = False


SCREEN = Finish()


class Atlas:
    """Values to draw come one for each of `cells`. `meaning` chooses the colours.

    `coast` is in the grid's coordinates, and so are the `lines` of a projected grid's graticule.
    """

    def __init__(
        self,
        grid: Cells,
        cells: np.ndarray,
        coast: np.ndarray,
        pacific: bool = False,
        *,
        meaning: str = "",
        lines: Sequence[graticule.Line] = (),
        frame: Frame | None = None,
        finish: Finish = SCREEN,
    ) -> None:
        self.frame = frame or fitting(grid, cells)
        if pacific and not self.frame.pole and self.frame[1:3] == (-180, 180):
            self.frame = fitting(grid, cells, "pacific")
        self._grid, self._cells, self._coast, self._lines = grid, cells, coast, lines
        self.meaning, self._finish = meaning, finish
        self._slots = np.full(math.prod(grid.shape), -1, np.int32)
        self._slots[cells] = np.arange(len(cells))
        # The cells' own edges around the frame, and which of `cells` lies at each place within.
        left, width, _, top, _, step = grid.geotransform
        x = _edges(left, width, self.frame.west, self.frame.east, bool(self.frame.pole))
        y = _edges(top, step, self.frame.north, self.frame.south)
        self._bounds = (x[0], x[-1], y[-1], y[0])
        shrink = max(len(x), len(y)) // finish.cells + 1
        shape = [math.ceil((len(edges) - 1) / shrink) for edges in (y, x)]
        self._flat = self._under(*_centres(self._bounds, *shape))
        self._curved: dict[int, np.ndarray] = {}
        self._coasts: dict[float, np.ndarray] = {}

    @property
    def aspect(self) -> float:
        """Height over width."""
        return self.frame.aspect

    def size(self, width: float, tallest: float) -> tuple[float, float]:
        """In inches. A thin strip is stretched upwards, so that it can be read."""
        height = width * max(self.aspect, 0.24)
        return (width, height) if height <= tallest else (max(tallest / self.aspect, 1), tallest)

    def _under(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Which of `cells` lies at each place, or -1."""
        left, width, _, top, _, step = self._grid.geotransform
        rows, columns = self._grid.shape
        across = np.floor(((x - left) % 360 if self._grid.geographic else x - left) / width)
        if self._grid.geographic and self._grid.wraps:
            across = np.minimum(across, columns - 1)
        down = np.floor((y - top) / step)
        inside = (across >= 0) & (across < columns) & (down >= 0) & (down < rows)
        return np.where(inside, self._slots[(inside * (down * columns + across)).astype(int)], -1)

    def _pixels(self, axes: Axes) -> np.ndarray:
        across = math.ceil(inches(axes)[0] * self._finish.pixels)
        if not self.frame.curved:
            times = max(across // self._flat.shape[1], 1) if self._finish.crisp else 1
            times = min(times, max(4 * across // len(self._flat), 1))
            return self._flat.repeat(times, 0).repeat(times, 1)
        if across not in self._curved:
            spots = _centres(self.frame.extent, math.ceil(across * self.aspect), across)
            self._curved[across] = self._under(*self.frame.unproject(*spots))
        return self._curved[across]

    def _marked(self, chosen: np.ndarray, slots: np.ndarray) -> np.ndarray:
        return np.asarray(np.append(np.asarray(chosen) > 0, False)[slots])

    def _rim(self, axes: Axes) -> Polygon:
        points = np.transpose(self.frame.rim())
        return Polygon(points, transform=axes.transData, fill=False, linewidth=0.6, zorder=2.5)

    def clip(self, axes: Axes, *artists: Artist) -> None:
        """Keeps them within a curved rim."""
        for artist in artists if self.frame.curved else ():
            artist.set_clip_path(self._rim(axes))

    def on_map(self, points: np.ndarray, across: float, specks: int = 0) -> np.ndarray:
        """Lines in the grid's coordinates, (n, 2) with NaN between them, on a map so many inches
        `across`. Those left with no more points than `specks` are dropped."""
        frame = self.frame
        span = 2 * (frame.north - frame.south) if frame.pole else frame.east - frame.west
        step = span / across / self._finish.coast
        snapped = np.rint(points / step)
        moved = (snapped != np.roll(snapped, 1, axis=0)).any(axis=1)
        points = points[moved | np.isnan(np.roll(points[:, 0], -1))]
        turns = (0,) if frame.pole or frame.kind == "layer" else (-360, 0, 360, 720)
        points = np.concatenate([np.vstack([points, (np.nan,) * 2]) + (one, 0) for one in turns])
        low, high = np.array([frame[1::2], frame[2::2]]) + 10 * step * np.array([[-1], [1]])
        if frame.pole:
            low[0], high[0] = -np.inf, np.inf
        near = ((points > low) & (points < high)).all(axis=1)
        near = (near | np.roll(near, 1) | np.roll(near, -1)) & ~np.isnan(points[:, 0])
        stretch = np.cumsum(~near)
        near &= np.bincount(stretch)[stretch] > specks + 1
        points[~near] = np.nan
        return np.transpose(frame.project(*points[near | np.roll(near, 1)].T))

    def draw(
        self,
        axes: Axes,
        values: np.ndarray,
        limits: tuple[float, float] = (-1, 1),
        ramp: Colormap = DIVERGING,
        labelled: bool = True,
        blank: str = NO_DATA,
    ) -> AxesImage:
        """A smooth `ramp` is drawn in steps; see `ramps`. The coast is the first of the lines."""
        frame, font = self.frame, self._finish.font
        image = axes.imshow(
            np.zeros((1, 1)),
            cmap=stepped(ramp, limits, values, self.meaning),
            vmin=limits[0],
            vmax=limits[1],
            extent=frame.extent if frame.curved else self._bounds,
            origin="upper",
            interpolation="none",
            aspect="auto",
        )
        self.redraw(image, values, blank)
        across = round(inches(axes)[0], 2)
        if across not in self._coasts:  # specks of islands only blur a map
            self._coasts[across] = self.on_map(self._coast, across, specks=5)
        coast = axes.plot(*self._coasts[across].T, color="#333333", linewidth=0.4)
        if self._finish.crisp:  # a pale edge shows it on dark colours
            edge = {"color": "white", "linewidth": 0.8, "alpha": 0.4, "zorder": 1.9}
            coast += axes.plot(*self._coasts[across].T, **edge)
        lines = self._lines if frame.kind == "layer" else graticule.lines_of(frame, axes, font)
        self.clip(axes, image, *coast, graticule.draw(axes, lines))
        axes.add_artist(self._rim(axes)).set_clip_on(False)
        axes.set_axis_off()
        axes.set_xlim(frame.extent[:2])
        axes.set_ylim(frame.extent[2:])
        if labelled:
            graticule.label(axes, frame, lines, font)
        return image

    def redraw(self, image: AxesImage, values: np.ndarray, blank: str = NO_DATA) -> None:
        ramp, values = image.get_cmap(), np.append(np.asarray(values, float), np.nan)
        if isinstance(ramp, Stepped):
            painted = ramp.paint(values)
        else:
            painted = ramp(image.norm(np.ma.masked_invalid(values)), bytes=True)
        painted[painted[:, 3] == 0] = [*bytes.fromhex(blank[1:]), 255]
        pixels = np.ascontiguousarray(painted).view(np.uint32).ravel()[self._pixels(image.axes)]
        image.set_data(pixels.view(np.uint8).reshape(*pixels.shape, 4))

    def _placed(self, down: np.ndarray, across: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From rows and columns within the bounds to the map."""
        (left, right, bottom, top), (rows, columns) = self._bounds, self._flat.shape
        x, y = left + across / columns * (right - left), top - down / rows * (top - bottom)
        if self.frame.curved:
            x = x if self.frame.pole else np.clip(x, self.frame.west, self.frame.east)
            y = np.clip(y, self.frame.south, self.frame.north)
        return self.frame.project(x, y)

    def outline(self, chosen: np.ndarray) -> np.ndarray:
        """The edges around the chosen cells, as points (2, n) with NaN between them."""
        inside = np.pad(self._marked(chosen, self._flat), 1)
        pieces = []
        for axis, along in ((0, (0, 1)), (1, (1, 0))):
            edges = np.diff(inside, axis=axis)[:, 1:] if axis == 0 else np.diff(inside, axis=1)[1:]
            if axis and self.frame.pole:  # the first column adjoins the last
                edges[:, 0], edges[:, -1] = edges[:, 0] ^ edges[:, -1], False
            # Edges that continue one another are drawn as one, in short runs if they must bend.
            run = max(len(edges.T) // 90, 1) if self.frame.curved else edges.size
            place = np.indices(edges.shape)[1 - axis] % run
            starts = edges & (~np.roll(edges, 1, 1 - axis) | (place == 0))
            ends = edges & (~np.roll(edges, -1, 1 - axis) | (place == run - 1))
            first, last = (
                np.argwhere(e) if axis == 0 else np.argwhere(e.T)[:, ::-1] for e in (starts, ends)
            )
            pieces.append(np.stack([first, last + along, np.full(first.shape, np.nan)], axis=1))
        return np.array(self._placed(*np.concatenate(pieces).reshape(-1, 2).T))

    def draw_outline(self, axes: Axes, chosen: np.ndarray, colour: str) -> None:
        points = self.outline(chosen)
        axes.plot(*points, color=colours.INK, linewidth=2.0)
        axes.plot(*points, color=colour, linewidth=1.1)

    def stipple(self, axes: Axes, chosen: np.ndarray) -> None:
        """Evenly spaced dots over the chosen cells. On a flat map they keep step with the cells."""
        frame, scale = self.frame, self._finish.font / SIZE
        room = np.array(inches(axes)[::-1]) / (_DOT_SPACING * scale)
        if frame.curved:
            x, y = np.broadcast_arrays(*_centres(frame.extent, *np.ceil(room).astype(int)))
            lon, lat = frame.unproject(x, y)
            within = (np.abs(lon - frame.middle) <= 180) & (lat > frame.south) & (lat < frame.north)
            dotted = within & self._marked(chosen, self._under(lon, lat))
            x, y = x[dotted], y[dotted]
        else:
            down, across = np.meshgrid(*map(_dot_places, self._flat.shape, room), indexing="ij")
            dotted = self._marked(chosen, self._flat[down.astype(int), across.astype(int)])
            x, y = self._placed(down[dotted], across[dotted])
        axes.plot(
            x, y, "o", markersize=1.6 * scale, color="black", markeredgecolor="white",
            markeredgewidth=0.25 * scale,
        )  # fmt: skip

    def heart(self, chosen: np.ndarray) -> tuple[float, float]:
        """The place deepest inside the chosen cells, for a label."""
        place = divmod(deepest(self._marked(chosen, self._flat)), self._flat.shape[1])
        x, y = self._placed(*(np.array(place) + 0.5))
        return float(x), float(y)

    def places(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where these of the cells lie on the map."""
        left, width, _, top, _, step = self._grid.geotransform
        rows, columns = np.divmod(self._cells[chosen], self._grid.shape[1])
        x = self.frame.inward(left + (columns + 0.5) * width)
        return self.frame.project(x, top + (rows + 0.5) * step)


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


def _edges(origin: float, step: float, start: float, end: float, ring: bool = False) -> np.ndarray:
    """The cells' edges that enclose `start` to `end`; for a `ring`, with no cell twice."""
    first = math.floor((start - origin) / step + 1e-6)
    last = first + round(360 / step) if ring else math.ceil((end - origin) / step - 1e-6)
    return origin + step * np.arange(first, max(last, first + 1) + 1)


def _centres(extent: Sequence[float], rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Those of an image's pixels, as a row of x and a column of y."""
    left, right, bottom, top = extent
    x = left + (np.arange(columns) + 0.5) / columns * (right - left)
    return x[None], (top - (np.arange(rows) + 0.5) / rows * (top - bottom))[:, None]


def _dot_places(cells: int, room: float) -> np.ndarray:
    """Along a side with `room` for so many: in every so many cells, or several in each."""
    if room < cells:
        step = math.ceil(cells / room)
        return np.arange(step // 2, cells, step) + 0.5
    each = max(int(room / cells / 1.3), 1)
    return (np.arange(cells * each) + 0.5) / each
