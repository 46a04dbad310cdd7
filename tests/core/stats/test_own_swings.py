"""In a short record, the slow swings of an index are not called a shared trend."""

import numpy as np
import pytest

from support.fields import red_noise
from teleconnect.core.methods.links.shared_trend import (
    MEASURES,
    MOSTLY,
    NOTABLY,
    SharedTrend,
    slow_share,
)
from teleconnect.core.runtime.blocks import Block
from teleconnect.core.timeline import Timeline


def share_of_map(index, cells):
    timeline = Timeline.starting("1981-01", "month", len(index))
    maps = SharedTrend(index, timeline)(Block.of(np.arange(cells.shape[1]), cells))
    return slow_share(*(maps[name][0] for name in MEASURES), np.ones(cells.shape[1]))


@pytest.mark.parametrize("years", [5, 10, 20])
def test_a_true_link_with_a_persistent_index_is_seldom_called_a_trend(years):
    random = np.random.default_rng(years)
    shares = []
    for _ in range(60):
        index = red_noise(random, 0.9, 12 * years, 1)
        cells = index + 2 * random.standard_normal((len(index), 20))
        shares.append(share_of_map(index, cells))
    assert np.mean(np.abs(shares) >= NOTABLY) <= 0.1


@pytest.mark.parametrize("years", [5, 10, 20])
@pytest.mark.parametrize("rise", [3, 20])
def test_unrelated_series_that_both_rise_are_called_a_trend_in_a_short_record(years, rise):
    random = np.random.default_rng(years)
    line = np.linspace(0, rise, 12 * years)[:, None]
    index = line + red_noise(random, 0.3, len(line), 1)
    cells = line + red_noise(random, 0.3, len(line), 20)
    assert share_of_map(index, cells) >= MOSTLY
