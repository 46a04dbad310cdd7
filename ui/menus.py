"""The explorer's View and Export menus."""

from __future__ import annotations

from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QFileDialog, QMenu, QWidget

from .panel import Panel, open_dialog
from .views import VIEWS, Views


class ViewMenu(QMenu):
    """Emits `view_chosen` with the name of a view, or with "" to go back to the earlier CRS."""

    view_chosen = pyqtSignal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._view_actions = {}
        for name in VIEWS:
            action = self.addAction(name)
            action.setCheckable(True)
            action.triggered.connect(lambda _=False, name=name: self.view_chosen.emit(name))
            self._view_actions[name] = action
        self.addSeparator()
        self._back_action = self.addAction("Back to the earlier CRS")
        self._back_action.triggered.connect(lambda: self.view_chosen.emit(""))

    def check_view(self, current_name: str) -> None:
        """Put the tick on the current view. Its name is empty if there is none."""
        for name, action in self._view_actions.items():
            action.setChecked(name == current_name)
        self._back_action.setEnabled(bool(current_name))


class ExportMenu(QMenu):
    """Exports the map or the plot of the explorer's current panel.

    The modules that draw are imported at the first export, not when the explorer opens.
    """

    def __init__(self, parent: QWidget, iface: QgisInterface, views: Views) -> None:
        super().__init__(parent)
        self._iface = iface
        self._views = views
        self._panel: Panel | None = None
        self.addAction("Map sheet as PDF, SVG or PNG…", self._open_map_sheet_dialog)
        self.addAction("Map sheet as a print layout", self._open_print_layout)
        self.addAction("Plot as PNG, SVG or CSV…", self._export_plot)

    def set_panel(self, panel: Panel | None) -> None:
        """Export from this panel from now on. With None, the entries are disabled."""
        self._panel = panel
        for action in self.actions():
            action.setEnabled(panel is not None)

    def _open_map_sheet_dialog(self) -> None:
        from .layout import sheet_parameters

        if self._panel is None:
            return
        layer = self._panel.layer
        parameters = sheet_parameters(layer, self._views.name)
        open_dialog("mapsheet", {"INPUT": layer, **parameters})

    def _open_print_layout(self) -> None:
        from .layout import add_layout

        panel = self._panel
        if panel is None:
            return
        with panel.showing_errors():
            layout, folder = add_layout(panel.layer, self._views.name)
            panel.status.setText(f"The layout's layers are saved in {folder}.")
            self._iface.openLayoutDesigner(layout)

    def _export_plot(self) -> None:
        panel = self._panel
        if panel is None or panel.plot_to_export.empty:
            self._iface.messageBar().pushInfo("Teleconnect", "Click the map first, to get a plot.")
            return
        plot = panel.plot_to_export
        dialog = _plot_file_dialog(self.parentWidget())
        if dialog.exec():
            with panel.showing_errors():
                plot.export(dialog.selectedFiles()[0])
        dialog.deleteLater()


def _plot_file_dialog(parent: QWidget) -> QFileDialog:
    """A dialog that asks where to save a plot, and adds the suffix of the chosen format."""
    from .plot import FORMATS

    suffix_by_filter = {f"{name} (*{suffix})": suffix for suffix, name in FORMATS.items()}
    dialog = QFileDialog(parent, "Export the plot", "", ";;".join(suffix_by_filter))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(".png")
    dialog.filterSelected.connect(lambda text: dialog.setDefaultSuffix(suffix_by_filter[text]))
    return dialog
