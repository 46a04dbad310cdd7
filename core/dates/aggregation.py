"""Summarising dates into months, seasons or years."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import TeleconnectError, require_choice
from ..runtime.linalg import ratio
from ..runtime.progress import SILENT, Progress
from ..timeline import Timeline, parse_months
from .calendars import DAY, Date, month_length
from .steps import COMPOSITE_DAYS, MONTHS_IN, Step

PERIODS = ("month", "season", "year")
STATISTICS = ("mean", "sum", "minimum", "maximum")
_FOUR_SEASONS = ((12, 1, 2), (3, 4, 5), (6, 7, 8), (9, 10, 11))


@dataclass(frozen=True, eq=False)
class Aggregation:
    """`groups` holds the input rows behind each date of `timeline`."""

    timeline: Timeline
    groups: Sequence[np.ndarray]
    statistic: str
    min_valid: float

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Summarise each period's dates, from (dates, cells) to (periods, cells).

        A period is NaN at a cell that has under `min_valid` percent of its values. A sum with any
        gap would be too small, so it is NaN too.
        """
        out = np.empty((len(self.groups), values.shape[1]))
        needed = 100 if self.statistic == "sum" else self.min_valid
        for period, rows in enumerate(self.groups):
            group = values[rows]
            counts = (~np.isnan(group)).sum(axis=0)
            if self.statistic in ("minimum", "maximum"):
                result = (np.fmin if self.statistic == "minimum" else np.fmax).reduce(group)
            else:
                result = np.nansum(group, axis=0, dtype=np.float64)
                result = ratio(result, counts) if self.statistic == "mean" else result
            out[period] = np.where(counts * 100 >= needed * len(rows), result, np.nan)
        return out


def plan_aggregation(
    timeline: Timeline,
    period: str,
    months: str = "",
    statistic: str = "mean",
    min_valid: float = 80,
    progress: Progress = SILENT,
) -> Aggregation:
    """Group the dates, dropping incomplete periods.

    A period that crosses the new year is labelled by its January, any other season by its middle
    month.

    months: keeps only these; for a season or a year, they make up its one period.
    min_valid: the percent of its dates that each month of a period needs; a sum needs them all.

    >>> winters = plan_aggregation(Timeline.starting("2000-01", "month", 24), "season", "DJF")
    >>> winters.timeline.labels, winters.apply(np.arange(24.0)[:, None]).tolist()
    (['2001-01-01'], [[12.0]])
    """
    require_choice("period", period, PERIODS)
    require_choice("statistic", statistic, STATISTICS)
    timeline.require_dates("aggregating needs")
    if MONTHS_IN.get(timeline.step.name, 1) > 1:
        raise TeleconnectError(f"The step is already a {timeline.step}. Start from finer data.")
    spans, step = _spans(period, parse_months(months) if months else [])
    rows_of: dict[Date, list[int]] = defaultdict(list)
    for row, date in enumerate(timeline.dates):
        rows_of[Date(date.year, date.month)].append(row)
    share = 1.0 if statistic == "sum" else min_valid / 100
    groups, dropped = {}, 0
    for year in range(timeline.dates[0].year - 1, timeline.dates[-1].year + 1):
        for span in spans:
            members = [Date(year + (month < span[0]), month) for month in span]
            counts = [len(rows_of.get(member, ())) for member in members]
            if all(n >= max(share * _steps_in(m, timeline), 1) for n, m in zip(counts, members)):
                groups[_label(members)] = np.array([row for m in members for row in rows_of[m]])
            else:
                dropped += any(counts)
    if not groups:
        raise TeleconnectError(
            f"No {period} is complete in the {timeline.describe()}. Use a longer period, or "
            "lower `min_valid`."
        )
    result = Timeline.of(sorted(groups), timeline.calendar, step)
    progress.log(f"Aggregated to {result.describe()}. Incomplete periods dropped: {dropped}.")
    return Aggregation(result, [groups[label] for label in sorted(groups)], statistic, min_valid)


def _spans(period: str, months: list[int]) -> tuple[Sequence[Sequence[int]], Step]:
    """The months of each period in a year, from its first."""
    if period == "month":
        return [[month] for month in sorted(months) or range(1, 13)], Step("month")
    if not months:
        return (
            (_FOUR_SEASONS, Step("season"))
            if period == "season"
            else ([range(1, 13)], Step("year"))
        )
    starts = [month for month in months if (month - 2) % 12 + 1 not in months]
    first = starts[0] if len(starts) == 1 else months[0]  # 1,2,12 is still one winter
    return [sorted(months, key=lambda month: (month - first) % 12)], Step("year")


def _label(members: Sequence[Date]) -> Date:
    if members[0].year != members[-1].year or len(members) == 12:
        return Date(members[-1].year)
    return members[(len(members) - 1) // 2]


def _steps_in(month: Date, timeline: Timeline) -> int:
    """The fewest dates that a whole month has at this step."""
    step, days = timeline.step, month_length(month.year, month.month, timeline.calendar)
    if step.name == "seconds":
        return days * DAY // step.stride
    if step.name in ("day", "days", *COMPOSITE_DAYS):
        return days // COMPOSITE_DAYS.get(step.name, step.stride)
    return {"dekad": 3, "pentad": 6, "5-day": 5}.get(step.name, 1)
