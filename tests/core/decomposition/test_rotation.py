"""Varimax against a search over every angle."""

import numpy as np
from numpy.testing import assert_allclose

from teleconnect.core.decomposition.rotation import varimax


def test_no_angle_gives_simpler_loadings():
    random = np.random.default_rng(0)
    loadings, weights = random.standard_normal((2, 40)) * [[2], [1]], random.random(40) ** 3

    def simplicity(turn):
        squares = (turn.T @ loadings) ** 2 / (loadings**2).sum(axis=0)
        return np.trace(np.cov(squares, aweights=weights, ddof=0))

    angles = np.linspace(0, np.pi / 2, 1000)
    best = max(
        simplicity(np.array([[c, -s], [s, c]])) for c, s in zip(np.cos(angles), np.sin(angles))
    )
    turn = varimax(loadings, weights)
    assert_allclose(turn.T @ turn, np.eye(2), atol=1e-9)
    assert_allclose(simplicity(turn), best, atol=1e-6)


def test_two_clean_regions_are_parted():
    mixed = np.array([[0.96, -0.28], [0.28, 0.96]])
    assert_allclose(np.abs(varimax(mixed, np.ones(2)).T @ mixed), np.eye(2), atol=1e-6)
