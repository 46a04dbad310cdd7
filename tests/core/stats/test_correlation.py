"""Many series with many cells at once, against scipy pair by pair."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from support.arrays import cells
from support.twins import twin_of
from teleconnect.core.runtime.blocks import Block
from teleconnect.core.stats.correlation import correlate


@twin_of(correlate)
@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_each_pair_uses_the_dates_that_both_have(method, gaps):
    values, series = cells(gaps=gaps)[:, :5].round(), cells(1)[:, :6].round()  # with ties
    series[:10, [1, 4]] = series[50:60, 2] = np.nan  # some series lack the same dates
    found = correlate(Block.of(np.arange(5), values), series, method)
    for row, cell in np.ndindex(6, 5):
        both = ~np.isnan(series[:, row] + values[:, cell])
        x, y = series[both, row], values[both, cell]
        wanted = getattr(stats, f"{method}r")(x, y)[0], *stats.linregress(x, y)[:2]
        assert_allclose([part[row, cell] for part in found[:3]], wanted, atol=1e-9)


def test_a_constant_or_two_shared_dates_give_no_correlation():
    values, series = cells()[:, :3], cells(1)[:, :2]
    values[:, 0], values[2:, 1], series[:, 1] = 0.1, np.nan, 0.7
    found = correlate(Block.of(np.arange(3), values), series)
    assert (~np.isnan(found.r)).tolist() == [[False, False, True], [False] * 3]
