"""The algorithm *Anomalies*."""

from __future__ import annotations

import re

import numpy as np

from ...core.field import Field
from ...core.runtime.blocks import Block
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
    """Writes a stack as the analyses prepare it, and the climatology that was removed."""

    TITLE = "Anomalies"
    CITATION = citations.SATA
    PURPOSE = (
        "Removes the seasonal cycle from every cell, and optionally its trend and its scale. The "
        "analyses do this themselves, so use it to look at anomalies or to pass them on."
    )

    INPUT = Common.INPUT
    PREPARING = Preparing
    BASE = Base
    PREPROCESS = Preparing.PREPROCESS.advanced(False)
    OUTPUT = p.raster_output("Anomalies", "A stack, with nodata in gaps and at cells left out.")
    CLIMATOLOGY = p.raster_output(
        "Climatology", "The mean of each calendar month, or its like.", on=False
    )

    def perform(self, job: Job) -> None:
        """Write the prepared values and the climatology in one pass over the cells."""
        field = inputs.field(job)
        method = job[self.PREPROCESS]
        # The field also has the dates of a base period, which are not written.
        is_in_period = field.timeline.select(*field.preparation.period)
        period_rows = slice(None) if is_in_period.all() else is_in_period  # a slice copies nothing
        first_rows = [rows[0] for rows in field.preparer.seasons]  # of each time of year
        cycle_rows = field.preparer.cycle.index[first_rows]

        subject = job.outputs.subjects.of(field)
        if method == "none":
            title = f"{subject} prepared"
            style = looks.sequential()
        else:
            title = f"{subject} {method}"
            style = looks.diverging()
        description = Description(method=_method_line(job, method))
        anomalies = Raster(
            title=title,
            style=style,
            bands=field.timeline.take(is_in_period),
            units=field.units,
            description=description,
        )
        climatology = Raster(
            title=f"{subject} climatology",
            style=looks.sequential(),
            bands=_climatology_band_names(field, first_rows),
            units=field.source.units,
            description=description.on_dates(_base_dates(field)),
        )

        def maps_of(block: Block) -> dict[str, np.ndarray]:
            return {"output": block.values[period_rows], "climatology": block.normals[cycle_rows]}

        outputs = {self.OUTPUT: anomalies, self.CLIMATOLOGY: climatology}
        rasters.cell_maps(job, field, maps_of, outputs)


def _method_line(job: Job, method: str) -> str:
    """Return the line on the method, with the base period: the analysed one, if none was set."""
    if method == "none":
        return job.record.method_line()
    period = run_settings.period_setting(job.record.settings_by_name)
    return job.record.method_line(period or job.outputs.subjects.years())


def _base_dates(field: Field) -> Timeline:
    """Return the dates that the climatology is of."""
    preparation = field.preparation
    start, end = preparation.base if any(preparation.base) else preparation.period
    is_in_base = field.timeline.select(start, end)
    return field.timeline.take(is_in_base)


def _climatology_band_names(field: Field, first_rows: list[int]) -> list[str]:
    """Name each time of year, as DJF, January or 01-17, from the first row that falls in it."""
    timeline = field.timeline
    step = timeline.step.name
    if field.preparation.method == "none" or step == "year":
        return ["Mean"]
    if step == "season" and timeline.stated_intervals:
        return [re.sub(r" \d+", "", timeline.words(row)) for row in first_rows]  # less the year
    if step in ("month", "season", "irregular"):
        months = [timeline.dates[row].month for row in first_rows]
        return [MONTH_NAMES[month - 1].title() for month in months]
    labels = [timeline.labels[row] for row in first_rows]
    return [label.split("-", 1)[1] for label in labels]  # less the year
