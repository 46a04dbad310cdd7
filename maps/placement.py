"""Where a grid's cells, their outlines and other lines lie on a map."""

from __future__ import annotations

import math

import numpy as np

from .frames import Cells, Extent, Frame
from .projections import Coordinates

_NO_CELL = -1
_BREAK = np.full((1, 2), np.nan)


class CellPlacement:
    """Places some cells of a grid in a frame.

    Values and flags come one for each of `cells`. An *index image* has the position among `cells`
    of the cell at each of its pixels, or -1 where there is none.

    flat_image: the index image in the grid's coordinates, with a pixel for each cell of the frame.
        It is thinned to about `most_cells` along a side.
    flat_extent: its extent, which follows the cells' edges and so may exceed the frame.
    """

    def __init__(self, grid: Cells, cells: np.ndarray, frame: Frame, most_cells: int) -> None:
        self._grid = grid
        self._cells = cells
        self._frame = frame
        self._index_of_cell = np.full(math.prod(grid.shape), _NO_CELL, np.int32)
        self._index_of_cell[cells] = np.arange(len(cells))
        self._curved_images: dict[int, np.ndarray] = {}

        west, cell_width, _, north, _, row_step = grid.geotransform
        x_edges = _cell_edges(west, cell_width, frame.west, frame.east, ring=bool(frame.pole))
        y_edges = _cell_edges(north, row_step, frame.north, frame.south)
        thinning = max(len(x_edges), len(y_edges)) // most_cells + 1
        rows = math.ceil((len(y_edges) - 1) / thinning)
        columns = math.ceil((len(x_edges) - 1) / thinning)
        self.flat_extent = Extent(x_edges[0], x_edges[-1], y_edges[-1], y_edges[0])
        self.flat_image = self._indices_at(*_pixel_centres(self.flat_extent, rows, columns))

    def curved_image(self, columns: int) -> np.ndarray:
        """The index image of a curved map that is so many pixels wide."""
        if columns not in self._curved_images:
            frame = self._frame
            centres = _pixel_centres(frame.extent, math.ceil(columns * frame.aspect), columns)
            self._curved_images[columns] = self._indices_at(*frame.unproject(*centres))
        return self._curved_images[columns]

    def centres(self, indices: np.ndarray) -> Coordinates:
        """The x and y on the map of the cells at these positions among `cells`."""
        west, cell_width, _, north, _, row_step = self._grid.geotransform
        rows, columns = np.divmod(self._cells[indices], self._grid.shape[1])
        x = self._frame.wrap_longitudes(west + (columns + 0.5) * cell_width)
        return self._frame.project(x, north + (rows + 0.5) * row_step)

    def label_point(self, flags: np.ndarray) -> tuple[float, float]:
        """The x and y of the place deepest inside the flagged cells."""
        pixel = deepest_cell(_flags_at(flags, self.flat_image))
        row, column = divmod(pixel, self.flat_image.shape[1])
        x, y = self._to_map(np.array(row + 0.5), np.array(column + 0.5))
        return float(x), float(y)

    def outline(self, flags: np.ndarray) -> np.ndarray:
        """The edges around the flagged cells, as x and y (2, points) with NaN between pieces."""
        inside = np.pad(_flags_at(flags, self.flat_image), 1)
        horizontal = np.diff(inside, axis=0)[:, 1:]
        vertical = np.diff(inside, axis=1)[1:]
        if self._frame.pole:  # the first column adjoins the last
            vertical[:, 0] ^= vertical[:, -1]
            vertical[:, -1] = False
        along_rows = _join_edges(horizontal, self._longest_piece(horizontal))
        along_columns = _join_edges(vertical.T, self._longest_piece(vertical))[..., ::-1]
        rows, columns = np.concatenate([along_rows, along_columns]).reshape(-1, 2).T
        return np.array(self._to_map(rows, columns))

    def dots(self, flags: np.ndarray, rows: float, columns: float) -> Coordinates:
        """The x and y of evenly spaced dots over the flagged cells.

        rows, columns: how many dots the map has room for. On a flat map there may be fewer, so
            that they keep step with the cells.
        """
        frame = self._frame
        if frame.curved:
            centres = _pixel_centres(frame.extent, math.ceil(rows), math.ceil(columns))
            x, y = np.broadcast_arrays(*centres)
            lon, lat = frame.unproject(x, y)
            on_map = np.abs(lon - frame.central_meridian) <= 180
            on_map &= (lat > frame.south) & (lat < frame.north)
            dotted = on_map & _flags_at(flags, self._indices_at(lon, lat))
            return x[dotted], y[dotted]
        dot_rows, dot_columns = np.meshgrid(
            _dot_positions(self.flat_image.shape[0], rows),
            _dot_positions(self.flat_image.shape[1], columns),
            indexing="ij",
        )
        dotted = _flags_at(flags, self.flat_image[dot_rows.astype(int), dot_columns.astype(int)])
        return self._to_map(dot_rows[dotted], dot_columns[dotted])

    def _longest_piece(self, edges: np.ndarray) -> int:
        """How many cells' edges may be drawn as one straight line; few if they must bend."""
        return max(edges.shape[1] // 90, 1) if self._frame.curved else edges.size

    def _indices_at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The position among `cells` of the cell at each place in the grid's coordinates, or -1."""
        grid = self._grid
        west, cell_width, _, north, _, row_step = grid.geotransform
        rows, columns = grid.shape
        column = np.floor(((x - west) % 360 if grid.geographic else x - west) / cell_width)
        if grid.geographic and grid.wraps:
            column = np.minimum(column, columns - 1)
        row = np.floor((y - north) / row_step)
        on_grid = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
        cell = (on_grid * (row * columns + column)).astype(int)
        return np.where(on_grid, self._index_of_cell[cell], _NO_CELL)

    def _to_map(self, row: np.ndarray, column: np.ndarray) -> Coordinates:
        """The x and y of fractional rows and columns of `flat_image`."""
        frame = self._frame
        extent = self.flat_extent
        rows, columns = self.flat_image.shape
        x = extent.left + column / columns * extent.width
        y = extent.top - row / rows * extent.height
        if frame.kind == "world":
            x = np.clip(x, frame.west, frame.east)
        if frame.curved:
            y = np.clip(y, frame.south, frame.north)
        return frame.project(x, y)


def place_lines(
    frame: Frame, points: np.ndarray, width: float, points_per_inch: float, speck_points: int = 0
) -> np.ndarray:
    """Thin lines to what a map can show, drop what lies off the map, and project the rest.

    points: (points, 2) in the grid's coordinates, with NaN between lines. So is the result, on
        the map.
    width: the map's, in inches.
    speck_points: lines with no more points than this, once thinned, are dropped.
    """
    span = 2 * (frame.north - frame.south) if frame.pole else frame.east - frame.west
    step = span / width / points_per_inch
    snapped = np.rint(points / step)
    advances = (snapped != np.roll(snapped, 1, axis=0)).any(axis=1)
    ends_line = np.isnan(np.roll(points[:, 0], -1))
    points = np.vstack([points[advances | ends_line], _BREAK])
    if frame.kind in ("flat", "world"):  # the frame's longitudes need not be the lines'
        points = np.concatenate([np.add(points, (turn, 0)) for turn in (-360, 0, 360, 720)])

    x, y = points.T
    margin = 10 * step
    near = (y > frame.south - margin) & (y < frame.north + margin)
    if not frame.pole:
        near &= (x > frame.west - margin) & (x < frame.east + margin)
    # One more point at each end takes a line across the map's edge.
    visible = (near | np.roll(near, 1) | np.roll(near, -1)) & ~np.isnan(x)
    line_numbers = np.cumsum(~visible)
    visible &= np.bincount(line_numbers)[line_numbers] > speck_points + 1
    points[~visible] = np.nan
    with_single_breaks = points[visible | np.roll(visible, 1)]
    return np.transpose(frame.project(*with_single_breaks.T))


def deepest_cell(inside: np.ndarray) -> int:
    """The number of the cell deepest within the true cells of a map (rows, columns).

    >>> deepest_cell(np.ones((3, 3), bool))
    4
    """
    from scipy.ndimage import distance_transform_cdt

    depth = distance_transform_cdt(np.pad(inside, 1))[1:-1, 1:-1]
    cells = np.flatnonzero(depth == depth.max())
    return int(cells[len(cells) // 2])


def _flags_at(flags: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Whether the cell at each index is flagged. The index -1 takes the False that is appended."""
    return np.asarray(np.append(np.asarray(flags) > 0, False)[indices])


def _join_edges(edges: np.ndarray, longest: int) -> np.ndarray:
    """Join the true values that follow one another in a row into pieces of at most `longest`.

    The result is (pieces, 3, 2): the row and column of each start and end, and then NaN.
    """
    position = np.arange(edges.shape[1]) % longest
    starts = np.argwhere(edges & (~np.roll(edges, 1, axis=1) | (position == 0)))
    lasts = np.argwhere(edges & (~np.roll(edges, -1, axis=1) | (position == longest - 1)))
    return np.stack([starts, np.add(lasts, (0, 1)), np.full(starts.shape, np.nan)], axis=1)


def _cell_edges(
    origin: float, step: float, start: float, end: float, ring: bool = False
) -> np.ndarray:
    """The cells' edges that enclose `start` to `end`; for a `ring`, with no cell twice."""
    first = math.floor((start - origin) / step + 1e-6)
    last = first + round(360 / step) if ring else math.ceil((end - origin) / step - 1e-6)
    return origin + step * np.arange(first, max(last, first + 1) + 1)


def _pixel_centres(extent: Extent, rows: int, columns: int) -> Coordinates:
    """The centres of an image's pixels, as a row of x and a column of y."""
    x = extent.left + (np.arange(columns) + 0.5) / columns * extent.width
    y = extent.top - (np.arange(rows) + 0.5) / rows * extent.height
    return x[None, :], y[:, None]


def _dot_positions(cells: int, most_dots: float) -> np.ndarray:
    """Dots along a side, in units of cells: one in every few cells, or several in each."""
    if most_dots < cells:
        stride = math.ceil(cells / most_dots)
        return np.arange(stride // 2, cells, stride) + 0.5
    dots_per_cell = max(int(most_dots / cells / 1.3), 1)
    return (np.arange(cells * dots_per_cell) + 0.5) / dots_per_cell
