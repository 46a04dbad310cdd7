"""Synthetic cloud, to hide parts of a field whose values are known."""

import numpy as np
from scipy.ndimage import gaussian_filter

from . import literal


def clouds(shape, share, size=4.0, seed=0):
    """Flags, (dates, rows, columns): patches some `size` cells in radius that move and change."""
    noise = np.random.default_rng(seed).standard_normal(shape, np.float32)
    smooth = gaussian_filter(noise, (0.5, size, size), mode="wrap")
    drifting = np.array([np.roll(one, 3 * date, axis=1) for date, one in enumerate(smooth)])
    return drifting < np.quantile(drifting, share)


def observed(series):
    """What a series holds, with NaN in its gaps."""
    return series.join(lambda block: block.with_gaps().values * block.scales)


def filled(series):
    """What a series holds, (dates, columns), with its filled values."""
    return series.join(lambda block: block.values * block.scales)


def reconstructed(x, count, rounds=300):
    """Monthly anomalies with NaN in gaps, filled by the damped iteration, literally."""
    gaps, sizes = np.isnan(x), np.nanstd(x, axis=0)
    z = np.nan_to_num(x / sizes)
    for _ in range(rounds):
        anomalies = literal.prepare(z, "anomalies")
        u, s, v = np.linalg.svd(anomalies, full_matrices=False)
        damped = s[:count] * (1 - s[count] ** 2 / s[:count] ** 2)
        z[gaps] = (z - anomalies + u[:, :count] * damped @ v[:count])[gaps]
    return literal.prepare(z * sizes, "anomalies")


def observed_loadings(x, components, measure=literal.partial_r):
    """`measure` of each cell, which has NaN in gaps, on its own dates."""
    pairs = zip(x.T, ~np.isnan(x.T))
    return np.hstack([measure(cell[has, None], components[has]) for cell, has in pairs])


def plain_r(x, components):
    return literal.correlation_maps(components, x)


def observed_variance(x, components, weights):
    """The percent that each component adds, with each cell regressed on its own dates."""
    left = [
        [
            literal.residuals(cell[has], components[has, :k]).var()
            for cell, has in zip(x.T, ~np.isnan(x.T))
        ]
        for k in range(components.shape[1] + 1)
    ] @ weights
    return -100 * np.diff(left) / left[0]
