"""What the search over seasons, lags and cells costs in Seasons and leads, on synthetic data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

from support import literal
from support.arrays import field_of, monthly
from support.fields import red_noise
from teleconnect.core.indices.table import IndexTable
from teleconnect.core.methods.leadlag import LeadLag, overview, significant_best
from teleconnect.core.runtime.blocks import Block
from teleconnect.core.runtime.stored_maps import StoredMaps
from teleconnect.core.runtime.workspace import Workspace

YEARS = 30


def search(max_lag, cell_count):
    """A search, its maps, and its index, which has one more year at either end than the cells."""
    random = np.random.default_rng(0)
    index = red_noise(random, 0.6, 12 * (YEARS + 2), 1)
    cells = 0.3 * index[12:-12] + random.standard_normal((12 * YEARS, cell_count))
    table = IndexTable("index", monthly(len(index), "1989-01"), ["index"], index)
    lead_lag = LeadLag(field_of(cells), table, max_lag, detrend=False, rate=1)
    maps = lead_lag(Block.of(np.arange(cell_count), cells))
    return lead_lag, maps, index[:, 0]


def literal_test_count(p, index, max_lag):
    """One for each season, and 2Φ(z √((1 - ρ) / (1 + ρ))) - 1 for each further lag."""
    z = norm.isf(p / 2)
    count = 12
    for month in range(12):
        middles = 12 * np.arange(1, YEARS + 1) + month
        middles = middles[(middles > 12) & (middles < 12 * YEARS + 11)]  # whole seasons only
        by_lag = [
            index[middles - lag - 1] + index[middles - lag] + index[middles - lag + 1]
            for lag in range(max_lag + 1)
        ]
        residuals = literal.residuals(np.transpose(by_lag), middles)
        for lag in range(max_lag):
            rho = np.corrcoef(residuals[:, lag], residuals[:, lag + 1])[0, 1]
            count += 2 * norm.cdf(z * np.sqrt((1 - rho) / (1 + rho))) - 1
    return count


@pytest.mark.parametrize("max_lag", [0, 4])
def test_the_best_p_is_multiplied_by_the_tests_that_the_search_is_worth(max_lag):
    _, maps, index = search(max_lag, 8)
    strongest = np.abs(maps["r"]).argmax(axis=0)
    p = maps["p_value"][strongest, np.arange(8)]
    expected = p * literal_test_count(p, index, max_lag)
    assert (expected < 1).all()
    assert_allclose(maps["best"][3], expected, rtol=1e-3)


def test_an_area_of_one_cell_pays_for_the_search_as_that_cell_does():
    lead_lag, maps, _ = search(4, 1)
    link = lead_lag.area_link(maps["area_sums"])
    r, _, _, p = maps["best"][:, 0]
    assert link.r == pytest.approx(r, rel=1e-4)
    assert link.p == pytest.approx(p, rel=1e-3)


def test_the_best_map_is_held_to_the_false_discovery_rate():
    best = np.ones((4, 5))
    best[3] = [0.001, 0.015, 0.035, 0.045, 0.9]  # the limits are 0.01, 0.02, ... 0.05
    is_significant = ~np.isnan(significant_best(best, 0.05)[0])
    assert_array_equal(is_significant, [True, True, False, False, False])


def test_the_overview_weighs_the_cells_that_have_an_r_by_their_area():
    maps = StoredMaps(Workspace(), ["r", "p_value"])
    r = np.array([[0.8, -0.2, np.nan]])
    p = np.array([[1e-6, 0.5, np.nan]])
    maps.add(np.arange(3), {"r": r, "p_value": p})
    result = overview(maps, np.array([1.0, 3.0, 5.0]), 0.05)
    assert_allclose(result.significant_percent, [25])
    assert_allclose(result.mean_r, [(0.8 - 3 * 0.2) / 4])
    assert_allclose(result.strength, [(0.8**2 + 3 * 0.2**2) / 4])
