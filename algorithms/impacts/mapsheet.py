"""The algorithm *Map sheet*."""

from __future__ import annotations

import os
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingParameterMultipleLayers

from ...core.errors import TeleconnectError, listing
from ...gis.geometry.crs import is_georeferenced
from ...gis.geometry.grid import Grid
from ...gis.geometry.outlines import coastlines, graticule, trace_shapes
from ...gis.geometry.shapes import Shapes
from ...maps.frames import PROJECTIONS
from ...maps.sheet import SIZES, Sheet
from ..framework import parameters as p
from ..framework import settings
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.reporting import drawing
from ..framework.sheets import describe

if TYPE_CHECKING:
    from ...reports.sheet_drawing import Overlay

_FORMATS = ("pdf", "svg", "png")


class MapSheet(Algorithm):
    """Draws a raster on one finished page, as a PDF, an SVG or a PNG."""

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
    OVERLAY: p.Parameter[Any] = p.of_kind(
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
        """Plan the sheet from the raster's description, draw it, and save it."""
        from ...reports.lettering import Lettering
        from ...reports.saving import save
        from ...reports.sheet_drawing import draw_sheet

        file_format = self._file_format(job)
        sheet = self._sheet(job)
        grid: Any = sheet.grid
        job.progress.at(0.2)
        overlays = self._overlays(job, grid)
        coast = coastlines(settings.world_map(), grid)
        grid_lines = graticule(grid)
        job.progress.at(0.4)

        overlay_names = [overlay.name for overlay in overlays]
        with drawing(job), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # missing letters are named below, once
            lettering = Lettering([*sheet.texts, *overlay_names])
            figure = draw_sheet(sheet, job[self.SIZE], coast, grid_lines, overlays, lettering)
            job.progress.at(0.6)
            save(figure, job.outputs.file(self.OUTPUT), file_format)
        if lettering.missing_letters and file_format != "svg":
            job.progress.warn(
                f"No installed font has {listing(sorted(lettering.missing_letters))}. "
                "Install one that does, or write an SVG."
            )

    def _file_format(self, job: Job) -> str:
        """Return the format that OUTPUT's ending names. Any other ending is refused."""
        (path,) = job.outputs.paths(self.OUTPUT)
        _, suffix = os.path.splitext(path)
        file_format = suffix[1:].lower()
        if file_format not in _FORMATS:
            raise TeleconnectError(f"OUTPUT is '{path}'. End its name in .pdf, .svg or .png.")
        return file_format

    def _sheet(self, job: Job) -> Sheet:
        """Return what the page shows, with the user's texts in place of the raster's."""
        sheet = describe(
            job[self.INPUT],
            bands=job[self.BANDS],
            title=job[self.HEADING],
            credit=job[self.CREDIT],
            projection=job[self.PROJECTION],
            stipple=job[self.STIPPLE],
            progress=job.progress,
            workspace=job.workspace,
        )
        label = job[self.LABEL]
        if not label:
            return sheet
        panels = [replace(panel, label=label) for panel in sheet.panels]
        return replace(sheet, panels=panels)

    def _overlays(self, job: Job, grid: Grid) -> list[Overlay]:
        """Return the layers of OVERLAY in the grid's coordinates. A raster there is refused."""
        from ...reports.sheet_drawing import Overlay

        layers = job[self.OVERLAY]
        raster_names = [layer.name for layer in layers if not isinstance(layer, Shapes)]
        if raster_names:
            raise TeleconnectError(
                f"OVERLAY has the raster {listing(raster_names)}. Choose points, lines or polygons."
            )
        if layers and not is_georeferenced(grid.crs):
            job.progress.warn("The raster has no coordinate system, so OVERLAY is not reprojected.")
        return [Overlay(layer.name, *trace_shapes(layer, grid, job.progress)) for layer in layers]
