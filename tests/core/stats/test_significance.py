"""The p of a correlation, and false discoveries."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm, rankdata, t

from support import literal
from support.arrays import monthly
from support.fields import red_noise
from support.twins import twin_of
from teleconnect.core.runtime.blocks import Block
from teleconnect.core.stats.detrending import DeseasonDetrend
from teleconnect.core.stats.effective_size import effective_sample_size
from teleconnect.core.stats.multiple_testing import benjamini_hochberg
from teleconnect.core.stats.significance import CorrelationTests
from teleconnect.core.timeline import Timeline


def record(seed, months="", count=1):
    """Series whose variance has a cycle, and six cells that follow the first, all with trends."""
    random, timeline = np.random.default_rng(seed), monthly(360)
    values = red_noise(random, random.uniform(0, 0.9), 360, count + 6)
    values[:, 1:] += 0.25 * values[:, :1]
    time = np.arange(360)[:, None]
    values = values * (1.5 + np.cos(time * np.pi / 6)) + time / 200 + time % 12
    rows = np.flatnonzero(timeline.select(months=months))
    return timeline.take(rows), values[rows, :count], values[rows, count:], rows


def p_of(timeline, x, y, *options):
    """Whatever the sign of r."""
    tests, r = CorrelationTests(x, timeline, *options), np.ones((x.shape[1], y.shape[1]))
    block = Block.of(np.arange(y.shape[1]), y)
    return np.minimum(tests(block, r), tests(block, -r))


def assert_alike(p, expected):
    """The spectrum is clipped on a coarser grid of frequencies than the literal one."""
    assert_allclose(norm.isf(p / 2), norm.isf(np.array(expected) / 2), rtol=0.03)


@twin_of(CorrelationTests)
@pytest.mark.parametrize("months", ["", "DJF", "7"])
@pytest.mark.parametrize("seed", range(3))
def test_p_is_that_of_the_literal_double_sum(seed, months):
    timeline, x, y, time = record(seed, months)
    steps = np.array(DeseasonDetrend.for_test(timeline, x).steps) - timeline.ticks[0] + time[0]
    left = literal.departures(np.hstack([x, y]), time % 12, time, steps).T
    expected = [literal.link_p(left[0], cell, time, steps) for cell in left[1:]]
    assert_alike(p_of(timeline, x, y)[0], expected)


def test_spearman_ranks_the_departures():
    timeline, x, y, time = record(3)
    left = literal.departures(np.hstack([x, y]), time % 12, time)
    scores = literal.departures(rankdata(left, axis=0), time % 12, time).T
    expected = [literal.link_p(scores[0], one, time) for one in scores[1:]]
    assert_alike(p_of(timeline, x, y, "spearman")[0], expected)


def test_a_partial_test_takes_the_other_series_from_both_sides():
    timeline, x, y, time = record(4, count=2)
    left = literal.departures(np.hstack([x, y]), time % 12, time)
    for own, other in ((0, 1), (1, 0)):
        rest = literal.residuals(left, left[:, [other]]).T
        expected = [literal.link_p(rest[own], one, time) for one in rest[2:]]
        assert_alike(p_of(timeline, x, y, "pearson", True)[own], expected)


def test_gaps_in_an_index_leave_their_dates_out_and_the_other_series_alone():
    timeline, x, y, _ = record(5, count=2)
    whole, kept = p_of(timeline, x, y), np.arange(360) % 7 > 0
    x[~kept, 0] = np.nan
    assert_allclose(p_of(timeline, x, y)[0], p_of(timeline.take(kept), x[kept, :1], y[kept])[0])
    assert_allclose(p_of(timeline, x, y)[1], whole[1], rtol=1e-4)


def test_a_correlation_that_owes_its_sign_to_a_trend_has_p_1():
    noise, time = np.random.default_rng(0).standard_normal((120, 1)), np.arange(120.0)[:, None]
    tests, cell = CorrelationTests(time + noise, monthly(120)), Block.of(np.arange(1), time - noise)
    assert tests(cell, np.ones((1, 1))) == 1 and tests(cell, -np.ones((1, 1))) < 1e-9


def test_there_is_no_p_for_a_short_record_a_sparse_cell_or_a_bare_trend():
    timeline, x, y, time = record(6)
    assert np.isnan(p_of(monthly(47), x[:47], y[:47])).all()
    assert not np.isnan(p_of(monthly(48), x[:48], y[:48])).any()
    assert np.isnan(p_of(timeline, time[:, None] * 0.1, y)).all()
    y[47:, 0] = np.nan
    assert np.isnan(p_of(timeline, x, y)[0]).tolist() == [True] + [False] * 5


@pytest.mark.parametrize("memory", [0, 0.5, 0.8])
def test_red_noise_is_worth_the_dates_that_theory_gives(memory):
    noise = red_noise(np.random.default_rng(0), memory, 1000, 30).T
    found = [effective_sample_size(one - one.mean(), monthly(1000)) for one in noise]
    assert np.mean(found) == pytest.approx(1000 * (1 - memory**2) / (1 + memory**2), rel=0.1)


def test_discoveries_run_up_to_the_last_p_under_its_line():
    p = np.array([0.9, 0.029, np.nan, 0.025, 0.001, 0.045])  # lines at 0.01, 0.02, ... 0.05
    assert_array_equal(benjamini_hochberg(p, 0.05), [0, 1, np.nan, 1, 1, 0])


def test_one_storm_that_both_sides_share_proves_no_link():
    x, y = np.random.default_rng(0).standard_normal((2, 240, 1))
    x[100] = y[100] = 12
    assert np.corrcoef(x.T, y.T)[0, 1] > 0.3
    assert p_of(monthly(240), x, y) > 0.001  # two storms meet by chance once in 240


def test_a_series_with_no_date_has_no_p_and_spoils_no_other():
    timeline, x, y, _ = record(0, count=2)
    x[:, 1] = np.nan
    p = p_of(timeline, x, y)
    assert np.isnan(p[1]).all() and not np.isnan(p[0]).any()


def slow_and_fast(series_count):
    """40 years of smooth series and of a cell that alternates, which put n′ at its upper limit."""
    time = np.arange(40)
    x = np.sin(np.outer(time, np.linspace(0.7, 1.2, series_count)))
    y = (-1.0) ** time + 0.15 * x[:, 0]
    years = Timeline.starting("1981", "year", 40)
    assert not DeseasonDetrend.for_test(years, x).steps
    return years, x, y[:, None], np.column_stack([time, time**2])


def textbook_p(x, y, degrees_of_freedom):
    r = x @ y / np.sqrt((x @ x) * (y @ y))
    return 2 * t.sf(abs(r) * np.sqrt(degrees_of_freedom / (1 - r**2)), degrees_of_freedom)


def test_each_other_series_costs_a_partial_test_a_degree_of_freedom():
    years, x, y, parabola = slow_and_fast(4)
    others = np.column_stack([parabola, x[:, 1:]])
    residuals = literal.residuals(np.column_stack([x[:, 0], y]), others)
    expected = textbook_p(*residuals.T, 40 - 3 - 3)
    assert p_of(years, x, y, "pearson", True)[0, 0] == pytest.approx(expected, rel=1e-4)


def test_a_cells_gaps_give_it_no_degrees_of_freedom():
    years, x, y, parabola = slow_and_fast(1)
    y[24:] = np.nan
    x_residuals = literal.residuals(x[:, 0], parabola)[:24]
    y_residuals = literal.residuals(y[:24, 0], parabola[:24])
    expected = textbook_p(x_residuals, y_residuals, 24 - 3)
    assert p_of(years, x, y)[0, 0] == pytest.approx(expected, rel=1e-4)
