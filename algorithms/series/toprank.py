"""The algorithm 'Top-ranked cells'."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.methods.toprank import ORDERS, UNITS, top_flags
from ...core.runtime import limits
from ...gis.read.area import area_weights
from ...gis.read.descriptions import description_of
from ...gis.read.reader import band_names, read_map
from ...gis.read.stack import Stack
from ...results import colours, looks
from ...results.declared.patterns import TOP_CELLS
from ...results.description import Description
from ..framework import citations, inputs, rasters
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.shared import Weighted
from ..framework.subjects import stack_variable


class TopRank(Algorithm):
    """A mask of one map's most extreme cells. See `core.methods.toprank`."""

    TITLE = "Top-ranked cells"
    CITATION = citations.SATA
    PURPOSE = (
        "Marks a map's highest or lowest cells with 1 and the others with 0. Nodata is never "
        "ranked and stays nodata. Among equal values the more northern cell comes first, then the "
        "more western. It replaces TerrSet's Toprank."
    )

    INPUT = p.raster("Map", "Any raster, such as r² from 'Correlate with an index'.")
    BAND = p.integer("Band", "Counted from 1.", 1, 1, limits.DATES)
    AMOUNT = p.real("Amount", "How much to mark. At least one cell is marked.", 0.5, limits.CELLS)
    UNIT = p.choice(
        "Unit",
        "percent is of the ranked cells' area, or of their number without area weights.",
        UNITS,
    )
    ORDER = p.choice("Take the", "Which end of the ranking to mark.", ORDERS)
    AREA = Weighted
    OUTPUT = p.raster_output("Top cells", "1 at the marked cells, 0 at the other ranked cells.")

    def perform(self, job: Job) -> None:
        """Rank the cells within the chosen area, and write 1 at those that come first."""
        stack, values = read_map(job[self.INPUT], job[self.BAND])
        grid = stack.grid
        in_area = inputs.chosen_cells(job, grid, stack.name)
        values = np.where(in_area, values, np.nan)
        if job[Weighted.AREA_WEIGHT]:
            weights = area_weights(grid, stack.name, job.progress)
        else:
            weights = np.ones(grid.size)

        order = job[self.ORDER]
        flags = top_flags(values, weights, job[self.AMOUNT], job[self.UNIT], order)
        marked_count = int(np.nansum(flags))
        ranked_count = int((flags >= 0).sum())
        job.progress.log(f"Marked {marked_count:,} of {ranked_count:,} cells.")

        style = looks.classes([(0, colours.NEUTRAL, "other"), (1, colours.INK, order)])
        raster = Raster(
            f"{order.title()} cells of {stack_variable(stack) or stack.name}",
            style,
            [order],
            dtype=np.int16,
            description=_description(stack, job[self.BAND]),
        )
        rasters.maps(job, self.OUTPUT, raster, grid, [flags])


def _description(stack: Stack, band: int) -> Description:
    """Describe the top cells of a band (from 1), with the dates and warnings of the ranked map."""
    ranked = description_of(stack)
    description = replace(TOP_CELLS, warnings=ranked.warnings)
    row = np.argsort(stack.bands)[band - 1]
    if stack.timeline.dated:
        return description.on_dates(stack.timeline.take(np.array([row])))
    dates_of_band = ranked.band_dates.get(band_names(stack)[row])
    dates = [dates_of_band] if dates_of_band else ranked.dates
    return replace(description, dates=dates, period=ranked.period)
