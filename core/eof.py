"""Empirical orthogonal functions, with varimax rotation and North's errors."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from .decomposition.covariance import EXHAUSTED, Covariance
from .decomposition.loadings import explained_percent
from .decomposition.modes import Modes, modes_of, report_shortfall
from .decomposition.refits import Refits
from .decomposition.rotation import REFIT_TOLERANCE, ROTATIONS, peak_signs, varimax
from .decomposition.stability import (
    FEWEST_REFIT_COMPONENTS,
    UNTESTED,
    Resampling,
    check_arguments,
    effective_sizes,
    with_stability,
)
from .errors import require_choice
from .runtime.linalg import product, safe_divide
from .runtime.progress import SILENT, Progress
from .series import Series
from .stats.detrending import DeseasonDetrend
from .timeline import Timeline

_ROTATED_CELLS = 1500  # the most cells on which a refit finds its rotation
_ROTATION_BYTES = 36  # for each component and cell


def eof(
    series: Series,
    count: int = 10,
    rotation: str = "none",
    loading: str = "correlation",
    progress: Progress = SILENT,
    resampling: Resampling = UNTESTED,
) -> Modes:
    """Find the series in time that explain the most variance of a field.

    With X the series and w its cells' weights, the components u solve X diag(w) Xᵀ u = λ u, in
    order of falling λ. Each has unit variance, and is signed so that its largest absolute loading
    is positive. The sampling error of λ is λ sqrt(2 / n) (North et al. 1982), where n is the
    number of independent dates that u is worth. It is given √3 times as wide, so that the bars of
    two equal modes are apart in only 5% of records, and wider still if u has heavy tails.

    series: X, (dates, cells).
    count: how many components. Fewer come out if they use up the variance.
    rotation: 'varimax' turns them towards regional patterns; they then have no such error.
    loading: 'correlation' or 'partial correlation', of each cell with each component.
    resampling: for `stability_percent`.

    `details` has `north_error_percent`, in the units of `variance_percent`.

    >>> a, b = np.array([1.0, -1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> modes = eof(Series.from_array(np.column_stack([2 * a, b])), count=2)
    >>> modes.variance_percent.round(3).tolist(), modes.components[:, 0].round(6).tolist()
    ([80.0, 20.0], [1.0, -1.0, 1.0, -1.0])
    """
    check_arguments(count, resampling, series)
    require_choice("rotation", rotation, ROTATIONS)
    progress, test_progress = resampling.divide(progress)

    eigenvalues, basis = Covariance(series, progress.part(0, 0.7)).leading(count)
    basis = basis[eigenvalues > EXHAUSTED]
    report_shortfall(len(basis), count, progress)
    projections = series.project(basis, progress.part(0.7, 0.9))
    if rotation == "varimax":
        basis, projections = _rotate(series, basis, projections, progress)

    order = np.argsort(-explained_percent(series, projections), kind="stable")
    projections = projections[order]
    components = basis[order].T * np.sqrt(series.date_count)
    modes = modes_of(series, components, "EOF", loading, progress, projections)

    signs = peak_signs(modes.loadings)
    modes.loadings[:] *= signs[:, None]
    if modes.correlations is not modes.loadings:
        modes.correlations[:] *= signs[:, None]

    if rotation == "none":
        errors = _north_errors(modes.variance_percent, components, series.timeline)
        refit_count = max(len(basis), FEWEST_REFIT_COMPONENTS)
    else:
        errors = np.full(len(basis), np.nan)
        refit_count = len(basis)  # rotated components depend on how many there are
    modes = replace(
        modes,
        components=components * signs,
        units="standard deviations",
        details={"north_error_percent": errors},
    )
    refit = partial(_refit, refit_count, rotation)
    return with_stability(modes, refit, resampling, test_progress)


def _rotate(
    series: Series, basis: np.ndarray, projections: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The `basis`, (k, dates), and the cells' `projections` on it, (k, columns), after varimax."""
    task = f"rotating {len(basis)} components of {series.size:,} cells"
    series.field.workspace.require(_ROTATION_BYTES * projections.size, task, "lower `count`")
    rotation = varimax(projections, series.weights, progress).T
    return product(rotation, basis), product(rotation.astype(np.float32), projections)


def _north_errors(
    variance_percent: np.ndarray, components: np.ndarray, timeline: Timeline
) -> np.ndarray:
    """λ sqrt(3 v / n) for each of the `components`, (dates, k): √3 times its standard error.

    λ is a mean of the squares of a component u, n is the effective sample size of u, and v is the
    variance of u² on one date. North et al. (1982) assume normal values, for which v = 2. With s
    the relative standard deviation of u at each time of year, we take

        v = max(2 mean(s⁴), mean(u⁴) - mean(s⁴)).

    The first term is for normal values whose variance lies in one season, and so rests on fewer
    dates. The second is the measured variance, which heavy tails, such as rain has, make larger.
    """
    sizes = effective_sizes(components, timeline)
    deviations = DeseasonDetrend(timeline).relative_deviations(components)
    seasonal_squares = np.mean(deviations**4, axis=0)
    fourth_moments = np.mean(components**4, axis=0)
    variance_of_squares = np.maximum(2 * seasonal_squares, fourth_moments - seasonal_squares)
    return variance_percent * np.sqrt(3 * variance_of_squares / sizes)


def _refit(count: int, rotation: str, refits: Refits) -> list[np.ndarray]:
    """The EOFs of every resample, each as the series that its pattern gives on the whole record."""
    unit_components = []
    for _ in refits.progress.each(range(count)):
        components = refits.times_gram(refits.leading_vectors())
        unit_components.append(refits.add_component(components))
    if rotation == "none":
        return refits.components
    return _rotate_refits(refits, np.stack(unit_components, axis=1))


def _rotate_refits(refits: Refits, bases: np.ndarray) -> list[np.ndarray]:
    """Apply varimax to each resample's EOFs, whose unit vectors are (resamples, k, dates)."""
    cells = refits.cells.fewer(_ROTATED_CELLS)
    quiet = Progress(cancelled=refits.progress.cancelled)
    all_components = np.stack(refits.components, axis=1)
    rotated = []
    for basis, components, root_counts in zip(bases, all_components, refits.root_counts):
        weighted_basis = (basis * root_counts).astype(np.float32)
        projections = product(weighted_basis, cells.values)
        rotation = varimax(projections, cells.weights, quiet, REFIT_TOLERANCE).T
        rotated_variances = product(rotation, projections) ** 2 @ cells.weights
        order = np.argsort(-rotated_variances)
        # Each component is its unit vector times its eigenvalue, and the rotation is of the former.
        eigenvalues = np.einsum("ij,ij->i", basis, components * root_counts)
        components = safe_divide(components, eigenvalues[:, None], 0.0)
        rotated.append(product(rotation[order], components))
    return list(np.stack(rotated, axis=1))


def overlapping_groups(modes: Modes) -> list[list[str]]:
    """The names in each run of EOFs whose North errors overlap. Other modes have no such runs."""
    errors = modes.details.get("north_error_percent")
    if errors is None:
        return []
    drops = -np.diff(modes.variance_percent)
    overlaps_next = drops < errors[:-1] + errors[1:]
    run_starts = np.flatnonzero(~overlaps_next) + 1
    runs = np.split(np.array(modes.names), run_starts)
    return [run.tolist() for run in runs if len(run) > 1]
