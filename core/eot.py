"""Empirical orthogonal teleconnections (van den Dool et al. 2000), exact over all cells."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from .decomposition import covariance
from .decomposition.base_points import BasePoints
from .decomposition.lagged import followed_by
from .decomposition.modes import (
    Centres,
    LoadingMap,
    Modes,
    modes_of,
    report_shortfall,
)
from .decomposition.refits import SPENT_IN_REFITS, Refits, Thinned, spread_over
from .decomposition.stability import SOUGHT, UNTESTED, Resampling, check_call, with_stability
from .errors import TeleconnectError, require_choice
from .runtime.linalg import column_squares, product, project_out, safe_divide
from .runtime.progress import SILENT, Progress
from .series import Series
from .time.joins import Join

CRITERIA = ("correlation", "variance")
_REFIT_CANDIDATES, _REFIT_TARGETS = 2500, 4000
_REFIT_VALUES = 1_750_000
_MOST_ROUNDS = 5  # of resamples, as a refit takes five times as long as SATA's
_SCREENING_TARGETS, _SHORTLIST = 500, 128


def eot(
    series: Series,
    count: int = 10,
    criterion: str = "correlation",
    response: Series | None = None,
    progress: Progress = SILENT,
    resampling: Resampling = UNTESTED,
    lag: int = 0,
) -> Modes:
    """Find, one after another, the cell whose series best explains a field.

    With z a cell's residual at unit length, and yⱼ and wⱼ the residuals and weights of the field
    to explain, the cell's score is Σ wⱼ (z·yⱼ)² = zᵀGz, where G = Y diag(w) Yᵀ. The best cell's
    residual is the component, and is regressed out of both fields before the next.

    series: the cells to choose from, (dates, cells).
    count: how many components. Fewer come out if they use up the variance.
    criterion: 'correlation' takes each yⱼ at unit length, and so sums r²; 'variance' does not.
    response: the field to explain, if not `series` itself. The two are joined by date, and
        prepared again on the dates that they share.
    resampling: for `stability_percent`.
    lag: how many calendar steps the field to explain comes after `series`.

    The components are in the series' units, and `variance_percent` is of the field explained.

    >>> a, b = np.array([1.0, -1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> modes = eot(Series.from_array(np.column_stack([a, a + b, b])), count=1)
    >>> modes.centres[0].columns.tolist(), modes.variance_percent.round(3).tolist()
    ([1], [75.0])
    """
    check_call(count, resampling, series=series, response=response)
    require_choice("criterion", criterion, CRITERIA)
    if response and response.field.name == series.field.name:
        response = response.renamed("the response")
    response = response or (series if lag else None)
    if response is not None and not _in_step(series, response, lag):
        fields = [one.field for one in (*(series.members or [series]), response)]
        *members, response = followed_by(fields, lag, progress.still())
        series = Series.side_by_side(members) if series.members else members[0]
    progress, testing = resampling.divide(progress)
    basis = np.empty((0, series.date_count))
    components, centres = [], []
    search = BasePoints(series, response or series, criterion == "correlation")
    for number in range(count):
        best, score = search.best(basis, progress.share(number, count + 1))
        if score < covariance.EXHAUSTED:
            break
        component = series.column(best)
        components.append(project_out(basis, component - component.mean()))
        centres.append(Centres(np.array([best]), np.array([1]), np.array([1.0])))
        basis = np.vstack([basis, components[-1] / np.linalg.norm(components[-1])])
    del search  # its matrix makes room for the resamples
    report_shortfall(len(components), count, progress)
    last, found = progress.share(count, count + 1), np.column_stack(components)
    modes = replace(modes_of(series, found, "EOT", progress=last), centres=centres)
    if resampling.count:
        targets = Thinned.of(
            response or series, _at_most(_REFIT_TARGETS, series.date_count), last.still()
        )
        refit = partial(_refit, max(len(centres), SOUGHT), criterion == "correlation", targets)
        fewer = replace(resampling, rounds=min(resampling.rounds, _MOST_ROUNDS))
        modes = with_stability(modes, refit, fewer, testing)
    if response is None:
        return modes
    other = modes_of(response, found, "EOT", progress=last.still())
    explained = LoadingMap(response, other.loadings, other.correlations, -1, -lag or None)
    return replace(modes, variance_percent=other.variance_percent, response=explained)


def _at_most(cells: int, dates: int) -> int:
    """Fewer for long records. It is fixed, so that the memory budget changes no result."""
    return min(cells, max(_REFIT_VALUES // dates, 200))


def _refit(count: int, unit: bool, targets: Thinned, refits: Refits) -> list[np.ndarray]:
    """Each resample's base points, from the products of a few candidates with a few targets."""
    candidates = refits.cells.fewer(_at_most(_REFIT_CANDIDATES, len(targets.values))).values
    bases = [
        _base_points(count, unit, candidates, targets, roots.astype(np.float32))
        for roots in refits.progress.each(list(refits.roots))
    ]
    return [candidates[:, columns].T.astype(np.float64) for columns in zip(*bases)]


def _base_points(
    count: int, unit: bool, candidates: np.ndarray, targets: Thinned, roots: np.ndarray
) -> list[int]:
    """A few targets shortlist the candidates. All decide, as distant rivals can nearly tie."""
    drawn, few = roots > 0, spread_over(len(targets.weights), _SCREENING_TARGETS)
    basis = (roots[drawn] / np.linalg.norm(roots))[None]
    x, y = (
        project_out(basis, one[drawn] * roots[drawn, None]) for one in (candidates, targets.values)
    )
    cross, left = product(x.T, y[:, few]), [column_squares(x), column_squares(y)]
    floors, bases = [SPENT_IN_REFITS * one for one in left], []

    def scores(products: np.ndarray, weights: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return safe_divide(product(weights.astype(np.float32), np.square(products).T), lengths, 0.0)

    for _ in range(count):
        x_left, y_left = (one * (one > floor) for one, floor in zip(left, floors))
        weights = safe_divide(targets.weights, y_left, 0.0) if unit else targets.weights
        short = np.argsort(-scores(cross, weights[few], x_left), kind="stable")[:_SHORTLIST]
        own = project_out(basis, x[:, short])
        best = scores(product(own.T, y), weights, x_left[short]).argmax()
        bases.append(int(short[best]))
        basis = np.vstack([basis, own[:, best] / (np.linalg.norm(own[:, best]) or 1)])
        along = [product(basis[-1], one) for one in (x, y)]
        cross -= product(along[0][:, None], along[1][None, few])
        left = [one - gone**2 for one, gone in zip(left, along)]
    return bases


def _in_step(series: Series, response: Series, lag: int) -> bool:
    """Whether each row of one already goes with the same row of the other."""
    names = response.field.name, series.field.name
    rows = Join(response.timeline, series.timeline, names, [lag]).rows([lag])[0]
    if np.array_equal(rows, np.arange(series.date_count)):
        return True
    if any(one.copy for one in series.members):
        raise TeleconnectError(
            "Lagged copies need a `response` on their own dates. Cut it to those."
        )
    return False
