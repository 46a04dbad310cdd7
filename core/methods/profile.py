"""A series for each site, from the cells in it (TerrSet's Profile)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..errors import require_choice
from ..field import Field
from ..runtime.blocks import Block
from ..runtime.linalg import safe_divide
from ..runtime.progress import SILENT, Progress
from ..runtime.workspace import Fetch
from .toprank import dominant_phase

STATISTICS = ("mean", "median", "minimum", "maximum", "sum", "standard deviation")


class Site(NamedTuple):
    """Rising cell numbers, and for each +1, or -1 if its series is to be inverted."""

    cells: np.ndarray
    signs: np.ndarray


def make_site(cells: np.ndarray, weights: np.ndarray, phase: np.ndarray | None = None) -> Site:
    """With a `phase` map, cells against the dominant sign are inverted; those it lacks are left."""
    if phase is not None:
        cells = cells[~np.isnan(phase[cells])]
    if phase is None or not len(cells):
        return Site(cells, np.ones(len(cells)))
    return Site(cells, dominant_phase(phase[cells], weights[cells]))


def profile(
    field: Field, sites: Sequence[Site], statistic: str, progress: Progress = SILENT
) -> tuple[np.ndarray, np.ndarray]:
    """Summarise the cells of each site on every date.

    With y a cell's value times its sign, and w its weight, the mean is m = Σ w y / Σ w and the
    standard deviation sqrt(Σ w (y - m)² / Σ w). The other `STATISTICS` take no weights. Each date
    uses the cells that have a value on it.

    The result is (dates, sites) in the prepared field's units, and each site's count of cells.

    >>> from teleconnect.core.series import Series
    >>> field = Series.from_array(np.array([[1.0, -3], [2, -4], [3, -8]])).field
    >>> values, counts = profile(field, [Site(np.arange(2), np.array([1, -1]))], "mean")
    >>> values[:, 0].tolist(), counts.tolist()
    ([2.0, 3.0, 5.5], [2])
    """
    require_choice("statistic", statistic, STATISTICS)
    pieces: list[list[tuple[Fetch, np.ndarray]]] = [[] for _ in sites]
    workspace, dates = field.workspace, len(field.timeline)
    for parts in field.map(partial(_site_values, sites)):
        for number, cells, values in parts:
            pieces[number].append((workspace.keep(values), field.weights[cells]))
    counts = np.array([sum(len(part) for _, part in found) for found in pieces])
    out = np.full((dates, len(sites)), np.nan)
    for column in np.flatnonzero(counts):
        site_weights = np.concatenate([part for _, part in pieces[column]])
        step = max(workspace.window_bytes // (16 * counts[column]), 1)
        for first in range(0, dates, step):
            progress.check()
            rows = slice(first, first + step)
            values = np.hstack([fetch()[rows].copy() for fetch, _ in pieces[column]])
            out[rows, column] = _summarise(values, site_weights, statistic)
    return out, counts


def _site_values(
    sites: Sequence[Site], block: Block
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each site that has cells in the block: its number, those cells, and their series."""
    for number, site in enumerate(sites):
        span = slice(*np.searchsorted(site.cells, (block.cells[0], block.cells[-1] + 1)))
        columns = np.searchsorted(block.cells, site.cells[span])
        if (analysed := block.cells[columns] == site.cells[span]).any():
            values = block.values.take(columns[analysed], axis=1) * site.signs[span][analysed]
            yield number, block.cells[columns[analysed]], values


def _summarise(values: np.ndarray, weights: np.ndarray, statistic: str) -> np.ndarray:
    valid = ~np.isnan(values)
    if statistic in ("minimum", "maximum"):
        return (np.fmin if statistic == "minimum" else np.fmax).reduce(values, axis=1)
    if statistic in ("median", "sum"):
        out, filled = np.full(len(values), np.nan), valid.any(axis=1)
        out[filled] = (np.nansum if statistic == "sum" else np.nanmedian)(values[filled], axis=1)
        return out
    total = (valid * weights).sum(axis=1)
    mean = safe_divide(np.nansum(values * weights, axis=1), total)
    if statistic == "mean":
        return mean
    return np.sqrt(safe_divide(np.nansum((values - mean[:, None]) ** 2 * weights, axis=1), total))
