"""What a run's outputs need besides their files to show well: overlays, a group and their facts."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProcessingContext, QgsProcessingUtils, QgsProject

from ...core.runtime.progress import Progress
from ...gis.write.canvas_files import STYLE_MARK, file_contains
from ...gis.write.staging import Staging
from ...results.cell_status import MapCells
from ...results.description import Description
from . import grouping, loading
from .canvas_layers import CanvasLayer, LoadedMap
from .destinations import Destination
from .entries import Entry
from .layer_text import describe_layer


def loaded_maps(
    entries: Mapping[str, Entry], cells: Mapping[str, MapCells], context: QgsProcessingContext
) -> Iterator[LoadedMap]:
    """Yield those of a run's maps that QGIS is to load."""
    for name, entry in entries.items():
        if entry.grid is None or entry.described is None or entry.blank is None:
            continue
        if context.willLoadLayerOnCompletion(entry.destination.path):
            yield LoadedMap(name, entry.grid, entry.described, cells[name], entry.blank)


def write_canvas_layer(
    layer: CanvasLayer, map_path: str, staging: Staging, progress: Progress
) -> Entry:
    """Stage a layer beside its map, or in a temporary file if the user has a file of that name."""
    path = Path(os.path.splitext(map_path)[0] + layer.suffix)
    if path.exists() and not file_contains(path.with_suffix(".qml"), STYLE_MARK):
        path = Path(QgsProcessingUtils.generateTempFilename(path.name))
    destination = Destination(str(path), staging.claim(str(path), layer.name), path.stem, str(path))
    layer.features.save(destination.staged, layer.name, progress, destination.table)
    return Entry(
        destination,
        is_written=True,
        title=layer.title,
        qml=layer.qml,
        height=layer.height,
        described=Description(),  # its map's layer says all that there is to say
    )


def group_of(
    entries: Mapping[str, Entry],
    uris: Mapping[str, str],
    context: QgsProcessingContext,
    significance_output: str,
) -> grouping.Group:
    """The main layer is the first raster that is loaded; outlines and dots lie over it."""
    loaded = [name for name in entries if context.willLoadLayerOnCompletion(uris.get(name, ""))]
    rasters = [name for name in loaded if loading.is_raster_file(uris[name])]
    candidates = [name for name in rasters if name != significance_output] or loaded
    main = candidates[0] if candidates else ""
    title = entries[main].title if main else ""
    hidden = [name for name in rasters if name != main]
    heights = {name: entries[name].height for name in loaded}
    return grouping.Group(title, heights, main, hidden)


def for_table(description: Description, title: str) -> Description:
    """What a run's description says of a table or of shapes too. Their columns have other units."""
    return replace(description, title=title, heading="", units="", note="", looks=(), marks=())


def describe_and_place(
    description: Description, place: loading.Placing, layer: QgsMapLayer, project: QgsProject | None
) -> None:
    """Give a loaded layer its facts, and then its place."""
    describe_layer(layer, description)
    place(layer, project)
