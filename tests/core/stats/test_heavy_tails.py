"""The treatment of heavy tails, beside scipy and plain loops over the months."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from support.arrays import monthly
from support.twins import twin_of
from teleconnect.core.stats import heavy_tails
from teleconnect.core.stats.detrending import DeseasonDetrend

DETREND = DeseasonDetrend.for_test(monthly(240))
MONTHS = np.arange(240) % 12


def normal_and_skewed(valid=None):
    noise = np.random.default_rng(0).standard_normal((240, 2))
    noise[:, 1] = np.exp(noise[:, 1])
    return DETREND(noise * (1 + MONTHS[:, None] / 4), valid)


@twin_of(heavy_tails.typical_sizes)
def test_the_typical_size_is_the_variance_of_the_signed_roots_in_each_month():
    x = normal_and_skewed()
    roots = np.sign(x) * np.sqrt(np.abs(x))
    by_month = np.array([roots[month == MONTHS].var(axis=0) for month in range(12)])
    expected = by_month[MONTHS] / np.abs(x).mean(axis=0)
    assert_allclose(heavy_tails.typical_sizes(x, DETREND), expected, rtol=1e-5)


@twin_of(heavy_tails.has_heavy_tails)
def test_tails_are_heavy_from_a_kurtosis_of_four_and_a_half():
    x = np.random.default_rng(0).standard_t(6, (200, 40))
    x -= x.mean(axis=0)
    expected = stats.kurtosis(x, fisher=False) > 4.5
    assert 5 < expected.sum() < 35
    assert_array_equal(heavy_tails.has_heavy_tails(x), expected)
    with_gaps = np.vstack([x, 0 * x])
    assert_array_equal(heavy_tails.has_heavy_tails(with_gaps, with_gaps != 0), expected)


@twin_of(heavy_tails.without_heavy_tails)
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_only_a_heavy_series_becomes_its_normal_scores(gaps):
    valid = np.random.default_rng(1).random((240, 2)) >= gaps
    x = normal_and_skewed(valid)
    typical = heavy_tails.typical_sizes(x, DETREND)[:, 1]
    rows = valid[:, 1]
    scores = np.zeros(240)
    scores[rows] = stats.norm.ppf((stats.rankdata((x[:, 1] / typical)[rows]) - 0.5) / rows.sum())
    expected = np.hstack([x[:, :1], DETREND((scores * typical)[:, None], valid[:, 1:])])
    actual = heavy_tails.without_heavy_tails(x, DETREND, valid if gaps else None)
    assert_allclose(actual, expected, atol=1e-9)
