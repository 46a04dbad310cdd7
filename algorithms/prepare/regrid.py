"""The algorithm *Regrid*."""

from __future__ import annotations

from dataclasses import replace

from qgis.core import QgsProcessingParameterCrs

from ...core.errors import TeleconnectError
from ...gis.geometry.covering import covering_grid
from ...gis.geometry.grid import Grid
from ...gis.read.reader import open_undated
from ...gis.read.regrid import RESAMPLINGS, regridded
from ..framework import inputs, rasters
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import Common, Period, Region


class Regrid(Algorithm):
    """Resamples a stack to another raster's grid, or to square cells of a chosen size."""

    TITLE = "Regrid"
    TAKES_RESULTS = True
    PURPOSE = (
        "Puts a stack on another raster's grid, or on square cells in any coordinate system, with "
        "no seam at 0° or 180°. For the Mollweide grid of the SATA paper, use ESRI:54009 and a "
        "cell size of 100000. The analyses weight by area, so they need no equal-area grid."
    )

    INPUT = Common.INPUT
    REFERENCE = p.raster("Match this raster", "The output gets its grid.", optional=True)
    CELL_SIZE = p.real("Or cell size", "In the units of the coordinate system.", None, 1e7)
    CRS: p.Parameter[str] = p.of_kind(
        QgsProcessingParameterCrs,
        "Coordinate system",
        "For CELL_SIZE. Without one, the stack's own.",
        optional=True,
    )
    RESAMPLING = p.choice(
        "Resampling", "auto averages when coarsening, and is bilinear otherwise.", RESAMPLINGS
    ).advanced()
    PERIOD = Period
    REGION = Region
    OUTPUT = p.raster_output("Regridded stack", "The same dates on the new grid.")

    def perform(self, job: Job) -> None:
        """Resample the stack, and then apply the area and the season on the new grid."""
        stack = inputs.stack(job)
        subject = job.outputs.subjects.of(stack)
        grid = self._target_grid(job, stack.grid)
        stack = regridded(stack, grid, job[self.RESAMPLING], job.progress)
        stack = replace(stack, name=f"{subject} regridded")
        is_in_area = inputs.chosen_cells(job, grid, stack.name)
        source = inputs.in_season(job, stack)
        stack = replace(stack, timeline=source.timeline, units=source.units)
        blocks = source.blocks(job.workspace, is_in_area, job.progress)
        rasters.stack(job, self.OUTPUT, stack, blocks)

    def _target_grid(self, job: Job, input_grid: Grid) -> Grid:
        """Return the grid of REFERENCE, or one of CELL_SIZE in CRS that covers the input."""
        reference = job[self.REFERENCE]
        cell_size = job[self.CELL_SIZE]
        crs = job[self.CRS]
        if not reference:
            return covering_grid(input_grid, cell_size or 0, crs or input_grid.crs, job.progress)
        if cell_size or crs:
            raise TeleconnectError("Give either REFERENCE, or CELL_SIZE and CRS, but not both.")
        return open_undated(replace(reference, progress=job.progress)).grid
