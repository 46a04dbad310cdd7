"""Correlation maps that are never held, against the maps themselves."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from scipy.stats import rankdata

from support import literal
from support.arrays import WEIGHTS, anomalies
from teleconnect.core.methods.som.embedding import Embedding
from teleconnect.core.methods.som.maps import CorrelationMaps
from teleconnect.core.runtime.progress import SILENT


@pytest.mark.parametrize("method, lag", [("pearson", 0), ("pearson", 2), ("spearman", 1)])
def test_means_and_distances_are_those_of_the_full_maps(method, lag):
    series, x = anomalies(width=10)
    sides = x[: 96 - lag], x[lag:]
    if method == "spearman":
        sides = [rankdata(side.astype(np.float32), axis=0) for side in sides]
    maps, full = CorrelationMaps.of(series, method, lag), np.corrcoef(*sides, False)[:72, 72:]
    groups = np.arange(72) // 20
    means = maps.draw(maps.group_means(groups, 5, SILENT))
    assert_allclose(means, literal.mean_maps(full, groups, 5, WEIGHTS), atol=1e-4)
    points = Embedding(maps, SILENT).points(np.arange(72))
    assert_allclose(pdist(points), pdist(full * np.sqrt(WEIGHTS / WEIGHTS.mean())), atol=2e-3)
