"""The one rule for undeclared codes, on synthetic series of the usual kinds."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from teleconnect.core.errors import TeleconnectError
from teleconnect.core.io.missing import Missing, settings_by_input, without_codes
from teleconnect.core.io.survey import Survey

DRY_SEASON = np.arange(420) % 12 < 5
KINDS = {
    "index": lambda r: r.normal(0, 1, 420).round(2),
    "temperature": lambda r: r.normal(25, 3, 420).round(1),
    "whole degrees": lambda r: r.normal(8, 4, 420).round(),
    "kelvin": lambda r: r.normal(290, 5, 420),
    "ndvi": lambda r: r.uniform(0.15, 0.85, 420).round(4),
    "showers": lambda r: (r.gamma(0.5, 8, 420) * (r.random(420) < 0.4)).round(1),
    "whole showers": lambda r: (r.gamma(0.4, 12, 420) * (r.random(420) < 0.3)).round(),
    "showers from 1": lambda r: np.where((x := r.gamma(0.6, 9, 420).round(1)) < 1, 0, x),
    "monsoon": lambda r: np.where(DRY_SEASON, 0, r.normal(200, 20, 420).round(1)),
    "floods": lambda r: r.lognormal(1, 0.9, 420).round(1),
    "sea ice": lambda r: np.where(r.random(420) < 0.2, -1.8, r.normal(6, 1, 420).round(2)),
    "saturated": lambda r: np.minimum(r.normal(85, 12, 420).round(1), 99.9),
    "events": lambda r: r.choice([-1.0, 0, 0, 0, 1], 420),
}


def cleaned(series, missing="", name="x"):
    return without_codes(np.array(series, float)[:, None], [name], "table", missing)[:, 0]


def with_code(series, code, count, random):
    places = random.choice(len(series), count, replace=False)
    coded, expected = series.copy(), series.copy()
    coded[places] = code
    expected[places] = np.nan
    return coded, expected


@pytest.mark.parametrize("kind", KINDS)
def test_data_stay_data(kind):
    for seed in range(40):
        series = KINDS[kind](np.random.default_rng(seed))[: (420, 120, 48)[seed % 3]]
        assert_array_equal(cleaned(series), series)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("code", [-99.9, -999, 8888, 9999.9, -32768, -7777, 1e20])
@pytest.mark.parametrize("count", [1, 3, 150])
def test_what_is_written_like_a_code_and_lies_far_is_missing(kind, code, count):
    random = np.random.default_rng(count)
    coded, expected = with_code(KINDS[kind](random), code, count, random)
    assert_array_equal(cleaned(coded), expected)


@pytest.mark.parametrize(
    ("kind", "code"),
    [("index", 50), ("kelvin", 0), ("ndvi", -5), ("showers", 12345), ("showers", -1)],
)
def test_any_value_that_repeats_very_far_out_is_missing(kind, code):
    random = np.random.default_rng(0)
    coded, expected = with_code(KINDS[kind](random), code, 6, random)
    assert_array_equal(cleaned(coded), expected)


def test_several_codes_side_by_side():
    series = np.append(np.linspace(0, 1, 100), [2.51, 2.54, 25, 25.4, 25, 25.4, -99, -98, -99, -98])
    assert_array_equal(cleaned(series), [*series[:102], *[np.nan] * 8])


@pytest.mark.parametrize(("kind", "code"), [("ndvi", 0), ("ndvi", -0.3), ("temperature", 0)])
def test_a_value_that_repeats_a_little_apart_is_asked_about(kind, code):
    random = np.random.default_rng(0)
    coded, expected = with_code(KINDS[kind](random), code, 30, random)
    with pytest.raises(TeleconnectError, match=rf"value {code} 30 times.*`missing`"):
        cleaned(coded)
    for answer in (f"{code}", f"{code}?"):
        assert_array_equal(cleaned(coded, answer), expected)
    for answer in ("none", "none?"):
        assert_array_equal(cleaned(coded, answer), coded)


def test_the_far_zeros_of_a_series_that_is_called_rain_are_data_if_they_keep_to_a_season():
    random = np.random.default_rng(0)
    rain = random.normal(200, 2, 420)
    dry = np.where(DRY_SEASON, 0, rain)
    assert_array_equal(cleaned(dry, name="rain_mm"), dry)
    with pytest.raises(TeleconnectError, match="value 0 30 times"):
        cleaned(with_code(rain, 0, 30, random)[0], name="rain_mm")


@pytest.mark.parametrize("lone", [99.9, 99, 150, 400])
def test_a_lone_cloudburst_is_data(lone):
    series = np.append(np.minimum(KINDS["showers"](np.random.default_rng(0)), 44.5), [44.5, lone])
    assert_array_equal(cleaned(series), series)


def test_a_code_among_the_data_shows_by_being_common():
    random = np.random.default_rng(0)
    pressure = random.normal(1005, 8, 420).round(1)
    pressure[pressure == 999.9] = 1000
    coded, expected = with_code(pressure, 999.9, 30, random)
    assert_array_equal(cleaned(coded), expected)


@pytest.mark.parametrize("kind", ["index", "showers", "monsoon", "events"])
def test_a_zero_that_was_meant_for_another_input_stays(kind):
    series = np.append(KINDS[kind](np.random.default_rng(0)), 0)
    assert_array_equal(cleaned(series, "0?"), series)


def test_none_with_codes_means_only_those():
    assert_array_equal(cleaned([1, 2, -999, 3, -5], "none; -5"), [1, 2, -999, 3, np.nan])


@pytest.mark.parametrize(
    ("text", "codes"),
    [("-99,9", (-99.9,)), ("-999,-888", (-999, -888)), ("0,255", (0, 255)), ("1 2; 3", (1, 2, 3))],
)
def test_codes_may_be_listed_in_any_usual_way(text, codes):
    assert Missing.parse(text).codes == codes


@pytest.mark.parametrize("text", ["cloud", "nan", "nowhere: 0"])
def test_other_words_are_refused(text):
    with pytest.raises(TeleconnectError, match="`missing`"):
        settings_by_input(text, [["INPUT"]], 0)


def test_a_survey_is_the_same_however_it_is_cut():
    random = np.random.default_rng(0)
    values = random.normal(0, 30, (60, 5000)).round()
    values[random.random(values.shape) < 0.1] = np.nan
    pieces = Survey(*values.shape)
    for dates in np.array_split(np.arange(60), 7)[::-1]:
        for cells in np.array_split(np.arange(5000), 3):
            pieces.add(values[np.ix_(dates, cells)], dates, cells)
    whole = Survey.of(values)
    assert pieces.ends == whole.ends
    assert_array_equal(pieces.distinct(), whole.distinct())
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    assert [whole.ends[value].times for value in distinct[:20]] == counts[:20].tolist()


def test_zero_under_a_skewed_series_that_thins_out_is_asked_about():
    random = np.random.default_rng(0)
    desert = (200 + random.lognormal(6.4, 0.5, 20_000)).round()
    with pytest.raises(TeleconnectError, match="value 0"):
        cleaned(with_code(desert, 0, 4000, random)[0])


def test_a_far_negative_value_among_few_others_is_missing():
    assert_array_equal(cleaned([0, -5000, 0, 0.2, 3, -5000]), [0, np.nan, 0, 0.2, 3, np.nan])
