from __future__ import annotations

import numpy as np

from ...core.eomsap import levels
from ...gis.write.writer import RasterPlan
from ...reports import colours
from ..framework import citations, styles
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.streams import write_stream
from . import association_parameters


class Quantize(Algorithm):
    ID, TITLE, GROUP = "quantize", "Quantize", "associations"
    CITATION = citations.EOMSAP
    SUMMARY = (
        "Marks each cell on each date as +1 (unusually high), -1 (unusually low) or 0. EOMSAP does "
        "this itself, and takes a stack made here as it is."
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            common.stack(),
            association_parameters.sigma(),
            *common.preparation("zscore"),
            p.raster_output("OUTPUT", "Levels", "A stack of -1, 0 and +1."),
        ]

    def perform(self, job: Job) -> None:
        field = common.field(job)
        prepared, marker = field.prepared(job.progress), {association_parameters.LEVELS_KEY: "1"}
        plan = RasterPlan(field.grid, timeline=prepared.timeline, dtype=np.int16, metadata=marker)
        style = styles.classes(
            [
                (1, colours.RISE, "rises"),
                (0, colours.NEUTRAL, "normal"),
                (-1, colours.DROP, "drops"),
            ]
        )
        blocks = ((block.cells, levels.quantize(block.values, job["SIGMA"])) for block in prepared)
        write_stream(job, "OUTPUT", (plan, style, f"{field.name} levels"), blocks)
