"""What a layer is to the explorer, and getting it ready in the background."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from qgis.core import QgsMapLayer, QgsProcessingUtils, QgsProject, QgsRasterLayer, QgsTask

from ..algorithms.framework import settings
from ..algorithms.framework.layers import raster_source
from ..algorithms.framework.messages import as_messages
from ..algorithms.framework.styles import RUN_PROPERTY
from ..algorithms.framework.subjects import stack_meaning
from ..core.errors import TeleconnectError
from ..core.prepare import FEWEST_DATES
from ..core.runtime.progress import Progress
from ..core.runtime.workspace import Workspace
from ..gis.read.descriptions import description_of
from ..gis.read.own_format import STEP_KEY
from ..gis.read.reader import band_names, open_raster, plugin_metadata
from ..gis.read.stack import RasterSource, Stack
from ..results import sidecar
from ..results.description import Description
from ..results.exploring import ReadyStack
from ..results.keys import RUN_KEY, SIDECAR_KEY
from ..results.provenance import Provenance

SHEET_PROPERTY = "teleconnect/sheet"  # marks a print layout's layers, which are only pictures
# For the main thread, which must neither wait for them nor meet a broken one.
_SLOW_TO_IMPORT = (
    "matplotlib.backends.backend_agg",
    "matplotlib.figure",
    "scipy.linalg",
    "scipy.special",
)


@dataclass(frozen=True, eq=False)
class Subject:
    """`content` is a ready stack, or what a result's sidecar in `folder` holds."""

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
        is_result = self.run and STEP_KEY not in self.stack.metadata
        if is_result:  # its name may mislead
            return self.description.meaning
        return stack_meaning(self.stack)

    @property
    def run(self) -> str:
        return self.stack.metadata.get(RUN_KEY, "")


def metadata_of(layer: QgsMapLayer) -> dict[str, str]:
    usable = (
        isinstance(layer, QgsRasterLayer) and layer.isValid() and layer.providerType() == "gdal"
    )
    return plugin_metadata(layer.source()) if usable else {}


def layers_of_run(run: str) -> list[QgsMapLayer]:
    layers = QgsProject.instance().mapLayers().values() if run else ()
    return [
        one
        for one in layers
        if run in (one.customProperty(RUN_PROPERTY), metadata_of(one).get(RUN_KEY))
    ]


def explorable(layer: QgsMapLayer | None) -> QgsRasterLayer | None:
    """The layer itself if it is a stack or a result; for centres and outlines, their raster."""
    if layer is None or not layer.isValid() or layer.customProperty(SHEET_PROPERTY):
        return None
    if run := layer.customProperty(RUN_PROPERTY):
        root = QgsProject.instance().layerTreeRoot()
        maps = [
            one for one in layers_of_run(run) if (own := metadata_of(one)) and STEP_KEY not in own
        ]
        shown = [one for one in root.checkedLayers() if one in maps]
        return next(iter(shown + maps), None)
    if not isinstance(layer, QgsRasterLayer) or layer.providerType() != "gdal":
        return None
    metadata = metadata_of(layer)
    if metadata and not metadata.get(STEP_KEY):
        return layer
    picture = layer.bandCount() <= 4 and layer.dataProvider().dataTypeSize(1) == 1
    return layer if layer.bandCount() >= FEWEST_DATES and not picture else None


class Preparing(QgsTask):
    """Calls `done` on the main thread with a subject or a message, unless it was abandoned."""

    def __init__(self, layer: QgsRasterLayer, done: Callable[[Subject | str], None]) -> None:
        super().__init__(f"Teleconnect: preparing {layer.name()}", QgsTask.Flag.CanCancel)
        self._source, self._folder = raster_source(layer), QgsProcessingUtils.tempFolder()
        self._done: Callable[[Subject | str], None] | None = done
        self._outcome: Subject | str = "The preparation was cancelled."

    def abandon(self) -> None:
        self._done = None
        self.cancel()

    def run(self) -> bool:
        progress = Progress(lambda fraction: self.setProgress(100 * fraction), self.isCanceled)
        try:
            with as_messages():
                workspace = Workspace(settings.memory_budget() / 2, self._folder)
                self._outcome = _load(self._source, workspace, progress)
                for module in _SLOW_TO_IMPORT:
                    importlib.import_module(module)
        except Exception as error:  # a task must not raise; the dock shows the text
            self._outcome = str(error)
        return True

    def finished(self, _: bool) -> None:
        done, self._done, outcome, self._outcome = self._done, None, self._outcome, ""
        if done is not None:
            done(outcome)


def cell_values(stack: Stack, cell: int) -> list[float]:
    """In each band of a result."""
    row, column = divmod(cell, stack.grid.columns)
    at = [int(np.argmax(order == n)) for order, n in zip(stack.placement[1:], (row, column))]
    window = (slice(first, first + 1) for first in at)
    return list(stack.reader.read(np.sort(stack.bands), *window).ravel().tolist())


def of_same_run(path: str, subject: Subject) -> tuple[Stack, list[str]] | None:
    """Another raster and its bands' names, unless it is gone or a later run has replaced it."""
    if plugin_metadata(path).get(RUN_KEY) != subject.run:
        return None
    stack = open_raster(RasterSource(path, os.path.basename(path), subject.stack.grid.crs))
    return (stack, band_names(stack)) if stack.grid.matches(subject.stack.grid) else None


def _result(source: RasterSource, stack: Stack, workspace: Workspace) -> Subject:
    """Without its sidecar, a result still has its bands and its values."""
    path = os.path.join(os.path.dirname(source.uri), stack.metadata.get(SIDECAR_KEY, ""))
    content: Any = Provenance()
    provenance = Provenance()
    note = "This result has no link to a stack, so no series can be shown."
    if SIDECAR_KEY in stack.metadata:
        try:
            content, note = sidecar.load(path, stack.metadata[RUN_KEY]), ""
            provenance = (
                content if isinstance(content, Provenance) else sidecar.added_provenance(path)
            )
        except TeleconnectError as error:
            note = f"Only the map's values can be shown. {error}"
    names = [name or f"band {n}" for n, name in enumerate(band_names(stack), 1)]
    description = description_of(stack, names, provenance)
    folder = os.path.dirname(path)
    return Subject(stack, content, workspace, note, folder, names, provenance, description)


def _load(source: RasterSource, workspace: Workspace, progress: Progress) -> Subject:
    stack = open_raster(source)
    if plugin_metadata(source.uri) and STEP_KEY not in stack.metadata:
        return _result(source, stack, workspace)
    ready, dated = ReadyStack(stack, workspace, progress), stack.timeline.dated
    reason = (
        "It is shorter than two years" if dated else "It has no dates ('Build stack' adds them)"
    )
    note = "" if ready.seasonal else f"{reason}, so the seasonal cycle is not removed."
    return Subject(stack, ready, workspace, note)
