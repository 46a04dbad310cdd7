import cftime
import numpy as np
import pytest

from teleconnect.core.errors import TeleconnectError
from teleconnect.core.time.calendars import Date, decode_times
from teleconnect.core.time.joins import Join
from teleconnect.core.time.months import parse_months
from teleconnect.core.time.names import stamps_in_names
from teleconnect.core.timeline import Timeline

CALENDARS = "standard gregorian proleptic_gregorian julian noleap 365_day all_leap 366_day 360_day"


@pytest.mark.parametrize("calendar", CALENDARS.split())
def test_times_decode_as_cftime_decodes_them(calendar):
    random = np.random.default_rng(list(calendar.encode()))
    for _ in range(60):
        unit, seconds = [("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1)][
            random.integers(4)
        ]
        year, month, day = (
            random.choice([1, 101, 850, 1581, 1800, 1970, 2300]),
            *random.integers(2, 13, 2),
        )
        clock = random.choice(["", " 00:00:0.0", " 06:30", "T12:00:00Z", " 00:00:00 -06:00"])
        units = f"{unit} since {year}-{month}-{day}{clock}"
        values = np.rint(random.uniform(0, 900 * 365 * 86400 / seconds, 25) * 4) / (
            4 if seconds > 1 else 1
        )
        expected = [
            (d.year, d.month, d.day, d.hour * 3600 + d.minute * 60 + d.second)
            for d in cftime.num2date(values, units, calendar)
        ]
        assert decode_times(values, units, calendar) == expected, units


def test_the_old_ncep_axis_starts_in_1948():
    assert decode_times([17067072], "hours since 1-1-1 00:00:0.0", "") == [Date(1948, 1, 1)]


def test_months_since_are_calendar_months():
    dates = decode_times([0, 0.5, 1, 13, 229.5], "months since 1958-1-1", "360")
    assert [date[:2] for date in dates] == [(1958, 1), (1958, 1), (1958, 2), (1959, 2), (1977, 2)]


@pytest.mark.parametrize(
    ("first", "step", "seasons", "last"),
    [
        ("2001", "month", 12, "2062-08-01"),
        ("2001-01-01", "day", 365, "2003-01-10"),
        ("2001-01-01", "8-day", 46, "2017-01-25"),
        ("2001-01-09", "16-day", 23, "2033-02-26"),
        ("2001-07", "year", 1, "2740-07-01"),
    ],
)
def test_steps_are_counted_and_recognised_again(first, step, seasons, last):
    timeline = Timeline.starting(first, step, 740)
    assert (len(timeline.seasons()), timeline.labels[-1]) == (seasons, last)
    assert set(np.diff(timeline.ticks)) == {1}
    assert Timeline.of(timeline.dates).step == timeline.step


@pytest.mark.parametrize(
    ("days", "seasons"),
    [
        (lambda year: [Date(year, m, d) for m in range(1, 13) for d in (1, 11, 21)], 36),
        (
            lambda year: [
                Date(year, m, d) for m in range(1, 13) for d in (10, 20, 28 + 2 * (m != 2))
            ],
            36,
        ),
        (lambda year: [Date(year, m, d) for m in range(1, 13) for d in range(1, 27, 5)], 72),
        (lambda year: decode_times(np.arange(2, 365, 5), f"days since {year}-1-1", "noleap"), 73),
    ],
)
def test_dekads_and_pentads_have_their_own_climatology(days, seasons):
    timeline = Timeline.of([date for year in range(1999, 2003) for date in days(year)])
    assert [len(rows) for rows in timeline.seasons()] == [4] * seasons
    assert set(np.diff(timeline.ticks)) == {1}


def test_lags_count_calendar_steps():
    winters = Timeline.starting("2000-01", "month", 36)
    winters = winters.take(winters.select(months="12,1,2"))
    earlier, later = winters.lagged_rows(1)
    assert {(winters.dates[a].month, winters.dates[b].month) for a, b in zip(earlier, later)} == {
        (12, 1),
        (1, 2),
    }


def test_daily_series_join_across_calendars():
    real = Timeline.starting("2000-02-27", "day", 5)
    model = Timeline.of([Date(2000, 2, 27), Date(2000, 2, 28), Date(2000, 3, 1)], "noleap")
    assert Join(model, real, ("a", "b")).rows([0, 1]).tolist() == [[0, 1, 3], [-1, 0, 1]]


@pytest.mark.parametrize(
    ("start", "end", "count"),
    [("1982", "1982", 12), ("1982-03-15", "Apr 1982", 2), ("", "1981-01", 1)],
)
def test_both_ends_of_a_period_are_inclusive(start, end, count):
    assert Timeline.starting("1981-01", "month", 48).select(start, end).sum() == count


@pytest.mark.parametrize("text", ["12,1,2", "Dec; jan feb", "DJF", "12-2", "Dec - Feb"])
def test_months_as_people_type_them(text):
    assert parse_months(text) == [12, 1, 2]


@pytest.mark.parametrize(
    ("names", "second"),
    [
        (["chirps-v2.0.1995.01", "chirps-v2.0.1995.02"], (1995, 2, 1)),
        (["r199501", "r199502"], (1995, 2, 1)),
        (["r_1995_1", "r_1995_10"], (1995, 10, 1)),
        (["s1995-01-15", "s1995-02-15"], (1995, 2, 15)),
        (["MOD13.A1995001.h09v05.061.2020051", "MOD13.A1995033.h09v05.061.2020077"], (1995, 2, 2)),
        (["A19950011995031", "A19950321995059"], (1995, 2, 1)),
        (["AQUA.19950101_19950131", "AQUA.19950201_19950228"], (1995, 2, 1)),
        (["rain_jan_1995", "rain_February_1995"], (1995, 2, 1)),
        (["X1995.01.01", "X1995.02.01"], (1995, 2, 1)),
        (["v2020_1995", "v2020_1996"], (1996, 1, 1)),
    ],
)
def test_dates_in_names(names, second):
    assert stamps_in_names(names).dates[1][:3] == second


@pytest.mark.parametrize(
    "names", [["t1", "t12"], ["Band 1", "Band 2"], ["img0001", "img1995"], ["", ""]]
)
def test_numbers_are_not_dates(names):
    assert stamps_in_names(names) is None


@pytest.mark.parametrize("text", ["82", "01/02/1982", "1982-13", "soon"])
def test_an_unclear_bound_is_refused(text):
    with pytest.raises(TeleconnectError, match="`start` is"):
        Timeline.starting("1981-01", "month", 48).select(text)
