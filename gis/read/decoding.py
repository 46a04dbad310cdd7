"""Stored numbers as physical values, NaN where they are not data.

What a file leaves open is judged once, on all of it or on a fixed sample of its dates, and never on
the window at hand. So values do not depend on how a file is cut up. Neither is read unless needed.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.io import fills
from ...core.io.missing import Missing, Screen, code_text
from ...core.io.survey import Survey
from ...core.runtime.progress import SILENT, Progress
from . import missing
from .declared import Declared
from .packing import Packing, packing_of, still_packed
from .stack import Notes
from .surveying import survey_of

_PRESUMED = -9999.0  # in a file that declares no code
_SMALL = 100_000  # values that take no time to read
_HAS_INT8 = hasattr(gdal, "GDT_Int8")  # before GDAL 3.7, signed bytes come as int16
_ZERO_CELSIUS = 273.15
_UNSAID = Missing()


class Stored(NamedTuple):
    """The `bands` of a file that share their attributes.

    It keeps `together` dates in a chunk, which covers a `tile` of (rows, columns).
    """

    name: str
    read: Callable[[np.ndarray, slice, slice], np.ndarray]
    bands: np.ndarray
    shape: tuple[int, int]
    dtype: np.dtype
    together: int
    tile: tuple[int, int] = (1, 1)
    progress: Progress = SILENT


class Decoder:
    """`excluded` are ranges of physical values that the user set as nodata, and `asked` the
    user's word on codes."""

    def __init__(
        self,
        declared: Declared,
        stored: Stored,
        notes: Notes,
        excluded: Sequence[missing.Range] = (),
        asked: Missing = _UNSAID,
    ) -> None:
        self._declared, self._stored, self._notes = declared, stored, notes
        self._excluded, self.units = excluded, declared.units
        self._cells, self._at_hand = math.prod(stored.shape), np.empty(0)
        self._wrap = self._unsigned_span()
        self._codes = self._as_stored(declared.codes)
        listed = (f"{code:.7g}" for code in declared.codes if not math.isnan(code))
        self._notes.missing(", ".join(dict.fromkeys(listed)))
        self._quantity = fills.Quantity.of(declared.units, f"{declared.title} {stored.name}")
        self._presumed = [] if declared.default_fill is None else [float(declared.default_fill)]
        offset = (declared.scaling or (1, 0))[1]  # it spreads data over the whole stored type
        if asked.guess and not (
            declared.codes or self._presumed or self._quantity.height or offset
        ):
            self._presumed = [_PRESUMED]
        self._packing, self._applied = self._packings()
        self._decimals = stored.dtype.kind == "f" and not (
            self._packing.packed or self._applied.packed
        )
        if self._packing.packed and stored.dtype.kind != "f":
            notes.packing_step = max(notes.packing_step, abs(self._packing.scale))
        exact = np.can_cast(stored.dtype, np.float32) and not self._packing.packed
        self.dtype: type = np.float32 if exact else np.float64
        self._codes += self._flags() + (self._zero() if asked.guess else [])
        self._bounds, self._readings = self._range_readings()
        self._screen = self._screen_for(asked)
        self._notes.missing(
            ", ".join(f"{a:.7g}" if a == b else f"{a:.7g} to {b:.7g}" for a, b in excluded)
        )
        self._codes += self._stored_forms(asked.codes)
        if asked.codes:
            self._notes.missing(f"{', '.join(map(code_text, asked.codes))} (as asked)")
        with suppress(TeleconnectError):  # damage is reported if that part is ever needed
            self._look_ahead()

    def decode(self, stored: np.ndarray, dtype: type, own: bool = True) -> np.ndarray:
        """`stored` may be overwritten. It is not `own` if it is from outside the sampled bands."""
        if own and stored.size == self._cells and len(self._stored.bands) == 1:
            self._at_hand = stored  # it is the sample, which then need not be read again
        values = self._stated(stored, dtype)
        self._screen.apply(values, self._survey)
        self._at_hand = np.empty(0)
        if self._packing.packed:
            values *= self._packing.scale
            values += self._packing.offset
        return values

    def _stated(self, stored: np.ndarray, dtype: type) -> np.ndarray:
        """Still packed, with NaN wherever the file or the user says that there is no value."""
        values: np.ndarray = stored.astype(dtype, copy=not stored.flags.writeable)
        low, high = self._drop_declared(values)
        if low < -fills.HUGE or high > fills.HUGE:
            self._drop_huge(values)
            low, high = _ends(values)
        if any(low < least or high > most for least, most in self._readings):
            least, most = self._confirmed or (-math.inf, math.inf)
            np.copyto(values, np.nan, where=(values < least) | (values > most))
        for first, last in self._excluded:
            physical = values * self._packing.scale + self._packing.offset
            slack = 1e-7 * abs(first) if first == last else 0  # QGIS holds them as float64
            inside = (physical >= first - slack) & (physical <= last + slack)
            np.copyto(values, np.nan, where=inside)
        return values

    def _drop_declared(self, values: np.ndarray) -> missing.Range:
        """Gives the range of what is left."""
        if self._wrap:
            values[values < 0] += self._wrap
        low, high = _ends(values)
        present = [code for code in (*self._codes, *self._presumed) if low <= code <= high]
        for code in present:
            np.copyto(values, np.nan, where=(same := values == code))
            if code in self._presumed and same.any():
                self._notes.missing(
                    f"{code:.10g} ({'undeclared' if code == _PRESUMED else 'default fill'})"
                )
        return (
            float(np.fmin.reduce(values, axis=None)) if low in present else low,
            float(np.fmax.reduce(values, axis=None)) if high in present else high,
        )

    def _drop_huge(self, values: np.ndarray) -> None:
        found = fills.are_fills(values)
        if ((huge := np.abs(values) > fills.HUGE) & ~found).any() and self._ordinary:
            found = huge
        if found.any():
            values[found] = np.nan
            self._notes.missing("fills above 1e19")

    def _screen_for(self, asked: Missing) -> Screen:
        """It judges stored numbers, as codes are written in those."""
        scale, offset, _ = self._packing
        # With an offset, the stored number for "no rain" could be any.
        trusted = self._declared.complete or bool(offset and self._quantity.amount)
        word = asked._replace(
            named=tuple(self._stored_forms(asked.named)), guess=asked.guess and not trusted
        )
        return Screen(
            self._stored.name,
            self._quantity,
            word,
            self._notes.missing,
            self._notes.warn,
            lambda code: code_text(code * scale + offset),
        )

    def _survey(self) -> Survey:
        stored = self._stored

        def read(positions: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
            return self._stated(stored.read(stored.bands[positions], rows, columns), self.dtype)

        shape = (len(stored.bands), *stored.shape)
        return survey_of(read, shape, (stored.together, *stored.tile), stored.progress)

    def _stored_forms(self, codes: Sequence[float]) -> list[float]:
        """The user may give a code as QGIS shows it, or as the product's manual does, unscaled."""
        if not self._packing.packed:
            return self._as_stored(codes)
        scale, offset, _ = self._packing
        packed = [(code - offset) / scale for code in codes]
        packed = [round(code) if abs(code - round(code)) < 0.05 else code for code in packed]
        unscaled = [code for code in codes if code == 0 or abs(code) >= 99]
        return self._as_stored([*packed, *unscaled])

    def _maps(self, positions: Iterable[int]) -> np.ndarray:
        if self._at_hand.size:
            return self._at_hand.copy()
        rows, columns = (slice(0, size) for size in self._stored.shape)
        return self._stored.read(self._stored.bands[sorted(set(positions))], rows, columns)

    def _sample(self, positions: Iterable[int]) -> np.ndarray:
        """Flat, and NaN at the declared codes and at huge fills."""
        stored = self._maps(positions)
        values = stored.astype(np.promote_types(stored.dtype, np.float32)).ravel()
        low, high = self._drop_declared(values)
        if low < -fills.HUGE or high > fills.HUGE:
            self._drop_huge(values)
        return values

    def _kinds(self) -> np.ndarray:
        """The different values on the first dates."""
        count = min(len(self._stored.bands), _SMALL // self._cells + 1)
        return fills.distinct(self._sample(range(count)))

    @cached_property
    def _ordinary(self) -> bool:
        count = len(self._stored.bands)
        values = self._maps([0, count // 2, count - 1]).astype(float)
        self._drop_declared(values)
        return fills.is_ordinary(values)

    @cached_property
    def _valid(self) -> missing.Range | None:
        valid = missing.fitting_range(self._readings, self._bounds, self._kinds())
        if valid is None or not self._decimals:
            self._tell_range(valid)
        return valid

    @cached_property
    def _confirmed(self) -> missing.Range | None:
        """Before a range removes any decimal number, it is tried on every date."""
        if self._valid is None or not self._decimals:
            return self._valid
        count, run = len(self._stored.bands), 40 * _SMALL // self._cells + 1
        parts = (self._sample(range(n, min(n + run, count))) for n in range(0, count, run))
        valid = missing.range_for_decimals(self._valid, parts, count)
        if valid and valid != self._valid:
            self._notes.warn(
                "A few values lie just outside its valid range, {:g} to {:g}, and are kept as "
                "data.".format(*self._bounds)
            )
            self._notes.missing("values outside {:.7g} to {:.7g}".format(*valid))
        else:
            self._tell_range(valid)
        return valid

    def _tell_range(self, valid: missing.Range | None) -> None:
        if valid is None:
            self._notes.warn(
                "Its valid range, {:g} to {:g}, does not fit its values and is ignored.".format(
                    *self._bounds
                )
            )
            return
        packing = self._packing if valid == self._bounds else self._applied
        ends = sorted(end * packing.scale + packing.offset for end in self._bounds)
        self._notes.missing("values outside {:.7g} to {:.7g}".format(*ends))

    def _look_ahead(self) -> None:
        """So that the log can tell what is missing before the file is read, where that is cheap."""
        count = len(self._stored.bands)
        if count > 1 and self._readings:
            self._valid  # noqa: B018
        if count > 1 and count * self._cells <= _SMALL:
            self.decode(self._maps(range(count)), self.dtype)
        elif count >= 24 * self._stored.together:
            self._stated(self._maps([0]), self.dtype)

    def _unsigned_span(self) -> int:
        """What to add to negative numbers, where a driver has passed over _Unsigned."""
        dtype = self._stored.dtype
        if not self._declared.unsigned or dtype.kind != "i":
            return 0
        if dtype.itemsize == 2 and not _HAS_INT8:
            low, high = _ends(self._maps([0]))
            return 2**8 if low >= -128 and high < 256 else 2**16
        return int(2 ** (8 * dtype.itemsize))

    def _unwrapped(self, number: float) -> float:
        span = self._wrap or 2 ** (8 * self._stored.dtype.itemsize)
        return number + span if self._declared.unsigned and -span / 2 <= number < 0 else number

    def _as_stored(self, codes: Iterable[float]) -> list[float]:
        """An attribute may have another precision than its variable."""
        dtype = self._stored.dtype
        if dtype.kind != "f":
            return [float(self._unwrapped(code)) for code in codes if code % 1 == 0]
        found = set()
        with np.errstate(over="ignore"):
            for code in codes:
                single = np.float32(code)
                twins = [single, float(str(single))] if 1e-30 < abs(single) < np.inf else []
                found |= {float(dtype.type(one)) for one in (code, *twins)}
        return [code for code in found if not math.isnan(code)]

    def _packings(self) -> tuple[Packing, Packing]:
        """That which is yet to be applied, and that which a conversion has applied."""
        declared = self._declared
        packing, applied = packing_of(declared, self._notes), Packing()
        in_doubt = packing.packed and not declared.scaling and self._stored.dtype.kind == "f"
        if in_doubt and not still_packed(self._kinds(), declared, self._stored.name):
            packing, applied = Packing(), packing
            self._notes.warn(
                "Its metadata has a scale or an offset, which is not applied: its values have "
                "decimals, so they seem to be unpacked already."
            )
        if declared.grib_celsius and not packing.packed:
            packing = self._grib_temperature()
        if packing.words:
            self._notes.converted(packing.words)
        return packing, applied

    def _grib_temperature(self) -> Packing:
        """GDAL relabels all that is in K, but converts by a table of its own, anomalies too."""
        low, high = _ends(self._sample([0]))
        if low > 100 or high < -200:
            self.units = "K"
            return Packing() if low > 100 else Packing(1.0, _ZERO_CELSIUS)
        self.units = "°C"
        return Packing(words="from K to °C, by GDAL")

    def _flags(self) -> list[float]:
        """Among measurements they are missing. On a categorical map they are the data."""
        flags = [(self._unwrapped(code), meaning) for code, meaning in self._declared.flags]
        in_doubt = flags and not missing.is_quantity(self._declared)
        if in_doubt and not missing.measures([code for code, _ in flags], self._kinds()):
            flags = [flag for flag in flags if missing.means_absent(flag[1])]
        if flags:
            self._notes.missing(
                "flags " + ", ".join(f"{code:g} {word}".strip() for code, word in flags)
            )
        scale, offset, _ = self._applied
        return self._as_stored(code * scale + offset for code, _ in flags)

    def _zero(self) -> list[float]:
        if not self._declared.zero_in_doubt or 0 in self._codes:
            return []
        kinds = self._kinds()
        others = kinds[kinds != 0]
        if len(others) > 16 and max(others[0], -others[-1]) > others[-1] - others[0]:
            self._notes.missing("0")
            return [0.0]
        self._notes.warn(
            "Its fill value is 0, which is Zarr's default, and is taken as data. If 0 marks "
            "missing values, set `missing` to 0."
        )
        return []

    def _range_readings(self) -> tuple[missing.Range, list[missing.Range]]:
        if self._declared.valid is None:
            return (-math.inf, math.inf), []
        low, high = self._declared.valid
        bounds = (low, self._unwrapped(high))
        readings = missing.range_readings(bounds, self._packing, self._stored.dtype)
        if self._applied.packed:
            scale, offset, _ = self._applied
            low, high = sorted(end * scale + offset for end in bounds)
            readings.insert(0, (low - abs(scale) / 2, high + abs(scale) / 2))
        elif self._stored.dtype == np.float32 and not self._packing.packed:
            with np.errstate(over="ignore"):  # 0.1 in text is less than 0.1 in single precision
                readings = [bounds := (float(np.float32(low)), float(np.float32(high)))]
        return bounds, readings


def _ends(values: np.ndarray) -> missing.Range:
    return float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))
