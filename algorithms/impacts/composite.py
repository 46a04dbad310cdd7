from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ...core.errors import TeleconnectError
from ...core.field import Field, Source
from ...core.io.fills import ALWAYS_FILL
from ...core.methods.composite import composite
from ...core.methods.composite.events import indexed_events, listed_events, require_one_kind
from ...core.methods.composite.phases import PHASES, Phases
from ...core.methods.links import shared_trend
from ...core.runtime.stored_maps import StoredMaps
from ...core.seasonal import seasonal
from ...core.time.seasons import season_of
from ...reports import terciles
from ...results import looks
from ...results.declared import composite as declared
from ...results.description import ChanceTest, Pairing
from ..framework import citations, inputs, rasters, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import BySeason, Common, Index, Preparing
from ..series.correlation_maps import Maps

_YEARS = (
    "as 1982, 1997. For a season across the new year, write 1997/98, or the year of its middle "
    "month: NDJ 1997, but DJF 1998."
)


class Composite(Algorithm):
    TITLE, CITATION = "Composite of events", citations.DISCOVERIES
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

    INPUT, SEASON = Common.INPUT, shared.season("Season", "the stack")
    SERIES, INDEX = Index, Index.INDEX.but(optional=True)
    INDEX_FIELDS = Index.INDEX_FIELDS.but("Needed if the table has several series.")
    LAG = p.whole(
        "Lag (months)",
        "The index is taken for the season moved so many months earlier. A running mean, such as "
        "the ONI, gives that season's own row.",
        0,
        -120,
        120,
    )
    SIGMA = p.real(
        "Events, in standard deviations",
        "How far the index's seasons lie from their mean.",
        0.5,
        10,
    )
    THRESHOLD = p.real(
        "Or a fixed threshold",
        "Events are at or above this value of the index as given, and at or below its negative, as "
        "0.5 for the ONI.",
        None,
        ALWAYS_FILL,
    )
    POSITIVE_YEARS = p.text("Or these positive years", f"In place of an index, {_YEARS}").advanced()
    NEGATIVE_YEARS = p.text("And these negative years", "The same for the other phase.").advanced()
    PREPROCESS = Preparing.PREPROCESS.but(
        "standardized and zscore give the anomaly in standard deviations of the season; the others "
        "give it in the stack's units."
    )
    PREPARING, FALSE_DISCOVERY_RATE = BySeason, Common.FALSE_DISCOVERY_RATE
    RESAMPLES = shared.resamples("So many other sets of years are tried.", composite.RESAMPLES)
    SEED = Common.SEED.but("For those sets.")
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
        listed = job[self.POSITIVE_YEARS], job[self.NEGATIVE_YEARS]
        require_one_kind(bool(job[self.INDEX]), listed)
        stack = inputs.stack(job)
        seasons = seasonal(stack, job[self.SEASON], progress=job.progress)
        field, events = self._events(job, seasons)
        events.check(job.progress)
        job.outputs.tracing.index(events.table(), events.levels.tolist())
        standardized = job[self.PREPROCESS] in ("standardized", "zscore")
        units = "standard deviations" if standardized else field.units
        subject = f"{field.name}, {season_of(field.timeline).name}, by {_events_words(events)}"
        rate, bands, tested = job[self.FALSE_DISCOVERY_RATE], composite.BANDS, job[self.RESAMPLES]
        thirds = [f"{phase} {third}" for phase in PHASES for third in composite.TERCILES]
        anomaly = declared.with_events(declared.ANOMALY, events)
        percent = declared.with_events(declared.PERCENT_OF_NORMAL, events)
        odds = declared.with_events(declared.TERCILE_ODDS, events)
        total = " of the total" if seasons.summary.total else ""
        phased = [
            f"{one}: {third} normal" for one in odds.captions[:2] for third in composite.TERCILES
        ]
        table = {
            self.ANOMALY: Raster(
                f"Composite of {subject}",
                [looks.diverging()] * 3,
                bands,
                units,
                description=replace(
                    anomaly, measures=[f"anomaly{total}"] * 2 + [f"difference{total}"]
                ),
                scaled_by=[(0, 1), (0, 1), (2,)],  # the difference is about twice as large
            ),
            self.PERCENT_OF_NORMAL: Raster(
                f"Percent of normal of {subject}",
                looks.diverging(centre=100),
                list(PHASES),
                "%",
                description=percent,
            ),
            self.TERCILES: Raster(
                f"Odds of {subject}",
                terciles.ODDS,
                thirds,
                "%",
                description=replace(
                    odds,
                    captions=phased,
                    measures=[f"events {third} normal" for third in composite.TERCILES],
                    note=f"{odds.note} Chance gives 33% in each third.".strip(),
                ),
            ),
        }
        if tested:
            test = ChanceTest(declared.TEST_NAME, rate, over_map=True)
            outputs = (self.P_VALUE, self.SIGNIFICANT)
            tests = rasters.test_maps(job, test, outputs, f"the composite of {subject}", bands)
            for output, raster in tests.items():
                table[output] = raster.described(partial(declared.with_events, events=events))
        pairing = Pairing.of_lags([*bands, *thirds], [job[self.LAG]], "month")
        for output, raster in table.items():
            table[output] = raster.described(partial(replace, pairing=pairing))
        reported = job.outputs.wants(self.REPORT)
        tested *= reported or any(map(job.outputs.wants, (self.P_VALUE, self.SIGNIFICANT)))
        options = job[BySeason.DETREND], standardized, tested, job[self.SEED]
        statistic = composite.Composite(events, *options, job[BySeason.MIN_VALID])
        keep = ["anomaly", "percent_of_normal", *shared_trend.MEASURES]
        if reported:
            keep.append("terciles")
        if tested:
            keep.append("p_value")
        held = rasters.cell_maps(job, field, statistic, table, keep)
        caveats = _caveats(job, events, held, field.weights[held.cells])
        if job.outputs.wants(self.PERCENT_OF_NORMAL):
            _check_percent(job, held, field.name)
        job.outputs.table(self.EVENTS, Features(events.columns()), f"Events of {subject}")
        if reported:
            from ...reports.area_maps import AreaMaps
            from ...reports.composite import Quantity, composite_report

            shown = AreaMaps(held, field.weights[held.cells], units, rate if tested else None)
            with report(job, subject, 0.85) as page:
                quantity = Quantity.of(stack.description, stack.name, seasons.summary.total)
                maps_atlas = atlas(field.grid, held.cells)
                composite_report(page, events, quantity, shown, maps_atlas, caveats)

    def _events(self, job: Job, source: Source) -> tuple[Field, Phases]:
        """The seasonal means on the years that can be classed, and their phases."""
        listed = job[self.POSITIVE_YEARS], job[self.NEGATIVE_YEARS]
        field_of = partial(inputs.plain_field, job, until=0.85)
        if any(listed):
            field = field_of(source)
            return field, listed_events(field, listed)
        options = job[self.LAG], (job[self.SIGMA], job[self.THRESHOLD]), job[BySeason.DETREND]
        return indexed_events(source, field_of, inputs.index(job), *options, job.progress)


