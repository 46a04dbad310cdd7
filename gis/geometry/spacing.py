"""The spacing of cell centres: where it has gaps, and which regular spacing suits it."""

from __future__ import annotations

import numpy as np

_GAP_RATIO = 3  # a step this many times those around it crosses a gap in the grid
_WINDOW = 5  # steps
_LATTICE_COHERENCE = 0.4  # 1 if all centres lie on the lattice, and 0 if they are scattered
_ROUND_MANTISSAS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5)
_LARGEST_ROUND_SIZE = 30  # degrees


def crosses_gap(lengths: np.ndarray) -> np.ndarray:
    """Flag the steps along the first axis that are far longer than the median of the five around.

    NaN is left out of a median, and of an even number of steps the upper middle one is taken.

    >>> crosses_gap(np.array([1.0, 1, 9, 1])).tolist()
    [False, False, True, False]
    """
    padding = [(0, 0)] * lengths.ndim
    half_window = _WINDOW // 2
    padding[0] = (half_window, half_window)
    padded = np.pad(lengths, padding, constant_values=np.nan)
    count = len(lengths)
    shifted = [padded[start : start + count] for start in range(_WINDOW)]
    windows = np.stack(shifted, axis=-1)  # the last axis has the steps around each step
    windows.sort(axis=-1)  # NaN goes last
    valid_counts = np.count_nonzero(~np.isnan(windows), axis=-1, keepdims=True)
    middle = valid_counts // 2
    medians = np.take_along_axis(windows, middle, -1)[..., 0]
    return lengths > _GAP_RATIO * medians


def gaps_before(ascending: np.ndarray, period: float) -> np.ndarray:
    """Return the gap before each value on a circle. The first value's is that from the last."""
    last_a_turn_earlier = ascending[-1] - period
    return np.diff(ascending, prepend=last_a_turn_earlier)


def index_after_widest_gap(ascending: np.ndarray, period: float) -> int:
    """Return the position of the value that follows the widest gap between values on a circle.

    Of equal gaps, the one that closes the circle wins, so an even ring keeps its first value
    first. In `sphere.widest_gap` that one loses, and the ring would start at its second value.

    >>> [index_after_widest_gap(np.array(ring), 360) for ring in ([0, 10, 350], [0, 120, 240])]
    [2, 0]
    """
    return int(gaps_before(ascending, period).argmax())


def regular_spacing(centres: np.ndarray, step: float) -> tuple[float, float]:
    """Return a cell size that divides 360 and is about `step`, and one centre, all in degrees.

    Where most `centres` lie on a lattice, it is kept. Another would shift them, and its centres
    could fall on their edges, where rounding would double some cells and drop others. To find a
    lattice, each centre is taken as an angle, with one cell to a full turn. The length of their
    mean vector tells how well they agree, and its direction where the lattice lies.
    """
    cells_per_turn = max(round(360 / step), 1)
    size = 360 / cells_per_turn
    vectors = np.exp(2j * np.pi * centres / size)
    mean_vector = vectors.mean()
    if abs(mean_vector) > _LATTICE_COHERENCE:
        mean_offset = np.angle(mean_vector) / (2 * np.pi)  # in cells
        deviations = centres / size - mean_offset
        deviations = (deviations + 0.5) % 1 - 0.5  # from the nearest point of the lattice
        median_offset = float(mean_offset + np.median(deviations))
        return size, round(median_offset, 3) * size
    size = _round_size(step)
    return size, size / 2


def _round_size(step: float) -> float:
    """Return the largest round size that is at most 5% over `step`, adjusted to divide 360."""
    powers = 10.0 ** np.arange(-7, 2)
    sizes = np.outer(powers, _ROUND_MANTISSAS).ravel()
    limit = 1.05 * min(step, _LARGEST_ROUND_SIZE)
    limit = max(limit, sizes[0])
    size = sizes[sizes <= limit].max()
    cells_per_turn = round(360 / size)
    return 360 / cells_per_turn
