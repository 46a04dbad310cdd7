"""Where a grid's cells, their outlines and other lines lie on a map."""

from __future__ import annotations

import math

import numpy as np

from .frames import Cells, Extent, Frame
from .projections import Coordinates

_NO_CELL = -1
_BREAK = np.full((1, 2), np.nan)
_ROUNDING = 1e-6  # of a cell
_CURVED_PIECES = 90  # across a curved map; a straight piece of outline is no longer than one
_MARGIN_STEPS = 10  # of the thinned lines; points so far off the map are still drawn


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
        x, y = _pixel_centres(self.flat_extent, rows, columns)
        self.flat_image = self._indices_at(x, y)

    def curved_image(self, columns: int) -> np.ndarray:
        """The index image of a curved map that is so many pixels wide."""
        if columns not in self._curved_images:
            frame = self._frame
            rows = math.ceil(columns * frame.aspect)
            x, y = _pixel_centres(frame.extent, rows, columns)
            lon, lat = frame.unproject(x, y)
            self._curved_images[columns] = self._indices_at(lon, lat)
        return self._curved_images[columns]

    def centres(self, indices: np.ndarray) -> Coordinates:
        """The x and y on the map of the cells at these positions among `cells`."""
        west, cell_width, _, north, _, row_step = self._grid.geotransform
        rows, columns = np.divmod(self._cells[indices], self._grid.shape[1])
        x = west + (columns + 0.5) * cell_width
        y = north + (rows + 0.5) * row_step
        x = self._frame.wrap_longitudes(x)
        return self._frame.project(x, y)

    def label_point(self, flags: np.ndarray) -> tuple[float, float]:
        """The x and y of the place deepest inside the flagged cells."""
        pixel = deepest_cell(_flags_at(flags, self.flat_image))
        row, column = divmod(pixel, self.flat_image.shape[1])
        x, y = self._to_map(np.array(row + 0.5), np.array(column + 0.5))
        return float(x), float(y)

    def outline(self, flags: np.ndarray) -> np.ndarray:
        """The edges around the flagged cells, as x and y (2, points) with NaN between pieces."""
        inside = np.pad(_flags_at(flags, self.flat_image), 1)
        # The difference of two flags is true where they differ, so where an edge lies between them.
        horizontal = np.diff(inside, axis=0)[:, 1:]
        vertical = np.diff(inside, axis=1)[1:]
        if self._frame.pole:  # the first column adjoins the last
            vertical[:, 0] ^= vertical[:, -1]
            vertical[:, -1] = False
        along_rows = _join_edges(horizontal, self._longest_piece(horizontal))
        along_columns = _join_edges(vertical.T, self._longest_piece(vertical))
        along_columns = along_columns[..., ::-1]  # from (column, row) back to (row, column)
        pieces = np.concatenate([along_rows, along_columns])
        rows, columns = pieces.reshape(-1, 2).T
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
        image_rows, image_columns = self.flat_image.shape
        dot_rows, dot_columns = np.meshgrid(
            _dot_positions(image_rows, rows),
            _dot_positions(image_columns, columns),
            indexing="ij",
        )
        indices = self.flat_image[dot_rows.astype(int), dot_columns.astype(int)]
        dotted = _flags_at(flags, indices)
        return self._to_map(dot_rows[dotted], dot_columns[dotted])

    def _longest_piece(self, edges: np.ndarray) -> int:
        """How many cells' edges may be drawn as one straight line; few if they must bend."""
        if not self._frame.curved:
            return edges.size
        return max(edges.shape[1] // _CURVED_PIECES, 1)

    def _indices_at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The position among `cells` of the cell at each place in the grid's coordinates, or -1."""
        grid = self._grid
        west, cell_width, _, north, _, row_step = grid.geotransform
        rows, columns = grid.shape
        column = x - west
        if grid.geographic:
            column = column % 360
        column = np.floor(column / cell_width)
        if grid.geographic and grid.wraps:
            column = np.minimum(column, columns - 1)
        row = np.floor((y - north) / row_step)
        on_grid = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
        # Places off the grid look up cell 0, and are then given no cell.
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
    points = thinned_lines(points, step)
    if frame.kind in ("flat", "world"):  # the frame's longitudes need not be the lines'
        points = np.concatenate([np.add(points, (turn, 0)) for turn in (-360, 0, 360, 720)])

    visible = _visible_points(frame, points, margin=_MARGIN_STEPS * step)
    # Each hidden point starts a new number, which the visible points after it share.
    line_numbers = np.cumsum(~visible)
    line_lengths = np.bincount(line_numbers) - 1  # without that hidden point
    visible &= line_lengths[line_numbers] > speck_points

    points[~visible] = np.nan
    follows_visible = np.roll(visible, 1)  # which keeps one NaN after each line
    x, y = points[visible | follows_visible].T
    return np.transpose(frame.project(x, y))


def thinned_lines(points: np.ndarray, step: float) -> np.ndarray:
    """Keep the points that enter another square of side `step` or end a line, and add a break."""
    squares = np.rint(points / step)
    previous_squares = np.roll(squares, 1, axis=0)
    enters_square = (squares != previous_squares).any(axis=1)
    next_x = np.roll(points[:, 0], -1)
    ends_line = np.isnan(next_x)
    return np.vstack([points[enters_square | ends_line], _BREAK])


def _visible_points(frame: Frame, points: np.ndarray, margin: float) -> np.ndarray:
    """Flag the points of lines that lie within a `margin` of the frame, and their neighbours."""
    x, y = points.T
    near = (y > frame.south - margin) & (y < frame.north + margin)
    if not frame.pole:
        near &= (x > frame.west - margin) & (x < frame.east + margin)
    # One more point at each end takes a line across the map's edge.
    beside_near = np.roll(near, 1) | np.roll(near, -1)
    return (near | beside_near) & ~np.isnan(x)


def deepest_cell(inside: np.ndarray) -> int:
    """The number of the cell deepest within the true cells of a map (rows, columns).

    >>> deepest_cell(np.ones((3, 3), bool))
    4
    """
    from scipy.ndimage import distance_transform_cdt

    padded = np.pad(inside, 1)  # so that the map's edge counts as outside
    depth = distance_transform_cdt(padded)[1:-1, 1:-1]
    cells = np.flatnonzero(depth == depth.max())
    return int(cells[len(cells) // 2])


def _flags_at(flags: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Whether the cell at each index is flagged. The index -1 takes the False that is appended."""
    is_flagged = np.asarray(flags) > 0
    lookup = np.append(is_flagged, False)
    return np.asarray(lookup[indices])


def _join_edges(edges: np.ndarray, longest: int) -> np.ndarray:
    """Join the true values that follow one another in a row into pieces of at most `longest`.

    The result is (pieces, 3, 2): the row and column of each start and end, and then NaN.
    """
    # A piece ends where its run of edges does, and at every multiple of `longest`.
    position = np.arange(edges.shape[1]) % longest
    has_previous = np.roll(edges, 1, axis=1) & (position != 0)
    has_next = np.roll(edges, -1, axis=1) & (position != longest - 1)
    starts = np.argwhere(edges & ~has_previous)
    lasts = np.argwhere(edges & ~has_next)
    ends = np.add(lasts, (0, 1))  # the far corner of the last edge
    breaks = np.full(starts.shape, np.nan)
    return np.stack([starts, ends, breaks], axis=1)


def _cell_edges(
    origin: float, step: float, start: float, end: float, ring: bool = False
) -> np.ndarray:
    """The cells' edges that enclose `start` to `end`; for a `ring`, with no cell twice."""
    first = math.floor((start - origin) / step + _ROUNDING)
    if ring:
        cells_per_turn = round(360 / step)
        last = first + cells_per_turn
    else:
        last = math.ceil((end - origin) / step - _ROUNDING)
    last = max(last, first + 1)  # at least one cell
    return origin + step * np.arange(first, last + 1)


def _pixel_centres(extent: Extent, rows: int, columns: int) -> Coordinates:
    """The centres of an image's pixels, as a row of x and a column of y."""
    share_across = (np.arange(columns) + 0.5) / columns
    share_down = (np.arange(rows) + 0.5) / rows
    x = extent.left + share_across * extent.width
    y = extent.top - share_down * extent.height
    return x[None, :], y[:, None]


def _dot_positions(cells: int, most_dots: float) -> np.ndarray:
    """Dots along a side, in units of cells: one in every few cells, or several in each."""
    if most_dots < cells:
        stride = math.ceil(cells / most_dots)
        return np.arange(stride // 2, cells, stride) + 0.5
    dots_per_cell = max(int(most_dots / cells / 1.3), 1)
    return (np.arange(cells * dots_per_cell) + 0.5) / dots_per_cell
