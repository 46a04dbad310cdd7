"""Bringing a result into view in one piece: choosing the view for it, and zooming to it."""

from __future__ import annotations

from functools import partial

from qgis.core import (
    QgsApplication,
    QgsLayoutItemMap,
    QgsMapLayer,
    QgsMeshLayer,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject, pyqtSlot
from qgis.PyQt.QtWidgets import QAction

from ..algorithms.framework.result_inputs import is_result_map
from .debounced import single_shot_timer
from .footprints import Footprint
from .runs.notices import Notices
from .runs.tree import is_data
from .standins import in_degrees, is_our_shapes, needs_stand_in
from .subjects import SHEET_PROPERTY, layer_to_explore, metadata_of
from .views import ATLANTIC, EQUAL_EARTH, NORTH_POLAR, PACIFIC, SOUTH_POLAR, VIEWS, Views

TOPIC = "view"  # of the message in QGIS's bar
_EARLIER_CRS = ""  # in place of a view's name
_MARGIN = 1.06  # the canvas's extent over the result's
_MESSAGE_BAR_PIXELS = 44  # it lies over the top of the canvas
_LEAST_SHARE = 0.02  # of the canvas; a stack that covers less is a speck, or is out of view
_CENTRES = {
    PACIFIC: "the Pacific",
    ATLANTIC: "the Atlantic",
    EQUAL_EARTH: "the Pacific",
    NORTH_POLAR: "the North Pole",
    SOUTH_POLAR: "the South Pole",
}


class Framing(QObject):
    """Shows a layer whole. It changes the view unasked if that can do no harm, and else offers to.

    action: centres the map on the Pacific, or in a view goes back to the earlier CRS.
    notices: has the message that offers a view, or offers to undo it, under `TOPIC`.
    """

    def __init__(self, iface: QgisInterface, views: Views) -> None:
        super().__init__()
        self.views = views
        self.notices = Notices(iface, self)
        self.action = QAction(self)
        self.action.triggered.connect(self._toggle_view)
        self._iface = iface
        self._layer_id = ""  # of the layer that was last brought into view
        self._view_name = views.name
        self._timer = single_shot_timer(self, self._frame_layer)
        self._stack_timer = single_shot_timer(self, self._frame_stack)
        self._removal_timer = single_shot_timer(self, self._follow_removal)
        views.changed.connect(self._follow_view)
        views.layer_appeared.connect(self._make_way_for)
        QgsProject.instance().cleared.connect(self._withdraw_message)
        QgsProject.instance().layersRemoved.connect(self._follow_removal_soon)
        QgsProject.instance().layerTreeRoot().visibilityChanged.connect(self._follow_removal_soon)
        self._follow_view()

    def bring_into_view(self, layer: QgsMapLayer) -> None:
        """Show a layer in one piece, and zoom to it.

        This waits for the event loop, in which QGIS gives a new project its CRS and its extent.
        """
        self._layer_id = layer.id()
        self._stack_timer.stop()
        self._timer.start(0)

    def keep_in_view(self, layer: QgsMapLayer) -> None:
        """Bring a stack or a mesh into view if it can hardly be seen, and else leave the zoom."""
        self._layer_id = layer.id()
        self._timer.stop()
        self._stack_timer.start(0)

    def choose(self, name: str) -> None:
        """Take the user's choice of a view, or with no name of the earlier CRS, and zoom anew."""
        layer = self._layer_on_view()
        self._withdraw_message()
        self.views.choose(name)
        self._zoom_to(None if layer is None else Footprint.of(layer))
        if layer is not None and self._loses_mesh(layer):
            self._offer_to_leave_view(layer)

    def _layer_on_view(self) -> QgsMapLayer | None:
        """The selected layer, or the one last shown, or the uppermost result or stack."""
        project = QgsProject.instance()
        drawn = [layer for layer in project.layerTreeRoot().checkedLayers() if layer.isSpatial()]
        selected = self._iface.activeLayer()
        candidates = [layer_to_explore(selected), project.mapLayer(self._layer_id)]
        candidates += [*filter(is_data, drawn), selected]
        return next((layer for layer in candidates if layer is not None and layer in drawn), None)

    # Choosing the view

    def _frame_layer(self) -> None:
        layer = QgsProject.instance().mapLayer(self._layer_id)
        footprint = None if layer is None else Footprint.of(layer)
        if footprint is None:
            return
        self._withdraw_message()
        name = self._view_for(footprint)
        if name != self.views.name:
            self._turn_to_view(name, footprint)
        self._zoom_to(footprint)

    def _frame_stack(self) -> None:
        layer = QgsProject.instance().mapLayer(self._layer_id)
        footprint = None if layer is None else Footprint.of(layer)
        if footprint is None:
            return
        self._withdraw_message()  # it was about another layer
        if self._loses_mesh(layer):
            self._offer_to_leave_view(layer)
            return
        canvas_extent = self._iface.mapCanvas().extent()
        part_in_view = self._extent_of(footprint).intersect(canvas_extent)
        if part_in_view.area() >= _LEAST_SHARE * canvas_extent.area():
            return
        if isinstance(layer, QgsMeshLayer):  # no view would show more of it
            self._zoom_to(footprint)
        else:
            self._frame_layer()

    def _loses_mesh(self, layer: QgsMapLayer) -> bool:
        """Whether a layer is a mesh that QGIS leaves out of the view, in whole or past 180°."""
        if not isinstance(layer, QgsMeshLayer) or not self.views.name or self.views.is_automatic:
            return False
        return not layer.crs().isValid() or (in_degrees(layer) and layer.extent().xMaximum() > 180)

    def _offer_to_leave_view(self, mesh: QgsMeshLayer) -> None:
        self._layer_id = mesh.id()
        leave = partial(self.choose, _EARLIER_CRS)
        self.notices.offer(TOPIC, "This view cannot draw a mesh layer.", "Undo view", leave, True)

    def _turn_to_view(self, name: str, footprint: Footprint) -> None:
        if name == _EARLIER_CRS and self.views.is_automatic:
            self.views.choose(name, automatic=True)
        elif self._may_change_view(footprint):
            self._change_view(name)
        else:
            self._offer_view(name, footprint)

    def _view_for(self, footprint: Footprint) -> str:
        """The user's own choice stays if it will do. Ours lasts only as long as it is needed."""
        views = self.views
        if footprint.frame is None:
            return _EARLIER_CRS if views.is_automatic else views.name
        if views.projection and not views.is_automatic and footprint.is_whole_on(views.projection):
            return views.name
        crs = views.earlier_crs
        if footprint.is_whole_in(crs) and not footprint.is_foreign_to(crs):
            return _EARLIER_CRS
        return best_view(footprint)

    def _may_change_view(self, footprint: Footprint) -> bool:
        views = self.views
        if views.was_undone or _has_work_tied_to_crs():
            return False
        if views.projection is None:
            return _is_crs_incidental() and all(map(_is_safe_in_view, _spatial_layers()))
        # The user's layers are in a view already. One that they chose stays if nothing is lost.
        return views.is_automatic or not footprint.is_all_on(views.projection)

    def _change_view(self, name: str) -> None:
        users_choice = _EARLIER_CRS if self.views.is_automatic else self.views.name
        self.views.choose(name, automatic=True)
        text = f"The CRS is now '{name}'." if name else "The earlier CRS is back."
        self.notices.offer(TOPIC, text, "Undo", partial(self.choose, users_choice))

    def _offer_view(self, name: str, footprint: Footprint) -> None:
        text = "In this CRS the map is not whole."
        label = f"Centre on {_CENTRES[name]}" if name else "Back to the earlier CRS"
        if not self.views.name and footprint.is_foreign_to(self.views.earlier_crs):
            text = "This CRS is made for another part of the world."
            label = "Use one that suits the map"
        self.notices.offer(TOPIC, text, label, partial(self.choose, name), urgent=True)

    @pyqtSlot(QgsMapLayer)
    def _make_way_for(self, layer: QgsMapLayer) -> None:
        """A view that the user did not ask for must not hide a stack that they add or switch on."""
        projection = self.views.projection
        if projection is None or not self.views.is_automatic or not is_data(layer):
            return
        if is_result_map(metadata_of(layer)):
            return
        footprint = Footprint.of(layer)
        is_mesh = isinstance(layer, QgsMeshLayer)  # which no view can redraw
        if is_mesh or (footprint is not None and not footprint.is_all_on(projection)):
            self.views.choose(_EARLIER_CRS, automatic=True)
            self._zoom_to(footprint)

    def _zoom_to(self, footprint: Footprint | None) -> None:
        """Zoom to what the canvas draws of a footprint, or failing that to the entire map."""
        canvas = self._iface.mapCanvas()
        projection = self.views.projection
        extent = QgsRectangle() if footprint is None else self._extent_of(footprint)
        if footprint is not None and len(footprint.x) == 1 and not extent.isNull():
            canvas.setCenter(extent.center())  # a lone point has no size to zoom to
        elif extent.width() > 0 or extent.height() > 0:
            canvas.setExtent(self._with_margins(extent))
        elif projection:
            canvas.setExtent(self._with_margins(projection.extent()))
        else:
            canvas.zoomToProjectExtent()
        canvas.refresh()

    def _extent_of(self, footprint: Footprint) -> QgsRectangle:
        projection = self.views.projection
        if projection:
            return footprint.extent_on(projection)
        return footprint.extent_in(QgsProject.instance().crs())

    def _with_margins(self, extent: QgsRectangle) -> QgsRectangle:
        """Leave a rim all round, and room for a message at the top."""
        least_side = max(extent.width(), extent.height()) / 100
        extent = extent.buffered(least_side)
        extent.scale(_MARGIN)
        share_of_bar = min(_MESSAGE_BAR_PIXELS / max(self._iface.mapCanvas().height(), 1), 0.2)
        extent.setYMaximum(extent.yMinimum() + extent.height() / (1 - share_of_bar))
        return extent

    # The button and the message

    def _toggle_view(self) -> None:
        self.choose(_EARLIER_CRS if self.views.name else PACIFIC)

    @pyqtSlot()
    def _follow_view(self) -> None:
        if self.views.name != self._view_name:
            self._view_name = self.views.name
            self._withdraw_message()
        if self.views.name:
            crs_name = self.views.earlier_crs.authid() or "none"
            texts = ("Undo view", f"Go back to the project's earlier CRS ({crs_name})")
            icon = "mActionUndo.svg"
        else:
            texts = ("Pacific", "Centre the map on the Pacific. It sets the project's CRS")
            icon = "mIconProjectionEnabled.svg"
        self.action.setText(texts[0])
        self.action.setToolTip(texts[1])
        self.action.setIcon(QgsApplication.getThemeIcon(icon))

    @pyqtSlot()
    def _follow_removal_soon(self) -> None:
        self._removal_timer.start(0)

    def _follow_removal(self) -> None:
        """An empty project leaves our view, as QGIS will give it the CRS of its next layer."""
        if self.views.is_automatic and not _spatial_layers():
            self.views.choose(_EARLIER_CRS, automatic=True)
        if not self._is_still_shown():
            self._withdraw_message()

    def _is_still_shown(self) -> bool:
        """Whether the layer that was last brought into view is drawn, or another on its grid."""
        project = QgsProject.instance()
        layer = project.mapLayer(self._layer_id)
        drawn = project.layerTreeRoot().checkedLayers()
        return layer is not None and any(other.extent() == layer.extent() for other in drawn)

    @pyqtSlot()
    def _withdraw_message(self) -> None:
        self.notices.clear()


def best_view(footprint: Footprint) -> str:
    """A cap's polar view, or else the first that does not cut it, or else the Pacific's."""
    if footprint.pole:
        return NORTH_POLAR if footprint.pole > 0 else SOUTH_POLAR
    for name in (PACIFIC, ATLANTIC, EQUAL_EARTH):
        if footprint.is_whole_on(VIEWS[name]):
            return name
    return PACIFIC


def _spatial_layers() -> list[QgsMapLayer]:
    layers = QgsProject.instance().mapLayers().values()
    return [layer for layer in layers if layer.isValid() and layer.isSpatial()]


def _is_crs_incidental() -> bool:
    """Whether the project has no CRS, or degrees, or the CRS that QGIS took from a stack."""
    crs = QgsProject.instance().crs()
    if not crs.isValid() or crs.isGeographic():
        return True
    return any(layer.crs() == crs for layer in _spatial_layers() if is_data(layer))


def _is_safe_in_view(layer: QgsMapLayer) -> bool:
    """Basemaps, lines and polygons are not: people draw, measure and print with those."""
    if layer.customProperty(SHEET_PROPERTY):
        return True
    if isinstance(layer, QgsMeshLayer):  # it ends the view when it is switched on again
        return layer not in QgsProject.instance().layerTreeRoot().checkedLayers()
    if isinstance(layer, QgsVectorLayer):
        is_points = layer.geometryType() == QgsWkbTypes.GeometryType.PointGeometry
        return is_our_shapes(layer) or (is_points and layer.crs().isValid())
    return isinstance(layer, QgsRasterLayer) and (is_data(layer) or needs_stand_in(layer))


def _has_work_tied_to_crs() -> bool:
    """Whether the project has edits under way, annotations, or a layout that follows its CRS."""
    project = QgsProject.instance()
    if any(layer.isEditable() for layer in _spatial_layers()):
        return True
    if project.annotationManager().annotations() or not project.mainAnnotationLayer().isEmpty():
        return True
    for layout in project.layoutManager().printLayouts():
        maps = [item for item in layout.items() if isinstance(item, QgsLayoutItemMap)]
        if not all(item.presetCrs().isValid() for item in maps):
            return True
    return False
