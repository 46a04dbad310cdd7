"""Wang and Swail's iteration, written out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.arrays import monthly
from support.fields import red_noise
from support.twins import twin_of
from teleconnect.core.stats.autocorrelation import lag_one_autocorrelation
from teleconnect.core.stats.prewhiten import prewhiten


@twin_of(prewhiten)
def test_the_trend_that_is_preserved_is_sens_which_outliers_do_not_move():
    time = np.arange(80)
    values = red_noise(np.random.default_rng(0), 0.6, 80) + 0.05 * time
    values[-6:] += 12

    def memory(x):
        x = x - x.mean()
        return (x[1:] * x[:-1]).mean() / x.var()

    c, (early, late) = memory(values), np.triu_indices(79, 1)
    for _ in range(50):
        wanted = (values[1:] - c * values[:-1]) / (1 - c)
        c = memory(values - time * np.median((wanted[late] - wanted[early]) / (late - early)))
    found = prewhiten(values, monthly(80), "trend preserving")
    assert_allclose(found, [np.nan, *wanted], atol=0.01)


def test_autocorrelation_does_not_bridge_a_gap():
    winters = monthly(15).take(np.array([0, 1, 2, 12, 13, 14]))
    # Four products of 4, and a variance of 6; the -1 between the winters does not count.
    assert lag_one_autocorrelation(np.array([1.0, 4, 1, -1, -4, -1]), winters) == pytest.approx(
        4 / 6
    )
