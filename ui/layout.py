"""A map sheet as a QGIS print layout, in which every part can be edited."""

from __future__ import annotations

import math
from itertools import count

from qgis.core import QgsPrintLayout, QgsProject

from ..maps.drawing_parts import Box
from ..maps.frames import Frame
from ..maps.graticule import graticule_of
from ..maps.page_plan import plan_page
from ..maps.sheet import Sheet
from .layout_layers import write_layers
from .layout_maps import MapPainter
from .layout_painter import PagePainter, QtTypesetter
from .layout_storage import LayoutStorage
from .projections import Projection


def add_layout(sheet: Sheet, size: str = "A4") -> QgsPrintLayout:
    """Add a sheet to the project as a layout, on a page of one of the `SIZES`."""
    plan = plan_page(sheet, size, QtTypesetter())
    box = plan.panels[0].box
    projection = _projection_of(sheet.frame, box)
    graticule = graticule_of(
        sheet.frame, (box.width, box.height), plan.small_font, sheet.grid_lines
    )

    project = QgsProject.instance()
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.setName(_unused_layout_name(project, sheet.title))
    with LayoutStorage(layout) as storage:
        layers_of_maps = write_layers(sheet, plan, projection, graticule, storage)
        storage.add_layers(layers_of_maps)

    page = PagePainter(layout, plan.width, plan.height)
    maps = MapPainter(page, sheet, projection, graticule, plan.small_font)
    for number, (placed, layers) in enumerate(zip(plan.panels, layers_of_maps), 1):
        maps.add_map(f"Map {number}", layers, placed.box)
    for group in plan.groups:
        page.add_group(group)
    layout.undoStack().stack().clear()
    project.layoutManager().addLayout(layout)
    return layout


def _projection_of(frame: Frame, box: Box) -> Projection | None:
    """The projection in which a frame fills its box. None for a projected grid, which has one.

    QGIS cannot stretch a map. But a flat map that is true along the parallel φ is narrowed by
    cos φ, so that parallel is chosen to give the box's shape.
    """
    if frame.kind == "layer":
        return None
    if frame.curved:
        return Projection(frame)
    aspect_in_degrees = (frame.north - frame.south) / (frame.east - frame.west)
    narrowing = min(aspect_in_degrees / (box.height / box.width), 1)
    return Projection(frame, round(math.degrees(math.acos(narrowing)), 4))


def _unused_layout_name(project: QgsProject, title: str) -> str:
    names = (title if number == 1 else f"{title} ({number})" for number in count(1))
    return next(name for name in names if project.layoutManager().layoutByName(name) is None)
