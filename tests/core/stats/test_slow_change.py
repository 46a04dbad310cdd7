"""A series' trend, curve or step, beside a search through every least-squares fit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.twins import twin_of
from teleconnect.core.stats.slow_change import slow_change, trend_percent
from teleconnect.core.timeline import Timeline


def fitted(terms, values):
    return terms @ np.linalg.lstsq(terms, values, rcond=None)[0] - values.mean()


@twin_of(slow_change, trend_percent)
@pytest.mark.parametrize("seed", range(8))
def test_it_is_the_best_of_a_parabola_and_every_step(seed):
    random = np.random.default_rng(seed)
    years = np.sort(random.choice(60, 40, replace=False))
    timeline = Timeline.starting("1950", "year", 60).take(years)
    values = random.standard_normal((40, 5)).cumsum(axis=0) + 100
    models = [np.vander(years, 3).astype(float)]
    models += [np.column_stack([np.ones(40), np.arange(40) >= row]) for row in range(4, 37)]
    for column, found in zip(values.T, slow_change(values, timeline).T):
        best = max((fitted(terms, column) for terms in models), key=np.var)
        assert_allclose(found, best, atol=1e-7)
        assert_allclose(trend_percent(column[:, None], timeline), 100 * best.var() / column.var())


def test_a_short_record_gets_a_line_and_a_constant_has_no_trend():
    hump = -((np.arange(120.0) - 59.5) ** 2)
    values = np.column_stack([hump, np.arange(120), np.ones(120)])
    percent = trend_percent(values, Timeline.starting("2001", "month", 120))
    assert_allclose(percent, [0, 100, 0], atol=1e-9)
