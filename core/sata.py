"""The sequential autoencoder for teleconnection analysis, SATA (He and Eastman 2020)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from .decomposition.covariance import EXHAUSTED, Covariance
from .decomposition.modes import SPENT, Centres, Modes, modes_of, report_shortfall
from .decomposition.refits import SPENT_IN_REFITS, Refits
from .decomposition.stability import SOUGHT, UNTESTED, Resampling, check_call, with_stability
from .methods.toprank import dominant_phase, top_share
from .runtime.linalg import product, project_out, safe_divide
from .runtime.progress import SILENT, Progress
from .runtime.stored import Stored
from .series import Series

# Given the unit components so far (k, dates), the hidden vector of what they leave.
Engine = Callable[[np.ndarray, Progress], np.ndarray]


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
    check_call(count, resampling, series=series)
    progress, testing = resampling.divide(progress)
    if engine is None:
        engine = Covariance(series, progress.part(0, 0.4)).leading_without
        progress = progress.part(0.4, 1)
    basis = np.empty((0, series.date_count))
    projections = np.empty((count, series.size), np.float32)
    remaining = series.squares.copy()
    components, centres = [], []
    hidden = _hidden_vector(engine, basis, progress.share(0, count + 1))
    along_hidden = series.project(hidden[None], progress.still())[0]
    for number in range(count):
        r = safe_divide(along_hidden, np.sqrt(remaining) * (remaining > SPENT * series.squares))
        if np.isnan(r).all() or (series.shares * remaining).sum() < EXHAUSTED:
            break
        centres.append(top_centres(r, series.weights, top_percent))
        components.append(_phase_mean(series, centres[-1], basis, progress.still()))
        unit = components[-1] / np.linalg.norm(components[-1])
        basis = np.vstack([basis, unit])
        # One pass over the blocks serves this component and the next one's hidden vector.
        vectors, step = [unit], progress.share(number + 1, count + 1)
        if number + 1 < count:
            vectors.append(_hidden_vector(engine, basis, step))
        along = series.project(np.array(vectors), step.still())
        projections[number], along_hidden = along[0], along[-1]
        remaining = np.maximum(remaining - along[0].astype(np.float64) ** 2, 0)
        step.at(1)
    del engine  # its matrix makes room for the resamples
    report_shortfall(len(components), count, progress)
    found, along = np.column_stack(components), projections[: len(components)]
    modes = modes_of(series, found, "SC", progress=progress, projections=along)
    opposite = [np.average(c.phase < 0, weights=series.weights[c.columns]) for c in centres]
    cells = np.array([len(c.columns) for c in centres])
    details = {"cells": cells, "opposite_percent": 100 * np.array(opposite)}
    refit = partial(_refit, max(len(centres), SOUGHT), top_percent)
    return with_stability(
        replace(modes, centres=centres, details=details), refit, resampling, testing
    )


def _refit(count: int, top_percent: float, refits: Refits) -> list[np.ndarray]:
    """The same five steps, in every resample at once."""
    weights, remaining = refits.cells.weights, refits.squares()
    floor = np.maximum(SPENT_IN_REFITS * remaining, 1e-30)
    for _ in refits.progress.each(range(count)):
        r = refits.along(refits.leading()) / np.sqrt(np.maximum(remaining, floor))
        r *= remaining > floor
        factors = np.zeros(r.shape, np.float32)
        for own, row in zip(r, factors):
            columns, phase, _ = top_centres(own, weights, top_percent)
            row[columns] = phase * weights[columns]
        remaining -= refits.along(refits.add(refits.made_of(factors))) ** 2
    return refits.found


def _hidden_vector(engine: Engine, basis: np.ndarray, progress: Progress) -> np.ndarray:
    """Step 1: centred, of unit length, and free of the earlier components, as Rᵀh = Xᵀh needs."""
    hidden = engine(basis, progress)
    hidden = project_out(basis, hidden - hidden.mean())
    return hidden / (np.linalg.norm(hidden) or 1.0)


def top_centres(r: np.ndarray, weights: np.ndarray, top_percent: float) -> Centres:
    """Step 3: the `top_percent` of the `weights` by r², and their phase."""
    columns = np.sort(top_share(r**2, weights, top_percent, weights.sum()))
    phase = dominant_phase(r[columns], weights[columns])
    return Centres(columns, phase, np.minimum(np.abs(r[columns]), 1) * phase)


def _phase_mean(
    series: Series, centres: Centres, basis: np.ndarray, progress: Progress
) -> np.ndarray:
    """Step 4. The mean of the residuals is the residual of the mean."""
    weights = series.weights[centres.columns]
    factors = centres.phase * weights / weights.sum() * series.scales[centres.columns]
    mean = series.sum_among(
        centres.columns, partial(_weighted_sum, centres.columns, factors), progress
    )
    return project_out(basis, mean - mean.mean())


def _weighted_sum(columns: np.ndarray, factors: np.ndarray, block: Stored) -> np.ndarray:
    own, values = block.select_columns(columns)
    return product(factors[own], values.T)
