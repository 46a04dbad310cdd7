"""Keeping runs at the user's word, and offering to before temporary ones are lost."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from qgis.core import QgsFeature, QgsProject, QgsVectorLayer
from qgis.gui import QgisInterface, QgsApplicationExitBlockerInterface
from qgis.PyQt.QtCore import QElapsedTimer, QEventLoop, QObject, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QApplication, QMessageBox, QProgressDialog

from ...algorithms import provider
from ...core.errors import TeleconnectError
from ..debounced import single_shot_timer
from .keeping import keep_run, results_folder
from .ledger import Ledger
from .notices import Notices, quoted_names
from .run import Run

_PATIENCE_MS = 1000  # before a long copy shows its progress
_CANVAS_TURNS = 5  # of the event loop; the tree, the canvas and a view each wait for one


class Keeper(QObject):
    """Keeps runs, and speaks up when a project with temporary ones is saved or closed.

    Only on QGIS's exit does it ask a question. Elsewhere that would stop users' scripts, which
    save and close projects through the same signals.

    changed: emitted when runs have been kept, or the project has been saved.
    """

    changed = pyqtSignal()

    def __init__(
        self, iface: QgisInterface, ledger: Ledger, notices: Notices, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._iface = iface
        self._ledger = ledger
        self._notices = notices
        # By a temporary run's id: the project file in which it was last saved, and its title.
        self._unkept: dict[str, tuple[str, str]] = {}
        # By a layer's id: the rows that the saved project lacks, in case that is opened again.
        self._rows: dict[str, list[QgsFeature]] = {}
        self._timer = single_shot_timer(self, self._offer)
        self._exit_blocker = _ExitBlocker(self.may_exit)
        iface.registerApplicationExitBlocker(self._exit_blocker)
        QgsProject.instance().projectSaved.connect(self._on_saved)
        QgsProject.instance().cleared.connect(self._offer_soon)

    def shut_down(self) -> None:
        """Let QGIS exit without asking, as the plugin is unloaded."""
        self._iface.unregisterApplicationExitBlocker(self._exit_blocker)

    def temporary_runs(self) -> list[Run]:
        """The runs that closing QGIS would lose, in whole or in part."""
        return [run for run in self._ledger.runs if run.is_temporary]

    def keep(self, runs: Sequence[Run]) -> bool:
        """Keep runs, and save the project. Return whether all of that was done."""
        project = QgsProject.instance()
        if not project.fileName():
            self._save()  # which asks for the file
        if not project.fileName():
            self._notices.warn("Nothing was kept. Save the project first: results go beside it.")
            return False
        unkept_runs = [run for run in self._ledger.runs if not run.is_kept]
        failures = []
        with self._progress() as heartbeat:
            for run in runs:
                try:
                    if not run.is_kept:
                        keep_run(run, self._ledger, heartbeat)
                except TeleconnectError as error:
                    failures.append(str(error))
        self.changed.emit()
        _let_canvas_follow()
        kept_runs = [run for run in unkept_runs if run.is_kept]
        if kept_runs and not self._save():
            failures.append("The project was not saved. Save it, so that it finds its results.")
        if failures:
            self._notices.warn(failures[0])
        elif kept_runs:
            titles = quoted_names([run.title for run in kept_runs])
            self._notices.confirm(
                f"Kept, and the project is saved. In {results_folder().name}: {titles}."
            )
        return not failures

    def keep_temporary_runs(self) -> bool:
        """Keep all runs that need it, the oldest first."""
        return self.keep(self.temporary_runs()[::-1])

    def project_opened(self) -> None:
        """Give back their rows to the tables of runs that were saved in this session, unkept."""
        for layer in self._layers_in_memory():
            if layer.dataProvider().featureCount() == 0:
                layer.dataProvider().addFeatures(self._rows.get(layer.id(), []))
                layer.updateExtents()
        self._note_unkept()
        lost = [run.title for run in self._ledger.runs if run.is_lost]
        if lost:
            self._notices.warn(
                f"The files of {quoted_names(lost)} are gone. 'Edit and run again', in the "
                "explorer's list of results, has the values with which to make them again."
            )

    def may_exit(self) -> bool:
        """Ask what to do with temporary runs, if there are any. QGIS deletes them on exit."""
        titles = [run.title for run in self.temporary_runs()]
        if titles:
            answer = self._ask(_loss_words(titles), "Keep, and save the project")
            return self.keep_temporary_runs() if answer == "keep" else answer == "discard"
        for path, titles in self._closed_projects().items():
            text = f"The project {os.path.basename(path)} was closed. {_loss_words(titles)}"
            answer = self._ask(text, "Open it, and keep")
            if answer == "cancel" or (answer == "keep" and not self._reopen_and_keep(path)):
                return False
        return True

    def _ask(self, text: str, keep_label: str) -> str:
        """The answer is 'keep', 'discard' or 'cancel'."""
        box = QMessageBox(self._iface.mainWindow())
        box.setIcon(QMessageBox.Icon.Warning)
        box.setWindowTitle(provider.NAME)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(text)
        keep_button = box.addButton(keep_label, QMessageBox.ButtonRole.AcceptRole)
        discard_button = box.addButton(
            "Close without keeping", QMessageBox.ButtonRole.DestructiveRole
        )
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.setDefaultButton(keep_button)
        box.exec()
        answers = {keep_button: "keep", discard_button: "discard"}
        answer = answers.get(box.clickedButton(), "cancel")
        box.deleteLater()
        return answer

    def _save(self) -> bool:
        """Through QGIS's own action. After any other save, QGIS takes its file for a stranger's."""
        project = QgsProject.instance()
        project.setDirty(True)
        self._iface.actionSaveProject().trigger()
        return not project.isDirty()

    @contextmanager
    def _progress(self) -> Iterator[Callable[[], None]]:
        """Yield a function that keeps the window alive during a long copy, and can cancel it."""
        dialog = QProgressDialog("Keeping results…", "Cancel", 0, 0, self._iface.mainWindow())
        dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
        dialog.reset()  # or it would open by itself
        clock = QElapsedTimer()
        clock.start()

        def heartbeat() -> None:
            if clock.elapsed() > _PATIENCE_MS and not dialog.wasCanceled():
                dialog.show()
                QApplication.processEvents()
            if dialog.wasCanceled():
                raise TeleconnectError("Keeping was cancelled. Some results are still not kept.")

        try:
            yield heartbeat
        finally:
            dialog.hide()
            dialog.deleteLater()

    def _on_saved(self) -> None:
        self._note_unkept()
        for layer_id in self._ledger.layer_ids():
            self._rows.pop(layer_id, None)
        for layer in self._layers_in_memory():
            self._rows[layer.id()] = list(layer.dataProvider().getFeatures())
        self.changed.emit()

    def _layers_in_memory(self) -> list[QgsVectorLayer]:
        layers = [layer for run in self._ledger.runs for layer in run.layers]
        return [layer for layer in layers if layer.providerType() == "memory"]

    def _note_unkept(self) -> None:
        path = QgsProject.instance().fileName()
        self._unkept = {key: entry for key, entry in self._unkept.items() if entry[0] != path}
        for run in self._ledger.runs:
            self._unkept.pop(run.id, None)
            if run.is_temporary:
                self._unkept[run.id] = (path, run.title)
        self._offer_soon()

    def _closed_projects(self) -> dict[str, list[str]]:
        """The titles of the temporary runs of saved projects that have been closed, by file."""
        current_path = QgsProject.instance().fileName()
        titles: dict[str, list[str]] = {}
        for path, title in self._unkept.values():
            if path != current_path and os.path.exists(path):
                titles.setdefault(path, []).append(title)
        return titles

    def _offer_soon(self) -> None:
        """QGIS reports a save before it has finished it, and a closing before any opening."""
        self._timer.start(0)

    def _offer(self) -> None:
        self._notices.clear("unkept")
        titles = [run.title for run in self.temporary_runs()]
        if titles:
            text = _loss_words(titles)
            label = "Keep all"
            self._notices.offer("unkept", text, label, self.keep_temporary_runs, urgent=True)
            return
        for path, titles in self._closed_projects().items():
            text = f"{os.path.basename(path)} has results that are not kept. {_loss_words(titles)}"
            reopen = partial(self._reopen_and_keep, path)
            self._notices.offer("unkept", text, "Open it, and keep", reopen, urgent=True)

    def _reopen_and_keep(self, path: str) -> bool:
        if not self._iface.newProject(True):  # which asks whether to save the present one
            return False
        return bool(self._iface.addProject(path)) and self.keep_temporary_runs()


class _ExitBlocker(QgsApplicationExitBlockerInterface):
    def __init__(self, may_exit: Callable[[], bool]) -> None:
        super().__init__()
        self._may_exit = may_exit

    def allowExit(self) -> bool:
        return self._may_exit()


def _let_canvas_follow() -> None:
    """The canvas takes up new sources a little later, which would mark a saved project changed."""
    for _ in range(_CANVAS_TURNS):
        loop = QEventLoop()
        QTimer.singleShot(1, loop.quit)
        loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)


def _loss_words(titles: Sequence[str]) -> str:
    count = "1 temporary result" if len(titles) == 1 else f"{len(titles)} temporary results"
    return f"{count} will be lost when QGIS closes: {quoted_names(titles)}."
