"""Where the dates of a series go on a time axis, for reports and sheets alike."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..core.time.intervals import Interval
from ..core.time.months import year_of_season
from ..core.timeline import Timeline
from ..results import colours

_FEWEST_SEASONS = 8  # from so many, half a year cannot be read off a time axis
_SEASON_SPREAD = 0.55  # years that the dates of a single season are spread over


def single_season_rows(timeline: Timeline) -> list[np.ndarray]:
    """The rows of each year's season, if the record is long and has that season only; else none."""
    time = timeline.axis()
    seasons = np.split(np.arange(len(time)), _rows_after_gaps(timeline))
    if not timeline.dated or not _FEWEST_SEASONS <= len(seasons) <= len(time) / 2:
        return []
    years_apart = np.diff([time[rows].mean() for rows in seasons])
    yearly = abs(np.median(years_apart) - 1) < 0.05 and years_apart.min() > 0.8
    longest = max(np.ptp(time[rows]) for rows in seasons)
    return seasons if yearly and longest < 0.6 else []


def time_positions(timeline: Timeline) -> np.ndarray:
    """Where on a time axis to draw each date.

    One value a year stands on the tick of the year that names it. The dates of a single season
    stand round that tick, spread over much of a year, or the season would be a hairline.

    >>> time_positions(Timeline.starting("SON 1997", "year", 2)).tolist()
    [1997.0, 1998.0]
    """
    time = timeline.axis()
    season = _whole_season(timeline)
    if season is None:
        return time
    rows, interval = season
    years_from_tick = time[rows].mean() - year_of_season(interval)
    unshifted = time - years_from_tick
    ticks = np.rint(unshifted)
    if len(rows) == 1:
        return ticks
    return ticks + (unshifted - ticks) * _SEASON_SPREAD / np.ptp(time[rows])


def year_label(timeline: Timeline) -> Callable[[float], str]:
    """What writes a tick's year. A season across the new year has both, as the reports list it.

    >>> year_label(Timeline.starting("DJF 1990", "year", 20))(1998)
    '1997/98'
    """
    season = _whole_season(timeline)
    if season is not None:
        _, interval = season
        first_year = interval.start.year
        if interval.last_day(timeline.calendar).year == first_year + 1:
            shift = first_year - year_of_season(interval)
            return lambda tick: f"{tick + shift:.0f}/{(round(tick) + shift + 1) % 100:02d}"
    return lambda tick: f"{tick:.0f}"


def _whole_season(timeline: Timeline) -> tuple[np.ndarray, Interval] | None:
    """The rows and the span of one season, if the record has one season or one value a year."""
    if timeline.dated and timeline.step.name == "year" and len(timeline):
        rows = np.array([0])
    else:
        seasons = single_season_rows(timeline)
        if not seasons:
            return None
        rows = max(seasons, key=len)  # the record may start or end within a season
    intervals = timeline.take(rows).intervals
    return rows, Interval(intervals[0].start, intervals[-1].end)


def anomaly_colours(meaning: str) -> tuple[str, str]:
    """The colours of a series above and below its normal, from the ramp of its map."""
    palette = colours.diverging_palette(meaning)
    return palette[8], palette[2]


def line_with_gaps(timeline: Timeline, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of a line that does not bridge missing dates, unless most dates stand alone."""
    breaks = _rows_after_gaps(timeline)
    if 2 * len(breaks) >= len(values):
        breaks = breaks[:0]
    x = np.insert(time_positions(timeline), breaks, np.nan)
    y = np.insert(values.astype(float), breaks, np.nan)
    return x, y


def with_zero_crossings(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Add a point wherever a line crosses zero, so that each colour ends exactly there."""
    before = np.flatnonzero(y[:-1] * y[1:] < 0)
    fraction = y[before] / (y[before] - y[before + 1])
    crossings = x[before] + fraction * np.diff(x)[before]
    return np.insert(x, before + 1, crossings), np.insert(y, before + 1, 0)


def _rows_after_gaps(timeline: Timeline) -> np.ndarray:
    return np.flatnonzero(~timeline.neighbours()) + 1
