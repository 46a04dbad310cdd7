"""The fixed samples of a variable on which its doubtful attributes are judged."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from .. import fills
from .codes import Codes, has_huge
from .stored import Stored
from .variables import ReadingLog

QUICK_VALUES = 100_000  # so many values take no time to read
_PART_VALUES = 40 * QUICK_VALUES


class Sample:
    """Reads whole maps at fixed dates, so that no judgement depends on how a file is cut up.

    only_map: the stored numbers of a variable that has a single map, while its reader has them
        in memory. They then need not be read again.
    """

    def __init__(self, stored: Stored, codes: Codes, log: ReadingLog) -> None:
        self._stored = stored
        self._codes = codes
        self._log = log
        self.date_count = len(stored.bands)
        self.cell_count = math.prod(stored.shape)
        self.only_map: np.ndarray | None = None

    def maps(self, positions: Iterable[int]) -> np.ndarray:
        """Return the stored numbers at these dates, (dates, rows, columns)."""
        if self.only_map is not None:
            return self.only_map.copy()
        return self._stored.whole_maps(positions)

    def values(self, positions: Iterable[int]) -> np.ndarray:
        """Return the same as flat floats, with NaN at the codes and at huge fills."""
        return self._without_codes(self.maps(positions))

    def _without_codes(self, stored: np.ndarray) -> np.ndarray:
        values = stored.astype(np.promote_types(stored.dtype, np.float32)).ravel()
        if has_huge(self._codes.drop(values)):
            self.drop_huge(values)
        return values

    def distinct(self) -> np.ndarray:
        """Return the different `values` of the first dates, rising."""
        count = min(self.date_count, QUICK_VALUES // self.cell_count + 1)
        return fills.distinct(self.values(range(count)))

    def all_parts(self) -> Iterator[np.ndarray]:
        """Yield the `values` of every date, a few million at a time."""
        if self._stored.read_chunks is not None:
            yield from map(self._without_codes, self._stored.read_chunks())
            return
        step = _PART_VALUES // self.cell_count + 1
        for first in range(0, self.date_count, step):
            yield self.values(range(first, min(first + step, self.date_count)))

    @cached_property
    def is_ordinary(self) -> bool:
        """Whether the first, middle and last maps show data that are far smaller than fills."""
        values = self.maps([0, self.date_count // 2, self.date_count - 1]).astype(float)
        self._codes.drop(values)
        return fills.is_ordinary(values)

    def drop_huge(self, values: np.ndarray) -> None:
        """Put NaN in place of the customary fills, and among ordinary data of any huge value."""
        is_fill = fills.are_fills(values)
        is_huge = np.abs(values) > fills.HUGE
        if (is_huge & ~is_fill).any() and self.is_ordinary:
            is_fill = is_huge
        if is_fill.any():
            values[is_fill] = np.nan
            self.report_huge()

    def report_huge(self) -> None:
        """Tell the log that huge fills have been met."""
        self._log.record_missing("fills above 1e19")
