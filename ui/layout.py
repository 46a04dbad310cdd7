"""A result's map sheet as a QGIS print layout, in which every part can be edited."""

from __future__ import annotations

from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import QgsPrintLayout, QgsProject, QgsRasterLayer

from ..algorithms.framework.layers import raster_source
from ..algorithms.framework.sheets import all_on_one_sheet, describe
from ..gis.geometry.outlines import graticule as projected_graticule
from ..gis.read.reader import split_uri
from ..maps.frames import Frame
from ..maps.graticule import graticule_of
from ..maps.page_plan import plan_page
from .layer_bands import displayed_band
from .layout_layers import SheetLayers, new_folder, write_layers
from .layout_painter import LayoutPainter, QtTypesetter, map_extent
from .projections import Projection
from .standins import in_degrees
from .subjects import is_result_map, metadata_of

# The sheet's projection for each view of the canvas.
_PROJECTIONS = {
    "Pacific-centred": "pacific",
    "Equal Earth, Pacific": "pacific",
    "Atlantic-centred": "atlantic",
    "North polar": "north polar",
    "South polar": "south polar",
}
_HIGHEST_TRUE_PARALLEL = 72  # a flat map nearer a pole is narrowed no further


def sheet_parameters(layer: QgsRasterLayer, view: str) -> dict[str, str]:
    """The parameters of the map sheet that shows a layer as the canvas does, in a view.

    The sheet has all bands of a result whose bands are few and alike, and else the visible band.
    """
    metadata = metadata_of(layer)
    all_bands = is_result_map(metadata) and all_on_one_sheet(metadata, layer.bandCount())
    return {
        "BANDS": "" if all_bands else str(displayed_band(layer)),
        "PROJECTION": _PROJECTIONS.get(view, "auto") if in_degrees(layer) else "auto",
    }


def add_layout(layer: QgsRasterLayer, view: str) -> tuple[QgsPrintLayout, Path]:
    """Add a layer's sheet to the project as an A4 layout. Return it and the folder of its files."""
    parameters = sheet_parameters(layer, view)
    sheet = describe(raster_source(layer), parameters["BANDS"], projection=parameters["PROJECTION"])
    grid: Any = sheet.grid
    projection = _projection_of(sheet.frame)
    extent = map_extent(sheet.frame, projection)
    plan = plan_page(sheet, "A4", QtTypesetter(), aspect=extent.height() / extent.width())
    box = plan.panels[0].box
    graticule = graticule_of(
        sheet.frame, (box.width, box.height), plan.small_font, projected_graticule(grid)
    )
    folder = new_folder(split_uri(layer.source())[0])
    layers = write_layers(sheet, projection, graticule, folder)

    project = QgsProject.instance()
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.setName(_unused_layout_name(project, sheet.title))
    _add_hidden_group(project, f"Layout: {layout.name()}", layers)
    LayoutPainter(layout, sheet.frame, projection, graticule).paint(plan, layers)
    layout.undoStack().stack().clear()
    project.layoutManager().addLayout(layout)
    return layout, folder


def _projection_of(frame: Frame) -> Projection | None:
    """None for a projected grid, which keeps its own. A flat map is true along its middle."""
    if frame.kind == "layer":
        return None
    middle = (frame.south + frame.north) / 2
    return Projection(frame, max(-_HIGHEST_TRUE_PARALLEL, min(middle, _HIGHEST_TRUE_PARALLEL)))


def _unused_layout_name(project: QgsProject, title: str) -> str:
    names = (title if number == 1 else f"{title} ({number})" for number in count(1))
    return next(name for name in names if project.layoutManager().layoutByName(name) is None)


def _add_hidden_group(project: QgsProject, name: str, layers: SheetLayers) -> None:
    """Add a layout's layers to the project in a group that is switched off."""
    group = project.layerTreeRoot().addGroup(name)
    group.setItemVisibilityChecked(False)
    group.setExpanded(False)
    for layer in layers.every_layer():
        group.addLayer(project.addMapLayer(layer, False))
