"""The shapes and numbers of a stepped colour bar. Each step is 1 long, and the bar 1 thick."""

from __future__ import annotations

import math

import numpy as np

from ..results.looks import Look, number
from .typesetting import POINTS_PER_INCH


def step_outlines(look: Look) -> np.ndarray:
    """The corners of each step, (steps, 4, 2), along and across. An open end comes to a point."""
    corners = [[(n, 0), (n + 1, 0), (n + 1, 1), (n, 1)] for n in range(len(look.colours))]
    outlines = np.array(corners, float)
    if _has_points(look):
        # The two outer corners of the first and of the last step meet half way across the bar.
        outlines[0, (0, 3), 1] = 0.5
        outlines[-1, (1, 2), 1] = 0.5
    return outlines


def step_ticks(
    look: Look, length: float, font_size: float, upright: bool = False
) -> dict[int, str]:
    """The edges between steps that there is room to number, each with its number.

    length: the bar's, in inches.

    >>> look = Look("steps", [-2, -1, 0, 1, 2], ["#000000"] * 4)
    >>> step_ticks(look, length=0.6, font_size=8)
    {0: '−2', 2: '0', 4: '2'}
    """
    steps = len(look.colours)
    texts = [number(value) for value in look.values]
    # The room that a number needs along the bar, in ems: its height, or else its width and a space.
    most_characters = max(map(len, texts))
    ems = 1.3 if upright else 0.64 * most_characters + 0.6
    room = font_size / POINTS_PER_INCH * ems
    stride = math.ceil(room * steps / length)
    if stride in (3, 7, 9):  # their multiples are not round
        stride += 1

    # Count from an edge that is a multiple of the stride from zero, so that all numbers are round.
    interval = stride * (look.values[1] - look.values[0])
    if not interval:
        interval = 1
    # |sin πx| is 0 where x is a whole number, and grows with the distance from one.
    off_multiple = np.abs(np.sin(np.pi * np.array(look.values) / interval))
    start = int(off_multiple.argmin())
    edges = range(1, steps) if _has_points(look) else range(steps + 1)
    return {edge: texts[edge] for edge in edges if (edge - start) % stride == 0}


def _has_points(look: Look) -> bool:
    return look.open and len(look.colours) > 2
