"""Meridians and parallels, and their labels. None goes among an axes' `lines` or `texts`."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.transforms import offset_copy

from ..core.space.compass import compass_degrees
from ..maps.frames import Frame
from .figures import inches

# 'EW' for a meridian or 'NS' for a parallel, its degrees, and its points (n, 2) on the map.
Line = tuple[str, float, np.ndarray]
_STEPS = (1, 2, 5, 10, 15, 20, 30, 60, 90, 120, 180)
_LABEL = {"EW": 0.085, "NS": 0.045}  # inches that a label needs, for each point of its font


def _round_values(low: float, high: float, most: float) -> np.ndarray:
    least = (high - low) / min(max(most, 2), 8)
    scale = 10.0 ** min(math.floor(math.log10(least)), 0)
    step = scale * next(one for one in _STEPS if scale * one >= least)
    return step * np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)


def lines_of(frame: Frame, axes: Axes, size: float) -> list[Line]:
    """As many as have room for labels of this `size`."""
    width, height = inches(axes)
    if frame.pole:
        meridians = np.arange(-135, 181, 45)
        parallels = _round_values(frame.south, frame.north, 4)
        parallels = parallels[(parallels > frame.south + 3) & (parallels < frame.north - 3)]
    elif frame.kind == "world":
        meridians, parallels = _round_values(frame.west, frame.east, 6), np.arange(-60, 61, 30)
    else:
        meridians = _round_values(frame.west, frame.east, width / size / _LABEL["EW"])
        parallels = _round_values(frame.south, frame.north, height / size / _LABEL["NS"])
    up = np.linspace(frame.south, frame.north, 46 if frame.kind == "world" else 2)
    along = np.linspace(frame.west, frame.east, 121 if frame.pole else 2)
    return [
        *(("EW", float(at), np.transpose(frame.project(0 * up + at, up))) for at in meridians),
        *(
            ("NS", float(at), np.transpose(frame.project(along, 0 * along + at)))
            for at in parallels
        ),
    ]


def draw(axes: Axes, lines: Sequence[Line]) -> LineCollection:
    net = LineCollection(
        [points for _, _, points in lines], colors="#555555", linewidths=0.3, alpha=0.45, zorder=1
    )
    axes.add_collection(net, autolim=False)
    return net


def label(axes: Axes, frame: Frame, lines: Sequence[Line], size: float) -> None:
    def write(text: str, at: np.ndarray, right: float, up: float, **style: object) -> None:
        axes.figure.text(
            *at, text, transform=offset_copy(axes.transData, axes.figure, right, up, "points"),
            ha=("center", "left", "right")[int(np.sign(right))],
            va=("center", "bottom", "top")[int(np.sign(up))], **{"fontsize": size, **style},
        )  # fmt: skip

    if frame.pole:  # in the corners and on the map, so that it needs no margin
        for sides, at, points in lines:
            if sides == "EW" and at % 90:
                end = points[0 if frame.pole > 0 else -1]
                write(compass_degrees(at, sides), end, *np.sign(end))
            elif sides == "NS" and inches(axes)[0] > 0.4 * size:
                box = {"boxstyle": "round,pad=0.1", "color": "white", "alpha": 0.7, "lw": 0}
                write(compass_degrees(at, sides), points[0], 0, 0, fontsize=size - 1, bbox=box)
        return
    left, right, bottom, top = frame.extent
    for axis, own in enumerate(("EW", "NS")):
        scale = inches(axes)[axis] / (right - left, top - bottom)[axis]
        found = [
            (spot, at)
            for sides, at, points in lines
            if sides == own and (spot := _foot(frame, points, axis)) is not None
        ]
        found.sort(key=lambda one: one[0][axis])
        gaps = np.diff([spot[axis] for spot, _ in found]) * scale
        needed = size * (0.052, 0.018)[axis]
        every = math.ceil(needed / max(np.median(gaps), 1e-3)) if len(gaps) else 1
        first = next((n for n, (_, at) in enumerate(found) if at % 180 == 0), 0) % every
        last = -math.inf
        for spot, at in found[first::every]:
            if (spot[axis] - last) * scale >= 0.9 * needed:
                slant = abs(at) / 12 * (frame.kind == "world")  # clear of the curved rim
                corner = frame.kind != "world" and (spot[1] - bottom) * scale < size / 144
                write(compass_degrees(at, own), spot, *((0, -3), (-3 - slant, 0.01 * corner))[axis])
                last = spot[axis]


def _foot(frame: Frame, points: np.ndarray, axis: int) -> np.ndarray | None:
    """Where a meridian (`axis` 0) meets the map's lower edge, or a parallel its left edge."""
    if frame.kind != "layer":
        return np.asarray(points[0])
    left, right, bottom, top = frame.extent
    off = points[:, 1 - axis] - (bottom, left)[axis]
    low, high = ((left, right), (bottom, top))[axis]
    for row in np.flatnonzero((off[:-1] * off[1:] <= 0) & (off[:-1] != off[1:])):
        spot = points[row] + (points[row + 1] - points[row]) * off[row] / (off[row] - off[row + 1])
        if low <= spot[axis] <= high:
            return np.asarray(spot)
    return None
