"""Maps that are worked out block by block, but are written band by band."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from .blocks import chunk_slices
from .workspace import Fetch, Workspace


class StoredMaps:
    """Stores the named `measures` of each block in a workspace, and gives them back as whole maps.

    >>> stored = StoredMaps(Workspace(), ["r"])
    >>> for cell in (3, 7):
    ...     stored.add(np.array([cell]), {"r": np.array([[cell], [-cell]])})
    >>> stored.cells.tolist(), [band.tolist() for band in stored.maps("r")]
    ([3, 7], [[3, 7], [-3, -7]])
    """

    def __init__(self, workspace: Workspace, measures: Iterable[str]) -> None:
        self._workspace = workspace
        self._cells: list[np.ndarray] = []
        self._pieces: dict[str, list[Fetch]] = {measure: [] for measure in measures}

    def add(self, cells: np.ndarray, maps: Mapping[str, np.ndarray]) -> None:
        """Store the next block: its ascending `cells`, and each measure's (bands, cells)."""
        self._cells.append(cells)
        for measure, pieces in self._pieces.items():
            pieces.append(self._workspace.keep(maps[measure]))

    @property
    def cells(self) -> np.ndarray:
        """The cells of all the blocks so far, in the order of a map's values."""
        return np.concatenate(self._cells)

    def band(self, measure: str, band: int) -> np.ndarray:
        """One band of a measure, counted from 0, over all the cells."""
        # Copying lets go of each piece at once, so the scratch file's never add up in memory.
        return np.concatenate([fetch()[band].copy() for fetch in self._pieces[measure]])

    def maps(self, measure: str) -> Iterator[np.ndarray]:
        """Each band of a measure in turn, over all the cells. A few are assembled at a time."""
        pieces = self._pieces[measure]
        band_count = len(pieces[0]())
        for bands in chunk_slices(band_count, len(self.cells)):
            yield from np.hstack([fetch()[bands].copy() for fetch in pieces])
