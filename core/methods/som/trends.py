"""Which regions of a SOM are held together by a trend, and not by a teleconnection."""

from __future__ import annotations

import numpy as np

from ...runtime.linalg import safe_divide
from ...runtime.progress import SILENT, Progress
from ...stats.slow_change import MOSTLY_PERCENT, slow_change
from .organise import Som


def pattern_trend_percent(
    som: Som, patterns: np.ndarray, progress: Progress = SILENT
) -> np.ndarray:
    """(clusters,): how much of each pattern is a trend that its region shares with other cells.

    A pattern is p = Zᵀv, with v the region's mean unit series. With s the `slow_change` of v, the
    trend's part of it is q = Zᵀs, and its share 100 Σ w p q / Σ w p², kept within 0 to 100.

    patterns: (clusters, a map's cells), NaN for a cluster with no hits, whose share is NaN too.
    """
    trends = slow_change(np.nan_to_num(som.cluster_means).T, som.maps.base.timeline)
    trend_patterns = som.maps.draw(trends.T, progress)
    weights = som.maps.target_weights
    along = np.einsum("ij,ij,j->i", patterns, trend_patterns, weights)
    squares = np.einsum("ij,ij,j->i", patterns, patterns, weights)
    percent = np.clip(100 * safe_divide(along, squares), 0, 100)
    if count := is_shared_trend(percent).sum():
        progress.warn(
            f"In {count} of {len(percent)} regions, the pattern is mostly a shared trend, and not "
            "a teleconnection. To remove a straight trend first, use `detrend`."
        )
    return percent


def is_shared_trend(trend_percent: np.ndarray) -> np.ndarray:
    """Flags the regions whose pattern is mostly trend."""
    return trend_percent.round() >= MOSTLY_PERCENT  # as it is shown
