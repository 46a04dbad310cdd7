"""Keeping a run beside the project: copying it, and pointing the project at the copy."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from qgis.core import QgsDataProvider, QgsMapLayer, QgsMapLayerStyle, QgsProject, QgsVectorLayer

from ...core.errors import TeleconnectError
from .copying import Copy, copy_run, folder_name
from .ledger import Ledger
from .notices import quoted_names
from .run import Run, Source, is_temporary_file


def results_folder() -> Path:
    """The folder beside the project that holds a folder for each kept run."""
    project = QgsProject.instance()
    if not project.absolutePath():
        raise TeleconnectError(
            "Results are kept beside the project's file, and this project is in a database. Save "
            "it as a file first."
        )
    return Path(project.absolutePath(), f"{folder_name(project.baseName())}_results")


def keep_run(run: Run, ledger: Ledger, heartbeat: Callable[[], None]) -> None:
    """Keep the runs that made a run's temporary inputs, and then that run.

    Each is kept whole or not at all. Its old files stay where they are.
    """
    edited = [layer.name() for layer in run.layers if layer.isEditable()]
    if edited:
        raise TeleconnectError(f"Save or discard your edits of {quoted_names(edited)} first.")
    for writer in _writers_of_temporary_inputs(run, ledger):
        if not writer.is_kept:  # it may have come with the one before
            keep_run(writer, ledger, heartbeat)

    parent = results_folder()
    earlier_moves = _moves_into(parent.parent, ledger.moves)
    run.follow_moves(earlier_moves)
    loose_inputs = [source for source in run.all_inputs() if _needs_keeping(source)]
    copy = copy_run(run, loose_inputs, parent, earlier_moves, heartbeat)
    _point_at_copy(run, copy, ledger)


def _needs_keeping(source: Source) -> bool:
    return source.is_in_memory or (source.is_temporary and os.path.exists(source.path))


def _writers_of_temporary_inputs(run: Run, ledger: Ledger) -> list[Run]:
    """Of a model's inner step, or of a run that was removed, only the input itself is kept."""
    writers = [ledger.writer_of(source) for source in run.all_inputs() if _needs_keeping(source)]
    return [writer for writer in dict.fromkeys(writers) if writer not in (None, run)]


def _moves_into(project_folder: Path, moves: Mapping[str, str]) -> dict[str, str]:
    """The moves whose copies are still in this project's folder."""
    return {
        old: new
        for old, new in moves.items()
        if project_folder in Path(new).parents and os.path.exists(new)
    }


def _point_at_copy(run: Run, copy: Copy, ledger: Ledger) -> None:
    """Only the run's layers change. An input that is the user's layer stays as it is."""
    for layer_id in ledger.layer_ids(run):
        layer = QgsProject.instance().mapLayer(layer_id)
        if layer is None:
            continue
        source = Source.of_layer(layer)
        if layer_id in copy.tables:
            _set_source(layer, _in_table(source, copy.tables).uri, "ogr")
        elif source.path in copy.moves:
            _set_source(layer, source.moved(copy.moves).uri, layer.providerType())

    # A file that the user named stays, and may hold other runs' tables, or be written again.
    temporary_files = filter(is_temporary_file, run.files)
    lasting_moves = {path: copy.moves[path] for path in temporary_files if path in copy.moves}
    output_ids = {source.layer_id for source in run.outputs.values()}
    output_tables = {key: path for key, path in copy.tables.items() if key in output_ids}
    for other in ledger.runs:
        other.follow_moves(lasting_moves)
        for name, sources in other.inputs.items():
            other.inputs[name] = [_in_table(source, output_tables) for source in sources]
    for name, sources in run.inputs.items():
        run.inputs[name] = [_copied_input(source, copy) for source in sources]
    run.follow_moves(copy.moves)
    run.outputs = {name: _in_table(source, copy.tables) for name, source in run.outputs.items()}
    run.files = [*filter(os.path.exists, run.files), *output_tables.values()]
    run.folder = copy.folder
    ledger.moves.update(lasting_moves)


def _in_table(source: Source, tables: Mapping[str, str]) -> Source:
    """A layer that was in memory, as the table that it has been written to, if it has been."""
    if source.layer_id not in tables:
        return source
    path = tables[source.layer_id]
    return replace(source, path=path, prefix="", suffix=f"|layername={Path(path).stem}")


def _copied_input(source: Source, copy: Copy) -> Source:
    """The copy has no layer: the one that stays will be empty when the project is reopened."""
    copied = _in_table(source, copy.tables).moved(copy.moves)
    return source if copied == source else replace(copied, layer_id="")


def _set_source(layer: QgsMapLayer, uri: str, provider: str) -> None:
    """QGIS would drop the CRS that the user assigned, a filter, and parts of the style."""
    style = QgsMapLayerStyle()
    style.readFromLayer(layer)
    crs = layer.crs()
    filter_text = layer.subsetString() if isinstance(layer, QgsVectorLayer) else ""
    layer.setDataSource(uri, layer.name(), provider, QgsDataProvider.ProviderOptions())
    style.writeToLayer(layer)
    if layer.isSpatial():
        layer.setCrs(crs)
    if filter_text:
        layer.setSubsetString(filter_text)
    layer.triggerRepaint()
