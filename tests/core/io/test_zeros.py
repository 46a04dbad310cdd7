"""Zeros and other values that hide behind a name or a long run, in synthetic data."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from teleconnect.core.errors import TeleconnectError
from teleconnect.core.io.fills import Verdict, judge, may_hold_codes
from teleconnect.core.io.missing import Missing, Screen, without_codes
from teleconnect.core.io.quantity import Quantity
from teleconnect.core.io.survey import Survey
from teleconnect.core.runtime.progress import Progress

NAMES = ["ukraine_ndvi", "grain", "rainforest", "ndvi_rain_season", "snow_surface", "ndvi_mm"]


def field(mean, spread, dates=300):
    return np.random.default_rng(0).normal(mean, spread, (dates, 36))


def verdict_on_zero(values, units="", name="x"):
    quantity = Quantity.of(units, name)
    if not may_hold_codes(values, quantity):
        return Verdict.DATA
    return judge(Survey.of(values), quantity).get(0, Verdict.DATA)


def clouded(values):
    return np.where(np.random.default_rng(1).random(values.shape) < 0.15, 0, values)


@pytest.mark.parametrize("name", NAMES)
def test_no_name_excuses_a_zero_that_lies_apart(name):
    assert verdict_on_zero(clouded(field(0.6, 0.08)), "", name) is Verdict.AMBIGUOUS
    assert verdict_on_zero(clouded(field(285, 1)), "K", name) is Verdict.CODE


def test_a_zero_of_what_is_called_rain_is_never_removed_unasked():
    assert verdict_on_zero(clouded(field(285, 1)), "", "rain") is Verdict.AMBIGUOUS
    assert verdict_on_zero(clouded(field(285, 1)), "", "ukraine") is Verdict.CODE


def test_a_height_is_told_by_its_unit_or_a_whole_word():
    assert Quantity.of("", "etopo1").height and Quantity.of("", "SeaDepth").height
    assert not Quantity.of("", "relevant").height
    assert not Quantity.of("K", "temperature at depth").height


@pytest.mark.parametrize("land", [0, 20])
@pytest.mark.parametrize(
    "blank", [np.r_[40:52], np.r_[:48], np.r_[276:300], np.r_[:170], np.r_[24:36, 168:180]]
)
def test_years_of_blank_maps_are_asked_about(blank, land):
    values = field(0.6, 0.08)
    values[:, :land] = 0
    values[blank] = 0
    assert verdict_on_zero(values) is Verdict.AMBIGUOUS


@pytest.mark.parametrize("year", [12, 23, 36, 46, 365.25 / 7, 73, 365.25])
@pytest.mark.parametrize("cells", [10, 36])
def test_a_dry_season_or_a_polar_night_is_data(year, cells):
    values = field(200, 20, int(8 * year))
    values[np.arange(len(values)) % year < 0.4 * year, :cells] = 0
    assert verdict_on_zero(values) is Verdict.DATA


def screened(values, units, missing=""):
    values = values.copy()
    screen = Screen("x", Quantity.of(units, ""), Missing.parse(missing), print, print)
    screen.apply(values, lambda: Survey.of(values))
    return values


@pytest.mark.parametrize("units", ["degC", "mm"])
@pytest.mark.parametrize("blank", [np.r_[40:52], np.r_[:48], np.r_[276:300]])
def test_blank_years_are_asked_about_where_zero_is_a_real_value(units, blank):
    values = field(0, 1) if units == "degC" else np.maximum(field(40, 30), 0)
    assert_array_equal(screened(values, units), values)
    values[blank] = 0
    with pytest.raises(TeleconnectError, match=f"{len(blank)} maps in a row"):
        screened(values, units)
    assert_array_equal(screened(values, units, "none"), values)


@pytest.mark.parametrize("years", [1, 2, 5])
def test_daily_polar_night_and_dry_spells_are_data(years):
    days = np.arange(365 * years)[:, None]
    sunshine = np.maximum(0.5 + np.cos(2 * np.pi * days / 365), 0) * field(200, 20, len(days))
    assert_array_equal(screened(sunshine, "W m-2"), sunshine)
    wet = np.random.default_rng(years).random(days.shape) < 0.5 * (days % 365 < 200)
    rain = wet * np.abs(field(0, 8, len(days)))
    assert_array_equal(screened(rain, ""), rain)


def showers():
    random = np.random.default_rng(0)
    return (random.gamma(0.6, 25, 1000) * (random.random(1000) < 0.6)).round(1)[:, None]


@pytest.mark.parametrize("code", [-8.8, -2.5, 8888])
def test_a_code_in_a_rain_column_is_missing_with_a_warning(code):
    warnings = []
    progress = Progress(warn=warnings.append)
    coded = showers()
    coded[::120] = code
    cleaned = without_codes(coded, ["rain"], "gauge", progress=progress)
    assert_array_equal(cleaned, np.where(coded == code, np.nan, coded))
    assert len(warnings) == 1 and f"{code} is taken as missing" in warnings[0]
    without_codes(coded, ["rain"], "gauge", str(code), progress)
    assert len(warnings) == 1


def test_rounding_just_below_no_rain_is_data():
    rain = showers()
    rain[::120] = -1e-6
    assert_array_equal(without_codes(rain, ["rain"], "model"), rain)


def test_a_blank_year_in_a_column_is_asked_about():
    series = field(25, 2)[:, :1]
    series[40:64] = 0
    with pytest.raises(TeleconnectError, match="value 0 24 times"):
        without_codes(series, ["sst"], "buoy")
