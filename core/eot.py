"""Empirical orthogonal teleconnections (van den Dool et al. 2000), exact over all cells."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from .decomposition.base_point_refits import refit_base_points, thinned_targets
from .decomposition.base_points import BasePointSearch
from .decomposition.covariance import EXHAUSTED
from .decomposition.lagged import with_lagged_response
from .decomposition.modes import Centres, LoadingMap, Modes, modes_of, report_shortfall
from .decomposition.stability import (
    FEWEST_REFIT_COMPONENTS,
    UNTESTED,
    Resampling,
    check_arguments,
    with_stability,
)
from .errors import TeleconnectError, require_choice
from .runtime.linalg import project_out
from .runtime.progress import SILENT, Progress
from .series import Series
from .time.joins import Join

CRITERIA = ("correlation", "variance")
_MOST_ROUNDS = 5  # of resamples, as a refit takes five times as long as SATA's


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
    check_arguments(count, resampling, series, response)
    require_choice("criterion", criterion, CRITERIA)
    by_correlation = criterion == "correlation"
    if response is not None and response.field.name == series.field.name:
        response = response.renamed("the response")
    if response is None and lag:
        response = series
    if response is not None:
        series, response = _pair_dates(series, response, lag, progress.still())
    target = series if response is None else response

    progress, test_progress = resampling.divide(progress)
    components, centres = _find_components(series, target, count, by_correlation, progress)
    report_shortfall(len(centres), count, progress)
    progress = progress.share(count, count + 1)
    modes = modes_of(series, components, "EOT", progress=progress)
    modes = replace(modes, centres=centres)

    if resampling.count:
        targets = thinned_targets(target, progress.still())
        refit_count = max(len(centres), FEWEST_REFIT_COMPONENTS)
        refit = partial(refit_base_points, refit_count, by_correlation, targets)
        resampling = replace(resampling, rounds=min(resampling.rounds, _MOST_ROUNDS))
        modes = with_stability(modes, refit, resampling, test_progress)
    if response is None:
        return modes

    explained = modes_of(response, components, "EOT", progress=progress.still())
    response_map = LoadingMap(
        response, explained.loadings, explained.correlations, offset=-1, lag=-lag if lag else None
    )
    return replace(modes, variance_percent=explained.variance_percent, response=response_map)


def _find_components(
    series: Series, target: Series, count: int, by_correlation: bool, progress: Progress
) -> tuple[np.ndarray, list[Centres]]:
    """The components, (dates, k), that explain the `target`, and the base point of each."""
    search = BasePointSearch(series, target, by_correlation)
    basis = np.empty((0, series.date_count))
    components = []
    centres = []
    for number in range(count):
        column, score = search.best(basis, progress.share(number, count + 1))
        if score < EXHAUSTED:
            break
        values = series.column(column)
        component = project_out(basis, values - values.mean())
        components.append(component)
        centres.append(Centres(np.array([column]), phase=np.array([1]), r=np.array([1.0])))
        basis = np.vstack([basis, component / np.linalg.norm(component)])
    return np.column_stack(components), centres


def _pair_dates(
    series: Series, response: Series, lag: int, progress: Progress
) -> tuple[Series, Series]:
    """The two series, with each row of the `response` `lag` steps after that row of `series`.

    If their rows are not paired so already, both are prepared again on the dates that pair up.
    """
    names = (response.field.name, series.field.name)
    join = Join(response.timeline, series.timeline, names, [lag])
    rows = join.rows([lag])[0]
    if np.array_equal(rows, np.arange(series.date_count)):
        return series, response
    if any(member.copy for member in series.members):
        raise TeleconnectError(
            "Lagged copies need a `response` on their own dates. Cut it to those."
        )
    fields = [member.field for member in series.members or [series]]
    *members, response = with_lagged_response([*fields, response.field], lag, progress)
    if series.members:
        return Series.side_by_side(members), response
    return members[0], response
