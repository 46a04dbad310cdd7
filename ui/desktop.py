"""The plugin's menu entries, toolbar button and settings page."""

from __future__ import annotations

import os
from functools import partial
from typing import Any

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm
from qgis.gui import QgisInterface, QgsModelDesignerDialog
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QMenu

from ..algorithms import provider
from ..algorithms.framework import grouping, settings
from ..core.runtime.workspace import DEFAULT_BUDGET_MB
from .legends import Legends
from .views import Views


class Desktop:
    def __init__(self, iface: QgisInterface) -> None:
        self._iface = iface
        self.dock: Any = None
        icon = QIcon(settings.ICON)
        self._menu = QMenu(provider.NAME, iface.mainWindow())
        self._menu.setObjectName("TeleconnectMenu")
        self._menu.setIcon(icon)
        self.action = self._menu.addAction(icon, "Teleconnect Explorer")
        self.action.setCheckable(True)
        self.action.triggered.connect(self._show_explorer)
        models = self._menu.addMenu("Open Example Model in the Model Designer")
        for model in QgsApplication.processingRegistry().providerById(provider.ID).algorithms():
            if isinstance(model, QgsProcessingModelAlgorithm):
                models.addAction(model.name()).triggered.connect(
                    partial(self.open_model, model.id())
                )
        iface.rasterMenu().addMenu(self._menu)
        iface.addToolBarIcon(self.action)
        _add_settings(icon)
        self._legends = Legends(iface)
        grouping.SELECTORS.append(iface.setActiveLayer)
        self.views = Views(iface)

    def _show_explorer(self, shown: bool) -> None:
        if self.dock is None:
            from .dock import Explorer

            self.dock = Explorer(self._iface, self.views)
            self._iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
            self.dock.openedStateChanged.connect(self.action.setChecked)
        self.dock.setUserVisible(shown)

    @staticmethod
    def open_model(algorithm_id: str, *_: object) -> Any:
        """A copy, so that saving it never overwrites the plugin's own."""
        model = QgsApplication.processingRegistry().createAlgorithmById(algorithm_id)
        model.setSourceFilePath("")
        dialog = _designer(model)
        dialog.show()
        return dialog

    def remove(self) -> None:
        if self.dock is not None:
            self.dock.shut_down()
            self._iface.removeDockWidget(self.dock)
            sip.delete(self.dock)
        self._iface.removeToolBarIcon(self.action)
        self._iface.rasterMenu().removeAction(self._menu.menuAction())
        sip.delete(self._menu)
        _remove_settings()
        grouping.SELECTORS.clear()
        self._legends.remove()
        sip.delete(self._legends)
        self.views.remove()
        sip.delete(self.views)


def _designer(model: QgsProcessingModelAlgorithm) -> Any:
    try:  # first, since QgsModelDesignerDialog is abstract until QGIS 4 completes it
        from processing.modeler.ModelerDialog import ModelerDialog
    except ImportError:
        dialog = QgsModelDesignerDialog()
        sip.transferto(dialog, None)  # it deletes itself on closing; Python must not do so sooner
        dialog.setModel(model)
        return dialog
    return ModelerDialog.create(model)


def _add_settings(icon: QIcon) -> None:
    from processing.core.ProcessingConfig import ProcessingConfig, Setting

    def existing_file(path: str) -> None:
        if path and not os.path.isfile(path):
            raise ValueError(f"There is no file {path}.")

    ProcessingConfig.settingIcons[provider.NAME] = icon
    for name, label, default, options in (
        (settings.MEMORY, "Memory budget (MB)", DEFAULT_BUDGET_MB, {"valuetype": Setting.INT}),
        (
            settings.PYTHON,
            "Python with TensorFlow",
            "",
            {"valuetype": Setting.FILE, "validator": existing_file},
        ),
    ):
        setting = Setting(provider.NAME, name, label, default, **options)
        setting.read()
        ProcessingConfig.addSetting(setting)


def _remove_settings() -> None:
    from processing.core.ProcessingConfig import ProcessingConfig

    ProcessingConfig.settingIcons.pop(provider.NAME, None)
    for name in (settings.MEMORY, settings.PYTHON):
        ProcessingConfig.settings.pop(name, None)
