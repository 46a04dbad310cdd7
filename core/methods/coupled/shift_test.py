"""Testing the link between two fields by shifting one of them round in time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...runtime.blocks import chunk_slices
from ...runtime.linalg import column_squares, product, safe_divide
from ...runtime.progress import SILENT, Progress
from ...stats.detrending import DeseasonDetrend
from ...timeline import Timeline

FEWEST_SHIFTS = 20  # with fewer, no p could be under 0.05
_ROUNDING = 1e-9  # of a covariance


def shifts_of(timeline: Timeline, most: int) -> np.ndarray:
    """Up to `most` evenly spread shifts of the rows. Some months of each year move by whole years.

    >>> months = Timeline.starting("2001", "month", 48)
    >>> summers = months.take(months.select(months="JJA"))
    >>> shifts_of(summers, 99).tolist(), shifts_of(months, 3).tolist()
    ([3, 6, 9], [12, 24, 36])
    """
    stride = 1
    if timeline.dated and timeline.step.name != "irregular":
        per_year = len(timeline.seasons())
        restarts = np.unique(timeline.season_keys()[1:][~timeline.neighbours()], return_counts=True)
        if 2 * restarts[1].max(initial=0) > len(timeline) / per_year:
            stride = per_year
    count = len(timeline) // stride
    return stride * np.unique(np.arange(most + 1) * count // (most + 1))[1:]


def shifted_p(
    lefts: Sequence[np.ndarray],
    rights: Sequence[np.ndarray],
    timeline: Timeline,
    canonical: bool,
    most: int,
    progress: Progress = SILENT,
) -> np.ndarray:
    """For each pair, the share of shifts whose own best pair covaries as much, trend aside.

    Each field is split into its cycle and trend T, as in `Departures.for_test`, and the rest R. The
    pair (u, v) was fitted to XᵀY = TxᵀTy + RxᵀRy, and is judged by uᵀRxᵀRy v alone. At each shift
    only Ry moves, and a pair is fitted and judged in the same way. So a shared trend earns a pair
    nothing, and costs it nothing. The unshifted pair counts as one of the shifts.

    lefts, rights: for each pair, (dates, columns); the first columns are the pair itself.
    canonical: whether to compare correlations, and not covariances.
    """
    shifts, p = shifts_of(timeline, most), np.full(len(lefts), np.nan)
    if len(shifts) < FEWEST_SHIFTS:
        progress.warn(
            f"There is no p: the test needs {FEWEST_SHIFTS} shifts in time, and the record and the "
            f"resamples allow {len(shifts)}. Any of the pairs may be chance."
        )
        return p
    for number, (left, right) in enumerate(progress.each(list(zip(lefts, rights)))):
        departures = DeseasonDetrend.for_test(timeline, left[:, :1])
        left_trend, left_rest = _split(departures, left, canonical)
        right_trend, right_rest = _split(departures, right, canonical)
        fixed = product(left_trend.T, right_trend)
        observed = (1 - 1e-9) * left_rest[:, 0] @ right_rest[:, 0]
        if observed <= _ROUNDING * abs(fixed[0, 0]):  # the pair has only its trend in common
            p[number] = 1
            continue
        twice = np.vstack([right_rest, right_rest])
        reached = 1
        for run in chunk_slices(len(shifts), fixed.size):
            progress.check()
            moved = [product(left_rest.T, twice[at : at + len(right)]) for at in shifts[run]]
            reached += _count_reaching(observed, fixed, np.array(moved))
        p[number] = reached / (len(shifts) + 1)
    return p


def _count_reaching(observed: float, fixed: np.ndarray, moved: np.ndarray) -> int:
    """How many of the matrices M in `moved` have uᵀMv ≥ `observed`, where u and v are the leading
    singular vectors of `fixed` + M."""
    # The norm of all its entries bounds uᵀMv, and costs far less.
    near = moved[np.linalg.norm(moved, axis=(1, 2)) >= observed]
    u, _, v = np.linalg.svd(fixed + near, full_matrices=False)
    return int(np.sum(np.einsum("si,sij,sj->s", u[:, :, 0], near, v[:, 0]) >= observed))


def _split(departures: DeseasonDetrend, values: np.ndarray, canonical: bool) -> list[np.ndarray]:
    """T and R, each (dates, columns). If `canonical`, TᵀT + RᵀR is made the identity."""
    residuals = departures(values)
    parts = np.vstack([values - residuals, _evened(departures, residuals)])
    return np.split(_whitened(parts) if canonical else parts, 2)


def _evened(departures: DeseasonDetrend, residuals: np.ndarray) -> np.ndarray:
    """With the same variance at every time of year, and as much of it in all as before.

    Otherwise two fields that both vary most in winter would covary most when they are not shifted.
    """
    cycle = departures.cycle
    sizes = np.sqrt(column_squares(cycle.deviations(residuals, None).T))[cycle.index, None]
    evened = safe_divide(residuals * (sizes > 1e-6 * sizes.max()), sizes, 0.0)
    return evened * safe_divide(np.linalg.norm(residuals), np.linalg.norm(evened), 0.0)


def _whitened(values: np.ndarray) -> np.ndarray:
    """An orthonormal basis of the columns, which starts with the first of them."""
    first = safe_divide(values[:, :1], np.linalg.norm(values[:, :1], axis=0), 0.0)
    others, sizes, _ = np.linalg.svd(values - first * (first.T @ values), full_matrices=False)
    return np.hstack([first, others[:, sizes > 1e-6 * np.linalg.norm(values)]])
