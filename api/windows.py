"""Working through a numpy or a Dask array, (dates, ...), a window at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, TypeVar

import numpy as np

from ..core.runtime.blocks import chunk_slices

T = TypeVar("T")
Window = tuple[slice, ...]

_WINDOW_VALUES = 2**20


def windows_of(values: Any) -> list[Window]:
    """Return a Dask array's chunks, or runs of a numpy array's maps."""
    if isinstance(values, np.ndarray):
        whole_map = [slice(0, size) for size in values.shape[1:]]
        dates_in_window = max(_WINDOW_VALUES // values[0].size, 1)
        return [(dates, *whole_map) for dates in chunk_slices(len(values), 1, dates_in_window)]
    spans = []
    for sizes in values.chunks:
        edges = np.cumsum([0, *sizes]).tolist()
        spans.append(list(map(slice, edges, edges[1:])))
    return list(product(*spans))


def map_windows(
    function: Callable[[np.ndarray, Window], T], values: Any, windows: Sequence[Window]
) -> list[T]:
    """Call a function with each window's values and place. Dask's are worked on where they lie."""
    if isinstance(values, np.ndarray):
        return [function(values[window], window) for window in windows]
    import dask

    tasks = [dask.delayed(function)(values[window], window) for window in windows]
    return list(dask.compute(*tasks))
