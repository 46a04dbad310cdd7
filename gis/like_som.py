"""Another stack's correlation maps, made as a saved SOM's reference made its own."""

from __future__ import annotations

import numpy as np

from ..core.errors import TeleconnectError
from ..core.prepare import Preparation, Prepared
from ..core.runtime.progress import Progress
from ..core.runtime.workspace import Workspace
from ..core.series import Series
from ..core.som.file import SavedSom
from ..core.som.maps import CorrelationMaps
from .geometry.grid import Grid
from .read.regrid import regridded
from .read.stack import Stack


def reference_grid(saved: SavedSom) -> Grid:
    return Grid(**saved.recipe.grid)


def maps_like(
    saved: SavedSom, stack: Stack, keep: np.ndarray, workspace: Workspace, progress: Progress
) -> CorrelationMaps:
    recipe, grid = saved.recipe, reference_grid(saved)
    stack = regridded(stack, grid, "auto", progress)
    step = str(stack.timeline.step)
    if step != recipe.step and "band" not in (step, recipe.step):
        raise TeleconnectError(
            f"'{stack.name}' has {stack.timeline.describe()}, but the reference has "
            f"{recipe.period}. "
            "Bring it to the same step with 'Aggregate in time'."
        )
    stack = stack.take(stack.timeline.select(months=recipe.months))
    weights = np.zeros(grid.size)
    weights[saved.cells] = saved.assignment.weights
    keep = keep & (weights > 0)
    if not keep.any():
        raise TeleconnectError("MASK and EXTENT leave none of the reference's cells. Widen them.")
    settings = Preparation(recipe.preprocess, recipe.detrend, recipe.min_valid)
    raw = stack.blocks(workspace, keep, progress)
    prepared = Prepared(raw, stack.timeline, settings, workspace, progress, stack.name)
    series = Series.collect(prepared.centred(), prepared.timeline, workspace, weights)
    share = 100 * series.weights.sum() / weights.sum()
    if share < 99.5:
        progress.warn(
            f"{stack.name} covers {share:.0f}% of the reference; its measures are for that part."
        )
    return CorrelationMaps.of(series, recipe.method, recipe.lag, progress)
