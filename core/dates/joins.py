"""Joining series by date, never by position."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..errors import TeleconnectError
from ..timeline import DATES_REMEDY, Timeline
from .calendars import exists
from .steps import MONTHS_IN


def matching_rows(
    own: Timeline, other: Timeline, names: tuple[str, str], lags: Sequence[int] = (0,)
) -> np.ndarray:
    """For each lag and each date of `own`, the row of `other` that many steps earlier, or -1."""
    return row_finder(own, other, names, lags)(lags)


def row_finder(
    own: Timeline, other: Timeline, names: tuple[str, str], lags: Sequence[int]
) -> Callable[[Sequence[int]], np.ndarray]:
    """`matching_rows` as a function of any few of the `lags`, for when all would be too many."""
    _require_same_step(own, other, names)
    rows = np.arange(len(other))
    if own.dated:
        rows = rows[[exists(date, own.calendar) for date in other.dates]]
        if len(rows):  # count the other's dates in this calendar
            other = Timeline.of(other.take(rows).dates, own.calendar, own.step)

    def find(some: Sequence[int]) -> np.ndarray:
        at = other.rows_at(own.ticks - np.array(some)[:, None] * own.step.stride)
        return np.where(at >= 0, rows[at], -1)

    if not len(rows) or all((find([lag]) < 0).all() for lag in sorted(lags, key=abs)):
        raise TeleconnectError(
            f"{_both(own, other, names)} They have no date in common"
            f"{' at this lag' if any(lags) else ''}. Use data that cover the same period, or "
            "check `first_date`, `start` and `end`."
        )
    return find


def common_rows(timelines: Sequence[Timeline], names: Sequence[str]) -> list[np.ndarray]:
    """The rows of each timeline at the dates that all of them have."""
    first = timelines[0]
    rows = [np.arange(len(first))]
    for timeline, name in zip(timelines[1:], names[1:]):
        found = matching_rows(first.take(rows[0]), timeline, (names[0], name))[0]
        rows = [earlier[found >= 0] for earlier in (*rows, found)]
    return rows


def _both(own: Timeline, other: Timeline, names: tuple[str, str]) -> str:
    return f"'{names[0]}' has {own.describe()}; '{names[1]}' has {other.describe()}."


def _require_same_step(own: Timeline, other: Timeline, names: tuple[str, str]) -> None:
    both = _both(own, other, names)
    if own.dated != other.dated or own.length != other.length:
        raise TeleconnectError(
            f"{both} Series are joined by date, or in order if both are undated and equally "
            f"long. A table needs a 'date' column. A stack needs dates: {DATES_REMEDY}"
        )
    if own.step == other.step or _same_months(own, other):
        return
    if {own.step.name, other.step.name} == {"day", "irregular"} and own.step.name == "irregular":
        return  # scenes on scattered days each take that day's value
    raise TeleconnectError(
        f"{both} Their time steps differ. Bring the finer one to the step of the other: a stack "
        "by `aggregation`, an index by `index_aggregation`."
    )


def _same_months(own: Timeline, other: Timeline) -> bool:
    """A table of Januaries looks yearly, yet belongs with a monthly stack cut to its Januaries."""
    if own.step.name != "month" or other.step.name not in MONTHS_IN:
        return False
    return {date.month for date in own.dates} == {date.month for date in other.dates}
