from __future__ import annotations

from ...core.dates.seasons import season_of
from ...core.stats import trend
from ...reports import looks
from ..framework import citations, inputs, rasters, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import One, Period, Preparing, Weighted
from .correlation_maps import Maps


class Trend(Algorithm):
    TITLE, CITATION = "Trend", citations.TREND
    PURPOSE = (
        "Maps how fast each cell changes through the years, apart from its seasonal cycle, and "
        "whether that is more than its slow swings could give."
    )
    EXPLANATION = (
        "The Theil-Sen slope is the median slope between dates at the same time of year, and tau "
        "is the seasonal Kendall statistic of those pairs. Least squares gives each time of year "
        "its own level. For either, p is the t test of the line through the yearly means, with "
        "the number of years reduced for their memory. Significant cells pass Benjamini and "
        "Hochberg's false discovery rate over the map."
    )

    INPUT = One.INPUT
    SEASON = shared.season("Season", "").but(
        "As SON or 9,10,11, for the trend of that season's means. Without it, all dates count."
    )
    METHOD = p.choice("Slope", "theil-sen is not swayed by a few extreme dates.", trend.METHODS)
    PERIOD, AREA, MIN_VALID = Period, Weighted, Preparing.MIN_VALID
    FALSE_DISCOVERY_RATE = One.FALSE_DISCOVERY_RATE
    SLOPE = p.raster_output("Slope", "In the stack's units per decade.")
    TAU = p.raster_output(
        "Kendall's tau", "From -1, always falling, to 1, always rising.", on=False
    )
    P_VALUE = Maps.P_VALUE.but("Two-sided. It allows for memory from year to year.")
    SIGNIFICANT = Maps.SIGNIFICANT.but("1 where the trend passes at the false discovery rate.")
    REPORT = One.REPORT

    def perform(self, job: Job) -> None:
        source = trend.span_of(
            inputs.stack(job), job[self.SEASON], job[Period.MONTHS], job.progress
        )
        subject, wants, rate = source.name, job.outputs.wants, job[self.FALSE_DISCOVERY_RATE]
        if job[self.SEASON]:
            subject = f"{subject}, {season_of(source.timeline).name}"
        field = inputs.plain_field(job, source, 0.9, "anomalies")
        statistic = trend.Trend(field.timeline, job[self.METHOD], wants(self.TAU), job.workspace)
        statistic.check(job.progress)
        units = f"{field.units} per decade".strip()
        table = {
            self.SLOPE: Raster(f"Trend of {subject}", looks.diverging(), ["slope"], units),
            self.TAU: Raster(f"Kendall's tau of {subject}", looks.diverging(1), ["tau"]),
        }
        tests = rasters.test_maps(f"of the trend of {subject}", ["slope"], rate)
        table.update(zip((self.P_VALUE, self.SIGNIFICANT), tests))
        keep = ("slope", "p_value", "yearly") if wants(self.REPORT) else ("slope",)
        held = rasters.cell_maps(job, field, statistic, table, keep)
        if job[self.METHOD] == "theil-sen" and (tied := (next(held.maps("slope")) == 0).sum()):
            job.progress.warn(
                f"In {tied:,} cells so many values are equal, as in dry months, that the median "
                "slope is 0 whatever the trend. Their p still holds. For their slopes, use 'least "
                "squares', or the SEASON in which they vary."
            )
        if wants(self.REPORT):
            from ...reports.links import Shown
            from ...reports.trend import trend_report

            shown = Shown(held, field.weights[held.cells], field.units, rate)
            with report(job, subject, 0.9) as page:
                trend_report(page, statistic.years, shown, atlas(field.grid, held.cells))
