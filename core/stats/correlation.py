"""Correlating every cell with index series (TerrSet's Correlate), on the dates that both have."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError, require_choice
from ..field import Field
from ..indices.table import IndexTable
from ..prepare import FEWEST_DATES
from ..runtime.blocks import Block
from ..runtime.linalg import column_squares, product, ratio
from ..runtime.progress import Progress
from .regression import Regression
from .significance import effective_size, lag_one, p_value

METHODS = ("pearson", "spearman")


class Correlation(NamedTuple):
    """Each is (series, cells). Slope and intercept are of the cell on the series, least squares."""

    r: np.ndarray
    slope: np.ndarray
    intercept: np.ndarray
    p: np.ndarray


def ranks(values: np.ndarray) -> np.ndarray:
    """Ranks from 1 down each column of (dates, cells). Ties share their mean; NaN stays NaN.

    >>> ranks(np.array([[5.0], [np.nan], [2], [5]]))[:, 0].tolist()
    [2.5, nan, 1.0, 2.5]
    """
    columns = np.ascontiguousarray(values.T)
    order = np.argsort(columns, axis=1)
    ordered = np.take_along_axis(columns, order, axis=1)
    places = np.broadcast_to(np.arange(1.0, len(values) + 1), columns.shape)
    tied = ordered[:, 1:] == ordered[:, :-1]
    if tied.any():
        first, last = places.copy(), places.copy()
        first[:, 1:][tied], last[:, :-1][tied] = 0, np.inf
        first = np.maximum.accumulate(first, axis=1)
        places = (first + np.minimum.accumulate(last[:, ::-1], axis=1)[:, ::-1]) / 2
    ranked = np.empty(columns.shape)
    np.put_along_axis(ranked, order, places, axis=1)
    return np.where(np.isnan(values), np.nan, ranked.T)


def centre(values: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Columns less their mean over `valid`, and zero elsewhere; and the means."""
    if valid.all():
        means = values.mean(axis=0)
        return values - means, means
    filled = np.where(valid, values, 0.0)
    means = ratio(filled.sum(axis=0), valid.sum(axis=0), 0.0)
    return np.where(valid, filled - means, 0.0), means


def correlate(
    block: Block, series: np.ndarray, method: str = "pearson", neighbours: np.ndarray | None = None
) -> Correlation:
    """Correlate every cell of a block with each series, and fit a line to each pair.

    With x a series and y a cell, both centred on the dates that they share,
    r = Σxy / sqrt(Σx² Σy²) and slope = Σxy / Σx², in the cell's units for each unit of the series.
    A pair is NaN if one side is constant, or it has under `FEWEST_DATES` dates.

    block: its values are (dates, cells).
    series: (dates, k), NaN where missing.
    method: 'spearman' takes r and p from ranks; the line is still fitted to the values.
    neighbours: the timeline's, (dates - 1,). Only with them is p worked out, by `effective_size`.

    >>> x = np.array([[0.0], [1], [2], [3]])
    >>> found = correlate(Block.of(np.arange(1), 5 - 2 * x), x)
    >>> [round(float(one[0, 0]), 6) for one in (found.r, found.slope, found.intercept)]
    [-1.0, -2.0, 5.0]
    """
    require_choice("method", method, METHODS)
    out = Correlation(*np.full((4, series.shape[1], len(block.cells)), np.nan))
    valid = None
    for rows in _alike(series) if block.gaps is None else np.arange(series.shape[1])[:, None]:
        present = ~np.isnan(series[:, rows[:1]])
        before, valid = valid, present if block.gaps is None else present & ~block.gaps
        if before is None or not np.array_equal(before, valid):
            cells = _Side(block.values, valid, method, neighbours)
        index = _Side(series[:, rows], valid, method, neighbours)
        # Without gaps, the index's arrays have a row for each series; with them, a value a cell.
        own = np.s_[:, None] if block.gaps is None else np.s_[None]
        counts = valid.sum(axis=0)
        usable = (counts >= FEWEST_DATES) & cells.varies & index.varies[own]
        cross = _cross(index.centred, cells.centred, block.gaps is None)
        out.slope[rows] = ratio(cross, index.squares[own] * usable)
        out.intercept[rows] = cells.means - out.slope[rows] * index.means[own]
        if method == "spearman":
            cross = _cross(index.scored, cells.scored, block.gaps is None)
        out.r[rows] = np.clip(ratio(cross, index.length[own] * cells.length * usable), -1, 1)
        if neighbours is not None:
            size = effective_size(counts, index.autocorrelation[own], cells.autocorrelation)
            out.p[rows] = p_value(out.r[rows], size)
    return out


def _alike(series: np.ndarray) -> list[np.ndarray]:
    """The columns in groups that lack the same dates."""
    groups = defaultdict(list)
    for column, gaps in enumerate(np.isnan(series.T)):
        groups[gaps.tobytes()].append(column)
    return [np.array(group) for group in groups.values()]


class _Side:
    """One side of a correlation, on the dates where both sides exist."""

    def __init__(
        self, values: np.ndarray, valid: np.ndarray, method: str, neighbours: np.ndarray | None
    ) -> None:
        self.centred, self.means = centre(values, valid)
        self.squares = column_squares(self.centred)
        self.varies = self.squares > 1e-24 * len(values) * self.means**2
        self.scored, self.length = self.centred, np.sqrt(self.squares)
        if method == "spearman":
            self.scored = centre(ranks(np.where(valid, values, np.nan)), valid)[0]
            self.length = np.sqrt(column_squares(self.scored))
        if neighbours is not None:
            self.autocorrelation = lag_one(self.scored, valid, neighbours)


def _cross(index: np.ndarray, cells: np.ndarray, all_pairs: bool) -> np.ndarray:
    if all_pairs or index.shape[1] == 1:
        return product(index[:, 0] if index.shape[1] == 1 else index.T, cells)
    return np.einsum("ij,ij->j", index, cells)


def cell_series(field: Field, cell: int, name: str) -> IndexTable:
    """The prepared series of one `cell` of a field's grid, chosen or not, to correlate with."""
    quiet = Progress(cancelled=field.progress.cancelled)
    alone = replace(field, keep=np.arange(field.grid.size) == cell, progress=quiet)
    try:
        values = alone.join(lambda block: block.values)
    except TeleconnectError as error:
        raise type(error)(
            f"The cell at {name} has no usable series; try another. {error}"
        ) from None
    return IndexTable(name, alone.timeline, [name], values)


def correlation_maps(
    series: np.ndarray,
    method: str,
    neighbours: np.ndarray | None,
    regression: Regression | None,
    block: Block,
) -> dict[str, np.ndarray]:
    """`correlate` as named maps, with the `residuals` of the `regression` if there is one."""
    r, slope, intercept, p = correlate(block, series, method, neighbours)
    found = {"r": r, "r2": r**2, "slope": slope, "intercept": intercept, "p_value": p}
    return {**found, "residuals": regression.residuals(block)} if regression else found
