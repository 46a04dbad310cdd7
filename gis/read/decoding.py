"""Windows of stored numbers as physical values, with NaN where they are not data.

What a file leaves open is judged once, on all of it or on a fixed sample of its dates, and never on
the window at hand. So values do not depend on how a file is cut up. Neither is read unless needed.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.io.cf.declared import Declared
from ...core.io.cf.sample import QUICK_VALUES
from ...core.io.cf.stored import Range, Stored, StoredType, value_range
from ...core.io.cf.values import ValueRules
from ...core.io.missing import Missing
from ...core.io.survey import Survey
from .stack import Notes
from .surveying import survey_of

_HAS_INT8 = hasattr(gdal, "GDT_Int8")  # before GDAL 3.7, signed bytes come as int16
_MANY_CHUNKS = 24  # along time; reading one of so many twice costs little
_NO_USER_CODES = Missing()


class Decoder:
    """Applies the CF rules, and then the screen for undeclared codes, to one variable's windows.

    excluded: ranges of physical values that the user has set as nodata.
    user_missing: what the user says about codes.

    `units` are those of the physical values, and `dtype` is the smallest float that holds them.
    """

    def __init__(
        self,
        declared: Declared,
        stored: Stored,
        notes: Notes,
        excluded: Sequence[Range] = (),
        user_missing: Missing = _NO_USER_CODES,
    ) -> None:
        stored_type = _stored_type(stored, declared.unsigned)
        self._stored = stored
        self._rules = ValueRules(declared, stored, stored_type, notes, user_missing, excluded)
        self._screen = self._rules.screen()
        self.units = self._rules.units
        packing = self._rules.packing
        if packing.packed and not stored_type.is_float:
            notes.packing_step = max(notes.packing_step, abs(packing.scale))
        fits_single = np.can_cast(stored.dtype, np.float32) and not packing.packed
        self.dtype: type = np.float32 if fits_single else np.float64
        with suppress(TeleconnectError):  # damage is reported if that part is ever needed
            self._look_ahead()

    def decode(self, stored: np.ndarray, dtype: type, is_sampled: bool = True) -> np.ndarray:
        """Return the physical values of a window, (dates, rows, columns), which may be overwritten.

        is_sampled: False for a window from outside the bands that the rules were given.
        """
        sample = self._rules.sample
        if is_sampled and sample.date_count == 1 and stored.size == sample.cell_count:
            sample.only_map = stored
        values = self._without_declared(stored, dtype)
        self._screen.apply(values, self._survey)
        sample.only_map = None
        packing = self._rules.packing
        if packing.packed:
            values *= packing.scale
            values += packing.offset
        return values

    def _without_declared(self, stored: np.ndarray, dtype: type) -> np.ndarray:
        """Return floats, still packed, with NaN where the file or the user says so."""
        values: np.ndarray = stored.astype(dtype, copy=not stored.flags.writeable)
        self._rules.drop_missing(values)
        return values

    def _survey(self) -> Survey:
        """Read the whole variable, for the screen."""
        stored = self._stored

        def read(positions: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
            window = stored.read(stored.bands[positions], rows, columns)
            return self._without_declared(window, self.dtype)

        shape = (len(stored.bands), *stored.shape)
        return survey_of(read, shape, (stored.chunk_dates, *stored.chunk_shape), stored.progress)

    def _look_ahead(self) -> None:
        """Read a little where that is cheap, so that the log can tell early what is missing."""
        sample = self._rules.sample
        dates = sample.date_count
        if dates > 1 and self._rules.valid_range.readings:
            self._rules.valid_range.judge_on_first_dates()
        if dates > 1 and dates * sample.cell_count <= QUICK_VALUES:
            self.decode(sample.maps(range(dates)), self.dtype)
        elif dates >= _MANY_CHUNKS * self._stored.chunk_dates:
            self._without_declared(sample.maps([0]), self.dtype)


def _stored_type(stored: Stored, unsigned: bool) -> StoredType:
    """Describe the stored type. An old GDAL widens bytes, which only their values then show."""
    stored_type = StoredType.of(stored.dtype, unsigned)
    if stored_type.wrap == 2**16 and not _HAS_INT8:
        low, high = value_range(stored.whole_maps([0]))
        if low >= -128 and high < 256:
            return stored_type._replace(wrap=2**8)
    return stored_type
