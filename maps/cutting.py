"""Lines and points in a grid's coordinates, cut to a frame so that a painter need only project.

Several lines are held in one array, (points, 2), with a row of NaN between them.
"""

from __future__ import annotations

import numpy as np

from .frames import Frame
from .placement import thinned_lines

CURVED_PIECE = 2.0  # degrees; a longer piece of line would not bend with a curved map
_FINEST_SHARE = 1 / 2400  # of a frame's width: 200 points an inch on the widest of pages
_BREAK = np.full((1, 2), np.nan)
_SPECK_STEPS = 2.5  # a closed line is a speck if it is no more steps than this across


def turns(frame: Frame, west: float, east: float) -> list[float]:
    """The multiples of 360° that move some of the longitudes from `west` to `east` into a frame.

    >>> turns(Frame("flat", 120, 280, -20, 20), -180, 180)
    [0.0, 360.0]
    """
    if frame.kind == "layer":
        return [0.0]
    first = np.ceil((frame.west - east) / 360) + 0.0
    last = np.floor((frame.east - west) / 360)
    return (360 * np.arange(first, last + 1)).tolist()


def span_of(frame: Frame) -> float:
    """The distance across a map, in the frame's coordinates."""
    return 2 * (frame.north - frame.south) if frame.pole else frame.east - frame.west


def cut_lines(frame: Frame, points: np.ndarray) -> np.ndarray:
    """The parts of lines that lie in a frame, with no more points than any page can show."""
    x = points[:, 0]
    if np.isnan(x).all():
        return np.empty((0, 2))
    points = thinned_lines(points, span_of(frame) * _FINEST_SHARE)
    shifts = turns(frame, np.nanmin(x), np.nanmax(x))
    pieces = [_clipped(frame, np.add(points, (shift, 0))) for shift in shifts]
    inside = np.concatenate([np.empty((0, 2)), *pieces])
    return _in_short_pieces(inside) if frame.curved and len(inside) else inside


def cut_points(frame: Frame, points: np.ndarray) -> np.ndarray:
    """Those of the points that lie in a frame."""
    x = frame.wrap_longitudes(points[:, 0])
    y = points[:, 1]
    return np.column_stack([x, y])[frame.contains(x, y)]


def without_specks(points: np.ndarray, step: float) -> np.ndarray:
    """Drop the closed lines that are only a few steps across, as they only blur a map."""
    ends = np.flatnonzero(np.isnan(points[:, 0]))
    starts = np.append(0, ends[:-1] + 1)
    sizes = np.fmax.reduceat(points, starts) - np.fmin.reduceat(points, starts)
    is_closed = (np.abs(points[starts] - points[ends - 1]) < step).all(axis=1)
    is_speck = is_closed & (sizes < _SPECK_STEPS * step).all(axis=1)
    return points[~np.repeat(is_speck, ends - starts + 1)]


def _clipped(frame: Frame, points: np.ndarray) -> np.ndarray:
    """Clip each piece of line to the frame's bounds, by Liang and Barsky's method.

    A piece is start + t × (end - start). It is inside from the greatest t at which it enters a
    pair of bounds to the least at which it leaves one.
    """
    starts = points[:-1]
    moves = np.diff(points, axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        to_low = ((frame.west, frame.south) - starts) / moves
        to_high = ((frame.east, frame.north) - starts) / moves
        enters = np.minimum(to_low, to_high).max(axis=1).clip(min=0)
        leaves = np.maximum(to_low, to_high).min(axis=1).clip(max=1)
    pieces = np.flatnonzero(enters < leaves)
    enters = enters[pieces, None]
    leaves = leaves[pieces, None]
    first_ends = starts[pieces] + enters * moves[pieces]
    last_ends = starts[pieces] + leaves * moves[pieces]

    # Each piece gives its first end. One that the next does not go on from gives its last too.
    goes_on = np.zeros(len(pieces), bool)
    goes_on[:-1] = (np.diff(pieces) == 1) & (leaves[:-1, 0] == 1)
    rows = np.stack([first_ends, last_ends, np.full(first_ends.shape, np.nan)], axis=1)
    return rows[np.column_stack([np.ones(len(pieces), bool), ~goes_on, ~goes_on])]


def _in_short_pieces(points: np.ndarray) -> np.ndarray:
    moves = np.diff(points, axis=0, append=_BREAK)
    moves = np.nan_to_num(moves)
    counts = np.ceil(np.abs(moves).max(axis=1) / CURVED_PIECE).astype(int).clip(min=1)
    rows = np.repeat(np.arange(len(points)), counts)
    first_rows = np.cumsum(counts) - counts
    shares = (np.arange(len(rows)) - first_rows[rows]) / counts[rows]
    return np.asarray(points[rows] + shares[:, None] * moves[rows])
