"""The sequential autoencoder for teleconnection analysis, SATA (He and Eastman 2020).

`sata` describes the five steps. The outlook calls it as it is, and the TensorFlow engine replaces
only step 1. The loop over the steps is written three times, because each has the residuals R in
another form, and none could afford the form of the others:

- `_find_components` passes over a stack in blocks, once for each component, and never forms R.
- `_refit` has a thinned grid in memory, and advances all its resamples by one float32 product.
- T-mode, in `methods.tmode`, has only the dates × dates products of R, and updates those.

Steps 1, 4 and 5 are the linear algebra of each form. Step 3, which is what sets SATA apart, is
`top_centres` in all three. Step 2 is `hidden_correlations`, except in the float32 refits.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from .decomposition.covariance import EXHAUSTED, Covariance
from .decomposition.modes import SPENT_SHARE, Centres, Modes, modes_of, report_shortfall
from .decomposition.refits import SPENT_SHARE_IN_REFITS, Refits
from .decomposition.stability import (
    FEWEST_REFIT_COMPONENTS,
    UNTESTED,
    Resampling,
    check_arguments,
    with_stability,
)
from .methods.toprank import dominant_phase, top_share
from .runtime.linalg import product, project_out, safe_divide
from .runtime.progress import SILENT, Progress
from .runtime.stored import Stored
from .series import Series

# From the orthonormal components so far, (k, dates), to the hidden vector of their residuals.
Engine = Callable[[np.ndarray, Progress], np.ndarray]

_TINY = 1e-30  # keeps a constant cell from dividing by zero in float32


def sata(
    series: Series,
    count: int = 10,
    top_percent: float = 0.5,
    engine: Engine | None = None,
    progress: Progress = SILENT,
    resampling: Resampling = UNTESTED,
) -> Modes:
    """Find teleconnections one after another, each from what those before it leave.

    Let X be the series, w its cells' weights, and R the residuals, at first X itself. Each
    component takes the steps of the paper's Figure 2:

    1. Autoencoder. h is the hidden vector of a one-node autoencoder of R. A linear one converges
       to the leading eigenvector of R diag(w) Rᵀ, which is taken directly unless `engine` is given.
    2. Correlate. rᵢ is the correlation of h with column i of R.
    3. Toprank. The centres are the cells of highest r² that make up `top_percent` of the weight.
       Their phase pᵢ is +1 where rᵢ has the sign that holds more of that weight, and else -1.
    4. Profile. The component is their mean in one phase, c = Σ wᵢ pᵢ Rᵢ / Σ wᵢ.
    5. Regress. R becomes R - c (cᵀR) / (cᵀc).

    The loadings are each cell's partial correlation with each component, given the others. R is
    never formed: h and c are orthogonal to the earlier components, so Rᵀh = Xᵀh and Rᵀc = Xᵀc.

    series: X, (dates, cells). The paper's is standardized anomalies on an equal-area grid, for
        which the weights stand in.
    count: how many components. Fewer come out if they use up the variance.
    top_percent: in percent of the total weight; the paper's is 0.5.
    resampling: for `stability_percent`. The refits take the eigenvector, whatever the `engine`.

    The components are in the series' units. `details` has each one's number of `cells`, and the
    `opposite_percent` of their weight that was inverted.

    A dipole of two cells, and a third cell that is apart from them:

    >>> a, b = np.array([1.0, -1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> modes = sata(Series.from_array(np.column_stack([3 * a, -a, b])), 2, top_percent=60)
    >>> modes.centres[0].columns.tolist(), modes.details["opposite_percent"].tolist()
    ([0, 1], [50.0, 0.0])
    >>> np.abs(modes.components[:, 0]).tolist(), modes.variance_percent.round(1).tolist()
    ([2.0, 2.0, 2.0, 2.0], [90.9, 9.1])
    """
    check_arguments(count, resampling, series)
    progress, test_progress = resampling.divide(progress)
    if engine is None:
        engine = Covariance(series, progress.part(0, 0.4)).leading_without
        progress = progress.part(0.4, 1)
    components, centres, projections = _find_components(
        series, count, top_percent, engine, progress
    )
    del engine  # its matrix makes room for the resamples
    report_shortfall(len(centres), count, progress)

    modes = modes_of(series, components, "SC", progress=progress, projections=projections)
    modes = replace(modes, centres=centres, details=_details(centres, series.weights))
    refit_count = max(len(centres), FEWEST_REFIT_COMPONENTS)
    refit = partial(_refit, refit_count, top_percent)
    return with_stability(modes, refit, resampling, test_progress)


class _Components(NamedTuple):
    """The `values` of k components, (dates, k), their `centres`, and QᵀX, (k, columns)."""

    values: np.ndarray
    centres: list[Centres]
    projections: np.ndarray


def _find_components(
    series: Series, count: int, top_percent: float, engine: Engine, progress: Progress
) -> _Components:
    """Repeat the five steps until there are `count` components, or no variance remains."""
    basis = np.empty((0, series.date_count))
    projections = np.empty((count, series.size), np.float32)
    residual_squares = series.squares.copy()
    components = []
    all_centres = []

    hidden = _hidden_vector(engine, basis, progress.share(0, count + 1))
    hidden_products = series.project(hidden[None], progress.still())[0]
    for number in range(count):
        r = hidden_correlations(hidden_products, residual_squares, series.squares)
        remaining_variance = (series.shares * residual_squares).sum()
        if np.isnan(r).all() or remaining_variance < EXHAUSTED:
            break
        centres = top_centres(r, series.weights, top_percent)
        component = _phase_mean(series, centres, basis, progress.still())
        all_centres.append(centres)
        components.append(component)

        # Step 5. One pass over the blocks serves this component and the next hidden vector.
        unit_component = component / np.linalg.norm(component)
        basis = np.vstack([basis, unit_component])
        step_progress = progress.share(number + 1, count + 1)
        vectors = [unit_component]
        if number + 1 < count:
            vectors.append(_hidden_vector(engine, basis, step_progress))
        products = series.project(np.array(vectors), step_progress.still())
        projections[number] = products[0]
        hidden_products = products[-1]
        residual_squares -= products[0].astype(np.float64) ** 2
        residual_squares = np.maximum(residual_squares, 0)
        step_progress.at(1)
    return _Components(np.column_stack(components), all_centres, projections[: len(components)])


def _hidden_vector(engine: Engine, basis: np.ndarray, progress: Progress) -> np.ndarray:
    """Step 1: h, centred, of unit length and free of the earlier components, as Rᵀh = Xᵀh needs."""
    hidden = engine(basis, progress)
    hidden = project_out(basis, hidden - hidden.mean())
    length = np.linalg.norm(hidden)
    return hidden / length if length else hidden


def hidden_correlations(
    products: np.ndarray, residual_squares: np.ndarray, total_squares: np.ndarray | float
) -> np.ndarray:
    """Step 2: rᵢ = hᵀRᵢ / sqrt(RᵢᵀRᵢ), or NaN where the residual Rᵢ is only rounding error.

    products: hᵀRᵢ for each column i, with h of unit length.
    residual_squares, total_squares: RᵢᵀRᵢ, and what it was before the first component.
    """
    has_variance = residual_squares > SPENT_SHARE * total_squares
    lengths = np.sqrt(np.where(has_variance, residual_squares, 0))
    return safe_divide(products, lengths)


def top_centres(r: np.ndarray, weights: np.ndarray, top_percent: float) -> Centres:
    """Step 3: the columns of highest r² that make up `top_percent` of the weight, with their phase.

    r, weights: (columns,). A column whose r is NaN is never taken.
    """
    columns = top_share(r**2, weights, top_percent, weights.sum())
    columns = np.sort(columns)
    phase = dominant_phase(r[columns], weights[columns])
    strength = np.minimum(np.abs(r[columns]), 1)
    return Centres(columns, phase, strength * phase)


def _phase_mean(
    series: Series, centres: Centres, basis: np.ndarray, progress: Progress
) -> np.ndarray:
    """Step 4: the mean of the centres' residuals, which is the residual of their mean."""
    columns = centres.columns
    weights = series.weights[columns]
    signed_shares = centres.phase * weights / weights.sum()
    factors = signed_shares * series.scales[columns]
    mean = series.sum_among(columns, partial(_weighted_sum, columns, factors), progress)
    return project_out(basis, mean - mean.mean())


def _weighted_sum(columns: np.ndarray, factors: np.ndarray, block: Stored) -> np.ndarray:
    """The sum of those `columns` that lie in the block, each times its factor, (dates,)."""
    in_block, values = block.select_columns(columns)
    return product(factors[in_block], values.T)


def _details(all_centres: Sequence[Centres], weights: np.ndarray) -> dict[str, np.ndarray]:
    """SATA's columns of the summary, which `sata` describes."""
    cell_counts = []
    opposite_shares = []
    for centres in all_centres:
        cell_counts.append(len(centres.columns))
        is_inverted = centres.phase < 0
        opposite_shares.append(np.average(is_inverted, weights=weights[centres.columns]))
    return {"cells": np.array(cell_counts), "opposite_percent": 100 * np.array(opposite_shares)}


def _refit(count: int, top_percent: float, refits: Refits) -> list[np.ndarray]:
    """The five steps in every resample at once. Each array has the resamples first."""
    weights = refits.cells.weights
    residual_squares = refits.squares()
    spent_squares = np.maximum(SPENT_SHARE_IN_REFITS * residual_squares, _TINY)
    for _ in refits.progress.each(range(count)):
        # Steps 1 and 2. A cell with only rounding error gets r = 0.
        hidden = refits.leading_vectors()
        r = refits.project(hidden) / np.sqrt(np.maximum(residual_squares, spent_squares))
        r *= residual_squares > spent_squares

        # Steps 3 and 4. The scale of a component does not matter, so a sum serves for the mean.
        factors = np.zeros(r.shape, np.float32)
        for resample, resample_r in enumerate(r):
            columns, phase, _ = top_centres(resample_r, weights, top_percent)
            factors[resample, columns] = phase * weights[columns]
        components = refits.combine_cells(factors)

        # Step 5.
        unit_components = refits.add_component(components)
        residual_squares -= refits.project(unit_components) ** 2
    return refits.components
