"""From the parameters of *Map sheet* to its sheet, without a run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsProject,
)

from ...algorithms import provider
from ...algorithms.framework import settings
from ...algorithms.framework.missing import with_missing_codes
from ...algorithms.framework.sheet_options import SheetOptions
from ...algorithms.framework.sheets import make_sheet
from ...algorithms.framework.values import read_value
from ...algorithms.impacts.mapsheet import MapSheet
from ...core.runtime.progress import SILENT, Progress
from ...core.runtime.workspace import Workspace
from ...gis.read.archives import unpacking_in
from ...maps.sheet import Sheet

ALGORITHM_ID = f"{provider.ID}:mapsheet"


def project_context() -> QgsProcessingContext:
    """A context in which a parameter may name any layer of the project by its id."""
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    return context


class ParameterReader:
    """Reads parameters as a run of *Map sheet* does. Use it on the main thread only.

    definitions: the algorithm's input parameters, in the order of its dialog.
    labels: the label of each, by its name.
    """

    def __init__(self) -> None:
        self._algorithm = MapSheet()  # it owns the definitions
        self._algorithm.initAlgorithm()
        every_definition = self._algorithm.parameterDefinitions()
        self.definitions = [item for item in every_definition if not item.isDestination()]
        self.labels = {item.name(): item.description() for item in self.definitions}

    def read(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Each parameter's value as plain data, which a thread may use."""
        context = project_context()
        values = {item.name(): read_value(item, parameters, context) for item in self.definitions}
        return with_missing_codes(values, self.definitions)


def sheet_of(values: Mapping[str, Any], progress: Progress = SILENT) -> Sheet:
    """The sheet that *Map sheet* draws for these values. Any thread may call this."""
    folder = QgsProcessingUtils.tempFolder()
    with unpacking_in(folder), Workspace(settings.memory_budget(), folder) as workspace:
        return make_sheet(values["INPUT"], SheetOptions.of(values), progress, workspace)
