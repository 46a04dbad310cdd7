"""Summarising dates into months, seasons or years."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import TeleconnectError, require_choice
from ..runtime.linalg import safe_divide
from ..runtime.progress import SILENT, Progress
from ..timeline import Timeline
from .calendars import DAY, Date, moment, month_length
from .intervals import Interval
from .parsing import parse_months
from .steps import MONTHS_IN, Step

PERIODS = ("month", "season", "year")
STATISTICS = ("mean", "sum", "minimum", "maximum")
_FOUR_SEASONS = ((12, 1, 2), (3, 4, 5), (6, 7, 8), (9, 10, 11))
_SLACK = 1 - 1e-9


@dataclass(frozen=True, eq=False)
class Aggregation:
    """For each date of `timeline`, `groups` has its input rows and the share of each that it holds.

    A share is under 1 for a week or a composite that runs across the period's edge.
    """

    timeline: Timeline
    groups: Sequence[tuple[np.ndarray, np.ndarray]]
    statistic: str
    min_valid: float

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Summarise each period's dates, from (dates, cells) to (periods, cells).

        A sum is Σ s x over the shares s, and a mean is that over Σ s. An extreme is among the dates
        that lie mostly inside. A period is NaN at a cell that has under `min_valid` percent of its
        values. A sum with any gap would be too small, so it is NaN too.
        """
        out = np.full((len(self.groups), values.shape[1]), np.nan)
        needed = 1 if self.statistic == "sum" else self.min_valid / 100
        for period, (rows, shares) in enumerate(self.groups):
            if not len(rows):
                continue
            group, weights = values[rows], shares[:, None]
            if self.statistic == "mean" and not np.isnan(group).any():
                out[period] = (group * weights).sum(axis=0) / shares.sum()
                continue
            held = np.where(np.isnan(group), 0, weights).sum(axis=0)
            if self.statistic in ("minimum", "maximum"):
                inside = group[shares >= min(shares.max(), 0.5)]
                result = (np.fmin if self.statistic == "minimum" else np.fmax).reduce(inside)
            else:
                result = np.nansum(group * weights, axis=0)
                result = safe_divide(result, held) if self.statistic == "mean" else result
            out[period] = np.where(held >= needed * shares.sum() * _SLACK, result, np.nan)
        return out


def plan_aggregation(
    timeline: Timeline,
    period: str,
    months: str = "",
    statistic: str = "mean",
    min_valid: float = 80,
    progress: Progress = SILENT,
) -> Aggregation:
    """Group the dates. Incomplete periods are dropped, or for a sum left empty between whole ones.

    months: keeps only these; for a season or a year, they make up its one period.
    min_valid: the percent of its time that each month of a period needs; a sum needs it all.

    >>> winters = plan_aggregation(Timeline.starting("2000-01", "month", 24), "season", "DJF")
    >>> winters.timeline.words(0), winters.apply(np.arange(24.0)[:, None]).tolist()
    ('Dec 2000-Feb 2001', [[12.0]])
    """
    require_choice("period", period, PERIODS)
    require_choice("statistic", statistic, STATISTICS)
    timeline.require_dates("aggregating needs")
    if MONTHS_IN.get(timeline.step.name, 1) > 1:
        raise TeleconnectError(f"The step is already a {timeline.step}. Start from finer data.")
    step, periods = calendar_periods(
        period, months, timeline.dates[0].year - 1, timeline.dates[-1].year + 1
    )
    shares, covered = shares_by_month(timeline)
    needed = max(1.0 if statistic == "sum" else min_valid / 100, 1e-9) * _SLACK
    begun = [one for one, members in periods.items() if any(covered[month] for month in members)]
    whole = {one for one in begun if all(covered[month] >= needed for month in periods[one])}
    if period != "month":  # a season that is not over yet must not pass for one with a few gaps
        record = record_span(timeline)
        whole = {one for one in whole if lies_within(one, record, timeline.calendar)}
    if not whole:
        raise TeleconnectError(
            f"No {period} is complete in the {timeline.describe()}. Use a longer period, or "
            "lower `min_valid`."
        )
    first, last = min(whole), max(whole)
    kept = [one for one in begun if one in whole or (statistic == "sum" and first < one < last)]
    groups = []
    for one in kept:
        held: Counter[int] = Counter()
        for month in periods[one] if one in whole else ():
            held.update(shares[month])
        groups.append((np.array(list(held), int), np.array(list(held.values()), float)))
    result = Timeline.of([one.label() for one in kept], timeline.calendar, step, kept)
    empty = f" Left as nodata, for lack of a date: {len(kept) - len(whole)}." * (
        len(kept) > len(whole)
    )
    progress.log(
        f"Aggregated to {result.describe()}. Incomplete periods dropped: "
        f"{len(begun) - len(kept)}.{empty}"
    )
    return Aggregation(result, groups, statistic, min_valid)


