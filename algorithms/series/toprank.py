from __future__ import annotations

import numpy as np

from ...core.runtime import limits
from ...core.stats.ranking import ORDERS, UNITS, top_flags
from ...gis.read.area import cell_weights
from ...gis.read.reader import read_map
from ...gis.write.writer import RasterPlan
from ...reports import colours
from ..framework import citations, styles
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job


class TopRank(Algorithm):
    ID, TITLE, GROUP = "toprank", "Top-ranked cells", "series"
    CITATION = citations.SATA
    SUMMARY = (
        "Marks a map's highest or lowest cells with 1 and the others with 0. Nodata is never "
        "ranked "
        "and stays nodata. Among equal values the more northern cell comes first, then the more "
        "western. It replaces TerrSet's Toprank."
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster("INPUT", "Map", "Any raster, such as r² from 'Correlate with an index'."),
            p.whole("BAND", "Band", "Counted from 1.", 1, 1, limits.DATES),
            p.real(
                "AMOUNT",
                "Amount",
                "How much to mark. At least one cell is marked.",
                0.5,
                0,
                limits.CELLS,
            ),
            p.choice(
                "UNIT",
                "Unit",
                "percent is of the ranked cells' area, or of their number without area weights.",
                UNITS,
            ),
            p.choice("ORDER", "Take the", "Which end of the ranking to mark.", ORDERS),
            *common.area(),
            p.raster_output(
                "OUTPUT", "Top cells", "1 at the marked cells, 0 at the other ranked cells."
            ),
        ]

    def perform(self, job: Job) -> None:
        stack, values = read_map(job["INPUT"], job["BAND"])
        keep = common.chosen_area(job).keep(stack.grid, stack.name, job.progress)
        weights = cell_weights(
            stack.grid.areas(job.progress), job["AREA_WEIGHT"], stack.name, job.progress
        )
        flags = top_flags(
            np.where(keep, values, np.nan), weights, job["AMOUNT"], job["UNIT"], job["ORDER"]
        )
        job.progress.log(f"Marked {int(np.nansum(flags)):,} of {int((flags >= 0).sum()):,} cells.")
        style = styles.classes([(0, styles.CLEAR, "other"), (1, colours.INK, job["ORDER"])])
        plan = RasterPlan(stack.grid, [job["ORDER"]], dtype=np.int16)
        job.outputs.maps(
            "OUTPUT", plan, [flags], None, style, f"{job['ORDER'].title()} cells of {stack.name}"
        )
