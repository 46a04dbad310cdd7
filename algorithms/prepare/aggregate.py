from __future__ import annotations

from ...core.dates.aggregation import PERIODS, STATISTICS, plan_aggregation
from ...gis.write.writer import RasterPlan
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.streams import write_stream


class Aggregate(Algorithm):
    ID, TITLE, GROUP = "aggregate", "Aggregate in time", "prepare"
    SUMMARY = (
        "Summarises a stack by month, season or year. A season across the new year is one season, "
        "labelled by its January. Incomplete periods are dropped."
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            common.stack(),
            p.choice(
                "PERIOD",
                "Period",
                "season gives DJF, MAM, JJA and SON, unless MONTHS names one.",
                PERIODS,
            ),
            p.text(
                "MONTHS",
                "Months",
                "As 12,1,2: the one season of each year, or for 'month', those to keep.",
            ),
            p.choice(
                "STATISTIC",
                "Statistic",
                "Every date counts the same. A sum needs all of its dates.",
                STATISTICS,
            ),
            *common.dating(),
            *common.area(weights=False),
            *p.advanced(common.min_valid("Of each period. With fewer, the cell is nodata for it.")),
            p.raster_output("OUTPUT", "Aggregated stack", "A band for each whole period."),
        ]

    def perform(self, job: Job) -> None:
        stack = job.stack(job["INPUT"], months=False)
        summary = plan_aggregation(
            stack.timeline,
            job["PERIOD"],
            job["MONTHS"],
            job["STATISTIC"],
            job["MIN_VALID"],
            job.progress,
        )
        keep = common.chosen_area(job).keep(stack.grid, stack.name, job.progress)
        blocks = stack.blocks(job.workspace, keep, job.progress)
        units = "" if job["STATISTIC"] == "sum" else stack.units
        plan = RasterPlan(
            stack.grid, timeline=summary.timeline, dtype=stack.reader.dtype, units=units
        )
        write_stream(
            job,
            "OUTPUT",
            (plan, styles.sequential(), f"{stack.name} {job['STATISTIC']} by {job['PERIOD']}"),
            ((cells, summary.apply(values)) for cells, values in blocks),
            with_units=True,
        )
