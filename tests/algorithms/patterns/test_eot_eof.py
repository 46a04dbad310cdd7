import numpy as np
import pytest
from eofs.standard import Eof
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar

from support import literal
from support.fields import area_weights, climate
from support.files import read, write_tif
from teleconnect.core.decomposition import covariance
from teleconnect.core.eof import eof
from teleconnect.core.eot import eot
from teleconnect.core.series import Series


@pytest.mark.parametrize("most_dates_held", [2000, 0])
@pytest.mark.parametrize("own_response", [True, False])
@pytest.mark.parametrize("criterion", ["correlation", "variance"])
def test_eot_picks_the_base_points_of_a_brute_force_search(
    monkeypatch, criterion, own_response, most_dates_held
):
    monkeypatch.setattr(covariance, "MOST_DATES_HELD", most_dates_held)
    x = literal.prepare(climate(1, 60, 4, 8), "anomalies")
    y = x if own_response else literal.prepare(climate(2, 60, 4, 8), "anomalies")
    weights = area_weights(4, 8)
    series, response = (Series.from_array(v, weights=weights, width=9) for v in (x, y))
    modes = eot(series, 4, criterion, None if own_response else response)
    assert [c.columns[0] for c in modes.centres] == literal.eot(x, y, weights, 4, criterion)
    others = np.setdiff1d(np.arange(32), [c.columns[0] for c in modes.centres])
    assert_allclose(
        modes.loadings[:, others], literal.partial_r(x[:, others], modes.components), atol=1e-5
    )


def test_eot_maps_the_response_on_its_own_grid(run, tmp_path):
    rain = climate(2, rows=3, columns=4)
    stacks = {
        "INPUT": write_tif(tmp_path / "a.tif", climate(1)),
        "RESPONSE": write_tif(tmp_path / "b.tif", rain),
    }
    result = run("eot", "COMPONENTS RESPONSE_LOADINGS REPORT", COUNT=3, **stacks)
    expected = literal.partial_r(literal.prepare(rain, "standardized"), result.series("COMPONENTS"))
    assert_allclose(read(result["RESPONSE_LOADINGS"]).flat, expected, atol=1e-5)


def test_eof_matches_the_eofs_package(run, tmp_path):
    values = climate(3)
    result = run(
        "eof", "LOADINGS COMPONENTS SUMMARY", INPUT=write_tif(tmp_path / "in.tif", values), COUNT=5
    )
    solver = Eof(literal.prepare(values, "anomalies"), weights=np.sqrt(area_weights()), ddof=0)
    loadings, expected = read(result["LOADINGS"]).flat, solver.eofsAsCorrelation(5)
    signs = np.sign(expected[np.arange(5), np.abs(expected).argmax(axis=1)])
    assert_allclose(loadings, expected * signs[:, None], atol=1e-4)
    assert_allclose(result.series("COMPONENTS"), solver.pcs(1, 5) * signs, atol=1e-4)
    assert_allclose(
        result.column("SUMMARY", "variance_percent"), 100 * solver.varianceFraction(5), rtol=1e-5
    )
    plain = 100 * solver.northTest(5, True)
    assert (result.column("SUMMARY", "north_error_percent") >= 0.999 * np.sqrt(3) * plain).all()


def test_eof_of_a_long_series_needs_no_dates_by_dates_matrix(monkeypatch):
    series = Series.from_array(climate(4, 240), width=20)
    held = eof(series, 4)
    monkeypatch.setattr(covariance, "MOST_DATES_HELD", 0)
    assert_allclose(eof(series, 4).loadings, held.loadings, atol=1e-4)


def test_varimax_finds_the_angle_that_a_direct_search_finds():
    x, weights = literal.prepare(climate(5), "anomalies"), area_weights()
    series = Series.from_array(x, weights=weights)
    plain, rotated = eof(series, 2), eof(series, 2, "varimax")

    def simplicity(loadings):
        squares = loadings.astype(float) ** 2 / (loadings.astype(float) ** 2).sum(axis=0)
        return sum(np.cov(row, aweights=weights, ddof=0) for row in squares)

    def turned(angle):
        return -simplicity(
            np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
            @ plain.loadings
        )

    best = min(minimize_scalar(turned, bounds=(a, a + 0.8), method="bounded").fun for a in (0, 0.8))
    assert simplicity(rotated.loadings) == pytest.approx(-best, rel=1e-6)
    assert_allclose(np.corrcoef(rotated.components.T), np.eye(2), atol=1e-6)
    assert_allclose(
        rotated.loadings[0], literal.correlations(rotated.components[:, 0], x), atol=1e-5
    )
    assert rotated.variance_percent.sum() == pytest.approx(plain.variance_percent.sum(), rel=1e-5)
