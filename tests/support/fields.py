"""Seeded synthetic fields."""

import numpy as np
from scipy.signal import lfilter


def red_noise(random, memory, *shape):
    return lfilter([1], [1, -memory], random.standard_normal((shape[0] + 100, *shape[1:])), axis=0)[
        100:
    ]


def climate(seed=0, dates=96, rows=6, columns=12, gaps=0.0):
    """A mean, a seasonal cycle, four modes and noise, in float32."""
    random = np.random.default_rng(seed)
    patterns = random.standard_normal((4, rows * columns)) * [[2], [1.5], [1], [0.7]]
    values = red_noise(random, 0.6, dates, 4) @ patterns + random.standard_normal(
        (dates, rows * columns)
    )
    values += 280 + np.outer(
        np.sin(np.arange(dates) * np.pi / 6), random.uniform(0, 9, rows * columns)
    )
    values[random.random(values.shape) < gaps] = np.nan
    return values.reshape(dates, rows, columns).astype(np.float32)


def area_weights(rows=6, columns=12):
    return np.repeat(np.cos(np.radians(90 - (np.arange(rows) + 0.5) * 180 / rows)), columns)
