"""Pairings against plain arithmetic on intervals."""

from datetime import date, timedelta

import numpy as np
import pytest

from teleconnect.core.errors import TeleconnectError
from teleconnect.core.time.calendars import Date, month_length
from teleconnect.core.time.intervals import Interval
from teleconnect.core.time.joins import Join
from teleconnect.core.time.stamps import Stamps
from teleconnect.core.timeline import Timeline

CALENDARS = ["standard", "noleap", "360_day", "all_leap", "julian"]


def month(count, day=1):
    return Date(count // 12, count % 12 + 1, day)


def months_apart(random, period):
    """A timeline as some file would give it, and its intervals in months since the year 0."""
    length = period if period < 12 else int(random.choice([1, 2, 3, 3, 4, 6, 12]))
    length = max(length, 2) if period == 12 else length
    starts = 1980 * 12 + int(random.integers(30)) + period * np.arange(14)
    starts = np.delete(starts, random.integers(2, 12, 2)).tolist()
    calendar, place = (
        str(random.choice(CALENDARS)),
        str(random.choice(["start", "middle", "last", "end"])),
    )
    last = [month(start + length - 1) for start in starts]
    dates = {
        "start": [month(start) for start in starts],
        "middle": [month(start + length // 2, 15 if length % 2 else 1) for start in starts],
        "last": [one._replace(day=month_length(one.year, one.month, calendar)) for one in last],
        "end": [month(start + length) for start in starts],
    }[place]
    bounds = [Interval(month(start), month(start + length)) for start in starts]
    told = length == period and place != "middle" and random.random() < 0.5
    stamp = ("start" if place == "start" else "end") if told else "auto"
    timeline, _ = Stamps(dates, calendar, () if told else bounds).timeline(dates, stamp)
    assert list(timeline.intervals) == bounds
    return timeline, [(start, start + length) for start in starts]


def days_apart(random, period):
    starts = date(1990, 1, 1).toordinal() + int(random.integers(30)) + period * np.arange(60)
    starts = np.delete(starts, random.integers(2, 50, 3)).tolist()

    def day(number):
        return Date(*date.fromordinal(number).timetuple()[:3])

    offset = int(random.choice([0, period // 2, period]))
    bounds = [Interval(day(start), day(start + period)) for start in starts]
    told = offset != period // 2 and random.random() < 0.5
    stamp = ("end" if offset else "start") if told else "auto"
    stamps = Stamps([day(start + offset) for start in starts], intervals=() if told else bounds)
    timeline, _ = stamps.timeline(starts, stamp)
    assert list(timeline.intervals) == bounds
    return timeline, [(start, start + period) for start in starts]


@pytest.mark.parametrize("seed", range(300))
def test_each_date_meets_the_interval_with_the_nearest_middle(seed):
    random = np.random.default_rng(seed)
    make, period = [
        (months_apart, 12),
        (months_apart, 12),
        (months_apart, 3),
        (months_apart, 1),
        (days_apart, 7),
        (days_apart, 14),
    ][seed % 6]
    (own, ours), (other, theirs) = make(random, period), make(random, period)
    lag, own_leads = int(random.integers(-2, 3)), bool(random.integers(2))
    expected = []
    for start, end in ours:
        ahead = [a + b - start - end + 2 * lag * period for a, b in theirs]  # doubled
        near = [-period < gap <= period if own_leads else -period <= gap < period for gap in ahead]
        expected.append(near.index(True) if any(near) else -1)
    if max(expected) < 0:
        with pytest.raises(TeleconnectError, match="no date in common"):
            Join(own, other, ("a", "b"), [lag], own_leads)
    else:
        assert Join(own, other, ("a", "b"), [lag], own_leads).rows([lag])[0].tolist() == expected


def yearly(first):
    return Timeline.starting(first, "year", 5)


def test_on_a_tie_the_index_comes_first():
    assert (
        "Jun-Aug 1997 with Dec 1997-Feb 1998"
        in Join(yearly("DJF 1998"), yearly("JJA 1997"), "ab").words()
    )
    assert (
        "Dec 1996-Feb 1997 with Jun-Aug 1997"
        in Join(yearly("JJA 1997"), yearly("DJF 1997"), "ab").words()
    )


def test_januaries_that_may_be_years_or_winters_are_refused_only_where_it_matters():
    januaries = yearly("1997-01")
    assert (
        "dated Jan 1998 with Nov 1997-Jan 1998" in Join(yearly("NDJ 1997"), januaries, "ab").words()
    )
    assert "dated Jan 1997 with Mar-May 1997" in Join(yearly("MAM 1997"), januaries, "ab").words()
    with pytest.raises(TeleconnectError, match="'b' has one value a year.*whole year"):
        Join(yearly("SON 1997"), januaries, "ab")
    assert (
        "Jan-Dec 1997 with Sep-Nov 1997" in Join(yearly("SON 1997"), yearly("1997"), "ab").words()
    )


@pytest.mark.parametrize(
    ("step", "starts"),
    [
        ("half-month", lambda year: [date(year, m, d) for m in range(1, 13) for d in (1, 16)]),
        ("dekad", lambda year: [date(year, m, d) for m in range(1, 13) for d in (1, 11, 21)]),
        ("pentad", lambda year: [date(year, m, d) for m in range(1, 13) for d in range(1, 27, 5)]),
        ("8-day", lambda year: [date(year, 1, 1) + timedelta(8 * n) for n in range(46)]),
        (
            "5-day",
            lambda year: [(date(2001, 1, 1) + timedelta(5 * n)).replace(year) for n in range(73)],
        ),
    ],
)
@pytest.mark.parametrize("place", ["start", "middle", "last", "end"])
def test_steps_inside_a_month_are_known_wherever_they_are_stamped(step, starts, place):
    edges = [day for year in (2003, 2004, 2005) for day in starts(year)] + [date(2006, 1, 1)]
    days = [
        {"start": a, "middle": a + (b - a) // 2, "last": b - timedelta(1), "end": b}[place]
        for a, b in zip(edges, edges[1:])
    ]
    dates, ends = ([Date(*day.timetuple()[:3]) for day in own] for own in (days, edges))
    timeline, _ = Stamps(dates).timeline(days, "end" if place == "end" else "auto")
    assert timeline.step.name == step
    assert list(timeline.intervals) == list(zip(ends, ends[1:]))
