"""The explorer's View and Export menus."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QMenu, QWidget

from .export.file_dialogs import ask_for_path
from .panel import Panel
from .views import VIEWS, Views

if TYPE_CHECKING:
    from .export.preview import SheetPreview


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

    previews: the windows that preview a sheet, the newest last.
    """

    def __init__(self, parent: QWidget, iface: QgisInterface, views: Views) -> None:
        super().__init__(parent)
        self._iface = iface
        self._views = views
        self._panel: Panel | None = None
        self.previews: list[SheetPreview] = []
        self.addAction("Map sheet as PDF, SVG or PNG…", self._open_preview)
        self.addAction("Map sheet as a print layout", self._open_print_layout)
        self.addAction("Plot as PNG, SVG or CSV…", self._export_plot)

    def set_panel(self, panel: Panel | None) -> None:
        """Export from this panel from now on. With None, the entries are disabled."""
        self._panel = panel
        for action in self.actions():
            action.setEnabled(panel is not None)

    def shut_down(self) -> None:
        """Stop the previews' work and delete them, before the explorer is deleted."""
        for preview in list(self.previews):
            self._delete(preview)

    def _delete(self, preview: SheetPreview) -> None:
        self.previews.remove(preview)
        preview.shut_down()
        sip.delete(preview)

    def _open_preview(self) -> None:
        from .export.preview import SheetPreview
        from .export.request import parameters_on_screen

        panel = self._panel
        if panel is None:
            return
        for preview in list(self.previews):
            if preview.isHidden() and not preview.is_saving:
                self._delete(preview)
        with panel.showing_errors():
            parameters = parameters_on_screen(panel, self._views.name)
            preview = SheetPreview(self._iface.mainWindow(), parameters)
            preview.layout_added.connect(self._iface.openLayoutDesigner)
            self.previews.append(preview)
            preview.show()

    def _open_print_layout(self) -> None:
        from .export.request import ParameterReader, parameters_on_screen, sheet_of
        from .layout import add_layout

        panel = self._panel
        if panel is None:
            return
        with panel.showing_errors():
            values = ParameterReader().read(parameters_on_screen(panel, self._views.name))
            layout = add_layout(sheet_of(values), values["SIZE"])
            self._iface.openLayoutDesigner(layout)

    def _export_plot(self) -> None:
        from .plot import FORMATS

        panel = self._panel
        if panel is None or panel.plot_to_export.empty:
            self._iface.messageBar().pushInfo("Teleconnect", "Click the map first, to get a plot.")
            return
        plot = panel.plot_to_export
        path = ask_for_path(self.parentWidget(), "Export the plot", FORMATS)
        if path:
            with panel.showing_errors():
                plot.export(path)
