"""The algorithm *Aggregate in time*."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...core.runtime.blocks import RawBlock
from ...core.time.aggregation import PERIODS, STATISTICS, Aggregation, plan_aggregation
from ...core.time.steps import Step
from ...core.units.amounts import mean_units, summary_of
from ...gis.read.stack import Stack
from ...results import looks
from ...results.description import Description
from ..framework import inputs, rasters
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.shared import Common, Dating, Preparing, Region


class Aggregate(Algorithm):
    """Summarises a stack by month, season or year."""

    TITLE = "Aggregate in time"
    PURPOSE = (
        "Summarises a stack by month, season or year. A season across the new year is one season, "
        "labelled by its January. Incomplete periods are dropped."
    )

    INPUT = Common.INPUT
    PERIOD = p.choice(
        "Period", "season gives DJF, MAM, JJA and SON, unless MONTHS names one.", PERIODS
    )
    MONTHS = p.months(
        "Months", "As 12,1,2: the one season of each year, or for 'month', those to keep."
    )
    SEASON = p.months("Or this season", "The same as PERIOD season with these MONTHS.")
    STATISTIC = p.choice(
        "Statistic",
        "Every date counts the same. A sum needs all of its dates. A mean of amounts is "
        "labelled as a rate, such as mm per day.",
        STATISTICS,
    )
    DATING = Dating
    REGION = Region
    MIN_VALID = Preparing.MIN_VALID.but(
        "Of each period. With fewer, the cell is nodata for it.", defaultValue=80
    )
    OUTPUT = p.raster_output("Aggregated stack", "A band for each whole period.")

    def perform(self, job: Job) -> None:
        """Plan the periods from the stack's dates, and write a band for each."""
        stack = inputs.stack(job, months=False)
        statistic = job[self.STATISTIC]
        period = job[self.PERIOD]
        months = job[self.MONTHS]
        if job[self.SEASON]:
            period = "season"
            months = job[self.SEASON]
        plan = plan_aggregation(
            stack.timeline, period, months, statistic, job[self.MIN_VALID], job.progress
        )
        is_in_area = inputs.chosen_cells(job, stack.grid, stack.name)
        raster = Raster(
            title=f"{job.outputs.subjects.of(stack)} {statistic} by {period}",
            style=looks.sequential(),
            bands=plan.timeline,
            units=_output_units(stack, statistic, plan.timeline.step),
            dtype=stack.reader.dtype,
            description=Description(aggregation=statistic),
        )
        blocks = _aggregated_blocks(job, stack, is_in_area, plan)
        rasters.blocks(job, self.OUTPUT, raster, stack.grid, blocks)


def _output_units(stack: Stack, statistic: str, output_step: Step) -> str:
    """Return the unit of the aggregated stack. A sum has one only if the values are amounts.

    Amounts that were not added up become rates, so that no later run adds them up either.
    """
    input_step = stack.timeline.step
    if statistic == "sum":
        summary = summary_of(stack.units, input_step, stack.description, stack.name)
        return stack.units if summary.total else ""
    if output_step == input_step:
        return stack.units
    return mean_units(stack.units, input_step, stack.description, stack.name)


def _aggregated_blocks(
    job: Job, stack: Stack, is_in_area: np.ndarray, plan: Aggregation
) -> Iterator[RawBlock]:
    """Yield each block's summaries, and after the last, log how many periods gaps left empty."""
    period_count = 0
    empty_count = 0
    for cells, values in stack.blocks(job.workspace, is_in_area, job.progress):
        summaries = plan.apply(values)
        has_data = ~np.isnan(values).all(axis=0)
        is_empty = np.isnan(summaries[:, has_data])
        period_count += is_empty.size
        empty_count += int(is_empty.sum())
        yield cells, summaries
    if not empty_count:
        return
    if plan.statistic == "sum":
        reason = "a sum needs all of its dates"
    else:
        reason = f"they have under {plan.min_valid:g}% of their dates (MIN_VALID)"
    job.progress.log(
        f"{empty_count:,} of the {period_count:,} periods of cells with data are nodata: {reason}."
    )
