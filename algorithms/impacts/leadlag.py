"""The algorithm *Seasons and leads*."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ...core.field import Field
from ...core.indices.table import IndexTable
from ...core.methods import leadlag
from ...core.methods.leadlag import lead_words
from ...core.methods.links import shared_trend
from ...core.runtime.stored_maps import StoredMaps
from ...core.stats.multiple_testing import benjamini_hochberg
from ...core.time.wording import lag_words
from ...core.timeline import Timeline
from ...results import colours, looks
from ...results.cell_status import EVERY_BAND, CellTest
from ...results.declared import links
from ...results.description import ChanceTest, Pairing
from ..framework import citations, inputs, rasters
from ..framework import parameters as p
from ..framework.assessment import NOTHING_SIGNIFICANT
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import BySeason, Common, Index

_SEARCHED = 0.85  # how far the progress bar stands when the report begins
_P_OF_BEST = 3  # the row of the map 'best' that holds the p after the search
_MAPS_TO_KEEP = ("r", "p_value", "best", "losses", "area_sums", *shared_trend.MEASURES)


class LeadLag(Algorithm):
    """Searches the seasons and leads for each cell's strongest link with an index."""

    TITLE = "Seasons and leads"
    CITATION = citations.BENJAMINI_HOCHBERG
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

    INPUT = Common.INPUT
    SERIES = Index
    INDEX_FIELDS = Index.INDEX_FIELDS.but("Needed if the table has several series.")
    MAX_LAG = p.integer("Longest lead (months)", "The index comes first.", 6, 0, 60)
    PREPARING = BySeason
    FALSE_DISCOVERY_RATE = Common.FALSE_DISCOVERY_RATE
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
        """Correlate in every season and at every lead, and write the strongest links."""
        index = inputs.index(job).require_one_series()
        rate = job[self.FALSE_DISCOVERY_RATE]
        max_lag = job[self.MAX_LAG]
        stack = inputs.stack(job)
        leadlag.require_months(stack)
        field = inputs.plain_field(job, stack, _SEARCHED)
        search = leadlag.LeadLag(field, index, max_lag, job[BySeason.DETREND], rate)
        subject = f"{job.outputs.subjects.of(field)} with {index.subject}"
        job.outputs.declare_test(ChanceTest(links.SEARCH_TEST_NAME, rate, over_map=True))
        dates = _dates_paired(field.timeline, index, max_lag)

        correlations = _correlations_raster(search, index, subject, dates)
        maps = rasters.cell_maps(job, field, search, {self.R: correlations}, _MAPS_TO_KEEP)
        caveats = _caveats(maps, field, index, job[BySeason.DETREND])
        for caveat in caveats:
            job.progress.log(caveat)
            job.outputs.assessment.caution(caveat)

        best = leadlag.significant_best(np.array(list(maps.maps("best"))), rate)
        strongest_link = _strongest_link_raster(search, index, subject, dates)
        rasters.maps(job, self.BEST, strongest_link, field.grid, best, maps.cells)

        weights = field.weights[maps.cells]
        overview = leadlag.overview(maps, weights, rate)
        self._store_tests(job, maps, correlations, overview.level)
        summary = _summary_table(search, overview)
        job.outputs.table(self.SUMMARY, summary, f"Seasons and leads of {subject}")

        if job.outputs.wants(self.REPORT):
            from ...reports.leadlag import leadlag_report
            from ...reports.leadlag_findings import Outcome

            with report(job, subject, _SEARCHED) as page:
                area_link = search.area_link(maps.maps("area_sums"))
                outcome = Outcome(overview, maps, best, weights, search.known_from, area_link)
                leadlag_report(page, index, outcome, atlas(field.grid, maps.cells), caveats)

    def _store_tests(self, job: Job, maps: StoredMaps, correlations: Raster, level: float) -> None:
        """Store each cell's tests. In R, they pass up to the one `level` of all bands."""
        assessment = job.outputs.assessment
        p_of_band = partial(maps.band, "p_value")
        passes = partial(_passes, level=level)
        assessment.add_cell_test(CellTest(correlations.band_names, maps.cells, p_of_band, passes))
        best_test = CellTest(
            [EVERY_BAND],
            maps.cells,
            p=lambda _: maps.band("best", _P_OF_BEST),
            verdicts=partial(benjamini_hochberg, rate=job[self.FALSE_DISCOVERY_RATE]),
            dotted=False,
        )
        assessment.add_cell_test(best_test, self.BEST)
        if assessment.test.omitted:
            return
        if not best_test.passed(0).size:
            assessment.caution("No cell has a significant link, so this map is empty.", self.BEST)
        if level < 0:  # no p passes
            assessment.caution(NOTHING_SIGNIFICANT, self.R)


