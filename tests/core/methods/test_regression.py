"""Partial correlations and residuals, against least squares cell by cell."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import literal
from support.arrays import cells
from teleconnect.core.methods.links.regression import Regression
from teleconnect.core.runtime.blocks import Block
from teleconnect.core.runtime.workspace import Workspace


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_each_cell_is_regressed_on_its_own_dates(gaps):
    values, series = cells(gaps=gaps)[:, :6], cells(1)[:, :3]
    series[10:15, 1] = np.nan
    block, regression = Block.of(np.arange(6), values), Regression(series, "abc", Workspace())
    for cell, r, left in zip(
        values.T, regression.maps(block)["r"].T, regression.residuals(block).T
    ):
        has = ~np.isnan(cell + series[:, 1])
        assert_allclose(r, literal.partial_r(cell[has, None], series[has])[:, 0], atol=1e-8)
        assert_allclose(left[has], literal.residuals(cell[has], series[has]), atol=1e-8)
        assert np.isnan(left[~has]).all()


def test_a_cell_with_no_more_dates_than_terms_has_no_partial_correlation():
    values = cells()[:, :2]
    values[4:, 0] = values[5:, 1] = np.nan
    regression = Regression(cells(1)[:, :3], "abc", Workspace())
    partial_r = regression.maps(Block.of(np.arange(2), values))["r"]
    assert np.isnan(partial_r).tolist() == [[True, False]] * 3
