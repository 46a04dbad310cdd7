"""A season's value: with gaps, at the record's ends, of amounts, and of running means."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from teleconnect.core.errors import TeleconnectError
from teleconnect.core.field import ArraySource
from teleconnect.core.indices.season_values import months_covered
from teleconnect.core.indices.table import IndexTable
from teleconnect.core.methods.composite.phases import phases_of_index
from teleconnect.core.runtime.progress import SILENT, Progress
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.core.seasonal import seasonal, seasonal_table
from teleconnect.core.time.aggregation import plan_aggregation
from teleconnect.core.time.calendars import Date
from teleconnect.core.time.intervals import Interval
from teleconnect.core.timeline import Timeline


def months(count):
    return Timeline.starting("1990-01", "month", count)


def values_of(source, progress=SILENT):
    return np.hstack([values for _, values in source.blocks(Workspace(), None, progress)])


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
@pytest.mark.parametrize("seed", range(5))
def test_a_season_with_gaps_is_its_normal_plus_the_anomalies_that_exist(seed):
    random = np.random.default_rng(seed)
    years = random.standard_normal((20, 12, 9)) + 10 * np.arange(-6, 6)[:, None]
    years[random.random(years.shape) < 0.3] = np.nan
    normals = np.nanmean(years[:, 5:9], axis=0)
    expected = normals.mean(axis=0) + np.nanmean(years[:, 5:9] - normals, axis=1)
    source = seasonal(ArraySource(years.reshape(240, 9), months(240), width=4), "JJAS")
    assert_allclose(values_of(source), expected, atol=1e-12)
    assert_allclose(values_of(source.take(np.array([3]))), expected[3:4], atol=1e-12)


@pytest.mark.parametrize("step", ["month", "8-day", "day", "dekad"])
def test_an_absent_date_is_a_gap_and_the_cycle_does_not_leak(step):
    dates = Timeline.starting("1990-01-01", step, {"month": 96, "day": 2900}.get(step, 360))
    cycle = 1.0 * np.unique(dates.season_keys(), return_inverse=True)[1][:, None]
    whole = ArraySource(cycle, dates)
    absent = np.array([date[:2] == (1993, 11) for date in dates.dates])
    expected = values_of(seasonal(whole, "SON"))
    assert_allclose(values_of(seasonal(whole.take(~absent), "SON")), expected, rtol=2e-3)


def test_gaps_are_counted():
    values = np.random.default_rng(0).standard_normal((48, 3))
    values[[8, 20, 21, 32, 33, 34], 0] = values[:, 2] = np.nan
    lines = []
    values_of(seasonal(ArraySource(values, months(48)), "SON"), Progress(log=lines.append))
    for words in (
        "of the 8 seasons",
        "2 have gaps",
        "1 of them from under half",
        "1 have no value",
    ):
        assert words in lines[0]


def test_amounts_are_totals_and_never_less_than_what_fell():
    rain = np.tile([[300.0], [10], [10]], (16, 1))
    rain[24:27, 0] = 20, np.nan, np.nan
    totals = seasonal(ArraySource(rain, months(48), "rain", "mm"), "JFM")
    assert totals.units == "mm"
    assert_allclose(values_of(totals)[:, 0], [320, 320, 20, 320])
    days = Timeline.starting("1991-01-01", "day", 731)
    daily = seasonal(ArraySource(np.ones((731, 1)), days, "rain", "mm"), "JFM")
    assert_allclose(values_of(daily)[:, 0], [90, 91])


def test_a_season_that_is_not_over_is_left_out():
    days = Timeline.starting("1990-01-01", "day", 365 * 2 + 330)  # to 25 November
    assert len(seasonal(ArraySource(np.ones((len(days), 1)), days), "SON").timeline) == 2
    assert len(plan_aggregation(days, "season", "SON").timeline) == 2
    padded = np.random.default_rng(0).standard_normal((36, 2))
    padded[34:] = padded[:9] = np.nan
    lines = []
    source = seasonal(ArraySource(padded, months(36)), "SON", progress=Progress(log=lines.append))
    assert source.timeline.labels == ["1991-10-01"]
    assert "Sep-Nov 1990 and Sep-Nov 1992" in lines[-1]


def test_one_date_a_year_is_of_the_season_that_holds_it():
    januaries = months(49).take(np.arange(0, 49, 12))
    rain = ArraySource(np.arange(5.0)[:, None], januaries, "rain", "mm")
    winters = seasonal(rain, "DJF")
    assert winters.timeline.words(0) == "Dec 1989-Feb 1990"
    assert_allclose(values_of(winters), rain.values)
    with pytest.raises(TeleconnectError, match="No JJA"):
        seasonal(rain, "JJA")


def test_each_column_of_a_table_has_its_own_end():
    values = np.ones((36, 2))
    values[34:, 1] = values[21, 0] = np.nan
    seasons = seasonal_table(IndexTable("t", months(36), ["a", "b"], values), "SON")
    assert_allclose(seasons.values, [[1, 1], [1, 1], [1, np.nan]])


def running_table():
    """Monthly values from 1990, and their running mean, whose last row is SON 1993."""
    plain = np.random.default_rng(0).standard_normal(48) / 2
    running = np.convolve(plain, np.ones(3) / 3, "same")
    return plain, IndexTable("oni", months(46), ["oni"], running[:46, None])


@pytest.mark.parametrize(
    ("season", "weights"),
    [
        ("SON", {8: 1, 9: 1, 10: 1}),
        ("6,7,8,9,10,11", dict.fromkeys(range(5, 11), 1)),
        ("JJAS", {5: 1, 6: 2, 7: 2, 8: 1}),
        ("10", {8: 1, 9: 1, 10: 1}),
        ("10,11", {8: 1, 9: 1, 10: 1}),
    ],
)
def test_a_running_mean_is_not_averaged_again(season, weights):
    plain, table = running_table()
    years = plain.reshape(4, 12)[:, list(weights)]
    expected = np.average(years, axis=1, weights=list(weights.values()))
    assert_allclose(seasonal_table(table, season).values[:, 0], expected)


def test_the_row_of_november_holds_december():
    november = Interval.of_months(Date(1991, 11), 1)
    assert months_covered(running_table()[1], november).words("standard") == "Oct-Dec 1991"
    plain = IndexTable("x", months(3), ["x"], np.ones((3, 1)))
    assert months_covered(plain, november) == november


def test_a_season_on_the_threshold_is_an_event():
    values = np.array([np.mean([-0.1, -0.7, -0.7]), np.float32(0.5) - 3e-8, 0.49, -0.49])
    phases = phases_of_index("x", values, Timeline.starting("DJF 1990", "year", 4), (0.5, 0.5))
    assert phases.levels.tolist() == [-1, 1, 0, 0]
