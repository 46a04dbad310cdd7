"""Choosing a few cells that stand for many, by stratified sampling.

The cells are cut into runs, in the order of the grid, and one is taken from each. Where in its run
it lies varies, since a regular stride could fall in step with the grid's rows. The runs hold equal
weights where the sample must stand for an area, and otherwise equal numbers of cells.
"""

from __future__ import annotations

import numpy as np

GOLDEN_RATIO = (5**0.5 - 1) / 2  # the fractional parts of its multiples are spread evenly


def draw_by_weight(weights: np.ndarray, count: int, generator: np.random.Generator) -> np.ndarray:
    """One cell at random from each of `count` runs of equal weight, in rising order.

    A cell that weighs more than a run may be drawn several times.
    """
    cumulative = np.cumsum(weights)
    shares = (np.arange(count) + generator.random(count)) / count
    return np.searchsorted(cumulative, shares * cumulative[-1])


def sample_weights(weights: np.ndarray, count: int, generator: np.random.Generator) -> np.ndarray:
    """The weight that each cell stands for after `draw_by_weight`; 0 if it is not drawn.

    >>> sample_weights(np.array([1.0, 1, 2]), 2, np.random.default_rng(0)).tolist()
    [0.0, 2.0, 2.0]
    """
    times_drawn = np.bincount(draw_by_weight(weights, count, generator), minlength=len(weights))
    total = np.cumsum(weights)[-1]  # summed in the same order as for the draw
    return times_drawn * (total / count)


def draw_from_runs(edges: np.ndarray, seed: int) -> np.ndarray:
    """One cell at random from each run, which goes from one of the `edges` to before the next."""
    return np.random.default_rng(seed).integers(edges[:-1], edges[1:])


def stratified_sample(size: int, most: int) -> np.ndarray:
    """One of `size` cells at random from each of `most` equal runs, or all if there are no more.

    The seed is fixed, so that every run takes the same cells.
    """
    if size <= most:
        return np.arange(size)
    return draw_from_runs(_equal_runs(size, most), seed=0)


def golden_ratio_sample(size: int, most: int) -> np.ndarray:
    """As `stratified_sample`, but with no random draw.

    The cell of run k lies at the fractional part of k times the golden ratio. The two samples
    serve the same end. Filling gaps uses this one, and its results would move with the other.

    >>> golden_ratio_sample(40, 4).tolist()
    [0, 16, 22, 38]
    """
    if size <= most:
        return np.arange(size)
    edges = _equal_runs(size, most)
    fractions = np.arange(most) * GOLDEN_RATIO % 1
    return edges[:-1] + (fractions * np.diff(edges)).astype(int)


def _equal_runs(size: int, count: int) -> np.ndarray:
    """The edges, (count + 1,), of runs whose lengths differ by one at most."""
    return np.arange(count + 1) * size // count
