"""Training on a sample of the base points, and then assigning them all."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import literal
from support.fields import area_weights, climate
from teleconnect.core.methods.som.lattice import Lattice
from teleconnect.core.methods.som.maps import CorrelationMaps
from teleconnect.core.methods.som.organise import SomSettings, organise
from teleconnect.core.series import Series
from teleconnect.core.stats.sampling import sample_weights


@pytest.mark.parametrize("lags", [[0], [1], [0, 2]])
def test_every_base_point_is_measured_on_its_whole_map(lags):
    x, areas = literal.prepare(climate(0, 48, 20, 32), "anomalies"), area_weights(20, 32)
    series, rows = Series.from_array(x, weights=areas, width=150), np.arange(48 - max(lags))
    maps = CorrelationMaps.side_by_side([series], "pearson", lags)
    settings = SomSettings(Lattice(3, 4), 4, epochs=8, sample=1)
    assert settings.sample_size(640) == 300
    som, weights = organise(maps, settings), np.tile(areas / areas.mean() / len(lags), len(lags))
    full = np.hstack([np.corrcoef(x[rows].T, x[rows + lag].T)[:640, 640:] for lag in lags])
    distances = literal.map_distances(full, maps.draw(som.prototypes), weights)
    best, second = distances.argsort(axis=1)[:, :2].T
    assert_array_equal(som.assignment.units, best)
    assert_allclose(som.errors, distances.min(axis=1), rtol=1e-4)
    apart = settings.lattice.distances[best, second] > 1.01
    assert som.topographic_error == pytest.approx(np.average(apart, weights=areas))
    assert_allclose(maps.draw(som.unit_means), literal.mean_maps(full, best, 12, areas), atol=1e-5)
    whole = organise(maps, replace(settings, sample=0))
    assert som.quantisation_error != whole.quantisation_error
    assert som.quantisation_error == pytest.approx(whole.quantisation_error, rel=0.03)


def test_each_cell_stands_for_its_own_weight_on_average():
    random = np.random.default_rng(0)
    weights = random.uniform(0.2, 3, 30)
    draws = np.array([sample_weights(weights, 10, random) for _ in range(3000)])
    assert_allclose(draws.sum(axis=1), weights.sum())
    assert_allclose(draws.mean(axis=0), weights, atol=0.15)
