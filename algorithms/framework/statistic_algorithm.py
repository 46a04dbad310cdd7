"""The algorithm of a per-cell statistic that is declared in `results/declared`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from ...core.field import Field
from ...core.indices.table import IndexTable
from ...core.methods.links.maps import lagged_index, prepared_index
from ...core.runtime.stored_maps import StoredMaps
from ...results.declaration import CellStatistic, warn_if_untested
from ...results.declared import significance
from ...results.description import ChanceTest
from . import inputs, rasters, shared
from . import parameters as p
from .base import Algorithm
from .job import Job
from .rasters import Raster
from .reporting import atlas, report
from .shared import Common, Index, Preparing

_GROUP = "series"
_READING_SHARE = 0.9  # of the progress bar; the report takes the rest


class StatisticAlgorithm(Algorithm):
    """Maps a declared statistic of a stack's cells. `algorithm_class` makes the subclasses."""

    _name: ClassVar[str]
    _statistic: ClassVar[CellStatistic]

    def name(self) -> str:
        """Its id, which is the name of the module that declares it."""
        return self._name

    def groupId(self) -> str:
        """All of them are in the toolbox's group of series and maps."""
        return _GROUP

    def perform(self, job: Job) -> None:
        """Write the maps in one pass over the stack, and then the report."""
        statistic = self._statistic
        table = inputs.index(job) if statistic.takes_index else None
        field = inputs.field(job, until=_READING_SHARE)
        subject = job.outputs.subjects.of(field)
        index = None
        if table is not None:
            index = prepared_index(field, lagged_index(field, table, [job.values["LAG"]]))
            job.outputs.tracing.index(index)
            subject = job.outputs.subjects.paired(field, index.subject)
        outputs = self._rasters(job, field, index, subject)
        options = {option.name: job.values[option.name.upper()] for option in statistic.options}
        function = statistic.bound(options, field.timeline, index)

        def review(maps: StoredMaps) -> None:
            if statistic.test:
                warn_if_untested(maps.maps(significance.P_VALUE.name), index, job.progress)

        wants_report = job.outputs.wants(Common.REPORT)
        stored_names = [significance.P_VALUE.name] if statistic.test else []
        if wants_report:
            stored_names = statistic.map_names
        whole_maps = rasters.cell_maps(job, field, function, outputs, stored_names, review)
        if wants_report:
            self._report(job, field, subject, outputs, whole_maps)

    def _output(self, name: str) -> p.Output:
        return p.declared(type(self))[name.upper()]

    def _rasters(
        self, job: Job, field: Field, index: IndexTable | None, subject: str
    ) -> dict[p.Output, Raster]:
        """The raster of each output: the statistic's own, and then those of any test."""
        statistic = self._statistic
        outputs = {}
        for cell_map in statistic.maps:
            bands = [cell_map.name] if index is None else index.names
            outputs[self._output(cell_map.name)] = Raster.of(cell_map, subject, bands, field.units)
        if statistic.test:
            test = ChanceTest(statistic.test, job[Common.FALSE_DISCOVERY_RATE], over_map=True)
            p_output = self._output(significance.P_VALUE.name)
            significance_output = self._output(significance.SIGNIFICANT.name)
            main = next(iter(outputs.values()))
            test_outputs = (p_output, significance_output)
            test_subject = statistic.test_subject(subject)
            outputs |= rasters.test_maps(job, test, test_outputs, test_subject, main.band_names)
        if index is None:
            return outputs
        return rasters.paired_with_index(job, outputs, index, [job.values["LAG"]])

    def _report(
        self,
        job: Job,
        field: Field,
        subject: str,
        outputs: Mapping[p.Output, Raster],
        whole_maps: StoredMaps,
    ) -> None:
        from ...reports.described_maps import DescribedMap, described_maps_report

        described_maps = []
        for cell_map in self._statistic.maps:
            output = self._output(cell_map.name)
            raster = replace(outputs[output], map_name=cell_map.name)
            description = rasters.description_of(job, output, raster, field.grid, whole_maps)
            described_maps.append(DescribedMap(cell_map.name, raster.band_names, description))
        cells = whole_maps.cells
        with report(job, subject, _READING_SHARE) as page:
            maps_atlas = atlas(field.grid, cells)
            weights = field.weights[cells]
            described_maps_report(page, described_maps, whole_maps, weights, maps_atlas)


def algorithm_class(name: str, statistic: CellStatistic) -> type[Algorithm]:
    """The algorithm of a statistic, with the id `name`."""
    attributes = {
        "_name": name,
        "_statistic": statistic,
        "TITLE": statistic.title,
        "PURPOSE": statistic.purpose,
        "EXPLANATION": statistic.explanation,
        "CITATION": statistic.citation,
        # In a class of their own, so that an option may be called TITLE too.
        "PARAMETERS": type("Parameters", (), _parameters(statistic)),
    }
    return type(name.title(), (StatisticAlgorithm,), attributes)


def _parameters(statistic: CellStatistic) -> dict[str, Any]:
    """The parameters and groups of parameters, in the dialog's order."""
    parameters: dict[str, Any] = {"INPUT": Common.INPUT}
    cell_maps = list(statistic.maps)
    if statistic.takes_index:
        parameters["SERIES"] = Index
        parameters["LAG"] = shared.lag("the index")
    for option in statistic.options:
        parameters[option.name.upper()] = p.from_option(option)
    if statistic.test:
        parameters["FALSE_DISCOVERY_RATE"] = Common.FALSE_DISCOVERY_RATE
        cell_maps += [significance.P_VALUE, significance.SIGNIFICANT]
    parameters["PREPARING"] = Preparing
    parameters["PREPROCESS"] = shared.preprocess(statistic.preprocess)
    for cell_map in cell_maps:
        parameters[cell_map.output_name] = rasters.output_of(cell_map)
    parameters["REPORT"] = Common.REPORT
    return parameters
