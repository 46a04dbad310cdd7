from __future__ import annotations

from dataclasses import replace

from qgis.core import QgsProcessingParameterCrs

from ...core.errors import TeleconnectError
from ...gis.geometry.covering import covering_grid
from ...gis.read.reader import open_raster
from ...gis.read.regrid import RESAMPLINGS, regridded
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job


class Regrid(Algorithm):
    ID, TITLE, GROUP = "regrid", "Regrid", "prepare"
    SUMMARY = (
        "Puts a stack on another raster's grid, or on square cells in any coordinate system, with "
        "no "
        "seam at 0° or 180°. For the Mollweide grid of the SATA paper, use ESRI:54009 and a cell "
        "size of 100000. The analyses weight by area, so they need no equal-area grid."
    )

    def parameters(self) -> list[p.Parameter]:
        crs = QgsProcessingParameterCrs("CRS", "Coordinate system", None, True)
        return [
            common.stack(),
            p.raster("REFERENCE", "Match this raster", "The output gets its grid.", optional=True),
            p.real(
                "CELL_SIZE", "Or cell size", "In the units of the coordinate system.", None, 0, 1e7
            ),
            p.explained(crs, "For CELL_SIZE. Without one, the stack's own."),
            *p.advanced(
                p.choice(
                    "RESAMPLING",
                    "Resampling",
                    "auto averages when coarsening, and is bilinear otherwise.",
                    RESAMPLINGS,
                )
            ),
            *common.period(),
            *common.area(weights=False),
            p.raster_output("OUTPUT", "Regridded stack", "The same dates on the new grid."),
        ]

    def perform(self, job: Job) -> None:
        stack = job.stack(job["INPUT"])
        if job["REFERENCE"] and (job["CELL_SIZE"] or job["CRS"]):
            raise TeleconnectError("Give either REFERENCE, or CELL_SIZE and CRS, but not both.")
        if job["REFERENCE"]:
            grid = open_raster(job["REFERENCE"]).grid
        else:
            crs = job["CRS"] or stack.grid.crs
            grid = covering_grid(stack.grid, job["CELL_SIZE"] or 0, crs, job.progress)
        stack = replace(
            regridded(stack, grid, job["RESAMPLING"], job.progress), name=f"{stack.name} regridded"
        )
        keep = common.chosen_area(job).keep(grid, stack.name, job.progress)
        common.write_stack(job, stack, job.progress, keep)
