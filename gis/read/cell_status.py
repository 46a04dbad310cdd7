"""Reading which cells of a result were analysed, and which passed its test."""

from __future__ import annotations

import os
from contextlib import suppress

import numpy as np

from ...core.errors import TeleconnectError
from ...results.cell_status import CellStatus, load_cell_status
from ...results.keys import CELLS_KEY, RUN_KEY, SIDECAR_KEY
from ...results.sentences import same_band
from .descriptions import description_of
from .reader import band_names, open_raster, plugin_metadata
from .stack import RasterSource, Stack


def cell_status(path: str, band: int) -> CellStatus:
    """The status of the cells of a band (from 0) of the raster at `path`.

    Nothing is known of a raster that is no result. The test is read from the run's sidecar, or
    failing that from its rasters of p and of the significant cells, as earlier releases have it.
    """
    metadata = plugin_metadata(path)
    if RUN_KEY not in metadata:
        return CellStatus()
    result = open_raster(RasterSource(path, os.path.basename(path)))
    folder = os.path.dirname(path)
    test = description_of(result).test
    lost_file = test.significance_map
    if CELLS_KEY in metadata:
        lost_file = metadata.get(SIDECAR_KEY, "")
        sidecar_path = os.path.join(folder, lost_file)
        with suppress(TeleconnectError):
            return load_cell_status(
                sidecar_path, metadata[RUN_KEY], metadata[CELLS_KEY], band, result.grid.size
            )
    significance = _raster_of_run(result, folder, test.significance_map)
    p_map = _raster_of_run(result, folder, test.p_map)
    problem = ""
    if lost_file and test.name and significance is None:
        problem = (
            f"The test of each cell cannot be shown: '{lost_file}' is gone, damaged or another "
            "run's. Put it back beside the result, or run the analysis again."
        )
    verdicts = _matching_band(result, band, significance)
    return CellStatus(None, verdicts, _matching_band(result, band, p_map), problem)


def _raster_of_run(result: Stack, folder: str, link: str) -> Stack | None:
    """The raster at a link from a result, if it is still that run's and has the same grid."""
    path = os.path.normpath(os.path.join(folder, link))
    if not link or plugin_metadata(path).get(RUN_KEY) != result.metadata.get(RUN_KEY):
        return None
    linked = open_raster(RasterSource(path, os.path.basename(path)))
    return linked if linked.grid.matches(result.grid) else None


def _matching_band(result: Stack, band: int, linked: Stack | None) -> np.ndarray | None:
    """Bands are paired by name; a lone band, such as tau, with a lone test."""
    if linked is None:
        return None
    names = band_names(result)
    linked_names = band_names(linked)
    if linked_names != names:  # equal lists are paired by position, as names may repeat
        band = same_band(names[band], names, linked_names)
    if band < 0:
        return None
    return linked.maps(np.array([band])).ravel()
