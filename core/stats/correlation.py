"""Pearson's and Spearman's correlation, on the dates that both sides have.

`correlate` sets every cell against every series (TerrSet's Correlate). The other two pair each
column of one array with the same column of another.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ..errors import require_choice
from ..runtime.blocks import Block
from ..runtime.linalg import column_products, column_squares, product, safe_divide
from .least_squares import centre
from .ranking import ranks

METHODS = ("pearson", "spearman")
_FEWEST_PAIRS = 3  # any two lie on a line
_ROUNDING = 1e-24  # of a squared mean; a smaller variance is the rounding of a constant


class Correlation(NamedTuple):
    """The r, and the least-squares line of each cell on each series. Each is (series, cells)."""

    r: np.ndarray
    slope: np.ndarray
    intercept: np.ndarray


def correlate(block: Block, series: np.ndarray, method: str = "pearson") -> Correlation:
    """Correlate every cell of a block with each series, and fit a line to each pair.

    With x a series and y a cell, both centred on the dates that they share,
    r = Σxy / sqrt(Σx² Σy²) and slope = Σxy / Σx², in the cell's units for each unit of the series.
    A pair is NaN if one side is constant, or it has under three dates.

    block: its values are (dates, cells).
    series: (dates, k), NaN where missing.
    method: 'spearman' takes r from ranks; the line is still fitted to the values.

    >>> x = np.array([[0.0], [1], [2], [3]])
    >>> fit = correlate(Block.of(np.arange(1), 5 - 2 * x), x)
    >>> [round(part.item(), 6) for part in (fit.r, fit.slope, fit.intercept)]
    [-1.0, -2.0, 5.0]
    """
    require_choice("method", method, METHODS)
    series_count = series.shape[1]
    shape = (series_count, len(block.cells))
    result = Correlation(*np.full((3, *shape), np.nan))
    complete = block.gaps is None
    # Where the cells have no gaps, series with the same dates go together, and each has one mean
    # and one sum of squares. Otherwise each series goes alone, and has them for every cell.
    groups = group_by_gaps(series) if complete else np.arange(series_count)[:, None]
    # So this index sets those figures out as (series, 1), or else as (1, cells).
    as_result = np.s_[:, None] if complete else np.s_[None]
    previous_valid = None
    for group in groups:
        valid = ~np.isnan(series[:, group[:1]])
        if block.gaps is not None:
            valid = valid & ~block.gaps
        if previous_valid is None or not np.array_equal(previous_valid, valid):
            y = _Side(block.values, valid, method)
        previous_valid = valid
        x = _Side(series[:, group], valid, method)
        has_enough_pairs = valid.sum(axis=0) >= _FEWEST_PAIRS
        both_vary = y.varies & x.varies[as_result]
        usable = has_enough_pairs & both_vary  # elsewhere the divisors become 0, which gives NaN

        products = _cross_products(x.centred, y.centred, complete)
        slope = safe_divide(products, x.squares[as_result] * usable)
        result.slope[group] = slope
        result.intercept[group] = y.means - slope * x.means[as_result]

        if method == "spearman":
            products = _cross_products(x.scores, y.scores, complete)
        r = safe_divide(products, x.length[as_result] * y.length * usable)
        result.r[group] = np.clip(r, -1, 1)
    return result


class _Side:
    """One side of a correlation, on the dates where both sides exist, and zero on the others.

    scores: what r is taken from, the centred values or their centred ranks.
    length: the root of the scores' sum of squares.
    """

    def __init__(self, values: np.ndarray, valid: np.ndarray, method: str) -> None:
        self.centred, self.means = centre(values, valid)
        self.squares = column_squares(self.centred)
        rounding_squares = _ROUNDING * len(values) * self.means**2
        self.varies = self.squares > rounding_squares
        if method == "spearman":
            value_ranks = ranks(np.where(valid, values, np.nan))
            self.scores, _ = centre(value_ranks, valid)
            self.length = np.sqrt(column_squares(self.scores))
        else:
            self.scores = self.centred
            self.length = np.sqrt(self.squares)


def _cross_products(x: np.ndarray, y: np.ndarray, all_pairs: bool) -> np.ndarray:
    """Σxy of every column of x with every column of y, or else of each with its counterpart."""
    if x.shape[1] == 1:
        return product(x[:, 0], y)
    if all_pairs:
        return product(x.T, y)
    return column_products(x, y)


def group_by_gaps(series: np.ndarray) -> list[np.ndarray]:
    """The column numbers of (dates, series), in groups that have NaN on the same dates."""
    groups = defaultdict(list)
    for column, gaps in enumerate(np.isnan(series.T)):
        groups[gaps.tobytes()].append(column)
    return [np.array(group) for group in groups.values()]


def column_correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Pearson's r of each pair of columns, over the dates that both have; NaN with no variance.

    first, second: (dates, series) with NaN in gaps, which broadcast together.
    """
    gaps = np.isnan(first + second)  # a sum is NaN where either side is
    first = np.broadcast_to(first, gaps.shape)
    second = np.broadcast_to(second, gaps.shape)
    # A block centres its columns on the dates outside its gaps, and needs no cell numbers for it.
    any_gaps = gaps if gaps.any() else None
    unnumbered = np.empty(0)
    x = Block(unnumbered, first, any_gaps).centred()
    y = Block(unnumbered, second, any_gaps).centred()
    products = column_products(x.values, y.values)
    lengths = np.sqrt(x.squares) * np.sqrt(y.squares)
    return safe_divide(products, lengths)


def uncentred_correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Σxy / sqrt(Σx² Σy²) for each pair of columns; 0 where either is all zero.

    It is for anomalies with zero in their gaps, which keep the mean that they were taken from.

    first, second: (dates, series).
    """
    lengths = np.sqrt(column_squares(first) * column_squares(second))
    products = np.einsum("ij,ij->j", first, second, dtype=np.float64)  # Σxy down each column
    return safe_divide(products, lengths, 0.0)
