"""Correlating every cell with index series (TerrSet's Correlate), on the dates that both have."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import require_choice
from ..prepare import FEWEST_DATES
from ..runtime.blocks import Block, runs
from ..runtime.linalg import column_squares, product, ratio
from ..runtime.workspace import Workspace
from .significance import effective_size, lag_one, p_value

METHODS = ("pearson", "spearman")


class Correlation(NamedTuple):
    """Each is (series, cells). Slope and intercept are of the cell on the series, least squares."""

    r: np.ndarray
    slope: np.ndarray
    intercept: np.ndarray
    p: np.ndarray


def ranks(values: np.ndarray) -> np.ndarray:
    """Ranks down each column; ties share their mean rank and NaN stays NaN."""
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
    """Correlate a block with each column of `series` (dates, k), which is NaN where missing.

    p, from the effective sample size, is worked out only if the timeline's `neighbours` are given.
    """
    require_choice("METHOD", method, METHODS)
    out = Correlation(*np.full((4, series.shape[1], len(block.cells)), np.nan))
    valid = None
    for row, column in enumerate(series.T):
        present = ~np.isnan(column)[:, None]
        before, valid = valid, present if block.gaps is None else present & ~block.gaps
        if before is None or not np.array_equal(before, valid):
            cells = _Side(block.values, valid, method, neighbours)
        index = _Side(column[:, None], valid, method, neighbours)
        counts = valid.sum(axis=0)
        usable = (counts >= FEWEST_DATES) & cells.varies & index.varies
        cross = _cross(index.centred, cells.centred)
        out.slope[row] = ratio(cross, index.squares * usable)
        out.intercept[row] = cells.means - out.slope[row] * index.means
        if method == "spearman":
            cross = _cross(index.scored, cells.scored)
        out.r[row] = np.clip(ratio(cross, index.length * cells.length * usable), -1, 1)
        if neighbours is not None:
            out.p[row] = p_value(out.r[row], effective_size(counts, index.memory, cells.memory))
    return out


def correlate_in_pieces(
    block: Block,
    series: np.ndarray,
    method: str,
    neighbours: np.ndarray | None,
    measures: Sequence[str],
    workspace: Workspace,
) -> Iterator[tuple[slice, dict[str, np.ndarray]]]:
    """These `measures` of `correlate`, for as many of the block's cells at a time as stay small.

    The series are taken in groups and their results put aside, since a pass over all of them for
    each few cells would be slow.
    """
    kept = []
    for group in runs(series.shape[1], len(block.cells)):
        found = correlate(block, series[:, group], method, neighbours)
        kept.append({name: workspace.keep(getattr(found, name).copy()) for name in measures})
    for span in runs(len(block.cells), series.shape[1]):
        yield (
            span,
            {name: np.vstack([part[name]()[:, span].copy() for part in kept]) for name in measures},
        )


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
            self.memory = lag_one(self.scored, valid, neighbours)


def _cross(index: np.ndarray, cells: np.ndarray) -> np.ndarray:
    if index.shape[1] == 1:
        return product(index[:, 0], cells)
    return np.einsum("ij,ij->j", index, cells)
