"""The explorer's View and Export menus."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingException, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QApplication, QMenu, QWidget

from ..algorithms.framework.messages import as_messages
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
        self._plot_action = self.addAction("Plot as PNG, SVG or CSV…", self._export_plot)
        self.aboutToShow.connect(self._enable_entries)

    def set_panel(self, panel: Panel | None) -> None:
        """Export from this panel from now on. With None, only a vector layer can be exported."""
        self._panel = panel
        self._enable_entries()

    def shut_down(self) -> None:
        """Stop the previews' work and delete them, before the explorer is deleted."""
        for preview in list(self.previews):
            self._delete(preview)

    def _delete(self, preview: SheetPreview) -> None:
        self.previews.remove(preview)
        preview.shut_down()
        sip.delete(preview)

    def _selected_shapes(self) -> QgsVectorLayer | None:
        layer = self._iface.activeLayer()
        return layer if isinstance(layer, QgsVectorLayer) and layer.isSpatial() else None

    def _enable_entries(self) -> None:
        has_map = self._panel is not None or self._selected_shapes() is not None
        for action in self.actions():
            action.setEnabled(has_map)
        self._plot_action.setEnabled(self._panel is not None)

    def _sheet_parameters(self) -> dict[str, Any]:
        """Those of the panel's map, or without a panel those of the selected vector layer."""
        from .export.on_screen import parameters_of_layer, parameters_of_panel

        view = "" if self._views.is_automatic else self._views.name
        canvas = self._iface.mapCanvas().mapSettings()
        if self._panel is None:
            return parameters_of_layer(self._iface.activeLayer(), view, canvas)
        return parameters_of_panel(self._panel, view, canvas)

    @contextmanager
    def _working(self) -> Iterator[None]:
        """Show the busy pointer, and then any error that the user can put right."""
        QApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
        try:
            with as_messages():
                yield
        except QgsProcessingException as error:
            self._iface.messageBar().pushWarning("Teleconnect", escape(str(error)))
        finally:
            QApplication.restoreOverrideCursor()

    def _open_preview(self) -> None:
        from .export.preview import SheetPreview

        for preview in list(self.previews):
            if preview.isHidden() and not preview.is_saving:
                self._delete(preview)
        with self._working():
            preview = SheetPreview(self._iface.mainWindow(), self._sheet_parameters())
            preview.layout_added.connect(self._iface.openLayoutDesigner)
            self.previews.append(preview)
            preview.show()

    def _open_print_layout(self) -> None:
        from .export.request import ParameterReader, sheet_of
        from .layout import add_layout

        with self._working():
            values = ParameterReader().read(self._sheet_parameters())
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
