"""Maps that arrive block by block, and are wanted band by band."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from .blocks import chunk_slices
from .workspace import Fetch, Workspace


class HeldMaps:
    """Keeps some `measures` of each block in a workspace.

    >>> held = HeldMaps(Workspace(), ["r"])
    >>> for cell in (3, 7):
    ...     held.add(np.array([cell]), {"r": np.array([[cell], [-cell]])})
    >>> held.cells.tolist(), [one.tolist() for one in held.maps("r")]
    ([3, 7], [[3, 7], [-3, -7]])
    """

    def __init__(self, workspace: Workspace, measures: Iterable[str]) -> None:
        self._workspace = workspace
        self._cells: list[np.ndarray] = []
        self._pieces: dict[str, list[Fetch]] = {measure: [] for measure in measures}

    def add(self, cells: np.ndarray, found: Mapping[str, np.ndarray]) -> None:
        """The next rising `cells`, and each measure's (bands, cells)."""
        self._cells.append(cells)
        for measure, pieces in self._pieces.items():
            pieces.append(self._workspace.keep(found[measure]))

    @property
    def cells(self) -> np.ndarray:
        """Those that the maps are of."""
        return np.concatenate(self._cells)

    def band(self, measure: str, band: int) -> np.ndarray:
        """One whole map."""
        return np.concatenate([fetch()[band].copy() for fetch in self._pieces[measure]])

    def maps(self, measure: str) -> Iterator[np.ndarray]:
        """Each band's whole map in turn."""
        pieces = self._pieces[measure]
        for run in chunk_slices(len(pieces[0]()), len(self.cells)):
            yield from np.hstack([fetch()[run].copy() for fetch in pieces])
