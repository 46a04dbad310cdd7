"""The strongest negative correlations, and the dipoles among them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.arrays import anomalies
from teleconnect.core.methods.teleconnectivity import Teleconnectivity, dipoles, teleconnectivity


@pytest.mark.parametrize("width", [1, 7, None])
def test_it_is_the_least_of_each_row_of_the_correlation_matrix(width):
    series, x = anomalies(gaps=0.03, width=width)
    found, r = teleconnectivity(series), np.corrcoef(x.T)
    assert_allclose(found.lowest, r.min(axis=1), atol=1e-5)
    assert found.partner.tolist() == r.argmin(axis=1).tolist()


def in_a_row(pairs, wraps=False, count=9):
    """The dipoles of 12 cells in a row, of which `pairs` are each other's partners."""
    lowest, partner = np.full(12, -0.1, np.float32), np.zeros(12, int)
    for ends, r in pairs.items():
        lowest[list(ends)], partner[list(ends)] = r, ends[::-1]
    return dipoles(
        Teleconnectivity(lowest, partner, np.zeros(12)), np.arange(12), (1, 12), wraps, count
    )


@pytest.mark.parametrize("weaker", [(3, 9), (0, 5)])
def test_both_ends_of_a_dipole_are_peaks(weaker):
    assert in_a_row({(2, 6): -0.9, weaker: -0.7}) == [(2, 6)]


def test_the_strongest_dipoles_come_first():
    pairs = {(0, 4): -0.5, (2, 6): -0.9, (8, 10): -0.7}
    assert in_a_row(pairs, count=2) == [(2, 6), (8, 10)]


def test_round_the_globe_the_first_column_lies_beside_the_last():
    pairs = {(0, 4): -0.7, (7, 11): -0.9}
    assert in_a_row(pairs) == [(7, 11), (0, 4)]
    assert in_a_row(pairs, wraps=True) == [(7, 11)]


def test_a_peak_whose_partner_has_a_stronger_one_is_in_no_dipole():
    assert in_a_row({(0, 6): -0.7, (3, 6): -0.9}) == [(3, 6)]
