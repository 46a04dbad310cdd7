"""What a variable's valid range means, and whether to believe it.

CF gives the range in stored units, but many files give it in physical ones. Tools also copy it to
anomalies and to other units, where it is stale. So it is tried on the values before it removes
any: a true range leaves out no more than a few codes. These rules are ours.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ...runtime.progress import SideNote
from .packing import Packing
from .sample import Sample
from .stored import Range, StoredType
from .variables import ReadingLog

_MOST_CODES = 16  # more different values than this outside a valid range are data, not flags


class ValidRange:
    """The declared range of one variable, judged when it first matters.

    pending: the packing that is yet to be applied to the stored numbers.
    applied: the packing that a conversion has applied to them already.

    `readings` are what the range may mean in stored units, the likelier first; none if the
    variable declares no range.
    """

    def __init__(
        self,
        declared: Range | None,
        stored_type: StoredType,
        pending: Packing,
        applied: Packing,
        sample: Sample,
        log: ReadingLog,
    ) -> None:
        self._pending = pending
        self._applied = applied
        self._sample = sample
        self._log = log
        self.on_decimals = stored_type.is_float and not (pending.packed or applied.packed)
        self._bounds = (-math.inf, math.inf)
        self.readings: list[Range] = []
        if declared is None:
            return
        low, high = declared
        self._bounds = (low, stored_type.unwrapped(high))
        if self.on_decimals and stored_type.dtype == np.float32:
            with np.errstate(over="ignore"):  # 0.1 in text is less than 0.1 in single precision
                self._bounds = (float(np.float32(low)), float(np.float32(high)))
        self.readings = _readings(self._bounds, pending, stored_type.dtype)
        if applied.packed:
            low, high = sorted(map(applied.unpack, self._bounds))
            half_step = abs(applied.scale) / 2
            self.readings.insert(0, (low - half_step, high + half_step))

    def may_exclude(self, extremes: Range) -> bool:
        """Whether values of this range go beyond any of the readings."""
        return any(exceeds(extremes, reading) for reading in self.readings)

    def drop(self, values: np.ndarray) -> None:
        """Put NaN in place of the values outside the range, unless the range is stale."""
        if self.confirmed is not None:
            least, most = self.confirmed
            np.copyto(values, np.nan, where=(values < least) | (values > most))

    def judge_on_first_dates(self) -> Range | None:
        """Return the reading that fits the first dates, or None if the range is stale."""
        return self._fitting

    @cached_property
    def _fitting(self) -> Range | None:
        reading = _fitting_reading(self.readings, self._bounds, self._sample.distinct())
        if reading is None or not self.on_decimals:
            self._report(reading)
        return reading

    @cached_property
    def confirmed(self) -> Range | None:
        """The range to apply, or None. Before it removes any decimal it is tried on every date."""
        if self._fitting is None or not self.on_decimals:
            return self._fitting
        valid = range_for_decimals(self._fitting, self._sample.all_parts(), self._sample.date_count)
        if valid is None or valid == self._fitting:
            self._report(valid)
            return valid
        low, high = self._bounds
        self._log.warn(
            SideNote(
                f"A few values lie just outside its valid range, {low:g} to {high:g}, and are "
                "kept as data."
            )
        )
        self._report_excluded(*valid)
        return valid

    def _report(self, reading: Range | None) -> None:
        """Tell the log the range in physical units, or that it is stale."""
        if reading is None:
            low, high = self._bounds
            self._log.warn(
                f"Its valid range, {low:g} to {high:g}, does not fit its values and is ignored."
            )
            return
        packing = self._pending if reading == self._bounds else self._applied
        self._report_excluded(*sorted(map(packing.unpack, self._bounds)))

    def _report_excluded(self, low: float, high: float) -> None:
        self._log.record_missing(f"values outside {low:.7g} to {high:.7g}")


def exceeds(extremes: Range, valid: Range) -> bool:
    """Whether the lowest or the highest of some values lies outside a range."""
    return extremes[0] < valid[0] or extremes[1] > valid[1]


def _readings(bounds: Range, packing: Packing, dtype: np.dtype) -> list[Range]:
    """Return what the bounds may mean in stored units, the likelier first.

    They are likelier to be physical if they are written as decimals, or span only a few numbers.
    """
    if not packing.packed:
        return [bounds]
    low, high = sorted(map(packing.pack, bounds))
    finite = [end for end in bounds if math.isfinite(end)]
    look_physical = any(isinstance(end, float) for end in finite)
    if dtype.kind != "f":
        low -= 0.5
        high += 0.5
        overflows = np.iinfo(dtype).max + 1 < high < math.inf
        has_fraction = any(end % 1 for end in finite)
        look_physical = (look_physical and not overflows) or has_fraction
    if look_physical or bounds[1] - bounds[0] < _MOST_CODES:
        return [(low, high), bounds]
    return [bounds, (low, high)]


def _fitting_reading(readings: list[Range], bounds: Range, distinct: np.ndarray) -> Range | None:
    """Return the reading that leaves out only a few of a sample's `distinct` values, or None."""
    are_integers = not (distinct % 1).any()
    inside_counts = {
        (low, high): int(((distinct >= low) & (distinct <= high)).sum()) for low, high in readings
    }
    inside_bounds = inside_counts.get(bounds, 0)
    if are_integers and inside_bounds > _MOST_CODES >= len(distinct) - inside_bounds:
        return bounds
    for reading, inside in inside_counts.items():
        outside = len(distinct) - inside
        # A tile of open sea may hold nothing but codes.
        may_be_codes = are_integers and (inside > 0 or 2 * outside <= _MOST_CODES)
        if outside <= _MOST_CODES and (outside <= inside or may_be_codes):
            return reading
    return None


def range_for_decimals(valid: Range, parts: Iterable[np.ndarray], dates: int) -> Range | None:
    """Return a range as it fits all the `parts` of a variable; None if it is stale.

    It is widened to the data's own tail: values with decimals that are rare, and that lie no
    farther from the valid values than those spread.

    >>> range_for_decimals((-1.8, 45), [np.array([-99, -1.93, -1.2, 0.4, 2.1])], 5)
    (-1.93, 45)
    """
    least, most = valid
    lowest_valid = math.inf
    highest_valid = -math.inf
    outside: Counter[float] = Counter()
    for values in parts:
        distinct, counts = np.unique(values[(values < least) | (values > most)], return_counts=True)
        outside.update(dict(zip(distinct[: _MOST_CODES + 1].tolist(), counts.tolist())))
        if len(outside) > _MOST_CODES:
            return None
        inside = values[(values >= least) & (values <= most)]
        lowest_valid = inside.min(initial=lowest_valid)
        highest_valid = inside.max(initial=highest_valid)
    tail = []
    for value, count in outside.items():
        is_rare = count < max(dates / 4, 2)
        is_near = 2 * lowest_valid - highest_valid < value < 2 * highest_valid - lowest_valid
        if value % 1 and is_rare and is_near:
            tail.append(value)
    return min([least, *tail]), max([most, *tail])
