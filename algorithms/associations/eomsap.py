from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.eomsap.events import Events
from ...core.eomsap.fields import MEASURES, Associations, mine_fields
from ...core.eomsap.miner import pattern_code, pattern_words
from ...core.formats import companion
from ...core.runtime import limits
from ...gis.write.writer import RasterPlan
from ...reports import colours
from ..framework import citations, styles
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from . import association_parameters as shared
from .association_inputs import Levels, read_levels

_MAPS = {1: "POSITIVE_MAP", -1: "NEGATIVE_MAP"}


class Eomsap(Algorithm):
    ID, TITLE, GROUP = "eomsap", "EOMSAP", "associations"
    CITATION = citations.EOMSAP
    SUMMARY = (
        "Maps which variables rise or drop together during El Niño and La Niña, and how reliably. "
        "The paper's thresholds are strict: if little is found, the report shows what a lower "
        "confidence would give."
    )
    METHOD = (
        "On the coarsest grid and the common dates, each variable was quantized at every cell into "
        "rise, no change and drop, and the core series into high, neutral and low events. At each "
        "cell, patterns were grown by linking and pruning on their support and conditional "
        "support, "
        "and kept if they met the least confidence and lift. A pattern is counted on the dates "
        "when "
        "the core series and all its variables exist. No test of significance is made."
    )

    def parameters(self) -> list[p.Parameter]:
        band = f"A band for each of the {limits.PATTERN_BANDS} widest patterns"
        legend = (
            "Each cell's pattern with the most variables, then the highest confidence, as its "
            "'value' in PATTERNS; 0 is none."
        )
        return [
            *common.stacks("The variables, such as SST, rain and chlorophyll, on any grids."),
            *common.index(optional=True, single=True),
            *shared.thresholds(),
            *p.advanced(
                p.raster(
                    "CORE",
                    "Or take events from this stack",
                    "In place of INDEX: each cell's own high and low dates in this stack are its "
                    "events.",
                    True,
                ),
                common.lag("the event"),
            ),
            *shared.event_names(),
            *common.preparation("zscore"),
            p.raster_output("POSITIVE_MAP", "El Niño patterns", legend),
            p.raster_output("NEGATIVE_MAP", "La Niña patterns", "The same for low events."),
            p.table_output(
                "PATTERNS",
                "Patterns",
                "A row for each, widest first: event, pattern, size, cells, area_km2, mean "
                "support, confidence and lift, band, value.",
            ),
            p.raster_output(
                "CONFIDENCE_MAPS", "Confidence", f"{band}, in percent, where it is strong."
            ),
            p.raster_output("SUPPORT_MAPS", "Support", "The same bands, in percent.", on=False),
            p.raster_output("LIFT_MAPS", "Lift", "The same bands.", on=False),
            p.report_output(),
        ]

    def perform(self, job: Job) -> None:
        thresholds, events = shared.chosen_thresholds(job), shared.named_events(job)
        levels = read_levels(job, job.progress.part(0, 0.5))
        field, core = levels.field, levels.core
        if job["CORE"] and events == shared.EVENT_NAMES:
            events = {1: f"high {job['CORE'].name}", -1: f"low {job['CORE'].name}"}
        result = mine_fields(
            levels.variables, core.levels if isinstance(core, Events) else core, thresholds,
            field.weights, field.areas, job.workspace, job.progress.part(0.5, 0.75),
        )  # fmt: skip
        for event, name in events.items():
            job.progress.log(_outcome(name, result.passing[event], thresholds.confidence))
        if path := job.outputs.companion(*_MAPS.values(), "CONFIDENCE_MAPS"):
            companion.save_rules(path, job.outputs.run, result, levels.names, events)
        _write_rasters(job, levels, result, events)
        job.outputs.table(
            "PATTERNS", Features(_table(levels, result), types={"band": int}), "EOMSAP patterns"
        )
        if job.outputs.wants("REPORT"):
            from ...reports.eomsap import eomsap_report
            from ...reports.indices import events_figure

            with job.report(", ".join(levels.names), 0.8) as page:
                atlas = job.atlas(field.grid, np.flatnonzero(result.analysed), pacific=True)
                eomsap_report(page, result, levels.names, events, atlas)
                if isinstance(core, Events):
                    page.heading("Events")
                    events_figure(page, field.stack.timeline, core, events)


def _outcome(event: str, passing: Mapping[float, int], confidence: float) -> str:
    if passing[confidence]:
        return f"{event}: cells with a pattern: {passing[confidence]:,}."
    lower = ", ".join(
        f"{cells:,} at {step:g}%" for step, cells in passing.items() if step < confidence
    )
    return (
        f"{event}: no pattern meets the thresholds. Cells that would pass at a lower confidence: "
        f"{lower or 'none'}."
    )


def _write_rasters(
    job: Job, levels: Levels, result: Associations, events: Mapping[int, str]
) -> None:
    grid, names = levels.field.grid, levels.names
    palette = colours.pattern_colours(strong.pattern for strong in result.patterns)
    for event, output in _MAPS.items():
        leading = result.leading(event)
        shown = [
            (value, result.patterns[value - 1].pattern)
            for value in np.unique(leading[leading > 0]).tolist()
        ]
        legend = [(v, palette[one], pattern_words(one, names)) for v, one in shown]
        job.outputs.maps(
            output,
            RasterPlan(grid, [events[event]], dtype=np.int32),
            [np.where(leading < 0, np.nan, leading)],
            None,
            styles.classes([*legend, (0, styles.CLEAR, "no pattern")]),
            f"Patterns during {events[event]}",
            height=3 + event,
        )
    widest = result.patterns[: limits.PATTERN_BANDS]
    bands = [f"{events[strong.event]}: {pattern_words(strong.pattern, names)}" for strong in widest]
    for measure in MEASURES:
        maps = (
            (strong.map(measure, grid.size) for strong in widest)
            if widest
            else [np.full(grid.size, np.nan)]
        )
        style = styles.sequential(
            (min(job["CONFIDENCE"], 90), 100) if measure == "confidence" else None
        )
        plan = RasterPlan(grid, bands or ["no pattern"])
        job.outputs.maps(f"{measure.upper()}_MAPS", plan, maps, None, style, f"EOMSAP {measure}")


def _table(levels: Levels, result: Associations) -> dict[str, Any]:
    patterns, values = result.patterns, np.arange(1, len(result.patterns) + 1)
    return {
        "event": np.array([strong.event for strong in patterns], int),
        "pattern": [pattern_code(strong.pattern, levels.names) for strong in patterns],
        "size": np.array([len(strong.pattern) for strong in patterns], int),
        "cells": np.array([strong.cells for strong in patterns], int),
        "area_km2": np.array([strong.area for strong in patterns]),
        **dict(zip(MEASURES, np.reshape([strong.means for strong in patterns], (-1, 3)).T)),
        "band": np.where(values <= limits.PATTERN_BANDS, values, np.nan),
        "value": values,
    }
