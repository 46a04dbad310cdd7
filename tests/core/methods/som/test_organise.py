"""Training and measuring a SOM, against the same on the full maps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import literal
from support.arrays import WEIGHTS, anomalies
from teleconnect.core.methods.som.embedding import Embedding
from teleconnect.core.methods.som.lattice import NEIGHBOURHOODS, Lattice
from teleconnect.core.methods.som.maps import CorrelationMaps
from teleconnect.core.methods.som.organise import SomSettings, organise
from teleconnect.core.methods.som.training import train_batch
from teleconnect.core.runtime.progress import SILENT

W = WEIGHTS / WEIGHTS.mean()
KERNELS = {
    "epanechnikov": (2, lambda d: np.maximum(1 - d**2, 0)),
    "gaussian": (0.85, lambda d: np.exp(-(d**2) / 2)),
    "bubble": (1.5, lambda d: 1.0 * (d <= 1)),
}


def hexagon_distances(rows, columns):
    places = np.array([c + r % 2 / 2 + 1j * r * 3**0.5 / 2 for r, c in np.ndindex(rows, columns)])
    return np.abs(places[:, None] - places)


@pytest.mark.parametrize("neighbourhood", NEIGHBOURHOODS)
def test_batch_training_is_that_of_the_full_maps(neighbourhood):
    series, x = anomalies(width=10)
    maps, full, first = CorrelationMaps.of(series), np.corrcoef(x.T), np.arange(0, 72, 4)
    embedding = Embedding(maps, SILENT)
    points = train_batch(
        embedding, embedding.points(first), Lattice(3, 6), neighbourhood, 6, SILENT
    )
    last, kernel = KERNELS[neighbourhood]
    radii = [*np.geomspace(last * 6 / 4, last, 5), last]
    influences = [kernel(hexagon_distances(3, 6) / radius) for radius in radii]
    wanted = literal.batch_som(full, full[first], W, influences)
    assert_allclose(maps.draw(embedding.vectors(points)), wanted, atol=1e-4)


@pytest.mark.parametrize("width", [5, None])
def test_a_som_is_measured_on_the_full_maps(width):
    series, x = anomalies(width=width)
    maps, full = CorrelationMaps.of(series), np.corrcoef(x.T)
    som = organise(maps, SomSettings(Lattice(4, 5), 4, epochs=8))
    found, distances = som.assignment, literal.map_distances(full, maps.draw(som.prototypes), W)
    best, second = distances.argsort(axis=1)[:, :2].T
    assert found.units.tolist() == best.tolist()
    assert_allclose(som.quantisation_error, distances.min(axis=1) @ W / 72, rtol=1e-4)
    assert_allclose(som.topographic_error, (hexagon_distances(4, 5)[best, second] > 1.01) @ W / 72)
    patterns = literal.mean_maps(full, found.clusters, 4, W)
    assert_allclose(maps.draw(som.cluster_means), patterns, atol=1e-5)
    shares = [100 * W[found.clusters == cluster].sum() / 72 for cluster in range(4)]
    assert_allclose(found.frequency_percent, shares)
    assert shares == sorted(shares, reverse=True)


def test_units_with_no_hits_form_no_cluster_of_their_own():
    som = organise(CorrelationMaps.of(anomalies()[0]), SomSettings(Lattice(12, 12), 30, epochs=8))
    assert som.assignment.count == 30 and som.assignment.hits.all()
