"""Weeks and pentads into months, against days."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from teleconnect.core.time.aggregation import plan_aggregation
from teleconnect.core.timeline import Timeline


@pytest.mark.parametrize("statistic", ["sum", "mean"])
def test_a_week_across_two_months_is_shared_between_them(statistic):
    weeks = np.random.default_rng(0).random(14)
    days = np.repeat(weeks / (7 if statistic == "sum" else 1), 7)
    plan = plan_aggregation(Timeline.starting("2001-01-01", "week", 14), "month", "", statistic)
    expected = [getattr(np, statistic)(month) for month in np.split(days, [31, 59, 90])[:3]]
    assert_allclose(plan.apply(weeks[:, None])[:, 0], expected)


@pytest.mark.parametrize(
    ("step", "absent"), [("week", 10), ("pentad", 14), ("5-day", 14), ("8-day", 9), ("day", 70)]
)
def test_a_sum_that_lacks_a_date_is_nodata(step, absent):
    whole = Timeline.starting("2001-01-01", step, 200)
    gappy = whole.take(np.arange(200) != absent)
    sums = plan_aggregation(gappy, "month", "", "sum").apply(np.ones((199, 1)))[:, 0]
    assert np.flatnonzero(np.isnan(sums)).tolist() == [2]
