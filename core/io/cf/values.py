"""All that a file and its user say about which stored numbers are data, and what they stand for."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...runtime.progress import SideNote
from ..missing import Missing, Screen, code_text
from ..quantity import Quantity
from . import codes
from .declared import Declared
from .packing import Packing, packing_of, still_packed
from .sample import Sample
from .stored import Range, Stored, StoredType, value_range
from .valid_range import ValidRange
from .variables import ReadingLog

_ZERO_CELSIUS = 273.15
_ROUNDING = 0.05  # of a stored step: a code that was typed this near to a whole number is that one
_SMALLEST_UNSCALED_CODE = 99


class ValueRules:
    """The codes, flags, valid range and packing of one variable, settled once for all its windows.

    What the attributes leave open is judged on a `Sample`, which is read only if it is needed.

    user_missing: what the user says about codes.
    excluded: ranges of physical values that the user has set as nodata.
    """

    def __init__(
        self,
        declared: Declared,
        stored: Stored,
        stored_type: StoredType,
        log: ReadingLog,
        user_missing: Missing,
        excluded: Sequence[Range] = (),
    ) -> None:
        self._declared = declared
        self._name = stored.name
        self._type = stored_type
        self._log = log
        self._excluded = excluded
        self.units = declared.units
        self.quantity = Quantity.of(declared.units, f"{declared.title} {stored.name}")

        self.codes = self._declared_codes(user_missing.guess)
        self.sample = Sample(stored, self.codes, log)
        self.packing, applied = self._packings()
        further_codes = self._missing_flags(applied)
        if user_missing.guess:
            further_codes += self._doubtful_zero()
        self.codes.certain += further_codes
        self.valid_range = ValidRange(
            declared.valid, stored_type, self.packing, applied, self.sample, log
        )

        log.record_missing(", ".join(_range_text(*span) for span in excluded))
        self.codes.certain += self._stored_forms(user_missing.codes)
        if user_missing.codes:
            log.record_missing(f"{', '.join(map(code_text, user_missing.codes))} (as asked)")
        self.undeclared = self._undeclared(user_missing)

    def drop_missing(self, values: np.ndarray) -> None:
        """Put NaN wherever the file or the user says that there is no value.

        values: stored numbers as floats, of any shape. They stay packed.
        """
        extremes = self.codes.drop(values)
        if codes.has_huge(extremes):
            self.sample.drop_huge(values)
            extremes = value_range(values)
        if self.valid_range.may_exclude(extremes):
            self.valid_range.drop(values)
        for first, last in self._excluded:
            physical = values * self.packing.scale + self.packing.offset
            slack = 1e-7 * abs(first) if first == last else 0  # QGIS holds them as float64
            inside = (physical >= first - slack) & (physical <= last + slack)
            np.copyto(values, np.nan, where=inside)

    def screen(self) -> Screen:
        """Return the screen for undeclared codes. It judges stored numbers, as codes are those."""
        packing = self.packing
        return Screen(
            self._name,
            self.quantity,
            self.undeclared,
            self._log.record_missing,
            self._log.warn,
            lambda code: code_text(packing.unpack(code)),
        )

    def _undeclared(self, user_missing: Missing) -> Missing:
        """Return what the screen is to look for, in stored numbers."""
        # With an offset, the stored number for "no rain" could be any.
        zero_is_shifted = bool(self.packing.offset and self.quantity.amount)
        trusted = self._declared.complete or zero_is_shifted
        return user_missing._replace(
            named=tuple(self._stored_forms(user_missing.named)),
            guess=user_missing.guess and not trusted,
        )

    def _declared_codes(self, guess: bool) -> codes.Codes:
        declared = self._declared
        texts = [f"{code:.7g}" for code in declared.codes if not math.isnan(code)]
        self._log.record_missing(", ".join(dict.fromkeys(texts)))
        presumed = codes.presumed_codes(declared, self.quantity, guess)
        certain = self._type.as_stored(declared.codes)
        return codes.Codes(certain, presumed, self._type.wrap, self._log)

    def _packings(self) -> tuple[Packing, Packing]:
        """Return the packing that is yet to be applied, and that which a conversion has applied."""
        declared = self._declared
        pending = packing_of(declared, self._log)
        applied = Packing()
        in_doubt = pending.packed and not declared.scaling and self._type.is_float
        if in_doubt and not still_packed(self.sample.distinct(), declared, self._name):
            applied = pending
            pending = Packing()
            self._log.warn(
                SideNote(
                    "Its metadata has a scale or an offset, which is not applied: its values have "
                    "decimals, so they seem to be unpacked already."
                )
            )
        if declared.grib_celsius and not pending.packed:
            self.units, pending = self._grib_temperature()
        if pending.description:
            self._log.record_conversion(pending.description)
        return pending, applied

    def _grib_temperature(self) -> tuple[str, Packing]:
        """Return the true unit of a GRIB message that GDAL calls °C, and the line that gives it.

        GDAL relabels all that is in K, but converts by a table of its own, anomalies too.
        """
        low, high = value_range(self.sample.values([0]))
        if low > 100:  # it was relabelled only
            return "K", Packing()
        if high < -200:  # an anomaly, from which 273.15 was taken
            return "K", Packing(1.0, _ZERO_CELSIUS)
        return "°C", Packing(description="from K to °C, by GDAL")

    def _missing_flags(self, applied: Packing) -> list[float]:
        """Return the missing flags: all among measurements, and few on a map of classes."""
        flags = [(self._type.unwrapped(code), meaning) for code, meaning in self._declared.flags]
        if flags and not codes.is_measurement(self._declared):
            flag_values = [code for code, _ in flags]
            if not codes.holds_measurements(self.sample.distinct(), flag_values):
                flags = [(code, meaning) for code, meaning in flags if codes.means_absent(meaning)]
        if flags:
            texts = [f"{code:g} {meaning}".strip() for code, meaning in flags]
            self._log.record_missing("flags " + ", ".join(texts))
        return self._type.as_stored(applied.unpack(code) for code, _ in flags)

    def _doubtful_zero(self) -> list[float]:
        """Return [0] if Zarr's default fill of 0 lies so far from the data that it is a code."""
        if not self._declared.zero_in_doubt or 0 in self.codes.certain:
            return []
        if codes.zero_lies_apart(self.sample.distinct()):
            self._log.record_missing("0")
            return [0.0]
        self._log.warn(
            "Its fill value is 0, which is Zarr's default, and is taken as data. If 0 marks "
            "missing values, set `missing` to 0."
        )
        return []

    def _stored_forms(self, user_codes: Sequence[float]) -> list[float]:
        """Return the stored numbers that a user's codes may mean.

        A code may be given as a map shows it, or unscaled, as the product's manual does.
        """
        if not self.packing.packed:
            return self._type.as_stored(user_codes)
        packed = []
        for code in map(self.packing.pack, user_codes):
            is_integer = abs(code - round(code)) < _ROUNDING
            packed.append(round(code) if is_integer else code)
        unscaled = [
            code for code in user_codes if code == 0 or abs(code) >= _SMALLEST_UNSCALED_CODE
        ]
        return self._type.as_stored([*packed, *unscaled])


def _range_text(first: float, last: float) -> str:
    return f"{first:.7g}" if first == last else f"{first:.7g} to {last:.7g}"
