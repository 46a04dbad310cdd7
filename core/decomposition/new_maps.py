"""The components of new maps that are given as arrays, for `Modes.project`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import TeleconnectError
from ..field import ArraySource
from ..runtime.progress import SILENT
from ..runtime.workspace import Workspace
from ..saved_modes.dates import at_saved_step, in_saved_months
from ..saved_modes.projection import project_onto_modes
from ..saved_modes.saved import SavedModes
from ..saved_modes.sums import ProjectionSettings
from ..timeline import Timeline

_NAME = "the new maps"  # in messages


def project_arrays(
    saved: SavedModes, arrays: Sequence[np.ndarray], timeline: Timeline, workspace: Workspace
) -> np.ndarray:
    """The `saved` components on the dates of a `timeline`, (dates, k), NaN where they are unknown.

    arrays: the maps of each saved field, with the dates first.
    """
    _check_shapes(saved, arrays, len(timeline))
    preparer = saved.references[0].climatology.preparer
    step = timeline.step.name
    if step == preparer.timeline.step.name and step in ("season", "year"):
        timeline = at_saved_step(timeline, preparer, _NAME, "auto", SILENT)
    timeline = preparer.aligned(timeline)
    usable_dates = in_saved_months(timeline, preparer.timeline, _NAME)
    sources = [ArraySource(maps, timeline) for maps in arrays]
    projection = project_onto_modes(
        saved, sources, ProjectionSettings(min_cover=0), workspace, SILENT, usable_dates
    )
    return projection.table.padded_to(timeline).values


def _check_shapes(saved: SavedModes, arrays: Sequence[np.ndarray], date_count: int) -> None:
    """Refuse arrays that do not fit the saved grids. Flattened maps are accepted."""
    if len(arrays) != len(saved.references):
        raise TeleconnectError(f"Give `values` for each of the {len(saved.references)} fields.")
    for reference, maps in zip(saved.references, arrays):
        grid_shape = getattr(reference.grid, "shape", ())
        map_shape = maps.shape[1:]
        is_transposed = len(map_shape) == len(grid_shape) and map_shape != grid_shape
        if maps[0].size != reference.grid.size or len(maps) != date_count or is_transposed:
            raise TeleconnectError(
                f"`values` has the shape {maps.shape}. Give {date_count} maps of "
                f"{reference.grid.size:,} cells in the shape {grid_shape}, as the series was made "
                "from."
            )
