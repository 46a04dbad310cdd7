"""The shapes and numbers of a stepped colour bar. Each step is 1 long, and the bar 1 thick."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..core.units.numbers import number_words
from ..results.looks import Look
from .typesetting import POINTS_PER_INCH

_FIGURES = 7
_ROUND_STRIDES = (2, 4, 5, 10, 20)  # steps from one number to the next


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
    edges = list(range(1, steps) if _has_points(look) else range(steps + 1))
    texts = {edge: number_words(look.values[edge], _FIGURES) for edge in edges}
    # The room that a number needs along the bar, in ems: its height, or else its width and a space.
    ems = {edge: 1.3 if upright else 0.6 * len(text) + 0.5 for edge, text in texts.items()}
    ems_per_step = length / steps * POINTS_PER_INCH / font_size
    for chosen in _choices_of_edges(look, edges):
        neighbours = zip(chosen, chosen[1:])
        if all((b - a) * ems_per_step >= (ems[a] + ems[b]) / 2 for a, b in neighbours):
            return {edge: texts[edge] for edge in chosen}
    return {edges[-1]: texts[edges[-1]]}


def _choices_of_edges(look: Look, edges: list[int]) -> Iterator[list[int]]:
    """All edges, then ever fewer at round distances from the centre or 0, and last the two ends."""
    yield edges
    offsets = np.array(look.values)[edges] - (look.centre or 0)
    usual_step = np.median(np.diff(look.values))
    if usual_step > 0:
        for stride in _ROUND_STRIDES:
            multiples = offsets / (stride * usual_step)
            is_round = np.abs(multiples - np.rint(multiples)) < 1e-6
            if is_round.sum() > 1:
                yield np.compress(is_round, edges).tolist()
    yield [edges[0], edges[-1]]


def _has_points(look: Look) -> bool:
    return look.open and len(look.colours) > 2
