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

AS_SAVED = "as saved"  # the choice of STEP that takes the saved field's
_BYTES_PER_CELL = 32  # a file can name a far larger grid than it holds cells of
_COARSE_AREA_RATIO = 4  # cells larger than the saved ones by more than this are warned of
_STEP_CHOICES_BY_DAYS = {7: "week", 8: "8-day", 16: "16-day"}
_NO_CONVERSION = (1, 0)  # as a scale and a shift


def open_with_saved_dates(job: Job, source: RasterSource, reference: Reference) -> Stack:
    """Open a stack, label its dates as the saved ones are, and keep the months that those have."""
    preparer = reference.climatology.preparer
    stamp = job[Dating.STAMP]
    first_date = job[Dating.FIRST_DATE]
    step = job[Dating.STEP]
    if step == AS_SAVED:
        step = _step_choice(preparer.timeline)

    stack = open_raster(replace(source, stamp=stamp, progress=job.progress))
    job.protect(stack.files)
    if len(stack.bands) == 1 and preparer.timeline.dated:
        stack = _date_single_map(stack, source, bool(first_date), stamp)
    stack = apply_user_dates(stack, first_date, step, stamp, job.progress)
    timeline = at_saved_step(stack.timeline, preparer, stack.name, stamp, job.progress)

    is_saved_month = in_saved_months(timeline, preparer.timeline, stack.name)
    if not is_saved_month.all():
        other_dates = timeline.take(~is_saved_month).dates
        other_months = sorted({date.month for date in other_dates})
        job.progress.log(
            f"{stack.name}: {len(other_dates):,} dates are left out, as the modes were made "
            f"without {listing(map(month_word, other_months))}."
        )
    return replace(stack, timeline=timeline).take(is_saved_month)


def _date_single_map(stack: Stack, source: RasterSource, has_typed_date: bool, stamp: str) -> Stack:
    """Choose where a single map's date comes from.

    A typed date says more than a bare day in the file, which is then dropped. With neither, the
    file's name may have one.
    """
    if has_typed_date and stack.timeline.step.name in ("day", "seconds"):
        return replace(stack, timeline=Timeline.undated(1))
    if has_typed_date or stack.timeline.dated:
        return stack
    path, _ = split_uri(source.uri)
    file_name = Path(path).stem
    stamps = stamps_in_names([file_name])
    if not stamps:
        return stack
    stack.notes.facts["Date"] = "from the file's name"
    return in_date_order(stack, stamps, [file_name], stamp)


def _step_choice(saved_timeline: Timeline) -> str:
    """Return the choice of STEP that stands for the saved field's time step."""
    step = saved_timeline.step
    if step.name == "days":
        return _STEP_CHOICES_BY_DAYS.get(step.stride, "day")
    if step.name in STEP_CHOICES:
        return step.name
    return "day" if saved_timeline.dated else "month"


def cut_to_dates_needed(
    stack: Stack, reference: Reference, period: tuple[str, str], base: tuple[str, str]
) -> Stack:
    """Keep the dates of the `period`, those that the saved lags reach, and those of the `base`."""
    dates = stack.timeline
    is_in_period = dates.select(*period)
    period_ticks = dates.ticks[is_in_period]
    lagged_ticks = [period_ticks - lag * dates.step.stride for lag in reference.lags]
    is_reached = np.isin(dates.ticks, lagged_ticks)
    is_in_base = dates.select(*base, prefix="base_")
    return stack.take(is_in_period | is_reached | is_in_base)


def on_saved_grid(
    job: Job, stack: Stack, reference: Reference, is_masked: bool, progress: Progress
) -> Stack:
    """Return a stack in the saved units and on the saved grid.

    Any constant background is dropped first, or regridding would mix it into the coasts.

    is_masked: whether the cells outside the run's area are dropped too.
    """
    grid = Grid(**reference.grid)
    job.workspace.require(
        _BYTES_PER_CELL * grid.size,
        f"the saved grid of {grid.size:,} cells",
        "make the modes on a coarser one",
    )
    scale, shift = _conversion_to_saved_units(stack, reference, progress)
    is_dropped = constant_background(stack, reference.zero_is_common, job.workspace, progress)
    if is_dropped.any():
        progress.log(
            f"{stack.name}: {is_dropped.sum():,} cells of constant background count as missing."
        )
    if is_masked:
        is_dropped |= ~inputs.chosen_cells(job, stack.grid, stack.name)

    if not stack.grid.matches(grid):
        progress.log(f"{stack.name} is regridded to the saved {grid.describe()}.")
    converted = adapted(stack, is_dropped, scale, shift)
    resampled = regridded(converted, grid, "auto", progress)
    _warn_if_coarse(stack, grid, progress)
    return resampled


def _conversion_to_saved_units(
    stack: Stack, reference: Reference, progress: Progress
) -> tuple[float, float]:
    """Return the scale and the shift to the saved units. Without a known one, warn and use none."""
    conversion = unit_conversion(stack.units, reference.units)
    if conversion is None:
        progress.warn(
            f"'{stack.name}' is in {stack.units}, and '{reference.name}' was in {reference.units}. "
            "They are not converted, so check that they are the same."
        )
        return _NO_CONVERSION
    if conversion != _NO_CONVERSION:
        progress.log(f"{stack.name} is converted from {stack.units} to {reference.units}.")
    return conversion


def _warn_if_coarse(stack: Stack, saved_grid: Grid, progress: Progress) -> None:
    area_ratio = typical_area(stack.grid) / typical_area(saved_grid)
    if area_ratio > _COARSE_AREA_RATIO:
        progress.warn(
            f"The cells of '{stack.name}' are {area_ratio:.0f} times as large as the saved ones, "
            "so components with small centres lose size and detail. For a fair comparison, put "
            "their stack on this grid with `regridding`, and make the modes again."
        )
