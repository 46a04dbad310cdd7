"""Autocorrelation, the effective sample size and false discoveries."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from teleconnect.core.stats.significance import discoveries, effective_size, lag_one


def test_autocorrelation_does_not_bridge_a_gap():
    winters = np.array([[1.0, 4, 1, -1, -4, -1]]).T
    follows = np.array([True, True, False, True, True])
    # Four products of 4, and a variance of 6; the -1 between the winters does not count.
    assert_allclose(lag_one(winters, np.ones((6, 1), bool), follows), [4 / 6])


def test_the_effective_size_is_never_above_the_number_of_dates():
    first, second = np.array([0.5, -0.5, 0, 0.5]), np.array([0.5, -0.5, 0.9, -0.5])
    assert_allclose(effective_size(np.array(100), first, second), [60, 60, 100, 100])


def test_discoveries_run_up_to_the_last_p_under_its_line():
    p = np.array([0.9, 0.029, np.nan, 0.025, 0.001, 0.045])  # lines at 0.01, 0.02, ... 0.05
    assert_array_equal(discoveries(p, 0.05), [0, 1, np.nan, 1, 1, 0])
