"""A file's axis along its images, where that gives no dates but does tell their spacing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError
from ..timeline import Timeline

_TIME_NAME = re.compile(r"time|date|day|month|year|jd|^t$", re.I)
# Steps that count as even differ by less: a year's last 8-day step has 5 days, and a dekad 8 to 11.
_UNEVEN = 0.5


class Axis(NamedTuple):
    """`values` has a number for each image, and counts months if `in_months`.

    With a `doubt`, they are the starts of forecasts, and it says why their targets are not known.
    """

    name: str
    values: Sequence[float]
    in_months: bool = False
    doubt: str = ""

    def require_even(self, file: str) -> None:
        """An axis that restarts or stands still is a mere counter, and tells nothing."""
        steps = np.diff(np.asarray(self.values, float))
        if len(steps) < 2 or not ((steps > 0).all() or (steps < 0).all()):
            return
        usual = np.sort(np.abs(steps))[(len(steps) - 1) // 2]
        uneven = np.flatnonzero(np.abs(np.abs(steps) - usual) > _UNEVEN * usual)
        if len(uneven):
            before, after = self.values[uneven[0] : uneven[0] + 2]
            raise TeleconnectError(
                f"'{file}' has no dates that can be read, and its axis '{self.name}' is uneven: it "
                f"goes from {before:.10g} to {after:.10g}, where the usual step is {usual:.6g}. "
                "`first_date` would lay its images in a row and misdate them. Give that axis the "
                "dates that the images are for, in units such as 'days since 1858-11-17' (for "
                "Modified Julian Dates), or save a file for each date with the date in its name."
            )

    def timeline(self, file: str, first_date: str, step: str) -> tuple[Timeline, np.ndarray] | None:
        """The dates that the axis and `first_date` give, and the position of each on the axis.

        None if it has no objection to the images being laid in a row.
        """
        if self.doubt and not first_date:
            raise TeleconnectError(
                f"'{file}' is dated by the starts of its forecasts, and {self.doubt}. Give the "
                "month, season or year that the first forecast is for in `first_date`, as in "
                "1991-06, JJA 1991 or 1991."
            )
        if not self.in_months:
            if first_date or _TIME_NAME.search(self.name):
                self.require_even(file)
            return None
        order = np.argsort(self.values)
        months = np.asarray(self.values, int)[order] - int(min(self.values))
        if not np.diff(months).all():
            raise TeleconnectError(
                f"'{file}' has two forecasts with the same start. Keep one lead and one member."
            )
        yearly = not (months % 12).any() if len(months) > 1 else step == "year"
        rows = months // 12 if yearly else months
        whole = Timeline.starting(first_date, "year" if yearly else "month", int(rows[-1]) + 1)
        return whole.take(rows), order
