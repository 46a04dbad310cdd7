"""Copying all of a run into a new folder, which appears only when it is whole."""

from __future__ import annotations

import errno
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from qgis.core import QgsCoordinateTransformContext, QgsVectorFileWriter, QgsVectorLayer

from ...core.errors import TeleconnectError
from ...core.names import distinct, without_accents
from ...gis.gdal_calls import guarded
from ...gis.read.vectors import reads_back_complete
from ...gis.write.geopackage import table_kinds
from ...gis.write.ingredients import ingredients_of, sidecars
from ...gis.write.relinking import relink
from .run import Run, Source

_LONGEST_NAME = 60  # characters; Windows limits a whole path to 260
_CHUNK_BYTES = 2**24
_INPUTS_FOLDER = "inputs"
_REMEDY = "Free some space, or save the project in a folder that you can write to, and try again."


@dataclass
class Copy:
    """A run's new folder, and what went where.

    moves: the new path of each file, by its old one.
    tables: the new GeoPackage of each layer that was in memory, by the layer's id.
    """

    folder: str
    moves: dict[str, str] = field(default_factory=dict)
    tables: dict[str, str] = field(default_factory=dict)


def folder_name(title: str) -> str:
    """A title as a name that every file system takes, and that is safe in any library's hands.

    >>> folder_name("r of rain with Niño 3.4 (SON; lag 1)")
    'r_of_rain_with_Nino_3_4_SON_lag_1'
    """
    words = re.findall(r"\w+", without_accents(title))
    name = "_".join(words)[:_LONGEST_NAME].strip("_")
    is_reserved = re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", name.lower())  # on Windows
    return f"result_{name}".strip("_") if is_reserved or not name else name


def copy_run(
    run: Run,
    loose_inputs: list[Source],
    parent: Path,
    earlier_moves: Mapping[str, str],
    heartbeat: Callable[[], None],
) -> Copy:
    """Copy a run into a new folder in `parent`. If that fails, nothing is left of it.

    loose_inputs: temporary inputs that no run has made. They go into a subfolder.
    earlier_moves: those of other runs, to whose files this one's may link.
    heartbeat: called often during long copies. It may raise, to cancel.
    """
    with _hidden_folder(parent, run.title) as staging:
        (name,) = distinct([folder_name(run.title)], taken=os.listdir(parent))
        copier = _Copier(staging, Copy(str(parent / name)), heartbeat)
        copier.add_outputs(run)
        for source in loose_inputs:
            copier.add_input(source)
        copy = copier.copy
        copies = {path: copier.staged[path] for path in run.files if path in copier.staged}
        relink({**earlier_moves, **copy.moves}, copies, str(parent.parent))
        if os.path.lexists(copy.folder):  # renaming would replace an empty folder
            raise FileExistsError(errno.EEXIST, f"'{name}' has just been made by something else")
        os.rename(staging, copy.folder)
    return copy


@contextmanager
def _hidden_folder(parent: Path, title: str) -> Iterator[Path]:
    """A folder to write in. Any failure inside the block removes it, and becomes a message."""
    staging = parent / f".teleconnect-{uuid.uuid4().hex[:12]}"
    had_parent = parent.exists()
    try:
        staging.mkdir(parents=True)
        yield staging
    except OSError as error:
        reason = "the disk is full" if error.errno == errno.ENOSPC else error.strerror or error
        raise TeleconnectError(
            f"'{title}' cannot be kept in '{parent}' ({reason}). {_REMEDY}"
        ) from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        if not had_parent:
            with suppress(OSError):  # it holds the run
                parent.rmdir()


