"""The algorithm 'EOMSAP'."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...core.errors import listing
from ...core.methods.eomsap.events import Events
from ...core.methods.eomsap.fields import MEASURES, Associations
from ...core.methods.eomsap.search import Levels, pattern_table
from ...core.runtime import limits
from ...core.stats.multiple_testing import LEVEL
from ...results import colours, looks, sidecar
from ...results.declared import patterns as declared
from ...results.declared.options import EomsapOptions
from ...results.description import Description, Pairing
from ..framework import citations, rasters
from ..framework import parameters as p
from ..framework.assessment import NO_RESAMPLES, SHORT_RECORD
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import Common, Index, Preparing, Stacks
from ..framework.subjects import stack_meaning
from .association_inputs import read_levels
from .association_parameters import EventNames, Mining, chosen_thresholds

_HIGHEST_SCALE_START = 90  # percent; the colours of confidence span at least from here to 100


class Eomsap(Algorithm):
    """Association patterns at every cell. `core.methods.eomsap` has the method."""

    TITLE = "EOMSAP"
    CITATION = citations.EOMSAP
    PURPOSE = (
        "Maps which variables rise or drop together during the high and low events of an index, "
        "such as El Niño and La Niña, and how reliably. Only patterns that beat chance are mapped. "
        "The paper's thresholds are strict: if little is found, the report shows what a lower "
        "confidence would give."
    )
    EXPLANATION = (
        "On the coarsest grid and the common dates, each variable was quantized at every cell into "
        "rise, no change and drop, and the core series into high, neutral and low events. At each "
        "cell, patterns were grown by linking and pruning on their support and conditional "
        "support, and kept if they met the least confidence and lift. A pattern is counted on the "
        "dates when the core series and all its variables exist. Unless RESAMPLES was 0, the "
        "search was repeated with the events shifted in time, on variables less their trend (a "
        "line, or a parabola and any step if the core series has a trend) and seasonal cycles. A "
        "pattern's p sets its strong cells against those, allowing for all patterns, and only "
        f"patterns with p under {LEVEL} were mapped."
    )

    STACKS = Stacks
    INPUTS = Stacks.INPUTS.but("The variables, such as SST, rain and chlorophyll, on any grids.")
    INDEX = Index.INDEX.but(optional=True)
    INDEX_FIELDS = p.columns(
        "Index column", "The one column to use, if the table has several.", "INDEX"
    )
    MINING = Mining
    CORE = p.raster(
        "Or take events from this stack",
        "In place of INDEX: each cell's own high and low dates in this stack are its events.",
        optional=True,
    ).advanced()
    LAG = p.from_option(EomsapOptions.LAG).advanced()
    EVENTS = EventNames
    PREPARING = Preparing
    PREPROCESS = p.from_option(EomsapOptions.PREPROCESS).advanced()
    POSITIVE_MAP = p.raster_output(
        "Patterns during high events",
        "Of the patterns that beat chance, each cell's with the most variables, then the highest "
        "confidence, as its 'value' in PATTERNS; 0 is none. High events are El Niño for ONI, but "
        "La Niña for SOI. The layer's name says which.",
    )
    NEGATIVE_MAP = p.raster_output(
        "Patterns during low events", "The same for the low values of the index."
    )
    PATTERNS = p.table_output(
        "Patterns",
        "A row for each, mapped or not, widest first: event, pattern, size, cells, area_km2, mean "
        "support, confidence and lift, band, value, p, chance_cells (the mean number of cells with "
        "shifted events), phase (the event's name), and shared_trend (1 if it is mostly that).",
    )
    CONFIDENCE_MAPS = p.raster_output(
        "Confidence",
        f"A band for each of the {limits.PATTERN_BANDS} widest patterns that beat chance, in "
        "percent, where it is strong.",
    )
    SUPPORT_MAPS = p.raster_output("Support", "The same bands, in percent.", on=False)
    LIFT_MAPS = p.raster_output("Lift", "The same bands.", on=False)
    REPORT = Common.REPORT

    def perform(self, job: Job) -> None:
        """Quantize the inputs, mine their patterns, and write the maps, table and report."""
        thresholds = chosen_thresholds(job)
        levels, phases, lag_step = read_levels(
            job, job[self.CORE], job[self.LAG], job.progress.part(0, 0.5)
        )
        result = levels.find_patterns(thresholds, job.progress.part(0.5, 0.75))
        _log_outcome(job, result, phases, thresholds.confidence)

        outputs = job.outputs
        sidecar_path = outputs.claim_sidecar(
            self.POSITIVE_MAP, self.NEGATIVE_MAP, self.CONFIDENCE_MAPS
        )
        if sidecar_path:
            sidecar.save_rules(sidecar_path, outputs.run, result, levels.names, phases)
        _assess(job, result, _variables(job, levels))
        events = _events_description(job, levels, job[self.LAG], lag_step)
        self._write_leading_patterns(job, levels, result, phases, events)
        self._write_measures(job, levels, result, phases, events)
        table = Features(pattern_table(levels.names, result, phases), types={"band": int})
        outputs.table(self.PATTERNS, table, f"EOMSAP patterns of {_subject(job, levels)}")
        if outputs.wants(self.REPORT):
            _write_report(job, levels, result, phases)

    def _write_leading_patterns(
        self,
        job: Job,
        levels: Levels,
        result: Associations,
        phases: Mapping[int, str],
        events: Description,
    ) -> None:
        """Map each cell's leading pattern, during the high events and during the low ones."""
        patterns = (strong.pattern for strong in result.patterns)
        palette = colours.pattern_colours(patterns, _meanings(job, levels))
        description = Description(note=_trend_note(levels), phases=(phases[1], phases[-1]))
        for event, output in ((1, self.POSITIVE_MAP), (-1, self.NEGATIVE_MAP)):
            leading = result.leading(event)  # patterns count from 1; 0 is none, and less is nodata
            legend = []
            for value in np.unique(leading[leading > 0]).tolist():
                strong = result.patterns[value - 1]
                words = result.words(strong, _variables(job, levels))
                legend.append((value, palette[strong.pattern], words))
            legend.append((0, colours.NEUTRAL, "no pattern"))
            raster = Raster(
                f"Patterns of {_subject(job, levels)} during {phases[event]}",
                looks.classes(legend),
                [phases[event]],
                dtype=np.int32,
                height=3 + event,
                description=_with_events(description, events, [phases[event]]),
            )
            values = np.where(leading < 0, np.nan, leading)
            rasters.maps(job, output, raster, levels.field.grid, [values])

    def _write_measures(
        self,
        job: Job,
        levels: Levels,
        result: Associations,
        phases: Mapping[int, str],
        events: Description,
    ) -> None:
        """Map the support, the confidence and the lift of the widest patterns that beat chance."""
        grid = levels.field.grid
        widest = result.mapped_patterns[: limits.PATTERN_BANDS]
        band_names = [
            f"{phases[strong.event]}: {result.words(strong, levels.names)}" for strong in widest
        ]
        description = replace(
            declared.RULE_MEASURES, note=_trend_note(levels), phases=(phases[1], phases[-1])
        )
        outputs = (self.SUPPORT_MAPS, self.CONFIDENCE_MAPS, self.LIFT_MAPS)
        for measure, output in zip(MEASURES, outputs):
            scale_ends = None
            if measure == "confidence":
                scale_ends = (min(job[Mining.CONFIDENCE], _HIGHEST_SCALE_START), 100)
            raster = Raster(
                f"EOMSAP {measure} of {_subject(job, levels)}",
                looks.sequential(scale_ends, colours.SEQUENTIAL),
                band_names if widest else ["no pattern"],
                description=_with_events(description, events, band_names or ["no pattern"]),
            )
            if widest:
                bands = (strong.map(measure, grid.size) for strong in widest)
                rasters.maps(job, output, raster, grid, bands)
            else:  # a raster needs a band
                rasters.maps(job, output, raster, grid, [np.full(grid.size, np.nan)])


