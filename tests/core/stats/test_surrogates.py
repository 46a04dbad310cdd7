"""Surrogates keep a series' memory, seasonal variance and gaps, and lose its timing."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.arrays import monthly
from support.fields import red_noise
from teleconnect.core.stats.surrogates import Surrogates
from teleconnect.core.timeline import Timeline


@pytest.mark.parametrize("count", [99, 100])
def test_each_copy_has_the_waves_of_the_series_and_changes_in_step(count):
    made = Surrogates(red_noise(np.random.default_rng(0), 0.8, count), Timeline.undated(count))
    copies = made.draw(np.random.default_rng(1), 200)
    own, waves = np.abs(np.fft.rfft(made.original[0])), np.abs(np.fft.rfft(copies[0]))
    assert_allclose(waves, np.broadcast_to(own, waves.shape), atol=1e-3)
    assert np.corrcoef(np.diff(copies[0]).ravel(), copies[1, :, 1:].ravel())[0, 1] > 0.97
    assert abs(np.corrcoef(made.original[0], copies[0])[0, 1:].mean()) < 0.05


def test_copies_are_as_quiet_in_summer_as_the_series():
    values = np.random.default_rng(0).standard_normal(1200) * np.tile([3] * 6 + [1] * 6, 100)
    copies = Surrogates(values, monthly(1200)).draw(np.random.default_rng(1), 20)[0]
    halves = copies.reshape(-1, 2, 6).std(axis=(0, 2))
    assert halves[0] / halves[1] == pytest.approx(3, rel=0.15)


def test_copies_of_winters_remember_within_a_winter_and_hardly_between():
    rows = np.flatnonzero(np.arange(2400) % 12 < 3)
    values = red_noise(np.random.default_rng(0), 0.8, 2400)[rows]
    copies = Surrogates(values, monthly(2400).take(rows)).draw(np.random.default_rng(1), 20)[0]
    within = np.corrcoef(copies[:, 0::3].ravel(), copies[:, 1::3].ravel())[0, 1]
    between = np.corrcoef(copies[:, 2:-1:3].ravel(), copies[:, 3::3].ravel())[0, 1]
    assert_allclose([within, between], [0.8, 0.8**10], atol=0.12)
