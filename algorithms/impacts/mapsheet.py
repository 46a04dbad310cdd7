"""The algorithm *Map sheet*."""

from __future__ import annotations

import os
from typing import Any

from qgis.core import QgsProcessingParameterMapLayer, QgsProcessingParameterMultipleLayers

from ...core.errors import TeleconnectError, listing
from ...maps.frames import PROJECTIONS
from ...maps.sheet import SIZES
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.reporting import drawing
from ..framework.sheet_options import BORDER_CHOICES, SheetOptions
from ..framework.sheets import make_sheet

_FORMATS = ("pdf", "svg", "png")
_WIDEST_INTERVAL = 1e15


class MapSheet(Algorithm):
    """Draws a raster or a vector layer on one finished page, as a PDF, an SVG or a PNG."""

    TITLE = "Map sheet"
    PURPOSE = (
        "Draws any result on one page, with its title, dates, warnings, test, method and data "
        "credit. Several bands become lettered panels, and a component gets its series."
    )
    CITATION = (
        "Šavrič, B., Patterson, T. and Jenny, B. (2019). The Equal Earth map projection. "
        "International Journal of Geographical Information Science 33(3), 454-465."
    )

    INPUT: p.Parameter[Any] = p.of_kind(
        QgsProcessingParameterMapLayer,
        "Result",
        "Any result, a stack, or another raster or vector layer.",
        types=[p.Source.TypeRaster, p.Source.TypeVectorAnyGeometry],
    )
    BANDS = p.text(
        "Bands",
        "Numbers, ranges or names, as 1-4 or 'positive, negative'; for a stack also dates, as "
        "1997-12. If empty, all of up to six bands, or else the first.",
    )
    FIELD = p.text(
        "Field to colour by",
        "For a vector layer, the name of a field. If empty, the colours are those of its style.",
    )
    HEADING = p.text("Title", "If empty, the result's own.").named("TITLE")
    CAPTIONS = p.text(
        "Captions",
        "One for each panel, with ; between them, or with | if a caption holds a semicolon. An "
        "empty one keeps the panel's own.",
    ).such_as("El Niño; La Niña")
    CREDIT = p.text("Data credit", "If empty, what the data say of themselves, or their name.")
    LABEL = p.text(
        "Colour bar's label", "Such as 'rain (mm/day)'. If empty, the measure and the data's unit."
    ).advanced()
    RANGE = p.text(
        "Range of the colours",
        "The lowest and the highest value, or one number for both sides of zero. Pointed ends of "
        "the colour bar take what lies beyond. If empty, the result's own.",
    ).such_as("-0.5, 0.5")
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
    STIPPLE = p.flag("Dots on significant cells", "If the run tested each cell.", True).advanced()
    SERIES = p.flag(
        "Series under the map",
        "A component's series with its matched index, or a composite's index with its events.",
        True,
    ).advanced()
    SERIES_TABLE = (
        p.table(
            "Other series to draw",
            "In place of the run's own, such as those of 'Project onto saved modes'. Each goes "
            "under the band of its name; a lone series goes under all.",
        )
        .but(optional=True)
        .advanced()
    )
    INDICES = p.tables(
        "Indices to draw",
        "Index tables to lay over a component, in place of the run's own. Each component gets its "
        "best match among them, unless that may be chance.",
        optional=True,
    ).advanced()
    INDEX_COLUMN = p.text(
        "Only this index",
        "The name of one series in those tables. It is drawn even if its link may be chance.",
    ).advanced()
    BORDERS = p.choice(
        "National borders", "auto draws them on a region, and on an outlook.", BORDER_CHOICES
    ).advanced()
    CONTOURS = p.raster(
        "Contours from",
        "A second raster, on any grid, to draw as labelled lines. Those below 0 are dashed.",
        optional=True,
    )
    CONTOUR_BAND = p.text(
        "Band of the contours",
        "A number, name or date, or one for each panel. If empty, the bands that are named as the "
        "panels' are, or else the first.",
    ).advanced()
    CONTOUR_INTERVAL = p.real(
        "Interval of the contours",
        "In that raster's unit. If not set, a round one that gives up to about ten contours.",
        None,
        _WIDEST_INTERVAL,
    ).advanced()
    OVERLAY: p.Parameter[Any] = p.of_kind(
        QgsProcessingParameterMultipleLayers,
        "Layers to draw on top",
        "Points, lines and the outlines of polygons, each layer in a colour of its own. Our "
        "own results keep their colours.",
        layerType=p.Source.TypeVectorAnyGeometry,
        optional=True,
    )
    OUTPUT = p.file_output(
        "Sheet",
        "PDF or SVG, in which text stays text, or PNG at 300 dots an inch.",
        "PDF files (*.pdf);;SVG files (*.svg);;PNG files (*.png)",
    )

    def perform(self, job: Job) -> None:
        """Plan the sheet from the result's description, draw it, and save it."""
        from ...reports.lettering import Lettering
        from ...reports.saving import save
        from ...reports.sheet_drawing import draw_sheet, missing_letters_allowed

        file_format = self._file_format(job)
        options = SheetOptions.of(job.values)
        sheet = make_sheet(job[self.INPUT], options, job.progress.still(), job.workspace)
        job.progress.at(0.4)
        with drawing(job), missing_letters_allowed():
            lettering = Lettering(sheet.texts)
            figure = draw_sheet(sheet, job[self.SIZE], lettering)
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
