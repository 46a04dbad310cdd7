from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...core.errors import TeleconnectError
from ...gis.read.file_lists import GROUP_SUFFIXES, files_in_folder, files_in_group
from ...gis.read.file_series import join_files
from ...gis.read.reader import open_raster, split_uri
from ...gis.read.stack import RasterSource, Stack
from ..framework import inputs, rasters
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import Dating, Period, Region


class BuildStack(Algorithm):
    TITLE = "Build stack"
    PURPOSE = (
        "Makes one dated stack from a folder of rasters, a list of layers, a TerrSet group file, "
        "or one variable and level of a NetCDF or GRIB file. Files are ordered by their own dates, "
        "else by the dates in their names, else by number. The log shows the order."
    )

    SOURCE = p.path("File", "A NetCDF, GRIB or TerrSet .rgf file. A folder's path works too.", True)
    FOLDER = p.path(
        "Or a folder of rasters", "Every raster in it, each with one date or many.", True, True
    )
    LAYERS = p.rasters("Or layers", "Undated layers keep the order of this list.", optional=True)
    VARIABLE = p.text("Variable", "Needed if a file has several; the error lists them.")
    SELECT = p.text("Level or member", "As level=500, or level=500, member=0.")
    PERIOD, REGION = Period, Region
    OUTPUT = p.raster_output("Stack", "A GeoTIFF with one band for each date.")

    def perform(self, job: Job) -> None:
        stack = inputs.stack(job, self._gather(job))
        rasters.stack(
            job, self.OUTPUT, stack, inputs.chosen_cells(job, stack.grid, stack.name), 0.3
        )

    def _gather(self, job: Job) -> Stack:
        given, sources = job[self.SOURCE] or job[self.FOLDER], job[self.LAYERS]
        if sum(map(bool, (job[self.SOURCE], job[self.FOLDER], sources))) != 1:
            raise TeleconnectError("Give exactly one of SOURCE, FOLDER and LAYERS.")
        path, variable, order = Path(given), job[self.VARIABLE], "user"
        if given and not Path(split_uri(given)[0]).exists():
            raise TeleconnectError(f"'{given}' does not exist. Check the path.")
        if given and (path.is_dir() or path.suffix.lower() in GROUP_SUFFIXES):
            order = "names" if path.is_dir() else "group"
            listed, files = (path, files_in_folder(path)) if path.is_dir() else files_in_group(path)
            job.protect([str(listed)])
            sources = [RasterSource(str(file), file.name) for file in files]
        elif given:
            sources = [RasterSource(given, variable or split_uri(given)[1] or path.stem)]
        sources = [replace(one, variable=variable, select=job[self.SELECT]) for one in sources]
        if len(sources) == 1:
            return open_raster(sources[0])
        name = variable or (path.stem if given else "Stack")
        return join_files(sources, name, job[Dating.STEP], order, job.progress.part(0, 0.3))
