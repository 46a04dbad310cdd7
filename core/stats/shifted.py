"""Testing the link between two fields by shifting one of them round in time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..runtime.blocks import runs
from ..runtime.linalg import column_squares, product, ratio
from ..runtime.progress import SILENT, Progress
from ..timeline import Timeline
from .memory import Departures

FEWEST_SHIFTS = 20  # with fewer, no p could be under 0.05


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
    """For each pair, the share of shifts at which some mix of the columns does as well as it.

    Cycle and trend are taken out first, and the variance is evened out over the year, so that
    sharing those earns nothing. The unshifted pair counts as one of the shifts.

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
    departures = Departures(timeline)
    for number, sides in enumerate(progress.each(list(zip(lefts, rights)))):
        a, b = (_evened(departures, one) for one in sides)
        if canonical:
            a, b = _whitened(a), _whitened(b)
        own, twice, reached = (1 - 1e-9) * a[:, 0] @ b[:, 0], np.vstack([b, b]), 1
        for run in runs(len(shifts), a.shape[1] * b.shape[1]):
            progress.check()
            cross = np.array([product(a.T, twice[at : at + len(b)]) for at in shifts[run]])
            # The norm of all its entries bounds the greatest singular value, and costs far less.
            near = cross[np.linalg.norm(cross, axis=(1, 2)) >= own]
            reached += (np.linalg.svd(near, compute_uv=False)[:, 0] >= own).sum()
        p[number] = reached / (len(shifts) + 1)
    return p


def _evened(departures: Departures, values: np.ndarray) -> np.ndarray:
    left, cycle = departures(values), departures.cycle
    sizes = np.sqrt(column_squares(cycle.deviations(left, None).T))[cycle.index, None]
    return ratio(left * (sizes > 1e-6 * sizes.max()), sizes, 0.0)


def _whitened(values: np.ndarray) -> np.ndarray:
    """An orthonormal basis of the columns, which starts with the first of them."""
    first = ratio(values[:, :1], np.linalg.norm(values[:, :1], axis=0), 0.0)
    others, sizes, _ = np.linalg.svd(values - first * (first.T @ values), full_matrices=False)
    return np.hstack([first, others[:, sizes > 1e-6 * np.linalg.norm(values)]])
