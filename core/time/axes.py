"""A file's axis along its images, where that gives no dates but does tell their spacing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError
from ..timeline import Timeline

_TIME_NAME = re.compile(r"time|date|day|month|year|jd|^t$", re.IGNORECASE)
# The fraction of the usual step by which a step may differ and still count as even. A year's last
# 8-day step has 5 days, and a dekad has 8 to 11.
_STEP_TOLERANCE = 0.5


class Axis(NamedTuple):
    """The numbers that a file gives to its images in place of dates.

    values: a number for each image.
    in_months: whether the values count months.
    doubt: if not empty, the values are the starts of forecasts, and this says why the times that
        they are for are not known.
    """

    name: str
    values: Sequence[float]
    in_months: bool = False
    doubt: str = ""

    def require_even(self, file: str) -> None:
        """Refuse an axis with uneven steps, whose images would be misdated if laid in a row.

        An axis that restarts or stands still is a mere counter. It tells nothing, and passes.
        """
        steps = np.diff(np.asarray(self.values, float))
        monotonic = (steps > 0).all() or (steps < 0).all()
        if len(steps) < 2 or not monotonic:
            return
        lengths = np.abs(steps)
        usual = np.sort(lengths)[(len(lengths) - 1) // 2]  # the lower median
        uneven = np.flatnonzero(np.abs(lengths - usual) > _STEP_TOLERANCE * usual)
        if not len(uneven):
            return
        before = self.values[uneven[0]]
        after = self.values[uneven[0] + 1]
        raise TeleconnectError(
            f"'{file}' has no dates that can be read, and its axis '{self.name}' is uneven: it "
            f"goes from {before:.10g} to {after:.10g}, where the usual step is {usual:.6g}. "
            "`first_date` would lay its images in a row and misdate them. Give that axis the "
            "dates that the images are for, in units such as 'days since 1858-11-17' (for "
            "Modified Julian Dates), or save a file for each date with the date in its name."
        )

    def timeline(self, file: str, first_date: str, step: str) -> tuple[Timeline, np.ndarray] | None:
        """Date the images from `first_date` at the axis's spacing, and give each date's position.

        It is None if the axis does not count months, and nothing speaks against laying the images
        in a row. `file` is for messages, and `step` matters only where there is a single image.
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
        months_after_first = np.asarray(self.values, int)[order] - int(min(self.values))
        if not np.diff(months_after_first).all():
            raise TeleconnectError(
                f"'{file}' has two forecasts with the same start. Keep one lead and one member."
            )
        whole_years_apart = not (months_after_first % 12).any()
        if whole_years_apart and (len(order) > 1 or step == "year"):
            step = "year"
            rows = months_after_first // 12
        else:
            step = "month"
            rows = months_after_first
        every_step = Timeline.starting(first_date, step, int(rows[-1]) + 1)
        return every_step.take(rows), order
