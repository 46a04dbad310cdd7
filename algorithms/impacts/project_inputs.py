"""Bringing a new stack to the dates, units and grid of a saved field."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.errors import listing
from ...core.runtime.progress import Progress
from ...core.saved_modes.dates import at_saved_step, in_saved_months
from ...core.saved_modes.saved import Reference
from ...core.time.intervals import month_word
from ...core.time.names import stamps_in_names
from ...core.timeline import STEP_CHOICES, Timeline
from ...core.units.conversions import unit_conversion
from ...gis.geometry.grid import Grid
from ...gis.read.adapted import adapted, constant_background
from ...gis.read.dating import apply_user_dates, in_date_order
from ...gis.read.reader import open_raster, split_uri
from ...gis.read.regrid import regridded, typical_area
from ...gis.read.stack import RasterSource, Stack
from ..framework import inputs
from ..framework.job import Job
from ..framework.shared import Dating

AS_SAVED = "as saved"
_CELL_BYTES = 32  # a file can name a far larger grid than it holds cells of
_COARSER = 4  # times the area of a cell


def dated_like(job: Job, source: RasterSource, reference: Reference) -> Stack:
    """Labelled as the saved dates are, and cut to the months that those have."""
    fitted, stamp = reference.climatology.preparer, job[Dating.STAMP]
    stack = open_raster(replace(source, stamp=stamp, progress=job.progress))
    job.protect(stack.files)
    first, step = job[Dating.FIRST_DATE], job[Dating.STEP]
    if len(stack.bands) == 1 and fitted.timeline.dated:
        stack = _one_map(stack, source, bool(first), stamp)
    step = _step_choice(fitted.timeline) if step == AS_SAVED else step
    stack = apply_user_dates(stack, first, step, stamp, job.progress)
    timeline = at_saved_step(stack.timeline, fitted, stack.name, stamp, job.progress)
    inside = in_saved_months(timeline, fitted.timeline, stack.name)
    if not inside.all():
        months = sorted({date.month for date in timeline.take(~inside).dates})
        job.progress.log(
            f"{stack.name}: {(~inside).sum():,} dates are left out, as the modes were made without "
            f"{listing(map(month_word, months))}."
        )
    return replace(stack, timeline=timeline).take(inside)


def _one_map(stack: Stack, source: RasterSource, typed: bool, stamp: str) -> Stack:
    """A typed date says more than a bare one. With neither, the file's name may have one."""
    if typed and stack.timeline.step.name in ("day", "seconds"):
        return replace(stack, timeline=Timeline.undated(1))
    name = Path(split_uri(source.uri)[0]).stem
    if typed or stack.timeline.dated or not (stamps := stamps_in_names([name])):
        return stack
    stack.notes.facts["Date"] = "from the file's name"
    return in_date_order(stack, stamps, [name], stamp)


def _step_choice(saved: Timeline) -> str:
    step = saved.step
    if step.name == "days":
        return {7: "week", 8: "8-day", 16: "16-day"}.get(step.stride, "day")
    return step.name if step.name in STEP_CHOICES else "day" if saved.dated else "month"


def placed_like(
    job: Job, stack: Stack, reference: Reference, masked: bool, progress: Progress
) -> Stack:
    """In the saved units and on the saved grid. Its background goes first, or coasts would mix."""
    grid, name = Grid(**reference.grid), stack.name
    what = f"the saved grid of {grid.size:,} cells"
    job.workspace.require(_CELL_BYTES * grid.size, what, "make the modes on a coarser one")
    line = unit_conversion(stack.units, reference.units)
    if line is None:
        progress.warn(
            f"'{name}' is in {stack.units}, and '{reference.name}' was in {reference.units}. "
            "They are not converted, so check that they are the same."
        )
    elif line != (1, 0):
        progress.log(f"{name} is converted from {stack.units} to {reference.units}.")
    dropped = constant_background(stack, reference.zero_is_common, job.workspace, progress)
    if dropped.any():
        progress.log(f"{name}: {dropped.sum():,} cells of constant background count as missing.")
    if masked:
        dropped |= ~inputs.chosen_cells(job, stack.grid, name)
    if not stack.grid.matches(grid):
        progress.log(f"{name} is regridded to the saved {grid.describe()}.")
    placed = regridded(adapted(stack, dropped, *line or (1, 0)), grid, "auto", progress)
    if (times := typical_area(stack.grid) / typical_area(grid)) > _COARSER:
        progress.warn(
            f"The cells of '{name}' are {times:.0f} times as large as the saved ones, so "
            "components with small centres lose size and detail. For a fair comparison, put their "
            "stack on this grid with `regridding`, and make the modes again."
        )
    return placed


def needed(
    stack: Stack, reference: Reference, period: tuple[str, str], base: tuple[str, str]
) -> Stack:
    """The dates of the `period`, those that their lags reach, and those of the `base`."""
    dates = stack.timeline
    chosen = dates.select(*period)
    reached = [dates.ticks[chosen] - lag * dates.step.stride for lag in reference.lags]
    return stack.take(chosen | np.isin(dates.ticks, reached) | dates.select(*base, prefix="base_"))
