"""Empirical orthogonal functions, with varimax rotation and North's errors."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .decomposition.covariance import EXHAUSTED, Covariance
from .decomposition.modes import Modes, check_count, explained_percent, modes_of, report_shortfall
from .decomposition.rotation import ROTATIONS, varimax
from .errors import require_choice
from .runtime.linalg import product
from .runtime.progress import SILENT, Progress
from .series import Series


def eof(
    series: Series,
    count: int = 10,
    rotation: str = "none",
    loading: str = "correlation",
    progress: Progress = SILENT,
) -> Modes:
    """Find the series in time that explain the most variance of a field.

    With X the series and w its cells' weights, the components u solve X diag(w) Xᵀ u = λ u, in
    order of falling λ. Each has unit variance, and is signed so that its largest absolute loading
    is positive. The sampling error of λ is λ sqrt(2 / dates) (North et al. 1982).

    series: X, (dates, cells).
    count: how many components. Fewer come out if they use up the variance.
    rotation: 'varimax' turns them towards regional patterns; they then have no such error.
    loading: 'correlation' or 'partial correlation', of each cell with each component.

    `details` has `north_error_percent`, in the units of `variance_percent`.

    >>> a, b = np.array([1.0, -1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> modes = eof(Series.from_array(np.column_stack([2 * a, b])), count=2)
    >>> modes.variance_percent.round(3).tolist(), modes.components[:, 0].round(6).tolist()
    ([80.0, 20.0], [1.0, -1.0, 1.0, -1.0])
    """
    check_count(count)
    require_choice("rotation", rotation, ROTATIONS)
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
    np.multiply(modes.loadings, signs[:, None], out=modes.loadings)
    relative = np.sqrt(2 / series.date_count) if rotation == "none" else np.nan
    details = {"north_error_percent": modes.variance_percent * relative}
    return replace(
        modes, components=components * signs, units="standard deviations", details=details
    )
