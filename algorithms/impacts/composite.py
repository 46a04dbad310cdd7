"""The algorithm 'Composite of events'."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from ...core.errors import TeleconnectError
from ...core.field import Field, Source
from ...core.methods.composite import composite
from ...core.methods.composite.events import indexed_events, listed_events, require_one_kind
from ...core.methods.composite.phases import PHASES, Phases
from ...core.methods.links import shared_trend
from ...core.runtime.blocks import Block
from ...core.runtime.progress import SideNote
from ...core.runtime.stored_maps import StoredMaps
from ...core.seasonal import seasonal
from ...reports import terciles
from ...results import looks
from ...results.declared import composite as declared
from ...results.declared.options import CompositeOptions
from ...results.description import ChanceTest, Pairing
from ..framework import citations, inputs, rasters, shared
from ..framework import parameters as p
from ..framework.assessment import NO_RESAMPLES
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import BySeason, Common, Index, Preparing
from ..series.correlation_maps import Maps

_READING_SHARE = 0.85  # of the progress bar; the report takes the rest
_TERCILE_BANDS = [f"{phase} {third}" for phase, third in product(PHASES, composite.TERCILES)]
_YEARS = (
    "as 1982, 1997. For a season across the new year, write 1997/98, or the year of its middle "
    "month: NDJ 1997, but DJF 1998."
)


class Composite(Algorithm):
    """The mean season of each phase of an index. See `core.methods.composite`."""

    TITLE = "Composite of events"
    CITATION = citations.BENJAMINI_HOCHBERG
    PURPOSE = (
        "Maps the typical season in each phase of an index, such as the spring of an El Niño year: "
        "as an anomaly, as a percent of normal, and as the odds of a low or a high season."
    )
    EXPLANATION = (
        "A composite is the mean of the event seasons less the mean of all, over the years that "
        "the stack and the index share. A season is the total of amounts such as rain in mm, and "
        "otherwise the mean. For p, both sides lost a parabola in time and any abrupt step of the "
        "index, and the composite was compared with those of as many other years, picked by "
        "phase-randomised copies of the index. Significant cells "
        "pass Benjamini and Hochberg's false discovery rate over the map."
    )

    INPUT = Common.INPUT
    SEASON = shared.season("Season", "the stack")
    SERIES = Index
    INDEX = Index.INDEX.but(optional=True)
    INDEX_FIELDS = Index.INDEX_FIELDS.but("Needed if the table has several series.")
    LAG = p.from_option(CompositeOptions.LAG)
    SIGMA = p.from_option(CompositeOptions.SIGMA)
    THRESHOLD = p.from_option(CompositeOptions.THRESHOLD)
    POSITIVE_YEARS = p.text("Or these positive years", f"In place of an index, {_YEARS}").advanced()
    NEGATIVE_YEARS = p.text("And these negative years", "The same for the other phase.").advanced()
    PREPROCESS = Preparing.PREPROCESS.but(
        "standardized and zscore give the anomaly in standard deviations of the season; the others "
        "give it in the stack's units."
    )
    PREPARING = BySeason
    FALSE_DISCOVERY_RATE = Common.FALSE_DISCOVERY_RATE
    RESAMPLES = p.from_option(CompositeOptions.RESAMPLES).advanced()
    SEED = p.from_option(CompositeOptions.SEED).advanced()
    ANOMALY = p.raster_output(
        "Anomaly",
        "Bands positive (a high index), negative, and their difference. For amounts such as rain "
        "in mm, it is of the season's total.",
    )
    P_VALUE = Maps.P_VALUE.but("Two-sided, for the same bands. A shared trend gets no credit.")
    SIGNIFICANT = Maps.SIGNIFICANT.but("1 where the anomaly passes at the false discovery rate.")
    PERCENT_OF_NORMAL = p.raster_output(
        "Percent of normal",
        "For amounts such as rain: bands positive and negative. Nodata where most years are dry.",
        on=False,
    )
    TERCILES = p.raster_output(
        "Tercile odds",
        "The percent of each phase's seasons that were below, near and above normal: six bands.",
        on=False,
    )
    EVENTS = p.table_output(
        "Events", "A row for each: year, season, phase, index, and phase_name (as El Niño)."
    )
    REPORT = Common.REPORT

    def perform(self, job: Job) -> None:
        """Find the event years, map their composites, and write the table and the report."""
        require_one_kind(bool(job[self.INDEX]), self._listed_years(job))
        stack = inputs.stack(job)
        seasons = seasonal(stack, job[self.SEASON], progress=job.progress)
        field, events = self._events(job, seasons)
        events.check(job.progress)
        job.outputs.tracing.index(events.table(), events.levels.tolist())

        standardized = job[self.PREPROCESS] in ("standardized", "zscore")
        units = "standard deviations" if standardized else field.units
        is_total = seasons.summary.total
        subject = _subject(job, field, events)
        outputs = self._rasters(job, events, subject, units, is_total)
        resamples = self._needed_resamples(job)
        statistic = composite.Composite(
            events,
            job[BySeason.DETREND],
            standardized,
            resamples,
            job[self.SEED],
            job[BySeason.MIN_VALID],
        )
        function = statistic if resamples else partial(_without_p, statistic)
        maps = rasters.cell_maps(job, field, function, outputs, self._stored_names(job))

        weights = field.weights[maps.cells]
        caveats = _caveats(job, events, maps, weights)
        for caveat in caveats:
            job.progress.log(caveat)
            job.outputs.assessment.caution(caveat)
        if job.outputs.wants(self.PERCENT_OF_NORMAL):
            _check_percent(job, self.PERCENT_OF_NORMAL, maps, field.name)
        job.outputs.table(self.EVENTS, Features(events.columns()), f"Events of {subject}")
        if job.outputs.wants(self.REPORT):
            from ...reports.area_maps import AreaMaps
            from ...reports.composite import Quantity, composite_report

            rate = job[self.FALSE_DISCOVERY_RATE] if resamples else None
            reported_maps = AreaMaps(maps, weights, units, rate)
            with report(job, subject, _READING_SHARE) as page:
                quantity = Quantity.of(
                    stack.description, stack.name, is_total, job.outputs.subjects.of(stack)
                )
                maps_atlas = atlas(field.grid, maps.cells)
                composite_report(page, events, quantity, reported_maps, maps_atlas, caveats)

    def _listed_years(self, job: Job) -> tuple[str, str]:
        return job[self.POSITIVE_YEARS], job[self.NEGATIVE_YEARS]

    def _events(self, job: Job, source: Source) -> tuple[Field, Phases]:
        """Return the seasonal values in the years that can be classed, and those years' phases."""
        listed_years = self._listed_years(job)
        field_of = partial(inputs.plain_field, job, until=_READING_SHARE)
        if any(listed_years):
            field = field_of(source)
            return field, listed_events(field, listed_years)
        index = inputs.index(job)
        thresholds = (job[self.SIGMA], job[self.THRESHOLD])
        detrend = job[BySeason.DETREND]
        return indexed_events(
            source, field_of, index, job[self.LAG], thresholds, detrend, job.progress
        )

    def _needed_resamples(self, job: Job) -> int:
        """Return RESAMPLES, or 0 if the run writes only the table of events."""
        if job.outputs.wants_other_than(self.EVENTS):
            return job[self.RESAMPLES]
        return 0

    def _stored_names(self, job: Job) -> list[str]:
        """Name the maps that the caveats and the report need after the pass."""
        names = ["anomaly", "percent_of_normal", *shared_trend.MEASURES]
        if job.outputs.wants(self.REPORT):
            names.append("terciles")
        if self._needed_resamples(job):
            names.append("p_value")
        return names

    def _rasters(
        self, job: Job, events: Phases, subject: str, units: str, is_total: bool
    ) -> dict[p.Output, Raster]:
        """Declare any test, and return the raster of each output."""
        outputs = {
            self.ANOMALY: _anomaly_raster(events, subject, units, is_total),
            self.PERCENT_OF_NORMAL: _percent_raster(events, subject),
            self.TERCILES: _tercile_raster(events, subject),
        }
        test = ChanceTest(declared.TEST_NAME, job[self.FALSE_DISCOVERY_RATE], over_map=True)
        test_outputs = (self.P_VALUE, self.SIGNIFICANT)
        test_rasters = rasters.test_maps(
            job, test, test_outputs, f"the composite of {subject}", composite.BANDS
        )
        test_rasters[self.SIGNIFICANT] = test_rasters[self.SIGNIFICANT].described(
            partial(replace, sentence=declared.SIGNIFICANT.sentence)
        )
        with_events = partial(declared.with_events, events=events)
        for output, raster in test_rasters.items():
            outputs[output] = raster.described(with_events)
        if not job[self.RESAMPLES]:
            job.outputs.assessment.omit_test(NO_RESAMPLES)
            for output in filter(job.outputs.wants, test_outputs):
                job.progress.warn(SideNote(f"RESAMPLES is 0, so {output.name} is empty."))
        pairing = Pairing.of_lags([*composite.BANDS, *_TERCILE_BANDS], [job[self.LAG]], "month")
        with_pairing = partial(replace, pairing=pairing)
        return {output: raster.described(with_pairing) for output, raster in outputs.items()}


