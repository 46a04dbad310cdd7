"""Polynomials in time, made orthogonal so that a least-squares fit is a projection."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..runtime.linalg import column_squares, safe_divide
from ..timeline import Timeline


def polynomial_basis(timeline: Timeline, degree: int) -> np.ndarray:
    """The powers 0 to `degree` of time, made orthonormal in turn: (degree + 1, dates).

    Each row keeps the sign of its power, so row 1 rises, and its product with a centred series of
    unit length is that series' correlation with time. Use it with `linalg.project_out`.
    """
    axis = timeline.axis()
    centred = axis - axis.mean()
    time = centred / np.abs(centred).max()  # within ±1, so that the powers are of like size
    powers = np.vander(time, degree + 1, increasing=True)  # the columns 1, t, t², …
    orthonormal, triangle = np.linalg.qr(powers)
    # QR may turn a column over, and then the triangle's diagonal is negative there.
    is_turned_over = np.diag(triangle) < 0
    signs = np.where(is_turned_over, -1, 1)
    return (orthonormal * signs).T


def trend_basis(ticks: np.ndarray, degree: int, steps: Sequence[int] = ()) -> np.ndarray:
    """Orthonormal columns that span a polynomial and some steps: (dates, degree + steps).

    Unlike `polynomial_basis` it counts time in ticks, leaves out the constant, so that a fit has a
    mean of zero, and gives its columns no particular sign.

    degree: 1 for a line, 2 for a parabola.
    steps: the ticks from which the series may have a new level.

    >>> np.abs(trend_basis(np.arange(3), 1)).round(3).ravel().tolist()
    [0.707, 0.0, 0.707]
    """
    span = np.ptp(ticks)
    if span == 0:  # a single date
        span = 1
    time = (ticks - ticks.mean()) / span
    powers = np.vander(time, degree + 1, increasing=True)  # the columns 1, t, t², …
    levels = [ticks >= step for step in steps]
    design = np.column_stack([powers, *levels])
    basis, _ = np.linalg.qr(design)
    return basis[:, 1:]  # the first column is the constant


def polynomial_residual_squares(
    values: np.ndarray, times: np.ndarray, degree: int
) -> list[np.ndarray]:
    """The Σ e² that polynomials of degree 1 to `degree` leave, each (series,).

    Each series has its own times, so no one basis serves. The powers are made orthogonal for all
    the series at once, by Gram and Schmidt's method.

    values: (dates, series), centred. times: (dates, series).
    """
    time = (times - times.mean(axis=0)) / times.std(axis=0)
    terms = [np.ones(values.shape)]
    residual_squares = []
    for _ in range(degree):
        term = terms[-1] * time
        for earlier in terms:
            term = _less_projection(term, earlier)
        terms.append(term)
        values = _less_projection(values, term)
        residual_squares.append(column_squares(values))
    return residual_squares


def _less_projection(values: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Each column of `values` less its part along the same column of `direction`."""
    products = (values * direction).sum(axis=0)
    slopes = safe_divide(products, column_squares(direction))
    return values - direction * slopes
