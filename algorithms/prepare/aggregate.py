from __future__ import annotations

from ...core.dates.aggregation import PERIODS, STATISTICS, plan_aggregation
from ...reports import looks
from ..framework import inputs, rasters
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.shared import Dating, One, Preparing, Region


class Aggregate(Algorithm):
    TITLE = "Aggregate in time"
    PURPOSE = (
        "Summarises a stack by month, season or year. A season across the new year is one season, "
        "labelled by its January. Incomplete periods are dropped."
    )

    INPUT = One.INPUT
    PERIOD = p.choice(
        "Period", "season gives DJF, MAM, JJA and SON, unless MONTHS names one.", PERIODS
    )
    MONTHS = p.months(
        "Months", "As 12,1,2: the one season of each year, or for 'month', those to keep."
    )
    STATISTIC = p.choice(
        "Statistic", "Every date counts the same. A sum needs all of its dates.", STATISTICS
    )
    DATING, REGION = Dating, Region
    MIN_VALID = Preparing.MIN_VALID.but(
        "Of each period. With fewer, the cell is nodata for it.", defaultValue=80
    )
    OUTPUT = p.raster_output("Aggregated stack", "A band for each whole period.")

    def perform(self, job: Job) -> None:
        stack, period, statistic = (
            inputs.stack(job, months=False),
            job[self.PERIOD],
            job[self.STATISTIC],
        )
        plan = plan_aggregation(
            stack.timeline, period, job[self.MONTHS], statistic, job[self.MIN_VALID], job.progress
        )
        keep = inputs.chosen_cells(job, stack.grid, stack.name)
        raw = stack.blocks(job.workspace, keep, job.progress)
        title, units = (
            f"{stack.name} {statistic} by {period}",
            "" if statistic == "sum" else stack.units,
        )
        raster = Raster(title, looks.sequential(), plan.timeline, units, stack.reader.dtype)
        rasters.blocks(job, self.OUTPUT, raster, stack.grid, ((c, plan.apply(v)) for c, v in raw))
