"""Values as the levels -1, 0 and +1, and levels as sets of dates packed into 64-bit words."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError
from ..runtime.linalg import column_squares, ratio
from ..stats.correlation import centre

_BITS_IN = np.unpackbits(np.arange(2**16, dtype=np.uint16).view(np.uint8)).reshape(-1, 16)
_BITS_IN = _BITS_IN.sum(axis=1, dtype=np.uint8)


def bounds(values: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean minus and plus `sigma` standard deviations."""
    if not sigma > 0:
        raise TeleconnectError(f"The threshold is {sigma:g} standard deviations. Give more than 0.")
    valid = ~np.isnan(values)
    centred, means = centre(values, valid)
    reach = sigma * np.sqrt(ratio(column_squares(centred), valid.sum(axis=0), 0.0))
    return means - reach, means + reach


def levels_between(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """+1 at or above `high`, -1 at or below `low`, else 0; NaN stays NaN."""
    slack = 1e-9 * (high - low)  # a value on the bound counts, however the bound was rounded
    levels = (values >= high - slack).astype(np.float32) - (values <= low + slack)
    levels[np.isnan(values)] = np.nan
    return levels


def quantize(values: np.ndarray, sigma: float = 1.0) -> np.ndarray:
    """The paper's equation 1, down each column."""
    return levels_between(values, *bounds(values, sigma))


def are_levels(values: np.ndarray) -> bool:
    return bool(np.isin(values[~np.isnan(values)], (-1, 0, 1)).all())


def episodes(levels: np.ndarray, follows: np.ndarray) -> list[tuple[int, int, int]]:
    """Runs of one level other than 0, as (first row, last row, level).

    `follows` marks the rows that the next follows with no gap.
    """
    breaks = np.flatnonzero((levels[1:] != levels[:-1]) | ~follows) + 1
    runs = zip([0, *breaks.tolist()], [*breaks.tolist(), len(levels)])
    return [(first, end - 1, int(levels[first])) for first, end in runs if abs(levels[first]) == 1]


class DateSets(NamedTuple):
    """Each is (words, cells): the dates at +1, those at -1, and those that exist."""

    rise: np.ndarray
    drop: np.ndarray
    valid: np.ndarray

    @classmethod
    def of(cls, levels: np.ndarray) -> DateSets:
        return cls(_pack(levels == 1), _pack(levels == -1), _pack(~np.isnan(levels)))

    def at(self, level: int) -> np.ndarray:
        return self.rise if level > 0 else self.drop


def _pack(flags: np.ndarray) -> np.ndarray:
    dates, cells = flags.shape
    padded = np.zeros((cells, dates + -dates % 64), bool)
    padded[:, :dates] = flags.T
    return np.ascontiguousarray(np.packbits(padded, axis=1).view(np.uint64).T)


def count_dates(words: np.ndarray) -> np.ndarray:
    """The number of dates in each cell's set."""
    if hasattr(np, "bitwise_count"):  # numpy 2
        return np.bitwise_count(words).sum(axis=0, dtype=np.int64)
    quarters = _BITS_IN[np.ascontiguousarray(words).view(np.uint16)].sum(axis=0, dtype=np.int64)
    return quarters.reshape(-1, 4).sum(axis=1)
