"""Where the dates of a series go on a time axis, for reports and sheets alike."""

from __future__ import annotations

import numpy as np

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

    The dates of a single season are spread over much of its year, or it would be a hairline.
    """
    time = timeline.axis()
    seasons = [time[rows] for rows in single_season_rows(timeline)]
    if not seasons:
        return time
    stretch = _SEASON_SPREAD / max(map(np.ptp, seasons))
    return np.concatenate([dates.mean() + (dates - dates.mean()) * stretch for dates in seasons])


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
