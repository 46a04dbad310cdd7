import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import gamma, mannwhitneyu, norm

from support import outlooks
from support.outlooks import every_year, linked, predicted
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.methods.outlook.model import METHODS
from teleconnect.core.methods.outlook.pairing import Pairing
from teleconnect.core.timeline import Timeline
from teleconnect.reports.terciles import likeliest
from teleconnect.results.findings.outlook import Inputs
from teleconnect.results.findings.outlook_warnings import warnings


def with_gaps(values, share, seed=0):
    """In every other cell."""
    gaps = np.random.default_rng(seed).random(values.shape) < share
    return np.where(gaps & (np.arange(values.shape[1]) % 2 == 0), np.nan, values)


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("method", METHODS)
def test_hindcasts_and_the_forecast_equal_a_refit_of_every_fold(method, gaps):
    x, y = linked(years=25, targets=6)
    x += np.outer(np.arange(25), np.linspace(-0.2, 0.4, 40))
    y += np.outer(np.arange(25), np.linspace(0, 0.12, 6))
    x, y, weights = with_gaps(x, gaps), with_gaps(y[:-1], gaps), np.linspace(1, 3, 40)
    options = {"count": 2, "eofs": 4, "target_eofs": 3, "top_percent": 10, "only_skilful": False}
    found = predicted(x, y, None, weights, 4, method=method, **options)
    weights_of_trend = every_year(found).trend_weights[0]
    assert {0, 1} < set(weights_of_trend.ravel())
    expected = []
    for row in range(25):
        train, scores, at = outlooks.fold(x, y, row, method, weights, 2, 5, (4, 3), 10)
        cells = zip(y.T, weights_of_trend[row])
        expected.append([outlooks.hindcast(scores, cell, at, train, row, w) for cell, w in cells])
    assert_allclose(found.maps("hindcasts"), expected[:-1], atol=1e-5)
    fitted = ~found.flags("trend_only")
    anomalies = expected[-1] - np.nanmean(y, 0)
    assert fitted.sum() > 3
    assert_allclose(found.maps("forecast")[0, fitted], anomalies[fitted], atol=1e-5)


@pytest.mark.parametrize(("gaps", "digits"), [(0, 9), (0.1, 9), (0, 1), (0.1, 1)])
def test_probabilities_and_scores_equal_literal_ones(gaps, digits):
    x, y = linked(years=24, targets=2)
    y += np.outer(np.arange(24), [0.05, 0.08])
    y = with_gaps(y, gaps).round(digits)
    found = predicted(x, y, 1990, only_skilful=False)
    folds = [outlooks.fold(x, y, row, "pcr", 1) for row in range(24)]
    for cell, own in enumerate(y.T):
        rows = [
            outlooks.probabilities(scores, own[train], at, train, row)
            for row, (train, scores, at) in enumerate(folds)
        ]
        of_trend = [
            outlooks.probabilities(None, own[train], None, train, row)[0]
            for row, (train, *_) in enumerate(folds)
        ]
        assert_allclose(every_year(found).probabilities[1, :, :, cell].T, of_trend, atol=1e-5)
        given, chances, edges = map(np.array, zip(*rows))
        assert_allclose(every_year(found).probabilities[0, :, :, cell].T, given, atol=1e-5)
        below, above = 100 * given[9]
        assert_allclose(
            found.maps("probabilities")[:, cell], [below, 100 - below - above, above], 1e-4
        )
        has, hindcasts = ~np.isnan(own), found.maps("hindcasts")[:, cell]
        was = np.column_stack([own < edges[:, 0], own > edges[:, 1]])[has]
        normals = np.array([np.nanmean(own[train]) for train, *_ in folds])
        expected = [
            np.corrcoef(hindcasts[has], own[has])[0, 1],
            1 - np.nansum((hindcasts - own) ** 2) / np.nansum((normals - own) ** 2),
            1 - ((given[has] - was) ** 2).sum() / ((chances[has] - was) ** 2).sum(),
            *(
                mannwhitneyu(p[e], p[~e], alternative="greater")[0] / e.sum() / (~e).sum()
                for p, e in zip(given[has].T.round(4), was.T)
            ),
        ]
        assert_allclose(found.maps("skill")[:, cell], expected, atol=1e-5)


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("method", METHODS)
def test_a_left_out_years_target_changes_nothing_in_that_year(method, gaps):
    x, y = linked(1, years=24)
    y += np.outer(np.arange(24), np.linspace(0, 0.1, 12))
    y = with_gaps(y, gaps)
    changed = y.copy()
    changed[8:13] += 50 * np.random.default_rng(0).standard_normal((5, 12))
    before, after = (every_year(predicted(x, one, method=method)) for one in (y, changed))
    for name in ("values", "normals", "probabilities", "climatology", "trend_weights"):
        assert_allclose(*(getattr(one, name)[..., 10, :] for one in (before, after)), atol=1e-6)
    assert np.abs(before.probabilities - after.probabilities)[0, :, 11].max() > 0.01


@pytest.mark.parametrize("method", METHODS)
def test_noise_has_no_skill_and_hardly_any_forecast(method):
    found = predicted(*linked(2, targets=1500, r=0), method=method)
    assert found.summary["rpss"] < 0 and found.summary["msss"] < 0 and not found.beats_chance
    shown = ~np.isnan(found.maps("probabilities")[0])
    assert shown.mean() < 0.06 and (found.maps("skill")[2][shown] > 0).all()
    assert_array_equal(shown, ~np.isnan(found.maps("forecast")[0]))


