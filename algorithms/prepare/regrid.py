from __future__ import annotations

from dataclasses import replace

from qgis.core import QgsProcessingParameterCrs

from ...core.errors import TeleconnectError
from ...gis.geometry.covering import covering_grid
from ...gis.read.reader import open_undated
from ...gis.read.regrid import RESAMPLINGS, regridded
from ..framework import inputs, rasters
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import Common, Period, Region


class Regrid(Algorithm):
    TITLE = "Regrid"
    PURPOSE = (
        "Puts a stack on another raster's grid, or on square cells in any coordinate system, with "
        "no seam at 0° or 180°. For the Mollweide grid of the SATA paper, use ESRI:54009 and a "
        "cell size of 100000. The analyses weight by area, so they need no equal-area grid."
    )

    INPUT = Common.INPUT
    REFERENCE = p.raster("Match this raster", "The output gets its grid.", optional=True)
    CELL_SIZE = p.real("Or cell size", "In the units of the coordinate system.", None, 1e7)
    CRS: p.Parameter[str] = p.of(
        QgsProcessingParameterCrs,
        "Coordinate system",
        "For CELL_SIZE. Without one, the stack's own.",
        optional=True,
    )
    RESAMPLING = p.choice(
        "Resampling", "auto averages when coarsening, and is bilinear otherwise.", RESAMPLINGS
    ).advanced()
    PERIOD, REGION = Period, Region
    OUTPUT = p.raster_output("Regridded stack", "The same dates on the new grid.")

    def perform(self, job: Job) -> None:
        stack, size, crs = inputs.stack(job), job[self.CELL_SIZE], job[self.CRS]
        if job[self.REFERENCE] and (size or crs):
            raise TeleconnectError("Give either REFERENCE, or CELL_SIZE and CRS, but not both.")
        if job[self.REFERENCE]:
            grid = open_undated(replace(job[self.REFERENCE], progress=job.progress)).grid
        else:
            grid = covering_grid(stack.grid, size or 0, crs or stack.grid.crs, job.progress)
        stack = regridded(stack, grid, job[self.RESAMPLING], job.progress)
        stack = replace(stack, name=f"{stack.name} regridded")
        keep = inputs.chosen_cells(job, grid, stack.name)
        values = inputs.in_season(job, stack)
        stack = replace(stack, timeline=values.timeline, units=values.units)
        rasters.stack(job, self.OUTPUT, stack, values.blocks(job.workspace, keep, job.progress))