def _events_words(events: Phases) -> str:
    """For a layer's name, as 'SOI (positive: La Niña)'. Its bands keep their fixed names."""
    if not events.name:
        return "listed years"
    if not events.identity.index:
        return events.name
    return f"{events.name} (positive is {events.labels[0]}, negative is {events.labels[1]})"


def _caveats(job: Job, events: Phases, held: StoredMaps, weights: np.ndarray) -> list[str]:
    """Findings on a shared trend and on cells without a result, which go to the log too."""
    shares = shared_trend.slow_shares(held, weights)
    band = int(np.argmax(shares) if shares.max() >= shared_trend.NOTABLY else np.argmin(shares))
    subject = f"the composite of {events.band_labels[band]} years"
    caveats = [shared_trend.shared_trend_words(subject, shares[band], job[BySeason.DETREND])]
    for label, members, anomaly in zip(events.labels, events.event_flags, held.maps("anomaly")):
        if members.any() and (lacking := int(np.isnan(anomaly).sum())):
            caveats.append(
                f"{lacking:,} of the {len(anomaly):,} analysed cells have no result for {label} "
                f"years, as they have none, or under {job[BySeason.MIN_VALID]:g}% (MIN_VALID)."
            )
    caveats = [caveat for caveat in caveats if caveat]
    for caveat in caveats:
        job.progress.log(caveat)
    return caveats


def _check_percent(job: Job, held: StoredMaps, name: str) -> None:
    empty = np.isnan(list(held.maps("percent_of_normal"))).all(axis=0)
    cause = "most years are dry, values go below zero, or the events lack data"
    if empty.all():
        raise TeleconnectError(
            f"A percent of normal means nothing for '{name}': in every cell, {cause}. Leave out "
            "PERCENT_OF_NORMAL, and read ANOMALY."
        )
    if empty.any():
        job.progress.warn(
            f"PERCENT_OF_NORMAL is nodata in {empty.sum():,} analysed cells, where {cause}. Read "
            "ANOMALY there."
        )
