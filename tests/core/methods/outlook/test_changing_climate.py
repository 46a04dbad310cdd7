"""Outlooks of targets and from predictors that have a trend, a curve or a step."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import outlooks
from support.outlooks import every_year, linked, predicted
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.methods.outlook.model import METHODS
from teleconnect.core.methods.outlook.significance import link_p
from teleconnect.results.findings.outlook import Inputs, findings
from teleconnect.results.findings.outlook_warnings import warnings

TIME = np.linspace(0, 1, 45)[:, None]
CHANGES = {"line": 5 * TIME, "curve": 6 * TIME**3, "step": 4.0 * (TIME > 0.6)}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("method", METHODS)
def test_a_warming_target_is_above_normal_even_in_a_cool_year_of_the_predictor(method, change):
    x, y = linked(4, years=45, targets=40, r=0.5)
    coolest = y.mean(axis=1).argsort()[8]
    x[-1] = x[coolest]
    result = predicted(x, (y + CHANGES[change])[:-1], method=method)
    below, _, above = result.maps("probabilities")
    assert np.isfinite(above).mean() > 0.9
    assert np.nanmean(above) > 70 and np.nanmax(below) < 10


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("method", METHODS)
def test_a_predictors_trend_changes_nothing(method, gaps):
    x, y = linked(5, years=35)
    random = np.random.default_rng(0)
    x[random.random(x.shape) < gaps] = np.nan
    warming = np.outer(np.arange(35), random.uniform(0, 1, x.shape[1]))
    steady, warmed = (predicted(side, y[:25], method=method) for side in (x, x + warming))
    assert steady.flags("skilful").any()
    for measure in ("probabilities", "forecast", "skill", "p_value"):
        assert_allclose(warmed.maps(measure), steady.maps(measure), atol=1e-3)


@pytest.mark.parametrize("change", CHANGES)
def test_a_shared_change_is_the_trends_skill_and_not_the_predictors(change):
    shares = []
    for seed in range(6):
        x, y = linked(seed, years=45, cells=1, targets=100, r=0)
        result = predicted(x / x.std() + CHANGES[change], (y + CHANGES[change])[:-1], count=1)
        shares.append([result.summary[f"{name}_percent"] for name in ("skilful", "trend_only")])
    skilful, trend_only = np.mean(shares, axis=0)
    assert skilful < 8 and skilful + trend_only > 85


def test_where_only_the_trend_has_skill_its_odds_are_given_and_named():
    x, y = linked(1, years=45, targets=20, r=0)
    y = (y + CHANGES["line"])[:-1]
    result = predicted(x, y)
    trend_only = result.flags("trend_only")
    assert trend_only.sum() >= 18 and result.trend_beats_chance and not result.beats_chance
    train = np.arange(44)
    expected = [outlooks.probabilities(None, cell, None, train, 44)[0] for cell in y.T[trend_only]]
    assert_allclose(result.maps("probabilities")[::2, trend_only].T / 100, expected, atol=1e-5)
    rises = [outlooks.line(cell, train, 44) - cell.mean() for cell in y.T[trend_only]]
    for measure in ("forecast", "trend_forecast"):
        assert_allclose(result.maps(measure)[0, trend_only], rises, 1e-5)
    words = " ".join(findings(result, Inputs()) + warnings(result, Inputs()))
    assert "only the long-term trend has skill" in words and "above normal" in words
    assert "usual odds" not in words and "don't act" not in words


def test_a_trend_that_has_turned_round_carries_no_forecast():
    x, y = linked(2, years=60, targets=100, r=0)
    turning = np.interp(np.arange(60), [0, 45, 52, 60], [0, 8, 3, 3])[:, None]
    result = predicted(x, (y + turning)[:-1])
    assert result.summary["trend_rpss"] > 0.1 and result.summary["trend_only_percent"] < 5


def test_a_doubtful_trend_is_not_carried_far_beyond_the_record():
    x, y = linked(3, years=45, targets=200, r=0)
    y = y[:30] + 0.05 * np.arange(30)[:, None]
    near, far = (predicted(x, y, year) for year in (2011, 2025))
    near_weights, far_weights = (every_year(one).trend_weights[0, -1] for one in (near, far))
    assert near_weights.mean() > 0.5 and far_weights.mean() < 0.2
    assert "carried on for 15 years" in " ".join(warnings(far, Inputs()))


def test_a_predictor_that_is_only_a_line_is_refused():
    with pytest.raises(TeleconnectError, match="is a straight line"):
        predicted(np.arange(30.0)[:, None], linked()[1], count=1)


def test_the_test_of_a_link_allows_for_years_that_resemble_their_neighbours():
    random = np.random.default_rng(0)
    series = random.standard_normal((80, 60, 101))
    for year in range(1, 80):
        series[year] += 0.75 * series[year - 1]
    cases = series[20:].swapaxes(0, 1)
    p = [link_p(case[:, :1], np.arange(60), case[:, 1:], None) for case in cases]
    assert 0.02 < np.mean(np.less(p, 0.05)) < 0.09  # a plain F test passes over 20%


@pytest.mark.parametrize("method", METHODS)
def test_rain_is_never_predicted_to_be_negative_but_anomalies_are(method):
    x, y = linked(6, r=0.9)
    rain = np.exp(2 * (y - 5))
    result = predicted(x, rain, method=method)
    assert result.maps("hindcasts").min() == 0
    assert predicted(x, rain - rain.mean(), method=method).maps("hindcasts").min() < -rain.mean()


def truncated_runs(x, y, years, **settings):
    """The rpss of outlooks that were each run on a record cut at their year."""
    errors = np.zeros(2)
    for row in years - 1981:
        odds = predicted(x[: row + 1], y[:row], **settings).maps("probabilities")[::2] / 100
        for given, cell in zip(odds.T, y.T):
            if np.isnan(given[0] + cell[row]):
                continue
            _, chances, (low, high) = outlooks.probabilities(
                None, cell[:row], None, np.arange(row), row
            )
            outcome = np.array([cell[row] < low, cell[row] > high])
            errors += [((forecast - outcome) ** 2).sum() for forecast in (given, chances)]
    return 1 - errors[0] / errors[1]


@pytest.mark.parametrize(
    ("cells", "settings", "tolerance"),
    [
        (2, {"count": 2}, 1e-5),
        (2, {"count": 2, "only_skilful": False}, 1e-5),
        (40, {"method": "pcr"}, 0.02),  # a cell whose rpss is nearly 0 may change its verdict
        (40, {"method": "cca"}, 0.02),
        (40, {"method": "sata", "only_skilful": False}, 1e-5),
    ],
)
def test_the_retroactive_skill_is_that_of_runs_on_earlier_years(cells, settings, tolerance):
    x, y = linked(7, years=26, cells=cells, targets=30, r=np.linspace(0, 0.9, 30))
    random = np.random.default_rng(0)
    y += np.outer(np.arange(26), random.choice([0, 0.25], 30))
    y[random.integers(26, size=6), np.arange(6) * 5] = np.nan
    record = predicted(x, y, retro=True, **settings).retroactive
    assert record.years.tolist() == list(range(1996, 2007))
    assert record.rpss == pytest.approx(
        truncated_runs(x, y, record.years, **settings), abs=tolerance
    )


def test_noise_has_skill_inside_its_own_mask_but_none_retroactively():
    result = predicted(*linked(8, years=36, targets=1500, r=0), retro=True)
    assert result.maps("skill")[2, result.flags("skilful")].mean() > 0.05
    assert result.summary["retroactive_rpss"] < 0


def test_a_short_record_says_that_it_has_no_retroactive_skill():
    result = predicted(*linked(years=18), retro=True)
    assert np.isnan(result.summary["retroactive_rpss"])
    assert "too short to try" in " ".join(findings(result, Inputs()))


def test_in_the_retroactive_skill_a_cell_of_triple_area_counts_as_three_cells():
    x, y = linked(7, years=22, cells=2, targets=2, r=np.array([0.9, 0]))
    settings = {"retro": True, "count": 1, "only_skilful": False}
    weighted = predicted(x, y, target_weights=np.array([3.0, 1.0]), **settings).retroactive
    repeated = predicted(x, y[:, [0, 0, 0, 1]], **settings).retroactive
    assert weighted.cell_rpss[0] > weighted.cell_rpss[1] + 0.1
    assert weighted.rpss == pytest.approx(repeated.rpss, abs=1e-5)
