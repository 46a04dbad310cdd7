from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...core.errors import listing
from ...core.methods.eomsap.events import Events
from ...core.methods.eomsap.fields import MEASURES, Associations
from ...core.methods.eomsap.search import Levels, pattern_table
from ...core.runtime import limits
from ...results import colours, looks, sidecar
from ...results.declared import patterns as declared
from ...results.description import Description
from ..framework import citations, rasters, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import Common, Index, Preparing, Stacks
from ..framework.subjects import stack_meaning
from .association_inputs import read_levels
from .association_parameters import (
    EventNames,
    Mining,
    chosen_thresholds,
)


class Eomsap(Algorithm):
    TITLE, CITATION = "EOMSAP", citations.EOMSAP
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
        "patterns with p under 0.05 were mapped."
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
    LAG = (
        shared.lag("the event")
        .advanced()
        .but(
            "In calendar steps. At a positive lag, the event comes first. With SEASON it counts "
            "months for a monthly index, and years for a yearly one or a CORE stack."
        )
    )
    EVENTS = EventNames
    PREPARING, PREPROCESS = Preparing, shared.preprocess("zscore")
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
        thresholds = chosen_thresholds(job)
        out = job.outputs
        levels, events = read_levels(job, job[self.CORE], job[self.LAG], job.progress.part(0, 0.5))
        field, core = levels.field, levels.core
        result = levels.find_patterns(thresholds, job.progress.part(0.5, 0.75))
        for event, name in events.items():
            job.progress.log(_outcome(name, result.passing[event], thresholds.confidence))
        if result.tested and result.patterns:
            job.progress.log(
                f"Patterns that beat chance, and are mapped: {len(result.mapped_patterns):,} of "
                f"{len(result.patterns):,}. PATTERNS lists all, and RESAMPLES = 0 maps all."
            )
        if path := out.claim_sidecar(self.POSITIVE_MAP, self.NEGATIVE_MAP, self.CONFIDENCE_MAPS):
            sidecar.save_rules(path, out.run, result, levels.names, events)
        self._write_rasters(job, levels, result, events)
        table = Features(pattern_table(levels.names, result, events), types={"band": int})
        out.table(self.PATTERNS, table, f"EOMSAP patterns of {listing(levels.names)}")
        if out.wants(self.REPORT):
            from ...reports.eomsap import eomsap_report
            from ...reports.events import events_figure

            with report(job, ", ".join(levels.names), 0.8) as page:
                maps = atlas(field.grid, np.flatnonzero(result.analysed), pacific=True)
                meanings = _meanings(job, levels)
                eomsap_report(page, result, levels.names, meanings, events, maps)
                if isinstance(core, Events):
                    page.heading("Events")
                    events_figure(page, field.source.timeline, core, events)

    def _write_rasters(
        self, job: Job, levels: Levels, result: Associations, events: Mapping[int, str]
    ) -> None:
        grid, names = levels.field.grid, levels.names
        palette = colours.pattern_colours(
            (one.pattern for one in result.patterns), _meanings(job, levels)
        )
        note = _trend_note(levels)
        phases = (events[1], events[-1])
        if result.tested:
            job.outputs.declare_test(declared.RULES_TEST)
        for event, output in ((1, self.POSITIVE_MAP), (-1, self.NEGATIVE_MAP)):
            leading, name = result.leading(event), events[event]
            shown = {v: result.patterns[v - 1] for v in np.unique(leading).tolist() if v > 0}
            legend = [
                (v, palette[one.pattern], result.words(one, names)) for v, one in shown.items()
            ]
            style = looks.classes([*legend, (0, looks.CLEAR, "no pattern")])
            raster = Raster(
                f"Patterns of {listing(names)} during {name}",
                style,
                [name],
                "",
                np.int32,
                3 + event,
                description=Description(note=note, phases=phases),
            )
            rasters.maps(job, output, raster, grid, [np.where(leading < 0, np.nan, leading)])
        widest, empty = result.mapped_patterns[: limits.PATTERN_BANDS], [np.full(grid.size, np.nan)]
        bands = [f"{events[one.event]}: {result.words(one, names)}" for one in widest]
        for measure, output in zip(
            MEASURES, (self.SUPPORT_MAPS, self.CONFIDENCE_MAPS, self.LIFT_MAPS)
        ):
            ends = (min(job[Mining.CONFIDENCE], 90), 100) if measure == "confidence" else None
            raster = Raster(
                f"EOMSAP {measure} of {listing(names)}",
                looks.sequential(ends, colours.SEQUENTIAL),
                bands or ["no pattern"],
                description=replace(declared.RULE_MEASURES, note=note, phases=phases),
            )
            maps = (strong.map(measure, grid.size) for strong in widest)
            rasters.maps(job, output, raster, grid, maps if widest else empty)


def _trend_note(levels: Levels) -> str:
    """Empty unless the events follow time."""
    if not levels.event_trend.notable:
        return ""
    source = levels.core if isinstance(levels.core, Events) else levels.sources[-1]
    return levels.event_trend.words(source.name)


def _meanings(job: Job, levels: Levels) -> list[str]:
    """Of the variables, whose stacks were opened before any CORE stack."""
    return [stack_meaning(stack) for _, stack in job.outputs.tracing.stacks[: len(levels.names)]]


def _outcome(event: str, passing: Mapping[float, int], confidence: float) -> str:
    if passing[confidence]:
        return f"{event}: cells that meet the thresholds: {passing[confidence]:,}."
    lower = ", ".join(
        f"{cells:,} at {step:g}%" for step, cells in passing.items() if step < confidence
    )
    return (
        f"{event}: no pattern meets the thresholds. Cells that would pass at a lower confidence: "
        f"{lower or 'none'}."
    )
