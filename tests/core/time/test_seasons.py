"""One season a year, from any step."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.arrays import monthly
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.time.aggregation import plan_aggregation
from teleconnect.core.time.seasons import Season, plan_season, season_of
from teleconnect.core.timeline import Timeline


@pytest.mark.parametrize("seed", range(20))
def test_any_season_is_the_mean_of_its_months(seed):
    random = np.random.default_rng(seed)
    season, start = Season(*random.integers(1, 13, 2).tolist()), int(random.integers(12))
    values, dates = random.standard_normal((60, 2)), monthly(60, f"1990-{start + 1:02d}")
    plan = plan_season(dates, season.as_numbers, "x")
    firsts = range((season.first - 1 - start) % 12, 61 - season.months, 12)
    assert_allclose(plan.apply(values), [values[n : n + season.months].mean(0) for n in firsts])
    assert season_of(plan.timeline) == season == Season.of(season.name)


def test_seasons_that_are_there_already_are_picked():
    four = plan_aggregation(monthly(48), "season").timeline
    springs = plan_season(four, "9,10,11", "x")
    assert springs.apply(np.arange(15.0)[:, None]).ravel().tolist() == [2, 6, 10, 14]
    assert plan_season(springs.timeline, "", "x").timeline.words(0) == "Sep-Nov 1990"


@pytest.mark.parametrize(
    ("season", "first"), [("DJF", "Dec 1989-Feb 1990"), ("SON", "Sep-Nov 1990")]
)
def test_bare_years_stand_for_the_season_that_is_named(season, first):
    years = Timeline.starting("1990-01-01", "year", 5)
    assert plan_season(years, season, "x").timeline.words(0) == first


@pytest.mark.parametrize(
    ("dates", "season", "words"),
    [
        (monthly(48), "", "Give the months in `season`"),
        (monthly(48), "1,6", "follow one another"),
        (monthly(48), "Herbst", "`season` has 'herbst'"),
        (monthly(6), "SON", "No SON"),
        (Timeline.starting("JJA 1990", "year", 5), "SON", "means of JJA"),
        (Timeline.starting("1990-07-01", "year", 5), "SON", "outside SON"),
        (plan_aggregation(monthly(48), "season").timeline, "", "MAM, JJA, SON, DJF"),
    ],
)
def test_a_season_that_the_data_lack_is_refused(dates, season, words):
    with pytest.raises(TeleconnectError, match=words):
        plan_season(dates, season, "x")
