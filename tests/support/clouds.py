"""Synthetic cloud, to hide parts of a field whose values are known."""

import numpy as np
from scipy.ndimage import gaussian_filter


def clouds(shape, share, size=4.0, seed=0):
    """Flags, (dates, rows, columns): patches some `size` cells in radius that move and change."""
    noise = np.random.default_rng(seed).standard_normal(shape, np.float32)
    smooth = gaussian_filter(noise, (0.5, size, size), mode="wrap")
    drifting = np.array([np.roll(one, 3 * date, axis=1) for date, one in enumerate(smooth)])
    return drifting < np.quantile(drifting, share)
