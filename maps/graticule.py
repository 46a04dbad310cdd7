"""The meridians and parallels of a map, and their labels, as plain data.

Reports, sheets, the canvas and print layouts all draw these. Lengths on the page are in inches,
and the sizes of fonts in points.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..core.space.compass import compass_degrees
from .frames import Extent, Frame
from .projections import MapProjection

MERIDIAN = "EW"
PARALLEL = "NS"

# Degrees between lines. Below 1°, a frame's are divided by powers of ten.
_FRAME_STEPS = (1, 2, 5, 10, 15, 20, 30, 60, 90, 120, 180)
_PROJECTED_GRID_STEPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30)
# Inches between lines, and at least between labels, for each point of the labels' font.
_LINE_ROOM = {MERIDIAN: 0.085, PARALLEL: 0.045}
_LABEL_ROOM = {MERIDIAN: 0.052, PARALLEL: 0.018}
_LABEL_GAP = 3  # points between the map's edge and a label
_ROUNDING = 1e-9  # of a step


class Line(NamedTuple):
    """A meridian or a parallel.

    kind: `MERIDIAN` or `PARALLEL`.
    angle: its longitude or latitude, in degrees.
    points: (points, 2) on the map, northward or eastward, with NaN where it is broken.
    """

    kind: str
    angle: float
    points: np.ndarray

    @property
    def text(self) -> str:
        """The line's label, such as '150°W'."""
        return compass_degrees(self.angle, self.kind)


class Label(NamedTuple):
    """The label of a line.

    anchor: the x and y on the map that it belongs to.
    right, up: its offset from there, in points. The text extends in the same direction, and is
        centred in a direction that has no offset.
    over_data: whether it lies on the map itself, and so needs a pale background.
    """

    line: Line
    anchor: np.ndarray
    right: float
    up: float
    size: float
    over_data: bool = False


class Graticule(NamedTuple):
    """The lines of one map, and the labels that it has room for."""

    lines: Sequence[Line]
    labels: Sequence[Label]

    def spacing(self, kind: str) -> float:
        """Degrees between the labelled lines of a kind, or if those are too few, between all."""
        labelled = [label.line for label in self.labels]
        for lines in (labelled, self.lines):
            angles = np.unique([line.angle for line in lines if line.kind == kind])
            if len(angles) > 1:
                return float(np.diff(angles).min())
        # A lone line is the only multiple of its own angle on the map.
        lone_angles = [abs(line.angle) for line in self.lines if line.kind == kind and line.angle]
        return lone_angles[0] if lone_angles else 360.0


def graticule_of(
    frame: Frame, size: Sequence[float], font_size: float, grid_lines: Sequence[Line] = ()
) -> Graticule:
    """The graticule of a map, with as many lines as there is room to label.

    size: the map's width and height in inches.
    grid_lines: those of a projected grid, from `projected_grid_lines`. Other frames ignore them.
    """
    lines = grid_lines if frame.kind == "layer" else _frame_lines(frame, size, font_size)
    if frame.pole:
        return Graticule(lines, _polar_labels(frame, lines, size[0], font_size))
    below = _edge_labels(frame, lines, MERIDIAN, size[0], font_size)
    beside = _edge_labels(frame, lines, PARALLEL, size[1], font_size)
    return Graticule(lines, below + beside)


def multiples(step: float, low: float, high: float) -> np.ndarray:
    """The multiples of a step from `low` to `high`, both included.

    >>> multiples(30, -45, 60).tolist()
    [-30, 0, 30, 60]
    """
    first = math.ceil(low / step - _ROUNDING)
    last = math.floor(high / step + _ROUNDING)
    return step * np.arange(first, last + 1)


def meridian(frame: Frame, lon: float, projection: MapProjection, detail: int = 1) -> Line:
    """A meridian across a frame. A curved one has `detail` times the usual number of pieces."""
    pieces = 45 * detail if frame.kind == "world" else 1
    lat = np.linspace(frame.south, frame.north, pieces + 1)
    same_lon = np.full(len(lat), float(lon))
    points = projection.forward(same_lon, lat)
    return Line(MERIDIAN, float(lon), np.transpose(points))


def parallel(frame: Frame, lat: float, projection: MapProjection, detail: int = 1) -> Line:
    """A parallel across a frame. A curved one has `detail` times the usual number of pieces."""
    pieces = 120 * detail if frame.pole else 1
    lon = np.linspace(frame.west, frame.east, pieces + 1)
    same_lat = np.full(len(lon), float(lat))
    points = projection.forward(lon, same_lat)
    return Line(PARALLEL, float(lat), np.transpose(points))


def projected_grid_lines(
    lon: np.ndarray, lat: np.ndarray, to_grid: Callable[[np.ndarray], np.ndarray]
) -> list[Line]:
    """The lines over a projected grid, at most about seven of each kind.

    lon, lat: places all over the grid.
    to_grid: takes a line, (points, 2), from degrees to the grid's coordinates.
    """
    meridians, lon_samples = _angles_and_samples(lon, 540)
    parallels, lat_samples = _angles_and_samples(lat, 90)
    lines = []
    for angle in meridians:
        points = np.transpose(np.broadcast_arrays(angle, lat_samples))
        lines.append(Line(MERIDIAN, angle, to_grid(points)))
    for angle in parallels[np.abs(parallels) < 90]:
        points = np.transpose(np.broadcast_arrays(lon_samples, angle))
        lines.append(Line(PARALLEL, angle, to_grid(points)))
    return lines


