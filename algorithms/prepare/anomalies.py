from __future__ import annotations

import re

from ...core.field import Field
from ...core.time.intervals import MONTH_NAMES
from ...core.timeline import Timeline
from ...results import looks, run_settings
from ...results.description import Description
from ..framework import citations, inputs, rasters
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.shared import Base, Common, Preparing


class Anomalies(Algorithm):
    TITLE, CITATION = "Anomalies", citations.SATA
    PURPOSE = (
        "Removes the seasonal cycle from every cell, and optionally its trend and its scale. The "
        "analyses do this themselves, so use it to look at anomalies or to pass them on."
    )

    INPUT, PREPARING, BASE = Common.INPUT, Preparing, Base
    PREPROCESS = Preparing.PREPROCESS.advanced(False)
    OUTPUT = p.raster_output("Anomalies", "A stack, with nodata in gaps and at cells left out.")
    CLIMATOLOGY = p.raster_output(
        "Climatology", "The mean of each calendar month, or its like.", on=False
    )

    def perform(self, job: Job) -> None:
        field, method = inputs.field(job), job[self.PREPROCESS]
        shown = field.timeline.select(*field.preparation.period)
        rows = slice(None) if shown.all() else shown
        style = looks.sequential() if method == "none" else looks.diverging()
        title = f"{field.name} {'prepared' if method == 'none' else method}"
        normals = f"{field.name} climatology", looks.sequential(), _season_names(field)
        description = Description(method=_method_line(job, method))
        base_dates = _base_dates(field)
        table = {
            self.OUTPUT: Raster(
                title, style, field.timeline.take(shown), field.units, description=description
            ),
            self.CLIMATOLOGY: Raster(
                *normals, field.source.units, description=description.on_dates(base_dates)
            ),
        }
        times = field.preparer.cycle.index[[own[0] for own in field.preparer.seasons]]
        rasters.cell_maps(
            job, field, lambda b: {"output": b.values[rows], "climatology": b.normals[times]}, table
        )


def _method_line(job: Job, method: str) -> str:
    """With the base period, which is the analysed one where none was chosen."""
    if method == "none":
        return job.record.method_line()
    period = run_settings.period_setting(job.record.settings_by_name)
    return job.record.method_line(period or job.outputs.subjects.years())


def _base_dates(field: Field) -> Timeline:
    """The dates that the climatology is of."""
    preparation = field.preparation
    start, end = preparation.base if any(preparation.base) else preparation.period
    return field.timeline.take(field.timeline.select(start, end))


def _season_names(field: Field) -> list[str]:
    timeline, firsts = field.timeline, [rows[0] for rows in field.preparer.seasons]
    if field.preparation.method == "none" or timeline.step.name == "year":
        return ["Mean"]
    if timeline.step.name == "season" and timeline.stated_intervals:
        return [re.sub(r" \d+", "", timeline.words(row)) for row in firsts]
    if timeline.step.name in ("month", "season", "irregular"):
        return [MONTH_NAMES[timeline.dates[row].month - 1].title() for row in firsts]
    return [timeline.labels[row].split("-", 1)[1] for row in firsts]
