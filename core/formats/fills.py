"""The huge numbers that files use for missing values, often without declaring them."""

from __future__ import annotations

import numpy as np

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
