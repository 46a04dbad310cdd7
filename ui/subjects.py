"""What the explorer can explore: which layers it takes, and what it knows of each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from qgis.core import QgsMapLayer, QgsProject, QgsRasterLayer

from ..algorithms.framework.layers import location, mesh_source, raster_source
from ..algorithms.framework.result_inputs import is_result_map
from ..algorithms.framework.styles import RUN_PROPERTY
from ..algorithms.framework.subjects import stack_meaning
from ..core.prepare import FEWEST_DATES
from ..core.runtime.workspace import Workspace
from ..gis.read.own_format import STEP_KEY
from ..gis.read.reader import plugin_metadata, split_uri
from ..gis.read.stack import RasterSource, Stack
from ..results.description import Description
from ..results.keys import RUN_KEY
from ..results.provenance import Provenance

SHEET_PROPERTY = "teleconnect/sheet"  # marks a print layout's layers, which are only pictures
_MAX_PICTURE_BANDS = 4  # red, green, blue and alpha


@dataclass(frozen=True, eq=False)
class Subject:
    """A layer that is ready for the explorer: a stack, or a map that is the result of a run.

    stack: the layer's raster, opened by our reader. A result is opened as a stack too.
    content: a `ReadyStack` for a stack. For a result, what its sidecar holds: a `ModesView`,
        `SomView`, `RulesView` or `Provenance`. Its type chooses the panel.
    workspace: holds a prepared stack. The panel closes it.
    note: tells the user of anything that the explorer cannot do for this layer.

    Only a result has the rest:

    folder: that of its sidecar.
    bands: the names of its bands.
    provenance: its links to the run's stacks, and the run's index.
    description: what its values mean.
    """

    stack: Stack
    content: Any
    workspace: Workspace
    note: str = ""
    folder: str = ""
    bands: Sequence[str] = ()
    provenance: Provenance = field(default_factory=Provenance)
    description: Description = field(default_factory=Description)

    @property
    def meaning(self) -> str:
        """What the values are of, such as rain, which chooses their colours."""
        is_result = self.run and STEP_KEY not in self.stack.metadata
        if is_result:  # a stack's meaning is guessed from its name, but a result's may mislead
            return self.description.meaning
        return stack_meaning(self.stack)

    @property
    def run(self) -> str:
        """The id of the run that wrote the raster. It is empty if no run did."""
        return self.stack.metadata.get(RUN_KEY, "")


def metadata_of(layer: QgsMapLayer) -> dict[str, str]:
    """The metadata that the plugin stored in a raster layer's file. Other layers have none."""
    if not _is_gdal_raster(layer):
        return {}
    return plugin_metadata(layer.source())


def _is_gdal_raster(layer: QgsMapLayer) -> bool:
    return isinstance(layer, QgsRasterLayer) and layer.isValid() and layer.providerType() == "gdal"


def layers_of_run(run: str) -> list[QgsMapLayer]:
    """The project's layers that a run wrote, known by a property or by their file's metadata."""
    if not run:
        return []
    layers = []
    for layer in QgsProject.instance().mapLayers().values():
        if layer.customProperty(RUN_PROPERTY) == run or metadata_of(layer).get(RUN_KEY) == run:
            layers.append(layer)
    return layers


def layer_to_explore(layer: QgsMapLayer | None) -> QgsRasterLayer | None:
    """The raster that the explorer shows when a layer is selected, or None.

    That is the layer itself if it is a stack or a result. For a run's centres, outlines or dots,
    it is a map of the same run.
    """
    if layer is None or not layer.isValid() or layer.customProperty(SHEET_PROPERTY):
        return None
    run = layer.customProperty(RUN_PROPERTY)
    if run:
        return _map_of_run(run)
    if not _is_gdal_raster(layer):
        return None
    if is_result_map(metadata_of(layer)) or _could_be_stack(layer):
        return layer
    return None


def layer_or_mesh_to_explore(layer: QgsMapLayer | None) -> QgsMapLayer | None:
    """As `layer_to_explore`, but the mesh of a NetCDF or a GRIB file is explored as its stack."""
    if layer is not None and layer.isValid() and mesh_source(layer) is not None:
        return layer
    return layer_to_explore(layer)


def source_of(layer: QgsMapLayer) -> RasterSource:
    """The raster behind a layer that can be explored.

    A mesh has all of its file's variables. If just one of those is in the project as a stack, the
    mesh is taken for that one.
    """
    mesh = mesh_source(layer)
    if mesh is None:
        return raster_source(layer)
    stacks = []
    for other in QgsProject.instance().mapLayers().values():
        is_stack = _is_gdal_raster(other) and _could_be_stack(other)
        if is_stack and split_uri(location(other).path)[0] == mesh.uri:
            stacks.append(other)
    return raster_source(stacks[0]) if len(stacks) == 1 else mesh


def _map_of_run(run: str) -> QgsRasterLayer | None:
    """The uppermost of a run's maps that is switched on, or else any of them."""
    maps = [layer for layer in layers_of_run(run) if is_result_map(metadata_of(layer))]
    for layer in QgsProject.instance().layerTreeRoot().checkedLayers():
        if layer in maps:
            return layer
    return maps[0] if maps else None


def _could_be_stack(layer: QgsRasterLayer) -> bool:
    """Whether it has enough bands, and is not a picture: a few bands of one byte each."""
    band_count = layer.bandCount()
    is_picture = band_count <= _MAX_PICTURE_BANDS and layer.dataProvider().dataTypeSize(1) == 1
    return band_count >= FEWEST_DATES and not is_picture


def cell_values(stack: Stack, cell: int) -> list[float]:
    """Read a result's value in each band at a cell of its grid."""
    row, column = divmod(cell, stack.grid.columns)
    # The file's rows and columns may be in another order than the grid's.
    file_row = int(np.argmax(stack.placement.rows == row))
    file_column = int(np.argmax(stack.placement.columns == column))
    rows = slice(file_row, file_row + 1)
    columns = slice(file_column, file_column + 1)
    values = stack.reader.read(np.sort(stack.bands), rows, columns)
    return list(values.ravel().tolist())
