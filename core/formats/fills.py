"""The numbers that files use for missing values, often without declaring them."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

ICE = -1000.0  # HadISST's code for sea ice
_NINES = (999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999)
_GRADS = -9.99e8
CUSTOMARY = (ICE, _GRADS, -99, -99.9, -99.99, -8888, *_NINES, *(-size for size in _NINES))
_MOST_CLASSES = 32

HUGE = 1e19  # fills lie above this, but so do data, such as ozone in molecules per cm²
BEYOND = 9e98  # from here on every number is a fill, as 1e99 and the largest float64 are
_MOST_KINDS = 4  # of fill in one file
_ROUND = [
    float(f"{digits}e{power}")
    for digits in ("1", "9", "9.9", "9.99", "9.999", "9.9999", "9.99999")
    for power in range(30, 38)
]
# NetCDF's default, Surfer's blank, the largest float32 and 2¹⁰⁰, each to any number of digits.
_NAMED = [
    float(f"{size:.{digits}e}")
    for size in (9.969209968386869e36, 1.701410009187828e38, 3.4028234663852886e38, 2.0**100)
    for digits in range(1, 9)
]
with np.errstate(over="ignore"):
    _SIZES = np.unique(np.array([1e20, 9.999e20, 1e38, *_ROUND, *_NAMED]).astype(np.float32))
_SIZES = _SIZES[np.isfinite(_SIZES)]


def are_fills(values: np.ndarray) -> np.ndarray:
    """Which values are customary fills, of either sign, in single or double precision.

    Each is judged alone, so the answer is the same however a file is cut into windows.
    """
    found = (values > HUGE) | (values < -HUGE)
    sizes = np.abs(values[found])
    with np.errstate(over="ignore"):
        single = sizes.astype(np.float32, copy=False)
        fills = sizes >= sizes.dtype.type(BEYOND)
    if len(sizes):
        fills |= np.isin(single, _SIZES[(single.min() <= _SIZES) & (single.max() >= _SIZES)])
    found[found] = fills
    return found


def is_ordinary(sample: np.ndarray) -> bool:
    """Whether a file's data lie so far below `HUGE` that any value above it must be a fill."""
    sizes = np.unique(np.abs(sample[np.isfinite(sample)].astype(np.float64)))
    large = int(((sizes > HUGE / 1e6) & ~are_fills(sizes)).sum())
    return large <= _MOST_KINDS and large <= int((sizes <= HUGE / 1e6).sum())


class Spread(NamedTuple):
    """What a sample of a file holds: the range of its data, and the codes that lie beyond it.

    `low` and `high` are NaN if it has nothing but codes. `classes` is whether the data are a few
    whole numbers, as on a categorical map.
    """

    low: float
    high: float
    counts: Mapping[float, int]
    whole: bool
    classes: bool


def spread(values: np.ndarray, codes: Collection[float]) -> Spread:
    """Of a flat sample with NaN where it is known to be missing."""
    counts: dict[float, int] = {}
    while True:
        low, high = (float(end.reduce(values, initial=np.nan)) for end in (np.fmin, np.fmax))
        if not (ends := [end for end in (low, high) if end in codes]):
            break
        same = values == ends[0]
        counts[ends[0]], values = int(same.sum()), values[~same]
    kinds = distinct(values)
    whole = not (kinds % 1).any()
    return Spread(low, high, counts, whole, whole and len(kinds) <= _MOST_CLASSES)


def distinct(values: np.ndarray) -> np.ndarray:
    """The different numbers in a flat sample, or in an evenly thinned part of a large one."""
    values = values[~np.isnan(values)]
    return np.unique(values[:: len(values) // 100_000 | 1]).astype(float)


def judge(code: float, data: Spread, type_end: bool = False) -> str:
    """Whether an undeclared code is 'missing', 'data', or 'doubtful', which stays data.

    `type_end` marks the ends of an integer type. A code need not be in the sample to be judged.

    >>> [judge(-1000, Spread(low, 30, {}, False, False)) for low in (-1.8, -990, -5000)]
    ['missing', 'data', 'data']
    """
    low, high, counts, whole, classes = data
    if np.isnan(low):
        return "missing" if ICE != code < 0 or code > 9000 else "doubtful"
    gap, span = max(low - code, code - high), high - low
    repeated = counts.get(code, 0) > (not type_end)
    if code == ICE:  # a round number, so also a likely depth or floor
        far = gap > 10 * span and (high > 0 or low > -5)
    elif code < 0:
        no_accident = repeated or not whole  # whole numbers hit a code by chance
        far = gap > 3 * span or (no_accident and (low >= 0 or gap > span / 2))
    else:  # rain and rivers have long tails, which a sample may lack
        spans = 1 if repeated else 3 if code in counts or type_end else 30
        far = gap > spans * span and not classes
    if far and gap > abs(code) / 2:
        return "missing"
    return "doubtful" if repeated and gap > max(span, abs(code)) / 10 else "data"
