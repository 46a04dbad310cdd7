"""Testing a pair of coupled modes by shifting one field round in time. The test is ours.

A pair is chosen to covary, so it must be compared with the best pair that chance gives. A circular
shift breaks the link between the fields, and keeps each one's autocorrelation and patterns.

1. The earlier pairs are taken from both fields, which leaves X and Y (`remaining_fields`).
2. Each is split into its seasonal cycle, trend and steps T, as in `DeseasonDetrend.for_test`, and
   the residuals R. These are given the same variance at every time of year.
3. The pair (u, v) was fitted to XᵀY = TxᵀTy + RxᵀRy. It is judged by S = uᵀRxᵀRy v alone.
4. At each of n shifts, only Ry moves. A pair is fitted, and judged, in the same way.
5. p = (1 + the number of shifts whose S is as great) / (1 + n).

So a shared trend earns a pair nothing, and costs it nothing.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...decomposition.modes import orthonormal
from ...runtime.blocks import chunk_slices
from ...runtime.linalg import column_squares, product, safe_divide, unit_columns
from ...runtime.progress import SILENT, Progress
from ...stats.circular_shifts import evenly_spread_shifts
from ...stats.detrending import DeseasonDetrend
from ...stats.resampling import FEWEST_RESAMPLES
from ...timeline import Timeline

_TESTED_EOFS = 25  # of each field in the test of 'mca', and one more for each pair
_ROUNDING = 1e-9  # of a covariance
_NEGLIGIBLE_SIZE = 1e-6  # of a deviation or a singular value, relative to the whole


def remaining_fields(
    scores: np.ndarray, combinations: np.ndarray, canonical: bool
) -> list[np.ndarray]:
    """Step 1 for one field. For each pair, its series and then the rest of the field, as columns.

    That rest has lost this pair and the earlier ones.

    scores: (dates, EOFs). combinations: (EOFs, pairs), this field's side of the `Pairs`.
    canonical: whether the pairs are of 'cca', for which every EOF gets unit length.
    """
    if canonical:
        lengths = np.sqrt(column_squares(scores))
        combinations = combinations * lengths[:, None]
        scores = unit_columns(scores)
    else:
        # The pair may use no EOF that the shifts may not, or it would always win.
        eof_count = _TESTED_EOFS + combinations.shape[1]
        scores = scores[:, :eof_count]
        combinations = orthonormal(combinations[:eof_count]).T
    fields = []
    for combination in combinations.T:
        series = product(combination, scores.T)
        scores = scores - np.outer(series, combination)
        fields.append(np.column_stack([series, scores]))
    return fields


def shift_test_p(
    first_fields: Sequence[np.ndarray],
    second_fields: Sequence[np.ndarray],
    timeline: Timeline,
    canonical: bool,
    max_shifts: int,
    progress: Progress = SILENT,
) -> np.ndarray:
    """Steps 2 to 5: the p of each pair, (pairs,). All are NaN if there are too few shifts.

    first_fields, second_fields: X and Y for each pair, from `remaining_fields`.
    canonical: whether to compare correlations, and not covariances.
    """
    shifts = evenly_spread_shifts(timeline, max_shifts)
    p = np.full(len(first_fields), np.nan)
    if len(shifts) < FEWEST_RESAMPLES:
        progress.warn(
            f"There is no p: the test needs {FEWEST_RESAMPLES} shifts in time, and the record and "
            f"the resamples allow {len(shifts)}. Any of the pairs may be chance."
        )
        return p
    fields_by_pair = list(zip(first_fields, second_fields))
    for pair, (x, y) in enumerate(progress.each(fields_by_pair)):
        p[pair] = _pair_p(x, y, timeline, canonical, shifts, progress)
    return p


def _pair_p(
    x: np.ndarray,
    y: np.ndarray,
    timeline: Timeline,
    canonical: bool,
    shifts: np.ndarray,
    progress: Progress,
) -> float:
    """The p of the pair whose two series are the first columns of `x` and `y`.

    It keeps a running count, and does not call `monte_carlo_p`, as most shifts never get an S.
    """
    detrend = DeseasonDetrend.for_test(timeline, x[:, :1])
    x_trend, x_residuals = _trend_and_residuals(detrend, x, canonical)
    y_trend, y_residuals = _trend_and_residuals(detrend, y, canonical)
    trend_products = product(x_trend.T, y_trend)
    # A shift that ties with the observed S but for rounding counts as reaching it.
    observed = (1 - _ROUNDING) * x_residuals[:, 0] @ y_residuals[:, 0]
    if observed <= _ROUNDING * abs(trend_products[0, 0]):  # it has at most its trend in common
        return 1.0

    date_count = len(y)
    y_twice = np.vstack([y_residuals, y_residuals])  # any circular shift is a slice of this
    reaching = 1  # the unshifted pair
    for chunk in chunk_slices(len(shifts), trend_products.size):
        progress.check()
        shifted_products = [
            product(x_residuals.T, y_twice[shift : shift + date_count]) for shift in shifts[chunk]
        ]
        reaching += _count_reaching(observed, trend_products, np.array(shifted_products))
    return reaching / (len(shifts) + 1)


def _count_reaching(
    observed: float, trend_products: np.ndarray, shifted_products: np.ndarray
) -> int:
    """How many shifts have S = uᵀM v ≥ `observed`, for the leading singular vectors of F + M.

    trend_products: F = TxᵀTy. shifted_products: M = RxᵀRy at each shift, (shifts, ...).
    """
    # The Frobenius norm of M bounds S, and costs far less.
    bounds = np.linalg.norm(shifted_products, axis=(1, 2))
    candidates = shifted_products[bounds >= observed]
    u, _, v = np.linalg.svd(trend_products + candidates, full_matrices=False)
    statistics = np.einsum("si,sij,sj->s", u[:, :, 0], candidates, v[:, 0])
    return int(np.count_nonzero(statistics >= observed))


def _trend_and_residuals(
    detrend: DeseasonDetrend, values: np.ndarray, canonical: bool
) -> list[np.ndarray]:
    """Step 2: T and R, each (dates, columns). If `canonical`, TᵀT + RᵀR is made the identity."""
    residuals = detrend(values)
    stacked = np.vstack([values - residuals, _equalise_seasons(detrend, residuals)])
    if canonical:
        stacked = _whiten(stacked)
    return np.split(stacked, 2)


def _equalise_seasons(detrend: DeseasonDetrend, residuals: np.ndarray) -> np.ndarray:
    """Give the residuals the same variance at every time of year, and as much in all as before.

    Otherwise two fields that both vary most in winter would covary most when they are not shifted.
    Unlike with `DeseasonDetrend.relative_deviations`, all the columns share one deviation for each
    time of year, so that the field keeps its patterns.
    """
    cycle = detrend.cycle
    column_deviations = cycle.deviations(residuals, None)
    field_deviations = np.sqrt(column_squares(column_deviations.T))
    by_date = field_deviations[cycle.index, None]
    varies = by_date > _NEGLIGIBLE_SIZE * by_date.max()
    equalised = safe_divide(residuals * varies, by_date, 0.0)
    scale = safe_divide(np.linalg.norm(residuals), np.linalg.norm(equalised), 0.0)
    return equalised * scale


def _whiten(values: np.ndarray) -> np.ndarray:
    """An orthonormal basis of the columns, which starts with the first of them."""
    first = values[:, :1]
    first = safe_divide(first, np.linalg.norm(first, axis=0), 0.0)
    remainder = values - first * (first.T @ values)
    others, singular_values, _ = np.linalg.svd(remainder, full_matrices=False)
    has_variance = singular_values > _NEGLIGIBLE_SIZE * np.linalg.norm(values)
    return np.hstack([first, others[:, has_variance]])
