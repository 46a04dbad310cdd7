"""One pass over a whole variable, to tell its undeclared codes from its data."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

import numpy as np

from ...core.io.survey import Survey
from ...core.runtime.blocks import chunk_slices
from ...core.runtime.progress import Progress
from .stack import window_size

_WINDOW_VALUES = 2**20


def survey_of(
    read: Callable[[np.ndarray, slice, slice], np.ndarray],
    shape: tuple[int, int, int],
    chunk: tuple[int, int, int],
    progress: Progress,
) -> Survey:
    """Survey a variable, in windows that follow the chunks of its file.

    read: takes the positions of dates, and rows and columns, and returns that window.
    shape, chunk: of the variable and of one of its chunks, as (dates, rows, columns).
    """
    dates, rows, columns = shape
    survey = Survey(dates, rows * columns)
    window_shape = window_size(chunk, shape, _WINDOW_VALUES)
    spans = [chunk_slices(length, 1, step) for length, step in zip(shape, window_shape)]
    for date_span, row_span, column_span in product(*spans):
        progress.check()
        positions = np.arange(dates)[date_span]
        cells = np.arange(rows)[row_span, None] * columns + np.arange(columns)[column_span]
        values = read(positions, row_span, column_span)
        survey.add(values.reshape(len(positions), -1), positions, cells.ravel())
    return survey
