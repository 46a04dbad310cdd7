"""A run's outputs. Nothing appears under an output's name until every output is whole."""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
)

from ...core.errors import TeleconnectError
from ...core.runtime.progress import Progress
from ...core.timeline import Timeline
from ...gis.geometry.grid import Grid
from ...gis.write.annotating import annotate
from ...gis.write.staging import Staging
from ...results import keys, sidecar, stored
from ...results.cell_status import MapCells, add_cell_status
from ...results.description import ChanceTest, Description
from . import destinations, grouping, loading, presenting, styles
from .assessment import Assessment
from .canvas_layers import canvas_layers
from .describing import Describer
from .destinations import Destination
from .entries import Entry
from .features import Features
from .file_links import is_temporary, relative_link, shareable_link
from .leftovers import BESIDE_KEY, WRITTEN_AS_KEY, leftovers, remove_leftovers, was_put_beside
from .parameters import Output
from .record import Record
from .refreshing import ChangedFile
from .subjects import Subjects
from .tracing import Tracing
from .unwrapping import plain_value
from .vector_styles import with_description

_LONGEST_SUFFIX = 60  # characters that a further raster adds to a file's name


class Outputs:
    """The outputs that a run is to write. Writing any other does nothing.

    run: an id that all of them share.
    assessment: the run's test, and the warnings on its maps that are not logged as such.
    metadata: items that go into every raster.
    results: values to return that are no destination's, such as a list of layers.
    changed: after `commit`, the files that were replaced.
    """

    def __init__(
        self,
        record: Record,
        parameters: Mapping[str, Any],
        context: QgsProcessingContext,
        staging: Staging,
        layer_files: Mapping[str, tuple[str, ...]],
        subjects: Subjects,
    ) -> None:
        self.run = uuid.uuid4().hex
        self.subjects = subjects
        self.staging = staging
        self.tracing = Tracing()
        self.assessment = Assessment()
        self.metadata = {keys.RUN_KEY: self.run, **record.metadata()}
        self.results: dict[str, Any] = {}
        self.changed: list[ChangedFile] = []
        self._algorithm = record.algorithm
        self._progress = record.progress()
        self._describer = Describer(record, subjects, self.tracing)
        self._parameters = dict(parameters)
        self._context = context
        self._layer_files = layer_files
        self._sidecar_path = ""
        self._staged_sidecar = ""
        self._sidecar_is_only_provenance = False
        self._offered: dict[str, tuple[Description, Grid | None]] = {}
        self._entries = self._claim_destinations()

    def _claim_destinations(self) -> dict[str, Entry]:
        """Those that the user named, or the usual outputs as temporary files if none were."""
        definitions = self._algorithm.destinationParameterDefinitions()
        values = [self._parameters.get(definition.name()) for definition in definitions]
        if not any(plain_value(value, self._context) for value in values):
            for definition in definitions:
                if definition.createByDefault():
                    self._parameters[definition.name()] = QgsProcessing.TEMPORARY_OUTPUT
        claimed = destinations.claim_all(
            definitions, self._parameters, self._context, self.staging, self._layer_files
        )
        return {name: Entry(destination) for name, destination in claimed.items()}

    def wants(self, output: Output) -> bool:
        """Whether the run is to write an output."""
        return output.name in self._entries

    def wants_other_than(self, output: Output) -> bool:
        """Whether the run is to write anything besides this output."""
        return any(name != output.name for name in self._entries)

    def paths(self, *outputs: Output) -> list[str]:
        """The final paths of those of these outputs that are to be written."""
        entries = [self._entries[output.name] for output in outputs if self.wants(output)]
        return [entry.destination.path for entry in entries]

    def file(self, output: Output) -> str:
        """Where to write an output's file until the run commits."""
        entry = self._entries[output.name]
        entry.is_written = True
        return entry.destination.staged

    def present(self, output: Output, title: str, qml: str, height: int) -> None:
        """Name and style an output's layer. A greater `height` lies on top."""
        entry = self._entries[output.name]
        entry.title = self.subjects.titled(title)
        entry.qml = qml
        entry.height = height

    def table(self, output: Output, features: Features, title: str, qml: str = "") -> None:
        """Write a table, or a layer of points, lines or polygons."""
        if not self.wants(output):
            return
        entry = self._entries[output.name]
        height = grouping.OVERLAY_HEIGHT if features.geometries else grouping.TABLE_HEIGHT
        self.present(output, title, qml, height)
        if entry.destination.path:
            features.save(self.file(output), output.name, self._progress, entry.destination.table)
        else:
            entry.features = features

    def sibling(self, output: Output, suffix: str) -> Output:
        """A further raster beside an output, with `suffix` added to its file name.

        The user did not name it, so it replaces only what an earlier run put beside that file.
        """
        further = replace(output, name=f"{output.name} ({suffix})")
        if self.wants(further) or not self.wants(output):
            return further
        main_path = Path(self._entries[output.name].destination.path)
        safe_suffix = re.sub(r"[^\w-]+", "_", suffix)[:_LONGEST_SUFFIX]
        path = str(main_path.with_name(f"{main_path.stem}_{safe_suffix}{main_path.suffix}"))
        destination = Destination(path, self.staging.claim(path, further.name), uri=path)
        if os.path.exists(path) and not was_put_beside(path, main_path, self._algorithm.name()):
            raise TeleconnectError(
                f"{further.name} would replace '{path}', which you did not name. Choose "
                f"another file for {output.name}, or give the stack another name in NAMES."
            )
        self._entries[further.name] = Entry(destination, beside=main_path.name)
        loading.load_like(self._context, path, str(main_path))
        return further

    def claim_sidecar(self, *rasters: Output) -> str:
        """Where to write the explorer's file, which goes beside the first of these to be written.

        It is empty if none of them is. It goes beside a raster that the user keeps, if these are
        temporary files, since it holds that raster's test too.
        """
        paths = self.paths(*rasters)
        if not paths:
            return ""
        all_paths = [entry.destination.path for entry in self._entries.values()]
        paths += filter(loading.is_raster_file, all_paths)
        host = next((path for path in paths if not is_temporary(path)), paths[0])
        self._sidecar_path = os.path.abspath(os.path.splitext(host)[0] + sidecar.SUFFIX)
        self._staged_sidecar = self.staging.claim(self._sidecar_path, "The explorer's file")
        return self._staged_sidecar

    def trace(self, output: Output, grid: Grid) -> None:
        """Note a map before it is written. A run with no sidecar gets one for its provenance."""
        self.tracing.rasters[output.name] = (self._entries[output.name].destination.path, grid)
        if self.tracing.stacks and not self._sidecar_path:
            self.claim_sidecar(output)
            self._sidecar_is_only_provenance = True

    def declare_test(
        self, test: ChanceTest, p_values: Output | None = None, significant: Output | None = None
    ) -> None:
        """Name the run's test against chance, and the outputs that map it, for all of its maps."""
        self.assessment.test = test
        self.assessment.p_output = p_values.name if p_values else ""
        self.assessment.significance_output = significant.name if significant else ""

    def note_cells(
        self, output: Output, grid: Grid, bands: Sequence[str], value_counts: np.ndarray
    ) -> None:
        """Note which cells of a described map were analysed, and which of those lack a result.

        value_counts: for each cell of its grid, in how many of its `bands` that has a value.
        """
        entry = self._entries[output.name]
        analysed = self.tracing.cells_with_data(grid) | (value_counts > 0)
        for other in self._entries.values():
            if other.analysed is not None and np.array_equal(other.analysed, analysed):
                analysed = other.analysed  # so that it is stored once
        entry.bands = bands
        entry.analysed = analysed
        entry.blank = analysed & (value_counts < len(bands))

    def metadata_of(self, output: Output) -> dict[str, str]:
        """A raster's metadata, apart from its description."""
        return self._metadata(output.name)

    def _metadata(self, name: str) -> dict[str, str]:
        entry = self._entries[name]
        items = {**self.metadata, **self.subjects.metadata()}
        items[keys.OUTPUT_KEY] = name.split()[0]
        items[keys.SIDECAR_KEY] = relative_link(self._sidecar_path, entry.destination.path)
        if self._sidecar_path and name in self.tracing.rasters:
            items[keys.CELLS_KEY] = name
        items[keys.REPORT_KEY] = self._link_to_output("REPORT", name)
        if entry.beside:
            items[BESIDE_KEY] = entry.beside
            items[WRITTEN_AS_KEY] = Path(entry.destination.path).name
        return {key: text for key, text in items.items() if text}

    def describe(
        self, output: Output, declared: Description, grid: Grid, timeline: Timeline | None = None
    ) -> Description:
        """A raster's whole description, which the caller stores in its file.

        Whatever the run adds later, such as a warning, is stored when it commits.

        timeline: its dates, if it is a stack.
        """
        entry = self._entries[output.name]
        entry.declared = declared
        entry.grid = grid
        entry.timeline = timeline
        entry.described = self._description(output.name, declared, grid)
        return entry.described

    def description_of(self, output: Output) -> Description:
        """The description of a raster that has been written."""
        description = self._entries[output.name].described
        if description is None:
            raise ValueError(f"{output.name} has not been written.")
        return description

    def describe_unwritten(
        self, declared: Description, grid: Grid | None, name: str = ""
    ) -> Description:
        """The whole description of the map of the output `name`, which only the report shows."""
        cautions = self.assessment.cautions(name)
        description = self._describer.complete(declared, grid, self.subjects.metadata(), cautions)
        return replace(
            description,
            test=self.assessment.test,
            warning_bands=dict(self.assessment.warning_bands),
        )

    def offer(self, output: Output, declared: Description, grid: Grid | None = None) -> None:
        """Note what is declared of a result, whether or not its output is to be written."""
        self._offered[output.name] = (declared, grid)

    def main_description(self) -> Description:
        """The description of the run's first result, as the run stands now, even if it is unnamed.

        Where none was offered, it has what any run knows, such as the dates and the warnings.
        """
        for definition in self._algorithm.destinationParameterDefinitions():
            if definition.name() in self._offered:
                return self.describe_unwritten(*self._offered[definition.name()], definition.name())
        return self.describe_unwritten(Description(), None)

    def _description(self, name: str, declared: Description, grid: Grid) -> Description:
        """The description of the raster output of this name, as the run stands now."""
        metadata = self._metadata(name)
        if name not in self.tracing.rasters:  # it is a stack, to which no test applies
            return self._describer.complete(declared, grid, metadata)
        assessment = self.assessment
        description = self._describer.complete(declared, grid, metadata, assessment.cautions(name))
        test = replace(
            assessment.test,
            significance_map=self._link_to_output(assessment.significance_output, name),
            p_map=self._link_to_output(assessment.p_output, name),
        )
        return replace(description, test=test, warning_bands=dict(assessment.warning_bands))

    def _link_to_output(self, target: str, name: str) -> str:
        if target == name or target not in self._entries:
            return ""
        paths = [self._entries[output].destination.path for output in (target, name)]
        return shareable_link(*paths)

    def commit(self) -> dict[str, Any]:
        """Put all outputs in their places at once, and give the run's results."""
        self._finish_sidecar()
        self._finish_rasters()
        self._describe_tables()
        self._add_canvas_layers()
        written = {name: entry for name, entry in self._entries.items() if entry.is_written}
        self._save_styles(list(written.values()))
        self._progress.check()
        uris = {name: entry.destination.uri for name, entry in written.items()}
        uris.update(self._fill_sinks())
        stale_files = []
        for entry in written.values():
            path = Path(entry.destination.path)
            stale_files += leftovers(path, self._algorithm.name(), self.staging)
        self.staging.commit()
        remove_leftovers(stale_files, self._progress)
        self._arrange_loading(uris)
        declared_names = {output.name() for output in self._algorithm.outputDefinitions()}
        results = {**uris, **self.results}
        return {name: value for name, value in results.items() if name in declared_names}

    def _finish_sidecar(self) -> None:
        if not self._staged_sidecar:
            return
        provenance = self.tracing.provenance(self._sidecar_path)
        if self._sidecar_is_only_provenance:
            sidecar.save_provenance(self._staged_sidecar, self.run, provenance)
        else:
            sidecar.add_provenance(self._staged_sidecar, provenance)
        add_cell_status(self._staged_sidecar, self._cells_of_maps())

    def _cells_of_maps(self) -> dict[str, MapCells]:
        return {
            name: MapCells(entry.bands, entry.analysed, self.assessment.cell_test(name))
            for name, entry in self._entries.items()
            if entry.analysed is not None
        }

    def _finish_rasters(self) -> None:
        """Style them, and store again each description that has changed since it was written."""
        for name, entry in self._entries.items():
            if entry.declared is None or entry.grid is None:
                continue
            description = self._description(name, entry.declared, entry.grid)
            if description != entry.described:
                annotate(entry.destination.staged, stored.as_metadata(description))
            entry.described = description
            renderer = styles.raster_renderer(description.looks[0], description.units)
            entry.qml = styles.raster_qml(renderer, entry.timeline)

    def _describe_tables(self) -> None:
        """Give them the run's description. Shapes keep it in their style, for a sheet."""
        description = self.main_description()
        for entry in self._entries.values():
            if entry.described is None:
                entry.described = presenting.for_table(description, entry.title)
                if entry.qml:
                    entry.qml = with_description(entry.qml, entry.described)

    def _add_canvas_layers(self) -> None:
        """Write and load the dots, the blank cells and the marks of the maps that are to load."""
        maps = list(presenting.loaded_maps(self._entries, self._cells_of_maps(), self._context))
        significance_output = self.assessment.significance_output
        for layer in canvas_layers(maps, significance_output, self.run, self._progress):
            map_path = self._entries[layer.output].destination.path
            entry = presenting.write_canvas_layer(layer, map_path, self.staging, self._progress)
            self._entries[layer.name] = entry
            loading.load_like(self._context, entry.destination.path, map_path)

    def _save_styles(self, entries: list[Entry]) -> None:
        """Where outputs share a stem, the first gets the one style file, and rasters come first."""
        for entry in sorted(entries, key=lambda entry: not entry.destination.path.endswith(".tif")):
            destination = entry.destination
            is_whole_file = destination.uri == destination.path
            if entry.qml and is_whole_file and not destination.path.lower().endswith(".csv"):
                self.staging.save_style(destination.path, entry.qml)
            self.changed.append(ChangedFile(destination.path, destination.table, entry.qml))

    def _fill_sinks(self) -> dict[str, str]:
        """Have QGIS write the rows that go into a database or a layer. Gives their addresses."""
        uris = {}
        for name, entry in self._entries.items():
            if entry.features:
                sink, uris[name] = self._algorithm.parameterAsSink(
                    self._parameters, name, self._context, *entry.features.schema()
                )
                entry.features.fill(sink, name, Progress())
                del sink  # which closes it
        return uris

    def _arrange_loading(self, uris: Mapping[str, str]) -> None:
        """Tell QGIS how to name, style and group the layers that it will load."""
        significance_output = self.assessment.significance_output
        group = presenting.group_of(self._entries, uris, self._context, significance_output)
        files = [entry.destination.path for entry in self._entries.values() if entry.is_written]
        files = [os.path.abspath(path) for path in (*files, self._sidecar_path) if path]
        group.announce(self.run, self._algorithm, self._parameters, self._context, uris, files)
        for name, entry in self._entries.items():
            if name not in uris:
                loading.redirect(self._context, entry.destination.uri, "")
                continue
            parameter = self._parameters.get(name)
            if name in self._layer_files:
                loading.load_file(self._context, uris[name], name, parameter)
            is_named_by_model = getattr(parameter, "destinationName", "")
            title = "" if is_named_by_model else entry.title
            description = entry.described or Description()
            place = partial(presenting.describe_and_place, description, partial(group.add, name))
            loading.present(self._context, uris[name], title, entry.qml, entry.height, place)
