"""Which cells of a map were analysed, and which passed its test. The run's sidecar stores both.

So they are there whichever outputs the user named. docs/formats.md has the format.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.io.archive import Archive, Streamed
from .sidecar import FORMAT

_MEMBER = "cell_status"
_UNTESTED = -1  # in place of a verdict, and of the test of a band that has none


@dataclass(frozen=True, eq=False)
class CellStatus:
    """The cells of one band of a map. Each array has a value for every cell, row by row.

    analysed: flags the cells in the chosen area that had data. One of those without a value on the
        map has no result; any other cell is outside the analysis. None if that is not known.
    verdicts: 1 where a cell passed the test, 0 where it failed, and NaN where it was not tested.
        None if the band has no test of its cells.
    p: each cell's p, or NaN. None if the test gives none.
    problem: a sentence for the user, if the run stored these and they cannot be read.
    """

    analysed: np.ndarray | None = None
    verdicts: np.ndarray | None = None
    p: np.ndarray | None = None
    problem: str = ""

    @property
    def passed(self) -> np.ndarray | None:
        """Flags the cells that get a dot. None if no cell of the band was tested."""
        if self.verdicts is None or np.isnan(self.verdicts).all():
            return None
        return self.verdicts == 1

    def at(self, cell: int) -> tuple[float | None, float]:
        """A cell's verdict and p, as `sentences.explain` takes them."""
        verdict = None if self.verdicts is None else float(self.verdicts[cell])
        p = math.nan if self.p is None else float(self.p[cell])
        return verdict, p


@dataclass(frozen=True, eq=False)
class CellTest:
    """A run's test of each cell, for one band or several.

    bands: the name of each.
    cells: those that were tested, as numbers in the grid.
    p: gives a band's (from 0) p at those cells. They are fetched one by one, as they can be large.
    verdicts: from a band's p, gives 1, 0 or NaN for each cell.
    """

    bands: Sequence[str]
    cells: np.ndarray
    p: Callable[[int], np.ndarray]
    verdicts: Callable[[np.ndarray], np.ndarray]

    def passed(self, band: int) -> np.ndarray:
        """The cells that pass in a band (from 0), as numbers in the grid."""
        return self.cells[self.verdicts(self.p(band)) == 1]


@dataclass(frozen=True, eq=False)
class MapCells:
    """What is stored of one raster.

    analysed: a flag for each cell of its grid. Rasters that share the array store it once.
    tests: for each of its bands, the band (from 0) of the run's test that judges it, or -1.
    """

    analysed: np.ndarray
    tests: Sequence[int]


def add_cell_status(path: str, maps: Mapping[str, MapCells], test: CellTest | None) -> None:
    """Add the cells of a run's `maps`, each under its name, to the sidecar at `path`."""
    arrays: dict[str, Any] = {}
    area_names: dict[int, str] = {}
    rasters = {}
    for name, cells in maps.items():
        area_name = area_names.setdefault(id(cells.analysed), f"analysed{len(area_names)}")
        arrays[area_name] = np.packbits(cells.analysed)
        rasters[name] = {"size": len(cells.analysed), "area": area_name, "tests": list(cells.tests)}
    if test:
        arrays["tested_cells"] = test.cells.astype(np.int32)
        shape = (len(test.cells),)
        for band in range(len(test.bands)):
            arrays[f"p{band}"] = Streamed(shape, np.float32, _p_when_needed(test, band))
            arrays[f"passed{band}"] = Streamed(shape, np.int8, _verdicts_when_needed(test, band))
    FORMAT.extend(path, _MEMBER, {"rasters": rasters}, arrays)


def _p_when_needed(test: CellTest, band: int) -> Iterator[np.ndarray]:
    yield test.p(band)


def _verdicts_when_needed(test: CellTest, band: int) -> Iterator[np.ndarray]:
    verdicts = test.verdicts(test.p(band))
    yield np.where(np.isnan(verdicts), _UNTESTED, verdicts)


def load_cell_status(path: str, run: str, name: str, band: int, size: int) -> CellStatus:
    """What `add_cell_status` wrote of a band (from 0) of the raster `name`, which has `size` cells.

    Another run's file, or a damaged one, is refused.
    """
    with FORMAT.open(path) as archive:
        if archive.header["run"] != run:
            raise ValueError("it belongs to another run")
        extension = archive.extension(_MEMBER)
        if extension is None:
            raise ValueError("it does not tell which cells were analysed")
        raster = extension.header["rasters"][name]
        flags = np.unpackbits(extension.array(raster["area"]))[:size]
        if not raster["size"] == len(flags) == size:
            raise ValueError("it is of another grid")
        analysed = flags.astype(bool)
        tested_band = raster["tests"][band]
        if tested_band == _UNTESTED:
            return CellStatus(analysed)
        verdicts = _on_grid(extension, f"passed{tested_band}", size)
        verdicts[verdicts == _UNTESTED] = np.nan
        return CellStatus(analysed, verdicts, _on_grid(extension, f"p{tested_band}", size))


def _on_grid(archive: Archive, name: str, size: int) -> np.ndarray:
    values = np.full(size, np.nan, np.float32)
    values[archive.array("tested_cells")] = archive.array(name)
    return values