def _variables(job: Job, levels: Levels) -> list[str]:
    """Say what each variable is of. Any CORE stack comes after them."""
    return [job.outputs.subjects.of(source) for source in levels.sources[: len(levels.names)]]


def _subject(job: Job, levels: Levels) -> str:
    return listing(_variables(job, levels))


def _assess(job: Job, result: Associations, names: Sequence[str]) -> None:
    """Declare the test of the patterns, and warn of mapped ones that are mostly a trend."""
    assessment = job.outputs.assessment
    if not result.tested:
        assessment.omit_test(NO_RESAMPLES)
    elif result.obstacle:
        assessment.omit_test(SHORT_RECORD)
    else:
        job.outputs.declare_test(declared.RULES_TEST)
    trends = [
        result.words(strong, names)
        for strong in result.mapped_patterns
        if result.is_shared_trend(strong)
    ]
    if trends:
        assessment.caution(
            "These patterns are mostly a trend that the variables share with the events: "
            f"{listing(dict.fromkeys(trends))}."
        )


def _events_description(job: Job, levels: Levels, lag: int, lag_step: str) -> Description:
    """Describe what all maps share: the dates that have events, and how those were paired."""
    pairing = Pairing(lag=str(lag), lag_step=lag_step)
    index = job.outputs.tracing.index_table
    if not isinstance(levels.core, Events) or index is None:
        core_name = job.outputs.subjects.of(levels.sources[-1])
        return Description(pairing=replace(pairing, series=core_name))
    series = index.label(index.names[0]).removesuffix(f" lag {lag}")
    dates = levels.field.source.timeline.take(~np.isnan(levels.core.values))
    return Description(pairing=replace(pairing, series=series)).on_dates(dates)


