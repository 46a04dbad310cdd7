"""The top share of a map, and its dominant phase."""

import numpy as np
import pytest

from teleconnect.core.methods.toprank import dominant_phase, top_share


@pytest.mark.parametrize("percent, taken", [(1, [2]), (39, [2]), (40, [2, 0]), (100, [2, 0, 3])])
def test_a_cell_is_taken_if_its_middle_lies_within_the_share(percent, taken):
    scores, weights = np.array([5, np.nan, 9, 1]), np.array([4.0, 1, 2, 4])
    assert top_share(scores, weights, percent, 10).tolist() == taken


def test_very_many_small_cells_can_make_up_a_small_share():
    weights = np.where(np.arange(1000) < 500, 1e-3, 1)
    assert top_share(-np.arange(1000.0), weights, 1, 500).tolist() == list(range(505))


def test_the_sign_with_more_weight_dominates_and_on_a_tie_the_strongest():
    signed = np.array([0.5, 0.6, -0.9])
    assert dominant_phase(signed, np.array([1, 1, 1])).tolist() == [1, 1, -1]
    assert dominant_phase(signed, np.array([1, 1, 3])).tolist() == [-1, -1, 1]
    assert dominant_phase(signed, np.array([1, 1, 2])).tolist() == [-1, -1, 1]
