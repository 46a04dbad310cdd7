"""From a field to the levels that are mined."""

import numpy as np
from numpy.testing import assert_array_equal

from support.arrays import field_of
from teleconnect.core.methods.eomsap.date_sets import DateSets
from teleconnect.core.methods.eomsap.inputs import packed_levels


def test_at_a_lag_each_date_holds_an_earlier_level():
    levels = np.random.default_rng(0).integers(-1, 2, (70, 3)) * 1.0
    found = packed_levels(field_of(levels), 1, 2, quantized=True)[0].sets(np.arange(3))
    assert_array_equal(found, DateSets.of(np.vstack([np.full((2, 3), np.nan), levels[:-2]])))


def test_the_tests_levels_are_those_of_the_sampled_cells_that_a_field_has():
    levels = np.random.default_rng(0).integers(-1, 2, (70, 4)) * 1.0
    levels[:, 1] = np.nan
    steady = packed_levels(field_of(levels), 1, 0, True, np.array([1, 3]))[1]
    assert_array_equal(steady.sets(np.arange(2)), DateSets.of(levels[:, [1, 3]]))
    none = packed_levels(field_of(levels), 1, 0, False, np.array([1]))[1]
    assert not np.any(none.sets(np.arange(1)))
