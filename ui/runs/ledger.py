"""Which runs the project has, and which of its layers belong to each."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

from qgis.core import QgsMapLayer, QgsProject

from ...algorithms.framework.grouping import Group
from . import intake, tree
from .companions import map_id_of
from .naming import title_of
from .run import Run, Source

_MOST_UNLISTED = 200  # a script may make thousands of runs that load nothing


class Ledger:
    """The runs, kept in step with the project's layers by `update`.

    runs: those that are listed, the newest first.
    unlisted: this session's latest other runs, such as those whose layers are yet to be loaded.
    moves: the new path of each temporary file that has been kept in this session, by its old path.
    """

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self.unlisted: deque[Run] = deque(maxlen=_MOST_UNLISTED)
        self.moves: dict[str, str] = {}
        self._run_ids: dict[str, str] = {}  # by a layer's id; empty for a layer of the user's

    def reset(self, runs: list[Run]) -> None:
        """Start again with the runs of another project."""
        self.runs = runs
        self._run_ids = {}

    def find(self, run_id: str) -> Run | None:
        """The run with this id, listed or not."""
        runs = (*self.runs, *reversed(self.unlisted))
        return next((run for run in runs if run.id == run_id), None)

    def run_of(self, layer_id: str) -> Run | None:
        """The run that wrote a layer, whoever added that to the project."""
        run_id = self._run_ids.get(layer_id)
        return next((run for run in self.runs if run.id == run_id), None)

    def writer_of(self, source: Source) -> Run | None:
        """The listed run that wrote a file, or a table in memory."""
        for run in self.runs:
            layer_ids = [output.layer_id for output in run.outputs.values()]
            if source.path in run.files or (source.is_in_memory and source.layer_id in layer_ids):
                return run
        return None

    def writer_of_table(self, source: Source) -> Run | None:
        """The run, listed or not, that has this very table among its outputs."""
        for run in (*self.runs, *reversed(self.unlisted)):
            if source.path and _address(source) in map(_address, run.outputs.values()):
                return run
        return None

    def layer_ids(self, run: Run | None = None) -> set[str]:
        """The ids of a run's layers, with any copies that the user made; or those of all runs."""
        if run is None:
            return {layer_id for layer_id, run_id in self._run_ids.items() if run_id}
        return {layer_id for layer_id, run_id in self._run_ids.items() if run_id == run.id}

    def register(self, group: Group) -> Run:
        """Add a run that has finished. It is listed at once only if it is to load no layer."""
        run = intake.announced_run(group)
        group.values = {}  # they may hold layers, and so keep their files open
        for earlier in (*self.runs, *self.unlisted):
            _hand_over_replaced_files(earlier, run)
        self._run_ids = {}
        self.unlisted.append(run)
        if run.document and not group.heights:
            self.put_in_list(run)
        return run

    def put_in_list(self, run: Run) -> None:
        """List a run as the newest, unless it is listed."""
        if run in self.unlisted:
            self.unlisted.remove(run)
        if run not in self.runs:
            # While it was out of the list, copies of its layers counted as dragged in.
            self.runs = [run, *(other for other in self.runs if other.id != run.id)]

    def take_from_list(self, run: Run) -> None:
        """Stop listing a run. It is remembered, in case one of its files is dragged in."""
        if run in self.runs:
            self.runs.remove(run)
            if not run.is_dragged_in:
                self.unlisted.append(run)

    def update(self) -> None:
        """Follow the Layers panel: the layers that have come and gone, their order and names."""
        layers = QgsProject.instance().mapLayers()
        known_ids = self._run_ids
        self._run_ids = {}
        for run in self.runs:
            self._run_ids.update((layer.id(), run.id) for layer in run.layers)
        for layer_id, layer in layers.items():
            if layer_id not in self._run_ids:
                is_known = layer_id in known_ids
                run_id = known_ids[layer_id] if is_known else intake.run_id_of(layer)
                self._run_ids[layer_id] = run_id
                if run_id and not map_id_of(layer):
                    self._adopt(layer, run_id)
        for run in list(self.runs):
            self._update_run(run)
        self._order_as_in_tree()

    def _adopt(self, layer: QgsMapLayer, run_id: str) -> None:
        """Take note of a result's file that the user has added, or that an older project has."""
        run = next((run for run in self.runs if run.id == run_id), None)
        if run is None or not run.layers:
            earlier = self.find(run_id)
            adopted = Run(run_id, is_dragged_in=True)
            if earlier is not None:  # this session knows more of it than its files do
                self.take_from_list(earlier)
                adopted = replace(earlier, title="", outputs={}, is_dragged_in=True)
            run = adopted
            self.put_in_list(run)
        if run.is_dragged_in:
            intake.add_dragged_layer(run, layer)
            node = tree.root().findLayer(layer.id())
            if node is not None and node.parent().customProperty(tree.GROUP_PROPERTY) == "yes":
                node.parent().setCustomProperty(tree.GROUP_PROPERTY, run_id)  # of release 2.0.0

    def _update_run(self, run: Run) -> None:
        main_layer = run.main_layer
        if main_layer is None:
            had_layers = any(source.layer_id and source.name for source in run.outputs.values())
            if had_layers or not run.document:
                self.take_from_list(run)
            tree.remove_if_empty(run.id)
            return
        group = tree.group_of(run.id)
        main = run.outputs.get(run.main, Source())
        if main.layer_id == main_layer.id() and main.name != main_layer.name():
            if group is not None and group.name() == main.name:
                group.setName(main_layer.name())
            run.outputs[run.main] = replace(main, name=main_layer.name())
        run.title = title_of(main_layer) if group is None else group.name()

    def _order_as_in_tree(self) -> None:
        """Runs that have no layers stay where they are among the others."""
        run_ids = [self._run_ids.get(node.layerId()) for node in tree.layer_nodes(tree.root())]
        runs_by_id = {run.id: run for run in self.runs}
        in_tree = [runs_by_id[run_id] for run_id in dict.fromkeys(run_ids) if run_id in runs_by_id]
        next_in_tree = iter(in_tree)
        self.runs = [next(next_in_tree) if run in in_tree else run for run in self.runs]


def _hand_over_replaced_files(earlier: Run, later: Run) -> None:
    """A layer whose file a later run has replaced shows that run's result, and so is that run's."""
    if set(earlier.files).isdisjoint(later.files):
        return
    for name, source in list(earlier.outputs.items()):
        for later_name, later_source in later.outputs.items():
            if source.path and _address(source) == _address(later_source):
                earlier.outputs.pop(name, None)
                if source.layer is not None:
                    later.outputs[later_name] = source
    paths_in_use = {source.path for source in earlier.outputs.values()}
    replaced = set(later.files) - paths_in_use
    earlier.files = [path for path in earlier.files if path not in replaced]


def _address(source: Source) -> tuple[str, str]:
    return source.path, source.table.lower()