def _without_p(statistic: composite.Composite, block: Block) -> dict[str, np.ndarray]:
    """Return a block's maps from a composite that has no test, with a p that is all missing."""
    maps = statistic(block)
    return {**maps, "p_value": np.full(maps["anomaly"].shape, np.nan)}


def _anomaly_raster(events: Phases, subject: str, units: str, is_total: bool) -> Raster:
    """Set out the bands positive, negative and difference. `is_total` is for amounts, as rain."""
    return Raster(
        f"Composite of {subject}",
        [looks.diverging()] * len(composite.BANDS),
        composite.BANDS,
        units,
        description=declared.with_events(declared.anomaly(is_total), events),
        scaled_by=[(0, 1), (0, 1), (2,)],  # the difference is about twice as large
    )


def _percent_raster(events: Phases, subject: str) -> Raster:
    return Raster(
        f"Percent of normal of {subject}",
        looks.diverging(centre=100),
        list(PHASES),
        "%",
        description=declared.with_events(declared.PERCENT_OF_NORMAL, events),
    )


def _tercile_raster(events: Phases, subject: str) -> Raster:
    """Set out a band for each phase and, within it, for each tercile."""
    description = declared.with_events(declared.TERCILE_ODDS, events)
    phase_captions = description.captions[: len(PHASES)]
    bands = product(phase_captions, composite.TERCILES)
    description = replace(
        description,
        captions=[f"{phase}: {third} normal" for phase, third in bands],
        measures=[f"events {third} normal" for third in composite.TERCILES],
        note=f"{description.note} Chance gives 33% in each third.".strip(),
    )
    return Raster(f"Odds of {subject}", terciles.ODDS, _TERCILE_BANDS, "%", description=description)


