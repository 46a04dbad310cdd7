"""Any result on one finished page."""

from __future__ import annotations

import os
import warnings
from dataclasses import replace
from typing import Any

from qgis.core import QgsProcessingParameterMultipleLayers

from ...core.errors import TeleconnectError, listing
from ...gis.geometry.crs import is_georeferenced
from ...gis.geometry.outlines import coastlines, graticule, trace_shapes
from ...gis.geometry.shapes import Shapes
from ...maps.frames import PROJECTIONS
from ...maps.sheet import SIZES
from ..framework import parameters as p
from ..framework import settings
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.reporting import drawing
from ..framework.sheets import describe

_KINDS = ("pdf", "svg", "png")


class MapSheet(Algorithm):
    TITLE = "Map sheet"
    PURPOSE = (
        "Draws any result on one page, with its title, period, method and data credit. Several "
        "bands become lettered panels that share a colour bar."
    )
    CITATION = (
        "Šavrič, B., Patterson, T. and Jenny, B. (2019). The Equal Earth map projection. "
        "International Journal of Geographical Information Science 33(3), 454-465."
    )

    INPUT = p.raster("Result", "Any result, a stack, or another raster.")
    BANDS = p.text(
        "Bands",
        "Numbers, ranges or names, as 1-4 or 'positive, negative'; for a stack also dates, as "
        "1997-12. If empty, all of up to six bands, or else the first.",
    )
    HEADING = p.text("Title", "If empty, the result's own.").named("TITLE")
    CREDIT = p.text("Data credit", "If empty, what the data say of themselves, or their name.")
    LABEL = p.text(
        "Colour bar's label", "Such as 'rain (mm/day)'. If empty, the measure and the data's unit."
    )
    PROJECTION = p.choice(
        "Projection",
        "auto is polar for a hemisphere, Equal Earth for the globe, and flat for a region. layer "
        "shows the grid as it is.",
        PROJECTIONS,
    )
    SIZE = p.choice(
        "Size",
        "Paper is turned to suit the maps. A journal's columns are 89 and 183 mm wide.",
        list(SIZES),
    )
    STIPPLE = p.flag("Dots on significant cells", "If the run wrote its significance.", True)
    OVERLAY: p.Parameter[Any] = p.of(
        QgsProcessingParameterMultipleLayers,
        "Layers to draw on top",
        "Points, lines and the outlines of polygons, each layer in a colour of its own.",
        layerType=p.Source.TypeVectorAnyGeometry,
        optional=True,
    )
    OUTPUT = p.file_output(
        "Sheet",
        "PDF or SVG, in which text stays text, or PNG at 300 dots an inch.",
        "PDF files (*.pdf);;SVG files (*.svg);;PNG files (*.png)",
    )

    def perform(self, job: Job) -> None:
        from ...reports.lettering import Lettering
        from ...reports.saving import save
        from ...reports.sheet_drawing import Overlay, draw_sheet

        (path,) = job.outputs.paths(self.OUTPUT)
        if (kind := os.path.splitext(path)[1][1:].lower()) not in _KINDS:
            raise TeleconnectError(f"OUTPUT is '{path}'. End its name in .pdf, .svg or .png.")
        texts = job[self.BANDS], job[self.HEADING], job[self.CREDIT], job[self.PROJECTION]
        sheet = describe(job[self.INPUT], *texts, job[self.STIPPLE], job.progress, job.workspace)
        if label := job[self.LABEL]:
            sheet = replace(sheet, panels=[replace(one, label=label) for one in sheet.panels])
        grid: Any = sheet.grid
        job.progress.at(0.2)
        if wrong := [one.name for one in job[self.OVERLAY] if not isinstance(one, Shapes)]:
            raise TeleconnectError(
                f"OVERLAY has the raster {listing(wrong)}. Choose points, lines or polygons."
            )
        if job[self.OVERLAY] and not is_georeferenced(grid.crs):
            job.progress.warn("The raster has no coordinate system, so OVERLAY is not reprojected.")
        overlays = [
            Overlay(one.name, *trace_shapes(one, grid, job.progress)) for one in job[self.OVERLAY]
        ]
        coast, lines = coastlines(settings.world_map(), grid), graticule(grid)
        job.progress.at(0.4)
        with drawing(job), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # said below, once
            pen = Lettering([*sheet.texts, *(one.name for one in overlays)])
            figure = draw_sheet(sheet, job[self.SIZE], coast, lines, overlays, pen)
            job.progress.at(0.6)
            save(figure, job.outputs.file(self.OUTPUT), kind)
        if pen.missing_letters and kind != "svg":
            job.progress.warn(
                f"No installed font has {listing(sorted(pen.missing_letters))}. "
                "Install one that does, or write an SVG."
            )
