"""The p of a composite, on synthetic data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import literal
from teleconnect.core.methods.composite.composite import Composite
from teleconnect.core.methods.composite.phases import phases_of_index, phases_of_years
from teleconnect.core.runtime.blocks import Block
from teleconnect.core.stats.surrogates import Surrogates
from teleconnect.core.timeline import Timeline

YEARS = Timeline.starting("SON 1981", "year", 40)
TIME = np.linspace(-1, 1, 40)
PARABOLA = np.column_stack([TIME, TIME**2])
RESAMPLES = 199


def literal_p(index, levels, cells, signs):
    """Twice the tail of the difference of the phases, among the events of surrogate indices."""
    surrogates = Surrogates(index, YEARS)
    assert not surrogates.detrend.steps
    copies, _ = surrogates.draw(np.random.default_rng(0), RESAMPLES)
    swings = literal.residuals(index, PARABOLA)
    slow_change = index - swings
    cell_residuals = literal.residuals(cells, PARABOLA)

    r = []
    for copy in [swings, *copies]:
        rising = np.argsort(slow_change + copy * swings.std() / copy.std())
        positive = rising[-np.sum(levels > 0) :]
        negative = rising[: np.sum(levels < 0)]
        weights = np.zeros(len(index))
        weights[positive] = 1 / len(positive)
        weights[negative] = -1 / len(negative)
        r.append(signs * literal.correlations(literal.residuals(weights, PARABOLA), cell_residuals))

    tail = np.mean(np.array(r) >= r[0] - 1e-9, axis=0)
    return np.where(r[0] > 0, np.minimum(2 * tail, 1), 1)


@pytest.mark.parametrize("slope", [0, 2])
def test_p_is_twice_the_tail_among_surrogates_that_have_the_trend_of_the_index(slope):
    random = np.random.default_rng(1)
    index = random.standard_normal(40) + slope * TIME
    cells = random.standard_normal((40, 12)) + np.outer(index, np.linspace(-0.5, 0.5, 12))
    phases = phases_of_index("index", index, YEARS, (0.7, None))
    maps = Composite(phases, resamples=RESAMPLES)(Block.of(np.arange(12), cells))
    expected = literal_p(index, phases.levels, cells, np.sign(maps["anomaly"][2]))
    assert_allclose(maps["p_value"][2], expected)


@pytest.mark.parametrize("spelling", ["1997", "1997/98", "1997/1998"])
def test_a_season_that_is_dated_before_the_new_year_takes_each_spelling(spelling):
    seasons = Timeline.starting("NDJ 1996", "year", 4)
    assert phases_of_years(spelling, "", seasons).levels.tolist() == [0, 1, 0, 0]
