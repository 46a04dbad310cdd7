"""One pass over a whole variable, to tell its undeclared codes from its data."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

import numpy as np

from ...core.io.survey import Survey
from ...core.runtime.progress import Progress
from .stack import window_size

_WINDOW_VALUES = 2**20


def survey_of(
    read: Callable[[np.ndarray, slice, slice], np.ndarray],
    shape: tuple[int, int, int],
    chunk: tuple[int, int, int],
    progress: Progress,
) -> Survey:
    """`read` gives a window of a variable of `shape`, (dates, rows, columns), stored by `chunk`."""
    dates, rows, columns = shape
    survey = Survey(dates, rows * columns)
    sizes = window_size(chunk, shape, _WINDOW_VALUES)
    spans = [
        [slice(first, min(first + size, extent)) for first in range(0, extent, size)]
        for size, extent in zip(sizes, shape)
    ]
    for date_span, row_span, column_span in product(*spans):
        progress.check()
        positions = np.arange(dates)[date_span]
        cells = np.arange(rows)[row_span, None] * columns + np.arange(columns)[column_span]
        values = read(positions, row_span, column_span)
        survey.add(values.reshape(len(positions), -1), positions, cells.ravel())
    return survey
