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
_BYTES_PER_VALUE = 16  # two copies in float64, while a site's pieces are joined


class Site(NamedTuple):
    """The ascending numbers of a site's cells, and for each a sign: -1 inverts its series."""

    cells: np.ndarray
    signs: np.ndarray


class _SiteBlock(NamedTuple):
    """The `cells` that one block has of a site, and their signed `values`, (dates, cells)."""

    site_number: int
    cells: np.ndarray
    values: np.ndarray


class _Piece(NamedTuple):
    """The values of a `_SiteBlock`, as the workspace keeps them, and its cells' weights."""

    fetch: Fetch
    weights: np.ndarray


def make_site(cells: np.ndarray, weights: np.ndarray, phase: np.ndarray | None = None) -> Site:
    """Make a site of some ascending `cells`, in one phase if a map of that is given.

    weights: those of all the grid's cells.
    phase: a signed map of the grid, such as of correlations. Cells against the site's dominant
        sign are inverted, and cells where it is NaN are left out.
    """
    if phase is not None:
        has_phase = ~np.isnan(phase[cells])
        cells = cells[has_phase]
    if phase is None or not len(cells):
        return Site(cells, np.ones(len(cells)))
    signs = dominant_phase(phase[cells], weights[cells])
    return Site(cells, signs)


def profile(
    field: Field, sites: Sequence[Site], statistic: str, progress: Progress = SILENT
) -> tuple[np.ndarray, np.ndarray]:
    """Summarise the cells of each site on every date.

    With y a cell's value times its sign, and w its weight, the mean is m = Σ w y / Σ w and the
    standard deviation √(Σ w (y - m)² / Σ w). The other `STATISTICS` take no weights. Each date
    uses the cells that have a value on it, and is NaN if none has.

    Returns the series, (dates, sites) in the prepared field's units, and each site's number of
    analysed cells.

    >>> from teleconnect.core.series import Series
    >>> field = Series.from_array(np.array([[1.0, -3], [2, -4], [3, -8]])).field
    >>> values, counts = profile(field, [Site(np.arange(2), np.array([1, -1]))], "mean")
    >>> values[:, 0].tolist(), counts.tolist()
    ([2.0, 3.0, 5.5], [2])
    """
    require_choice("statistic", statistic, STATISTICS)
    date_count = len(field.timeline)
    series = np.full((date_count, len(sites)), np.nan)
    cell_counts = np.zeros(len(sites), int)
    for number, pieces in enumerate(_read_sites(field, sites)):
        if not pieces:
            continue
        weights = np.concatenate([piece.weights for piece in pieces])
        cell_counts[number] = len(weights)

        # A large site is summarised a few dates at a time.
        bytes_per_date = _BYTES_PER_VALUE * len(weights)
        dates_at_once = max(field.workspace.window_bytes // bytes_per_date, 1)
        for first in range(0, date_count, dates_at_once):
            progress.check()
            rows = slice(first, first + dates_at_once)
            values = np.hstack([piece.fetch()[rows].copy() for piece in pieces])
            series[rows, number] = _summarise(values, weights, statistic)
    return series, cell_counts


def _read_sites(field: Field, sites: Sequence[Site]) -> list[list[_Piece]]:
    """Read the field once, and keep for each site a piece from every block that it touches."""
    pieces_by_site: list[list[_Piece]] = [[] for _ in sites]
    for site_blocks in field.map(partial(_site_blocks, sites)):
        for number, cells, values in site_blocks:
            piece = _Piece(field.workspace.keep(values), field.weights[cells])
            pieces_by_site[number].append(piece)
    return pieces_by_site


def _site_blocks(sites: Sequence[Site], block: Block) -> Iterator[_SiteBlock]:
    """Cut a block to each site that has cells in it."""
    cell_range = (block.cells[0], block.cells[-1] + 1)
    for number, site in enumerate(sites):
        first, end = np.searchsorted(site.cells, cell_range)
        cells = site.cells[first:end]
        columns = np.searchsorted(block.cells, cells)
        analysed = block.cells[columns] == cells
        if not analysed.any():
            continue
        columns = columns[analysed]
        signs = site.signs[first:end][analysed]
        values = block.values.take(columns, axis=1) * signs
        yield _SiteBlock(number, block.cells[columns], values)


def _summarise(values: np.ndarray, weights: np.ndarray, statistic: str) -> np.ndarray:
    """Reduce `values`, (dates, cells) with NaN in gaps, to one number for each date."""
    if statistic == "minimum":
        return np.fmin.reduce(values, axis=1)
    if statistic == "maximum":
        return np.fmax.reduce(values, axis=1)

    valid = ~np.isnan(values)
    if statistic in ("median", "sum"):
        reduce = np.nansum if statistic == "sum" else np.nanmedian
        has_data = valid.any(axis=1)
        summary = np.full(len(values), np.nan)
        summary[has_data] = reduce(values[has_data], axis=1)
        return summary

    total_weight = (valid * weights).sum(axis=1)
    weighted_sum = np.nansum(values * weights, axis=1)
    mean = safe_divide(weighted_sum, total_weight)
    if statistic == "mean":
        return mean
    weighted_squares = (values - mean[:, None]) ** 2 * weights
    variance = safe_divide(np.nansum(weighted_squares, axis=1), total_weight)
    return np.sqrt(variance)
