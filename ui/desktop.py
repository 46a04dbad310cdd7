"""What the plugin adds to the QGIS desktop: its menu, toolbar button, dock and settings."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING, Any

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm
from qgis.gui import QgisInterface, QgsModelDesignerDialog
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QMenu

from ..algorithms import provider
from ..algorithms.framework import settings
from ..core.runtime.workspace import DEFAULT_BUDGET_MB
from .dialog_inputs import DialogInputs
from .dock_place import add_to_window
from .framing import Framing
from .index_layers import IndexFiles
from .layout_storage import LayoutCleaner
from .legends import Legends
from .runs.runs import Runs
from .views import Views

if TYPE_CHECKING:
    from .dock import Explorer


class Desktop:
    """Adds the plugin's interface to QGIS when it is made, and takes it away in `remove`.

    action: the menu entry and toolbar button that show and hide the explorer.
    dock: the explorer. It is None until it is first opened.
    runs: the project's results, which are followed whether or not the explorer is open.
    framing: brings the result that is shown into view, in one piece.
    """

    def __init__(self, iface: QgisInterface) -> None:
        self._iface = iface
        self.dock: Explorer | None = None
        icon = QIcon(settings.ICON)
        self._menu = QMenu(provider.NAME, iface.mainWindow())
        self._menu.setObjectName("TeleconnectMenu")
        self._menu.setIcon(icon)
        self.action = self._menu.addAction(icon, "Teleconnect Explorer")
        self.action.setCheckable(True)
        self.action.triggered.connect(self._set_explorer_visible)
        self._add_example_models()
        iface.rasterMenu().addMenu(self._menu)
        iface.addToolBarIcon(self.action)
        _add_settings(icon)
        self._legends = Legends(iface)
        self._index_files = IndexFiles(iface)
        self._dialog_inputs = DialogInputs(iface)
        self._layout_cleaner = LayoutCleaner()
        self.views = Views(iface)
        self.runs = Runs(iface)
        self.framing = Framing(iface, self.views)
        self.runs.layer_shown.connect(self.framing.bring_into_view)
        self.runs.stack_shown.connect(self.framing.keep_in_view)
        iface.addToolBarIcon(self.framing.action)

    def _add_example_models(self) -> None:
        submenu = self._menu.addMenu("Open Example Model in the Model Designer")
        registry = QgsApplication.processingRegistry()
        for algorithm in registry.providerById(provider.ID).algorithms():
            if isinstance(algorithm, QgsProcessingModelAlgorithm):
                action = submenu.addAction(algorithm.name())
                action.triggered.connect(partial(self.open_model, algorithm.id()))

    def _set_explorer_visible(self, visible: bool) -> None:
        if self.dock is None:
            from .dock import Explorer  # only when it is needed, so that QGIS starts sooner

            self.dock = Explorer(self._iface, self.framing, self.runs)
            add_to_window(self._iface, self.dock)
            self.dock.openedStateChanged.connect(self.action.setChecked)
        self.dock.setUserVisible(visible)

    @staticmethod
    def open_model(algorithm_id: str, *_: object) -> Any:
        """Open an example model in the model designer, and return that dialog.

        The model is a copy without a file, so that saving it never overwrites the plugin's.
        """
        model = QgsApplication.processingRegistry().createAlgorithmById(algorithm_id)
        model.setSourceFilePath("")
        dialog = _model_designer(model)
        dialog.show()
        return dialog

    def remove(self) -> None:
        """Take everything out of QGIS again, when the plugin is unloaded.

        Qt objects are deleted at once, so that no signal can reach the unloaded code. The dock
        goes before the menu and the views, as it is connected to both.
        """
        if self.dock is not None:
            self.dock.shut_down()
            self._iface.removeDockWidget(self.dock)
            sip.delete(self.dock)
        self._iface.removeToolBarIcon(self.action)
        self._iface.rasterMenu().removeAction(self._menu.menuAction())
        sip.delete(self._menu)
        _remove_settings()
        self._iface.removeToolBarIcon(self.framing.action)
        self.framing.notices.clear()
        sip.delete(self.framing)
        self.runs.shut_down()
        sip.delete(self.runs)
        sip.delete(self._layout_cleaner)
        self._dialog_inputs.remove()
        self._index_files.remove()
        self._legends.remove()
        sip.delete(self._legends)
        self.views.remove()
        sip.delete(self.views)


def _model_designer(model: QgsProcessingModelAlgorithm) -> Any:
    """Make the model designer's dialog.

    Processing's class is tried first, as QgsModelDesignerDialog is abstract before QGIS 4.
    """
    try:
        from processing.modeler.ModelerDialog import ModelerDialog
    except ImportError:
        dialog = QgsModelDesignerDialog()
        sip.transferto(dialog, None)  # it deletes itself on closing; Python must not do so sooner
        dialog.setModel(model)
        return dialog
    return ModelerDialog.create(model)


def _add_settings(icon: QIcon) -> None:
    """Add the plugin's group to Processing's options, with the values that the user has saved."""
    from processing.core.ProcessingConfig import ProcessingConfig, Setting

    ProcessingConfig.settingIcons[provider.NAME] = icon
    memory_budget = Setting(
        provider.NAME,
        settings.MEMORY,
        "Memory budget (MB)",
        DEFAULT_BUDGET_MB,
        valuetype=Setting.INT,
    )
    tensorflow_python = Setting(
        provider.NAME,
        settings.PYTHON,
        "Python with TensorFlow",
        "",
        valuetype=Setting.FILE,
        validator=_refuse_missing_file,
    )
    for setting in (memory_budget, tensorflow_python):
        setting.read()
        ProcessingConfig.addSetting(setting)


def _refuse_missing_file(path: str) -> None:
    if path and not os.path.isfile(path):
        raise ValueError(f"There is no file {path}.")


def _remove_settings() -> None:
    from processing.core.ProcessingConfig import ProcessingConfig

    ProcessingConfig.settingIcons.pop(provider.NAME, None)
    for name in (settings.MEMORY, settings.PYTHON):
        ProcessingConfig.settings.pop(name, None)
