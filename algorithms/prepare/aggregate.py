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
    DATING, REGION = Dating, Region
    MIN_VALID = Preparing.MIN_VALID.but(
        "Of each period. With fewer, the cell is nodata for it.", defaultValue=80
    )
    OUTPUT = p.raster_output("Aggregated stack", "A band for each whole period.")

    def perform(self, job: Job) -> None:
        stack = inputs.stack(job, months=False)
        statistic = job[self.STATISTIC]
        period = "season" if job[self.SEASON] else job[self.PERIOD]
        months = job[self.SEASON] or job[self.MONTHS]
        plan = plan_aggregation(
            stack.timeline, period, months, statistic, job[self.MIN_VALID], job.progress
        )
        keep = inputs.chosen_cells(job, stack.grid, stack.name)
        title = f"{stack.name} {statistic} by {period}"
        units = _units(stack, statistic, plan.timeline.step)
        raster = Raster(
            title,
            looks.sequential(),
            plan.timeline,
            units,
            stack.reader.dtype,
            description=Description(aggregation=statistic),
        )
        rasters.blocks(job, self.OUTPUT, raster, stack.grid, _summarised(job, stack, keep, plan))


def _units(stack: Stack, statistic: str, step: Step) -> str:
    """Amounts that were not added up become rates, so that no later run adds them up either."""
    about = stack.units, stack.timeline.step, stack.description, stack.name
    if statistic == "sum":
        return stack.units if summary_of(*about).total else ""
    return stack.units if step == stack.timeline.step else mean_units(*about)


def _summarised(job: Job, stack: Stack, keep: np.ndarray, plan: Aggregation) -> Iterator[RawBlock]:
    """Each block, and after the last a count of the periods that gaps left empty."""
    periods = lost = 0
    for cells, values in stack.blocks(job.workspace, keep, job.progress):
        summaries = plan.apply(values)
        empty = np.isnan(summaries[:, ~np.isnan(values).all(axis=0)])
        periods += empty.size
        lost += int(empty.sum())
        yield cells, summaries
    if lost:
        rule = (
            "a sum needs all of its dates"
            if plan.statistic == "sum"
            else (f"they have under {plan.min_valid:g}% of their dates (MIN_VALID)")
        )
        job.progress.log(
            f"{lost:,} of the {periods:,} periods of cells with data are nodata: {rule}."
        )
