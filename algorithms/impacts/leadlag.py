from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.indices.table import IndexTable
from ...core.methods import leadlag
from ...core.methods.leadlag import lead_words
from ...core.methods.links import shared_trend
from ...core.timeline import Timeline
from ...results import colours, looks
from ...results.declared import links
from ...results.description import ChanceTest, Pairing
from ..framework import citations, inputs, rasters
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import BySeason, Common, Index


class LeadLag(Algorithm):
    TITLE, CITATION = "Seasons and leads", citations.DISCOVERIES
    PURPOSE = (
        "Correlates every cell with an index in each of the twelve three-month seasons and at each "
        "lead, to show in which season a link is strongest, and how early it shows."
    )
    EXPLANATION = (
        "Each season's mean was correlated over the years with the index for the three months that "
        "start so many months earlier; a running mean, such as the ONI, gave its row for those. "
        "Each correlation was tested without a parabola in time or an abrupt step of the index, "
        "allowing for autocorrelation. The shares of significant "
        "area hold all seasons and lags to one false discovery rate. A cell's strongest link had "
        "its p multiplied by the number of independent tests that the search is worth, and then "
        "passed the false discovery rate over the map. The mean over the area was searched and "
        "tested like one cell."
    )

    INPUT, SERIES = Common.INPUT, Index
    INDEX_FIELDS = Index.INDEX_FIELDS.but("Needed if the table has several series.")
    MAX_LAG = p.whole("Longest lead (months)", "The index comes first.", 6, 0, 60)
    PREPARING, FALSE_DISCOVERY_RATE = BySeason, Common.FALSE_DISCOVERY_RATE
    BEST = p.raster_output(
        "Strongest link",
        "Bands r, season (its middle month: 1 is DJF, 10 is SON) and lag. Nodata where the link is "
        "not significant.",
    )
    R = p.raster_output("Correlations", "A band for each season and lag, as 'SON lag 3'.", on=False)
    SUMMARY = p.table_output(
        "Summary", "A row for each: season, lag, and over the area, mean_r and significant_percent."
    )
    REPORT = Common.REPORT

    def perform(self, job: Job) -> None:
        index, rate = inputs.index(job).require_one_series(), job[self.FALSE_DISCOVERY_RATE]
        stack = inputs.stack(job)
        leadlag.require_months(stack)
        field = inputs.plain_field(job, stack, 0.85)
        search = leadlag.LeadLag(field, index, job[self.MAX_LAG], job[BySeason.DETREND], rate)
        subject = f"{field.name} with {index.names[0]}"
        names = [f"{season} lag {lag}" for season, lag in search.bands]
        high, low = index.phases(index.names[0])
        note = f"A positive r means higher values in {high} years, and lower in {low} years."
        captions = [
            f"{season.words}, {lead_words(index.names[0], lag)}"
            for season in leadlag.SEASONS
            for lag in search.lags
        ]
        title = f"r by season and lag of {subject}"
        job.outputs.declare_test(ChanceTest(links.TEST_NAME, rate, over_map=True))
        dates = _dates_paired(field.timeline, index, job[self.MAX_LAG])
        pairing = Pairing(
            band_lags={name: lag for name, (_, lag) in zip(names, search.bands)},
            band_seasons={name: season for name, (season, _) in zip(names, search.bands)},
        )
        description = replace(
            links.R_BY_SEASON_AND_LAG.on_dates(dates), captions=captions, note=note, pairing=pairing
        )
        table = {self.R: Raster(title, looks.diverging(1), names, description=description)}
        keep = ("r", "p_value", "best", "losses", "area_sums", *shared_trend.MEASURES)
        held = rasters.cell_maps(job, field, search, table, keep)
        (share,) = shared_trend.slow_shares(held, field.weights[held.cells])
        maps = f"the correlations with {index.names[0]}"
        trend = shared_trend.shared_trend_words(maps, share, job[BySeason.DETREND])
        caveats = [caveat for caveat in (trend, leadlag.losses_words(held, field)) if caveat]
        for caveat in caveats:
            job.progress.log(caveat)
        best, cells = leadlag.significant_best(np.array(list(held.maps("best"))), rate), held.cells
        raster = Raster(
            f"Strongest link of {subject}",
            _best_styles(len(search.lags)),
            ["r", "season", "lag"],
            description=replace(links.STRONGEST_LINK.on_dates(dates), note=note),
        )
        rasters.maps(job, self.BEST, raster, field.grid, best, cells)
        found, (seasons, lags) = (
            leadlag.overview(held, field.weights[cells], rate),
            zip(*search.bands),
        )
        columns = {"season": list(seasons), "lag": np.array(lags), "mean_r": found.mean_r}
        columns["significant_percent"] = found.significant_percent
        job.outputs.table(self.SUMMARY, Features(columns), f"Seasons and leads of {subject}")
        if job.outputs.wants(self.REPORT):
            from ...reports.leadlag import leadlag_report
            from ...reports.leadlag_findings import Outcome

            with report(job, subject, 0.85) as page:
                area_link = search.area_link(held.maps("area_sums"))
                weights = field.weights[cells]
                outcome = Outcome(found, held, best, weights, search.known_from, area_link)
                leadlag_report(page, index, outcome, atlas(field.grid, cells), caveats)


def _dates_paired(timeline: Timeline, index: IndexTable, max_lag: int) -> Timeline:
    """The stack's dates that the index reaches at some lead."""
    index_intervals = index.trimmed().timeline.intervals
    start = index_intervals[0].start
    end = index_intervals[-1].plus_months(max_lag).end
    return timeline.take(np.array([start <= date < end for date in timeline.dates]))


def _best_styles(lags: int) -> list[looks.Style]:
    seasons = zip(range(1, 13), colours.CYCLE, [season.name for season in leadlag.SEASONS])
    shades = colours.sampled(colours.SEQUENTIAL, np.linspace(0.1, 1, lags))
    leads = [(lag, shade, f"lag {lag}") for lag, shade in enumerate(shades)]
    return [looks.diverging(1), looks.classes(list(seasons)), looks.classes(leads)]