def calendar_periods(
    period: str, months: str, first_year: int, last_year: int
) -> tuple[Step, dict[Interval, list[Date]]]:
    """The step, and in order each period that starts in those years, with its months."""
    listed = parse_months(months) if months else []
    seasons: Sequence[Sequence[int]]
    if period == "month":
        step, seasons = "month", [[month] for month in listed or range(1, 13)]
    elif not listed:
        step, seasons = period, _FOUR_SEASONS if period == "season" else [range(1, 13)]
    else:
        starts = [month for month in listed if (month - 2) % 12 + 1 not in listed]
        first = starts[0] if len(starts) == 1 else listed[0]  # 1,2,12 is still one winter
        step, seasons = "year", [sorted(listed, key=lambda month: (month - first) % 12)]
    members = [
        [Date(year + (month < season[0]), month) for month in season]
        for year in range(first_year, last_year + 1)
        for season in seasons
    ]
    return Step(step), {Interval(own[0], own[-1].plus_months(1)): own for own in sorted(members)}


def shares_by_month(timeline: Timeline) -> tuple[dict[Date, dict[int, float]], dict[Date, float]]:
    """For each month, the share of each row that lies in it, and how much of it they cover."""
    shares: dict[Date, dict[int, float]] = defaultdict(dict)
    covered: dict[Date, float] = defaultdict(float)
    step, calendar = timeline.step, timeline.calendar
    whole = step.name == "month" or (step.name == "irregular" and not timeline.stated)
    if whole or step.name in ("day", "seconds"):
        seconds = step.stride if step.name == "seconds" else DAY
        for row, date in enumerate(timeline.dates):
            month = Date(date.year, date.month)
            shares[month][row] = 1
            covered[month] += (
                1 if whole else 1 / (month_length(*month[:2], calendar) * DAY // seconds)
            )
        return shares, covered
    for row, own in enumerate(timeline.intervals):
        month_span = Interval.of_months(own.start, 1)
        while month_span.start < own.end:
            shared = Interval(
                max(own.start, month_span.start), min(own.end, month_span.end)
            ).seconds(calendar)
            shares[month_span.start][row] = shared / own.seconds(calendar)
            covered[month_span.start] += shared / month_span.seconds(calendar)
            month_span = Interval.of_months(month_span.end, 1)
    return shares, covered


def record_span(timeline: Timeline) -> tuple[float, float]:
    """In seconds, the time over which the record could have no further date.

    Steps that ignore the calendar need not start on a period's first day, so they reach back to
    just after the date that would have come before.
    """
    ends = timeline.take(np.unique([0, len(timeline) - 1])).intervals
    start = moment(ends[0].start, timeline.calendar)
    end = moment(ends[-1].end, timeline.calendar)
    if timeline.step.name in ("days", "seconds"):
        return start - ends[0].seconds(timeline.calendar) + 1, end
    if timeline.step.name == "irregular" and not timeline.stated and len(timeline) > 1:
        usual_gap = float(np.median(np.diff(timeline.ticks))) * DAY
        return start - usual_gap + 1, end - DAY + usual_gap
    return start, end


def lies_within(period: Interval, record: tuple[float, float], calendar: str) -> bool:
    """Whether a period is inside a `record_span`."""
    return record[0] <= moment(period.start, calendar) and moment(period.end, calendar) <= record[1]
