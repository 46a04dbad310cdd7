"""What the project knows of one run: its values, its inputs, and where its outputs are."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer, QgsProject

from ...algorithms.framework.file_links import is_temporary
from ...algorithms.framework.text_tables import text_table_of
from ...gis.write.ingredients import file_in

_DOCUMENT_SUFFIXES = (".html", ".htm", ".pdf", ".svg", ".png")
_SESSION_FOLDER = re.compile(r"processing_[A-Za-z0-9]{6}")  # as QGIS names its temporary folder


def is_temporary_file(path: str) -> bool:
    """Whether a file lies in a folder that QGIS, in this session or another, deletes on exit."""
    folders = Path(path).parents
    return is_temporary(path) or any(_SESSION_FOLDER.fullmatch(folder.name) for folder in folders)


@dataclass(frozen=True)
class Source:
    """An input or an output of a run: a layer, a file, or both.

    layer_id: empty if it was never in the project. The layer may have been removed since.
    path: its file. Empty for a layer in memory or in a database.
    prefix, suffix: what stands around the path in its address, such as '|layername=sites'.
    name: what the user knows it by.
    """

    layer_id: str = ""
    path: str = ""
    prefix: str = ""
    suffix: str = ""
    name: str = ""

    @classmethod
    def of_uri(cls, uri: str) -> Source:
        """The source at an address. One that names no file is taken for a layer's id."""
        path = file_in(uri) if uri else ""
        if not path:
            return cls(layer_id=uri)
        spellings = [text for text in (path, Path(path).as_posix()) if text in uri]
        prefix = ""
        suffix = ""
        if spellings:
            prefix, _, suffix = uri.partition(spellings[0])
        return cls("", os.path.abspath(path), prefix, suffix, Path(path).stem)

    @classmethod
    def of_layer(cls, layer: QgsMapLayer) -> Source:
        """A layer, with its file if it has one."""
        uri = text_table_of(layer)
        if not uri and layer.providerType() != "memory":
            uri = layer.source()
        return replace(cls.of_uri(uri), layer_id=layer.id(), name=layer.name())

    @property
    def uri(self) -> str:
        """The address that opens its file."""
        return f"{self.prefix}{self.path}{self.suffix}"

    @property
    def table(self) -> str:
        """Its table, if its file is a GeoPackage. A bare path means the one of the file's name."""
        if not self.path.lower().endswith(".gpkg"):
            return ""
        _, _, options = self.suffix.partition("|layername=")
        return options.split("|")[0] or Path(self.path).stem

    @property
    def layer(self) -> QgsMapLayer | None:
        """Its layer, if that is in the project."""
        return QgsProject.instance().mapLayer(self.layer_id)

    @property
    def is_in_memory(self) -> bool:
        """Whether it is a layer whose rows no file holds."""
        layer = self.layer
        return not self.path and layer is not None and layer.providerType() == "memory"

    @property
    def is_temporary(self) -> bool:
        """Whether it will be gone when QGIS has closed."""
        return self.is_in_memory or is_temporary_file(self.path)

    def moved(self, moves: Mapping[str, str]) -> Source:
        """The same source, after files have moved from the keys of `moves` to its values."""
        return replace(self, path=moves.get(self.path, self.path))


@dataclass(eq=False)
class Run:
    """One run of an algorithm, or one step of a model.

    id: the id that its files hold too.
    algorithm: its id within the provider.
    title: its name in the list, which follows its group's name in the Layers panel.
    settings: the values of its parameters, apart from the files and layers, which are `inputs`.
    outputs: by their names, in the order of their layers from the top.
    main: the output that is selected when the run is shown.
    files: all that it wrote, among them the explorer's file.
    folder: where it has been kept, if it has been.
    is_dragged_in: whether the user added its layers, and only their files tell of the run.
    """

    id: str
    algorithm: str = ""
    title: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, list[Source]] = field(default_factory=dict)
    outputs: dict[str, Source] = field(default_factory=dict)
    main: str = ""
    files: list[str] = field(default_factory=list)
    folder: str = ""
    is_dragged_in: bool = False

    def all_inputs(self) -> Iterator[Source]:
        """The files and layers of all its parameters."""
        for sources in self.inputs.values():
            yield from sources

    @property
    def layers(self) -> list[QgsMapLayer]:
        """Those of its outputs that are in the project, from the top."""
        layers = [source.layer for source in self.outputs.values()]
        return [layer for layer in layers if layer is not None]

    @property
    def main_layer(self) -> QgsMapLayer | None:
        """The main output's layer, or the first that the user has left."""
        layer = self.outputs.get(self.main, Source()).layer
        return layer if layer is not None else next(iter(self.layers), None)

    @property
    def has_map(self) -> bool:
        """Whether it has a layer that the canvas can draw."""
        return any(layer.isValid() and layer.isSpatial() for layer in self.layers)

    @property
    def document(self) -> str:
        """The file of its report or its map sheet. Empty if it wrote neither."""
        paths = [path for path in self.files if path.lower().endswith(_DOCUMENT_SUFFIXES)]
        return paths[0] if paths else ""

    @property
    def is_lost(self) -> bool:
        """Whether the files of all its maps, or without maps that of its document, are gone."""
        paths = [source.path for source in self.outputs.values() if source.path and source.layer]
        if not paths and self.document:
            paths = [self.document]
        return bool(paths) and not any(map(os.path.exists, paths))

    @property
    def is_temporary(self) -> bool:
        """Whether closing QGIS would lose a part of it, or an input that the explorer needs."""
        if self.is_lost:
            return False
        sources = list(self.outputs.values())
        if self.layers:
            sources += self.all_inputs()
        paths = [*self.files, *(source.path for source in sources)]
        if any(is_temporary_file(path) and os.path.exists(path) for path in paths):
            return True
        return any(source.is_in_memory for source in self.outputs.values())

    @property
    def is_kept(self) -> bool:
        """Whether it lies in a folder of its own beside the project, wherever that is now."""
        project_folder = QgsProject.instance().absolutePath()
        if not (self.folder and project_folder) or self.is_temporary:
            return False
        parents = Path(os.path.realpath(self.folder)).parents
        return Path(os.path.realpath(project_folder)) in parents

    def follow_moves(self, moves: Mapping[str, str]) -> None:
        """Take note that files have moved from the keys of `moves` to its values."""
        self.files = [moves.get(path, path) for path in self.files]
        self.outputs = {name: source.moved(moves) for name, source in self.outputs.items()}
        for name, sources in self.inputs.items():
            self.inputs[name] = [source.moved(moves) for source in sources]