@pytest.mark.parametrize("method", ["pcr", "cca"])
@pytest.mark.parametrize("kind", ["gamma", "lognormal", "dry years"])
def test_skewed_rain_given_60_percent_happens_that_often(kind, method):
    total = 0
    for seed in range(4):
        x, y = linked(seed, years=40, targets=300, r=0.6)
        rain = {
            "gamma": gamma.ppf(norm.cdf(y - 5), 0.8),
            "lognormal": np.exp(y),
            "dry years": np.maximum(y - 4, 0) ** 2,
        }
        total += predicted(x, rain[kind], method=method).reliability[..., 55:65].sum(axis=-1)
    assert (total[:, 0] > 1000).all()
    happened = total[:, 2].sum() / total[:, 0].sum()
    assert 0.55 < happened < 0.65


def test_a_shared_trend_is_scored_as_such_and_earns_the_predictor_no_skill():
    x, y = linked(3, targets=300, r=0)
    rise = np.linspace(0, 6, 30)[:, None]
    found = predicted(x + 3 * rise, y + rise)
    assert found.summary["trend_rpss"] > found.summary["rpss"] > 0.2
    assert found.summary["skilful_percent"] < 10 and not found.beats_chance
    lines = [
        np.polyval(np.polyfit(own, (y + rise)[own, 0], 1), row)
        for row in range(30)
        for own in [np.flatnonzero(np.abs(np.arange(30) - row) > 2)]
    ]
    assert_allclose(every_year(found).values[1, :, 0], lines, 1e-6)


def test_a_predictor_beyond_all_experience_is_a_warning():
    x, y = linked()
    x[-1] = x[:-1].mean(axis=0)
    assert not warnings(predicted(x, y[:-1]), Inputs())
    x[-1] += 8 * (x[0] - x[-1])
    assert "extrapolation" in warnings(predicted(x, y[:-1]), Inputs())[0]
    x[-1] += 273.15
    with pytest.raises(TeleconnectError, match="same units"):
        predicted(x, y[:-1])


def test_a_desert_has_hindcasts_but_no_terciles():
    x, y = linked(targets=2)
    y[:, 0] = np.maximum(y[:, 0] - np.percentile(y[:, 0], 70), 0)
    found = predicted(x, y, only_skilful=False)
    assert np.isnan(found.maps("probabilities")).tolist() == [[True, False]] * 3
    assert not np.isnan(found.maps("hindcasts")).any()


@pytest.mark.parametrize("size", [1e-12, 1e12])
def test_units_do_not_matter(size):
    x, y = linked()
    for measure in ("skill", "probabilities", "p_value"):
        pair = predicted(x, y), predicted(x * size, y * size)
        assert_allclose(*(one.maps(measure) for one in pair), atol=1e-4)


def test_blocks_beyond_the_budget_go_to_disk_and_change_nothing():
    x, y = linked(years=20, cells=20_000, targets=10_000)
    expected = predicted(x, y[:, :50]).maps("skill")
    tracemalloc.start()
    found = predicted(x, y, width=5000, budget=128, retro=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.target.field.workspace.spilled_bytes > x.nbytes and peak < 20 * 2**20
    assert_allclose(found.maps("skill")[:, :50], expected, atol=1e-5)
    with pytest.raises(TeleconnectError, match="too small for an outlook on 400 years"):
        predicted(*linked(years=400), budget=128)


@pytest.mark.parametrize(
    ("first", "second", "joint", "words"),
    [
        ("JJA", "SON", False, ("Jun-Aug 2001", "Sep-Nov 2001")),
        ("SON", "DJF", False, ("Sep-Nov 2000", "Dec 2000-Feb 2001")),
        ("DJF", "MAM", True, ("Dec 2000-Feb 2001", "Mar-May 2001")),
        ("JAS", "SON", True, ("Jul-Sep 2000", "Sep-Nov 2001")),
        ("SON", "SON", False, ("Sep-Nov 2000", "Sep-Nov 2001")),
        ("SON", "SON", True, ("Sep-Nov 2001", "Sep-Nov 2001")),
    ],
)
def test_the_predictor_ends_before_the_target_starts(first, second, joint, words):
    sides = [
        Timeline.starting(f"{one} {year}", "year", 9)
        for one, year in ((first, 1996), (second, 2001))
    ]
    pairing = Pairing.of(*sides, joint=joint)
    rows = pairing.predictor_rows[0], pairing.target_rows[0]
    assert pairing.words(2001) == words == tuple(s.words(row) for s, row in zip(sides, rows))


@pytest.mark.parametrize("method", ["pcr", "cca", "sata"])
def test_odds_are_reliable_over_a_map_whose_links_run_from_none_to_strong(method):
    total = 0
    for seed in range(6):
        x, y = linked(seed, years=40, targets=300, r=np.linspace(0, 0.8, 300))
        total += predicted(x, np.exp(y), method=method).reliability[..., 55:65].sum(axis=(0, -1))
    assert total[0] > 2000 and 0.55 < total[2] / total[0] < 0.65


def test_a_place_with_few_hindcasts_has_no_scores():
    x, y = linked(years=20, targets=2)
    y[13:, 1] = np.nan  # only at its ends does the window leave ten years to fit on
    found = predicted(x, y, only_skilful=False)
    assert np.isfinite(every_year(found).values[0, :13, 1]).sum() == 2
    for measure in ("skill", "trend_skill"):
        assert np.isfinite(found.maps(measure)).tolist() == [[True, False]] * len(
            found.maps(measure)
        )
    assert found.summary["r"] == pytest.approx(found.maps("skill")[0, 0])


def test_even_odds_have_no_likeliest_third():
    found = predicted(*linked(targets=200, r=0), only_skilful=False)
    below, _, above = given = found.maps("probabilities")
    assert (below == above).sum() > 50 and (likeliest(given)[below == above] == 6).all()
    assert likeliest(given).all()  # 0 is only for cells without odds