def _angles_and_samples(angles: np.ndarray, limit: float) -> tuple[np.ndarray, np.ndarray]:
    """Round angles that enclose these, and closely spaced ones over the same range."""
    span = np.ptp(angles)
    wide_enough = (step for step in _PROJECTED_GRID_STEPS if span <= 7 * step)
    step = next(wide_enough, 60)
    low = step * np.floor(angles.min() / step)
    high = step * np.ceil(angles.max() / step)
    stop = min(high + step / 2, low + 359.9)  # with `high`, but with no meridian twice
    round_angles = np.arange(low, stop, step)
    samples = np.linspace(low, high, 240)
    return round_angles, samples.clip(-limit, limit)


def _round_angles(low: float, high: float, intervals: float) -> np.ndarray:
    """Round angles that cut a range into at most so many intervals, which is held to 2 to 8."""
    intervals = min(max(intervals, 2), 8)
    least_step = (high - low) / intervals
    exponent = math.floor(math.log10(least_step))
    scale = 10.0 ** min(exponent, 0)
    steps = [scale * step for step in _FRAME_STEPS]
    step = next(step for step in steps if step >= least_step)
    return multiples(step, low, high)


def _frame_lines(frame: Frame, size: Sequence[float], font_size: float) -> list[Line]:
    if frame.pole:
        longitudes = multiples(45, -135, 180)
        latitudes = _round_angles(frame.south, frame.north, 4)
        latitudes = latitudes[(latitudes > frame.south + 3) & (latitudes < frame.north - 3)]
    elif frame.kind == "world":
        longitudes = _round_angles(frame.west, frame.east, 6)
        latitudes = multiples(30, -60, 60)
    else:
        width, height = size
        columns = width / font_size / _LINE_ROOM[MERIDIAN]
        rows = height / font_size / _LINE_ROOM[PARALLEL]
        longitudes = _round_angles(frame.west, frame.east, columns)
        latitudes = _round_angles(frame.south, frame.north, rows)
    meridians = [meridian(frame, lon, frame.projection) for lon in longitudes]
    parallels = [parallel(frame, lat, frame.projection) for lat in latitudes]
    return meridians + parallels


def _polar_labels(
    frame: Frame, lines: Sequence[Line], width: float, font_size: float
) -> list[Label]:
    """Longitudes in the four corners and latitudes on the map, so that it needs no margin."""
    room_on_map = width > 0.4 * font_size
    labels = []
    for line in lines:
        if line.kind == MERIDIAN and line.angle % 90:
            outer_end = line.points[0 if frame.pole > 0 else -1]
            right, up = np.sign(outer_end)
            labels.append(Label(line, outer_end, right, up, font_size))
        elif line.kind == PARALLEL and room_on_map:
            labels.append(Label(line, line.points[0], 0, 0, font_size - 1, over_data=True))
    return labels


def _edge_labels(
    frame: Frame, lines: Sequence[Line], kind: str, edge_length: float, font_size: float
) -> list[Label]:
    """Labels of the meridians along the lower edge, or of the parallels along the left edge.

    If there is no room for all, every second or third is labelled, counting from 0° or 180°.
    """
    extent = frame.extent
    axis = 0 if kind == MERIDIAN else 1
    inches_per_unit = edge_length / (extent.width, extent.height)[axis]
    crossings = []
    for line in lines:
        if line.kind != kind:
            continue
        anchor = _edge_crossing(extent, line) if frame.kind == "layer" else line.points[0]
        if anchor is not None:
            crossings.append((anchor, line))
    crossings.sort(key=lambda crossing: crossing[0][axis])

    room = font_size * _LABEL_ROOM[kind]
    gaps = np.diff([anchor[axis] for anchor, _ in crossings]) * inches_per_unit
    stride = 1
    if len(gaps):
        usual_gap = max(np.median(gaps), 1e-3)
        stride = math.ceil(room / usual_gap)
    principal_lines = (n for n, (_, line) in enumerate(crossings) if line.angle % 180 == 0)
    first = next(principal_lines, 0) % stride
    labels = []
    previous = -math.inf
    for anchor, line in crossings[first::stride]:
        inches_from_previous = (anchor[axis] - previous) * inches_per_unit
        if inches_from_previous < 0.9 * room:
            continue
        previous = anchor[axis]
        if kind == MERIDIAN:
            labels.append(Label(line, anchor, 0, -_LABEL_GAP, font_size))
        elif frame.kind == "world":  # further out where the rim slants
            labels.append(Label(line, anchor, -_LABEL_GAP - abs(line.angle) / 12, 0, font_size))
        else:
            # In the corner it stands above its line, clear of the first meridian's label.
            inches_up = (anchor[1] - extent.bottom) * inches_per_unit
            half_text_height = font_size / 144  # in inches, of 72 points each
            up = 0.01 if inches_up < half_text_height else 0
            labels.append(Label(line, anchor, -_LABEL_GAP, up, font_size))
    return labels


def _edge_crossing(extent: Extent, line: Line) -> np.ndarray | None:
    """Where a meridian first crosses a rectangle's lower edge, or a parallel its left edge."""
    points = line.points
    if line.kind == MERIDIAN:
        distances = points[:, 1] - extent.bottom
    else:
        distances = points[:, 0] - extent.left
    # A piece crosses the edge's line if its ends are on opposite sides, or just one is on it.
    at_start = distances[:-1]
    at_end = distances[1:]
    crosses = (at_start * at_end <= 0) & (at_start != at_end)
    for row in np.flatnonzero(crosses):
        piece = points[row + 1] - points[row]
        x, y = points[row] + piece * at_start[row] / (at_start[row] - at_end[row])
        on_lower_edge = line.kind == MERIDIAN and extent.left <= x <= extent.right
        on_left_edge = line.kind == PARALLEL and extent.bottom <= y <= extent.top
        if on_lower_edge or on_left_edge:
            return np.array([x, y])
    return None
