"""EOFs against the eofs package."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from support import literal
from support.arrays import WEIGHTS, anomalies, cells, explained, signed_like
from support.clouds import observed_loadings, plain_r
from teleconnect.core.decomposition import covariance
from teleconnect.core.eof import eof
from teleconnect.core.series import Series
from teleconnect.core.stats.effective_size import effective_sample_size


@pytest.mark.parametrize("width, held", [(None, 2000), (5, 2000), (20, 10)])
def test_it_matches_eofs_however_it_is_worked_out(monkeypatch, width, held):
    standard = pytest.importorskip("eofs.standard")
    monkeypatch.setattr(covariance, "MOST_DATES_HELD", held)
    series, x = anomalies(width=width)
    modes, peer = eof(series, 4), standard.Eof(x, weights=np.sqrt(WEIGHTS), ddof=0)
    assert_allclose(signed_like(peer.pcs(1, 4), modes.components), modes.components, atol=1e-4)
    assert_allclose(modes.variance_percent, 100 * peer.varianceFraction(4), atol=1e-3)
    worth = np.array(
        [effective_sample_size(one, modes.series.timeline) for one in modes.components.T]
    )
    years, by_month = len(x) / 12, (modes.components**2).reshape(-1, 12, 4).mean(axis=0)
    seasonal = np.mean((((years - 1) * by_month + 2) / (years + 1)) ** 2, axis=0)
    kurtosis = stats.kurtosis(modes.components, fisher=False)
    worth /= np.maximum(seasonal, (kurtosis - seasonal) / 2)
    errors = 100 * peer.northTest(4, True) * np.sqrt(3 * len(modes.components) / worth)
    assert_allclose(modes.details["north_error_percent"], errors, atol=1e-3)


@pytest.mark.parametrize("rotation", ["none", "varimax"])
def test_loadings_are_correlations_whose_largest_is_positive(rotation):
    series, x = anomalies(gaps=0.03)
    modes = eof(series, 6, rotation)
    x[np.isnan(cells(gaps=0.03))] = np.nan
    assert_allclose(modes.loadings, observed_loadings(x, modes.components, plain_r), atol=1e-5)
    assert (modes.loadings.max(axis=1) > -modes.loadings.min(axis=1)).all()


@pytest.mark.parametrize("rotation", ["none", "varimax"])
def test_partial_loadings_are_given_the_other_components(rotation):
    series, x = anomalies()
    modes = eof(series, 3, rotation, "partial correlation")
    assert_allclose(modes.loadings, literal.partial_r(x, modes.components), atol=1e-4)


def test_rotation_shares_out_the_same_variance_in_falling_order():
    series, x = anomalies()
    plain, turned = eof(series, 6), eof(series, 6, "varimax")
    assert_allclose(turned.components.T @ turned.components / 96, np.eye(6), atol=1e-6)
    assert_allclose(turned.variance_percent, explained(x, turned.components, WEIGHTS), atol=1e-3)
    assert_allclose(turned.variance_percent.sum(), plain.variance_percent.sum(), atol=1e-3)
    assert (np.diff(turned.variance_percent) < 0).all()
    assert np.isnan(turned.details["north_error_percent"]).all()


def test_a_cell_of_triple_weight_is_rotated_as_three_cells_would_be():
    x, copies = anomalies()[1], np.where(np.arange(72) < 20, 3, 1)
    found = eof(Series.from_array(x, weights=copies), 3, "varimax")
    wanted = eof(Series.from_array(np.repeat(x, copies, axis=1)), 3, "varimax")
    assert_allclose(found.components, wanted.components, atol=1e-3)


def test_there_are_no_more_components_than_independent_cells():
    x = anomalies()[1][:, [0, 1, 0, 1]]
    assert eof(Series.from_array(x), 4).names == ["EOF1", "EOF2"]


def test_the_bars_of_two_equal_skewed_modes_are_seldom_apart():
    """The variance of skewed values is less certain than North's rule for normal ones has it."""
    random = np.random.default_rng(0)
    apart = []
    for _ in range(150):
        signals = np.exp(0.8 * random.standard_normal((240, 2)))
        modes = eof(Series.from_array(np.repeat(signals, 3, axis=1)), 2)
        apart.append(np.ptp(modes.variance_percent) > modes.details["north_error_percent"].sum())
    assert np.mean(apart) < 0.08
