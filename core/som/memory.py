"""How far the memory of two series widens the scatter of their correlation."""

from __future__ import annotations

import numpy as np

from ..runtime.linalg import product


def autocorrelations(values: np.ndarray) -> np.ndarray:
    """ρ(k) down each centred column, for lags k from 0 to under a third of the rows.

    >>> autocorrelations(np.array([[1.0, -1] * 3]).T).round(6).ravel().tolist()
    [1.0, -1.0]
    """
    from scipy.fft import irfft, next_fast_len, rfft

    rows = len(values)
    lags, size = np.arange(rows // 3), next_fast_len(rows + rows // 3, real=True)
    sums = irfft(np.abs(rfft(values, size, axis=0)) ** 2, size, axis=0)[lags]
    return sums / np.where(sums[0] > 0, sums[0], 1) * (rows / (rows - lags))[:, None]


def inflation(first: np.ndarray, second: np.ndarray, length: int) -> np.ndarray:
    """Σ (1 - |k|/L) ρ(k) ρ′(k) over lags of either sign, for two sets of `autocorrelations`.

    By Bartlett's formula, that is L times the variance of a correlation over L = `length` dates.
    The result has a row for each column of `first`, and a column for each of `second`.

    >>> inflation(np.array([[1.0], [0.5]]), np.array([[1.0, 1], [0.5, 0]]), 2).tolist()
    [[1.25, 1.0]]
    """
    lags = np.arange(len(first))
    shares = np.where(lags, 2, 1) * np.maximum(1 - lags / length, 0)
    return product(first.T * shares, second.astype(float))
