"""A run's destinations. Nothing appears under an output's name until every output is whole."""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsProcessing, QgsProcessingAlgorithm, QgsProcessingContext

from ...core.errors import TeleconnectError
from ...core.formats import companion
from ...core.runtime.blocks import RawBlock
from ...core.runtime.progress import Progress
from ...gis.read.reader import own_metadata
from ...gis.write.staging import Staging
from ...gis.write.writer import RasterPlan, RasterWriter
from . import destinations, loading
from .destinations import Destination
from .features import Features
from .refreshing import Changed
from .styles import RasterStyle, raster_qml
from .values import plain

RUN_KEY, COMPANION_KEY = "TELECONNECT_RUN", "TELECONNECT_EXPLORER"
ALGORITHM_KEY, _BESIDE_KEY = "TELECONNECT_ALGORITHM", "TELECONNECT_BESIDE"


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
        self.changed: list[Changed] = []
        self._sinks: dict[str, Features] = {}
        self._looks: dict[str, tuple[str, str, int]] = {}
        self._beside: dict[str, str] = {}
        self._written: set[str] = set()
        self._companion = ""
        definitions = algorithm.destinationParameterDefinitions()
        if not any(plain(given.get(one.name()), context) for one in definitions):
            usual = [one.name() for one in definitions if one.createByDefault()]
            self._given.update(dict.fromkeys(usual, QgsProcessing.TEMPORARY_OUTPUT))
        self._places = destinations.claim_all(
            definitions, self._given, context, staging, layer_files
        )

    def wants(self, name: str) -> bool:
        return name in self._places

    def file(self, name: str) -> str:
        """Where to write a wanted file."""
        self._written.add(name)
        return self._places[name].staged

    def sibling(self, name: str, suffix: str) -> str:
        """A further raster output beside `name`, with `suffix` added to its file name.

        The user did not name it, so it replaces only what an earlier run put beside that file.
        """
        key = f"{name} ({suffix})"
        if self.wants(name) and not self.wants(key):
            named = Path(self._places[name].path)
            safe = re.sub(r"[^\w-]+", "_", suffix)[:60]
            path = str(named.with_name(f"{named.stem}_{safe}{named.suffix}"))
            self._places[key] = Destination(path, self._staging.claim(path, key), uri=path)
            self._beside[key] = named.name
            if os.path.exists(path) and not self._lies_beside(own_metadata(path), named):
                raise TeleconnectError(
                    f"{key} would replace '{path}', which you did not name. Choose another file "
                    f"for {name}, or give the stack another name in NAMES."
                )
            loading.load_like(self._context, path, str(named))
        return key

    def _lies_beside(self, metadata: Mapping[str, str], named: Path) -> bool:
        same_run = metadata.get(RUN_KEY) == own_metadata(str(named)).get(RUN_KEY)
        beside = metadata.get(_BESIDE_KEY, named.name * same_run)
        return metadata.get(ALGORITHM_KEY) == self._algorithm.name() and beside == named.name

    def paths(self, names: Sequence[str]) -> list[str]:
        return [self._places[name].path for name in names if self.wants(name)]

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
        if name in self._beside:
            metadata[_BESIDE_KEY] = self._beside[name]
        if self._companion:
            metadata[COMPANION_KEY] = os.path.abspath(self._companion)
            with suppress(ValueError):  # Windows has no relative path to another drive
                folder = os.path.dirname(os.path.abspath(self._places[name].path))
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
        if self.paths([name]) == [""]:
            self._sinks[name] = features
        elif self.wants(name):
            features.save(self.file(name), name, self._progress, self._places[name].table)
        self._looks[name] = (title, qml, 9 if features.geometries else -9)

    def commit(self) -> dict[str, Any]:
        written = {name: place for name, place in self._places.items() if name in self._written}
        # Where outputs share a stem, the first to ask gets the one style file.
        for name in sorted(written, key=lambda name: not written[name].path.endswith(".tif")):
            place, qml = written[name], self._looks.get(name, ("", "", 0))[1]
            if qml and place.uri == place.path and not place.path.lower().endswith(".csv"):
                self._staging.save_style(place.path, qml)
        self._progress.check()
        uris = {name: place.uri for name, place in written.items()}
        for name, features in self._sinks.items():
            sink, uris[name] = self._algorithm.parameterAsSink(
                self._given, name, self._context, *features.layout()
            )
            features.fill(sink, name, Progress())
            del sink
        self._staging.commit()
        for name, place in self._places.items():
            if name not in uris:
                loading.redirect(self._context, place.uri, "")
        for name, uri in uris.items():
            title, qml, height = self._looks.get(name, ("", "", 0))
            if name in self._layer_files:
                loading.load_file(self._context, uri, name, self._given[name])
            named = getattr(self._given.get(name), "destinationName", "")
            loading.present(self._context, uri, "" if named else title, qml, height)
            if name in written:
                self.changed.append(Changed(written[name].path, written[name].table, qml))
        declared = {one.name() for one in self._algorithm.outputDefinitions()}
        return {k: v for k, v in {**uris, **self.results}.items() if k in declared}
