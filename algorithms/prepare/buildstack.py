from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...core.errors import TeleconnectError
from ...gis.read.file_series import GROUP_SUFFIXES, files_in_folder, files_in_group, join_files
from ...gis.read.reader import open_raster, split_uri
from ...gis.read.stack import RasterSource, Stack
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job


class BuildStack(Algorithm):
    ID, TITLE, GROUP = "buildstack", "Build stack", "prepare"
    SUMMARY = (
        "Makes one dated stack from a folder of rasters, a list of layers, a TerrSet group file, "
        "or "
        "one variable and level of a NetCDF or GRIB file. Files are ordered by their own dates, "
        "else "
        "by the dates in their names, else by number. The log shows the order."
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            p.path(
                "SOURCE",
                "File",
                "A NetCDF, GRIB or TerrSet .rgf file. A folder's path works too.",
                True,
            ),
            p.path(
                "FOLDER",
                "Or a folder of rasters",
                "Every raster in it, each with one date or many.",
                True,
                True,
            ),
            p.several(
                "LAYERS", "Or layers", "Undated layers keep the order of this list.", True, True
            ),
            p.text("VARIABLE", "Variable", "Needed if a file has several; the error lists them."),
            p.text("SELECT", "Level or member", "As level=500, or level=500, member=0."),
            *common.period(),
            *common.area(weights=False),
            p.raster_output("OUTPUT", "Stack", "A GeoTIFF with one band for each date."),
        ]

    def perform(self, job: Job) -> None:
        stack = job.adopt(self._gather(job))
        keep = common.chosen_area(job).keep(stack.grid, stack.name, job.progress)
        common.write_stack(job, stack, job.progress.part(0.3, 1), keep)

    def _gather(self, job: Job) -> Stack:
        if sum(bool(job[name]) for name in ("SOURCE", "FOLDER", "LAYERS")) != 1:
            raise TeleconnectError("Give exactly one of SOURCE, FOLDER and LAYERS.")
        given = job["SOURCE"] or job["FOLDER"]
        path, sources, order = Path(given), job["LAYERS"], "user"
        if given and not Path(split_uri(given)[0]).exists():
            raise TeleconnectError(f"'{given}' does not exist. Check the path.")
        if given and (path.is_dir() or path.suffix.lower() in GROUP_SUFFIXES):
            order = "names" if path.is_dir() else "group"
            listing, files = (
                (path, files_in_folder(path)) if path.is_dir() else files_in_group(path)
            )
            job.protect([str(listing)])
            sources = [RasterSource(str(file), file.name) for file in files]
        elif given:
            sources = [RasterSource(given, job["VARIABLE"] or split_uri(given)[1] or path.stem)]
        sources = [replace(one, variable=job["VARIABLE"], select=job["SELECT"]) for one in sources]
        if len(sources) == 1:
            return open_raster(sources[0])
        name = job["VARIABLE"] or (path.stem if given else "Stack")
        return join_files(sources, name, job["STEP"], order, job.progress.part(0, 0.3))
