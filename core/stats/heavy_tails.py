"""Taking the heavy tails from a series, so that one storm does not decide a test."""

from __future__ import annotations

import numpy as np

from ..runtime.linalg import safe_divide
from .cycle import valid_counts
from .detrending import NO_PRIOR, DeseasonDetrend
from .ranking import normal_scores

_HEAVY_KURTOSIS = 4.5  # a normal series has 3


def typical_sizes(residuals: np.ndarray, detrend: DeseasonDetrend) -> np.ndarray:
    """How large residuals usually are at each date's time of year, relative to all dates.

    It is the variance of sign(x) √|x| at that time of year. That is near the mean of |x|, and one
    storm sways it far less than it would a standard deviation. The measure is ours.

    residuals: x, (dates, series), as `detrend` left them. The result has that shape.
    """
    roots = np.sign(residuals) * np.sqrt(np.abs(residuals))
    return detrend.relative_deviations(roots, NO_PRIOR) ** 2


def has_heavy_tails(values: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
    """Flags the series whose kurtosis, n Σx⁴ / (Σx²)², is over 4.5. That limit is ours.

    values: x, (dates, series), which are assumed to have a mean of 0, and are 0 where not `valid`.

    >>> has_heavy_tails(np.column_stack([np.eye(8)[0], np.ones(8)])).tolist()
    [True, False]
    """
    counts = valid_counts(values, valid)
    fourth_moments = safe_divide(np.sum(values**4, axis=0), counts, 0.0)
    variances = safe_divide(np.sum(values**2, axis=0), counts, 0.0)
    return fourth_moments > _HEAVY_KURTOSIS * variances**2


def without_heavy_tails(
    residuals: np.ndarray, detrend: DeseasonDetrend, valid: np.ndarray | None = None
) -> np.ndarray:
    """The residuals, with normal scores in place of each series that has heavy tails.

    With a the `typical_sizes`, a series x for which x/a `has_heavy_tails` becomes

        detrend(a × normal scores of x/a).

    So it keeps its order within each time of year, and its seasonal change of size. This assumes
    that x/a has one distribution all the year round. The procedure is ours.

    residuals: (dates, series), as `detrend` left them, and 0 where not `valid`.
    """
    typical = typical_sizes(residuals, detrend)
    scaled = residuals / typical
    is_heavy = has_heavy_tails(scaled, valid)
    if not is_heavy.any():
        return residuals
    heavy = scaled[:, is_heavy]
    if valid is not None:
        valid = valid[:, is_heavy]
        heavy = np.where(valid, heavy, np.nan)
    scores = normal_scores(heavy) * typical[:, is_heavy]
    result = residuals.copy()
    result[:, is_heavy] = detrend(scores, valid)
    return result
