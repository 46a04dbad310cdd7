"""Loadings and variance from the dates that were observed.

Filled values follow the modes and lack the noise, so they would flatter both.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from ..runtime.blocks import Block, chunk_slices
from ..runtime.linalg import column_squares, product, safe_divide
from ..runtime.progress import SILENT, Progress
from ..runtime.stored import Stored
from ..series import Series

_NOTHING = 1e-10  # a share of a sum of squares that is only rounding


class Fits(NamedTuple):
    """Of some columns: each (k, columns) but `total`.

    `partial_r` is NaN where a column has too few dates.
    """

    r: np.ndarray
    partial_r: np.ndarray
    explained: np.ndarray
    total: np.ndarray


def on_observed_dates(
    series: Series,
    components: np.ndarray,
    r: np.ndarray,
    partial_r: np.ndarray | None = None,
    progress: Progress = SILENT,
) -> np.ndarray:
    """Regress each cell on the `components`, (dates, k), over its own dates.

    For the cells with gaps, `r` and `partial_r`, each (k, columns), are corrected in place. The
    result is the percent of the variance that each component adds, (k,).

    >>> values = np.array([[1.0, 2], [0, np.nan], [-1, -2], [3, 6], [-3, -6]])
    >>> r = np.array([[1.0, 0]])
    >>> variance = on_observed_dates(Series.from_array(values), values[:, :1], r)
    >>> r.round(6).tolist(), variance.round(4).tolist()
    ([[1.0, 1.0]], [100.0])
    """
    units = components / np.sqrt(column_squares(components))
    basis = np.linalg.qr(units)[0].T
    explained, total, short = np.zeros(len(basis)), 0.0, 0
    of_block = partial(_of_block, units, basis, series.shares, progress)
    for along, squares, corrections in series.map(of_block, progress.still()):
        explained, total = explained + along, total + squares
        for columns, own_r, own_partial_r in corrections:
            r[:, columns] = own_r
            if partial_r is not None:
                known = ~np.isnan(own_partial_r[0])
                partial_r[:, columns[known]] = own_partial_r[:, known]
                short += int((~known).sum())
    if short:
        progress.warn(
            f"{short:,} cells have too few observed dates for {len(basis)} components, so their "
            "loadings rest on filled values too. Lower `count`."
        )
    return 100 * explained / total


def _of_block(
    units: np.ndarray, basis: np.ndarray, shares: np.ndarray, progress: Progress, stored: Stored
) -> tuple[np.ndarray, float, list[tuple[np.ndarray, np.ndarray, np.ndarray]]]:
    """The variance explained, all of it, and runs of gappy columns with both kinds of r."""
    gaps, shares = stored.gaps(), shares[stored.span]
    whole = np.ones(len(shares), bool) if gaps is None else ~gaps.any(axis=0)
    along = product(basis.astype(np.float32), stored.values.compress(whole, axis=1))
    explained = (along.astype(np.float64) ** 2 * shares[whole]).sum(axis=1)
    total, gappy, corrections = (stored.squares * shares)[whole].sum(), np.flatnonzero(~whole), []
    for columns in (
        gappy[run] for run in chunk_slices(len(gappy), max(len(units), len(basis) ** 2))
    ):
        progress.check()
        own, values = gaps.take(columns, axis=1), stored.values.take(columns, axis=1)  # type: ignore[union-attr]
        fits = _fitted(units, Block(columns, values.astype(np.float64), own))
        explained += (fits.explained * shares[columns]).sum(axis=1)
        total += (fits.total * shares[columns]).sum()
        corrections.append((stored.span.start + columns, fits.r, fits.partial_r))
    return explained, total, corrections


def _fitted(units: np.ndarray, block: Block) -> Fits:
    _, values, gaps, total = block.centred()
    seen = (~gaps).T.astype(np.float64)  # type: ignore[operator]
    dates, sums = seen.sum(axis=1), product(seen, units)
    normals = np.stack([product(seen, units * one[:, None]) for one in units.T], axis=1)
    normals -= sums[:, :, None] * (sums / dates[:, None])[:, None]
    found, scale = from_moments(normals, product(units.T, values), total, dates), len(units) / dates
    return found._replace(explained=found.explained * scale, total=total * scale)


def from_moments(
    normals: np.ndarray, moments: np.ndarray, total: np.ndarray, cases: np.ndarray
) -> Fits:
    """Regressions of some columns on k components, each over its own number of `cases`.

    With L Lᵀ a column's `normals`, (columns, k, k), and m its `moments`, (k, columns), y = L⁻¹ m
    has what each component adds to those before it, and L⁻ᵀ y the coefficients.
    """
    count, spreads = len(moments), np.einsum("cii->ic", normals)
    r = safe_divide(moments * (spreads > _NOTHING), np.sqrt(np.abs(spreads) * total), 0.0)
    inverses = np.linalg.inv(np.linalg.cholesky(normals + 1e-13 * np.eye(count)))
    added = np.einsum("cij,jc->ic", inverses, moments)
    factors = np.einsum("cij,cij->jc", inverses, inverses)
    own = np.einsum("cij,ic->jc", inverses, added) / np.sqrt(factors)
    left = own**2 + np.maximum(total - column_squares(added), 0)
    partial_r = safe_divide(own * (left > _NOTHING * total), np.sqrt(left), 0.0)
    partial_r[:, (cases < count + 2) | (factors.max(axis=0) > 1 / _NOTHING)] = np.nan
    return Fits(r, partial_r, added**2, total)
