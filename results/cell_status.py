"""Which cells of a map were analysed, and which passed its test. The run's sidecar stores both.

So they are there whichever outputs the user named. docs/formats.md has the format.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.io.archive import Streamed
from .sentences import same_band
from .sidecar import FORMAT

EVERY_BAND = ""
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
    dotted, skill: as in `CellTest`.
    """

    analysed: np.ndarray | None = None
    verdicts: np.ndarray | None = None
    p: np.ndarray | None = None
    problem: str = ""
    dotted: bool = True
    skill: np.ndarray | None = None

    @property
    def passed(self) -> np.ndarray | None:
        """Flags the cells that get a dot. None if the band is to have no dots."""
        if not self.dotted or self.verdicts is None or np.isnan(self.verdicts).all():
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

    bands: the name of each. A test with the one band `EVERY_BAND` judges all bands of its maps.
    cells: those that were tested, as numbers in the grid.
    p: gives a band's (from 0) p at those cells. They are fetched one by one, as they can be large.
    verdicts: from a band's p, gives 1, 0 or NaN for each cell.
    dotted: whether the cells that pass get dots. A map that shows no others needs none.
    skill: for a forecast, the skill at those cells.
    """

    bands: Sequence[str]
    cells: np.ndarray
    p: Callable[[int], np.ndarray]
    verdicts: Callable[[np.ndarray], np.ndarray]
    dotted: bool = True
    skill: np.ndarray | None = None

    def passed(self, band: int) -> np.ndarray:
        """The cells that pass in a band (from 0), as numbers in the grid."""
        return self.cells[self.verdicts(self.p(band)) == 1]

    def has_any_p(self) -> bool:
        """Whether any cell could be tested in any band."""
        return any(not np.isnan(self.p(band)).all() for band in range(len(self.bands)))

    def bands_for(self, names: Sequence[str]) -> list[int]:
        """For each band of a map with these `names`, the band (from 0) that judges it, or -1."""
        if list(self.bands) == [EVERY_BAND]:
            return [0] * len(names)
        if list(self.bands) == list(names):  # by position, as names may repeat
            return list(range(len(names)))
        return [same_band(name, names, self.bands) for name in names]


@dataclass(frozen=True, eq=False)
class MapCells:
    """What is stored of one raster. An array or a test that rasters share is stored once.

    bands: its bands' names.
    analysed: a flag for each cell of its grid.
    """

    bands: Sequence[str]
    analysed: np.ndarray
    test: CellTest | None


def add_cell_status(path: str, maps: Mapping[str, MapCells]) -> None:
    """Add the cells of a run's `maps`, each under its name, to the sidecar at `path`."""
    arrays: dict[str, Any] = {}
    area_names: dict[int, str] = {}
    test_names: dict[int, str] = {}
    rasters = {}
    for name, cells in maps.items():
        area_name = area_names.setdefault(id(cells.analysed), f"analysed{len(area_names)}")
        arrays[area_name] = np.packbits(cells.analysed)
        raster: dict[str, Any] = {"size": len(cells.analysed), "area": area_name}
        if cells.test:
            test_name = test_names.setdefault(id(cells.test), f"test{len(test_names)}")
            arrays.update(_test_arrays(test_name, cells.test))
            raster["test"] = test_name
            raster["bands"] = cells.test.bands_for(cells.bands)
            raster["dotted"] = cells.test.dotted
            raster["has_skill"] = cells.test.skill is not None
        rasters[name] = raster
    FORMAT.extend(path, _MEMBER, {"rasters": rasters}, arrays)


def _test_arrays(name: str, test: CellTest) -> dict[str, Any]:
    """Each band has arrays of its own, so that one can be read without the others."""
    arrays: dict[str, Any] = {f"{name}_cells": test.cells.astype(np.int32)}
    if test.skill is not None:
        arrays[f"{name}_skill"] = test.skill.astype(np.float32)
    shape = (len(test.cells),)
    for band in range(len(test.bands)):
        arrays[f"{name}_p{band}"] = Streamed(shape, np.float32, _p_when_needed(test, band))
        arrays[f"{name}_passed{band}"] = Streamed(shape, np.int8, _verdicts_when_needed(test, band))
    return arrays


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
        band_of_test = raster["bands"][band] if "test" in raster else _UNTESTED
        if band_of_test == _UNTESTED:
            return CellStatus(analysed)
        test_name = raster["test"]
        tested_cells = extension.array(f"{test_name}_cells")

        def on_grid(array_name: str) -> np.ndarray:
            values = np.full(size, np.nan, np.float32)
            values[tested_cells] = extension.array(f"{test_name}_{array_name}")
            return values

        verdicts = on_grid(f"passed{band_of_test}")
        verdicts[verdicts == _UNTESTED] = np.nan
        skill = on_grid("skill") if raster["has_skill"] else None
        p = on_grid(f"p{band_of_test}")
        return CellStatus(analysed, verdicts, p, dotted=bool(raster["dotted"]), skill=skill)
