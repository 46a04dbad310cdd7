"""A DataArray as a `Source` of `core`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.runtime.blocks import RawBlock, block_width, chosen_block, map_boxes
from ..core.runtime.progress import Progress
from ..core.runtime.workspace import Workspace
from ..core.timeline import Timeline
from .places import Places
from .times import Times


@dataclass(frozen=True, eq=False)
class XarraySource:
    """An array's values, with its dates and places.

    values: a numpy or Dask array in the order of `Places.ordered`, with all its dates.
    rows: the position in `values` of each date of the `timeline`.
    times: the array's whole time axis, from which results get their coordinates.
    description: the variable's long and standard names.
    """

    values: Any
    rows: np.ndarray
    timeline: Timeline
    times: Times
    grid: Places
    name: str
    units: str
    description: str = ""

    def take(self, rows: np.ndarray) -> XarraySource:
        """Return the same source on the dates at these positions of its timeline."""
        return replace(self, rows=self.rows[rows], timeline=self.timeline.take(rows))

    @property
    def _dates(self) -> slice | np.ndarray:
        """The `rows`, as a slice if they follow one another, since a slice copies nothing."""
        if (np.diff(self.rows) == 1).all():
            return slice(self.rows[0], self.rows[-1] + 1)
        return self.rows

    def blocks(self, workspace: Workspace, keep: Any, progress: Progress) -> Iterator[RawBlock]:
        """Yield the series of the cells flagged in `keep`, or of all if that is None."""
        dates = self._dates
        for cells, box in map_boxes(self.grid.shape, block_width(len(self.rows))):
            if keep is None or keep[cells].any():
                values = self.values[(slice(None), *box)][dates]
                yield chosen_block(values, cells, None if keep is None else keep[cells])