def _with_events(
    description: Description, events: Description, band_names: Sequence[str]
) -> Description:
    """Give a map's description the dates and the pairing of `_events_description`."""
    band_lags = dict.fromkeys(band_names, int(events.pairing.lag))
    pairing = replace(events.pairing, band_lags=band_lags)
    return replace(description, dates=events.dates, pairing=pairing)


def _write_report(
    job: Job, levels: Levels, result: Associations, phases: Mapping[int, str]
) -> None:
    from ...reports.eomsap import eomsap_report
    from ...reports.events import events_figure

    field = levels.field
    with report(job, _subject(job, levels), 0.8) as page:
        maps_atlas = atlas(field.grid, np.flatnonzero(result.analysed), pacific=True)
        names = _variables(job, levels)
        eomsap_report(page, result, names, _meanings(job, levels), phases, maps_atlas)
        if isinstance(levels.core, Events):
            page.heading("Events")
            index = job.outputs.tracing.index_table
            events = replace(levels.core, name=index.subject) if index else levels.core
            events_figure(page, field.source.timeline, events, phases)


def _trend_note(levels: Levels) -> str:
    """Say that the events follow time, if they do. Otherwise the note is empty."""
    if not levels.event_trend.notable:
        return ""
    source = levels.core if isinstance(levels.core, Events) else levels.sources[-1]
    return levels.event_trend.words(source.name)


def _meanings(job: Job, levels: Levels) -> list[str]:
    """Tell what each variable is of. Their stacks were opened before any CORE stack."""
    variable_stacks = job.outputs.tracing.stacks[: len(levels.names)]
    return [stack_meaning(stack) for _, stack in variable_stacks]


def _log_outcome(
    job: Job, result: Associations, phases: Mapping[int, str], confidence: float
) -> None:
    for event, phase in phases.items():
        job.progress.log(_phase_outcome(phase, result.passing[event], confidence))
    if result.tested and result.patterns:
        job.progress.log(
            f"Patterns that beat chance, and are mapped: {len(result.mapped_patterns):,} of "
            f"{len(result.patterns):,}. PATTERNS lists all, and RESAMPLES = 0 maps all."
        )


def _phase_outcome(phase: str, passing: Mapping[float, int], confidence: float) -> str:
    """Word how many cells have a pattern. `passing` counts them at each least confidence."""
    if passing[confidence]:
        return f"{phase}: cells that meet the thresholds: {passing[confidence]:,}."
    counts = [f"{cells:,} at {step:g}%" for step, cells in passing.items() if step < confidence]
    at_lower_confidence = ", ".join(counts) if counts else "none"
    return (
        f"{phase}: no pattern meets the thresholds. Cells that would pass at a lower confidence: "
        f"{at_lower_confidence}."
    )