class _Copier:
    """Fills the `staging` folder, and notes in `copy` where everything will be in the end.

    staged: where each file's copy is meanwhile, by the file's old path.
    """

    def __init__(self, staging: Path, copy: Copy, heartbeat: Callable[[], None]) -> None:
        self.copy = copy
        self.staged: dict[str, str] = {}
        self._staging = staging
        self._heartbeat = heartbeat

    def add_outputs(self, run: Run) -> None:
        """A file that the user has deleted is left out, unless a layer needs it."""
        for source in run.outputs.values():
            if source.layer is not None and source.path and not os.path.exists(source.path):
                raise TeleconnectError(
                    f"'{run.title}' cannot be kept, as the file of '{source.layer.name()}' is "
                    "gone. Remove that layer, or run the analysis again."
                )
        for path in filter(os.path.isfile, run.files):
            tables = {source.table for source in run.outputs.values() if source.path == path}
            self._add_file(path, tables - {""})
        for name, source in run.outputs.items():
            if source.is_in_memory:
                self._add_memory_layer(source.layer, Path(f"{folder_name(name)}.gpkg"))

    def add_input(self, source: Source) -> None:
        """Copy an input with all its parts, into a folder of its own so that their names stay."""
        if source.path in self.staged or source.layer_id in self.copy.tables:
            return
        inputs = self._staging / _INPUTS_FOLDER
        inputs.mkdir(exist_ok=True)
        (name,) = distinct([folder_name(source.name)], taken=os.listdir(inputs))
        (inputs / name).mkdir()
        if source.is_in_memory:
            self._add_memory_layer(source.layer, Path(_INPUTS_FOLDER, name, f"{name}.gpkg"))
            return
        old_folder = Path(os.path.realpath(source.path)).parent
        for ingredient in ingredients_of(source.path):
            part = Path(os.path.realpath(ingredient.path))
            if part.is_file() and old_folder in part.parents:
                self._copy_file(part, inputs / name / part.relative_to(old_folder))
        self._note(source.path, inputs / name / Path(os.path.realpath(source.path)).name)

    def _add_file(self, path: str, tables: set[str]) -> None:
        old = Path(path)
        if path in self.staged:
            return
        new = self._staging / self._free_name(old.name)
        other_tables = set()
        if tables:
            layers = {name for name, kind in table_kinds(path).items() if kind != "other"}
            other_tables = layers - {table.lower() for table in tables}
        if other_tables:  # the user's other data in a GeoPackage is no part of the run
            for table in sorted(tables):
                layer = QgsVectorLayer(f"{path}|layername={table}", table, "ogr")
                _write_table(layer, new, table)
        else:
            for old_part, new_part in zip([old, *sidecars(old)], [new, *sidecars(new)]):
                if old_part.is_file() and not old_part.name.endswith("-shm"):  # SQLite's lock
                    self._copy_file(old_part, new_part)
        style = old.with_suffix(".qml")
        if style.is_file() and not new.with_suffix(".qml").exists():
            self._copy_file(style, new.with_suffix(".qml"))
        self._note(path, new)

    def _add_memory_layer(self, layer: QgsVectorLayer, relative_path: Path) -> None:
        new = self._staging / relative_path.with_name(self._free_name(relative_path.name))
        filter_text = layer.subsetString()
        layer.setSubsetString("")  # the rows that a filter hides are the run's too
        try:
            _write_table(layer, new, new.stem)
        finally:
            layer.setSubsetString(filter_text)
        if layer.isSpatial() and not new.with_suffix(".qml").exists():
            layer.saveNamedStyle(str(new.with_suffix(".qml")))
        self.copy.tables[layer.id()] = self._final(new)

    def _free_name(self, name: str) -> str:
        """Outputs from different folders may have one name."""
        names_in_use = {taken.lower() for taken in os.listdir(self._staging)}
        stem, dot, ending = name.partition(".")
        number = 1
        while name.lower() in names_in_use:
            number += 1
            name = f"{stem}_{number}{dot}{ending}"
        return name

    def _copy_file(self, old: Path, new: Path) -> None:
        if new.exists():
            return
        new.parent.mkdir(parents=True, exist_ok=True)
        with open(old, "rb") as reader, open(new, "xb") as writer:
            while chunk := reader.read(_CHUNK_BYTES):
                writer.write(chunk)
                self._heartbeat()

    def _note(self, old: str, new: Path) -> None:
        self.staged[old] = str(new)
        self.copy.moves[old] = self._final(new)

    def _final(self, staged: Path) -> str:
        return str(Path(self.copy.folder, staged.relative_to(self._staging)))


def _write_table(layer: QgsVectorLayer, path: Path, table: str) -> None:
    """Add a layer's stored columns to a GeoPackage. Its joins and expressions stay the layer's."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "GPKG"
    options.fileEncoding = "UTF-8"
    options.layerName = table
    stored_fields = layer.dataProvider().fields()
    options.attributes = list(range(stored_fields.count()))
    if layer.providerType() == "memory":  # a column named 'fid' need not count the rows
        (row_id,) = distinct(["fid"], taken=stored_fields.names())
        options.layerOptions = [f"FID={row_id}"]
    is_first_table = not path.exists()
    if not is_first_table:
        actions = QgsVectorFileWriter.ActionOnExistingFile
        options.actionOnExistingFile = actions.CreateOrOverwriteLayer
    with guarded(f"'{layer.name()}' cannot be kept", _REMEDY):
        error, message, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
            layer, str(path), QgsCoordinateTransformContext(), options
        )
        if error != QgsVectorFileWriter.WriterError.NoError:
            raise RuntimeError(message)
        # QGIS's writer does not report a failure to close, as on a full disk.
        if is_first_table and not reads_back_complete(str(path), layer.featureCount(), False):
            raise RuntimeError("the file came out incomplete")
        if table.lower() not in table_kinds(path):
            raise RuntimeError("the file came out incomplete")
