"""T-mode, lagged copies and a lagged response, against their literal versions."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import literal
from support.arrays import signed_like
from support.fields import area_weights, climate
from support.files import months, read, write_tif
from teleconnect.core.decomposition.stability import Resampling
from teleconnect.core.methods.tmode import eof_t, sata_t
from teleconnect.core.series import Series

VALUES, SHARES = climate(4, 120), area_weights() / area_weights().sum()
QUICK = {"COUNT": 3, "RESAMPLES": 0}


@pytest.fixture
def stack(tmp_path):
    return write_tif(tmp_path / "in.tif", VALUES)


def images(x):
    """(cells, dates), standardised over the area."""
    x = x.T - SHARES @ x.T
    return x / np.sqrt(SHARES @ x**2)


def without(values, maps, shares=SHARES):
    design, roots = np.column_stack([np.ones(len(maps)), maps]), np.sqrt(shares)[:, None]
    return values - design @ np.linalg.lstsq(design * roots, values * roots, rcond=None)[0]


def area_r(one, values, shares=SHARES):
    return (shares * one) @ values / np.sqrt((shares @ one**2) * (shares @ values**2))


@pytest.mark.parametrize("preparation", ["standardized", "none"])
def test_t_mode_sata_equals_the_five_steps_on_images(run, stack, preparation):
    left = z = images(literal.prepare(VALUES, preparation))
    maps = []
    for _ in range(3):
        r = area_r(left @ np.linalg.svd(left * np.sqrt(SHARES)[:, None])[2][0], left)
        top = np.argsort(-(r**2))[:9]
        maps.append((left[:, top] * np.sign(r[top]) * np.sign(np.sign(r[top]).sum())).mean(axis=1))
        left = without(left, maps[-1])
    maps, options = np.transpose(maps), {"TOP_PERCENT": 7.5, "PREPROCESS": preparation, **QUICK}
    outputs = "LOADINGS COMPONENTS RESIDUALS SUMMARY CORRELATIONS CENTRES"
    found = run("sata", outputs, INPUT=stack, ORIENTATION="T", **options)
    assert_allclose(read(found["LOADINGS"]).flat, maps.T, atol=1e-4)
    assert_allclose(read(found["RESIDUALS"]).flat, left.T, atol=1e-4)
    others = [np.delete(maps, k, axis=1) for k in range(3)]
    partial = [area_r(one, without(z, rest)) for one, rest in zip(maps.T, others)]
    assert_allclose(found.series("COMPONENTS").T, partial, atol=1e-4)
    variances = [100 * np.mean(area_r(one, z) ** 2) for one in maps.T]
    assert_allclose(found.column("SUMMARY", "variance_percent"), variances, atol=1e-3)
    plain = literal.correlations(partial[0], literal.prepare(VALUES, preparation))
    assert_allclose(read(found["CORRELATIONS"]).flat[0], plain, atol=1e-4)


def test_t_mode_eof_equals_the_svd_and_varimax_keeps_its_span(run, stack):
    z = images(literal.prepare(VALUES, "anomalies"))
    _, sizes, right = np.linalg.svd(z * np.sqrt(SHARES)[:, None])
    maps, given = z @ right[:3].T / sizes[:3], {"INPUT": stack, "ORIENTATION": "T", **QUICK}
    found = run("eof", "LOADINGS COMPONENTS REPORT", **given)
    own = read(found["LOADINGS"]).flat.T
    assert_allclose(signed_like(own, maps), maps, atol=1e-4)
    assert_allclose(found.series("COMPONENTS").T, [area_r(one, z) for one in own.T], atol=1e-4)
    assert "image most like EOF1" in Path(found["REPORT"]).read_text("utf-8")
    turned = run("eof", "LOADINGS COMPONENTS", ROTATION="varimax", **given)
    assert_allclose(without(read(turned["LOADINGS"]).flat.T, maps), 0, atol=1e-4)
    plain, simple = (one.series("COMPONENTS") ** 2 for one in (found, turned))
    spreads = [(one / one.sum(axis=1)[:, None]).var(axis=0).sum() for one in (plain, simple)]
    assert spreads[1] > spreads[0]


def test_t_mode_loadings_use_the_observed_cells_of_each_date():
    values = climate(1, 60, gaps=0.2).reshape(60, -1) - 280.0
    modes = eof_t(Series.from_array(values, weights=SHARES, width=20), 2)
    for image, found in zip(values, modes.components):
        seen = ~np.isnan(image)
        for one, r in zip(modes.loadings, found):
            matrix = np.cov(image[seen], one[seen], aweights=SHARES[seen])
            assert r == pytest.approx(matrix[0, 1] / np.sqrt(matrix[0, 0] * matrix[1, 1]), abs=1e-4)


@pytest.mark.parametrize("method", [sata_t, eof_t])
def test_a_map_that_recurs_is_robust_and_one_event_is_not(method):
    random = np.random.default_rng(0)
    values, patterns = random.standard_normal((120, 300)), random.standard_normal((2, 300))
    values += np.outer(random.standard_normal(120), patterns[0])
    values[50:56] += 9 * patterns[1]
    modes = method(Series.from_array(values), 3, resampling=Resampling(30))
    assert abs(np.corrcoef(modes.loadings[1], patterns[1])[0, 1]) > 0.9
    assert modes.robust.tolist() == [1, 0, 0]


def embedded(x, rows, lags):
    return literal.centred(np.hstack([x[rows - lag] for lag in lags]))


@pytest.mark.parametrize("chosen", ["", "DJF"])
def test_eof_with_lags_equals_the_svd_of_the_copies(run, stack, chosen):
    rows, lags = np.arange(4, 118), [0, 4, -2]
    rows = rows[np.isin(rows % 12, [11, 0, 1])] if chosen else rows
    x = embedded(literal.prepare(VALUES, "anomalies"), rows, lags)
    wanted = np.linalg.svd(x * np.sqrt(np.tile(SHARES, 3)))[0][:, :3] * np.sqrt(len(rows))
    found = run("eof", "COMPONENTS LOADINGS", INPUT=stack, LAG="0,4,-2", MONTHS=chosen, **QUICK)
    own, loadings = found.series("COMPONENTS"), read(found["LOADINGS"])
    assert found.texts("COMPONENTS", "date") == [months(120)[row] for row in rows]
    assert_allclose(signed_like(own, wanted), wanted, atol=1e-3)
    assert loadings.names[2:4] == ["EOF1, lag -2", "EOF2, lag 0"]
    assert_allclose(loadings.flat.reshape(3, -1), literal.correlation_maps(own, x), atol=1e-4)


def test_extended_sata_with_lags_equals_sata_of_the_copies(run, stack, tmp_path):
    second, rows = climate(5, 120), np.arange(3, 120)
    x = np.hstack(
        [embedded(literal.prepare(v, "standardized"), rows, [0, 3]) for v in (VALUES, second)]
    )
    wanted, left = literal.sata(x, np.tile(SHARES, 4), 3, 10)
    given = {"INPUTS": [stack, write_tif(tmp_path / "b.tif", second)], "TOP_PERCENT": 10, **QUICK}
    found = run("extendedsata", "COMPONENTS LOADINGS CENTRES RESIDUALS", LAG="0,3", **given)
    assert_allclose(found.series("COMPONENTS"), wanted, atol=1e-4)
    loadings = np.hstack([read(path).flat.reshape(3, -1) for path in found["ALL_LOADINGS"]])
    assert_allclose(loadings, literal.partial_r(x, wanted), atol=1e-3)
    assert_allclose(read(found["RESIDUALS"]).flat, left[:, :72], atol=1e-3)
    assert set(found.texts("CENTRES", "lag")) == {"0", "3"}


@pytest.mark.parametrize("method", ["eof", "extendedsata"])
def test_a_planted_wave_travels_from_lag_to_lag(run, tmp_path, method):
    time, east = np.ogrid[:240, :12]
    wave = np.cos(2 * np.pi * (east / 12 - time / 17))[:, None]
    values = wave + 0.5 * np.random.default_rng(0).standard_normal((240, 6, 12))
    path = write_tif(tmp_path / "wave.tif", values)
    given = {"INPUT": path} if method == "eof" else {"INPUTS": [path], "TOP_PERCENT": 5}
    found = run(method, "CORRELATIONS SUMMARY REPORT", LAG="0,2,4", COUNT=2, **given)
    crests = np.fft.rfft(read(found["CORRELATIONS"]).values.mean(axis=1))[:, 1].reshape(2, 3)
    assert_allclose(np.angle(crests[:, 1:] / crests[:, :-1]), 2 * np.pi * 2 / 17, atol=0.05)
    assert abs(np.angle(crests[0, 0] / crests[1, 0])) == pytest.approx(np.pi / 2, abs=0.1)
    assert found.column("SUMMARY", "robust").tolist() == [1, 1]
    assert "from 4 months earlier to the same date" in Path(found["REPORT"]).read_text("utf-8")


@pytest.mark.parametrize(
    ("lag", "own", "chosen"), [(5, True, ""), (-2, False, ""), (3, True, "SON")]
)
def test_eot_explains_a_lagged_response(run, stack, tmp_path, lag, own, chosen):
    response, rows = climate(6, 120) if own else VALUES, np.arange(max(-lag, 0), 120 - max(lag, 0))
    rows = rows[np.isin(rows % 12, [8, 9, 10])] if chosen else rows
    x = literal.prepare(VALUES[rows], "standardized", time=rows)
    y = literal.prepare(response[rows + lag], "standardized", time=rows + lag)
    given = {"RESPONSE": write_tif(tmp_path / "b.tif", response)} if own else {}
    outputs = "COMPONENTS RESPONSE_LOADINGS SUMMARY"
    found = run("eot", outputs, INPUT=stack, LAG=lag, MONTHS=chosen, **given, **QUICK)
    east, north = (found.column("SUMMARY", axis) for axis in "xy")
    bases = ((90 - north) // 30 * 12 + (east + 180) // 30).tolist()
    assert bases == literal.eot(x, y, SHARES, 3, "correlation")
    wanted = literal.partial_r(y, found.series("COMPONENTS"))
    assert_allclose(read(found["RESPONSE_LOADINGS"]).flat, wanted, atol=1e-4)


@pytest.mark.parametrize(
    ("method", "lag", "gaps", "chosen"),
    [("eof", "0,4,-2", 0, ""), ("eof", "3,6", 0.05, "DJF"), ("eot", 3, 0, "")],
)
def test_lagged_modes_can_be_projected(run, tmp_path, method, lag, gaps, chosen):
    values = climate(2, 120, gaps=gaps)
    values[np.isin(np.arange(120) % 12, [5, 6, 7]), 0, 0] = 0  # constant in one copy of DJF's
    path = write_tif(tmp_path / "a.tif", values)
    made = run(method, "MODES COMPONENTS LOADINGS", INPUT=path, LAG=lag, MONTHS=chosen, **QUICK)
    wanted, found = (
        made.series("COMPONENTS"),
        run("project", "OUTPUT", MODES=made["MODES"], INPUT=path),
    )
    assert_allclose(found.series("OUTPUT")[: len(wanted)], wanted, atol=1e-4)
    if method == "eof":
        one = write_tif(tmp_path / "one.tif", values[:1])
        assert "at the lags" in run.refusal("project", "OUTPUT", MODES=made["MODES"], INPUT=one)


@pytest.mark.parametrize(
    ("method", "output", "options", "words"),
    [
        ("eof", "SUMMARY", {"LAG": "0,3,3"}, "each lag once"),
        ("eof", "SUMMARY", {"LAG": "0,119"}, "shorter lags"),
        ("eof", "SUMMARY", {"LAG": "0,1", "ORIENTATION": "T"}, "takes no lags"),
        ("eot", "SUMMARY", {"LAG": 500}, "no date in common"),
        ("sata", "MODES", {"ORIENTATION": "T"}, "can't be saved"),
        ("sata", "SUMMARY", {"ORIENTATION": "T", "ENGINE": "tensorflow"}, "exact engine"),
        ("sata", "SUMMARY", {"ORIENTATION": "T", "EXTENT": "0,30,0,30"}, "at least 3 cells"),
    ],
)
def test_refusals(run, stack, method, output, options, words):
    assert words in run.refusal(method, output, INPUT=stack, **options)
