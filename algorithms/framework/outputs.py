"""A run's outputs. Nothing appears under an output's name until every output is whole."""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessing, QgsProcessingAlgorithm, QgsProcessingContext

from ...core.errors import TeleconnectError
from ...core.runtime.progress import Progress
from ...gis.geometry.grid import Grid
from ...gis.read.own_format import ALGORITHM_KEY, OUTPUT_KEY, SIGNIFICANCE_KEY
from ...gis.read.reader import plugin_metadata
from ...gis.write.staging import Staging
from ...results import sidecar
from . import destinations, grouping, loading
from .destinations import Destination
from .features import Features
from .leftovers import BESIDE_KEY, RUN_KEY, WRITTEN_AS_KEY, leftovers
from .parameters import Output
from .refreshing import Changed
from .subjects import Subjects
from .tracing import Tracing
from .values import plain

COMPANION_KEY = "TELECONNECT_EXPLORER"
_TEST = "SIGNIFICANT"


@dataclass
class _Wanted:
    """`features` wait for QGIS to write them in place. `beside` names the file it accompanies."""

    place: Destination
    beside: str = ""
    written: bool = False
    features: Features | None = None
    title: str = ""
    qml: str = ""
    height: int = 0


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
        subjects: Subjects,
    ) -> None:
        self.subjects = subjects
        self._algorithm, self._context, self.staging = algorithm, context, staging
        self._given, self._progress, self._layer_files = dict(given), progress, layer_files
        self.run, self._companion = uuid.uuid4().hex, ""
        self.tracing, self._trail = Tracing(), ""
        self._staged_companion = ""
        self.metadata = {RUN_KEY: self.run}
        self.results: dict[str, Any] = {}
        self.changed: list[Changed] = []
        definitions = algorithm.destinationParameterDefinitions()
        if not any(plain(given.get(one.name()), context) for one in definitions):
            usual = [one.name() for one in definitions if one.createByDefault()]
            self._given.update(dict.fromkeys(usual, QgsProcessing.TEMPORARY_OUTPUT))
        places = destinations.claim_all(definitions, self._given, context, staging, layer_files)
        self._wanted = {name: _Wanted(place) for name, place in places.items()}

    def wants(self, output: Output) -> bool:
        return output.name in self._wanted

    def paths(self, *outputs: Output) -> list[str]:
        return [self._wanted[one.name].place.path for one in outputs if self.wants(one)]

    def file(self, output: Output) -> str:
        """Where to write a wanted file."""
        self._wanted[output.name].written = True
        return self._wanted[output.name].place.staged

    def present(self, output: Output, title: str, qml: str, height: int) -> None:
        wanted = self._wanted[output.name]
        wanted.title, wanted.qml, wanted.height = self.subjects.titled(title), qml, height

    def table(self, output: Output, features: Features, title: str, qml: str = "") -> None:
        if wanted := self._wanted.get(output.name):
            self.present(
                output, title, qml, grouping.OVERLAY if features.geometries else grouping.TABLE
            )
            if wanted.place.path:
                features.save(self.file(output), output.name, self._progress, wanted.place.table)
            else:
                wanted.features = features

    def sibling(self, output: Output, suffix: str) -> Output:
        """A further raster beside an output, with `suffix` added to its file name.

        The user did not name it, so it replaces only what an earlier run put beside that file.
        """
        further = replace(output, name=f"{output.name} ({suffix})")
        for named in map(Path, () if self.wants(further) else self.paths(output)):
            safe = re.sub(r"[^\w-]+", "_", suffix)[:60]
            path = str(named.with_name(f"{named.stem}_{safe}{named.suffix}"))
            place = Destination(path, self.staging.claim(path, further.name), uri=path)
            if os.path.exists(path) and not self._lies_beside(plugin_metadata(path), named):
                raise TeleconnectError(
                    f"{further.name} would replace '{path}', which you did not name. Choose "
                    f"another file for {output.name}, or give the stack another name in NAMES."
                )
            self._wanted[further.name] = _Wanted(place, named.name)
            loading.load_like(self._context, path, str(named))
        return further

    def overlay(self, output: Output, suffix: str) -> Output | None:
        """A sidecar of a raster that only the canvas needs; None unless that is to be loaded."""
        (named,) = self.paths(output)
        if not self._context.willLoadLayerOnCompletion(named):
            return None
        further, path = (
            replace(output, name=f"{output.name} (overlay)"),
            os.path.splitext(named)[0] + suffix,
        )
        place = Destination(path, self.staging.claim(path, further.name), Path(path).stem, path)
        self._wanted[further.name] = _Wanted(place)
        loading.load_like(self._context, path, named)
        return further

    def _lies_beside(self, metadata: Mapping[str, str], named: Path) -> bool:
        same_run = metadata.get(RUN_KEY) == plugin_metadata(str(named)).get(RUN_KEY)
        beside = metadata.get(BESIDE_KEY, named.name * same_run)
        return metadata.get(ALGORITHM_KEY) == self._algorithm.name() and beside == named.name

    def companion(self, *rasters: Output) -> str:
        """Where to write the explorer's file: beside the first of these that is wanted, if any."""
        for path in self.paths(*rasters)[:1]:
            self._companion = os.path.abspath(os.path.splitext(path)[0] + sidecar.SUFFIX)
            self._staged_companion = self.staging.claim(self._companion, "The explorer's file")
            return self._staged_companion
        return ""

    def trace(self, output: Output, grid: Grid) -> None:
        """Before a map is written. A run with no explorer's file of its own leaves a trail."""
        self.tracing.rasters[output.name] = self._wanted[output.name].place.path, grid
        if self.tracing.stacks and not self._companion:
            self._trail = self.companion(output)

    def metadata_of(self, output: Output) -> dict[str, str]:
        wanted, links = self._wanted[output.name], {COMPANION_KEY: self._companion}
        if _TEST in self._wanted and output.name not in (_TEST, "RESIDUALS"):
            links[SIGNIFICANCE_KEY] = os.path.abspath(self._wanted[_TEST].place.path)
        for key, link in links.items():
            with suppress(ValueError):  # there is none, or on Windows it is on another drive
                links[key] = Path(os.path.relpath(link, Path(wanted.place.path).parent)).as_posix()
        own = {BESIDE_KEY: wanted.beside, OUTPUT_KEY: output.name.split()[0], **links}
        if wanted.beside:
            own[WRITTEN_AS_KEY] = Path(wanted.place.path).name
        return {**self.metadata, **self.subjects.metadata(), **own}

    def commit(self) -> dict[str, Any]:
        if self._trail:
            sidecar.save_trail(self._trail, self.run, self.tracing.trail(self._companion))
        elif self._staged_companion:
            sidecar.add_trail(self._staged_companion, self.tracing.trail(self._companion))
        written = {name: one for name, one in self._wanted.items() if one.written}
        # Where outputs share a stem, the first to ask gets the one style file.
        for one in sorted(written.values(), key=lambda one: not one.place.path.endswith(".tif")):
            path = one.place.path
            if one.qml and one.place.uri == path and not path.lower().endswith(".csv"):
                self.staging.save_style(path, one.qml)
            self.changed.append(Changed(path, one.place.table, one.qml))
        self._progress.check()
        uris = {name: one.place.uri for name, one in written.items()}
        for name, one in self._wanted.items():
            if one.features:
                sink, uris[name] = self._algorithm.parameterAsSink(
                    self._given, name, self._context, *one.features.layout()
                )
                one.features.fill(sink, name, Progress())
                del sink
        stale = [
            file
            for one in written.values()
            for file in leftovers(Path(one.place.path), self._algorithm.name(), self.staging)
        ]
        self.staging.commit()
        self._remove(stale)
        group = self._group(uris)
        for name, one in self._wanted.items():
            if name not in uris:
                loading.redirect(self._context, one.place.uri, "")
                continue
            if name in self._layer_files:
                loading.load_file(self._context, uris[name], name, self._given[name])
            title = "" if getattr(self._given.get(name), "destinationName", "") else one.title
            loading.present(
                self._context, uris[name], title, one.qml, one.height, partial(group.add, name)
            )
        declared = {one.name() for one in self._algorithm.outputDefinitions()}
        return {k: v for k, v in {**uris, **self.results}.items() if k in declared}

    def _remove(self, stale: list[Path]) -> None:
        for file in stale:
            try:
                file.unlink()
            except OSError as error:
                self._progress.warn(
                    f"'{file}' belongs to the run that this one replaced, and could not be removed "
                    f"({error.strerror}). Do not take it for a result of this run."
                )
            else:
                self._progress.log(f"Removed '{file.name}', of the run that this one replaced.")

    def _group(self, uris: Mapping[str, str]) -> grouping.Group:
        """The main layer is the first raster that is loaded; outlines and dots lie over it."""
        loaded = [
            name
            for name in self._wanted
            if self._context.willLoadLayerOnCompletion(uris.get(name, ""))
        ]
        rasters = [name for name in loaded if loading.is_raster_file(uris[name]) and name != _TEST]
        main = next(iter(rasters or loaded), "")
        hidden = [name for name in loaded if loading.is_raster_file(uris[name]) and name != main]
        heights = {name: self._wanted[name].height for name in loaded}
        return grouping.Group(self._wanted[main].title if main else "", heights, main, hidden)
