"""The smooth seasonal cycle, against anomalies that are known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from teleconnect.core.prepare import Preparation
from teleconnect.core.time.calendars import day_number
from teleconnect.core.timeline import Timeline


def record(step, count, shape=np.sin, memory=0.5, cells=40):
    """Dates, the angle of the year, weather, and values that are 30 times the shape plus that."""
    timeline = Timeline.starting("2001-01-01", step, count)
    middles = np.array(
        [sum(day_number(end, "standard") for end in one) / 2 for one in timeline.intervals]
    )
    angle = 2 * np.pi * (middles - middles[0])[:, None] / 365.25
    noise = np.random.default_rng(0).standard_normal((count, cells))
    weather = lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise, axis=0)
    return timeline, angle, weather, 280 + 30 * shape(angle) + weather


def prepared(values, timeline, method="anomalies", **settings):
    fit = Preparation(method, **settings).fit(values, timeline)
    return fit.apply(values, timeline).values


def agreement(found, wanted):
    return np.mean([np.corrcoef(a[a == a], b[a == a])[0, 1] for a, b in zip(found.T, wanted.T)])


def test_whole_years_give_the_least_squares_fit_of_three_harmonics():
    timeline, _, _, values = record("day", 1095)
    angles = 2 * np.pi * np.outer(np.arange(1095) / 365, [1, 2, 3])
    design = np.column_stack([np.ones(1095), np.cos(angles), np.sin(angles)])
    expected = values - design @ np.linalg.lstsq(design, values, rcond=None)[0]
    assert_allclose(prepared(values, timeline), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("step", "count", "least"),
    [
        ("day", 730, 0.97),
        ("day", 900, 0.97),
        ("week", 210, 0.93),
        ("8-day", 184, 0.93),
        ("half-month", 240, 0.92),
    ],
)
@pytest.mark.parametrize("gaps", [0, 0.15])
def test_a_short_record_keeps_its_weather(step, count, least, gaps):
    timeline, _, weather, values = record(step, count, memory=0.5 if step == "day" else 0)
    values[np.random.default_rng(1).random(values.shape) < gaps] = np.nan
    assert agreement(prepared(values, timeline, min_valid=50), weather) > least - gaps / 10


def test_a_sharp_cycle_gets_more_harmonics():
    timeline, _, weather, values = record(
        "day", 1095, lambda angle: np.maximum(np.sin(angle), 0) ** 8
    )
    assert agreement(prepared(values, timeline), weather) > 0.93


def test_z_scores_follow_a_deviation_that_changes_with_the_season():
    timeline, angle, weather, _ = record("day", 730)
    z = prepared(weather * (2 + np.cos(angle)), timeline, "zscore")
    assert agreement(z, weather) > 0.96
    assert np.mean(np.abs(z) > 1) == pytest.approx(0.32, abs=0.02)


def test_winters_alone_and_a_base_period():
    timeline, _, weather, values = record("day", 3652)
    winter = timeline.select(months="DJF")
    found = prepared(values[winter], timeline.take(winter), base=("2003", "2008"))
    assert agreement(found, weather[winter]) > 0.96


def test_each_hour_of_the_day_has_its_own_cycle():
    days = Timeline.starting("2001-01-01", "day", 730)
    timeline = Timeline.of(
        [day._replace(second=21_600 * n) for day in days.dates for n in range(4)]
    )
    weather, time = np.random.default_rng(0).standard_normal((2920, 5)), np.arange(2920)[:, None]
    values = weather + 20 * np.cos(2 * np.pi * time / 1460) * np.sin(np.pi * time / 2)
    assert agreement(prepared(values, timeline), weather) > 0.99
