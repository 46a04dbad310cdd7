"""Single stored numbers that mean missing: declared codes, default fills, flags and huge fills."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from .. import fills
from ..quantity import Quantity
from .declared import Declared
from .stored import Range, value_range
from .variables import ReadingLog

CUSTOMARY_CODE = -9999.0  # presumed in a file that declares no code

_MEANS_ABSENT = re.compile(r"missing(_?(data|value))?|no_?data|fill(_?value)?", re.I)
_FEWEST_MEASURED = 17  # different values that show measurements, and not classes


class Codes:
    """The stored numbers that are missing wherever they occur.

    certain: those that the file or the user gave. More are added as they are worked out.
    presumed: those that go by custom. The log hears of one only when it is met.
    wrap: as in `StoredType`.
    """

    def __init__(
        self, certain: list[float], presumed: list[float], wrap: int, log: ReadingLog
    ) -> None:
        self.certain = certain
        self.presumed = presumed
        self._wrap = wrap
        self._log = log

    def drop(self, values: np.ndarray) -> Range:
        """Put NaN in place of the codes in an array of floats, and return the range of the rest."""
        if self._wrap:
            values[values < 0] += self._wrap
        low, high = value_range(values)
        in_range = [code for code in (*self.certain, *self.presumed) if low <= code <= high]
        for code in in_range:
            is_code = values == code
            np.copyto(values, np.nan, where=is_code)
            if code in self.presumed and is_code.any():
                self.report_presumed(code)
        if low in in_range:
            low = float(np.fmin.reduce(values, axis=None))
        if high in in_range:
            high = float(np.fmax.reduce(values, axis=None))
        return low, high

    def report_presumed(self, code: float) -> None:
        """Tell the log that a presumed code has been met."""
        reason = "undeclared" if code == CUSTOMARY_CODE else "default fill"
        self._log.record_missing(f"{code:.10g} ({reason})")


def presumed_codes(declared: Declared, quantity: Quantity, guess: bool) -> list[float]:
    """Return the codes that a variable has by custom: NetCDF's default fill, or else -9999.

    -9999 may be a real depth. It may also be a real stored number where there is an offset, which
    spreads the data over the whole stored type.
    """
    if declared.default_fill is not None:
        return [float(declared.default_fill)]
    has_offset = declared.scaling is not None and declared.scaling[1] != 0
    if guess and not (declared.codes or quantity.height or has_offset):
        return [CUSTOMARY_CODE]
    return []


def has_huge(extremes: Range) -> bool:
    """Whether values of this range reach the size of fills such as 1e20."""
    low, high = extremes
    return low < -fills.HUGE or high > fills.HUGE


def is_measurement(declared: Declared) -> bool:
    """Whether its attributes alone show that a variable is no map of classes."""
    if declared.scaling or declared.stated_scaling:
        return True
    return not Quantity.of(declared.units, "").unitless


def holds_measurements(distinct: np.ndarray, flags: Sequence[float]) -> bool:
    """Whether the `distinct` values of a sample are more than classes.

    A map of classes may have a few that it does not list among its `flags`.
    """
    others = distinct[~np.isin(distinct, flags)]
    has_decimals = bool((others % 1).any())
    return has_decimals or len(others) > max(len(flags), 2)


def means_absent(meaning: str) -> bool:
    """Whether a flag's meaning says that there is no value, as 'no_data' does."""
    return bool(_MEANS_ABSENT.fullmatch(meaning))


def zero_lies_apart(distinct: np.ndarray) -> bool:
    """Whether 0 is farther from the other values than they spread. `distinct` must be rising."""
    others = distinct[distinct != 0]
    if len(others) < _FEWEST_MEASURED:
        return False
    distance_from_zero = max(others[0], -others[-1])
    return bool(distance_from_zero > others[-1] - others[0])
