"""The algorithm 'EOT'."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.decomposition.modes import Modes
from ...core.eot import eot
from ...core.field import Field
from ...results.declared.options import EotOptions
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import Common, Preparing
from .mode_inputs import fitting_progress, load, resampling
from .mode_layers import write_loadings
from .mode_outputs import write_modes
from .mode_parameters import TESTS, ModeParameters, OutputsWithCentres, summary_with


class Eot(Algorithm):
    """Empirical orthogonal teleconnections. `core.eot` has the method."""

    TITLE = "EOT"
    CITATION = citations.EOT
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
        p.from_option(EotOptions.LAG)
        .but(
            f"{shared.IN_MONTHS} At a positive lag the response comes later, and may lie outside "
            "SEASON or MONTHS. Without a response, the stack explains its own later dates."
        )
        .advanced()
    )
    DECOMPOSITION = ModeParameters
    CRITERION = p.from_option(EotOptions.CRITERION).advanced()
    PREPARING = Preparing
    PREPROCESS = p.from_option(EotOptions.PREPROCESS).advanced()
    OUTPUTS = OutputsWithCentres
    SUMMARY = summary_with("the base point's x and y.")
    RESPONSE_LOADINGS = p.raster_output(
        "Response loadings", "The same for the response stack, if there is one or a lag."
    )

    def perform(self, job: Job) -> None:
        """Find the base points that best explain the stack or its response, and write the modes."""
        fields = [inputs.field(job)]
        if job[self.RESPONSE] or job[self.LAG]:
            fields.append(self._response_field(job))
        lag_steps = inputs.lag_in_steps(job, job[self.LAG])
        members, indices = load(job, fields, lag_steps, matrices=4)
        response = members[1] if len(members) > 1 else None
        modes = eot(
            members[0],
            job[ModeParameters.COUNT],
            job[self.CRITERION],
            response,
            fitting_progress(job),
            resampling(job),
            lag_steps,
        )
        modes = replace(modes, details=_base_points(modes))
        modes = write_modes(job, modes, indices, "EOT")
        if modes.response:
            write_loadings(
                job, self.RESPONSE_LOADINGS, modes, [modes.response], "EOT", of_response=True
            )

    def _response_field(self, job: Job) -> Field:
        """Prepare the field to explain: RESPONSE, or else the stack itself at its later dates."""
        lag = job[self.LAG]
        source = job[self.RESPONSE]
        stack = inputs.stack(job, source, months=not lag)
        later = inputs.in_season(job, stack, -lag)
        return inputs.field(job, later, masked=not source)


def _base_points(modes: Modes) -> dict[str, np.ndarray]:
    """Return the summary's columns x and y, which place each base point in the grid's CRS."""
    columns = np.concatenate([centres.columns for centres in modes.centres])
    series = modes.series
    x, y = series.field.grid.centres(series.cells[columns])
    return {"x": x, "y": y}
