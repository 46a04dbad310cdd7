"""A run's destinations. Nothing appears under an output's name until every output is whole."""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    QgsDataSourceUri,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
)

from ..core import companion
from ..core.blocks import RawBlock
from ..core.errors import TeleconnectError
from ..core.progress import Progress
from ..gis.staging import Staging
from ..gis.writer import RasterPlan, RasterWriter
from . import loading
from .features import Features
from .styles import RasterStyle, raster_qml
from .values import plain

RUN_KEY, COMPANION_KEY = "TELECONNECT_RUN", "TELECONNECT_EXPLORER"
RASTER_SUFFIXES = (".tif", ".tiff")
TABLE_SUFFIXES = (".gpkg", ".csv", ".xlsx", ".ods", ".geojson")
SHAPE_SUFFIXES = (*TABLE_SUFFIXES, ".shp")


class Outputs:
    """`metadata` goes into every raster. Writing an output that is not wanted does nothing."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        given: dict[str, Any],
        context: QgsProcessingContext,
        staging: Staging,
        progress: Progress,
        layer_files: Mapping[str, tuple[str, ...]],
    ) -> None:
        self._layer_files = layer_files
        self._algorithm, self._context, self._staging = algorithm, context, staging
        self._given, self._progress = dict(given), progress
        self.run = uuid.uuid4().hex
        self.metadata = {RUN_KEY: self.run}
        self.results: dict[str, Any] = {}
        self._paths: dict[str, str] = {}
        self._staged: dict[str, str] = {}
        self._sinks: dict[str, Features | None] = {}
        self._looks: dict[str, tuple[str, str, int]] = {}
        self._written: set[str] = set()
        self._companion = ""
        self._resolve()

    def _resolve(self) -> None:
        definitions = self._algorithm.destinationParameterDefinitions()
        if not any(plain(self._given.get(one.name()), self._context) for one in definitions):
            usual = [one.name() for one in definitions if one.createByDefault()]
            self._given.update(dict.fromkeys(usual, QgsProcessing.TEMPORARY_OUTPUT))
        for definition in definitions:
            name, kind = definition.name(), definition.type()
            value = plain(self._given.get(name), self._context)
            if value is None:
                continue
            if kind == "sink" and not self._is_new_file(name, str(value)):
                self._sinks[name] = None
                continue
            path = (
                self._algorithm.parameterAsOutputLayer
                if kind != "fileDestination"
                else self._algorithm.parameterAsFileOutput
            )
            self._paths[name] = path(self._given, name, self._context)
            suffixes = self._layer_files.get(name) or _suffixes(definition)
            if suffixes and not self._paths[name].lower().endswith(suffixes):
                if not self._paths[name].startswith(QgsProcessingUtils.tempFolder()):
                    raise TeleconnectError(
                        f"{name} is '{value}'. End its name in {' or '.join(suffixes)}."
                    )
                self._paths[name] = os.path.splitext(self._paths[name])[0] + suffixes[0]
            self._staged[name] = self._staging.claim(self._paths[name], name)

    def _is_new_file(self, name: str, value: str) -> bool:
        """As opposed to a temporary layer, a database table, or rows added to a layer."""
        definition = self._given[name]
        appending = (
            isinstance(definition, QgsProcessingOutputLayerDefinition) and definition.useRemapping()
        )
        in_place = re.match(r"[a-z]{2,}:|.*\|layername=", value)
        return not (appending or in_place or value == QgsProcessing.TEMPORARY_OUTPUT)

    def refuse_tables(self, inputs: Iterable[tuple[str, str]]) -> None:
        """An output may join an input's GeoPackage, but not replace the input's own table."""
        for (path, layer), name in product(inputs, self._sinks):
            value = str(plain(self._given[name], self._context)).removeprefix("ogr:")
            uri, (file, _, table) = QgsDataSourceUri(value), value.partition("|layername=")
            file, table = uri.database() or file, uri.table() or table
            same_file = path and os.path.realpath(file) == os.path.realpath(path)
            if same_file and table.lower() in ("", (layer or Path(path).stem).lower()):
                raise TeleconnectError(
                    f"{name} would overwrite the input '{path}'. Choose another table."
                )

    def wants(self, name: str) -> bool:
        return name in self._paths or name in self._sinks

    def file(self, name: str) -> str:
        """Where to write a wanted file."""
        self._written.add(name)
        return self._staged[name]

    def sibling(self, name: str, suffix: str) -> str:
        """A further raster output beside `name`, with `suffix` added to its file name."""
        key = f"{name} ({suffix})"
        if name in self._paths:
            path = Path(self._paths[name])
            safe = re.sub(r"[^\w-]+", "_", suffix)[:60]
            self._paths[key] = str(path.with_name(f"{path.stem}_{safe}{path.suffix}"))
            self._staged[key] = self._staging.claim(self._paths[key], key)
            loading.load_like(self._context, self._paths[key], self._paths[name])
        return key

    def paths(self, names: Sequence[str]) -> list[str]:
        return [self._paths[name] for name in names if name in self._paths]

    def companion(self, *rasters: str) -> str:
        """Where to write the explorer's file: beside the first of these that is wanted, if any."""
        for path in self.paths(rasters)[:1]:
            self._companion = os.path.splitext(path)[0] + companion.SUFFIX
            return self._staging.claim(self._companion, "The explorer's file")
        return ""

    @contextmanager
    def writer(
        self, name: str, plan: RasterPlan, style: RasterStyle, title: str, height: int = 1
    ) -> Iterator[RasterWriter]:
        metadata = {**self.metadata, **plan.metadata}
        if self._companion:
            metadata[COMPANION_KEY] = os.path.abspath(self._companion)
            with suppress(ValueError):  # Windows has no relative path to another drive
                folder = os.path.dirname(os.path.abspath(self._paths[name]))
                metadata[COMPANION_KEY] = Path(os.path.relpath(self._companion, folder)).as_posix()
        with RasterWriter(
            self.file(name), replace(plan, metadata=metadata), self._progress
        ) as writer:
            yield writer
        self._looks[name] = (title, raster_qml(style(writer.sample), plan.timeline), height)

    def maps(
        self,
        name: str,
        plan: RasterPlan,
        maps: Iterable[np.ndarray],
        cells: np.ndarray | None,
        style: RasterStyle,
        title: str,
        height: int = 1,
    ) -> None:
        if self.wants(name):
            with self.writer(name, plan, style, title, height) as writer:
                writer.write_maps(maps, cells)

    def blocks(
        self,
        name: str,
        plan: RasterPlan,
        blocks: Iterable[RawBlock],
        style: RasterStyle,
        title: str,
    ) -> None:
        self.streams({name: (plan, style, title)}, ((cells, {name: v}) for cells, v in blocks))

    def streams(
        self,
        rasters: Mapping[str, tuple[RasterPlan, RasterStyle, str]],
        blocks: Iterable[tuple[np.ndarray, Mapping[str, np.ndarray]]],
    ) -> None:
        """Several rasters from one pass over the blocks. Earlier ones lie on top."""
        with ExitStack() as files:
            writers = {
                name: files.enter_context(self.writer(name, *look, -place))
                for place, (name, look) in enumerate(rasters.items())
                if self.wants(name)
            }
            for cells, values in blocks if writers else ():
                for name, writer in writers.items():
                    writer.add_block(cells, values[name])

    def table(self, name: str, features: Features, title: str, qml: str = "") -> None:
        if name in self._sinks:
            self._sinks[name] = features
        elif self.wants(name):
            features.save(self.file(name), name, self._progress)
        self._looks[name] = (title, qml, 9 if features.geometries else -9)

    def commit(self) -> dict[str, Any]:
        written = {name: path for name, path in self._paths.items() if name in self._written}
        for name in sorted(written, key=lambda name: not written[name].endswith(".tif")):
            self._save_style(name)
        self._progress.check()
        destinations = dict(written)
        for name, features in self._sinks.items():
            if features is not None:
                sink, destinations[name] = self._algorithm.parameterAsSink(
                    self._given, name, self._context, *features.layout()
                )
                features.fill(sink, name, Progress())
                del sink
        self._staging.commit()
        loading.forget(self._context, [p for name, p in self._paths.items() if name not in written])
        for name, destination in destinations.items():
            if name in self._layer_files:
                loading.load_file(self._context, destination, name, self._given[name])
            if name in self._looks:
                title, qml, height = self._looks[name]
                named = getattr(self._given.get(name), "destinationName", "")
                loading.present(self._context, destination, "" if named else title, qml, height)
        declared = {one.name() for one in self._algorithm.outputDefinitions()}
        return {k: v for k, v in {**destinations, **self.results}.items() if k in declared}

    def _save_style(self, name: str) -> None:
        """QGIS finds it by the file's stem, so it is left out if another layer has that stem."""
        stem, suffix = os.path.splitext(self._paths[name])
        others = {*RASTER_SUFFIXES, ".nc", ".gpkg", ".shp", ".geojson"} - {suffix.lower()}
        taken = os.path.exists(f"{stem}.qml") and any(os.path.exists(stem + o) for o in others)
        qml = self._looks.get(name, ("", "", 0))[1]
        if qml and suffix.lower() != ".csv" and not taken and self._staging.is_free(f"{stem}.qml"):
            Path(self._staging.claim(f"{stem}.qml", name)).write_text(qml, "utf-8")


def _suffixes(definition: Any) -> tuple[str, ...]:
    """Empty if any will do."""
    if definition.type() == "sink":
        return SHAPE_SUFFIXES if definition.hasGeometry() else TABLE_SUFFIXES
    return RASTER_SUFFIXES if definition.type() == "rasterDestination" else ()
