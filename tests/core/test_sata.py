"""SATA against the paper's steps, written out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import literal
from support.arrays import WEIGHTS, anomalies, cells, partial_loadings
from support.clouds import observed_loadings, observed_variance
from teleconnect.core.decomposition import covariance
from teleconnect.core.runtime.progress import Progress
from teleconnect.core.sata import sata
from teleconnect.core.series import Series


@pytest.mark.parametrize("width", [5, None])
@pytest.mark.parametrize("percent, gaps", [(0.5, 0), (12, 0), (30, 0.05)])
def test_it_follows_the_paper_in_blocks_of_any_size(percent, gaps, width):
    series, x = anomalies(gaps=gaps, width=width)
    modes, (wanted, _) = sata(series, 4, percent), literal.sata(x, WEIGHTS, 4, percent)
    assert_allclose(modes.components, wanted, atol=1e-4)
    x[np.isnan(cells(gaps=gaps))] = np.nan
    assert_allclose(modes.loadings, observed_loadings(x, wanted, partial_loadings), atol=1e-4)
    assert_allclose(modes.variance_percent, observed_variance(x, wanted, WEIGHTS), atol=1e-3)


def test_a_long_series_gives_the_same_without_its_matrix(monkeypatch):
    monkeypatch.setattr(covariance, "MOST_DATES_HELD", 10)
    series, x = anomalies(width=20)
    assert_allclose(sata(series, 3, 12).components, literal.sata(x, WEIGHTS, 3, 12)[0], atol=1e-4)


def test_centres_have_their_correlation_with_the_hidden_vector_and_their_phase():
    series, x = anomalies()
    modes = sata(series, 1, 30)
    columns, phase, r = modes.centres[0]
    hidden = np.linalg.svd(x * np.sqrt(WEIGHTS), full_matrices=False)[0][:, 0]
    hidden *= np.sign(hidden @ modes.components[:, 0])
    assert_allclose(r, literal.correlations(hidden, x[:, columns]), atol=1e-5)
    assert (phase == np.sign(r)).all()
    opposite = 100 * WEIGHTS[columns][r < 0].sum() / WEIGHTS[columns].sum()
    assert 0 < opposite < 50
    assert_allclose(modes.details["opposite_percent"], [opposite])


def test_it_stops_with_a_warning_when_the_variance_is_used_up():
    values = cells()[:, :2] @ np.random.default_rng(0).standard_normal((2, 20))
    warnings = []
    modes = sata(Series.from_array(values), 5, progress=Progress(warn=warnings.append))
    assert_allclose(modes.variance_percent.sum(), 100, atol=1e-3)
    assert modes.names == ["SC1", "SC2"] and "Only 2 of the 5" in warnings[0]


def test_a_cell_that_is_used_up_is_no_centre_of_a_later_component():
    a, b, c = np.random.default_rng(0).standard_normal((3, 96))
    values = np.column_stack([a + b / 2, a - b / 2, a + 2e-3 * c])
    modes = sata(Series.from_array(values), 2, 100)
    assert [centres.columns.tolist() for centres in modes.centres] == [[0, 1, 2], [0, 1]]
