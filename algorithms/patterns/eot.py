from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.eot import CRITERIA, eot
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import Common, Preparing
from .mode_layers import write_loadings
from .mode_outputs import (
    TESTS,
    ModeParameters,
    WrittenWithCentres,
    load,
    resampling,
    summary_with,
    write_modes,
)


class Eot(Algorithm):
    TITLE, CITATION = "EOT", citations.EOT
    PURPOSE = (
        "Empirical orthogonal teleconnections: finds, one after another, the cell whose series "
        "best explains the whole stack, or a second stack. Every cell is tried."
    )
    EXPLANATION = (
        "For each mode, the base point was the cell whose residual series had the largest weighted "
        "sum, over the response's cells, of r² or of explained variance. That series was regressed "
        "out of both fields before the next mode. Loadings are partial correlations with each "
        "mode, given the others, and the variance explained is the response's. "
        f"{TESTS}"
    )

    INPUT = Common.INPUT
    RESPONSE = p.raster(
        "Response stack",
        "The stack to explain, on any grid; REGION, MASK and EXTENT do not apply to it. Without "
        "one, the first explains itself.",
        optional=True,
    )
    LAG = (
        shared.lag("the stack")
        .but(
            f"{shared.IN_MONTHS} At a positive lag the response comes later, and may lie outside "
            "SEASON or MONTHS. Without a response, the stack explains its own later dates."
        )
        .advanced()
    )
    ASKED = ModeParameters
    CRITERION = p.choice(
        "Criterion", "correlation sums r²; variance sums the variance explained.", CRITERIA
    ).advanced()
    PREPARING, PREPROCESS = Preparing, shared.preprocess("standardized")
    WRITTEN, SUMMARY = WrittenWithCentres, summary_with("the base point's x and y.")
    RESPONSE_LOADINGS = p.raster_output(
        "Response loadings", "The same for the response stack, if there is one or a lag."
    )

    def perform(self, job: Job) -> None:
        fields, lag, response = [inputs.field(job)], job[self.LAG], job[self.RESPONSE]
        if response or lag:
            later = inputs.in_season(job, inputs.stack(job, response, months=not lag), -lag)
            fields.append(inputs.field(job, later, masked=not response))
        lag = inputs.lag_in_steps(job, lag)
        (series, *others), indices = load(job, fields, lag, matrices=4)
        options = job[ModeParameters.COUNT], job[self.CRITERION], others[0] if others else None
        modes = eot(series, *options, job.progress.part(0.3, 0.7), resampling(job), lag)
        bases = series.cells[np.concatenate([centres.columns for centres in modes.centres])]
        places = dict(zip("xy", series.field.grid.centres(bases)))
        modes = write_modes(job, replace(modes, details=places), indices, "EOT")
        if modes.response:
            write_loadings(
                job, self.RESPONSE_LOADINGS, modes, [modes.response], "EOT", of_response=True
            )
