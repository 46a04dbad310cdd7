"""The project's runs on the desktop: each in its group, and one of them shown alone."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from qgis.core import QgsLayerTreeLayer, QgsLayerTreeNode, QgsMapLayer, QgsProject, QgsRasterLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject, pyqtSignal, pyqtSlot

from ...algorithms.framework.grouping import Group, arrivals
from ..debounced import single_shot_timer
from . import companions, storage, switching, tree
from .intake import mark_if_analysis
from .keeper import Keeper
from .ledger import Ledger
from .naming import name_apart
from .new_layers import arrange_in_group, set_output
from .notices import Notices, quoted_names
from .removal import RemovedRun
from .run import Run, Source
from .selection import Selection


class Runs(QObject):
    """Takes in runs as they finish, and follows the Layers panel, with or without the explorer.

    current: the run that is on the canvas, if any.
    changed: emitted when the list, or what can be done with a run, may have changed.
    layer_shown: emitted with the layer that has come on view alone, and is to be zoomed to.
    stack_shown: emitted with a stack or a mesh of the user's that the explorer has turned to.
    """

    changed = pyqtSignal()
    layer_shown = pyqtSignal(QgsMapLayer)
    stack_shown = pyqtSignal(QgsMapLayer)

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self.current: Run | None = None
        self.ledger = Ledger()
        self.notices = Notices(iface, self)
        self.keeper = Keeper(iface, self.ledger, self.notices, self)
        self._iface = iface
        self._arriving: dict[Run, Group] = {}  # whose layers are yet to be grouped
        self._added_ids: set[str] = set()  # of the layers that are new since the last update
        self._is_reading = False
        self._was_ticked = False  # whether the user has switched a map on or off since then
        self._timer = single_shot_timer(self, self._update)
        self._reading_timer = single_shot_timer(self, self._after_reading)
        self._selection = Selection(iface.layerTreeView(), self)
        self._selection.chosen.connect(self._go_to)
        self.keeper.changed.connect(self._update_soon)
        arrivals.finished.connect(self._on_finished)
        arrivals.loaded.connect(self._on_loaded)
        self._follow_project(QgsProject.instance())
        self.ledger.reset(storage.stored_runs())
        self._update()

    def _follow_project(self, project: QgsProject) -> None:
        project.layersAdded.connect(self._on_layers_added)
        project.layersRemoved.connect(self._update_soon)
        project.cleared.connect(self._on_cleared)
        project.layerLoaded.connect(self._on_reading)
        project.readProject.connect(self._on_read)
        self._iface.projectRead.connect(self._finish_reading_soon)
        project.writeProject.connect(self._store)
        root = project.layerTreeRoot()
        root.addedChildren.connect(self._update_soon)
        root.removedChildren.connect(self._update_soon)
        root.nameChanged.connect(self._update_soon)
        root.visibilityChanged.connect(self._on_visibility_changed)

    def shut_down(self) -> None:
        """Leave the list in the project, for when the plugin is loaded again."""
        self.keeper.shut_down()
        self.notices.clear()
        storage.store_runs(self.ledger.runs)

    @property
    def listed(self) -> list[Run]:
        """The runs, in the order of the Layers panel."""
        return self.ledger.runs

    def run_of(self, layer: QgsMapLayer) -> Run | None:
        """The run that wrote a layer."""
        return self.ledger.run_of(layer.id())

    # What the user can do

    def show(self, run: Run) -> None:
        """Show only this run, above any basemap, and select it. Tables are only selected."""
        layer = switching.raster_on_view(run, self.ledger.layer_ids(run))
        if layer is None:
            return
        self._selection.cancel()
        with self._selection.ignoring():
            run_layer_ids = self.ledger.layer_ids()
            group = tree.group_of(run.id)
            if run.has_map and group is not None and tree.is_covered(layer, run_layer_ids):
                parent, position = tree.place_on_top(run_layer_ids)
                tree.move(group, parent, position)
            self._iface.setActiveLayer(layer)
        if run.has_map:
            self._show_alone(run, layer)

    def remove(self, run: Run) -> None:
        """Take a run out of the project, and offer to undo that. No file is deleted."""
        edited = [layer.name() for layer in run.layers if layer.isEditable()]
        if edited:
            self.notices.warn(f"Save or discard your edits of {quoted_names(edited)} first.")
            return
        was_on_view = run is self.current
        with self._selection.ignoring():
            removed = RemovedRun(run)
            self.ledger.take_from_list(run)
            self._update()
        QgsProject.instance().setDirty(True)
        text = f"Removed (no file was deleted): '{run.title}'."
        self.notices.offer("removed", text, "Undo", lambda: self._put_back(removed))
        if was_on_view:
            self._show_what_is_left()

    def switched_off(self) -> list[QgsLayerTreeLayer]:
        """The nodes of the user's layers that were switched off to show a result alone."""
        nodes = []
        for node in tree.layer_nodes(tree.root()):
            run = self.ledger.run_of(node.layerId())
            if switching.is_switched_off(node) and (run is None or run.is_dragged_in):
                nodes.append(node)
        return nodes

    def switch_back_on(self) -> None:
        """Give the canvas back to the user's layers, and turn to the uppermost of those."""
        nodes = self.switched_off()
        self.notices.clear("switched off")
        if not nodes:
            return
        with self._selection.ignoring():
            for run in self.listed:
                if not run.is_dragged_in:
                    switching.switch_off_run(run, self.ledger.layer_ids(run))
            for node in nodes:
                node.setItemVisibilityChecked(True)
        layer = switching.layer_on_top(self.ledger.layer_ids())
        if layer is not None:
            self._turn_to(layer)
            signal = self.stack_shown if self.current is None else self.layer_shown
            signal.emit(self._iface.activeLayer())

    def _put_back(self, removed: RemovedRun) -> None:
        with self._selection.ignoring():
            removed.put_back(self.ledger.layer_ids())
            self.ledger.put_in_list(removed.run)
            self._update()
        self.show(removed.run)

    def _show_what_is_left(self) -> None:
        run = next((run for run in self.listed if run.has_map), None)
        if run is None:
            self.switch_back_on()
        else:
            self.show(run)

    # Showing a run alone

    def _show_alone(self, run: Run, layer: QgsMapLayer) -> None:
        with self._selection.ignoring():
            self._switch_off_runs(but=run)
            names = switching.switch_off_data(self.ledger.layer_ids())
            switching.switch_on_run(run, self.ledger.layer_ids(run), layer)
        if run is not self.current:
            self.notices.clear("switched off")  # it told of the run before
        self.current = run
        if names:
            text = f"Switched off: {quoted_names(names)}."
            self.notices.offer("switched off", text, "Switch back on", self.switch_back_on)
        self.changed.emit()
        self.layer_shown.emit(layer)

    def _switch_off_runs(self, but: Run | None) -> None:
        for run in self.listed:
            if run is not but:
                switching.switch_off_run(run, self.ledger.layer_ids(run))

    def _go_to(self, key: str, previous_key: str) -> None:
        """The user has selected a layer, or a run's group."""
        if self._is_reading:
            return
        has_arrivals = bool(self._arriving)
        self._update()
        if has_arrivals:  # it was Processing that selected a layer, as it loaded them
            return
        layer = QgsProject.instance().mapLayer(key)
        run = self.ledger.run_of(key) or self.ledger.find(key)
        if run is not None and run.has_map:
            was_inside = previous_key in (run.id, *self.ledger.layer_ids(run))
            is_going_back = run is not self.current or not (was_inside or self._is_alone(run))
            self._go_to_run(run, layer, is_going_back)
        elif run is None and layer is not None and tree.is_data(layer):
            self._go_to_stack(layer)

    def _go_to_run(self, run: Run, selected: QgsMapLayer | None, is_going_back: bool) -> None:
        layer_ids = self.ledger.layer_ids(run)
        last_on_view = switching.raster_on_view(run, layer_ids)
        if last_on_view is None:
            return
        layer = last_on_view
        companion_ids = switching.companions_of(run)
        if isinstance(selected, QgsRasterLayer) and selected.id() not in companion_ids:
            layer = selected
        if is_going_back or layer.extent() != last_on_view.extent():
            self._show_alone(run, layer)
        elif layer is not last_on_view:  # the user's zoom, and choice of other layers, stay
            with self._selection.ignoring():
                switching.switch_on_run(run, layer_ids, layer)

    def _is_alone(self, run: Run) -> bool:
        """Whether no other run is drawn, and no stack or mesh."""
        layers = [node.layer() for node in tree.layer_nodes(tree.root()) if node.isVisible()]
        others = [layer for layer in layers if layer.isSpatial() and self.run_of(layer) is not run]
        return not any(self.run_of(layer) or tree.is_data(layer) for layer in others)

    def _go_to_stack(self, layer: QgsMapLayer) -> None:
        """No result may lie over a stack that is being explored, or show through its gaps."""
        node = tree.root().findLayer(layer.id())
        was_off = switching.is_switched_off(node)
        if not (was_off or node.isVisible()):
            return
        with self._selection.ignoring():
            self._switch_off_runs(but=None)
            switching.switch_on(node)
        self.current = None
        self.changed.emit()
        self.notices.clear("switched off")
        if was_off and isinstance(layer, QgsRasterLayer):
            self.layer_shown.emit(layer)
        else:
            self.stack_shown.emit(layer)

    def _turn_to(self, layer: QgsMapLayer) -> None:
        """Have the list and the explorer tell of a layer that is drawn, and switch nothing."""
        self.current = self.run_of(layer)
        if self.current is not None:
            layer = switching.raster_on_view(self.current, self.ledger.layer_ids(self.current))
        self._selection.cancel()
        with self._selection.ignoring():
            self._iface.setActiveLayer(layer)
        self.changed.emit()

    def _follow_ticks(self) -> None:
        """The user's ticks may have put another run, or a stack, on top."""
        run_layer_ids = self.ledger.layer_ids()
        layer = switching.layer_on_top(run_layer_ids)
        if layer is None:
            return
        run = self.run_of(layer)
        selected = self._iface.activeLayer()
        is_explored = switching.is_explorable(selected, run_layer_ids)
        if run is not self.current or (is_explored and self.run_of(selected) is not run):
            self._turn_to(layer)

    # New runs

    @pyqtSlot(object)
    def _on_finished(self, group: Group) -> None:
        if self.ledger.find(group.run) is not None:
            return
        run = self.ledger.register(group)
        if run.layers:  # it has replaced the files of layers that are open
            self._arriving[run] = group
        if run in self.listed:
            QgsProject.instance().setDirty(True)
        self._update_soon()

    @pyqtSlot(object, str, str)
    def _on_loaded(self, group: Group, output: str, layer_id: str) -> None:
        """Grouping waits, as versions of QGIS put a layer in the tree before or after this."""
        layer = QgsProject.instance().mapLayer(layer_id)
        if layer is None or not group.run:
            return
        self._on_finished(group)
        run = self.ledger.find(group.run)
        if run is not None:
            with self._selection.ignoring():
                set_output(run, output, layer)
            mark_if_analysis(layer, run)
            self._arriving[run] = group
            self._update_soon()

    def _take_in_arrivals(self) -> Run | None:
        """Group the new layers, and return the run to show: the last that has a map, if any has."""
        # A model loads its steps' layers in any order.
        finishing_order = [*reversed(self.listed), *self.ledger.unlisted]
        runs = [run for run in finishing_order if run in self._arriving and run.layers]
        groups = self._arriving
        self._arriving = {}
        for run in runs:
            self.ledger.put_in_list(run)
        run_layer_ids = {layer.id() for run in self.listed for layer in run.layers}
        run_layer_ids |= self.ledger.layer_ids()
        for run in runs:
            if tree.group_of(run.id) is None:
                name_apart(run, self.listed)
            arrange_in_group(run, groups[run], run_layer_ids)
        with_maps = [run for run in runs if run.has_map]
        return next(reversed(with_maps or runs), None)

    # Following the project

    def _update_soon(self, *_: object) -> None:
        self._timer.start(0)

    def _update(self) -> None:
        if self._is_reading:
            return
        with self._keeping_selection():
            newest = self._take_in_arrivals()
            self.ledger.update()
            users_layers = self._take_users_new_layers()
            if users_layers:
                tree.move_out_of_runs({layer.id() for layer in users_layers})
            companions.update(users_layers, self.notices.warn)
            self.ledger.update()
        if self._was_ticked and newest is None:
            self._follow_ticks()
        self._was_ticked = False
        if self.current is not None and not self._is_on_view(self.current):
            self.current = None
        if not self.switched_off():
            self.notices.clear("switched off")
        if newest is not None:
            self.show(newest)
        self.changed.emit()

    @contextmanager
    def _keeping_selection(self) -> Iterator[None]:
        """Moving a layer's node unselects it."""
        active_layer = self._iface.activeLayer()
        with self._selection.ignoring():
            yield
            if active_layer is not None and self._iface.activeLayer() is not active_layer:
                self._iface.setActiveLayer(active_layer)

    def _take_users_new_layers(self) -> list[QgsMapLayer]:
        """Those that are new since the last call, and that neither a run nor we have added."""
        layer_ids = self._added_ids - {layer.id() for layer in companions.companions_in_project()}
        self._added_ids = set()
        for run in self.listed:
            if not run.is_dragged_in:
                layer_ids -= {layer.id() for layer in run.layers}
        layers = map(QgsProject.instance().mapLayer, layer_ids)
        return [layer for layer in layers if layer is not None and not tree.is_explorers_map(layer)]

    def _is_on_view(self, run: Run) -> bool:
        nodes = switching.nodes_of(self.ledger.layer_ids(run))
        is_drawn = any(node.isVisible() and node.layer().isSpatial() for node in nodes)
        return is_drawn and run in self.listed

    def _on_layers_added(self, layers: list[QgsMapLayer]) -> None:
        self._added_ids.update(layer.id() for layer in layers)
        for table in (layer for layer in layers if not layer.isSpatial()):
            mark_if_analysis(table, self.ledger.writer_of_table(Source.of_layer(table)))
        self._update_soon()

    def _on_visibility_changed(self, node: QgsLayerTreeNode) -> None:
        switching.forget_if_checked(node)
        if not (self._selection.is_ignoring or self._is_reading):
            run_layer_ids = self.ledger.layer_ids()
            layers = [child.layer() for child in tree.layer_nodes(node)]
            self._was_ticked |= any(
                switching.is_explorable(layer, run_layer_ids) for layer in layers
            )
        if isinstance(node, QgsLayerTreeLayer) and not self._is_reading:
            companions.follow_visibility(node)
        self._update_soon()

    def _on_cleared(self) -> None:
        self.notices.clear()
        self._is_reading = False
        self._reading_timer.stop()
        self._arriving = {}
        self.current = None
        self.ledger.reset([])
        self.changed.emit()

    def _on_reading(self, *_: object) -> None:
        """QGIS handles events while it reads a project, whose layers must be left as they are."""
        self._is_reading = True

    def _on_read(self, *_: object) -> None:
        self.ledger.reset(storage.stored_runs())
        self.ledger.update()
        self.keeper.project_opened()
        self._finish_reading_soon()

    def _finish_reading_soon(self) -> None:
        """The desktop goes on after the project has been read, and may handle events meanwhile."""
        self._is_reading = True
        self._reading_timer.start(0)

    def _after_reading(self) -> None:
        """QGIS has gone on to select some layer. The one to select is the result on view."""
        self._is_reading = False
        self._added_ids = set()
        self._selection.cancel()
        self._update()
        self.current = next(filter(self._is_on_view, self.listed), None)
        if self.current is not None:
            layer_ids = self.ledger.layer_ids(self.current)
            with self._selection.ignoring():
                self._iface.setActiveLayer(switching.raster_on_view(self.current, layer_ids))
        self.changed.emit()

    def _store(self, *_: object) -> None:
        storage.store_runs(self.listed)
