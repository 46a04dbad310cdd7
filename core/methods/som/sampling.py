"""A sample of the base points, on which the SOM of a fine grid is trained."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...runtime.blocks import Centred, block_width, chunk_slices
from ...runtime.progress import Progress
from ...runtime.stored import Stored
from ...series import Series
from ...stats.sampling import sample_weights
from .maps import CorrelationMaps


def sample_base_points(maps: CorrelationMaps, count: int, progress: Progress) -> CorrelationMaps:
    """The maps of at most `count` base points that stand for all. Each map keeps all its cells.

    The base points are drawn in proportion to their weights, and alike in every run.
    """
    base = maps.base
    weights = sample_weights(maps.weights, count, np.random.default_rng(0))
    columns = np.flatnonzero(weights)

    def blocks() -> Iterator[Centred]:
        """The sample in blocks of the usual width, since narrow ones would slow every epoch."""
        chunks = chunk_slices(len(columns), 1, block_width(base.date_count))
        for chunk in progress.each(chunks):
            block_columns = columns[chunk]
            pieces = base.map(partial(_values_among, block_columns))
            values = np.hstack(list(pieces))
            yield Centred(base.cells[block_columns], values, None, base.squares[block_columns])

    sample = Series.collect(base.field, base.timeline, blocks())
    sample = replace(sample, weights=weights[columns])
    return CorrelationMaps(sample, maps.target, sample_of=base.size)


def _values_among(columns: np.ndarray, block: Stored) -> np.ndarray:
    _, values = block.select_columns(columns)
    return values
