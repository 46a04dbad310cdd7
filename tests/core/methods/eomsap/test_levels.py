"""The paper's equation 1, and runs of events."""

import numpy as np
from numpy.testing import assert_array_equal

from support.arrays import cells
from teleconnect.core.methods.eomsap.levels import episodes, quantize


def test_levels_lie_so_many_deviations_from_each_cells_mean():
    values = cells(gaps=0.1)
    z = (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0)
    assert_array_equal(quantize(values, 0.8), np.sign(z) * (np.abs(z) >= 0.8))


def test_a_value_on_the_bound_is_an_event():
    values = np.array([[0.1, 0.7], [0.3, 1.1]] * 3)
    assert quantize(values).tolist() == [[-1, -1], [1, 1]] * 3


def test_an_episode_ends_at_a_gap():
    levels = np.array([1, 1, 1, 0, -1, -1, np.nan, -1])
    assert episodes(levels, np.arange(7) != 1) == [(0, 1, 1), (2, 2, 1), (4, 5, -1), (7, 7, -1)]
