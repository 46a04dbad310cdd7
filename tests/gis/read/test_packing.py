"""Stored numbers as physical values."""

import numpy as np
from numpy.testing import assert_array_equal

from teleconnect.gis.read.packing import Packing


def test_the_valid_range_is_in_stored_units_and_includes_its_ends():
    packing = Packing(scale=0.5, offset=10, valid=(0, 100))
    found = packing.unpack(np.array([-1, 0, 100, 101], np.int16), np.float64)
    assert_array_equal(found, [np.nan, 10, 60, np.nan])
