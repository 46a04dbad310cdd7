"""Saving a sheet by an ordinary run of *Map sheet*, which Processing's History can repeat."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
)
from qgis.gui import QgsGui
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..debounced import collect_garbage
from .request import ALGORITHM_ID, project_context

_CANCEL_TIMEOUT_MS = 5000


class _Messages(QgsProcessingFeedback):
    """Keeps a run's errors and warnings."""

    def __init__(self) -> None:
        super().__init__(False)
        self.errors: list[str] = []
        self.warnings: list[str] = []

    def reportError(self, error: str, fatalError: bool = False) -> None:
        """Note an error."""
        self.errors.append(error)

    def pushWarning(self, warning: str) -> None:
        """Note a warning."""
        self.warnings.append(warning)


class _Task(QgsProcessingAlgRunnerTask):
    """Keeps the context and the feedback alive to the end, which QGIS's task does not."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        super().__init__(algorithm, parameters, context, feedback)
        self._in_use = (context, feedback)


class SheetRun(QObject):
    """One run in the background.

    saved: emitted with the file's path and the run's warnings.
    failed: emitted with the cause and its remedy.
    """

    saved = pyqtSignal(str, list)
    failed = pyqtSignal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._messages = _Messages()
        self._task: _Task | None = None

    @property
    def is_running(self) -> bool:
        """Whether it has started, and has not yet ended."""
        return self._task is not None

    def start(self, parameters: dict[str, Any]) -> None:
        """Record the run in History, and start it."""
        algorithm = QgsApplication.processingRegistry().algorithmById(ALGORITHM_ID)
        context = project_context()
        _add_to_history(algorithm, parameters, context)
        collect_garbage()
        self._task = _Task(algorithm, parameters, context, self._messages)
        self._task.executed.connect(self._finish)
        QgsApplication.taskManager().addTask(self._task)

    def abandon(self) -> None:
        """Cancel the run in silence, and wait for it."""
        self.blockSignals(True)
        task = self._task
        if task is not None:
            task.cancel()
            task.waitForFinished(_CANCEL_TIMEOUT_MS)

    def _finish(self, succeeded: bool, results: dict[str, Any]) -> None:
        self._task = None
        if succeeded:
            self.saved.emit(results["OUTPUT"], self._messages.warnings)
        else:
            self.failed.emit(" ".join(self._messages.errors) or "Saving was cancelled.")


def _add_to_history(
    algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
) -> None:
    """Make the entry that an algorithm's dialog makes."""
    python_command = algorithm.asPythonCommand(parameters, context)
    if not hasattr(QgsGui, "historyProviderRegistry"):  # before QGIS 3.24
        from processing.core.ProcessingLog import ProcessingLog

        ProcessingLog.addToLog(python_command)
        return
    details = {
        "algorithm_id": algorithm.id(),
        "python_command": python_command,
        "parameters": algorithm.asMap(parameters, context),
    }
    process_command, is_possible = algorithm.asQgisProcessCommand(parameters, context)
    if is_possible:
        details["process_command"] = process_command
    QgsGui.historyProviderRegistry().addEntry("processing", details)
