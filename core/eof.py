"""Empirical orthogonal functions, with varimax rotation and North's errors."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from .decomposition.covariance import EXHAUSTED, Covariance
from .decomposition.modes import Modes, explained_percent, modes_of, report_shortfall
from .decomposition.refits import Refits
from .decomposition.rotation import ROTATIONS, varimax
from .decomposition.stability import SOUGHT, UNTESTED, Resampling, check_call, with_stability
from .errors import require_choice
from .runtime.linalg import product, safe_divide
from .runtime.progress import SILENT, Progress
from .series import Series
from .stats.detrending import DeseasonDetrend
from .stats.effective_size import effective_sample_size

_ROTATED_CELLS = 1500  # in a refit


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
    two equal modes are apart in only 5% of records.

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
    check_call(count, resampling, series=series)
    require_choice("rotation", rotation, ROTATIONS)
    progress, testing = resampling.divide(progress)
    values, basis = Covariance(series, progress.part(0, 0.7)).leading(count)
    basis = basis[values > EXHAUSTED]
    report_shortfall(len(basis), count, progress)
    along = series.project(basis, progress.part(0.7, 0.9))
    if rotation == "varimax":
        what = f"rotating {len(basis)} components of {series.size:,} cells"
        series.field.workspace.require(36 * along.size, what, "lower `count`")
        turn = varimax(along, series.weights, progress)
        basis, along = product(turn.T, basis), product(turn.T.astype(np.float32), along)
    order = np.argsort(-explained_percent(series, along), kind="stable")
    components, along = basis[order].T * np.sqrt(series.date_count), along[order]
    modes = modes_of(series, components, "EOF", loading, progress, along)
    signs = np.array([np.sign(row[np.abs(row).argmax()]) for row in modes.loadings])
    for maps in {id(one): one for one in (modes.loadings, modes.correlations)}.values():
        maps *= signs[:, None]
    errors = np.full(len(signs), np.nan)
    if rotation == "none":
        sizes = np.array([effective_sample_size(one, series.timeline) for one in components.T])
        # Variance that lies in one season rests on fewer dates.
        sizes /= np.mean(
            DeseasonDetrend(series.timeline).relative_deviations(components) ** 4, axis=0
        )
        errors = modes.variance_percent * np.sqrt(6 / sizes)
    details = {"north_error_percent": errors}
    modes = replace(
        modes, components=components * signs, units="standard deviations", details=details
    )
    sought = max(len(signs), SOUGHT) if rotation == "none" else len(signs)
    return with_stability(modes, partial(_refit, sought, rotation), resampling, testing)


def _refit(count: int, rotation: str, refits: Refits) -> list[np.ndarray]:
    units = [
        refits.add(refits.times_gram(refits.leading())) for _ in refits.progress.each(range(count))
    ]
    if rotation == "none":
        return refits.found
    few, turned = refits.cells.fewer(_ROTATED_CELLS), []
    for basis, wholes, roots in zip(np.stack(units, 1), np.stack(refits.found, 1), refits.roots):
        along = product((basis * roots).astype(np.float32), few.values)
        turn = varimax(along, few.weights, Progress(cancelled=refits.progress.cancelled), 1e-3)
        order = np.argsort(-(product(turn.T, along) ** 2 @ few.weights))
        variances = np.einsum("ij,ij->i", basis, wholes * roots)[:, None]
        turned.append(product(turn.T[order], safe_divide(wholes, variances, 0.0)))
    return list(np.stack(turned, 1))


def overlapping(modes: Modes) -> list[list[str]]:
    """The names in each run of EOFs whose North errors overlap; none for other modes."""
    if (errors := modes.details.get("north_error_percent")) is None:
        return []
    apart = ~(-np.diff(modes.variance_percent) < errors[:-1] + errors[1:])
    found = np.split(np.array(modes.names), np.flatnonzero(apart) + 1)
    return [one.tolist() for one in found if len(one) > 1]
