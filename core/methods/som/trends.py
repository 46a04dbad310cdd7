"""Which regions of a SOM are held together by a trend, and not by a teleconnection."""

from __future__ import annotations

import numpy as np

from ...runtime.linalg import safe_divide
from ...runtime.progress import SILENT, GraveWarning, Progress
from ...stats.slow_change import MOSTLY_PERCENT, slow_change
from .organise import Som


def pattern_trend_percent(
    som: Som, patterns: np.ndarray, progress: Progress = SILENT
) -> np.ndarray:
    """How much of each cluster's pattern is a trend that its region shares with other cells.

    A pattern is p = Zᵀv, with Z the cells at unit length and v the mean of the region's. With s the
    `slow_change` of v, the trend's part of the pattern is q = Zᵀs, and its percent is

        100 Σ w p q / Σ w p², held within 0 to 100.

    The measure is ours. It is of a map, where the kit's `trend_percent` is of a series' variance.
    A warning is given if any pattern is mostly trend.

    patterns: (clusters, a map's cells), NaN for a cluster with no hits.

    The result is (clusters,), and NaN for such a cluster too.
    """
    region_series = np.nan_to_num(som.cluster_means).T
    trends = slow_change(region_series, som.maps.base.timeline)
    trend_patterns = som.maps.draw(trends.T, progress)
    weights = som.maps.target_weights
    products = np.einsum("ij,ij,j->i", patterns, trend_patterns, weights)
    squares = np.einsum("ij,ij,j->i", patterns, patterns, weights)
    percent = np.clip(100 * safe_divide(products, squares), 0, 100)
    count = is_shared_trend(percent).sum()
    if count:
        progress.warn(
            GraveWarning(
                f"In {count} of {len(percent)} regions, the pattern is mostly a shared trend, and "
                "not a teleconnection. To remove a straight trend first, use `detrend`."
            )
        )
    return percent


def is_shared_trend(trend_percent: np.ndarray) -> np.ndarray:
    """Flag the regions whose pattern is mostly trend, by the rounded percent that a reader sees."""
    return trend_percent.round() >= MOSTLY_PERCENT
