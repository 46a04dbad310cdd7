from __future__ import annotations

from ...core.methods.trend import slope
from ...core.time.seasons import season_of
from ...results.declared import trend as declared
from ...results.description import ChanceTest
from ..framework import citations, inputs, rasters
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import Common, Period, Preparing, Weighted
from .correlation_maps import Maps


class Trend(Algorithm):
    TITLE, CITATION = "Trend", citations.TREND
    PURPOSE = (
        "Maps how fast each cell changes through the years, apart from its seasonal cycle, and "
        "whether that is more than its slow swings could give."
    )
    EXPLANATION = (
        "The slope, tau and p all describe each cell's yearly means, which are corrected for any "
        "missing months. The Theil-Sen slope is the median slope between all pairs of years, and "
        "tau is Kendall's statistic of those pairs. p is the chance that swings with no lasting "
        "change would give so clear a line, or so clear a step. The line is judged against the "
        "cell's own swings of five years or longer. Significant cells pass Benjamini and "
        "Hochberg's false discovery rate over the map."
    )

    INPUT = Common.INPUT
    METHOD = p.choice("Slope", "theil-sen is not swayed by a few extreme years.", slope.METHODS)
    PERIOD, AREA, MIN_VALID = Period, Weighted, Preparing.MIN_VALID
    FALSE_DISCOVERY_RATE = Common.FALSE_DISCOVERY_RATE
    SLOPE = rasters.output_of(declared.SLOPE)
    TAU = rasters.output_of(declared.TAU)
    P_VALUE = Maps.P_VALUE.but(
        "Two-sided. It allows for slow swings, and finds curves and steps too."
    )
    SIGNIFICANT = Maps.SIGNIFICANT.but("1 where the trend passes at the false discovery rate.")
    REPORT = Common.REPORT

    def perform(self, job: Job) -> None:
        source = slope.source_for_trend(
            inputs.stack(job), job[Period.SEASON], job[Period.MONTHS], job.progress
        )
        subject, wants, rate = source.name, job.outputs.wants, job[self.FALSE_DISCOVERY_RATE]
        if job[Period.SEASON]:
            subject = f"{subject}, {season_of(source.timeline).name}"
        field = inputs.plain_field(job, source, 0.9, "anomalies")
        statistic = slope.Trend(
            field.timeline, job[self.METHOD], wants(self.TAU), job.workspace, wants(self.REPORT)
        )
        statistic.check(job.progress)
        units = slope.slope_units(source)
        table = {
            self.SLOPE: Raster.of(declared.SLOPE, subject, ["slope"], units),
            self.TAU: Raster.of(declared.TAU, subject, ["tau"]),
        }
        test = ChanceTest(declared.TEST_NAME, rate, over_map=True)
        test_outputs = (self.P_VALUE, self.SIGNIFICANT)
        table.update(
            rasters.test_maps(job, test, test_outputs, f"the trend of {subject}", ["slope"])
        )
        reported = ("slope", "p_value", "shape", "plain_means", "adjusted_means")
        held = rasters.cell_maps(
            job, field, statistic, table, reported if wants(self.REPORT) else ()
        )
        if wants(self.REPORT):
            from ...reports.area_maps import AreaMaps
            from ...reports.trend import trend_report

            shown = AreaMaps(held, field.weights[held.cells], slope.yearly_units(source), rate)
            with report(job, subject, 0.9) as page:
                trend_report(page, statistic, shown, atlas(field.grid, held.cells))
