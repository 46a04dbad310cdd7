"""Drawing a few cells that stand for many."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...runtime.blocks import Centred, block_width, chunk_slices
from ...runtime.progress import Progress
from ...runtime.stored import Stored
from ...series import Series
from .maps import CorrelationMaps


def stand_ins(weights: np.ndarray, count: int, draws: np.random.Generator) -> np.ndarray:
    """The weight that each cell stands for in a sample of at most `count`; 0 if it is not drawn.

    The cells are cut into runs of equal weight, and one is drawn from each. A regular stride could
    fall in step with the grid's rows.

    >>> stand_ins(np.array([1.0, 1, 2]), 2, np.random.default_rng(0)).tolist()
    [0.0, 2.0, 2.0]
    """
    ends, shares = np.cumsum(weights), (np.arange(count) + draws.random(count)) / count
    drawn = np.searchsorted(ends, shares * ends[-1])
    return np.bincount(drawn, minlength=len(weights)) * (ends[-1] / count)


def sampled(maps: CorrelationMaps, count: int, progress: Progress) -> CorrelationMaps:
    """The maps, each of them whole, of at most `count` base points that stand for all."""
    base = maps.base
    weights = stand_ins(maps.weights, count, np.random.default_rng(0))
    columns = np.flatnonzero(weights)

    def blocks() -> Iterator[Centred]:
        """Of the usual width, since narrow ones would slow every epoch."""
        for run in progress.each(chunk_slices(len(columns), 1, block_width(base.date_count))):
            own = columns[run]
            values = np.hstack(list(base.map(partial(_among, own))))
            yield Centred(base.cells[own], values, None, base.squares[own])

    sample = replace(Series.collect(base.field, base.timeline, blocks()), weights=weights[columns])
    return CorrelationMaps(sample, maps.target, sample_of=base.size)


def _among(columns: np.ndarray, block: Stored) -> np.ndarray:
    return block.select_columns(columns)[1]