def _passes(p_values: np.ndarray, level: float) -> np.ndarray:
    return np.where(np.isnan(p_values), np.nan, p_values <= level)


def _dates_paired(timeline: Timeline, index: IndexTable, max_lag: int) -> Timeline:
    """Return the stack's dates that the index reaches at some lead."""
    index_intervals = index.trimmed().timeline.intervals
    start = index_intervals[0].start
    end = index_intervals[-1].plus_months(max_lag).end
    is_reached = np.array([start <= date < end for date in timeline.dates])
    return timeline.take(is_reached)


def _correlations_raster(
    search: leadlag.LeadLag, index: IndexTable, subject: str, dates: Timeline
) -> Raster:
    """Describe the raster of r, which has a band for each season and lag."""
    band_names = []
    band_lags = {}
    band_seasons = {}
    for season_name, lag in search.bands:
        band_name = f"{season_name} lag {lag}"
        band_names.append(band_name)
        band_lags[band_name] = lag
        band_seasons[band_name] = season_name
    leads = [lead_words(index.subject, lag) for lag in search.lags]
    captions = []
    for season in leadlag.SEASONS:
        captions += [f"{season.words}, {lead}" for lead in leads]

    description = replace(
        links.R_BY_SEASON_AND_LAG.on_dates(dates),
        captions=captions,
        note=_sign_note(index),
        pairing=Pairing(band_lags=band_lags, band_seasons=band_seasons),
    )
    title = f"Correlation by season and lead of {subject}"
    return Raster(title, looks.diverging(1), band_names, description=description)


def _strongest_link_raster(
    search: leadlag.LeadLag, index: IndexTable, subject: str, dates: Timeline
) -> Raster:
    """Describe the raster of each cell's strongest link: its r, its season and its lag."""
    season_names = [season.name for season in leadlag.SEASONS]
    season_classes = list(zip(range(1, 13), colours.CYCLE, season_names))
    shades = colours.sampled(colours.SEQUENTIAL, np.linspace(0.1, 1, len(search.lags)))
    lag_classes = [
        (lag, shade, lag_words(lag) or "the same months") for lag, shade in enumerate(shades)
    ]
    return Raster(
        title=f"Strongest link of {subject}",
        style=[looks.diverging(1), looks.classes(season_classes), looks.classes(lag_classes)],
        bands=["r", "season", "lag"],
        description=replace(
            links.STRONGEST_LINK.on_dates(dates),
            measures=["correlation", "season", "lead (months)"],
            captions=["Strongest correlation", "Its season", "Its lead in months"],
            note=_sign_note(index),
        ),
    )


def _sign_note(index: IndexTable) -> str:
    high, low = index.phases(index.names[0])
    return f"A positive r means higher values in {high} years, and lower in {low} years."


def _caveats(maps: StoredMaps, field: Field, index: IndexTable, detrended: bool) -> list[str]:
    """Return the sentences, if any, on a trend shared with the index and on lost data."""
    (slow_share,) = shared_trend.slow_shares(maps, field.weights[maps.cells])
    subject = f"the correlations with {index.subject}"
    sentences = [
        shared_trend.shared_trend_words(subject, slow_share, detrended),
        leadlag.losses_words(maps, field),
    ]
    return [sentence for sentence in sentences if sentence]


def _summary_table(search: leadlag.LeadLag, overview: leadlag.Overview) -> Features:
    seasons, lags = zip(*search.bands)
    columns = {
        "season": list(seasons),
        "lag": np.array(lags),
        "mean_r": overview.mean_r,
        "significant_percent": overview.significant_percent,
    }
    return Features(columns)
