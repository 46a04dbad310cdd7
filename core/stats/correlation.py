"""Correlating every cell with index series (TerrSet's Correlate), on the dates that both have."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ..errors import require_choice
from ..methods.toprank import ranks
from ..prepare import FEWEST_DATES
from ..runtime.blocks import Block
from ..runtime.linalg import column_squares, product, safe_divide

METHODS = ("pearson", "spearman")


class Correlation(NamedTuple):
    """Each is (series, cells). Slope and intercept are of the cell on the series, least squares."""

    r: np.ndarray
    slope: np.ndarray
    intercept: np.ndarray


def centre(values: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Columns less their mean over `valid`, and zero elsewhere; and the means."""
    if valid.all():
        means = values.mean(axis=0)
        return values - means, means
    filled = np.where(valid, values, 0.0)
    means = safe_divide(filled.sum(axis=0), valid.sum(axis=0), 0.0)
    return np.where(valid, filled - means, 0.0), means


def correlate(block: Block, series: np.ndarray, method: str = "pearson") -> Correlation:
    """Correlate every cell of a block with each series, and fit a line to each pair.

    With x a series and y a cell, both centred on the dates that they share,
    r = Σxy / sqrt(Σx² Σy²) and slope = Σxy / Σx², in the cell's units for each unit of the series.
    A pair is NaN if one side is constant, or it has under `FEWEST_DATES` dates.

    block: its values are (dates, cells).
    series: (dates, k), NaN where missing.
    method: 'spearman' takes r from ranks; the line is still fitted to the values.

    >>> x = np.array([[0.0], [1], [2], [3]])
    >>> found = correlate(Block.of(np.arange(1), 5 - 2 * x), x)
    >>> [round(float(one[0, 0]), 6) for one in (found.r, found.slope, found.intercept)]
    [-1.0, -2.0, 5.0]
    """
    require_choice("method", method, METHODS)
    out = Correlation(*np.full((3, series.shape[1], len(block.cells)), np.nan))
    valid = None
    for rows in alike(series) if block.gaps is None else np.arange(series.shape[1])[:, None]:
        present = ~np.isnan(series[:, rows[:1]])
        before, valid = valid, present if block.gaps is None else present & ~block.gaps
        if before is None or not np.array_equal(before, valid):
            cells = _Side(block.values, valid, method)
        index = _Side(series[:, rows], valid, method)
        # Without gaps, the index's arrays have a row for each series; with them, a value a cell.
        own = np.s_[:, None] if block.gaps is None else np.s_[None]
        counts = valid.sum(axis=0)
        usable = (counts >= FEWEST_DATES) & cells.varies & index.varies[own]
        cross = _cross(index.centred, cells.centred, block.gaps is None)
        out.slope[rows] = safe_divide(cross, index.squares[own] * usable)
        out.intercept[rows] = cells.means - out.slope[rows] * index.means[own]
        if method == "spearman":
            cross = _cross(index.scored, cells.scored, block.gaps is None)
        out.r[rows] = np.clip(safe_divide(cross, index.length[own] * cells.length * usable), -1, 1)
    return out


def alike(series: np.ndarray) -> list[np.ndarray]:
    """The columns in groups that lack the same dates."""
    groups = defaultdict(list)
    for column, gaps in enumerate(np.isnan(series.T)):
        groups[gaps.tobytes()].append(column)
    return [np.array(group) for group in groups.values()]


class _Side:
    """One side of a correlation, on the dates where both sides exist."""

    def __init__(self, values: np.ndarray, valid: np.ndarray, method: str) -> None:
        self.centred, self.means = centre(values, valid)
        self.squares = column_squares(self.centred)
        self.varies = self.squares > 1e-24 * len(values) * self.means**2
        self.scored, self.length = self.centred, np.sqrt(self.squares)
        if method == "spearman":
            self.scored = centre(ranks(np.where(valid, values, np.nan)), valid)[0]
            self.length = np.sqrt(column_squares(self.scored))


def _cross(index: np.ndarray, cells: np.ndarray, all_pairs: bool) -> np.ndarray:
    if all_pairs or index.shape[1] == 1:
        return product(index[:, 0] if index.shape[1] == 1 else index.T, cells)
    return np.einsum("ij,ij->j", index, cells)
