"""The explorer's panels: preparing the one for a layer, and keeping the latest few."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from qgis.core import QgsApplication, QgsMapLayer
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtWidgets import QStackedWidget

from ..results.exploring import ReadyStack
from ..results.provenance import Provenance
from ..results.sidecar import ModesView, RulesView, SomView
from .debounced import collect_garbage
from .overlay import Overlay
from .panel import Panel
from .preparation import PreparationTask
from .standins import modified_time
from .subjects import Subject, source_of

_MAX_PANELS = 3  # each stack's panel holds the stack, so that going back to it is instant
_TASK_TIMEOUT_MS = 5000  # how long unloading waits for a cancelled preparation


class _LayerState(NamedTuple):
    """All that a layer's preparation depends on. If any of it changes, it is prepared again."""

    layer_id: str
    modified_time: float
    source: str

    @classmethod
    def of(cls, layer: QgsMapLayer) -> _LayerState:
        """The present state of a layer. Renaming the layer does not change it."""
        unnamed_source = replace(source_of(layer), name="")
        return cls(layer.id(), modified_time(layer), repr(unnamed_source))


class PreparedPanels(QObject):
    """Prepares the layer that is explored in a task, and adds its panel to some `pages`.

    prepared: emitted when the task ends, with the reason if there is no panel, or else with "".
    """

    prepared = pyqtSignal(str)

    def __init__(self, pages: QStackedWidget, overlay: Overlay) -> None:
        super().__init__(pages)
        self._pages = pages
        self._overlay = overlay
        self._panels: dict[_LayerState, Panel] = {}  # the oldest first
        self._state: _LayerState | None = None
        self._tasks: list[PreparationTask] = []  # Python must hold a task for as long as it runs

    @property
    def layer_id(self) -> str:
        """That of the layer that is being explored or prepared. It is empty if there is none."""
        return "" if self._state is None else self._state.layer_id

    @property
    def current(self) -> Panel | None:
        """The panel of that layer, once it has been prepared."""
        return None if self._state is None else self._panels.get(self._state)

    def is_exploring(self, layer: QgsMapLayer) -> bool:
        """Whether this is the layer that is being explored, and it has not changed since."""
        return _LayerState.of(layer) == self._state

    def explore(self, layer: QgsMapLayer | None) -> None:
        """Turn to a layer, or to none. It is prepared unless its panel has been kept."""
        self._abandon_tasks()
        self._state = None if layer is None else _LayerState.of(layer)
        if self._state is None or self._state in self._panels:
            return
        collect_garbage()
        receive = partial(self._receive, self._state)
        task = PreparationTask(source_of(layer), receive)
        self._tasks.append(task)
        QgsApplication.taskManager().addTask(task)

    def forget(self, layer_ids: Collection[str]) -> None:
        """Close the panels of removed layers, and with them their files."""
        if self.layer_id in layer_ids:
            self.explore(None)
        for state in list(self._panels):
            if state.layer_id in layer_ids:
                self._close(state)

    def shut_down(self) -> None:
        """Stop all work, and close every panel."""
        self.explore(None)
        for task in self._tasks:
            task.waitForFinished(_TASK_TIMEOUT_MS)
        for state in list(self._panels):
            self._close(state)

    def _receive(self, state: _LayerState, outcome: Subject | str) -> None:
        if isinstance(outcome, str):
            self.prepared.emit(outcome)
            return
        panel_class = _panel_class(outcome)
        panel = panel_class(state.layer_id, outcome, self._overlay)
        self._panels[state] = panel
        self._pages.addWidget(panel)
        for old_state in list(self._panels)[:-_MAX_PANELS]:
            self._close(old_state)
        self.prepared.emit("")

    def _abandon_tasks(self) -> None:
        # The task manager deletes a task that has finished, and any call on it would then fail.
        self._tasks = [task for task in self._tasks if not sip.isdeleted(task)]
        for task in self._tasks:
            task.abandon()

    def _close(self, state: _LayerState) -> None:
        panel = self._panels.pop(state)
        self._pages.removeWidget(panel)
        panel.release()


def _panel_class(subject: Subject) -> type[Panel]:
    """The panel that suits a subject. The panels need matplotlib, so they are imported late."""
    from .modes_panel import ModesPanel
    from .result_panel import ResultPanel
    from .rules_panel import RulesPanel
    from .som_panel import SomPanel
    from .stack_panel import StackPanel

    panel_by_content = {
        ReadyStack: StackPanel,
        ModesView: ModesPanel,
        SomView: SomPanel,
        RulesView: RulesPanel,
        Provenance: ResultPanel,
    }
    return panel_by_content[type(subject.content)]
