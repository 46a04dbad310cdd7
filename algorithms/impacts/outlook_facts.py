"""What is stored with an outlook's maps: its years, its pairing and each cell's test."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.field import Field
from ...core.methods.outlook.verified import (
    RPSS_BAND,
    Outlook,
)
from ...core.stats.multiple_testing import LEVEL
from ...core.time.seasons import season_of
from ...results.cell_status import EVERY_BAND, CellTest
from ...results.description import Description
from ...results.description import Pairing as DescribedPairing
from ..framework.job import Job
from .outlook_inputs import Side


def on_paired_years(result: Outlook) -> Field:
    """Return the target's field on just the years that were paired with the predictor."""
    field = result.target.field
    is_paired = np.isin(field.source.timeline.ticks, result.timeline.ticks)
    return replace(field, source=field.source.take(np.flatnonzero(is_paired)))


def general_description(job: Job, result: Outlook, predictor: Side) -> Description:
    """Return what holds for all of the outputs: the years that were fitted, and the pairing."""
    predictor_field = result.predictor.field
    if predictor.table:
        predictor_name = predictor.table.subject
    else:
        subjects = job.outputs.subjects
        predictor_name = subjects.variable_of(predictor_field.source)
        if predictor_name == subjects.variable_of(result.target.field.source):
            predictor_name = predictor_field.name
    pairing = DescribedPairing(
        series=predictor_name,
        months=season_of(result.timeline).name,
        index_months=season_of(predictor_field.timeline).name,
    )
    if result.pairing.lead == 0:  # both are of one season, as with a model's forecasts
        pairing = replace(pairing, simultaneous=True)
    return Description(pairing=pairing).on_dates(result.timeline)


def cell_test(result: Outlook) -> CellTest:
    """Return each cell's p and skill. It gets no dots, as a significant link is not yet skill."""
    p_values = result.maps("p_value")[0]
    return CellTest(
        [EVERY_BAND],
        result.target.cells,
        p=lambda _: p_values,
        verdicts=lambda band: np.where(np.isnan(band), np.nan, band < LEVEL),
        dotted=False,
        skill=result.maps("skill")[RPSS_BAND],
    )
