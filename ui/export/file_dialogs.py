"""Asking where to save."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from qgis.core import QgsProject, QgsSettings
from qgis.PyQt.QtWidgets import QFileDialog, QWidget

_FOLDER_SETTING = "teleconnect/export_folder"


def ask_for_path(parent: QWidget, title: str, formats: Mapping[str, str], stem: str = "") -> str:
    """The path that the user chooses, or nothing. Without a suffix, it gets that of its format.

    formats: the name of each format by its suffix, such as '.png'. The first is the default.
    stem: the name to offer, without a suffix.
    """
    suffix_by_filter = {f"{name} (*{suffix})": suffix for suffix, name in formats.items()}
    settings = QgsSettings()
    folder = QgsProject.instance().absolutePath() or str(Path.home())
    folder = settings.value(_FOLDER_SETTING, folder)
    dialog = QFileDialog(parent, title, folder, ";;".join(suffix_by_filter))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(formats)))
    dialog.selectFile(stem)
    dialog.filterSelected.connect(lambda text: dialog.setDefaultSuffix(suffix_by_filter[text]))
    path = str(dialog.selectedFiles()[0]) if dialog.exec() else ""
    dialog.deleteLater()
    if path:
        settings.setValue(_FOLDER_SETTING, str(Path(path).parent))
    return path
