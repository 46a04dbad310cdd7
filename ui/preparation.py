"""Getting a layer ready for the explorer, in the background."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable

from qgis.core import QgsProcessingUtils, QgsTask

from ..algorithms.framework import settings
from ..algorithms.framework.messages import as_messages
from ..algorithms.framework.result_inputs import is_result_map
from ..core.errors import TeleconnectError
from ..core.runtime.progress import Progress
from ..core.runtime.workspace import Workspace
from ..gis.read.descriptions import description_of
from ..gis.read.reader import band_names, open_raster, plugin_metadata
from ..gis.read.stack import RasterSource, Stack
from ..results import sidecar
from ..results.exploring import ReadyStack
from ..results.keys import RUN_KEY, SIDECAR_KEY
from ..results.provenance import Provenance
from .subjects import Subject

# The panels need these. The task imports them, so that the main thread neither waits for them
# nor meets a broken one.
_SLOW_IMPORTS = (
    "matplotlib.backends.backend_agg",
    "matplotlib.figure",
    "scipy.linalg",
    "scipy.special",
)


class PreparationTask(QgsTask):
    """Makes a layer's `Subject` in one of QGIS's threads.

    done: is called on the main thread with the subject, or with a message that says why there is
        none. It is not called if the task has been abandoned.
    """

    def __init__(self, source: RasterSource, done: Callable[[Subject | str], None]) -> None:
        super().__init__(f"Teleconnect: preparing {source.name}", QgsTask.Flag.CanCancel)
        self._source = source
        self._scratch_folder = QgsProcessingUtils.tempFolder()
        self._done: Callable[[Subject | str], None] | None = done
        self._outcome: Subject | str = "The preparation was cancelled."

    def abandon(self) -> None:
        """Cancel the task, and drop its outcome."""
        self._done = None  # first, as a task that has not started may finish within `cancel`
        self.cancel()

    def run(self) -> bool:
        """Prepare the layer, within half of the memory budget. QGIS calls this in its thread."""
        progress = Progress(self._report_progress, self.isCanceled)
        try:
            with as_messages():
                workspace = Workspace(settings.memory_budget() / 2, self._scratch_folder)
                self._outcome = load_subject(self._source, workspace, progress)
                for module in _SLOW_IMPORTS:
                    importlib.import_module(module)
        except Exception as error:  # a task must not raise; the dock shows the text
            self._outcome = str(error)
        return True

    def finished(self, _: bool) -> None:
        """Hand over the outcome. QGIS calls this on the main thread."""
        done = self._done
        outcome = self._outcome
        # The dock holds on to finished tasks for a while, and they must not keep a stack alive.
        self._done = None
        self._outcome = ""
        if done is not None:
            done(outcome)

    def _report_progress(self, fraction: float) -> None:
        self.setProgress(100 * fraction)


def load_subject(source: RasterSource, workspace: Workspace, progress: Progress) -> Subject:
    """Open a raster: as a result if it is a map that the plugin wrote, and else as a stack."""
    stack = open_raster(source)
    if is_result_map(plugin_metadata(source.uri)):
        return _load_result(source, stack, workspace)
    return _prepare_stack(stack, workspace, progress)


def _prepare_stack(stack: Stack, workspace: Workspace, progress: Progress) -> Subject:
    prepared = ReadyStack(stack, workspace, progress)
    if prepared.seasonal:
        return Subject(stack, prepared, workspace)
    if stack.timeline.dated:
        reason = "It is shorter than two years"
    else:
        reason = "It has no dates ('Build stack' adds them)"
    note = f"{reason}, so the seasonal cycle is not removed."
    return Subject(stack, prepared, workspace, note)


def _load_result(source: RasterSource, stack: Stack, workspace: Workspace) -> Subject:
    """Load a result with its sidecar. Without that, it still has its bands and its values."""
    sidecar_name = stack.metadata.get(SIDECAR_KEY, "")
    sidecar_path = os.path.join(os.path.dirname(source.uri), sidecar_name)
    content: object = Provenance()
    provenance = Provenance()
    note = ""
    if SIDECAR_KEY not in stack.metadata:
        note = "This result has no link to a stack, so no series can be shown."
    else:
        try:
            content = sidecar.load(sidecar_path, stack.metadata[RUN_KEY])
            provenance = sidecar.provenance_of(sidecar_path, content)
        except TeleconnectError as error:
            note = f"Only the map's values can be shown. {error}"
    names = _names_of_bands(stack)
    return Subject(
        stack=stack,
        content=content,
        workspace=workspace,
        note=note,
        folder=os.path.dirname(sidecar_path),
        bands=names,
        provenance=provenance,
        description=description_of(stack, names, provenance),
    )


def _names_of_bands(stack: Stack) -> list[str]:
    """Each band's name, or its number if it has none."""
    names = []
    for number, name in enumerate(band_names(stack), 1):
        names.append(name if name else f"band {number}")
    return names
