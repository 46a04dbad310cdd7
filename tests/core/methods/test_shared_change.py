"""A curve or a step that unrelated synthetic records share proves no link between them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.arrays import monthly
from support.fields import red_noise
from teleconnect.core.indices.table import IndexTable
from teleconnect.core.methods.matching.compare import Matching, compare_indices
from teleconnect.core.runtime.blocks import Block
from teleconnect.core.stats.correlation import correlate
from teleconnect.core.stats.detrending import DeseasonDetrend
from teleconnect.core.stats.significance import CorrelationTests
from teleconnect.core.timeline import Timeline

MONTHS = monthly(360)
TIME = np.linspace(0, 1, 360)[:, None]
CHANGES = {
    "parabola": 4 * TIME**2,
    "exponential": 6 * np.exp(3 * TIME - 3),
    "step": 4.0 * (TIME > 0.6),
    "two steps": 4.0 * (TIME > 0.3) - 3.0 * (TIME > 0.7),
}


def noise(random, count, dates=360):
    values = red_noise(random, 0.4, dates, count)
    return values / values.std()


def p_values(index, cells, timeline=MONTHS, partial=False):
    block = Block.of(np.arange(cells.shape[1]), cells)
    return CorrelationTests(index, timeline, partial=partial)(block, correlate(block, index).r)


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("name", CHANGES)
def test_cells_that_share_only_a_change_pass_at_the_stated_rate(name, partial):
    random = np.random.default_rng(0)
    passed = []
    for _ in range(12):
        index = noise(random, 2) + CHANGES[name] * [1, 0]
        cells = noise(random, 60) + CHANGES[name]
        cells[random.random(cells.shape) < 0.1] = np.nan
        passed.append(p_values(index, cells, partial=partial)[0] < 0.05)
    assert np.mean(passed) < 0.07


@pytest.mark.parametrize("name", CHANGES)
def test_a_link_is_still_found_under_a_shared_change(name):
    random = np.random.default_rng(1)
    index = noise(random, 1)
    cells = 0.4 * index + noise(random, 50)
    assert (p_values(index + CHANGES[name], cells + CHANGES[name]) < 0.05).all()


def test_a_step_in_yearly_values_is_no_link():
    random, years = np.random.default_rng(2), Timeline.starting("1981", "year", 40)
    step = 4.0 * (np.arange(40)[:, None] >= 22)
    p = [
        p_values(noise(random, 1, 40) + step, noise(random, 30, 40) + step, years)
        for _ in range(30)
    ]
    assert np.mean(np.array(p) < 0.05) < 0.08


@pytest.mark.parametrize("name", ["parabola", "step"])
def test_series_that_share_only_a_change_seldom_match(name):
    random = np.random.default_rng(3)
    series = IndexTable(
        "a", MONTHS, list("abcdefghijklmnopqrst"), noise(random, 20) + 2 * CHANGES[name]
    )
    index = IndexTable("b", MONTHS, ["index"], noise(random, 1) + 2 * CHANGES[name])
    matches = compare_indices(series, [index], Matching(2, "none", resamples=199))
    assert sum(match.p_adjusted < 0.05 for match in matches) <= 3


@pytest.mark.parametrize("seed", range(4))
def test_departures_are_the_residuals_of_least_squares_on_each_series_own_dates(seed):
    random = np.random.default_rng(seed)
    row = int(random.integers(60, 300))
    step = np.arange(360)[:, None] >= row
    departures = DeseasonDetrend.for_test(MONTHS, noise(random, 1) + 12 * step)
    assert departures.steps == (MONTHS.ticks[row],)
    values = noise(random, 3)
    valid = random.random(values.shape) > 0.3
    valid[row - 5 :, 2] = False  # this series ends before the step
    design = np.hstack([np.arange(360)[:, None] % 12 == np.arange(12), TIME, TIME**2, step])
    for column, residuals, rows in zip(values.T, departures(values, valid).T, valid.T):
        fit = np.linalg.lstsq(design[rows], column[rows], rcond=1e-9)[0]
        assert_allclose(residuals[rows], column[rows] - design[rows] @ fit, atol=1e-7)


def test_a_step_in_one_index_leaves_the_p_of_another_alone():
    random = np.random.default_rng(4)
    indices, cells = noise(random, 2) + CHANGES["step"] * [0, 1], noise(random, 5)
    assert_allclose(p_values(indices, cells)[0], p_values(indices[:, :1], cells)[0], rtol=1e-4)


def test_a_series_that_is_only_a_step_has_no_p():
    assert np.isnan(p_values(CHANGES["step"], noise(np.random.default_rng(5), 3))).all()
