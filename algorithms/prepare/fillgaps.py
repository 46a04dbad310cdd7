"""The algorithm *Fill gaps*."""

from __future__ import annotations

from collections import deque

import numpy as np

from ...core.methods.filling import METHODS, GapFilling
from ...results import looks
from ..framework import citations, inputs, rasters
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import Common, Period, Preparing

# How far the progress bar stands after each stage.
_READ = 0.2
_FILLED = 0.9


class FillGaps(Algorithm):
    """Fills a stack's missing values and absent dates, and measures the error."""

    TITLE = "Fill gaps"
    CITATION = citations.GAP_FILLING
    PURPOSE = (
        "Fills the gaps that cloud and the like leave in a stack, adds any absent dates, and "
        "measures the error on values that it hides. The decompositions and the SOM fill gaps "
        "themselves, so use it to look at the filled stack or to pass it on."
    )
    EXPLANATION = (
        "eof fills each cell's anomalies by iterated reconstruction from the stack's leading "
        "modes, with the weak ones damped. Modes were added while the error on hidden values "
        "fell. linear draws a straight line in time between the values before and after a gap. "
        "climatology takes the cell's mean for the time of year. About 5% of the observed values "
        "of a sample of cells were hidden, in the shapes of other dates' gaps. Filled values lie "
        "within the range of the observed ones, and observed values are unchanged."
    )

    INPUT = Common.INPUT
    METHOD = p.choice(
        "Method",
        "eof: from the patterns of the rest of the map, as the decompositions do. linear: from the "
        "dates before and after. climatology: the cell's mean for the time of year, with its trend "
        "if DETREND is on.",
        METHODS,
    )
    PREPARING = Preparing
    PREPROCESS = Preparing.PREPROCESS.but(
        "What eof reconstructs; the result is in the stack's own units. Use none for a stack with "
        "no seasonal cycle, or under two years long."
    )
    MIN_VALID = Preparing.MIN_VALID.but("Cells with data on fewer of the dates keep their gaps.")
    OUTPUT = p.raster_output(
        "Filled stack",
        "In the stack's units, with absent dates added and observed values unchanged.",
    )
    REPORT = Common.REPORT

    def perform(self, job: Job) -> None:
        """Fill the stack block by block as it is written, and then report on the filling."""
        stack = inputs.stack(job)
        source = inputs.in_season(job, stack)
        field = inputs.field(job, source, until=_READ)
        filling = GapFilling(field, job[self.METHOD], job[Period.MONTHS])
        blocks = filling.blocks(job.progress.part(_READ, _FILLED))
        raster = Raster(
            title=f"{job.outputs.subjects.of(stack)} filled",
            style=looks.sequential(),
            bands=filling.timeline,
            units=source.units,
            dtype=stack.reader.dtype,
        )
        rasters.blocks(job, self.OUTPUT, raster, stack.grid, blocks)
        deque(blocks, maxlen=0)  # the log and the report need them, even if no raster is written

        if job.outputs.wants(self.REPORT):
            from ...reports.gaps import gaps_report

            cells = np.flatnonzero(np.isfinite(filling.percent_filled))
            with report(job, job.outputs.subjects.of(stack), _FILLED) as page:
                gaps_report(page, filling, atlas(stack.grid, cells), cells)
