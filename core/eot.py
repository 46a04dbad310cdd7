"""Empirical orthogonal teleconnections (van den Dool et al. 2000), exact over all cells."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .decomposition import covariance
from .decomposition.modes import (
    SPENT,
    Centres,
    Modes,
    check_count,
    explained_percent,
    partial_loadings,
    report_shortfall,
)
from .errors import require_choice
from .runtime.linalg import GramSum, column_squares, product, ratio, without
from .runtime.progress import SILENT, Progress
from .series import Series

CRITERIA = ("correlation", "variance")


def eot(
    series: Series,
    count: int = 10,
    criterion: str = "correlation",
    response: Series | None = None,
    progress: Progress = SILENT,
) -> Modes:
    """Each mode is the residual series of the cell that explains most of the response.

    With z a cell's unit-length residual, its score is z'Gz, where G is the weighted dates x dates
    product of the response's residuals: of unit length for 'correlation', as they are for
    'variance'. Both fields are reduced after each mode. `variance_percent` is of the response.
    """
    check_count(count)
    require_choice("CRITERION", criterion, CRITERIA)
    target = series if response is None else response
    basis = np.empty((0, series.dates))
    components, centres = [], []
    for number in range(count):
        step = progress.share(number, count + 1)
        scores = _scores(series, target, basis, criterion, step)
        if scores.max() < covariance.EXHAUSTED:
            break
        best = int(scores.argmax())
        component = series.column(best)
        components.append(without(basis, (component - component.mean())[:, None])[:, 0])
        centres.append(Centres(np.array([best]), np.array([1]), np.array([1.0])))
        basis = np.vstack([basis, components[-1] / np.linalg.norm(components[-1])])
    report_shortfall(len(components), count, progress)
    last = progress.share(count, count + 1)
    projections = series.project(basis, last)
    explained = projections if response is None else response.project(basis, last.still())
    variance = explained_percent(target, explained)
    loadings = partial_loadings(series, basis, projections, last)
    return Modes("EOT", np.column_stack(components), loadings, variance, centres)


def _residuals(
    series: Series, basis: np.ndarray, scale: np.ndarray, unit: bool, progress: Progress
) -> Iterator[tuple[slice, np.ndarray]]:
    """Residual blocks times `scale`, after being brought to unit length if `unit`."""
    for span, block in series.blocks(progress):
        residual, factors = without(basis, block), scale[span]
        if unit:
            left = column_squares(residual) if len(basis) else series.squares[span]
            factors = ratio(factors * (left > SPENT * series.squares[span]), np.sqrt(left), 0.0)
        yield span, residual * factors.astype(np.float32)


def _scores(
    series: Series, target: Series, basis: np.ndarray, criterion: str, progress: Progress
) -> np.ndarray:
    unit = criterion == "correlation"
    roots = np.sqrt(target.weights / target.weights.sum() if unit else target.shares)
    scores = np.zeros(len(series.cells))
    candidates = _residuals(series, basis, np.ones(len(scores)), True, progress.part(0.4, 1))
    if series.dates > covariance.MOST_DATES_HELD:  # G would be too large: pair up the blocks
        for span, block in candidates:
            for _, other in _residuals(target, basis, roots, unit, progress.still()):
                scores[span] += column_squares(product(other.T, block))
        return scores
    total = GramSum(series.dates)
    for _, block in _residuals(target, basis, roots, unit, progress.part(0, 0.4)):
        total.add(block)
    gram = total.total().astype(np.float32)
    del total
    for span, block in candidates:
        scores[span] = np.einsum("ij,ij->j", block, product(gram, block), dtype=np.float64)
    return scores
