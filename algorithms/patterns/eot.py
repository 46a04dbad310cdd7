from __future__ import annotations

import numpy as np

from ...core.decomposition.modes import partial_loadings
from ...core.eot import CRITERIA, eot
from ...gis.read.area import Area
from ..framework import citations
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from . import mode_outputs
from .mode_outputs import Findings


class Eot(Algorithm):
    ID, TITLE, GROUP = "eot", "EOT", "patterns"
    CITATION = citations.EOT
    SUMMARY = (
        "Empirical orthogonal teleconnections: finds, one after another, the cell whose series "
        "best "
        "explains the whole stack, or a second stack. Every cell is tried."
    )
    METHOD = (
        "For each mode, the base point was the cell whose residual series had the largest weighted "
        "sum, over the response's cells, of r² or of explained variance. That series was regressed "
        "out of both fields before the next mode. Loadings are partial correlations with each "
        "mode, "
        "given the others, and the variance explained is the response's. Gaps count as zero "
        "anomaly."
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            common.stack(),
            p.raster(
                "RESPONSE",
                "Response stack",
                "The stack to explain, on any grid; MASK and EXTENT do not apply to it. Without "
                "one, the first explains itself.",
                True,
            ),
            mode_outputs.count(),
            mode_outputs.indices(),
            *p.advanced(
                p.choice(
                    "CRITERION",
                    "Criterion",
                    "correlation sums r²; variance sums the variance explained.",
                    CRITERIA,
                )
            ),
            *common.preparation("standardized"),
            *mode_outputs.outputs(
                "each cell's partial correlation with it.", "and the base point's x and y."
            ),
            p.raster_output(
                "RESPONSE_LOADINGS",
                "Response loadings",
                "The same for the response stack, if there is one.",
            ),
        ]

    def perform(self, job: Job) -> None:
        fields = [common.field(job)]
        if job["RESPONSE"]:
            fields.append(common.field(job, job.stack(job["RESPONSE"]), Area()))
        own, *others = mode_outputs.load(job, fields, job.progress.part(0, 0.15))
        indices, target = mode_outputs.read_indices(job, own), others[0].series if others else None
        modes = eot(
            own.series, job["COUNT"], job["CRITERION"], target, job.progress.part(0.15, 0.8)
        )
        response = None
        if target is not None:
            projections = target.project(modes.basis, job.progress.still())
            response = others[0], partial_loadings(target, modes.basis, projections, job.progress)
        bases = np.concatenate([centres.columns for centres in modes.centres])
        places = dict(zip("xy", own.field.grid.centres(own.series.cells[bases])))
        found = Findings("EOT", modes, [own], indices, columns=places, response=response)
        mode_outputs.write_findings(job, found, 0.8)
