"""From any result to what its map sheet shows, as plain data. This needs no matplotlib."""

from __future__ import annotations

from ...core.runtime.progress import SILENT, Progress
from ...core.runtime.workspace import Workspace
from ...gis.geometry.shapes import Shapes
from ...gis.read.stack import RasterSource
from ...maps.sheet import Sheet
from .sheet_contours import with_contours
from .sheet_options import SheetOptions
from .sheet_overlays import with_overlays
from .sheet_rasters import raster_sheet
from .sheet_vectors import vector_sheet

_DEFAULTS = SheetOptions()


def make_sheet(
    source: RasterSource | Shapes,
    options: SheetOptions = _DEFAULTS,
    progress: Progress = SILENT,
    workspace: Workspace | None = None,
) -> Sheet:
    """What the sheet of a raster or a vector layer shows, with the options of *Map sheet*.

    workspace: its memory budget is kept to, if there is one.
    """
    if isinstance(source, Shapes):
        sheet, names, grid = vector_sheet(source, options, progress)
    else:
        sheet, names, grid = raster_sheet(source, options, progress, workspace)
    sheet = with_contours(sheet, grid, names, options, progress, workspace)
    return with_overlays(sheet, grid, names, options.overlay, progress)