def _subject(job: Job, field: Field, events: Phases) -> str:
    """Name the variable, its season, and the index and season that gave the events."""
    subjects = job.outputs.subjects
    if events.name:
        return subjects.paired(field, events.index_label, "by")
    return f"{subjects.of(field)} in listed years"


def _caveats(job: Job, events: Phases, maps: StoredMaps, weights: np.ndarray) -> list[str]:
    """Word the findings on a shared trend, and on cells without a result."""
    caveats = []
    shares = shared_trend.slow_shares(maps, weights)
    # The band that owes the most to a trend, if that is notable; otherwise the one that owes least.
    is_notable = shares.max() >= shared_trend.NOTABLY
    band = int(np.argmax(shares) if is_notable else np.argmin(shares))
    map_name = f"the composite of {events.band_labels[band]} years"
    trend_caveat = shared_trend.shared_trend_words(map_name, shares[band], job[BySeason.DETREND])
    if trend_caveat:
        caveats.append(trend_caveat)

    for label, is_event, anomaly in zip(events.labels, events.event_flags, maps.maps("anomaly")):
        empty_count = int(np.isnan(anomaly).sum())
        if is_event.any() and empty_count:
            caveats.append(
                f"{empty_count:,} of the {len(anomaly):,} analysed cells have no result for "
                f"{label} years, as they have none, or under {job[BySeason.MIN_VALID]:g}% "
                "(MIN_VALID)."
            )
    return caveats


def _check_percent(job: Job, output: p.Output, maps: StoredMaps, name: str) -> None:
    """Warn of cells that have no percent of normal, and refuse a map that has no others."""
    bands = list(maps.maps("percent_of_normal"))
    empty = np.isnan(bands).all(axis=0)
    cause = "most years are dry, values go below zero, or the events lack data"
    if empty.all():
        raise TeleconnectError(
            f"A percent of normal means nothing for '{name}': in every cell, {cause}. Leave out "
            "PERCENT_OF_NORMAL, and read ANOMALY."
        )
    if empty.any():
        warning = (
            f"PERCENT_OF_NORMAL is nodata in {empty.sum():,} analysed cells, where {cause}. Read "
            "ANOMALY there."
        )
        job.progress.warn(SideNote(warning))
        job.outputs.assessment.caution(warning, output)
